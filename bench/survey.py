#!/usr/bin/env python3
"""Times the Python binding, and the apps from start to exit, against their bandwidth lower bounds.

The floor is the bytes that a case must move, at the speed of a copy, and the gap is the time over
the floor. A case runs if each PATTERN, a regular expression, matches its name. It takes three
sizes, as far as the budget lets it. The exit status is 1 if a case failed or the run was cut off.
"""

import argparse
import itertools
import math
import re
import signal
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from survey_cases import Case, Problem, Work, cases, cupy_if_usable

SIZES = 1009, 20_011, 400_009
SHARES = 12  # a case may take this many equal shares of the remaining time
OVERRUN = 1.1
GROWTH, GROWN_GAP = 1.5, 4  # as in survey_table.c
SHOWN = 25


class CutOff(BaseException):
    """Not an Exception, so that no case takes it for its own failure."""


@dataclass
class Point:
    rows: int
    seconds: float
    floor: float
    cost: float  # with preparing and repeating

    @property
    def gap(self) -> float:
        return self.seconds / self.floor


@dataclass
class Series:
    case: Case
    points: list[Point] = field(default_factory=list)
    failed: bool = False

    def line(self) -> str:
        last = self.points[-1]
        times = f"{1e3 * last.seconds:9.3f} {1e3 * last.floor:9.4f}"
        return f"{self.case.name:40} {last.rows:7} {times} {last.gap:8.1f}"

    def expected_cost(self, rows: int) -> float:
        """On the line through the last two costs."""
        if len(self.points) < 2:
            return 0
        a, b = self.points[-2:]
        return b.cost + max(b.cost - a.cost, 0) * (rows - b.rows) / (b.rows - a.rows)


class Meter:
    """Times work to the end of what it queued, and knows the speed of each kind of copy."""

    def __init__(self) -> None:
        self.cupy = cupy = cupy_if_usable()
        source, target = np.ones(1 << 24), np.ones(1 << 24)
        self.host = self.device = (
            2 * source.nbytes / self.times(lambda: np.copyto(target, source))[1]
        )
        self.link = math.inf
        if cupy:
            there, beside = cupy.empty(1 << 26), cupy.empty(1 << 26)
            self.link = source.nbytes / self.times(lambda: there[: source.size].set(source))[1]
            self.device = 2 * there.nbytes / self.times(lambda: cupy.copyto(beside, there))[1]
        print(f"A copy moves {1e-9 * self.host:.3g} GB/s on one core", end="")
        print(
            f", {1e-9 * self.link:.3g} to the GPU, {1e-9 * self.device:.4g} on it" if cupy else ""
        )

    def once(self, call: Callable[[], object]) -> float:
        start = time.perf_counter()
        call()
        if self.cupy:
            self.cupy.cuda.runtime.deviceSynchronize()
        return time.perf_counter() - start

    def times(self, call: Callable[[], object]) -> tuple[float, float]:
        """Of the first run, and of the best."""
        runs = [self.once(call), self.once(call)]
        while len(runs) < 12 and sum(runs[1:]) < 2e-3:
            runs.append(self.once(call))
        return runs[0], min(runs)

    def floor(self, work: Work) -> float:
        return work.device / self.device + work.passed / self.link + work.host / self.host

    def measure(self, case: Case, problem: Problem) -> Point:
        start = time.perf_counter()
        work = case.prepare(problem)
        first, best = (self.once(work.call),) * 2 if case.process else self.times(work.call)
        cost = time.perf_counter() - start - (first - best)
        return Point(problem.rows, best, self.floor(work), cost)


def sweep(table: list[Series], meter: Meter, sizes: list[int], apps: Path, end: float) -> None:
    print(f"{'case':40} {'rows':>7} {'ms':>9} {'floor':>9} {'gap':>8}", flush=True)
    left = len(sizes) * len(table)
    for rows in sizes:
        with tempfile.TemporaryDirectory(prefix="ritz-survey-") as directory:
            problem = Problem(rows, Path(directory), apps)
            for series in table:
                allowed = (end - time.perf_counter()) * min(SHARES / left, 1)
                left -= 1
                dull = series.case.starts_gpu and rows not in (sizes[0], sizes[-1])
                if series.failed or dull:
                    continue
                if series.expected_cost(rows) >= allowed:
                    print(f"{series.case.name:40} {rows:7} left out for time", flush=True)
                    continue
                try:
                    series.points.append(meter.measure(series.case, problem))
                    print(series.line(), flush=True)
                except Exception as error:
                    series.failed = True
                    print(f"{series.case.name:40} {rows:7} FAILED: {error!r}", flush=True)


def summarise(table: list[Series]) -> None:
    measured = [series for series in table if series.points]
    print("\nThe worst gaps, at the largest size of each case")
    for series in sorted(measured, key=lambda series: -series.points[-1].gap)[:SHOWN]:
        print(series.line())
    print("\nTime that grows faster than the work")
    for series in measured:
        for a, b in itertools.pairwise(series.points):
            if b.gap > max(GROWTH * a.gap, GROWN_GAP):
                print(f"{series.case.name:40} {b.rows:7} {b.gap / a.gap:9.1f}x the gap before")


def cut_off(*_: object) -> None:
    raise CutOff


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", type=re.compile)
    parser.add_argument("--apps", type=Path, default=Path("apps"), help="the directory of cg_solve")
    parser.add_argument("--seconds", type=float, default=21, help="overrun by a tenth at most")
    parser.add_argument("--rows", type=int, default=SIZES[-1], help="the maximum row count")
    arguments = parser.parse_args()
    start, table, stopped = time.perf_counter(), [], False
    signal.signal(signal.SIGALRM, cut_off)
    signal.setitimer(signal.ITIMER_REAL, OVERRUN * arguments.seconds)
    try:
        meter = Meter()
        for case in cases(meter.cupy):
            if all(pattern.search(case.name) for pattern in arguments.patterns):
                table.append(Series(case))
        if not table:
            parser.error("no case matches")
        sizes = [rows for rows in SIZES if rows <= max(arguments.rows, SIZES[0])]
        sweep(table, meter, sizes, arguments.apps.resolve(), start + arguments.seconds)
        signal.setitimer(signal.ITIMER_REAL, 0)
    except CutOff:
        stopped = True
    summarise(table)
    failed, count = sum(s.failed for s in table), sum(len(s.points) for s in table)
    ending = "; CUT OFF in the case after the table's last" if stopped else ""
    print(f"\n{count} cases in {time.perf_counter() - start:.1f} s; {failed} failed{ending}")
    raise SystemExit(1 if failed or stopped else 0)


if __name__ == "__main__":
    main()
