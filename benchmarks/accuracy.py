"""Backtests with default settings on the real sets, beside the peers.

python -m benchmarks.accuracy DATA_FOLDER RESULTS_FOLDER [--peers PYTHON] [--sets NAME ...]

With --peers, the peers are run too, by the Python of their own environment. Otherwise their earlier
results in RESULTS_FOLDER are used.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml

from benchmarks.peers import PEERS
from benchmarks.sets import DataSet, load_sets
from benchmarks.timing import cpu_seconds, header, row
from forecasting_lib.config import Job, load_jobs
from forecasting_lib.pipeline.backtesting import backtest
from forecasting_lib.pipeline.run import Ticket
from forecasting_lib.pipeline.runner import run_job

OURS = "ours"


def job_for(data: DataSet, folder: str, **more: object) -> Job:
    """Only columns, horizon and frequency. The number of threads does not change the forecast."""
    columns = {"time": "ds", "target": "y", "series": "unique_id", "known_future": data.known_future}
    settings = {"name": data.name, "source": {"path": str(data.path)}, "columns": columns, "threads": 1}
    Path(folder, "job.yaml").write_text(
        yaml.safe_dump(settings | {"horizon": data.horizon, "frequency": data.frequency} | more)
    )
    return load_jobs(Path(folder, "job.yaml"))[0]


def measure(data: DataSet, results: Path) -> dict[str, object]:
    with TemporaryDirectory() as folder:
        job, origin = job_for(data, folder), data.wide.index.get_loc(data.origins[0])
        rows = backtest(job, data.windows).rows
        rows.to_csv(results / f"{data.name}.csv", index=False)
        first, second = (Ticket(as_of=str(time)) for time in data.wide.index[origin - 1 : origin + 1])
        times = {
            "first_run_cpu": cpu_seconds(lambda: run_job(job, first)),
            "reuse_cpu": cpu_seconds(lambda: run_job(job, second)),
        }
        assert (first.decision, second.decision) == ("search", "reuse")
    return {"set": data.name, "method": OURS, "series": data.wide.shape[1], **data.score(rows)} | times


def report(results: pd.DataFrame) -> None:
    ours = results[results.method == OURS].set_index("set")
    mase, rmsse, cpu = (
        results.pivot(index="set", columns="method", values=name).reindex(
            index=ours.index, columns=list(PEERS)
        )
        for name in ("mase", "rmsse", "first_run_cpu")
    )
    ratios = pd.DataFrame({"mase": ours.mase / mase.min(axis=1), "rmsse": ours.rmsse / rmsse.min(axis=1)})
    header("MASE", *mase, OURS, "over the best peer's", "RMSSE", "over the best peer's", "inside p10–p90")
    for name, own in ours.iterrows():
        scores = [*mase.loc[name], own.mase, ratios.mase[name], own.rmsse, ratios.rmsse[name]]
        row([name, *(f"{score:.3f}" for score in scores), f"{own.cover80:.1%}"])
    means = [f"{mean:.3f}" for mean in np.exp(np.log(ratios).mean())]
    row(["geometric mean", *[""] * (mase.shape[1] + 1), means[0], "", means[1], ""])
    header("CPU seconds of one run", "ours, searching", "AutoMLForecast", "ours, reusing", "Chronos-2")
    times = pd.concat([ours.first_run_cpu, cpu["AutoMLForecast"], ours.reuse_cpu, cpu["Chronos-2"]], axis=1)
    for name, own in [
        *times.iterrows(),
        ("all sets", times.sum()),
        ("the panels", times[ours.series > 1].sum()),
    ]:
        row([name, *own])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--peers")
    parser.add_argument("--sets", nargs="*", default=[])
    given = parser.parse_args()
    given.results.mkdir(parents=True, exist_ok=True)
    for peer in PEERS if given.peers else ():
        command = [given.peers, "-m", "benchmarks.peers", peer, given.data, given.results, *given.sets]
        subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    for data in load_sets(given.data, given.sets):
        (given.results / f"{OURS}.{data.name}.json").write_text(json.dumps(measure(data, given.results)))
    report(pd.DataFrame(json.loads(path.read_text()) for path in sorted(given.results.glob("*.json"))))
