"""Ritz's preconditioners as linear operators."""

from typing import Literal

from numpy.typing import DTypeLike

from . import _core
from ._arrays import Array, Matrix, View, detach, get_common_dtype, get_library
from ._call import Call
from ._operator import Operator
from ._parameters import Parameters, format_parameters


class Preconditioner(Operator):
    """A Hermitian positive definite M that approximates the inverse of A, or of -A if A's diagonal
    is mostly negative. It is a fixed linear map: pass it as `M=` to SciPy's or CuPy's solvers, or
    as `precond=` to Ritz's.

    `precond` is a name, such as "amg"; "auto" is AMG, or Jacobi for a LinearOperator. `precision`
    is that of the internal arithmetic, by default A's; "single" is faster, and linear only to about
    1e-7. `columns` is the usual number of vectors per application. `dtype` and `device` are those
    of the Operator that is created if A is not one. M follows `operator.update()`, and is a
    constant for autograd.
    """

    def __init__(
        self,
        A: Operator | Matrix,
        precond: str = "auto",
        *,
        parameters: Parameters = None,
        precision: Literal["auto", "single", "double"] = "auto",
        coordinates: Array | None = None,
        near_null_space: Array | None = None,
        columns: int = 1,
        dtype: DTypeLike | None = None,
        device: str = "auto",
    ) -> None:
        text = format_parameters(parameters)
        if precision != "auto":  # of two assignments to a key, the last one counts
            text += f" precond.precision={precision}"
        if not isinstance(A, Operator):
            A = Operator(detach(A), dtype=dtype, device=device)
        elif dtype is not None or device != "auto":
            raise ValueError("dtype and device do not apply if A is an Operator")
        self.operator = A
        self._initialize(A._core.context, A.shape, A.dtype, A._library)
        call = Call(A._core.context)
        views = read_near_null_space(call, A, coordinates, near_null_space)
        with call:
            self._core.set_preconditioner(A._core, precond, *views, text, columns)

    def __repr__(self) -> str:
        return f"<ritz.Preconditioner of {self.operator!r}>"

    def matvec(self, x: Array) -> Array:
        """M x, for a vector or a matrix x, in the dtype that holds both."""
        library = get_library(x)
        x = library.convert(x)
        dtype = get_common_dtype(self, x)
        if dtype.kind == self.dtype.kind:
            return library.convert(super().matvec(x), dtype)
        y = library.convert(super().matvec(x.real), dtype)
        return y + 1j * super().matvec(x.imag)

    # With `shape` and `dtype`, these are what aslinearoperator() reads. M is its own adjoint.
    __matmul__ = matmat = rmatvec = rmatmat = matvec

    def update(self, values: Array | Matrix) -> None:
        """Updates A: see Operator.update()."""
        self.operator.update(values)


def read_near_null_space(
    call: Call, A: Operator, coordinates: Array | None, vectors: Array | None
) -> tuple[View | None, View | None]:
    """They affect only the rate of convergence, so a solution's gradient in them is zero."""
    coordinates, vectors = detach(coordinates), detach(vectors)
    return (
        None if coordinates is None else call.read(coordinates, get_common_dtype(coordinates)),
        None if vectors is None else call.read(vectors, A.dtype),
    )


def resolve_precond(
    A: Operator, precond: str | Operator | Matrix
) -> tuple[str, _core.Operator | None]:
    """Returns the options `precond` and `custom`."""
    if isinstance(precond, str):
        return precond, None
    return "custom", A._to_same_context(detach(precond))._core
