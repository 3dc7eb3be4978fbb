"""Decisions and alerts over many runs.

python -m benchmarks.replays DATA_FOLDER [stable:SERIES[:SEED]] [step:SERIES[:SEED]] [few] [flights] [chicago] [--small]

--small trains on a fifth of the rows with 32 trees, which makes a year about ten times quicker.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.accuracy import job_for
from benchmarks.panels import panel_job, seasonal_panel
from benchmarks.sets import load_sets
from forecasting_lib import metrics
from forecasting_lib.config import Job
from forecasting_lib.monitor.status import status_of
from forecasting_lib.pipeline.replay import replay
from forecasting_lib.pipeline.run import Ticket
from forecasting_lib.pipeline.runner import run_job
from forecasting_lib.store.database import Store
from forecasting_lib.store.exports import read_table

DAY = pd.Timedelta(days=1)
OPTIONS = {"threads": 1} | ({"model": {"rows": 20_000, "trees": 32}} if "--small" in sys.argv else {})


def table(job: Job, name: str, **equal: object) -> pd.DataFrame:
    with Store.of(job).reading() as session:
        return read_table(session, name, **equal)


def replayed(label: str, job: Job, last: pd.Timestamp, days: int) -> pd.DataFrame:
    seconds = pd.Series(
        [
            attempt.run and sum(attempt.run.ticket.timings.values())
            for attempt in replay(job, str(last - (days - 1) * DAY), str(last))
        ]
    )
    runs = table(job, "runs", status="published")
    alerting, causes = runs.drift == "alert", table(job, "drift_metrics", status="alert").metric
    spans = (
        runs.origin[alerting]
        .astype(str)
        .groupby((~alerting).cumsum())
        .agg(lambda days: f"{days.iloc[0]} to {days.iloc[-1]}")
    )
    print(
        f"{label}: {len(runs)} runs, {seconds.isna().sum()} refused, {alerting.sum()} alerting {spans.tolist()}"
    )
    print(
        f"  {(runs.decision == 'search').sum()} searches: {runs.origin[runs.decision == 'search'].astype(str).tolist()}"
    )
    print(
        f"  median seconds, second month and last: {seconds[30:60].median():.2f}, {seconds[-30:].median():.2f}",
        flush=True,
    )
    print(f"  alerts by metric: {causes.value_counts().to_dict()}", flush=True)
    return runs


def generated(folder: str, kind: str, series: int = 1000, seed: int = 0) -> None:
    """A step begins 30 days before the end; in `few`, 3 days before it, in the first five series."""
    rows = seasonal_panel(series, 3 * 365, seed)
    last, days = rows.ds.max(), {"stable": 365, "step": 40, "few": 10}[kind]
    begins = last - {"stable": -1, "step": 29, "few": 2}[kind] * DAY
    rows.loc[(rows.ds >= begins) & ((rows.unique_id.cat.codes < 5) | (kind == "step")), "y"] *= 1.3
    rows.to_parquet(f"{folder}/rows.parquet")
    job = panel_job(folder, **OPTIONS)
    replayed(
        f"{kind}, {series} series, seed {seed}" + f", from {begins.date()}" * (kind != "stable"),
        job,
        last,
        days,
    )
    if kind == "few":
        worst = status_of(job).run.state["worst"]
        print("  worst:", [(found["series_id"], round(found["score"], 1)) for found in worst[:7]])


def chicago(folder: str, data_folder: Path) -> None:
    """The same days with a fresh search each, every twelfth day of the year."""
    [data] = load_sets(data_folder, ["chicago_ridership_daily"])
    job = job_for(data, folder, **OPTIONS)
    runs = replayed("chicago", job, data.wide.index[-1 - data.horizon], 365)
    unit = pd.Series(
        metrics.error_scale(data.wide.loc[: str(runs.origin[0])].to_numpy().T, data.season), data.wide.columns
    )
    fresh = job_for(data, folder, **OPTIONS, store="sqlite:///searched.db", artifacts="searched")
    errors = []
    for origin in runs.origin[6::12]:
        run_job(fresh, Ticket(as_of=str(origin), search="force"))
        both = [table(one, "forecasts", origin=origin) for one in (job, fresh)]
        actual = (
            data.wide.stack()
            .loc[list(zip(pd.to_datetime(both[0].target_time), both[0].series_id, strict=True))]
            .to_numpy()
        )
        errors.append([(abs(rows.p50 - actual) / rows.series_id.map(unit)).mean() for rows in both])
    decided, searched = pd.DataFrame(errors).mean()
    print(
        f"  MASE, {len(errors)} days: {decided:.4f}, and {searched:.4f} searching ({decided / searched - 1:+.1%})"
    )


if __name__ == "__main__":
    data_folder, *parts = (argument for argument in sys.argv[1:] if argument != "--small")
    for part in parts or [
        "stable:1",
        "stable:20",
        "stable:1000",
        "step:1",
        "step:20",
        "step:1000",
        "few",
        "flights",
        "chicago",
    ]:
        with TemporaryDirectory() as folder:
            if part == "chicago":
                chicago(folder, Path(data_folder))
            elif part == "flights":
                [data] = load_sets(Path(data_folder), ["uk_flights_daily"])
                replayed(part, job_for(data, folder, **OPTIONS), data.wide.index[-1], len(data.wide) - 180)
            else:
                kind, *numbers = part.split(":")
                generated(folder, kind, *map(int, numbers))
