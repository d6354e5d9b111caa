from collections.abc import Callable

from ._arrays import View
from ._errors import Report

VERSION: str

def get_current_gpu() -> int: ...
def describe_parameters() -> list[tuple[str, str, str, str]]: ...

class Context:
    gpu: int | None
    bytes: int
    fallback_reason: str | None
    def __init__(self, device: str, gpu: int | None) -> None: ...
    def is_usable(self) -> bool: ...
    def wait(self) -> None: ...
    def trim(self) -> None: ...
    def copy(self, destination: int, source: int, size: int) -> None: ...

class Operator:
    context: Context
    format: str
    version: int
    def __init__(self, context: Context) -> None: ...
    def set_sparse(
        self,
        layout: str,
        shape: tuple[int, int],
        outer: View,
        inner: View,
        values: View,
        stored: str,
        products: int,
        updatable: bool,
    ) -> None: ...
    def set_dense(self, view: View, stored: str) -> None: ...
    def set_callback(
        self, shape: tuple[int, int], code: str, product: Callable[[int, int], None]
    ) -> None: ...
    def set_preconditioner(
        self,
        A: Operator,
        precond: str,
        coordinates: View | None,
        near_null_space: View | None,
        parameters: str,
        columns: int,
    ) -> None: ...
    def update(self, values: View) -> None: ...
    def multiply(self, x: View, y: View, adjoint: bool) -> None: ...
    def eigs(
        self,
        values: View,
        vectors: View | None,
        which: str,
        shift: float,
        mass: Operator | None,
        tolerance: float,
        max_iterations: int,
        precond: str,
        custom: Operator | None,
        parameters: str,
    ) -> None: ...

class Solver:
    report: Report | None
    def __init__(
        self,
        A: Operator,
        *,
        tolerance: float,
        max_iterations: int,
        method: str,
        precond: str,
        custom: Operator | None,
        guess: bool,
        window: int,
        coordinates: View | None,
        near_null_space: View | None,
        null_space: View | None,
        monitor: Callable[[int, int, float], object] | None,
        absolute_tolerance: float,
        precond_matrix: Operator | None,
        parameters: str,
    ) -> None: ...
    def get_dirichlet_rows(self) -> int: ...
    def compute_backward_error(self, b: View, x: View) -> float: ...
    def solve(self, b: View, x: View) -> None: ...
