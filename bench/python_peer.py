"""Times ritz.solve on CuPy's arrays against CuPy's Jacobi-preconditioned cg, to 1e-8.

Both start from CSR on the GPU, and both times include the set-up. It also times what Python adds
to a call. Each file holds a matrix and then b, in PETSc's format.
"""

import argparse
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import numpy as np

import ritz

TOLERANCE = 1e-8


def read(path: Path) -> tuple[Any, Any]:
    """The numbers are big-endian, and are byte-swapped on the GPU."""
    with path.open("rb") as file:

        def take(count: int, dtype: str) -> Any:
            size = np.dtype(dtype).itemsize
            data = cupy.asarray(np.fromfile(file, np.uint8, count * size))
            return data.reshape(count, size)[:, ::-1].copy().view(dtype).ravel()

        _, rows, cols, entries = take(4, "int32").tolist()
        starts = cupy.zeros(rows + 1, "int32")
        starts[1:] = take(rows, "int32").cumsum()
        columns, values = take(entries, "int32"), take(entries, "float64")
        take(2, "int32")
        A = cupyx.scipy.sparse.csr_matrix((values, columns, starts), (rows, cols))
        return A, take(rows, "float64")


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    cupy.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    result = work()
    cupy.cuda.runtime.deviceSynchronize()
    return time.perf_counter() - start, result


def cupy_cg(A: Any, b: Any, seconds: float) -> tuple[int, bool]:
    """Return the iteration count, and whether it converged before the timeout."""
    steps, deadline = 0, time.perf_counter() + seconds

    def count(_: Any) -> None:
        nonlocal steps
        steps += 1
        if time.perf_counter() > deadline:
            raise TimeoutError

    inverse = 1 / A.diagonal()
    M = cupyx.scipy.sparse.linalg.LinearOperator(A.shape, lambda r: inverse * r, dtype=A.dtype)
    try:
        _, info = cupyx.scipy.sparse.linalg.cg(A, b, rtol=TOLERANCE, M=M, callback=count)
    except TimeoutError:
        return steps, False
    return steps, info == 0


def compare(path: Path, limit: float) -> None:
    A, b = read(path)
    solve = partial(ritz.solve, A, b, tolerance=TOLERANCE)
    first, x = timed(solve)
    ours = min(timed(solve)[0] for _ in range(2))
    residual = float(cupy.linalg.norm(b - A @ x) / cupy.linalg.norm(b))
    cupy_cg(A, b, 0)  # compiles its kernels
    theirs, (steps, converged) = timed(partial(cupy_cg, A, b, max(limit, 6 * ours)))
    print(
        f"{path.parent.name + '/' + path.stem:22} ritz {1e3 * ours:7.1f} ms (first call"
        f" {1e3 * first:7.1f}, residual {residual:.0e})"
        f"  CuPy {1e3 * theirs:7.1f} ms, {steps:5} steps"
        f"{'' if converged else ', cut off unconverged: at least'} {theirs / ours:.1f}x",
        flush=True,
    )


def overhead(name: str, library: Any, **where: str) -> None:
    """With no columns the C call does no work, so this is an upper bound on what Python adds."""
    solver = ritz.Solver(cupyx.scipy.sparse.identity(100, format="csr"))
    b, x = (library.ones((100, 1), dtype=library.float64, **where) for _ in range(2))
    call = partial(solver.solve, b[:, :0], x[:, :0])
    seconds = min(timeit.repeat(call, number=20, repeat=200)) / 20
    print(f"Solver.solve on {name} arrays with no columns: {1e6 * seconds:.1f} microseconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--torch", action="store_true", help="time a call on tensors too")
    parser.add_argument(
        "--limit",
        type=float,
        default=0.7,
        help="CuPy timeout in seconds, or six times Ritz's time if that is longer",
    )
    arguments = parser.parse_args()
    for path in arguments.files:
        compare(path, arguments.limit)
    overhead("NumPy", np)
    overhead("CuPy", cupy)
    if arguments.torch:
        overhead("PyTorch", __import__("torch"), device="cuda")


if __name__ == "__main__":
    main()
