"""The sparsity pattern of an updatable operator, which fixes the order of its values."""

import weakref
from typing import Any

import numpy as np

from ._arrays import Array, Entries, Matrix, get_library


def _to_host(array: Array) -> Array:
    return get_library(array).to_host(array)


def get_coordinates(layout: str, outer: Array, inner: Array) -> tuple[Array, Array]:
    """Returns the row and the column index of each entry, as NumPy arrays."""
    outer, inner = _to_host(outer), _to_host(inner).astype(np.int64)
    if layout != "coo":
        outer = np.repeat(np.arange(len(outer) - 1), np.diff(outer))
    outer, inner = outer.astype(np.int64), inner[: len(outer)]
    return (inner, outer) if layout == "csc" else (outer, inner)


class Pattern:
    """A copy of the indices from which an operator was created."""

    def __init__(self, A: Matrix, entries: Entries) -> None:
        library = get_library(A)
        self.shape, self.format, self.layout = tuple(A.shape), library.get_format(A), entries.layout
        self.outer, self.inner = map(library.copy, (entries.outer, entries.inner))
        self.value_count = len(entries.values)

        # A flat array is ambiguous for a format that was converted: its order could be either's.
        self.data_shape: tuple[int, ...] | None = None
        if self.format == self.layout or is_scipy_bsr(A):
            self.data_shape = tuple(A.data.shape) if self.format == "bsr" else (self.value_count,)
        self._dia_data_shape = A.data.shape if self.format == "dia" else None

        # Many of SciPy's and CuPy's methods sort a non-canonical matrix in place.
        is_canonical = getattr(A, "has_canonical_format", True)
        self._sortable_source = None if is_canonical else weakref.ref(A)

    def order_values(self, values: Array | Matrix) -> Array:
        """Returns a vector in the operator's order, given a matrix or an array like its `data`."""
        shape = tuple(np.shape(values))
        entries = get_library(values).get_entries(values)
        if shape == self.shape:
            if not entries and shape == self._dia_data_shape:
                raise ValueError(
                    f"an array of shape {shape} is ambiguous, since it could be a dense matrix or "
                    "the `data` of a dia matrix: pass a sparse matrix"
                )
            if entries and self._has_same_indices(entries):
                return entries.values
            return self._gather(values, entries)
        if entries:
            raise ValueError(f"expected a matrix of shape {self.shape}, not {shape}")
        if self.data_shape is None:
            raise ValueError(
                f"an operator created from a {self.format} matrix must be updated with a whole "
                f"matrix of shape {self.shape}, not with an array of shape {shape}"
            )
        if shape != self.data_shape:
            raise ValueError(
                f"expected {self.value_count} values of shape {self.data_shape} or a matrix of "
                f"shape {self.shape}, not the shape {shape}"
            )
        self._validate_source_order()
        return values if len(shape) == 1 else get_library(values).convert(values).reshape(-1)

    def _has_same_indices(self, entries: Entries) -> bool:
        if entries.layout != self.layout or len(entries.values) != self.value_count:
            return False
        pairs: list[Any] = [(self.outer, entries.outer), (self.inner, entries.inner)]
        if get_library(self.inner) is not get_library(entries.inner):
            pairs = [map(_to_host, pair) for pair in pairs]
        return all(old.shape == new.shape and bool((old == new).all()) for old, new in pairs)

    def _validate_source_order(self) -> None:
        A = self._sortable_source() if self._sortable_source else None
        entries = None if A is None else get_entries_in_data_order(A)
        if entries and not self._has_same_indices(entries):
            raise ValueError(
                "the indices of the operator's source matrix have changed, for example by "
                "sort_indices(), so the order of `values` is ambiguous: pass the whole matrix"
            )

    def _gather(self, matrix: Matrix, entries: Entries | None) -> Array:
        """Adds each nonzero of `matrix` to the first entry that has its coordinates."""
        if entries:
            rows, cols = get_coordinates(entries.layout, entries.outer, entries.inner)
            values = _to_host(entries.values)[: len(rows)]
            rows, cols, values = (array[values != 0] for array in (rows, cols, values))
        else:
            dense = _to_host(matrix)
            rows, cols = np.nonzero(dense)
            values = dense[rows, cols]
        keys: Array = np.ravel_multi_index((rows, cols), self.shape)
        coordinates = get_coordinates(self.layout, self.outer, self.inner)
        pattern_keys: Array = np.ravel_multi_index(coordinates, self.shape)
        order = np.argsort(pattern_keys, kind="stable")
        sorted_keys = np.append(pattern_keys[order], np.iinfo(np.int64).max)
        positions = np.searchsorted(sorted_keys, keys)
        if len(missing := np.flatnonzero(sorted_keys[positions] != keys)):
            raise ValueError(
                f"the matrix has a nonzero at ({rows[missing[0]]}, {cols[missing[0]]}), outside "
                "the operator's sparsity pattern: create a new Operator"
            )
        result = np.zeros(self.value_count, values.dtype if values.dtype.kind in "fc" else float)
        np.add.at(result, order[positions], values)
        return result


def is_scipy_bsr(A: Matrix) -> bool:
    return getattr(A, "format", None) == "bsr"


def get_entries_in_data_order(A: Matrix) -> Entries | None:
    """BSR's tocoo() keeps the order of `data`, whereas tocsr() interleaves the blocks."""
    return get_library(A).get_entries(A.tocoo() if is_scipy_bsr(A) else A)
