"""Wall time of each front door as a user meets it, imports included, on a small and a large CSV.

python -m benchmarks.interfaces
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.panels import seasonal_panel
from benchmarks.timing import header, row, seconds
from forecasting_lib import Forecaster
from forecasting_lib.config import load_jobs
from forecasting_lib.monitor import pages
from forecasting_lib.monitor.status import status_of

SIZES = ((3, 200), (5000, 600))
COMMANDS = (
    "--help",
    "init rows.csv",
    "check rows.yaml",
    "run rows.yaml --as-of {before}",
    "run rows.yaml",
    "export rows.yaml --out forecast.csv",
    "report rows.yaml --out page.html",
    "backtest rows.yaml --windows 2",
    "tune rows.yaml",
)
PARSE = "import airflow.sdk, runpy, time; t = time.time(); runpy.run_path('dags/forecasts.py'); print(time.time() - t)"


def measure(folder: str, series: int, days: int) -> dict[str, float]:
    rows = seasonal_panel(series, days, seed=7)
    rows.to_csv(f"{folder}/rows.csv", index=False)
    found = {}
    for command in COMMANDS:
        line = [
            Path(sys.executable).with_name("forecast"),
            *command.format(before=rows.ds.unique()[-2].date()).split(),
        ]
        found[f"forecast {command}"] = seconds(
            partial(subprocess.run, line, cwd=folder, check=True, capture_output=True)
        )
    [job] = load_jobs(f"{folder}/rows.yaml")
    return found | {
        "Forecaster.fit and predict, once imported": seconds(
            lambda: Forecaster(28, time="ds", target="y", series="unique_id").fit(rows).predict(), 2
        ),
        "a job's page": seconds(lambda: pages.job_page(job, "download"), 3),
        "the overview": seconds(lambda: pages.overview_page([status_of(job)], ""), 3),
    }


if __name__ == "__main__":
    results = []
    for size in SIZES:
        with TemporaryDirectory() as folder:
            results.append(measure(folder, *size))
    header("seconds", *(f"{series:,} series × {days} days" for series, days in SIZES))
    for name in results[0]:
        row([name, *(result[name] for result in results)])
    print("Parsing the DAG folder adds", subprocess.check_output([sys.executable, "-c", PARSE], text=True))
