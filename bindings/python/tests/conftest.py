"""A test that takes `kind` runs with each library that is installed and has its device."""

from typing import Any

import numpy as np
import pytest
import scipy.sparse


class Kind:
    """Turns SciPy's matrices and NumPy's arrays into a library's own, and back."""

    def __init__(self, name: str) -> None:
        self.package, _, self.device = name.partition("-")
        self.module: Any = pytest.importorskip(self.package)
        if self.device == "cuda" and not self.module.cuda.is_available():
            pytest.skip("there is no GPU")

    def array(self, array: Any) -> Any:
        if self.package == "torch":
            return self.module.tensor(array, device=self.device)
        return self.module.array(array)

    def matrix(self, A: Any) -> Any:
        if self.package == "numpy":
            return A
        if self.package == "cupy":
            sparse = pytest.importorskip("cupyx.scipy.sparse")
            return getattr(sparse, f"{A.format}_matrix")(A)
        if A.format == "coo":
            indices = self.array(np.stack([A.row, A.col]))
            return self.module.sparse_coo_tensor(indices, self.array(A.data), A.shape)
        create = getattr(self.module, f"sparse_{A.format}_tensor")
        return create(self.array(A.indptr), self.array(A.indices), self.array(A.data), A.shape)

    def to_numpy(self, array: Any) -> Any:
        """Also checks that the array is of this kind."""
        assert type(array) is type(self.array(np.zeros(1)))
        if self.package == "torch":
            assert array.device.type == self.device
            return array.cpu().numpy()
        return array.get() if self.package == "cupy" else array


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy-cuda"])
def kind(request: pytest.FixtureRequest) -> Kind:
    return Kind(request.param)


def create_grid_matrix(side: int = 9, dtype: Any = np.float64) -> Any:
    """Positive definite with distinct eigenvalues; if complex, Hermitian but not symmetric."""
    n, random = side * side, np.random.default_rng(side)
    off_diagonal = -np.exp(0.3j) if np.dtype(dtype).kind == "c" else -1.0
    upper = scipy.sparse.diags([off_diagonal, -1.0], [1, side], shape=(n, n))
    return (upper + upper.conj().T + scipy.sparse.diags(4 + random.random(n))).tocsr().astype(dtype)


def create_poisson(side: int) -> Any:
    """The 7-point Laplacian on a cube."""
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    return scipy.sparse.kronsum(scipy.sparse.kronsum(line, line), line, format="csr")


def create_random_array(*shape: int, dtype: Any = np.float64) -> Any:
    values = np.random.default_rng(shape).standard_normal((2, *shape))
    return (values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]).astype(dtype)


def assert_solves(A: Any, b: Any, x: Any, tolerance: float = 1e-8) -> None:
    assert x.shape == b.shape
    assert np.all(np.linalg.norm(b - A @ x, axis=0) <= tolerance * np.linalg.norm(b, axis=0))
