"""Contexts, and the arrays of one call."""

import re
import threading
import warnings

import numpy as np

from . import _core
from ._arrays import Array, DType, NumPy, View, get_library, get_view, reject_gradient

# Each thread caches a context for each device, so that later calls reuse its memory pool.
_thread = threading.local()


def get_context(device: str) -> _core.Context:
    """Returns this thread's context. "auto" and "gpu" follow the current CUDA device."""
    contexts: dict[str | tuple[str, int], _core.Context] = vars(_thread).setdefault("contexts", {})
    key = (device, _core.get_current_gpu()) if device in ("auto", "gpu") else device
    context = contexts.get(key)
    if context is None or not context.is_usable():
        context = _create_context(device)
        name = format_device(context.gpu)  # operators on one device must share a context
        if name not in contexts or not contexts[name].is_usable():
            contexts[name] = context
        context = contexts[key] = contexts[name]
    return context


def _create_context(device: str) -> _core.Context:
    match = re.fullmatch(r"(auto|cpu|gpu)|gpu:(\d+)", device)
    if not match:
        raise ValueError(f"device must be auto, cpu, gpu or gpu:N, not {device!r}")
    context = _core.Context(match[1] or "gpu", int(match[2]) if match[2] else None)
    if context.fallback_reason and _core.get_current_gpu() >= 0:
        message = f'device="auto" uses the CPU: {context.fallback_reason}'
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return context


def format_device(gpu: int | None) -> str:
    return "cpu" if gpu is None else f"gpu:{gpu}"


def trim() -> None:
    """Returns the GPU memory that this thread's calls have freed to the driver."""
    for context in vars(_thread).get("contexts", {}).values():
        if context.is_usable():
            context.trim()


def _validate_range(original: Array, rounded: Array, dtype: DType) -> None:
    """Each column may change by rounding errors only. A b that underflowed would give x = 0."""
    error = abs(original - rounded).sum(0)
    if (error > 8 * float(np.finfo(dtype).eps) * abs(original).sum(0)).any():
        raise ValueError(f"an array's values are out of the range of the operator's {dtype}")


class Call:
    """Keeps converted arrays alive, and orders the call with the streams of their libraries.

    Describe every array first, then make the call inside `with`."""

    __slots__ = "arrays", "context", "streams"

    def __init__(self, context: _core.Context) -> None:
        self.context = context
        self.arrays: list[Array] = []
        self.streams: dict[NumPy, Array] = {}

    def __enter__(self) -> None:
        for stream in self.streams.values():
            if stream is not None:
                stream.synchronize()

    def __exit__(self, *exception: object) -> None:
        for stream in self.streams.values():
            if stream is not None:
                return self.context.wait()

    def register_array(self, array: Array) -> NumPy:
        library = get_library(array)
        if library.gpu is not None and library not in self.streams:
            if library.gpu != self.context.gpu:
                expected, actual = format_device(self.context.gpu), format_device(library.gpu)
                raise ValueError(f"an array is on {actual}, but the operator is on {expected}")
            self.streams[library] = library.get_nondefault_stream()
        return library

    def read(self, array: Array, dtype: DType, contiguous: bool = False) -> View:
        library = self.register_array(array)
        reject_gradient(array, "an array")
        if not hasattr(array, "dtype"):
            array = np.asarray(array)
        source_dtype = library.get_dtype(array)
        if source_dtype != dtype and not np.can_cast(source_dtype, dtype, "same_kind"):
            raise TypeError(
                f"an array has dtype {source_dtype}, but the operator has dtype {dtype}"
            )
        original, array = array, library.convert(array, dtype)
        if source_dtype.kind in "fc" and np.finfo(source_dtype).bits > np.finfo(dtype).bits:
            _validate_range(library.convert(original), array, dtype)
        view = None if contiguous else get_view(library, array, dtype)
        if view is None:
            array = library.make_contiguous(array)
            view = get_view(library, array, dtype)
            assert view is not None
        self.arrays.append(array)
        return view

    def read_indices(self, array: Array) -> View:
        is_int32 = get_library(array).get_dtype(array) == np.int32
        return self.read(array, np.dtype(np.int32 if is_int32 else np.int64), contiguous=True)

    def write(self, array: Array, dtype: DType) -> View:
        library = self.register_array(array)
        usable = library.is_writable(array) and library.convert(array, dtype) is array
        view = get_view(library, array, dtype) if usable else None
        if view is None:
            raise ValueError(f"out must be a writable {dtype} array, contiguous along one axis")
        library.increment_version(array)
        return view
