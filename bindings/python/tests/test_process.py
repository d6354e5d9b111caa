"""Signals, fork() and the current CUDA device."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import scipy.sparse
from conftest import Kind, assert_solves, create_grid_matrix, create_random_array

import ritz
from ritz import _call, _core


def measure_interrupt_latency(function: Callable[[], object], delay: float) -> float:
    """Calls `function` repeatedly, and returns the CPU seconds from SIGINT to the exception."""
    clock = time.pthread_getcpuclockid(threading.get_ident())
    signal_times = []

    def interrupt() -> None:
        signal_times.append(time.clock_gettime(clock))
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs start it ignored
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(delay, interrupt).start()
        while True:
            function()
    return time.clock_gettime(clock) - signal_times[0]


@pytest.fixture(scope="module")
def large_matrix() -> Any:
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(1000, 1000))
    return scipy.sparse.kronsum(line, line, format="csr")


@pytest.mark.parametrize("delay", [0.1, 0.7])
@pytest.mark.parametrize("phase", ["create", "amg", "fsai", "ic0", "none", "SA", "LA", "sigma"])
def test_ctrl_c_stops_every_phase(large_matrix: Any, phase: Any, delay: float) -> None:
    A, b = ritz.Operator(large_matrix), np.ones(large_matrix.shape[0])

    def run_phase() -> object:
        if phase == "create":
            return ritz.Operator(large_matrix, products=10_000)
        if phase == "sigma":
            return ritz.eigsh(A, 2, sigma=3.1)
        if phase in ("SA", "LA"):
            return ritz.eigsh(A, 2, which=phase)
        return ritz.solve(A, b, precond=phase)

    assert measure_interrupt_latency(run_phase, delay) < 1
    assert np.array_equal(A @ b, large_matrix @ b)


def test_solver_is_usable_after_interrupted_setup(large_matrix: Any) -> None:
    solver, b = ritz.Solver(large_matrix, precond="amg", tolerance=1e-2), create_random_array(10**6)
    measure_interrupt_latency(lambda: solver.solve(b), 0.1)
    assert_solves(large_matrix, b, solver.solve(b), 1e-2)


FORK_PROLOGUE = """
import multiprocessing, signal, threading
import numpy as np, ritz, scipy.sparse

A = scipy.sparse.diags([-1.0, 4.0, -1.0], [-1, 0, 1], (120_000, 120_000), format="csr")
b = A @ np.ones(A.shape[0])

def check_solution(x):
    assert abs(x - 1).max() < 1e-5

def check_rejected(solver):
    try:
        solver.solve(b)
    except ritz.Error as error:
        assert "fork" in str(error)
    else:
        assert False

def run_in_child(function):
    target = lambda: (signal.alarm(30), function())
    child = multiprocessing.get_context("fork").Process(target=target)
    child.start()
    child.join()
    assert child.exitcode == 0
"""

FORK_SCRIPTS = {
    "after_multithreaded_solve": """
solver = ritz.Solver(ritz.Operator(A, device="cpu"))
check_solution(solver.solve(b))
run_in_child(lambda: check_solution(ritz.solve(A, b, device="cpu")))
run_in_child(lambda: check_solution(solver.solve(b)))
check_solution(solver.solve(b))
""",
    "during_solve_in_another_thread": """
is_solving, may_finish = threading.Event(), threading.Event()
monitor = lambda *_: is_solving.set() or not may_finish.wait(60)
solvers = [ritz.Solver(ritz.Operator(A, device="cpu"), monitor=monitor) for _ in range(2)]
thread = threading.Thread(target=solvers[0].solve, args=[b])
thread.start()
is_solving.wait()

def use_inherited_state():
    check_rejected(solvers.pop())
    ritz.trim()
    check_solution(ritz.solve(A, b, device="cpu"))

try:
    run_in_child(use_inherited_state)
finally:
    may_finish.set()
""",
    "with_default_device": """
solvers = [ritz.Solver(A)]
check_solution(solvers[0].solve(b))

def use_inherited_state():
    if solvers[0].operator.device != "cpu":
        check_rejected(solvers.pop())
    ritz.trim()
    check_solution(ritz.solve(A, b))

run_in_child(use_inherited_state)
check_solution(solvers[0].solve(b))
""",
}


@pytest.mark.parametrize("name", FORK_SCRIPTS)
def test_fork(name: str) -> None:
    command = [sys.executable, "-c", FORK_PROLOGUE + FORK_SCRIPTS[name]]
    subprocess.run(command, env={**os.environ, "OMP_NUM_THREADS": "2"}, check=True, timeout=120)


def test_default_device_is_the_current_one(kind: Kind) -> None:
    if kind.device != "cuda":
        pytest.skip("needs a GPU")
    cuda = kind.module.cuda
    is_torch = kind.package == "torch"
    gpu_count = cuda.device_count() if is_torch else cuda.runtime.getDeviceCount()
    set_device = cuda.set_device if is_torch else cuda.runtime.setDevice
    for gpu in reversed(range(gpu_count)):
        set_device(gpu)
        for device, expected in ("auto", gpu), ("gpu", gpu), ("gpu:0", 0):
            A = ritz.Operator(create_grid_matrix(), device=device)
            assert A.device == f"gpu:{expected}"
            assert_solves(
                create_grid_matrix(),
                create_random_array(81),
                ritz.solve(A, create_random_array(81)),
            )
            assert _core.get_current_gpu() == gpu


def test_context_cache_follows_the_current_device(monkeypatch: pytest.MonkeyPatch) -> None:
    """Simulates four GPUs, the last of which is unusable."""
    current_gpu = 0

    class MockContext:
        def __init__(self, device: str, gpu: int | None) -> None:
            gpu = current_gpu if gpu is None else gpu
            self.gpu: int | None = None if gpu == 3 else gpu
            self.fallback_reason: str | None = "no kernel image" if gpu == 3 else None

        def is_usable(self) -> bool:
            return True

    monkeypatch.setattr(_core, "Context", MockContext)
    monkeypatch.setattr(_core, "get_current_gpu", lambda: current_gpu)
    monkeypatch.setattr(_call, "_thread", threading.local())
    for current_gpu in 0, 2, 1, 2:
        context = _call.get_context("auto")
        assert context.gpu == current_gpu
        assert context is _call.get_context("gpu") is _call.get_context(f"gpu:{current_gpu}")
        assert _call.get_context("gpu:0").gpu == 0
    current_gpu = 3
    with pytest.warns(RuntimeWarning, match="no kernel image"):
        assert _call.get_context("auto") is _call.get_context("cpu")
