"""A x = b."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from . import _core
from ._arrays import Array, Matrix, detach, get_library, reject_gradient
from ._call import Call
from ._errors import NotConverged, Report
from ._operator import Operator, to_operator
from ._parameters import Parameters, format_parameters
from ._preconditioner import read_near_null_space, resolve_precond


class Solver:
    """Solves A x = b for a symmetric or Hermitian A: set up once, then used for many b.

    The options are those of ritz_solver_options, where 0 means the default. `precond` is a name,
    such as "amg", a Preconditioner, or a matrix that approximates the inverse of A. A named one is
    built from `precond_matrix` if that is given. `parameters` is a string or a dict: see
    list_parameters(). `monitor(column, iterations, residual)` sees every iteration, stops the solve
    by returning true, and must not call Ritz.
    """

    def __init__(
        self,
        A: Operator | Matrix,
        *,
        tolerance: float = 0,
        max_iterations: int = 0,
        method: Literal["auto", "cg", "minres"] = "auto",
        precond: str | Operator | Matrix = "auto",
        guess: bool = False,
        window: int = 0,
        coordinates: Array | None = None,
        near_null_space: Array | None = None,
        null_space: Array | None = None,
        monitor: Callable[[int, int, float], object] | None = None,
        absolute_tolerance: float = 0,
        precond_matrix: Operator | Matrix | None = None,
        parameters: Parameters = None,
    ) -> None:
        operators = [M for M in (precond, precond_matrix) if isinstance(M, Operator)]
        self.operator = A = to_operator(A, *operators)
        self._guess, self._has_absolute_tolerance = guess, absolute_tolerance > 0
        reject_gradient(null_space, "null_space")
        precond_name, custom = resolve_precond(A, precond)
        if precond_matrix is not None:
            precond_matrix = A._to_same_context(detach(precond_matrix))._core
        call = Call(A._core.context)
        coordinates_view, near_null_view = read_near_null_space(
            call, A, coordinates, near_null_space
        )
        null_view = None if null_space is None else call.read(null_space, A.dtype)
        with call:
            self._core = _core.Solver(
                A._core,
                tolerance=tolerance,
                max_iterations=max_iterations,
                method=method,
                precond=precond_name,
                custom=custom,
                guess=guess,
                window=window,
                coordinates=coordinates_view,
                near_null_space=near_null_view,
                null_space=null_view,
                monitor=monitor,
                absolute_tolerance=absolute_tolerance,
                precond_matrix=precond_matrix,
                parameters=format_parameters(parameters),
            )

    @property
    def report(self) -> Report | None:
        """The report of the last solve, which may be an adjoint solve of backward()."""
        return self._core.report

    def solve(self, b: Array, out: Array | None = None) -> Array:
        """Returns x, a vector or a matrix like b, or raises NotConverged.

        x is written to `out` if that is given. With guess=True, the solve starts from `out`.
        Without `out`, the result is differentiable in PyTorch tensors b and A."""
        if out is None:
            return self._solve_from_guess(b, None)
        if self.operator._needs_gradient(b):
            raise RuntimeError("out= is not differentiable, but b or A requires a gradient")
        return self._solve_into(b, out)

    def compute_backward_error(self, b: Array, x: Array) -> float:
        """Returns |b - A x| / (|A| |x| + |b|) in the infinity norm, the largest of any column."""
        call = Call(self.operator._core.context)
        b_view, x_view = (call.read(detach(array), self.operator.dtype) for array in (b, x))
        with call:
            return self._core.compute_backward_error(b_view, x_view)

    def _solve_from_guess(self, b: Array, x0: Array | None) -> Array:
        guesses = [copy_guess(x0, b, self.operator)]
        if not self.operator._needs_gradient(b):
            return self._solve_into(b, guesses.pop())
        from ._autograd import apply_differentiable, compute_norm_ratio

        forward_rhs = get_library(b).copy(detach(b)) if self._has_absolute_tolerance else None

        def compute(rhs: Array, is_adjoint: bool) -> Array:
            if guesses:
                return self._solve_into(rhs, guesses.pop())
            solve = self._solve_adjoint if is_adjoint else self._solve_into
            if not self._has_absolute_tolerance:
                return solve(rhs)
            # The tolerance is in b's units: unscaled, a small gradient would be rounded to zero.
            scale = compute_norm_ratio(forward_rhs, rhs)
            return solve(rhs * scale) / scale

        return apply_differentiable(self.operator, compute, b, is_inverse=True)

    def _get_dirichlet_rows(self) -> Array | None:
        """Returns a mask of the rows that hold only their diagonal, if the last solve found that
        they make the matrix non-Hermitian."""
        address = self._core.get_dirichlet_rows()
        if not address:
            return None
        mask = np.empty(self.operator.shape[0], bool)
        self.operator._core.context.copy(mask.ctypes.data, address, mask.nbytes)
        return mask

    def _solve_adjoint(self, b: Array) -> Array:
        """Solves A^H x = b with A's preconditioner. With Dirichlet rows, A = [K B; 0 D] for a
        Hermitian K and a diagonal D, so x1 = inv(K) b1 and x2 = inv(D^H) (b2 - B^H x1)."""
        A, library = self.operator, get_library(b)
        mask = self._get_dirichlet_rows()
        if mask is None:
            return self._solve_into(b, None)
        mask = mask.reshape(-1, *[1] * (b.ndim - 1))
        is_dirichlet = library.convert(mask, A.dtype)
        x = self._solve_into(b * (1 - is_dirichlet), None) * (1 - is_dirichlet)
        diagonal = A._multiply(is_dirichlet) * is_dirichlet
        is_empty = diagonal == 0  # also true outside the Dirichlet rows
        residual = b - A._multiply(x, is_adjoint=True)
        return x + residual * ~is_empty / (diagonal + is_empty).conj()

    def _solve_into(self, b: Array, out: Array | None = None) -> Array:
        dtype, call = self.operator.dtype, Call(self.operator._core.context)
        b_view = call.read(b, dtype)
        if out is None:
            out = get_library(b).empty(np.shape(b), dtype)
            if self._guess:
                out[...] = 0
        x_view = call.write(out, dtype)
        try:
            with call:
                self._core.solve(b_view, x_view)
        except NotConverged as error:
            error.best, error.report = out, self.report
            raise
        return out


def solve(
    A: Operator | Matrix, b: Array, x0: Array | None = None, *, device: str = "auto", **options: Any
) -> Array:
    """Returns x with A x = b, as the kind of array that b is. The options are Solver's."""
    A = to_operator(A, b, options.get("precond"), options.get("precond_matrix"), device=device)
    return Solver(A, guess=x0 is not None, **options)._solve_from_guess(b, x0)


def copy_guess(x0: Array | None, b: Array, A: Operator) -> Array | None:
    """A copy of x0 that the solve can overwrite."""
    if x0 is None:
        return None
    library = get_library(b)
    x = library.empty(np.shape(b), A.dtype)
    x[...] = library.convert(detach(x0), A.dtype).reshape(x.shape)
    return x
