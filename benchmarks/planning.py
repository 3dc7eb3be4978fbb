"""The planning commands on a small and a large job, in one process, so that imports are left out.

python -m benchmarks.planning [SERIES ...]     by default 12 and 30,000 series, of 180 days

Each job has a covariate, a reference, an override and calendar totals. No run searches.
"""

import io
import sys
from contextlib import chdir, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.panels import panel_job, seasonal_panel
from benchmarks.timing import header, row, seconds
from forecasting_lib.cli.commands import app

DAYS, HORIZON = 180, 14
COMMANDS = {
    "first run": "run job.yaml --search never --as-of {earlier}",
    "run, two days later": "run job.yaml --search never",
    "explain, one series": "explain job.yaml --series s000001 --out why.csv",
    "scenario": "scenario job.yaml --future plan.csv --out scenario.parquet",
    "compare": "compare job.yaml job.yaml",
    "report": "report job.yaml --out page.html",
    "export forecasts_final to CSV": "export job.yaml --table forecasts_final --out final.csv",
    "export to a workbook": "export job.yaml --out forecast.xlsx",
    "backtest, one origin, with its report": "backtest job.yaml --windows 1 --search never --report test.html",
}


def measure(series: int) -> dict[str, float]:
    rows = seasonal_panel(series, DAYS + HORIZON)
    rows["promo"] = (np.random.default_rng(1).random(len(rows)) < 0.1).astype(np.int8)
    days = pd.DatetimeIndex(rows.ds.unique())
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        recent = rows[rows.ds >= days[DAYS - HORIZON]]
        recent.assign(forecast=recent.y).to_parquet("erp.parquet")
        rows.assign(y=(rows.y * (1 + 0.3 * rows.promo)).where(rows.ds < days[DAYS])).to_parquet(
            "rows.parquet"
        )
        Path("plan.csv").write_text(f"ds,promo\n{days[-3].date()},1\n")
        Path("edits.csv").write_text(f"from,factor\n{days[-3].date()},1.1\n")
        panel_job(
            folder,
            columns={"time": "ds", "target": "y", "series": "unique_id", "known_future": "promo"},
            horizon=HORIZON,
            references={"erp": {"path": "erp.parquet"}},
            overrides={"path": "edits.csv"},
            totals={"calendar": ["week", "month"]},
        )
        lines = {name: line.format(earlier=days[DAYS - 3].date()).split() for name, line in COMMANDS.items()}
        return {name: seconds(partial(app, line, standalone_mode=False)) for name, line in lines.items()}


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or [12, 30_000]
    measure(2)  # imports, and loads the compiled code
    results = [measure(size) for size in sizes]
    header("seconds", *(f"{size:,} series" for size in sizes))
    for name in COMMANDS:
        row([name, *(result[name] for result in results)])
