#!/usr/bin/env python3
"""Draws docs/speed.svg from docs/performance.md: a dot per problem, a bar per mean."""

import argparse
import math
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 270, 640, 34, 46

# Each has a contrast of at least 4 to 1 on white and on a dark grey.
INK, ACCENT = "#757d87", "#2f7de1"


@dataclass
class Comparison:
    title: str
    against: str
    section: str
    ours: str  # a column's heading
    theirs: str  # the heading of a later column


COMPARISONS = [
    Comparison(
        "Setup and solve", "the faster of hypre and AmgX", "Time to solution", "Large", "Baseline"
    ),
    Comparison(
        "A further solve",
        "the faster of hypre and AmgX",
        "Time to solution",
        "Further solve",
        "Baseline",
    ),
    Comparison(
        "A Jacobi-CG iteration",
        "the cuSPARSE and cuBLAS loop",
        "A Jacobi-CG iteration",
        "Iteration",
        "Loop",
    ),
    Comparison("SpMV", "cuSPARSE's best format", "A Jacobi-CG iteration", "SpMV", "Best"),
]


def find_first_table(page: str, section: str) -> list[list[str]]:
    """The cells under the heading that starts with these words."""
    found = re.search(rf"^#+ {re.escape(section)}.*?\n((?:\|[^\n]*\n)+)", page, re.M | re.S)
    if not found:
        raise SystemExit(f'no table under "{section}"')
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in found[1].splitlines()]


def compute_speedups(page: str, comparison: Comparison) -> tuple[dict[str, float], float]:
    """Return the speedup of each problem, and the mean over those above the row "Mean"."""
    headings, _, *rows = find_first_table(page, comparison.section)
    ours = headings.index(comparison.ours)
    theirs = headings.index(comparison.theirs, ours)
    speedups: dict[str, float] = {}
    counted = len(rows)
    for row in rows:
        a, b = (re.match(r"[\d.]+", row[column]) for column in (ours, theirs))
        if row[0].startswith("Mean"):
            counted = len(speedups)
        elif a and b:
            speedups[row[0]] = float(b[0]) / float(a[0])
    return speedups, statistics.geometric_mean(list(speedups.values())[:counted])


def format_text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style and " "}{style}>{words}</text>'


def draw_chart(page: str) -> str:
    results = [compute_speedups(page, comparison) for comparison in COMPARISONS]
    ratios = [1.0, *(speedup for speedups, _ in results for speedup in speedups.values())]
    low, high = math.log2(min(ratios)) - 0.2, math.log2(max(ratios)) + 0.2
    bottom = TOP + ROW * len(results)

    def compute_x(speedup: float) -> int:
        return round(LEFT + (RIGHT - LEFT) * (math.log2(speedup) - low) / (high - low))

    small, centred = 'font-size="12"', 'font-size="12" text-anchor="middle"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 26}"'
        f' viewBox="0 0 {WIDTH} {bottom + 26}"'
        f' font-family="sans-serif" font-size="14" fill="{INK}">',
        "<title>Ritz's speedup on each large problem</title>",
        format_text(
            compute_x(1),
            TOP - 14,
            "Speedup: dots are problems, the bar is the geometric mean",
            small,
        ),
    ]
    for power in range(math.ceil(low), math.floor(high) + 1):
        x, opacity = compute_x(2.0**power), 0.3 if power else 1
        parts.append(f'<path d="M{x} {TOP}V{bottom}" stroke="{INK}" opacity="{opacity}"/>')
        parts.append(format_text(x, bottom + 17, f"{2.0**power:g}x", centred))
    for row, (comparison, (speedups, mean)) in enumerate(zip(COMPARISONS, results, strict=True)):
        y = TOP + ROW * row + ROW // 2
        parts.append(format_text(4, y - 2, comparison.title, 'font-weight="bold"'))
        parts.append(format_text(4, y + 14, f"against {comparison.against}", small))
        parts.append(
            f'<path d="M{compute_x(1)} {y}H{compute_x(mean)}" stroke="{ACCENT}" stroke-width="24"'
            ' opacity="0.35"/>'
        )
        parts += [
            f'<circle cx="{compute_x(speedup)}" cy="{y}" r="4" fill="{ACCENT}">'
            f"<title>{name}: {speedup:.2f}x</title></circle>"
            for name, speedup in speedups.items()
        ]
        style = f'font-size="18" font-weight="bold" fill="{ACCENT}"'
        parts.append(format_text(RIGHT + 20, y + 6, f"{mean:.1f}x", style))
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="only fail if the chart is out of date"
    )
    check = parser.parse_args().check
    path, chart = DOCS / "speed.svg", draw_chart((DOCS / "performance.md").read_text())
    if not check:
        path.write_text(chart)
    elif path.read_text() != chart:
        raise SystemExit(f"{path} is out of date: run bench/chart.py")


if __name__ == "__main__":
    main()
