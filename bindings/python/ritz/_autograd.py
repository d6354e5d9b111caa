"""Reverse-mode derivatives of products and solves. Imported only once a tensor requires one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, PyTorch, get_library
from ._pattern import get_coordinates

if TYPE_CHECKING:
    from ._operator import Operator

    torch: Any  # so that type checking does not depend on whether PyTorch is installed
    Function = object
else:
    import torch
    from torch.autograd import Function


@dataclass(frozen=True)
class LinearMap:
    """y = A x or y = inv(A) x, or the adjoint, for the values that A held in the forward pass."""

    operator: "Operator"
    compute: Callable[[Array, bool], Array]  # (x, is_adjoint) to y, without gradients
    is_inverse: bool
    is_adjoint: bool
    version: int
    probe: Array | None  # stands in for the version of a LinearOperator
    values: Array | None  # the tensor from which the operator's values were copied
    coordinates: tuple[Array, Array] | None  # of `values`; None if that is a dense matrix

    def validate_unchanged(self) -> None:
        is_changed = self.operator._core.version != self.version
        if self.probe is not None:
            is_changed = not _is_close(_probe_hermitian(self.operator), self.probe, self.operator)
        if is_changed:
            raise RuntimeError(
                "cannot compute the gradient: the operator was updated between the forward and "
                "the backward pass; use a separate Operator for each matrix in the graph"
            )

    def apply(self, x: Array) -> Array:
        y = self.compute(x.detach(), self.is_adjoint)
        return _Node.apply(self, [y], x, self.values)  # type: ignore[attr-defined]

    def compute_value_gradient(self, left: Array, right: Array) -> Array:
        """Returns G = left right^H at the stored entries. An off-diagonal entry of a triangle
        also sets its mirror image, so it receives G[i, j] + conj(G[j, i])."""
        left, right = (array if array.ndim == 2 else array[:, None] for array in (left, right))
        stored = self.operator._stored
        if self.coordinates is None:
            gradient = left @ right.mH
            if stored == "whole":
                return gradient
            gradient = gradient + gradient.mH
            triangle = gradient.triu() if stored == "upper" else gradient.tril()
            return triangle - gradient.diagonal().diag() / 2
        rows, cols = (torch.as_tensor(array, device=left.device) for array in self.coordinates)
        gradient = (left[rows] * right[cols].conj()).sum(1)
        if stored == "whole":
            return gradient
        return gradient + (rows != cols) * (left[cols].conj() * right[rows]).sum(1)


class _Node(Function):
    """Attaches a finished result to the graph. It is computed outside forward(), where grad mode
    is off, so that a LinearOperator whose products require a gradient is detected."""

    @staticmethod
    def forward(ctx: Any, linear_map: LinearMap, result: list[Array], *inputs: Array) -> Array:
        (y,), (x, values) = result, inputs
        ctx.linear_map = linear_map
        ctx.set_materialize_grads(False)
        ctx.input_types = [None if item is None else (item.device, item.dtype) for item in inputs]
        if values is not None:
            ctx.save_for_backward(y if linear_map.is_inverse else x)
        return y

    @staticmethod
    def backward(ctx: Any, y_gradient: Array | None) -> tuple[Array | None, ...]:
        """dy = dA x for a product, and dy = -inv(A) dA y for a solve."""
        if y_gradient is None:
            return None, None, None, None
        linear_map: LinearMap = ctx.linear_map
        linear_map.validate_unchanged()
        gradients: list[Array | None] = [None, None]
        if linear_map.is_inverse or ctx.needs_input_grad[2]:
            adjoint = replace(linear_map, is_adjoint=not linear_map.is_adjoint)
            gradients[0] = x_gradient = adjoint.apply(y_gradient)
        if ctx.needs_input_grad[3]:
            left = -x_gradient if linear_map.is_inverse else y_gradient
            right = ctx.saved_tensors[0].to(left.dtype)
            factors = (right, left) if linear_map.is_adjoint else (left, right)
            gradients[1] = linear_map.compute_value_gradient(*factors)
        for index, gradient in enumerate(gradients):
            if gradient is not None and ctx.needs_input_grad[2 + index]:
                device, dtype = ctx.input_types[index]
                gradients[index] = (gradient if dtype.is_complex else gradient.real).to(
                    device, dtype
                )
            else:
                gradients[index] = None
        return None, None, *gradients


def apply_differentiable(
    operator: "Operator", compute: Callable[[Array, bool], Array], x: Array, is_inverse: bool
) -> Array:
    """Returns compute(x, False), differentiable in x and in the operator's values."""
    if not isinstance(get_library(x), PyTorch):
        raise RuntimeError(
            "the matrix requires a gradient, so the vector must be a torch.Tensor, not "
            f"{type(x).__name__}"
        )
    probe = _probe_hermitian(operator) if operator.format == "callback" else None
    version, values = operator._core.version, _get_tracked_values(operator)
    return LinearMap(operator, compute, is_inverse, False, version, probe, *values).apply(x)


def compute_norm_ratio(numerator: Array, denominator: Array) -> Array:
    """Returns the ratio of the 2-norms of each column. A zero norm counts as 1."""
    norms = [array.abs().double().norm(dim=0) for array in (numerator, denominator)]
    ratio = (norms[0] + (norms[0] == 0)) / (norms[1] + (norms[1] == 0))
    return ratio.to(denominator.real.dtype)


def _get_tracked_values(operator: "Operator") -> tuple[Array | None, tuple[Array, Array] | None]:
    """Returns the values as a dense tensor in the graph, and their coordinates."""
    source, pattern = operator._tracked_source, operator._pattern
    if source is None:
        return None, None
    if source.layout == torch.strided:
        if source.ndim == 2:
            return source, None
        assert pattern
        return source.reshape(-1), get_coordinates(pattern.layout, pattern.outer, pattern.inner)
    if source.layout == torch.sparse_csr:
        indices = source.crow_indices(), source.col_indices()
        return source.values(), get_coordinates("csr", *indices)
    source = source.to_sparse_coo().coalesce()
    return source.values(), tuple(source.indices())


def _is_close(actual: Array, expected: Array, operator: "Operator") -> bool:
    tolerance = np.finfo(operator.dtype).eps ** (2 / 3)
    return bool(np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected))


def _probe_hermitian(operator: "Operator") -> Array:
    """Returns [S A S U, log S] for a fixed random U. Raises unless U^H S A S U is Hermitian, since
    a LinearOperator serves as its own adjoint. The scaling S equilibrates the rows."""
    row_count, column_count = operator.shape
    if row_count == column_count:
        vectors = np.random.default_rng(0).standard_normal((row_count, 4))
        row_sizes = abs(operator._multiply(vectors)).max(1, keepdims=True)
        scale = 1 / np.sqrt(np.where(row_sizes > 0, row_sizes, 1))
        products = scale * operator._multiply(scale * vectors)
        projection = vectors.T @ products
        if _is_close(projection.conj().T, projection, operator):
            return np.concatenate([products, np.log(scale)], axis=1)
    raise RuntimeError("a gradient through a LinearOperator requires that it is Hermitian")
