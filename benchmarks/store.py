"""Publishing beside `DataFrame.to_sql`, and look-ups as a store fills to 20 million forecasts.

python -m benchmarks.store URL     of an empty database
"""

import sys
from collections.abc import Callable
from functools import partial
from itertools import cycle
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import sqlalchemy as sa

from benchmarks.panels import panel_job, seasonal_panel
from benchmarks.timing import header, row, seconds
from forecasting_lib.monitor.pages import job_page
from forecasting_lib.pipeline.run import Ticket
from forecasting_lib.pipeline.runner import run_job
from forecasting_lib.store import bulk
from forecasting_lib.store.database import Store

SERIES, ORIGINS = 2000, 365
MEASURED = 17  # origins: seven turns each for ours and to_sql, and three daily runs
QUERIES = {
    "forecasts_latest": "SELECT count(*), sum(forecast) FROM forecasts_latest",
    "one series' forecast_vs_actual": "SELECT count(*), sum(error) FROM forecast_vs_actual "
    "WHERE job = 'panel' AND series_id = 's001234'",
    "one series' timeline": "SELECT count(*), sum(forecast) FROM timeline "
    "WHERE job = 'panel' AND series_id = 's001234'",
}


def main(url: str, folder: str) -> None:
    data = seasonal_panel(SERIES, 1100)
    data.to_parquet(f"{folder}/rows.parquet")
    job, days = panel_job(folder, store=url), pd.DatetimeIndex(data.ds.unique()[-ORIGINS - 6 :])
    store = Store.of(job)

    def run(day: pd.Timestamp) -> pd.DataFrame:
        return run_job(job, Ticket(as_of=str(day), search="never")).files.get("forecast").frame()

    def moved(day: pd.Timestamp) -> pd.DataFrame:
        targets = rows.target_time + (day - rows.origin)
        return rows.assign(origin=day, target_time=targets, target_date=targets)

    def publish(part: pd.DataFrame) -> None:
        with store.writing() as session:
            bulk.insert(session, "forecasts", part, intraday=False)

    def to_sql(part: pd.DataFrame) -> None:
        part.assign(job=job.name).to_sql("forecasts", store.engine, if_exists="append", index=False)

    def fill(day: pd.Timestamp, write: Callable[[pd.DataFrame], None] = publish) -> float:
        with store.writing() as session:
            record = session.first(session.select("runs", "status", "started_at", "state"))
            session.insert("runs", run_id=f"0 {day}", origin=day.date(), **record._asdict())
        part = moved(day)
        if write is to_sql:  # which would give SQLite's dates a time of day
            part = part.assign(**{name: part[name].dt.date for name in part.select_dtypes("datetime")})
        return seconds(partial(write, part))

    def measure(label: str, origins: pd.DatetimeIndex) -> None:
        turns = [fill(day, write) for day, write in zip(origins[:-3], cycle([publish, to_sql]))]
        ours, theirs = np.median(turns[::2]), np.median(turns[1::2])
        daily = min(seconds(partial(run, day)) for day in origins[-3:])
        with store.engine.begin() as connection:
            if connection.dialect.name == "postgresql":  # as autovacuum would have, in a real year
                connection.exec_driver_sql("ANALYZE")
            stored = connection.scalar(sa.text("SELECT count(*) FROM forecasts"))
            looks = [seconds(partial(connection.scalar, sa.text(query)), 3) for query in QUERIES.values()]
        page = seconds(partial(job_page, job, "download", "s001234"), 3)
        row([label, stored, ours, theirs, theirs / ours, daily, page, *looks])

    rows = run(days[0]).sort_values("step", kind="stable")
    times = (f"{name}, s" for name in ("daily run", "a job's page", *QUERIES))
    header("store", "forecasts", "ours, s", "to_sql, s", "ratio", *times)
    measure("new", days[1 : 1 + MEASURED])
    for day in days[1 + MEASURED : -MEASURED]:
        fill(day)
    measure("a year on", days[-MEASURED:])


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(sys.argv[1], folder)
