"""Tuning parameters."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from . import _core

Parameters: TypeAlias = str | Mapping[str, object] | None


class Parameter(NamedTuple):
    key: str
    default: str
    range: str  # such as "a number from 0 to 1"
    description: str


def list_parameters() -> list[Parameter]:
    """Returns the keys that the `parameters` arguments accept."""
    return [Parameter(*fields) for fields in _core.describe_parameters()]


def format_parameters(parameters: Parameters) -> str:
    """Returns the "key=value key=value" string that the library parses."""
    if parameters is None:
        return ""
    if isinstance(parameters, Mapping):
        parameters = " ".join(f"{key}={value}" for key, value in parameters.items())
    if not isinstance(parameters, str):
        raise TypeError(f"parameters must be a string or a dict, not {type(parameters).__name__}")
    if "\0" in parameters:
        raise ValueError(f"parameters contains a null character: {parameters!r}")
    return parameters
