#!/usr/bin/env python3
"""Times Ritz's CPU back end against PETSc and SciPy, on one thread, and checks every answer.

solve     setup and solve to a true residual of 1e-8, against PETSc's CG with GAMG
product   y = A x, against SciPy's CSR product
largest   ten eigenpairs, against SciPy's eigsh
smallest  the same, against the faster of eigsh's plain and shift-invert modes

A file holds a symmetric matrix in Matrix Market's format, or a matrix and then b in PETSc's. Node
coordinates in NAME_xyz.mtx go to both solvers. Times are the process's CPU time, best of some runs.
"""

import argparse
import math
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # read as the libraries load

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg

import ritz

TOLERANCE = 1e-8
ROUNDING = 1e-13
PAIRS = 10
MOST_ROWS_TO_FACTOR = 50_000
SECONDS_OF_REPEATS = 1.0
SHORTEST_BATCH = 0.01


@dataclass
class Problem:
    name: str
    A: Any
    b: Any
    coordinates: Any  # None if there are none


@dataclass
class Timing:
    """`seconds` is infinite if there was no correct result."""

    seconds: float
    note: str = ""


def read_petsc(path: Path) -> tuple[Any, Any]:
    with path.open("rb") as file:
        _, rows, cols, entries = np.fromfile(file, ">i4", 4).tolist()
        starts = np.concatenate([[0], np.fromfile(file, ">i4", rows).cumsum()]).astype(np.int32)
        columns = np.fromfile(file, ">i4", entries).astype(np.int32)
        values = np.fromfile(file, ">f8", entries).astype(float)
        b = np.fromfile(file, ">f8", rows, offset=8).astype(float)
    return scipy.sparse.csr_array((values, columns, starts), (rows, cols)), b


def read(path: Path) -> Problem:
    name = path.name.split(".")[0]
    if path.suffix == ".petsc":
        A, b = read_petsc(path)
    else:
        A = scipy.sparse.csr_array(scipy.io.mmread(path, spmatrix=False), dtype=float)
        b = A @ np.random.default_rng(1).standard_normal(A.shape[0])
    nodes = path.with_name(f"{name}_xyz.mtx")
    return Problem(name, A, b, scipy.io.mmread(nodes, spmatrix=False) if nodes.exists() else None)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """Short work is timed in batches, since the process's clock is not exact to microseconds."""
    best, spent, calls = math.inf, 0.0, 1
    while spent < SECONDS_OF_REPEATS or math.isinf(best):
        start = time.process_time()
        for _ in range(calls):
            result = work()
        seconds = time.process_time() - start
        spent += seconds
        if seconds < SHORTEST_BATCH:
            calls *= 2
        else:
            best = min(best, seconds / calls)
    return best, result


def time_solve(p: Problem, solve: Callable[[], tuple[Any, str]]) -> Timing:
    seconds, (x, note) = timed(solve)
    residual = np.linalg.norm(p.b - p.A @ x) / np.linalg.norm(p.b)
    return Timing(seconds if residual <= TOLERANCE else math.inf, f"{note}, {residual:.0e}")


def ritz_solve(p: Problem) -> tuple[Any, str]:
    solver = ritz.Solver(ritz.Operator(p.A, device="cpu"), coordinates=p.coordinates)
    try:
        x = solver.solve(p.b)
    except ritz.NotConverged as error:
        x = error.best
    assert solver.report
    return x, f"{solver.report.iterations} steps"


def petsc_solve(p: Problem, petsc: Any, assembled: Any) -> tuple[Any, str]:
    ksp = petsc.KSP().create()
    ksp.setOperators(assembled)
    ksp.setType("cg")
    ksp.getPC().setType("gamg")
    ksp.setNormType(petsc.KSP.NormType.UNPRECONDITIONED)
    ksp.setTolerances(rtol=TOLERANCE, atol=0)
    x = np.zeros_like(p.b)
    ksp.solve(petsc.Vec().createWithArray(p.b), petsc.Vec().createWithArray(x))
    steps = ksp.getIterationNumber()
    ksp.destroy()
    return x, f"{steps} steps"


def compare_solves(p: Problem, limit: float) -> tuple[Timing, Timing]:
    """PETSc's time excludes the assembly of its matrix; Ritz's includes creating the operator."""
    petsc = __import__("petsc4py.PETSc").PETSc
    block = 1 if p.coordinates is None else p.coordinates.shape[1]
    A = petsc.Mat().createAIJ(p.A.shape, block, csr=(p.A.indptr, p.A.indices, p.A.data))
    A.setOption(petsc.Mat.Option.SPD, True)
    if p.coordinates is not None:
        nodes = petsc.Vec().createWithArray(p.coordinates.flatten(), bsize=block)
        A.setNearNullSpace(petsc.NullSpace().createRigidBody(nodes))
    return time_solve(p, partial(ritz_solve, p)), time_solve(p, partial(petsc_solve, p, petsc, A))


def compare_products(p: Problem, limit: float) -> tuple[Timing, Timing]:
    A = ritz.Operator(p.A, device="cpu")
    (ours, y), (theirs, expected) = timed(lambda: A @ p.b), timed(lambda: p.A @ p.b)
    right = (abs(y - expected) <= ROUNDING * (abs(p.A) @ abs(p.b))).all()
    return Timing(ours if right else math.inf, A.format), Timing(theirs)


def time_pairs(p: Problem, find: Callable[[], tuple[Any, Any]]) -> tuple[Timing, Any]:
    """A pair passes at the tolerance or at rounding level, as in docs/eigenvalues.md."""
    try:
        seconds, (values, vectors) = timed(find)
    except (TimeoutError, ritz.NotConverged, scipy.sparse.linalg.ArpackNoConvergence):
        return Timing(math.inf, "unfinished"), None
    residuals = np.linalg.norm(p.A @ vectors - vectors * values, axis=0)
    sizes = np.linalg.norm(abs(p.A) @ abs(vectors), axis=0).clip(np.median(abs(p.A).sum(1)))
    accurate = (residuals <= np.maximum(TOLERANCE * abs(values), ROUNDING * sizes)).all()
    if not (accurate and np.allclose(vectors.T @ vectors, np.eye(PAIRS))):
        return Timing(math.inf, "inaccurate"), None
    return Timing(seconds), np.sort(values)


def scipy_eigsh(A: Any, which: str, limit: float) -> Any:
    deadline = time.process_time() + limit

    def multiply(x: Any) -> Any:
        if time.process_time() > deadline:
            raise TimeoutError
        return A @ x

    operator = scipy.sparse.linalg.LinearOperator(A.shape, multiply, dtype=A.dtype)
    return scipy.sparse.linalg.eigsh(operator, PAIRS, which=which, tol=TOLERANCE, rng=1)


def compare_pairs(which: Any, p: Problem, limit: float) -> tuple[Timing, Timing]:
    def find() -> Any:
        return ritz.eigsh(ritz.Operator(p.A, device="cpu"), PAIRS, which=which, tol=TOLERANCE)

    ours, values = time_pairs(p, find)
    theirs, rivals = Timing(math.inf), None
    if which == "SA" and p.A.shape[0] <= MOST_ROWS_TO_FACTOR:
        inverted = partial(scipy.sparse.linalg.eigsh, p.A, PAIRS, sigma=0, tol=TOLERANCE, rng=1)
        theirs, rivals = time_pairs(p, inverted)
        theirs.note = theirs.note or "shift-invert"
    plain = time_pairs(p, partial(scipy_eigsh, p.A, which, min(limit, theirs.seconds)))
    if plain[0].seconds <= theirs.seconds:
        theirs, rivals = plain

    if values is not None and rivals is not None:
        lead = (values - rivals) / abs(rivals) * (1 if which == "LA" else -1)
        if lead.min() < -100 * TOLERANCE:
            ours = Timing(math.inf, "misses a value")
        if lead.max() > 100 * TOLERANCE:
            theirs.note += " (misses a value)"  # usually a multiple one; its time still counts
    return ours, theirs


MODES: dict[str, Callable[[Problem, float], tuple[Timing, Timing]]] = {
    "solve": compare_solves,
    "product": compare_products,
    "largest": partial(compare_pairs, "LA"),
    "smallest": partial(compare_pairs, "SA"),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=MODES)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--limit", type=float, default=60, help="eigsh timeout in seconds")
    arguments = parser.parse_args()
    gains, failed = [], False
    for path in arguments.files:
        problem = read(path)
        ours, theirs = MODES[arguments.mode](problem, arguments.limit)
        failed |= math.isinf(ours.seconds)
        gain = theirs.seconds / ours.seconds
        if counts := 0 < gain < math.inf:
            gains.append(gain)
        print(
            f"{problem.name:14} Ritz {1e3 * ours.seconds:10.3f} ms {ours.note:18}"
            f" peer {1e3 * theirs.seconds:10.3f} ms {theirs.note:18}",
            f"{gain:6.2f}x" if counts else "     -",
            flush=True,
        )
    if gains:
        print(f"Geometric mean of {len(gains)}: {statistics.geometric_mean(gains):.2f}x")
    if failed:
        raise SystemExit("Ritz did not solve every problem correctly")


if __name__ == "__main__":
    main()
