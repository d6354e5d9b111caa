"""cg and eigsh against SciPy's."""

import inspect
from typing import Any

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg
from conftest import Kind, assert_solves, create_grid_matrix, create_random_array

import ritz


@pytest.mark.parametrize("name", ["cg", "eigsh"])
def test_the_arguments_are_scipys(name: str) -> None:
    def arguments(module: Any) -> list[Any]:
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters]

    theirs = arguments(scipy.sparse.linalg)
    assert arguments(ritz)[: len(theirs)] == theirs


def test_cg_tolerances_and_info(kind: Kind) -> None:
    A, b = create_grid_matrix(), create_random_array(81)
    matrix, column = kind.matrix(A), kind.array(b[:, None])
    x, info = ritz.cg(matrix, column, rtol=1e-11)
    assert info == 0
    assert_solves(A, b, kind.to_numpy(x), 1e-11)
    x, info = ritz.cg(matrix, column, rtol=0, atol=1e-3)
    assert info == 0 and np.linalg.norm(b - A @ kind.to_numpy(x)) <= 1e-3
    assert ritz.cg(matrix, column, maxiter=2)[1] == 2
    x, info = ritz.cg(matrix, 0 * column, atol=1)
    assert info == 0 and not kind.to_numpy(x).any()


def test_cg_leaves_its_guess_alone() -> None:
    guess = np.ones(81)
    assert_solves(
        create_grid_matrix(),
        create_random_array(81),
        ritz.cg(create_grid_matrix(), create_random_array(81), guess)[0],
        1e-5,
    )
    assert np.all(guess == 1)


@pytest.mark.parametrize("wrap", [lambda M: M, scipy.sparse.linalg.aslinearoperator])
def test_cg_takes_scipys_steps(wrap: Any) -> None:
    A, b = create_grid_matrix(), create_random_array(81)
    M = wrap(scipy.sparse.diags(1 / A.diagonal()))

    def history(cg: Any) -> list[Any]:
        seen: list[Any] = []
        cg(A, b, "Mb", M=M, callback=lambda x: seen.append([*(b - A @ x), *(x - 1), x[0], x.max()]))
        return seen

    ours, theirs = history(ritz.cg), history(scipy.sparse.linalg.cg)
    assert len(ours) >= len(theirs) > 5
    np.testing.assert_allclose(ours[: len(theirs)], theirs, atol=1e-9)


def test_cupys_linear_operators() -> None:
    kind = Kind("cupy-cuda")
    wrap = pytest.importorskip("cupyx.scipy.sparse.linalg").aslinearoperator
    A, b = create_grid_matrix(), create_random_array(81)
    M = kind.matrix(scipy.sparse.diags(1 / A.diagonal()).tocsr())
    x, info = ritz.cg(wrap(kind.matrix(A)), kind.array(b), M=wrap(M))
    assert info == 0
    assert_solves(A, b, kind.to_numpy(x), 1e-5)


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
def test_eigsh_picks_scipys_values(which: Any) -> None:
    A = create_grid_matrix() - 4.6 * scipy.sparse.eye(81)
    expected = scipy.sparse.linalg.eigsh(A, 3, which=which, v0=create_random_array(81), ncv=60)[0]
    assert ritz.eigsh(A, 3, which=which)[0] == pytest.approx(sorted(expected))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("has_mass", [False, True])
@pytest.mark.parametrize("k", [3, 6])
@pytest.mark.parametrize(
    "which, sigma",
    [*[(which, None) for which in ("LM", "SM", "LA", "SA", "BE")], ("LM", 0.7), ("LM", -1.3)],
)
def test_eigsh_without_vectors_has_scipys_order(
    dtype: str, has_mass: bool, k: int, which: Any, sigma: float | None
) -> None:
    if which == "BE" and dtype == "complex128":
        pytest.skip("SciPy rejects BE for a complex matrix")
    A = create_grid_matrix(dtype=dtype) - 4.5 * scipy.sparse.eye(81)
    M = (
        scipy.sparse.diags(1 + create_random_array(81) ** 2).tocsc().astype(dtype)
        if has_mass
        else None
    )
    options: dict[str, Any] = {"which": which, "sigma": sigma, "return_eigenvectors": False}
    expected = scipy.sparse.linalg.eigsh(A, k, M, v0=create_random_array(81), ncv=60, **options)
    assert ritz.eigsh(A, k, M, **options) == pytest.approx(expected)


def test_eigsh_rejects_inverses_that_define_another_problem() -> None:
    A = create_grid_matrix()
    inverse = np.linalg.inv(A.toarray() - 2 * np.eye(81))
    expected = scipy.sparse.linalg.eigsh(A, 2, sigma=2)[0]
    assert ritz.eigsh(A, 2, sigma=2, OPinv=inverse)[0] == pytest.approx(expected)
    with pytest.raises(ValueError, match="OPinv is not the inverse"):
        ritz.eigsh(scipy.sparse.eye(81), 2, sigma=2, OPinv=inverse)
    with pytest.raises(ValueError, match="OPinv requires sigma"):
        ritz.eigsh(A, 2, OPinv=inverse)
    with pytest.raises(ValueError, match="Minv requires M"):
        ritz.eigsh(A, 2, Minv=inverse)


def test_cg_iterates_do_not_follow_later_changes() -> None:
    A, b = ritz.Operator(create_grid_matrix(), updatable=True), create_random_array(81)
    iterates: list[Any] = []
    ritz.cg(A, b, callback=iterates.append)
    expected = ritz.cg(A, b, maxiter=1)[0]
    b *= 2
    assert np.array(iterates[0]) == pytest.approx(expected)
    A.update(2 * create_grid_matrix())
    with pytest.raises(RuntimeError, match="operator was updated"):
        np.array(iterates[1])


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_eigsh_with_a_mass_and_a_shift(kind: Kind, dtype: str) -> None:
    A, M = (
        create_grid_matrix(dtype=dtype),
        scipy.sparse.diags(1 + create_random_array(81) ** 2).tocsr(),
    )
    values, vectors = map(kind.to_numpy, ritz.eigsh(kind.matrix(A), 4, kind.matrix(M), sigma=2.0))
    every = scipy.linalg.eigvalsh(A.toarray(), M.toarray())
    assert values == pytest.approx(sorted(every[np.argsort(abs(every - 2))[:4]]))
    assert A @ vectors == pytest.approx(M @ vectors * values, abs=1e-6)


@pytest.mark.parametrize("middle", [0, 1])
def test_both_ends_may_share_a_repeated_value(kind: Kind, middle: int) -> None:
    A = scipy.sparse.diags(np.r_[-2.0, np.full(40, middle), 3]).tocsr()
    values, vectors = map(kind.to_numpy, ritz.eigsh(kind.matrix(A), 6, which="BE"))
    assert values == pytest.approx([-2, *4 * [middle], 3])
    assert A @ vectors == pytest.approx(vectors * values, abs=1e-7)
    assert vectors.T @ vectors == pytest.approx(np.eye(6), abs=1e-7)


def test_eigsh_failures() -> None:
    with pytest.raises(ritz.NotConverged) as caught:
        ritz.eigsh(create_grid_matrix(60), 2, maxiter=1, ncv=3)
    assert caught.value.best[1].shape == (3600, 2)
    with pytest.raises(ValueError, match="k must be from 1 to 81"):
        ritz.eigsh(create_grid_matrix(), 82)
    with pytest.raises(ValueError, match="sigma needs"):
        ritz.eigsh(create_grid_matrix(), sigma=1, which="LA")
