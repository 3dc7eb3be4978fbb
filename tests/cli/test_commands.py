import subprocess
import sys
from functools import partial

import pandas as pd
import pytest
import yaml

from forecasting_lib.optimizers import OPTIMIZERS
from tests.projects import QUICK, one_series, sales

ROWS = sales(days=60).rename(columns={"date": "Order Date", "shop": "Store", "units": "Units Sold"})
MONTHS = sales(days=36, start="2020-01-01", freq="MS")
TILLS = one_series([2] * 900, freq="97min").assign(receipt=range(900))
PLANNED = (
    sales(days=70).assign(promo=[0, 1] * 105).assign(units=lambda rows: rows.units.where(rows.index < 180))
)
FILES = {
    "export.xlsx": (
        ROWS.assign(Price=3),
        {"time": "Order Date", "target": "Units Sold", "series": ["Store"]},
        "D",
    ),
    "numbered.csv": (
        sales([1, 2, 3]).assign(item=1),
        {"time": "date", "target": "units", "series": ["shop"]},
        "D",
    ),
    "wide.csv": (
        MONTHS.pivot(index="date", columns="shop", values="units").reset_index(),
        {"time": "date", "target": "value", "series": ["series"]},
        "MS",
    ),
    "parts.csv": (
        MONTHS.assign(Year=MONTHS.date.dt.year, Month=MONTHS.date.dt.strftime("%b")).drop(columns="date"),
        {"time": ["Year", "Month"], "target": "units", "series": ["shop"]},
        "MS",
    ),
    "tills.csv": (
        TILLS.assign(date=TILLS.date + pd.to_timedelta(TILLS.receipt**2 % 59, "s")),
        {"time": "date", "target": "units"},
        "D",
    ),
    "planned.csv": (
        PLANNED,
        {"time": "date", "target": "units", "series": ["shop"], "known_future": ["promo"]},
        "D",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_init_writes_a_job_that_runs(forecast, tmp_path, name):
    rows, columns, frequency = FILES[name]
    (rows.to_excel if name.endswith("xlsx") else rows.to_csv)(tmp_path / name, index=False)
    forecast(f"init {name} --out job.yaml")
    job = yaml.safe_load(text := (tmp_path / "job.yaml").read_text())
    assert (job["columns"], job["frequency"]) == (columns, frequency)
    (tmp_path / "job.yaml").write_text(text + yaml.safe_dump(QUICK))
    assert "Published" in forecast("run job.yaml --search never")
    assert "already exists" in forecast(f"init {name} --out job.yaml", fails=True)


def test_check_explains_and_changes_nothing(forecast, project):
    project.write(pd.concat([sales(), sales()[-1:].assign(units=1)]))
    assert "sales.csv line 361" in forecast("check sales.yaml", fails=True)
    assert "3 series at frequency D" in forecast("check sales.yaml --as-of 2024-04-01")
    assert len(list(project.folder.iterdir())) == 2


def test_run_replay_export_report_and_pin(forecast, project):
    project.write(sales(["[bold]a", "b"]))
    assert "has not run yet" in forecast("export sales.yaml --out f.csv", fails=True)
    assert "3 published, 1 searched" in forecast("replay sales.yaml --from 2024-04-26 --to 2024-04-28")
    assert "[bold]a" in forecast("run sales.yaml")
    for name, read in {
        "f.csv": pd.read_csv,
        "f.parquet": pd.read_parquet,
        "f.xlsx": partial(pd.read_excel, engine="openpyxl"),
    }.items():
        forecast(f"export sales.yaml --out {name}")
        rows = read(name)
        assert list(rows) == [
            "job",
            "series_id",
            "shop",
            "origin",
            "target_time",
            "step",
            "forecast",
            "p10",
            "p50",
            "p90",
            "method",
        ]
        assert (len(rows), rows.target_time.astype(str)[0]) == (14, "2024-04-30")
    assert "Did you mean 'accuracy'" in forecast("export sales.yaml --table acuracy --out f.csv", fails=True)
    forecast("report sales.yaml --out page.html")
    assert "Error by step" in (project.folder / "page.html").read_text()
    assert "max_depth" in forecast("pin sales.yaml 2024-04-26")
    assert "released" in forecast("pin sales.yaml --release")


def test_backtest(forecast, project):
    project.write(sales())
    assert "seasonal naive" in forecast("backtest sales.yaml --windows 2 --step 3 --out b.csv")
    rows = pd.read_csv("b.csv")
    assert rows.origin.unique().tolist() == ["2024-04-19", "2024-04-22"]
    assert rows.actual.iloc[-1] == sales().units.iloc[-1]
    assert "need more than the 120 periods" in forecast("backtest sales.yaml --windows 99", fails=True)


def test_tune_compares_and_publishes_nothing(forecast, project):
    project.write(sales())
    printed = forecast("tune sales.yaml --optimizer pso iso --optimizer sabo --optimizer ssa+pso")
    for text in (
        *OPTIMIZERS,
        "default forest",
        "MSE",
        "RMSE",
        "MAE",
        "MAPE",
        "R²",
        "spread",
        "out of bag",
        "features",
    ):
        assert text in printed
    page = (project.folder / "sales.tuning.html").read_text()
    for title in (
        "Convergence: coarse",
        "Convergence: fine",
        "Error against tree count",
        "Forecast over actual",
    ):
        assert title in page
    assert not (project.folder / "forecasts.db").exists()
    assert "Did you mean 'pso'" in forecast("tune sales.yaml --optimizer psoo", fails=True)


def test_a_job_per_region(forecast, project):
    project.configure(expand={"column": "region", "values": ["north", "south"]}).write(
        sales().assign(region=["north", "north", "south"] * 120)
    )
    forecast("run sales.yaml --search never")
    forecast("export sales.yaml --out f.csv")
    assert pd.read_csv("f.csv").groupby("job").series_id.nunique().to_dict() == {
        "sales.north": 2,
        "sales.south": 1,
    }
    assert "--only" in forecast("backtest sales.yaml", fails=True)


def test_connections_need_a_url(forecast, project):
    project.configure(store="warehouse").write(sales())
    assert "--store" in forecast("run sales.yaml", fails=True)
    assert "Published" in forecast("run sales.yaml --search never --store sqlite:///elsewhere.db")


def test_help_imports_nothing_heavy():
    code = "import sys; from forecasting_lib.cli.commands import app; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "pandas", "sqlalchemy", "airflow"} & set(loaded)


def test_history_restore_and_withdraw(forecast, project):
    for days in (59, 60):
        project.write(sales(days=days)).run(search="never")
    listed = [line.split() for line in forecast("history sales.yaml").splitlines() if "sales.csv" in line]
    assert [(line[0], line[3]) for line in listed] == [("1", "177"), ("2", "3")]
    assert "as version 3, with 177 actuals" in forecast("history sales.yaml --restore 1")
    assert "no version 9" in forecast("history sales.yaml --restore 9", fails=True)
    assert "The latest origin is 2024-02-28." in forecast("withdraw sales.yaml 2024-02-29")
    assert "No run of sales is published at 2024-02-29" in forecast(
        "withdraw sales.yaml 2024-02-29", fails=True
    )
    assert len(project.table("actuals")) == 177
