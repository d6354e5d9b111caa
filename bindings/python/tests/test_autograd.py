"""Gradients through PyTorch's autograd: each call is differentiable or raises."""

import subprocess
import sys
from typing import Any

import numpy as np
import pytest
import scipy.sparse
from conftest import Kind, create_grid_matrix, create_random_array
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import ritz

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.filterwarnings("ignore:Sparse")
LAYOUTS = ["dense", "coo", "csr", "csc", "update"]


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def kind(request: pytest.FixtureRequest) -> Kind:
    return Kind(request.param)


def create_leaf(kind: Kind, array: Any) -> Any:
    return kind.array(array).requires_grad_()


def create_operator(dense: Any, pattern: Any, layout: str, stored: Any = "whole") -> ritz.Operator:
    """Returns an operator that holds the entries of `dense` in the SciPy matrix `pattern`."""
    if layout == "dense":
        return ritz.Operator(dense, stored=stored)
    pattern = {"upper": scipy.sparse.triu, "lower": scipy.sparse.tril}.get(
        stored, scipy.sparse.coo_matrix
    )(pattern).asformat("csc" if layout == "csc" else "csr")
    coo = pattern.tocoo()
    rows, cols, offsets, indices = (
        torch.tensor(array, dtype=torch.int64, device=dense.device)
        for array in (coo.row, coo.col, pattern.indptr, pattern.indices)
    )
    values = dense[rows, cols]
    if layout == "update":
        operator = ritz.Operator(pattern, stored=stored, updatable=True)
        operator.update(values)
        return operator
    if layout == "coo":
        A = torch.sparse_coo_tensor(torch.stack([rows, cols]).flip(1), values.flip(0), coo.shape)
    elif dense.is_complex():
        pytest.skip("PyTorch cannot differentiate the construction of a complex CSR or CSC tensor")
    else:
        A = getattr(torch, f"sparse_{layout}_tensor")(offsets, indices, values, coo.shape)
    return ritz.Operator(A, stored=stored)


def check_gradient(function: Any, *inputs: Any) -> None:
    assert torch.autograd.gradcheck(function, inputs, fast_mode=True, nondet_tol=1e-10)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("stored", ["whole", "upper", "lower"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_solve_gradient(kind: Kind, layout: str, stored: str, dtype: str) -> None:
    pattern = create_grid_matrix(3, dtype)

    def solve(half: Any, b: Any) -> Any:
        A = create_operator(half + half.mH, pattern, layout, stored)
        return ritz.solve(A, b, tolerance=1e-13)

    for shape in (9,), (9, 2):
        b = create_random_array(*shape, dtype=dtype)
        check_gradient(solve, create_leaf(kind, pattern.toarray()), create_leaf(kind, b))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("stored", ["whole", "upper", "lower"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_product_gradient(kind: Kind, layout: str, stored: str, dtype: str) -> None:
    row_count = 6 if stored == "whole" else 9
    pattern = create_grid_matrix(3, dtype)[:row_count]
    check_gradient(
        lambda dense, x: create_operator(dense, pattern, layout, stored) @ x,
        create_leaf(kind, create_random_array(row_count, 9, dtype=dtype)),
        create_leaf(kind, create_random_array(9, 2, dtype=dtype)),
    )


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_dirichlet_rows(kind: Kind, layout: str, dtype: str) -> None:
    pattern, mask = create_grid_matrix(3, dtype), np.ones((9, 9))
    mask[[0, 4]] = np.eye(9)[[0, 4]]

    def solve(half: Any, b: Any) -> Any:
        A = create_operator((half + half.mH) * kind.array(mask), pattern, layout)
        return ritz.solve(A, b, tolerance=1e-13)

    for shape in (9,), (9, 2):
        inputs = (
            create_leaf(kind, pattern.toarray()),
            create_leaf(kind, create_random_array(*shape, dtype=dtype)),
        )
        check_gradient(solve, *inputs)
    if layout in ("dense", "update"):
        assert torch.autograd.gradgradcheck(solve, inputs, fast_mode=True, nondet_tol=1e-10)


@pytest.mark.parametrize("layout", ["dense", "coo", "csr"])  # PyTorch has no CSC leaves
@pytest.mark.parametrize("dtypes", ["dd", "dD", "Dd", "fd", "ff"])
def test_leaf_gradients_match_dense_solve(kind: Kind, layout: str, dtypes: str) -> None:
    matrix, vector = create_grid_matrix(3, dtypes[0]), create_random_array(9, dtype=dtypes[1])
    dense, expected_b, b = (create_leaf(kind, a) for a in (matrix.toarray(), vector, vector))
    A = kind.array(matrix.toarray()) if layout == "dense" else kind.matrix(matrix.asformat(layout))
    x = ritz.solve(A.requires_grad_(), b)
    (b * x).real.sum().backward()
    expected_x = torch.linalg.solve(dense.to(x.dtype), expected_b.to(x.dtype))
    (expected_b * expected_x).real.sum().backward()
    expected = dense.grad if layout == "dense" else dense.grad * (dense != 0)
    torch.testing.assert_close(b.grad, expected_b.grad, atol=1e-3, rtol=0)
    torch.testing.assert_close(A.grad.to_dense(), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("layout", ["coo", "csr"])
def test_sparse_leaf_triangle(kind: Kind, layout: str) -> None:
    upper, b = (
        kind.matrix(scipy.sparse.triu(create_grid_matrix(2), format=layout)),
        kind.array(create_random_array(4)),
    )
    assert torch.autograd.gradcheck(
        lambda A: ritz.solve(ritz.Operator(A, stored="upper"), b, tolerance=1e-13),
        (upper.coalesce() if layout == "coo" else upper).requires_grad_(),
        masked=True,
        nondet_tol=1e-10,
    )


def test_duplicate_entries(kind: Kind) -> None:
    pattern = scipy.sparse.coo_matrix((np.ones(5), ([1, 0, 0, 1, 0], [1, 1, 0, 1, 1])))

    def solve(values: Any, b: Any) -> Any:
        A = ritz.Operator(pattern, stored="upper", updatable=True)
        A.update(values)
        return ritz.solve(A, b, tolerance=1e-13)

    check_gradient(
        solve, create_leaf(kind, np.r_[2.0, 1, 9, 3, 1]), create_leaf(kind, create_random_array(2))
    )


def test_backward_reuses_the_preconditioner(kind: Kind) -> None:
    A, b = create_grid_matrix(30), create_leaf(kind, create_random_array(900))
    solver = ritz.Solver(A, precond="amg", guess=True)
    for _ in range(2):
        b.grad = None
        (b @ solver.solve(b)).backward()
        assert solver.report and solver.report.setup_seconds == 0
        assert A @ kind.to_numpy(b.grad) == pytest.approx(2 * create_random_array(900), abs=1e-6)


def test_null_space_guess_and_preconditioner(kind: Kind) -> None:
    A = scipy.sparse.csgraph.laplacian(abs(create_grid_matrix(3))).tocsr()
    options: dict[str, Any] = {"null_space": np.ones(9), "tolerance": 1e-13}
    inputs = (create_leaf(kind, array) for array in (create_random_array(9), np.ones(9), np.eye(9)))
    b, x0, precond = inputs
    check_gradient(lambda b: ritz.solve(A, b, x0, precond=precond, **options), b)


def test_cg(kind: Kind) -> None:
    A, b = create_grid_matrix(3), create_leaf(kind, create_random_array(9, 1))
    check_gradient(lambda b: ritz.cg(A, b, rtol=1e-13, atol=1e-14, callback=id)[0], b)
    with pytest.raises(ritz.NotConverged, match="gradient"):
        ritz.cg(A, b, maxiter=1)


def test_operator_is_a_snapshot_in_the_graph(kind: Kind) -> None:
    scale, b = create_leaf(kind, np.array(1.0)), kind.array(create_random_array(9))
    A = scale * kind.array(create_grid_matrix(3).toarray())
    solver = ritz.Solver(A)
    A *= 5
    loss = b @ solver.solve(b)
    loss.backward()
    assert scale.grad.item() == pytest.approx(-loss.item())


def test_update_between_forward_and_backward(kind: Kind) -> None:
    A, b = (
        ritz.Operator(create_grid_matrix(3), updatable=True),
        create_leaf(kind, create_random_array(9)),
    )
    results = ritz.solve(A, b), A @ b
    A.update(create_leaf(kind, 2 * create_grid_matrix(3).data))
    for result in results:
        with pytest.raises(RuntimeError, match="updated between the forward and the backward"):
            result.sum().backward()
    A.update(create_grid_matrix(3).data)
    assert not ritz.solve(A, b.detach()).requires_grad


def test_linear_operator() -> None:
    A, b = create_grid_matrix(3), torch.tensor(create_random_array(9), requires_grad=True)
    check_gradient(lambda b: ritz.solve(aslinearoperator(A), b, tolerance=1e-13), b)
    x = ritz.solve(aslinearoperator(A), b)
    A.data *= 2
    with pytest.raises(RuntimeError, match="updated between"):
        x.sum().backward()
    A[0, 1], A[8, 8] = 0, 1e20
    with pytest.raises(RuntimeError, match="Hermitian"):
        ritz.Operator(aslinearoperator(A)) @ b
    weights = torch.ones(9, dtype=torch.float64, requires_grad=True)
    learned = LinearOperator((9, 9), dtype=float, matvec=lambda x: x)
    learned.matvec = lambda x: weights * torch.tensor(x)
    with pytest.raises(RuntimeError, match="result of matvec requires a gradient"):
        ritz.solve(learned, b)


def test_calls_without_a_derivative_raise(kind: Kind) -> None:
    matrix, b = create_grid_matrix(3), kind.array(create_random_array(9))
    A, leaf = (
        kind.matrix(matrix.tocoo()).requires_grad_(),
        create_leaf(kind, create_random_array(9)),
    )
    laplacian = scipy.sparse.csgraph.laplacian(abs(matrix))
    calls: list[Any] = [
        lambda: ritz.eigsh(A, 2),
        lambda: ritz.eigsh(ritz.Operator(matrix), 2, M=A),
        lambda: ritz.solve(A, create_random_array(9)),
        lambda: ritz.Solver(A).solve(b, out=b.clone()),
        lambda: ritz.Solver(matrix).solve(leaf, out=b.clone()),
        lambda: ritz.Solver(laplacian, null_space=create_leaf(kind, np.ones(9))),
    ]
    tracked = ritz.Operator(A)
    calls += [lambda: ritz.eigsh(tracked, 2), lambda: ritz.Operator(tracked)]
    for call in calls:
        with pytest.raises(RuntimeError, match="requires a gradient"):
            call()
        with torch.no_grad():
            call()


def test_forward_mode_raises() -> None:
    b, forward_ad = torch.tensor(create_random_array(9)), torch.autograd.forward_ad
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        ritz.solve(create_grid_matrix(3), forward_ad.make_dual(b, b))


def test_out_increments_the_version(kind: Kind) -> None:
    out = kind.array(np.ones((9, 2)))
    loss = (create_leaf(kind, create_random_array(9, 2)) * out).sum()
    ritz.Solver(create_grid_matrix(3)).solve(kind.array(create_random_array(9)), out=out[:, 1])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        ritz.solve(create_grid_matrix(3), kind.array(create_random_array(9)))


def test_torch_is_not_imported() -> None:
    script = "import ritz, sys; ritz.solve([[2]], [1]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
