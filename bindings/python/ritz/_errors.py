"""What a call reports, and how it fails. Bad input is a ValueError, no memory a MemoryError."""

from typing import Any, NamedTuple


class Level(NamedTuple):
    """One level of an AMG hierarchy."""

    rows: int
    nonzeros: int


class Report(NamedTuple):
    """With several columns: the worst reason and residual, and the most iterations."""

    reason: str
    iterations: int
    residual: float  # |b - A x| / |b|, recomputed from x
    condition: float  # of the preconditioned matrix, a lower bound; 0 if unknown
    method: str
    precond: str
    why: str  # why the method and preconditioner were selected
    setup_seconds: float
    phase_seconds: dict[str, float]  # analysis, setup, iteration and verification
    levels: tuple[Level, ...]  # finest first; empty without AMG
    operator_complexity: float  # the nonzeros of all levels over those of the finest


class Error(RuntimeError):
    """The device failed, an iteration did not converge, or the object is unusable."""


class NotConverged(Error):
    """`best` holds the best approximation of the call's result."""

    best: Any = None
    report: Report | None = None
