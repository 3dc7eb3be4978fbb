"""What a day's ingest and validation write and take, for three kinds of source.

python -m benchmarks.history [SERIES]     30,000 series × 1,000 days by default
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.panels import panel_job, seasonal_panel
from benchmarks.timing import header, row
from forecasting_lib.pipeline.intake import ingest, validate
from forecasting_lib.pipeline.run import Run, Ticket

DAYS, DAILY_RUNS, WINDOW = 1000, 3, 14
# By kind: the file that a day's delivery is written to, and how many days it holds.
SOURCES = {
    "a file a day": (lambda day: f"rows{day}.parquet", 1),
    "a rolling file": (lambda day: "rows.parquet", WINDOW),
    "one whole file": (lambda day: "rows.parquet", DAYS + DAILY_RUNS),
}


def take_in(folder: str) -> tuple[float, int]:
    """The seconds, and the bytes of history that are new."""
    history = Path(folder, "forecasts.artifacts")
    before, run, started = set(history.rglob("*.*")), Run(panel_job(folder), Ticket()), time.perf_counter()
    ingest(run)
    validate(run)
    seconds = time.perf_counter() - started
    return seconds, sum(path.stat().st_size for path in set(history.rglob("*.*")) - before)


if __name__ == "__main__":
    series = int(next(iter(sys.argv[1:]), 30_000))
    rows = seasonal_panel(series, DAYS + DAILY_RUNS)
    header("source", "first day, s", "history, MB", "a later day, s", "it writes, %", "at most, %")
    for kind, (name, held) in SOURCES.items():
        with TemporaryDirectory() as folder:
            rows[: series * DAYS].to_parquet(f"{folder}/rows.parquet")
            (first, whole), later = take_in(folder), []
            for day in range(DAYS + 1, DAYS + DAILY_RUNS + 1):
                rows[series * max(day - held, 0) : series * day].to_parquet(f"{folder}/{name(day)}")
                later.append(take_in(folder))
            seconds, written = np.array(later).T
            row(
                [
                    kind,
                    first,
                    whole / 1e6,
                    np.median(seconds),
                    100 * np.median(written) / whole,
                    100 * written.max() / whole,
                ]
            )
