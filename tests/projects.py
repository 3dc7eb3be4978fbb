"""Small data sets, and a folder with a job in it."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import sqlalchemy as sa
import yaml

from forecasting_lib import Forecaster
from forecasting_lib.config import load_jobs
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.panel import Panel
from forecasting_lib.periods import Periods
from forecasting_lib.pipeline import custody, intake
from forecasting_lib.pipeline.run import Ticket
from forecasting_lib.pipeline.runner import run_job
from forecasting_lib.sql import connect_engine
from forecasting_lib.store.database import Store
from forecasting_lib.store.exports import read_table

ROOT = Path(__file__).parent.parent
POSTGRES = os.environ.get("FORECAST_TEST_POSTGRES")
QUICK = {"model": {"rows": 2000, "trees": 16}, "search": {"population": 4, "iterations": 2}, "threads": 1}
AWKWARD_IDS = ["007", "7", "NA", "Zürich", "a/b", "<b>x</b>", "=1+1"]


def sales(shops=("a", "b", "c"), days=120, start="2024-01-01", freq="D", noise=3.0, seed=0):
    """Weekly seasonal series. More days only add rows."""
    shops = [f"s{n:04}" for n in range(shops)] if isinstance(shops, int) else list(shops)
    rows = pd.MultiIndex.from_product(
        [pd.date_range(start, periods=days, freq=freq), shops], names=["date", "shop"]
    ).to_frame(index=False)
    time, shop = np.divmod(np.arange(len(rows)), len(shops))
    level = (
        100
        + 15 * np.sin(2 * np.pi * time / 7 + shop)
        + np.random.default_rng(seed).normal(0, noise, len(rows))
    ) * (1 + shop % 5)
    return rows.assign(units=level.round(2))


def one_series(values, start="2024-01-01", freq="D", shop="a"):
    return pd.DataFrame(
        {"date": pd.date_range(start, periods=len(values), freq=freq), "shop": shop, "units": values}
    )


def panel_of(values, frequency="D", horizon=7):
    times = pd.date_range("2024-01-01", periods=values.shape[1] + horizon, freq=frequency, unit="us")
    ids = pd.Index([f"s{n}" for n in range(len(values))])
    return Panel(Periods(frequency, times[0]), times, pd.DataFrame(index=ids), values)


def with_quick(options):
    return QUICK | options | {key: QUICK[key] | options[key] for key in ("model", "search") if key in options}


def fitted(rows, horizon=7, future=None, as_of=None, **options):
    columns = {"time": "date", "target": "units", "series": "shop"}
    return Forecaster(horizon, **columns | with_quick(options)).fit(rows, future, as_of=as_of)


class Project:
    def __init__(self, folder, store="sqlite:///forecasts.db", name="sales"):
        self.folder, self.file = Path(folder), Path(folder) / f"{name}.yaml"
        columns = {"time": "date", "target": "units", "series": "shop"}
        self.settings = {
            "name": name,
            "source": {"path": f"{name}*.csv"},
            "columns": columns,
            "horizon": 7,
            "store": store,
        } | QUICK
        self.configure()

    def configure(self, **changes):
        """Sections are merged, and None removes a key."""
        for key, value in changes.items():
            if isinstance(value, dict):
                value = {k: v for k, v in (self.settings.get(key, {}) | value).items() if v is not None}
            self.settings[key] = value
        self.file.write_text(yaml.safe_dump(self.settings))
        return self

    @property
    def job(self):
        return load_jobs(self.file)[0]

    def write(self, content, name=None):
        path = self.folder / (name or f"{self.settings['name']}.csv")
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def run(self, as_of=None, search="auto", **asked):
        return run_job(self.job, Ticket(as_of=as_of and str(as_of), search=search, **asked))

    def check(self, as_of=None, **asked):
        return intake.check(self.job, Ticket(as_of=as_of, **asked))

    def panel(self, as_of=None):
        """Without validating, which takes far longer than reading."""
        history = intake.updated_history(job := self.job, custody.accepted_history(job), Ticket())
        return PanelBuilder(job, history, intake.choose_origin(job, history, Ticket(as_of=as_of))).panel

    def table(self, name, **equal):
        with Store.of(self.job).reading() as session:
            return read_table(session, name, **equal)

    def published(self):
        return self.table("runs", status="published")

    def sql(self, statement):
        with connect_engine(self.job.store).begin() as connection:
            result = connection.execute(sa.text(statement))
            return pd.DataFrame(result.all(), columns=list(result.keys())) if result.returns_rows else None
