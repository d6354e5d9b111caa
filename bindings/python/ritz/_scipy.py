"""cg and eigsh, with the arguments and results of scipy.sparse.linalg's."""

import math
import sys
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ._arrays import HOST, Array, DType, Matrix, get_library, reject_gradient
from ._call import Call
from ._errors import NotConverged
from ._operator import Operator, to_operator
from ._parameters import Parameters, format_parameters
from ._preconditioner import resolve_precond
from ._solver import Solver, copy_guess


class Iterate(NDArrayOperatorsMixin):
    """An intermediate x. A solve does not store it, so reading it repeats the iterations."""

    def __init__(self, compute: Callable[[], tuple[Array, int]]) -> None:
        self._compute = compute

    @cached_property
    def _x(self) -> Array:
        return self._compute()[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._x, dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        arrays = [item._x if isinstance(item, Iterate) else item for item in inputs]
        return getattr(ufunc, method)(*arrays, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name != "__cuda_array_interface__":
            raise AttributeError(name)
        return getattr(self._x, name)

    def __getitem__(self, index: Any) -> Any:
        return self._x[index]

    def __len__(self) -> int:
        return len(self._x)


def cg(
    A: Operator | Matrix,
    b: Array,
    x0: Array | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Operator | Matrix | None = None,
    callback: Callable[[Array], object] | None = None,
) -> tuple[Array, int]:
    """Returns x and info: 0 if |b - A x| <= max(rtol |b|, atol), else the iteration count, or
    -1 after a breakdown. Without M, Ritz chooses the preconditioner."""
    if not (rtol >= 0 and atol >= 0) or (maxiter is not None and maxiter < 1):
        raise ValueError("rtol and atol must not be negative, and maxiter must be positive")
    A = to_operator(A, b, M)
    library = get_library(b)
    b = library.convert(b)
    if b.ndim == 2 and b.shape[1] == 1:
        b = b[:, 0]
    if b.ndim != 1:
        raise ValueError(f"b must be a vector, not of the shape {tuple(b.shape)}")
    if isinstance(x0, str) and x0 == "Mb":
        x0 = b if M is None else M @ b
    if callback:  # an Iterate may be read after the caller has modified these
        b, x0 = library.copy(b), copy_guess(x0, b, A)
    tolerance = min(max(rtol, math.ulp(0)), math.nextafter(1, 0))  # in Ritz's range
    precond = "auto" if M is None else M
    iteration_count, version = 0, A._core.version

    def run_solver(max_iterations: int, is_final: bool = False) -> tuple[Array, int]:
        nonlocal iteration_count
        if A._core.version != version:
            raise RuntimeError("cannot compute the iterate: the operator was updated after cg")
        solver = Solver(
            A,
            tolerance=tolerance,
            absolute_tolerance=min(atol, sys.float_info.max),
            max_iterations=max_iterations,
            precond=precond,
            guess=x0 is not None,
        )
        try:
            x = solver._solve_from_guess(b, x0)
        except NotConverged as error:
            if is_final and A._needs_gradient(b):
                error.add_note("an unconverged x has no gradient, but b or A requires one")
                raise
            x = error.best
        assert solver.report
        reason, iteration_count = solver.report.reason, solver.report.iterations
        return x, {"converged": 0, "breakdown": -1}.get(reason, max(iteration_count, 1))

    x, info = run_solver(maxiter or 0, is_final=True)
    if callback and (last := iteration_count):
        for iteration in range(1, last):
            callback(Iterate(partial(run_solver, iteration)))
        callback(x)
    return x, info


def _count_shared_eigenvalues(values: Array, vectors: Array, tol: float, dtype: DType) -> int:
    """Counts the values of the upper half that equal the lower half's last, if their vectors are
    not orthogonal. One search must then compute the whole eigenspace."""
    half, eps = len(values) // 2, float(np.finfo(dtype).eps)
    if not half:
        return 0
    tolerance = (tol or math.sqrt(eps)) * abs(values[half - 1]) + 500 * eps * abs(values).max()
    repeated_count = int((values[half:] <= values[half - 1] + tolerance).sum())
    overlap = abs(vectors[:, :half].conj().T @ vectors[:, half : half + repeated_count]).sum()
    return repeated_count if overlap > math.sqrt(eps) else 0


def _sort_like_arpack(values: Array, which: str, sigma: float | None, dtype: DType) -> Array:
    """Reorders ascending values as ARPACK does when it computes no vectors: the one that best
    satisfies `which` comes last. Its real shift-invert mode and "BE" keep the ascending order."""
    if sigma is not None:
        keys = -abs(values - sigma) if dtype.kind == "c" else values
    else:
        keys = {"LM": abs(values), "SM": -abs(values), "SA": -values}.get(which, values)
    return values[np.argsort(keys, kind="stable")]


def _validate_inverse(inverse: Operator, A: Operator, M: Operator | None, sigma: float) -> None:
    """Given OPinv, SciPy never applies A, so a caller may have passed a placeholder for it."""
    b = np.random.default_rng(0).standard_normal(A.shape[0])
    x = inverse._multiply(b)
    residual = A @ x - sigma * (M @ x if M else x) - b
    rounding = 1e3 * np.finfo(A.dtype).eps * np.linalg.norm(A @ (np.linalg.norm(x) * np.sign(b)))
    if not np.linalg.norm(residual) <= 1e-2 * np.linalg.norm(b) + rounding / math.sqrt(len(b)):
        raise ValueError(f"OPinv is not the inverse of A - sigma M for sigma={sigma}")


def eigsh(
    A: Operator | Matrix,
    k: int = 6,
    M: Operator | Matrix | None = None,
    sigma: float | None = None,
    which: Literal["LM", "SM", "LA", "SA", "BE"] = "LM",
    v0: Array | None = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Matrix | None = None,
    OPinv: Matrix | None = None,
    mode: str = "normal",
    rng: object = None,
    *,
    precond: str | Operator | Matrix = "auto",
    parameters: Parameters = None,
) -> Any:
    """Returns k eigenvalues of A v = w M v, ascending, and their vectors as columns; or raises
    NotConverged. With return_eigenvectors=False the values are in SciPy's order for `which`.
    The result does not depend on v0, Minv, OPinv or rng. It is not differentiable.
    `precond` and `parameters` are as for Solver; LOBPCG and shift-and-invert use `precond`."""
    if which not in ("LM", "SM", "LA", "SA", "BE"):
        raise ValueError(f"which must be one of LM, SM, LA, SA, BE, not {which!r}")
    if sigma is not None and (which != "LM" or mode != "normal"):
        raise ValueError('sigma needs which="LM" and mode="normal": the eigenvalues nearest to it')
    for name, matrix in ("A", A), ("M", M):
        reject_gradient(matrix._tracked_source if isinstance(matrix, Operator) else matrix, name)
    if Minv is not None and M is None:
        raise ValueError("Minv requires M")
    if OPinv is not None and sigma is None:
        raise ValueError("OPinv requires sigma")
    A = to_operator(A, M, precond)
    if not 0 < k <= A.shape[0]:
        raise ValueError(f"k must be from 1 to {A.shape[0]}, not {k}")
    mass = None if M is None else A._to_same_context(M)
    if OPinv is not None and sigma is not None:
        _validate_inverse(A._to_same_context(OPinv), A, mass, sigma)
    max_iterations = (maxiter or 0) * (ncv or max(2 * k + 1, 20))  # ARPACK counts restarts
    end = "nearest" if sigma is not None or which == "SM" else which

    options = (
        mass._core if mass else None,
        tol,
        max_iterations,
        *resolve_precond(A, precond),
        format_parameters(parameters),
    )

    library = A._library
    failure: NotConverged | None = None
    values = np.empty(k)
    vectors = library.empty((k, A.shape[0]), A.dtype).T if return_eigenvectors else None

    def compute_pairs(target: str, first: int, last: int) -> None:
        nonlocal failure
        call = Call(A._core.context)
        w = call.write(values[first:last], values.dtype)
        v = None if vectors is None else call.write(vectors[:, first:last], A.dtype)
        try:
            with call:
                if first < last:
                    A._core.eigs(w, v, target, sigma or 0, *options)
        except NotConverged as error:
            failure = error

    if which == "BE":
        compute_pairs("SA", 0, k // 2)
        compute_pairs("LA", k // 2, k)
        if vectors is not None and (
            shared_count := _count_shared_eigenvalues(values, vectors, tol, A.dtype)
        ):
            compute_pairs("SA", 0, k // 2 + shared_count)
    else:
        compute_pairs(end, 0, k)
    if not return_eigenvectors and k < A.shape[0]:  # for k = n, SciPy calls eigh
        values = _sort_like_arpack(values, which, sigma, A.dtype)
    values = library.convert(HOST.convert(values, np.finfo(A.dtype).dtype))
    result = (values, vectors) if return_eigenvectors else values
    if failure:
        failure.best = result
        raise failure
    return result
