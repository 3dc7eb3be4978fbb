"""The recipes run as they are written, with a smaller model."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
import yaml

from forecasting_lib.demo.shops import shop_sales
from tests.projects import QUICK, ROOT, sales


@pytest.fixture
def follow(forecast, tmp_path):
    def follow(title):
        section = (ROOT / "docs/recipes.md").read_text().split(f"## {title}")[1].split("\n## ")[0]
        blocks = dict(re.findall(r"```(\w+)\n(.*?)```", section, re.S))
        job = yaml.safe_load(blocks["yaml"])
        (tmp_path / f"{job['name']}.yaml").write_text(yaml.safe_dump(job | QUICK))
        (tmp_path / "edits.csv").write_text(blocks.get("csv", ""))
        return "".join(forecast(line.removeprefix("forecast")) for line in blocks["sh"].splitlines())

    return follow


def test_retail_replenishment(follow):
    rows = shop_sales(date(2023, 5, 31)).query("item == 'bread'").assign(in_stock=1)
    rows.to_csv("sales.csv", index=False)
    rows.assign(forecast=100).to_csv("erp.csv", index=False)
    assert "less error than erp" in follow("Retail replenishment")
    orders = pd.read_csv("orders.csv").query("level == 'series' and periods == 7")
    assert (orders.p95 > orders.forecast).tolist() == [True] * 3


def test_day_ahead_load(follow):
    times = pd.date_range("2024-05-10", "2024-06-09 23:00", freq="h")
    rng = np.random.default_rng(0)
    heat = 22 + 6 * np.sin(2 * np.pi * times.hour / 24) + rng.normal(0, 3, len(times) // 24).repeat(24)
    load = pd.DataFrame({"time": times, "mw": 500 + 10 * heat + rng.normal(0, 3, len(times))})
    load[times < "2024-06-07 10:00"].to_csv("load.csv", index=False)
    weather = pd.DataFrame({"time": times, "temperature": heat})
    versions = [
        weather.assign(issued=times.normalize() - pd.Timedelta(days=days), temperature=heat + days / 5)
        for days in (3, 1)
    ]
    pd.concat(versions).to_csv("weather.csv", index=False)
    weather.assign(temperature=heat + 3).to_csv("heatwave.csv", index=False)
    printed = follow("Day-ahead load")
    assert "2024-06-03 09:00 CEST" in printed
    assert "Realised" not in printed
    assert pd.read_csv("energy.csv").periods.tolist() == [24, 24]
    hot = pd.read_excel("heatwave.xlsx", engine="calamine")
    assert hot.forecast.sum() > hot.baseline.sum()


def test_a_monthly_budget(follow):
    rows = sales(["north", "south"], 57, "2020-01-01", "MS").set_axis(["month", "unit", "revenue"], axis=1)
    rows.to_csv("revenue.csv", index=False)
    follow("A monthly budget")
    sheets = pd.read_excel("budget.xlsx", None, engine="calamine")
    (year,) = sheets["calendar_totals"].query("span == 'year' and level == 'all'").itertuples()
    assert year.actual_to_date == pytest.approx(rows.revenue[rows.month >= "2024-04"].sum())
    final = sheets["forecasts_final"]
    assert final.target_time[final.final != final.forecast].dt.month.tolist() == [1, 2, 3]
    assert sheets["by_period"].Total.iloc[-1] == pytest.approx(final.final.sum())
