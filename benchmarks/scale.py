"""Large panels on one machine. Each measurement is a process of its own, so that its peak memory is its own.

python -m benchmarks.scale runs [PEERS_PYTHON]     3,000 and 30,000 series × 1,000 days, beside mlforecast
python -m benchmarks.scale large SERIES DAYS       a first run and a daily one, from a file a month
python -m benchmarks.scale short                   200,000 series of 60 days each, in a span of ten years
python -m benchmarks.scale workers                 the DAG's steps on one core, and on two
python -m benchmarks.scale csv                     1 and 10 million rows
"""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.panels import panel_job, seasonal_days, seasonal_panel
from benchmarks.timing import header, row, seconds

DAYS, DAILY_RUNS, HORIZON = 1000, 3, 28
DAILY_STEPS = (
    "ingest",
    "validate",
    "score_shard",
    "measure_drift",
    "build_features",
    "decide",
    "reuse_params",
)
DAILY_STEPS += ("retrain", "forecast_shard", "publish")


def warm_up() -> None:
    """Imports and compiled code are left out of the times, here and for the peers."""
    from forecasting_lib import Forecaster

    Forecaster(3, time="ds", target="y", series="unique_id").fit(seasonal_panel(2, 400))


def wape(forecast: pd.DataFrame, folder: str) -> dict[str, float]:
    """Of rows with unique_id, ds and forecast, in percent; nothing unless all of their actuals were kept."""
    if not Path(folder, "next.parquet").exists():
        return {}
    rows = pd.read_parquet(f"{folder}/next.parquet").astype({"unique_id": str})
    rows = rows.merge(forecast.astype({"unique_id": str, "ds": rows.ds.dtype}))
    return {"wape": 100 * (rows.y - rows.forecast).abs().sum() / rows.y.sum()}


def measure(task: str, folder: str) -> dict[str, float]:
    if task == "read_csv":
        return {"seconds": seconds(lambda: pd.read_csv(f"{folder}/rows.csv", parse_dates=["ds"]), 4)}
    if task == "mlforecast":
        from lightgbm import LGBMRegressor
        from mlforecast import MLForecast
        from mlforecast.lag_transforms import RollingMean

        rows = pd.concat(map(pd.read_parquet, sorted(Path(folder).glob("rows*.parquet"))), ignore_index=True)
        features = {"lags": [1, 7, 14, 28], "lag_transforms": {1: [RollingMean(7), RollingMean(28)]}}
        model = MLForecast(
            {"forecast": LGBMRegressor(verbose=-1)},
            "D",
            date_features=["dayofweek", "dayofyear"],
            num_threads=os.cpu_count(),
            **features,
        )
        started, forecast = time.perf_counter(), model.fit(rows).predict(HORIZON)
        return {"seconds": time.perf_counter() - started} | wape(forecast, folder)

    from forecasting_lib.monitor.pages import job_page
    from forecasting_lib.pipeline.intake import check
    from forecasting_lib.pipeline.run import Ticket
    from forecasting_lib.pipeline.runner import run_job

    warm_up()
    ticket = Ticket()
    if task == "check":
        return {"seconds": seconds(lambda: check(panel_job(folder, "rows.csv"), ticket), 4)}
    if task == "page":
        return {"seconds": seconds(lambda: job_page(panel_job(folder), "download", "s002"))}
    started, run = time.perf_counter(), run_job(panel_job(folder), ticket)
    found = {"seconds": time.perf_counter() - started, "peak": peak()} | ticket.timings
    if Path(folder, "next.parquet").exists():
        rows = run.files.get("forecast").frame()
        found |= wape(rows.rename(columns={"series_id": "unique_id", "target_time": "ds"}), folder)
    return found


def peak() -> float:
    """In GB. getrusage would count the parent's too."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def apart(task: str, folder: str, python: str = sys.executable) -> dict[str, float]:
    done = subprocess.run(
        [python, "-m", "benchmarks.scale", "one", task, folder], check=True, stdout=subprocess.PIPE
    )
    return json.loads(done.stdout.splitlines()[-1])


def report(series: int, name: str, found: dict[str, float]) -> None:
    figures = [found.pop(key, float("nan")) for key in ("seconds", "peak", "wape")]
    row([series, name, *figures, ", ".join(f"{step} {taken:.1f}" for step, taken in found.items())])


def runs(folder: str, series: int, peers: str | None) -> None:
    seasonal_days(series, range(DAYS)).to_parquet(f"{folder}/rows.parquet")
    report(series, "first run", apart("run", folder))
    for day in range(DAYS, DAYS + DAILY_RUNS):
        seasonal_days(series, range(day, day + 1)).to_parquet(f"{folder}/rows{day}.parquet")
        seasonal_days(series, range(day + 1, day + 1 + HORIZON)).to_parquet(f"{folder}/next.parquet")
        report(series, f"daily run {day - DAYS + 1}", apart("run", folder))
    report(series, "job page", apart("page", folder))
    if peers:
        report(series, "mlforecast", apart("mlforecast", folder, peers))


def large(folder: str, series: int, days: int) -> None:
    length = min(30, 10_000_000 // series)
    for first in range(0, days, length):
        seasonal_days(series, range(first, min(first + length, days))).to_parquet(
            f"{folder}/rows{first:04}.parquet"
        )
    report(series, "first run", apart("run", folder))
    seasonal_days(series, range(days, days + 1)).to_parquet(f"{folder}/rows{days:04}.parquet")
    report(series, "daily run", apart("run", folder))


def short_lives(folder: str, series: int = 200_000, life: int = 60, span: int = 3650) -> None:
    rows = seasonal_days(series, range(life))
    start = np.random.default_rng(0).integers(-span, 1, series)
    rows["ds"] += pd.to_timedelta(start[rows.unique_id.cat.codes], "D")
    last = pd.Timestamp("2022-01-01")
    rows[rows.ds < last].to_parquet(f"{folder}/rows.parquet")
    report(series, "first run", apart("run", folder))
    rows[rows.ds == last].to_parquet(f"{folder}/rows2.parquet")
    report(series, "daily run", apart("run", folder))


def start_worker(core: int) -> None:
    os.sched_setaffinity(0, {core})
    warm_up()


def do_task(folder: str, step: str, ticket: Any, task: int) -> Any:
    from forecasting_lib.config import load_jobs
    from forecasting_lib.pipeline.run import Run
    from forecasting_lib.pipeline.runner import STEPS

    STEPS[step](Run(load_jobs(f"{folder}/job.yaml")[0], ticket, shared=True, task=task))
    return ticket


def workers(folder: str, series: int = 30_000) -> None:
    """Each worker is a process on a core of its own, that has done its imports. Airflow's scheduling is left out."""
    from forecasting_lib.pipeline.run import Ticket

    seasonal_days(series, range(DAYS)).to_parquet(f"{folder}/rows.parquet")
    apart("run", folder)
    panel_job(folder, shards=2, threads=1)
    pools = [ProcessPoolExecutor(1, get_context("spawn"), start_worker, (core,)) for core in (0, 1)]
    for pool in pools:
        pool.submit(int).result()
    header("workers", "seconds", "by step")
    for day, count in enumerate([1, 2] * 2, DAYS):
        seasonal_days(series, range(day, day + 1)).to_parquet(f"{folder}/rows{day}.parquet")
        ticket, taken = Ticket(), {}
        for step in DAILY_STEPS:
            tasks, started = range(2 if step.endswith("_shard") else 1), time.perf_counter()
            futures = [pools[task % count].submit(do_task, folder, step, ticket, task) for task in tasks]
            ticket, *_ = [future.result() for future in futures]
            taken[step] = time.perf_counter() - started
        row([count, sum(taken.values()), ", ".join(f"{step} {own:.1f}" for step, own in taken.items())])


def csv(folder: str, series: int) -> None:
    seasonal_panel(series, DAYS).to_csv(f"{folder}/rows.csv", index=False)
    bare, ours = (
        min((apart(task, folder) for _ in range(3)), key=lambda run: run["seconds"])
        for task in ("read_csv", "check")
    )
    row([series * DAYS, bare["seconds"], ours["seconds"], ours["seconds"] / bare["seconds"], ours["peak"]])


if __name__ == "__main__":
    part, *rest = sys.argv[1:]
    if part == "one":
        found = measure(*rest)
        print(json.dumps({"peak": peak()} | found))
    elif part == "workers":
        with TemporaryDirectory() as folder:
            workers(folder)
    elif part == "csv":
        header("rows", "read_csv, s", "read and validate, s", "ratio", "peak GB")
        for series in (1000, 10_000):
            with TemporaryDirectory() as folder:
                csv(folder, series)
    else:
        header("series", "what", "seconds", "peak GB", "WAPE of the next 28 days, %", "by step")
        for series in (3000, 30_000) if part == "runs" else [0]:
            with TemporaryDirectory() as folder:
                if part == "runs":
                    runs(folder, series, next(iter(rest), None))
                else:
                    {"large": large, "short": short_lives}[part](folder, *map(int, rest))
