"""Matrices in Ritz's internal storage formats."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import (
    Array,
    DType,
    Matrix,
    NumPy,
    detach,
    get_common_dtype,
    get_library,
    reject_gradient,
    requires_gradient,
    track_gradient,
)
from ._call import Call, format_device, get_context
from ._pattern import Pattern, get_entries_in_data_order


class Operator:
    """A copy of a matrix, in the storage format that suits it, for products and solvers.

    A is a sparse or dense matrix of SciPy, NumPy, CuPy or PyTorch, or a LinearOperator.
    `device` is "cpu", "gpu" or "gpu:N". By default it is A's GPU, else the thread's current CUDA
    device, else the CPU; SciPy's LinearOperators stay on the CPU. If A is a tensor that requires a
    gradient, products and solves are differentiable in it.
    """

    shape: tuple[int, int]
    dtype: DType

    def __init__(
        self,
        A: Matrix,
        *,
        stored: Literal["whole", "upper", "lower"] = "whole",
        dtype: DTypeLike | None = None,
        device: str = "auto",
        products: int = 0,
        updatable: bool = False,
    ) -> None:
        gpu = get_library(A).gpu
        if device in ("auto", "gpu") and gpu is not None:
            device = format_device(gpu)
        elif device == "auto" and hasattr(A, "matvec"):
            device = "cpu"
        scalar_dtype = get_common_dtype(A if dtype is None else np.empty(0, dtype))
        self._create(get_context(device), A, scalar_dtype, stored, products, updatable)

    def _initialize(
        self, context: _core.Context, shape: tuple[int, int], dtype: DType, library: NumPy
    ) -> None:
        self.shape, self.dtype, self._library = shape, dtype, library
        self._core = _core.Operator(context)
        self._stored = "whole"
        self._pattern: Pattern | None = None
        self._tracked_source: Array | None = None

    def _create(
        self,
        context: _core.Context,
        A: Matrix,
        dtype: DType,
        stored: str = "whole",
        products: int = 0,
        updatable: bool = False,
    ) -> None:
        shape = tuple(np.shape(A))
        if len(shape) != 2:
            raise ValueError(f"expected a matrix, not the shape {shape}")
        library = get_library(A)
        self._initialize(context, (shape[0], shape[1]), dtype, library)
        self._stored = stored
        self._tracked_source, A = track_gradient(A), detach(A)
        if isinstance(A, Operator):
            A._reject_gradient("A")

        call = Call(context)
        if hasattr(A, "matvec"):
            if stored != "whole":
                raise ValueError(f'stored must be "whole" for a LinearOperator, not {stored!r}')
            product = partial(_call_matvec, context, library, A.matvec, self.shape, self.dtype)
            self._core.set_callback(self.shape, self.dtype.char, product)
        elif entries := get_entries_in_data_order(A) if updatable else library.get_entries(A):
            layout, outer, inner, values = entries
            indices = call.read_indices(outer), call.read_indices(inner)
            view = call.read(values, self.dtype, contiguous=True)
            with call:
                self._core.set_sparse(
                    layout, self.shape, *indices, view, stored, products, updatable
                )
            if updatable:
                self._pattern = Pattern(A, entries)
        else:
            view = call.read(A, self.dtype)
            with call:
                self._core.set_dense(view, stored)

    @property
    def device(self) -> str:
        return format_device(self._core.context.gpu)

    @property
    def format(self) -> str:
        """The storage format, such as "slices" (SELL)."""
        return self._core.format

    def __repr__(self) -> str:
        rows, cols = self.shape
        return f"<ritz.Operator: {rows}x{cols} {self.dtype}, {self.format} on {self.device}>"

    def matvec(self, x: Array) -> Array:
        """A x, for a vector or a matrix x, as the same kind of array."""
        if self._needs_gradient(x):
            from ._autograd import apply_differentiable

            return apply_differentiable(self, self._multiply, x, is_inverse=False)
        return self._multiply(x)

    __matmul__ = matvec

    def _multiply(self, x: Array, is_adjoint: bool = False) -> Array:
        call = Call(self._core.context)
        x_view = call.read(x, self.dtype)
        y = get_library(x).empty((self.shape[1 if is_adjoint else 0], *np.shape(x)[1:]), self.dtype)
        y_view = call.write(y, self.dtype)
        with call:
            self._core.multiply(x_view, y_view, is_adjoint)
        return y

    def _needs_gradient(self, x: Array = None) -> bool:
        return requires_gradient(x) or requires_gradient(self._tracked_source)

    def _reject_gradient(self, name: str) -> None:
        reject_gradient(self._tracked_source, name)

    def update(self, values: Array | Matrix) -> None:
        """Replaces the values of a sparse operator that was created with updatable=True.

        `values` is a matrix of any format whose nonzeros lie in the operator's sparsity pattern.
        If the operator was created from CSR, CSC, COO or SciPy's BSR, it may instead be an array
        with the shape and order of that matrix's `data`."""
        if self._pattern is None:
            raise ValueError("only a sparse operator created with updatable=True can be updated")
        if hasattr(values, "matvec"):
            raise TypeError(f"values must be an array or a matrix, not {type(values).__name__}")
        source = track_gradient(values)
        call, version = Call(self._core.context), self._core.version
        view = call.read(self._pattern.order_values(detach(values)), self.dtype, contiguous=True)
        try:
            with call:
                self._core.update(view)
        finally:
            if self._core.version != version:
                self._tracked_source = source

    def _to_same_context(self, M: Matrix) -> "Operator":
        """A preconditioner or a mass matrix, which must share this operator's context."""
        if isinstance(M, Operator):
            return M
        operator = Operator.__new__(Operator)
        operator._create(self._core.context, M, self.dtype)
        return operator


def _call_matvec(
    context: _core.Context,
    library: NumPy,
    matvec: Callable[[Array], Array],
    shape: tuple[int, int],
    dtype: DType,
    x_address: int,
    y_address: int,
) -> None:
    """matvec receives a new array of its own library, which it may retain."""
    rows, cols = shape
    x, call = library.empty((cols,), dtype), Call(context)
    address = call.write(x, dtype)[0]
    with call:
        context.copy(address, x_address, cols * dtype.itemsize)
    y = matvec(x)
    reject_gradient(y, "the result of matvec")
    address, _, y_rows, y_cols, _, _ = call.read(y, dtype, contiguous=True)
    if (y_rows, y_cols) != (rows, 1):
        raise ValueError(f"matvec returned {y_rows}x{y_cols} values for a matrix of {rows} rows")
    with call:
        context.copy(y_address, address, rows * dtype.itemsize)


def to_operator(A: Matrix, *others: Array | Matrix | None, device: str = "auto") -> Operator:
    """A itself, or an operator whose type and device suit the other arrays too. Strings, such as a
    preconditioner's name, are ignored."""
    if isinstance(A, Operator):
        return A
    operands = [item for item in (A, *others) if item is not None and not isinstance(item, str)]
    devices = [operand.device for operand in operands if isinstance(operand, Operator)]
    devices += [
        format_device(gpu) for operand in operands if (gpu := get_library(operand).gpu) is not None
    ]
    if devices and device in ("auto", "gpu"):
        device = devices[0]
    return Operator(A, dtype=get_common_dtype(*operands), device=device)
