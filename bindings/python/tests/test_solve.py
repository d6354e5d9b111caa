"""Operators and solvers, on each kind of array."""

import importlib.metadata
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
import scipy.sparse
from conftest import Kind, assert_solves, create_grid_matrix, create_random_array
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import ritz


def test_the_package_has_the_version_of_the_library() -> None:
    assert importlib.metadata.version("ritz") == ritz.__version__


@pytest.mark.parametrize("dtype", ["float64", "float32", "complex128", "complex64"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dense"])
def test_types_and_layouts(kind: Kind, dtype: str, layout: str) -> None:
    A, b = create_grid_matrix(dtype=dtype), create_random_array(81, dtype=dtype)
    given = kind.array(A.toarray()) if layout == "dense" else kind.matrix(A.asformat(layout))
    x = kind.to_numpy(ritz.solve(given, kind.array(b)))
    assert x.dtype == dtype
    assert_solves(A, b, x, 1e-8 if np.finfo(dtype).bits == 64 else 1.1e-4)


@pytest.mark.parametrize("layout", ["bsr", "dia", "lil", "dok"])
def test_other_scipy_layouts(layout: str) -> None:
    assert_solves(
        create_grid_matrix(),
        create_random_array(81),
        ritz.solve(create_grid_matrix().asformat(layout), create_random_array(81)),
    )


def test_wide_indices_and_one_triangle() -> None:
    upper = scipy.sparse.triu(create_grid_matrix(), format="csr")
    upper.indptr, upper.indices = upper.indptr.astype(np.int64), upper.indices.astype(np.int64)
    assert_solves(
        create_grid_matrix(),
        create_random_array(81),
        ritz.solve(ritz.Operator(upper, stored="upper"), create_random_array(81)),
    )


def test_types_are_promoted() -> None:
    assert ritz.solve([[2, 0], [0, 4]], [1, 1]) == pytest.approx([0.5, 0.25])
    b = create_random_array(81, dtype=complex)
    assert_solves(create_grid_matrix(), b, ritz.solve(create_grid_matrix(), b))
    assert_solves(
        create_grid_matrix(),
        create_random_array(81),
        ritz.solve(create_grid_matrix(), create_random_array(81).astype(">f8")),
    )
    with pytest.raises(TypeError, match="complex128"):
        ritz.Solver(create_grid_matrix()).solve(b)


@pytest.mark.filterwarnings("ignore:overflow")
def test_doubles_are_rounded_but_not_lost(kind: Kind) -> None:
    A, B = create_grid_matrix(dtype=np.float32), create_random_array(81, 2)
    solver = ritz.Solver(kind.matrix(A))
    B[::2] *= 1e-60
    assert_solves(A, B, kind.to_numpy(solver.solve(kind.array(B))), 1.1e-4)
    for scale in 1e-60, 1e-44, 1e60:
        with pytest.raises(ValueError, match="range of the operator's float32"):
            solver.solve(kind.array(B * [1, scale]))
    with pytest.raises(ValueError, match="range of the operator's float32"):
        ritz.Operator(kind.matrix(1e-60 * create_grid_matrix()), dtype=np.float32)


def test_views_of_any_stride(kind: Kind) -> None:
    A, B = create_grid_matrix(), create_random_array(162, 6)
    solver, given = ritz.Solver(kind.matrix(A)), kind.array(B)
    for part in np.s_[:81], np.s_[:81, 2], np.s_[::2, :3], np.s_[:81, ::2], np.s_[:81, 1:2]:
        assert_solves(A, B[part], kind.to_numpy(solver.solve(given[part])))
    assert_solves(A, B[:81], kind.to_numpy(solver.solve(kind.array(B.T.copy()).T[:81])))
    assert_solves(A, B[80::-1], solver.solve(B[80::-1]))


def test_conjugated_views(kind: Kind) -> None:
    A, b = create_grid_matrix(dtype=complex), create_random_array(81, dtype=complex)
    assert_solves(A, b.conj(), kind.to_numpy(ritz.solve(A, kind.array(b).conj())))


def test_out_is_written_in_place_and_can_hold_a_guess(kind: Kind) -> None:
    A, b = create_grid_matrix(), create_random_array(81)
    solver, both = ritz.Solver(kind.matrix(A), guess=True), kind.array(np.zeros((81, 2)))
    assert solver.report is None
    out = both[:, 1]
    assert solver.solve(kind.array(b), out) is out
    assert_solves(A, b, kind.to_numpy(both)[:, 1])
    assert not kind.to_numpy(both)[:, 0].any()
    assert ritz.cg(solver.operator, kind.array(b), out, callback=pytest.fail)[1] == 0
    assert_solves(A, b, kind.to_numpy(solver.solve(kind.array(b))))
    with pytest.raises(ValueError, match="out must be"):
        solver.solve(kind.array(b), kind.array(np.zeros(81, np.float32)))


def test_a_window_remembers_solutions() -> None:
    A, B = create_grid_matrix(), create_random_array(81, 2)
    solver = ritz.Solver(A, window=4, precond="jacobi")
    for b in B[:, 0], B[:, 1], B.sum(axis=1):
        assert_solves(A, b, solver.solve(b))
    assert solver.report and solver.report.iterations < 8


def test_products_and_updates(kind: Kind) -> None:
    A, X = create_grid_matrix()[:50], create_random_array(81, 3)
    operator = ritz.Operator(kind.matrix(A), updatable=True)
    assert kind.to_numpy(operator @ kind.array(X)) == pytest.approx(A @ X)
    operator.update(kind.array(3 * A.data))
    assert kind.to_numpy(operator @ kind.array(X[:, 0])) == pytest.approx(3 * A @ X[:, 0])
    with pytest.raises(ValueError, match=f"expected {A.nnz} values"):
        operator.update(kind.array(A.data[1:]))


def test_a_null_space_and_a_named_preconditioner(kind: Kind) -> None:
    A = scipy.sparse.csgraph.laplacian(abs(create_grid_matrix())).tocsr()
    solver = ritz.Solver(kind.matrix(A), null_space=kind.array(np.ones(81)), precond="amg")
    b = A @ create_random_array(81)
    x = kind.to_numpy(solver.solve(kind.array(b)))
    assert_solves(A, b, x)
    assert abs(x.sum()) < 1e-9
    assert solver.report and solver.report.precond == "amg"


def test_failures_are_exceptions() -> None:
    A, b = create_grid_matrix(), create_random_array(81)
    with pytest.raises(ValueError, match="not symmetric"):
        ritz.solve(scipy.sparse.triu(A), b)
    with pytest.raises(ValueError, match="81x81, b is 80x1"):
        ritz.solve(A, b[1:])
    with pytest.raises(ValueError, match="one of auto, none, jacobi"):
        ritz.solve(A, b, precond="ilu")
    with pytest.raises(ValueError, match="device must be"):
        ritz.solve(A, b, device="tpu")
    with pytest.raises(ritz.Error, match="GPU 999"):
        ritz.solve(A, b, device="gpu:999")
    with pytest.raises(ValueError, match="out must be"):
        ritz.Solver(A).solve(b, np.frombuffer(bytes(8 * 81)))
    with pytest.raises(ritz.NotConverged, match="iteration limit") as caught:
        ritz.solve(A, b, max_iterations=3, precond="none")
    report = caught.value.report
    assert report and report.iterations == 3
    assert np.linalg.norm(b - A @ caught.value.best) == pytest.approx(
        report.residual * np.linalg.norm(b)
    )


def test_exceptions_pass_through_the_library() -> None:
    broken = LinearOperator((81, 81), lambda x: 1 // 0, dtype=float)
    with pytest.raises(ZeroDivisionError):
        ritz.solve(broken, create_random_array(81))
    with pytest.raises(ZeroDivisionError):
        ritz.solve(create_grid_matrix(), create_random_array(81), monitor=lambda *_: 1 // 0)
    assert_solves(
        create_grid_matrix(),
        create_random_array(81),
        ritz.solve(aslinearoperator(create_grid_matrix()), create_random_array(81)),
    )


def test_the_monitor_sees_each_iteration() -> None:
    iterations: list[int] = []
    solver = ritz.Solver(
        create_grid_matrix(),
        monitor=lambda column, iteration, residual: iterations.append(iteration),
    )
    solver.solve(create_random_array(81))
    assert solver.report and iterations == list(range(1, solver.report.iterations + 1))


@pytest.mark.parametrize("call", ["solve", "eigsh"])
def test_ctrl_c_from_a_thread_that_needs_the_gil(call: str) -> None:
    """Left alone, either call would run for minutes."""
    n = 300_000
    A = ritz.Operator(scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n)), device="cpu")
    solver, b = ritz.Solver(A, precond="none"), create_random_array(n)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs start it ignored
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        solver.solve(b) if call == "solve" else ritz.eigsh(A, 2, which="LM")
    assert call == "eigsh" or (solver.report and solver.report.reason == "stopped")


def test_threads_get_the_same_bits_from_their_own_solver_or_a_shared_one() -> None:
    A, columns = create_grid_matrix(30), list(create_random_array(8, 900))
    alone = [ritz.solve(A, b, precond="jacobi") for b in columns]
    shared = ritz.Solver(A, precond="jacobi")
    with ThreadPoolExecutor(8) as pool:
        own = list(pool.map(lambda b: ritz.solve(A, b, precond="jacobi"), columns))
        assert np.array_equal(own, alone)
        assert np.array_equal(list(pool.map(shared.solve, columns)), alone)


def test_objects_free_their_memory() -> None:
    context = ritz.Operator(create_grid_matrix())._core.context
    before = context.bytes
    ritz.solve(
        create_grid_matrix(),
        create_random_array(81),
        precond=aslinearoperator(scipy.sparse.eye(81)),
    )
    ritz.trim()
    assert context.bytes == before


def test_work_on_another_stream_is_ordered(kind: Kind) -> None:
    """b is made behind a long queue, and the results are read on the same stream."""
    if kind.device != "cuda":
        pytest.skip("only a GPU has streams")
    A, b, cuda = create_grid_matrix(), create_random_array(81), kind.module.cuda
    solver, ballast = ritz.Solver(kind.matrix(A)), kind.array(np.zeros(1 << 24))
    source, given = kind.array(b), kind.array(0 * b)
    solver.solve(source)
    stream: Any = cuda.Stream(non_blocking=True) if kind.package == "cupy" else cuda.Stream()
    with stream if kind.package == "cupy" else cuda.stream(stream):
        for _ in range(300):
            ballast += 1
        given += source
        x = solver.solve(given)
        assert kind.to_numpy(solver.operator @ x) == pytest.approx(b, abs=1e-6)
        assert_solves(A, b, kind.to_numpy(x))
