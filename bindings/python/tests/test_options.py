"""Parameters, the absolute tolerance, the preconditioner matrix and the diagnostics."""

from typing import Any

import numpy as np
import pytest
import scipy.sparse
from conftest import Kind, assert_solves, create_grid_matrix, create_poisson, create_random_array

import ritz


def test_listed_defaults_change_nothing() -> None:
    A, b = create_poisson(12), create_random_array(12**3)
    parameters = {parameter.key: parameter for parameter in ritz.list_parameters()}
    assert parameters["precond.precision"][1:3] == ("auto", "one of auto, single, double")
    defaults = {key: item.default for key, item in parameters.items() if key.startswith("amg.")}
    x = ritz.solve(A, b, precond="amg")
    np.testing.assert_allclose(ritz.solve(A, b, precond="amg", parameters=defaults), x, atol=1e-7)


def test_string_and_dict_are_equivalent() -> None:
    A, b = create_poisson(12), create_random_array(12**3)
    default, from_string, from_dict = (
        ritz.solve(A, b, precond="amg", parameters=parameters)
        for parameters in (None, "precond.precision=double", {"precond.precision": "double"})
    )
    assert (from_string == from_dict).all() and (from_string != default).any()


@pytest.mark.parametrize(
    ("parameters", "exception", "message"),
    [
        ("amg.magic=1", ValueError, "amg.magic"),
        ({"precond.precision": 3}, ValueError, "precond.precision"),
        ("\0amg.magic=1", ValueError, "null character"),
        (["amg.magic"], TypeError, "a string or a dict"),
    ],
)
def test_rejects_bad_parameters(parameters: Any, exception: type[Exception], message: str) -> None:
    with pytest.raises(exception, match=message):
        ritz.Solver(create_grid_matrix(), parameters=parameters)
    with pytest.raises(exception, match=message):
        ritz.eigsh(create_grid_matrix(), parameters=parameters)


def test_absolute_tolerance() -> None:
    A, b = create_grid_matrix(), 1e3 * create_random_array(81)
    x = ritz.solve(A, b, absolute_tolerance=1, precond="none")
    assert 0.1 < np.linalg.norm(b - A @ x) <= 1
    x, info = ritz.cg(A, b, atol=np.inf)
    assert info == 0 and not x.any()


def test_absolute_tolerance_keeps_a_small_gradient() -> None:
    torch = pytest.importorskip("torch")
    A, b = create_grid_matrix(), torch.tensor(create_random_array(81), requires_grad=True)
    (1e-12 * ritz.solve(A, b, absolute_tolerance=1e-6).sum()).backward()
    assert_solves(A, np.full(81, 1e-12), b.grad.numpy(), 1e-6)


def test_precond_matrix(kind: Kind) -> None:
    A, b = create_poisson(12), create_random_array(12**3)
    counts = []
    for matrix in None, kind.matrix(scipy.sparse.identity(12**3, format="csr")):
        solver = ritz.Solver(kind.matrix(A), precond="ic0", precond_matrix=matrix)
        assert_solves(A, b, kind.to_numpy(solver.solve(kind.array(b))))
        assert solver.report
        counts.append(solver.report.iterations)
    assert counts[1] > 1.5 * counts[0]
    with pytest.raises(ValueError, match="precond_matrix"):
        ritz.solve(A, b, precond_matrix=create_grid_matrix())


def test_report_gives_phases_and_levels() -> None:
    A = create_poisson(16)
    solver = ritz.Solver(A, precond="amg")
    solver.solve(create_random_array(16**3))
    report = solver.report
    assert report and list(report.phase_seconds) == [
        "analysis",
        "setup",
        "iteration",
        "verification",
    ]
    assert min(report.phase_seconds.values()) > 0
    assert len(report.levels) > 1 and report.levels[0] == (16**3, A.nnz)
    nonzero_count = sum(level.nonzeros for level in report.levels)
    assert report.operator_complexity == pytest.approx(nonzero_count / A.nnz)


def test_backward_error(kind: Kind) -> None:
    A, (b, x) = create_grid_matrix(), create_random_array(2, 81)
    expected = abs(b - A @ x).max() / (abs(A).sum(1).max() * abs(x).max() + abs(b).max())
    error = ritz.Solver(kind.matrix(A)).compute_backward_error(kind.array(b), kind.array(x))
    assert error == pytest.approx(expected)
