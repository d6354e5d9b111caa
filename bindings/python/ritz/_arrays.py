"""NumPy, CuPy and PyTorch behind one interface. Ritz imports neither of the last two."""

import sys
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = Any
Matrix: TypeAlias = Any
DType: TypeAlias = np.dtype[Any]

# The address, NumPy's type code, rows, columns, whether row-major, and the stride.
View: TypeAlias = tuple[int, str, int, int, bool, int]


class Entries(NamedTuple):
    """The arrays of a sparse matrix in the layout "csr", "csc" or "coo"."""

    layout: str
    outer: Array  # offsets, or COO's row indices
    inner: Array
    values: Array


class NumPy:
    """The arrays of one library on one device."""

    gpu: int | None = None
    module: Any = np

    def get_dtype(self, array: Array) -> DType:
        dtype: DType = array.dtype
        return dtype

    def convert(self, array: Array, dtype: DType | None = None) -> Array:
        """Copies only if the dtype or the device differs."""
        return self.module.asarray(array, dtype)

    def make_contiguous(self, array: Array) -> Array:
        return self.module.ascontiguousarray(array)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        return self.module.empty(shape, dtype)

    def get_address_and_strides(self, array: Array) -> tuple[int, tuple[int, ...]]:
        """The address, and the strides in bytes."""
        return array.__array_interface__["data"][0], array.strides

    def is_writable(self, array: Array) -> bool:
        return isinstance(array, np.ndarray) and array.flags.writeable

    def get_nondefault_stream(self) -> Any:
        """The current stream, unless it is stream 0, with which Ritz's own is ordered."""
        return None

    def get_entries(self, A: Matrix) -> Entries | None:
        """None if A is dense."""
        if not hasattr(A, "tocsr"):
            return None
        if A.format == "coo":
            return Entries("coo", A.row, A.col, A.data)
        if A.format != "csc":
            A = A.tocsr()
        return Entries(A.format, A.indptr, A.indices, A.data)

    def get_format(self, A: Matrix) -> str:
        """The storage format of a sparse matrix, such as "bsr"."""
        return str(A.format)

    def copy(self, array: Array) -> Array:
        return array.copy()

    def to_host(self, array: Array) -> Array:
        return np.asarray(array)

    def requires_gradient(self, array: Array) -> bool:
        """Whether autograd is recording operations on the array."""
        return False

    def detach(self, array: Array) -> Array:
        return array

    def increment_version(self, array: Array) -> None:
        """Tells autograd that the array is overwritten."""


class CuPy(NumPy):
    def __init__(self, gpu: int) -> None:
        self.gpu, self.module = gpu, sys.modules["cupy"]
        self.device = self.module.cuda.Device

    def convert(self, array: Array, dtype: DType | None = None) -> Array:
        if isinstance(array, self.module.ndarray) and (dtype is None or array.dtype == dtype):
            return array
        with self.device(self.gpu):
            return super().convert(array, dtype)

    def make_contiguous(self, array: Array) -> Array:
        with self.device(self.gpu):
            return super().make_contiguous(array)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        with self.device(self.gpu):
            return super().empty(shape, dtype)

    def get_address_and_strides(self, array: Array) -> tuple[int, tuple[int, ...]]:
        return array.__cuda_array_interface__["data"][0], array.strides

    def is_writable(self, array: Array) -> bool:
        return True

    def get_nondefault_stream(self) -> Any:
        stream = self.module.cuda.get_current_stream(self.gpu)
        return stream if stream.ptr else None

    def to_host(self, array: Array) -> Array:
        return array.get()


class PyTorch(NumPy):
    def __init__(self, device: Any) -> None:
        if device.type not in ("cpu", "cuda"):
            raise TypeError(f"a tensor must be on a cpu or cuda device, not on {device}")
        self.device, self.module = device, sys.modules["torch"]
        self.gpu = device.index if device.type == "cuda" else None
        names = "float64", "float32", "complex128", "complex64", "int64", "int32"
        self.torch_types = {np.dtype(name): getattr(self.module, name) for name in names}
        self.numpy_types = {torch_type: dtype for dtype, torch_type in self.torch_types.items()}

    def get_dtype(self, array: Array) -> DType:
        """Other dtypes are promoted to single precision."""
        return self.numpy_types.get(array.dtype) or np.dtype("F" if array.is_complex() else "f")

    def convert(self, array: Array, dtype: DType | None = None) -> Array:
        torch_type = None if dtype is None else self.torch_types[dtype]
        tensor = self.module.as_tensor(array, dtype=torch_type, device=self.device)
        return tensor.resolve_conj().resolve_neg()

    def make_contiguous(self, array: Array) -> Array:
        return array.contiguous()

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        return self.module.empty(shape, dtype=self.torch_types[dtype], device=self.device)

    def get_address_and_strides(self, array: Array) -> tuple[int, tuple[int, ...]]:
        size = array.element_size()
        return array.data_ptr(), tuple([size * stride for stride in array.stride()])

    def is_writable(self, array: Array) -> bool:
        return not array.requires_grad

    def get_nondefault_stream(self) -> Any:
        if self.gpu is None:
            return None
        stream = self.module.cuda.current_stream(self.gpu)
        return stream if stream.cuda_stream else None

    def get_entries(self, A: Matrix) -> Entries | None:
        if A.layout == self.module.strided:
            return None
        if A.layout == self.module.sparse_csr:
            return Entries("csr", A.crow_indices(), A.col_indices(), A.values())
        if A.layout == self.module.sparse_csc:
            return Entries("csc", A.ccol_indices(), A.row_indices(), A.values())
        A = A.to_sparse_coo()
        return Entries("coo", A._indices()[0], A._indices()[1], A._values())

    def get_format(self, A: Matrix) -> str:
        return str(A.layout).removeprefix("torch.sparse_")

    def copy(self, array: Array) -> Array:
        return array.clone()

    def to_host(self, array: Array) -> Array:
        return array.numpy(force=True)

    def requires_gradient(self, array: Array) -> bool:
        if array.requires_grad and self.module.is_grad_enabled():
            return True
        is_dense = array.layout == self.module.strided
        return is_dense and self.module.autograd.forward_ad.unpack_dual(array).tangent is not None

    def detach(self, array: Array) -> Array:
        return array.detach()

    def increment_version(self, array: Array) -> None:
        self.module.autograd.graph.increment_version(array)


HOST = NumPy()
_cupy, _pytorch = cache(CuPy), cache(PyTorch)


@cache
def _get_package(array_type: type) -> str:
    packages = {base.__module__.partition(".")[0] for base in array_type.__mro__}
    return "torch" if "torch" in packages else "cupy" if packages & {"cupy", "cupyx"} else "numpy"


def get_library(operand: Array | Matrix) -> NumPy:
    package = _get_package(operand.__class__)
    if package == "torch":
        return _pytorch(operand.device)
    if package == "cupy":
        array = operand.data if hasattr(operand, "tocsr") else operand
        return _cupy(array.device.id if hasattr(array, "device") else _get_cupy_device())
    return HOST


def _get_cupy_device() -> int:
    return int(sys.modules["cupy"].cuda.runtime.getDevice())


def requires_gradient(operand: Array | Matrix) -> bool:
    return get_library(operand).requires_gradient(operand)


def detach(operand: Array | Matrix) -> Array | Matrix:
    return get_library(operand).detach(operand)


def track_gradient(operand: Array | Matrix) -> Array | None:
    """Returns a copy in the autograd graph, unaffected by later in-place operations, or None."""
    return get_library(operand).copy(operand) if requires_gradient(operand) else None


def reject_gradient(operand: Array | Matrix, name: str) -> None:
    if requires_gradient(operand):
        raise RuntimeError(
            f"{name} requires a gradient, but this call is not differentiable in it: "
            "detach() it, or use torch.no_grad()"
        )


def get_common_dtype(*operands: Array | Matrix) -> DType:
    """The smallest supported floating-point dtype that holds all the operands."""
    types = [
        get_library(t).get_dtype(t if hasattr(t, "dtype") else np.asarray(t)) for t in operands
    ]
    common = np.result_type(*types)
    if common.kind in "biu":
        return np.dtype(np.float64)
    common = np.result_type(common, np.float32)
    if common.char not in "dfDF":
        raise TypeError(f"dtype must be of single or double precision, not {common}")
    return common


def get_view(library: NumPy, array: Array, dtype: DType) -> View | None:
    """None unless the elements of each row, or of each column, are contiguous."""
    address, strides = library.get_address_and_strides(array)
    shape, size = array.shape, dtype.itemsize
    if len(shape) == 1:
        rows, cols, row_stride, col_stride = shape[0], 1, strides[0], size
    elif len(shape) == 2:
        (rows, cols), (row_stride, col_stride) = shape, strides
    else:
        raise ValueError(f"expected a vector or a matrix, not the shape {tuple(shape)}")
    if rows * cols == 0 or (row_stride == size and cols == 1):
        return address, dtype.char, rows, cols, False, 0
    if row_stride == size and col_stride >= rows * size and col_stride % size == 0:
        return address, dtype.char, rows, cols, False, col_stride // size
    if col_stride == size and (rows == 1 or (row_stride >= cols * size and row_stride % size == 0)):
        return address, dtype.char, rows, cols, True, row_stride // size if rows > 1 else 0
    return None
