"""The share of calendar totals that fall inside p10..p90, on the real daily sets.

python -m benchmarks.calendar_totals DATA [SET ...] [--before DAYS]

The settings are reduced, so that it takes a few minutes: a sample of series, a small model and a short search.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.accuracy import job_for
from benchmarks.sets import DataSet, load_sets
from forecasting_lib.panel import sample_positions
from forecasting_lib.pipeline.backtesting import backtest

SERIES, DAYS, ORIGINS, APART, HORIZON = 40, 1460, 20, 13, 35
REDUCED = {"model": {"rows": 8000, "trees": 16}, "search": {"population": 4, "iterations": 2}}


def totals_of(data: DataSet, before: int) -> pd.DataFrame:
    ids, end = data.wide.columns, data.rows.ds.max() - pd.Timedelta(days=before)
    rows = data.rows[data.rows.unique_id.isin(ids[sample_positions(ids, SERIES)])]
    with TemporaryDirectory() as folder:
        rows[rows.ds.between(end - pd.Timedelta(days=DAYS), end)].to_csv(path := Path(folder, "rows.csv"))
        spans = {"calendar": ["day", "week", "month"]}
        job = job_for(replace(data, path=path, horizon=HORIZON), folder, totals=spans, **REDUCED)
        totals = backtest(job, ORIGINS, APART).totals
    totals = totals[totals.span.isin(spans["calendar"]) & totals.actual.notna()]
    totals = totals[(totals.level == "series") | (len(ids) > 1)]
    return totals.assign(set=data.name, inside=totals.actual.between(totals.p10, totals.p90))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--before", type=int, default=0, help="Leave out this many of the last days.")
    given = parser.parse_args()
    daily = [data for data in load_sets(given.data, given.sets) if data.frequency == "D"]
    found = pd.concat(totals_of(data, given.before) for data in daily)
    shares = found.pivot_table("inside", "set", ["level", "span"])
    print(pd.concat([shares, shares.mean().to_frame("mean").T]).round(3).to_string())
