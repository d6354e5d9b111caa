"""Sparse solvers for symmetric and Hermitian problems, on the GPU or the CPU."""

from ._call import trim
from ._core import VERSION
from ._errors import Error, Level, NotConverged, Report
from ._operator import Operator
from ._parameters import Parameter, list_parameters
from ._preconditioner import Preconditioner
from ._scipy import cg, eigsh
from ._solver import Solver, solve

__version__ = VERSION
__all__ = [
    "Error",
    "Level",
    "NotConverged",
    "Operator",
    "Parameter",
    "Preconditioner",
    "Report",
    "Solver",
    "cg",
    "eigsh",
    "list_parameters",
    "solve",
    "trim",
]
