#!/usr/bin/env python3
"""Time CuPy's eigsh, warm, for 10 pairs of each PETSc binary matrix, at Ritz's default accuracy.

Compare with `bench eigs` on the same files. The smallest pairs are tried only on matrices of
up to 20 million nonzeros.
"""

import argparse
import pathlib
import time
from dataclasses import dataclass
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import numpy as np

PAIRS = 10
TOLERANCE = 1e-8
ROUNDING = 1e-13
LARGE_ENTRIES = 20_000_000
MATRIX_ID = 1211216


@dataclass
class Run:
    """One call of eigsh. `shortfall` is at most 1 if every pair is accurate enough."""

    seconds: float
    sizes: list[float]  # of the eigenvalues, ascending
    shortfall: float


def read_petsc(path: pathlib.Path) -> Any:
    """The file's matrix, as CSR on the GPU."""
    with path.open("rb") as file:
        kind, rows, cols, entries = (int(word) for word in np.fromfile(file, ">i4", 4))
        if kind != MATRIX_ID:
            raise SystemExit(f"{path}: not a PETSc binary matrix")
        starts = np.concatenate([[0], np.cumsum(np.fromfile(file, ">i4", rows))]).astype(np.int32)
        columns = np.fromfile(file, ">i4", entries).astype(np.int32)
        values = np.fromfile(file, ">f8", entries).astype(np.float64)
    arrays = tuple(cupy.asarray(array) for array in (values, columns, starts))
    return cupyx.scipy.sparse.csr_matrix(arrays, shape=(rows, cols))


def run(matrix: Any, which: str, tolerance: float, steps: int, floor: float) -> Run:
    """Call eigsh, whose tolerance is absolute, and recompute its residuals."""
    cupy.random.seed(1)
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    values, vectors = cupyx.scipy.sparse.linalg.eigsh(
        matrix, k=PAIRS, which=which, tol=tolerance, maxiter=steps
    )
    cupy.cuda.Device().synchronize()
    seconds = time.perf_counter() - start
    residuals = cupy.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    allowed = cupy.maximum(TOLERANCE * abs(values), floor)
    return Run(seconds, sorted(abs(values).tolist()), float((residuals / allowed).max()))


def measure(matrix: Any, which: str, steps: int) -> Run:
    """A warm run whose tolerance suits the innermost eigenvalue, or else the smallest one."""
    floor = ROUNDING * float(cupy.median(abs(matrix) @ cupy.ones(matrix.shape[0])))
    sketch = run(matrix, which, floor, 150 if which == "LA" else steps // 4, floor)
    tolerance = max(TOLERANCE * sketch.sizes[0 if which == "LA" else -1], floor)
    result = run(matrix, which, tolerance, steps, floor)
    if 1 < result.shortfall < 100:
        result = run(matrix, which, max(TOLERANCE * result.sizes[0], floor), steps, floor)
    return result


def main() -> None:
    """Print a line for each end of each matrix."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=pathlib.Path, metavar="FILE.petsc")
    parser.add_argument("--steps", type=int, default=5000, help="eigsh iteration limit")
    arguments = parser.parse_args()
    for path in arguments.files:
        matrix = read_petsc(path)
        ends = {"largest": "LA"} | ({"smallest": "SA"} if matrix.nnz <= LARGE_ENTRIES else {})
        for end, which in ends.items():
            result = measure(matrix, which, arguments.steps)
            verdict = "converged" if result.shortfall <= 1.05 else "NOT CONVERGED"
            print(
                f"cupy {path.stem:14} {end:8} {1000 * result.seconds:8.2f} ms, "
                f"{result.sizes[0]:.9g} to {result.sizes[-1]:.9g}, "
                f"{verdict} at {result.shortfall:.2g} times the allowed residual",
                flush=True,
            )


if __name__ == "__main__":
    main()
