"""ritz.Preconditioner, in SciPy's, CuPy's and Ritz's solvers."""

import gc
import inspect
import subprocess
import sys
from typing import Any

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from conftest import Kind, assert_solves, create_grid_matrix, create_poisson, create_random_array

import ritz


@pytest.fixture(params=["numpy", "cupy-cuda"])
def host_library(request: pytest.FixtureRequest) -> tuple[Kind, Any]:
    """A kind of array, and its sparse.linalg module."""
    kind = Kind(request.param)
    prefix = "cupyx." if kind.package == "cupy" else ""
    return kind, pytest.importorskip(f"{prefix}scipy.sparse.linalg")


def test_scipy_gmres_solves_poisson_in_under_40_iterations() -> None:
    A = create_poisson(32)
    b, residuals = create_random_array(A.shape[0]), list[float]()
    M = ritz.Preconditioner(A, precond="amg")
    x, info = scipy.sparse.linalg.gmres(
        A, b, rtol=1e-10, M=M, callback=residuals.append, callback_type="pr_norm"
    )
    assert info == 0 and len(residuals) < 40
    assert_solves(A, b, x, 1e-10)


@pytest.mark.parametrize("method", ["cg", "minres", "gmres"])
def test_linear_solvers(host_library: tuple[Kind, Any], method: str) -> None:
    kind, linalg = host_library
    A, b = create_poisson(16), create_random_array(16**3)
    matrix, solve = kind.matrix(A), getattr(linalg, method)
    tolerance = {"rtol" if "rtol" in inspect.signature(solve).parameters else "tol": 1e-11}
    # Without M, 30 iterations reach only 1e-3. SciPy's gmres counts restarts.
    max_iterations = 2 if (kind.package, method) == ("numpy", "gmres") else 30
    M = ritz.Preconditioner(matrix)
    x, info = solve(matrix, kind.array(b), M=M, maxiter=max_iterations, **tolerance)
    assert info == 0
    assert_solves(A, b, kind.to_numpy(x), 1e-8)


def test_lobpcg(host_library: tuple[Kind, Any]) -> None:
    kind, linalg = host_library
    A = kind.matrix(create_poisson(16))
    M, start = ritz.Preconditioner(A, columns=4), kind.array(create_random_array(16**3, 4))
    values, _ = linalg.lobpcg(A, start, M=M, largest=False, tol=1e-6, maxiter=50)
    first, second = 2 - 2 * np.cos(np.array([1, 2]) * np.pi / 17)
    expected = [3 * first] + 3 * [2 * first + second]
    np.testing.assert_allclose(np.sort(kind.to_numpy(values)), expected, rtol=1e-9)


def test_real_preconditioner_for_a_complex_system() -> None:
    K = create_poisson(12)
    A, b = K + 0.05j * scipy.sparse.identity(12**3), create_random_array(12**3, dtype=complex)
    x, info = scipy.sparse.linalg.gmres(A, b, rtol=1e-10, M=ritz.Preconditioner(K), maxiter=2)
    assert info == 0
    assert_solves(A, b, x, 1e-10)


@pytest.mark.parametrize("shape", [(81,), (81, 1), (81, 5)])
@pytest.mark.parametrize("vector_dtype", "fdFD")
@pytest.mark.parametrize("matrix_dtype", "fdD")
def test_shapes_and_dtypes(kind: Kind, shape: Any, vector_dtype: str, matrix_dtype: str) -> None:
    A, x = create_grid_matrix(dtype=matrix_dtype), create_random_array(*shape, dtype=vector_dtype)
    y = kind.to_numpy(ritz.Preconditioner(kind.matrix(A), "jacobi") @ kind.array(x))
    assert y.shape == shape and y.dtype == np.result_type(matrix_dtype, vector_dtype)
    np.testing.assert_allclose(y, (x.T / A.diagonal()).T, rtol=1e-6)


@pytest.mark.parametrize("precond", ["block-jacobi", "chebyshev", "ic0", "fsai", "amg"])
def test_is_linear_and_hermitian_at_any_scale(precond: str) -> None:
    A, X = create_grid_matrix(30, complex), create_random_array(900, 3, dtype=complex)
    M = ritz.Preconditioner(A, precond)
    Y = M @ X
    np.testing.assert_allclose(X.conj().T @ Y, Y.conj().T @ X, atol=1e-11)
    for scale in 1e-200, 1e200:
        np.testing.assert_allclose(M @ (scale * X.sum(1)) / scale, Y.sum(1), atol=1e-13)
    np.testing.assert_array_equal(scipy.sparse.linalg.aslinearoperator(M).H @ X, Y)
    assert abs(ritz.Preconditioner(A, precond, precision="single") @ X - Y).max() < 1e-4


def test_precision_is_a_parameter() -> None:
    A, x = create_grid_matrix(30), create_random_array(900)
    single = ritz.Preconditioner(A, precision="single") @ x
    assert (single == ritz.Preconditioner(A, parameters={"precond.precision": "single"}) @ x).all()
    assert (single != ritz.Preconditioner(A, precision="double") @ x).any()


def test_follows_updates_and_owns_its_operator() -> None:
    A, b = create_poisson(12), create_random_array(12**3)
    operator = ritz.Operator(A, updatable=True)
    M = ritz.Preconditioner(operator)
    before = M @ b
    operator.update(4 * A)
    np.testing.assert_allclose(4 * (M @ b), before, atol=1e-10)
    M.update(2 * A)
    del operator, M.operator
    gc.collect()
    np.testing.assert_allclose(2 * (M @ b), before, atol=1e-10)


def test_ritz_solvers_need_no_callback(kind: Kind, monkeypatch: pytest.MonkeyPatch) -> None:
    A, b = create_poisson(12), create_random_array(12**3)
    matrix = kind.matrix(A)
    M = ritz.Preconditioner(matrix)
    monkeypatch.setattr(M, "matvec", None)
    solver = ritz.Solver(matrix, precond=M)
    assert_solves(A, b, kind.to_numpy(solver.solve(kind.array(b))))
    assert solver.report and solver.report.precond == "custom" and solver.report.iterations < 20
    x, info = ritz.cg(matrix, kind.array(b), rtol=1e-8, M=M, maxiter=20)
    assert info == 0
    assert_solves(A, b, kind.to_numpy(x))
    values = kind.to_numpy(ritz.eigsh(matrix, k=1, which="SA", precond=M)[0])
    np.testing.assert_allclose(values, 6 - 6 * np.cos(np.pi / 13))


def test_other_matrices_and_near_null_space() -> None:
    A, b = create_grid_matrix(), create_random_array(81)
    for matrix in A.toarray(), scipy.sparse.linalg.aslinearoperator(A):
        M = ritz.Preconditioner(matrix, near_null_space=np.ones(81))
        assert_solves(A, b, scipy.sparse.linalg.cg(A, b, rtol=1e-9, M=M)[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precond": "magic"}, "precond must be one of"),
        ({"precond": "custom"}, "precond"),
        ({"precision": "half"}, "precision"),
        ({"parameters": {"amg.magic": 1}}, "amg.magic"),
        ({"coordinates": np.ones((5, 7))}, "coordinates"),
        ({"columns": -1}, "columns"),
        ({"device": "cpu"}, "A is an Operator"),
    ],
)
def test_rejects_bad_options(options: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        ritz.Preconditioner(ritz.Operator(create_grid_matrix()), **options)


def test_needs_only_numpy() -> None:
    program = (
        "import sys, ritz; ritz.Preconditioner([[2.0]]) @ [1.0];"
        "assert not {'scipy', 'cupy', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
