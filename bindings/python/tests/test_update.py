"""Operator.update() gives the right matrix or raises, whatever the formats."""

from typing import Any

import numpy as np
import pytest
import scipy.sparse
from conftest import Kind, create_grid_matrix, create_random_array
from scipy.sparse.linalg import aslinearoperator

import ritz

FORMATS = ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"]


def build_matrix(seed: int, matrix_format: str = "csr") -> Any:
    """A rectangular matrix of 2 x 3 blocks. Every seed gives the same pattern."""
    A = scipy.sparse.kron(create_grid_matrix(3), np.ones((2, 3)), format="csr")
    A.data = np.random.default_rng(seed).uniform(1, 2, A.nnz)
    if matrix_format in ("C", "F"):
        return A.toarray(order=matrix_format)
    return A.tobsr((2, 3)) if matrix_format == "bsr" else A.asformat(matrix_format)


def assert_matrix(operator: ritz.Operator, expected: Any) -> None:
    np.testing.assert_allclose(operator @ np.eye(operator.shape[1]), expected.toarray())


@pytest.mark.parametrize("new_format", [*FORMATS, "C", "F"])
@pytest.mark.parametrize("old_format", FORMATS)
def test_update_with_whole_matrix(old_format: str, new_format: str) -> None:
    operator = ritz.Operator(build_matrix(0, old_format), updatable=True)
    operator.update(build_matrix(1, new_format))
    assert_matrix(operator, build_matrix(1))


@pytest.mark.parametrize("new_format", ["csr", "csc", "coo", "C"])
@pytest.mark.parametrize("old_format", ["csr", "csc", "coo"])
def test_update_in_each_library(kind: Kind, old_format: str, new_format: str) -> None:
    operator = ritz.Operator(kind.matrix(build_matrix(0, old_format)), updatable=True)
    convert = kind.array if new_format == "C" else kind.matrix
    operator.update(convert(build_matrix(1, new_format)))
    assert_matrix(operator, build_matrix(1))
    operator.update(kind.array(build_matrix(2, old_format).data))
    assert_matrix(operator, build_matrix(2))
    operator.update(build_matrix(3, old_format))
    assert_matrix(operator, build_matrix(3))


@pytest.mark.parametrize("order", ["C", "F"])
def test_update_with_bsr_data(order: Any) -> None:
    operator = ritz.Operator(build_matrix(0, "bsr"), updatable=True)
    operator.update(np.asarray(build_matrix(1, "bsr").data, order=order))
    assert_matrix(operator, build_matrix(1))


@pytest.mark.parametrize("matrix_format", ["bsr", "dia", "lil", "dok"])
def test_flat_values_of_converted_format_are_rejected(matrix_format: str) -> None:
    operator = ritz.Operator(build_matrix(0, matrix_format), updatable=True)
    with pytest.raises(ValueError, match="matrix of shape"):
        operator.update(build_matrix(1).data)
    assert_matrix(operator, build_matrix(0))


def test_square_dia_data_is_not_a_dense_matrix() -> None:
    A = scipy.sparse.dia_matrix((np.array([[1.0, 2], [3, 4]]), [0, 1]), shape=(2, 2))
    A.data[1, 0] = 0
    with pytest.raises(ValueError, match="ambiguous"):
        ritz.Operator(A, updatable=True).update(A.data)


@pytest.mark.parametrize("layout", ["bsr", "bsc"])
def test_torch_block_layouts(layout: str) -> None:
    torch = pytest.importorskip("torch")
    old, new = (
        getattr(torch.tensor(build_matrix(seed, "C")), f"to_sparse_{layout}")((2, 3))
        for seed in (0, 1)
    )
    operator = ritz.Operator(old, updatable=True)
    for values in new.values(), new.values().reshape(-1):
        with pytest.raises(ValueError, match="whole matrix"):
            operator.update(values)
    operator.update(new)
    assert_matrix(operator, build_matrix(1))


def test_duplicates_and_missing_entries() -> None:
    A = scipy.sparse.coo_matrix(([1.0, 2, 3, 4], ([1, 0, 1, 0], [1, 0, 1, 1])))
    operator = ritz.Operator(A, updatable=True)
    B = scipy.sparse.coo_matrix(([5, 6, 7, 0], ([0, 1, 0, 1], [0, 1, 0, 0])))
    operator.update(B)
    assert_matrix(operator, B)
    with pytest.raises(ValueError, match=r"nonzero at \(1, 0\)"):
        operator.update(A.T)
    assert_matrix(operator, B)


@pytest.mark.parametrize("matrix_format", ["csr", "coo"])
def test_source_sorted_in_place(matrix_format: str) -> None:
    A = scipy.sparse.csr_matrix(([1.0, 2, 3], [1, 0, 1], [0, 2, 3])).asformat(matrix_format)
    operator = ritz.Operator(A, updatable=True)
    operator.update(2 * A.data)
    A.sum_duplicates()
    with pytest.raises(ValueError, match="pass the whole matrix"):
        operator.update(A.data)
    operator.update(A)
    assert_matrix(operator, A)


def test_unsupported_updates_raise() -> None:
    dense, A = create_random_array(3, 3), create_grid_matrix()
    for operator, values in (
        (ritz.Operator(dense, updatable=True), dense),
        (ritz.Operator(A), A.data),
        (ritz.Operator(aslinearoperator(A), updatable=True), A),
    ):
        with pytest.raises(ValueError, match="only a sparse operator created with updatable"):
            operator.update(values)
    with pytest.raises(ValueError, match="expected a matrix of shape"):
        ritz.Operator(A, updatable=True).update(create_grid_matrix(3))
    with pytest.raises(ValueError, match='stored must be "whole"'):
        ritz.Operator(aslinearoperator(A), stored="upper")
