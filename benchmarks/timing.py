"""Clocks and tables for the benchmarks."""

import time
from collections.abc import Callable, Iterable
from typing import Any


def seconds(
    work: Callable[[], Any], repeats: int = 1, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The quickest of some runs."""
    taken = []
    for _ in range(repeats):
        started = clock()
        work()
        taken.append(clock() - started)
    return min(taken)


def cpu_seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    return seconds(work, repeats, time.process_time)


def row(cells: Iterable[Any]) -> None:
    """One line of a Markdown table."""

    def text(cell: Any) -> str:
        if isinstance(cell, float):
            return "–" if cell != cell else f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"
        return f"{cell:,}" if isinstance(cell, int) else str(cell)

    print(f"| {' | '.join(map(text, cells))} |", flush=True)


def header(*names: str) -> None:
    print()
    row(names)
    print("|---" * len(names) + "|")
