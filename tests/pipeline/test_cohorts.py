import numpy as np
import pandas as pd
import pytest

from forecasting_lib import limits
from forecasting_lib.errors import DataError
from forecasting_lib.history import panel_builder, sampling
from forecasting_lib.pipeline import cohorts
from forecasting_lib.pipeline.backtesting import backtest
from forecasting_lib.pipeline.run import Run, Ticket
from forecasting_lib.pipeline.runner import STEPS
from forecasting_lib.pipeline.undoing import restore
from tests.pipeline.test_shards import TABLES, large
from tests.projects import Project, fitted, sales

SHOPS, DAYS = 300, 900


def short_lives():
    """Lifecycle of 20 to 80 days. One shop lasts throughout, and one opens only on Saturdays and has paused."""
    rng, rows = np.random.default_rng(3), sales(SHOPS, DAYS + 7)
    shop, day = rows.shop.str[1:].astype(int).to_numpy(), (rows.date - rows.date[0]).dt.days
    start, length = rng.integers(0, DAYS - 10, SHOPS)[shop], rng.integers(20, 80, SHOPS)[shop]
    alive = (day >= start) & (day < start + length) & (rng.random(len(rows)) > 0.02)
    alive = np.where(shop == 1, (rows.date.dt.day_of_week == 5) & (day < DAYS - 120), alive | (shop == 0))
    # Another closed long ago, and has rows ahead.
    alive = np.where(shop == 2, (day < 60) | (day >= DAYS), alive & (day < DAYS))
    rows.loc[day >= DAYS, "units"] = np.nan
    return rows.assign(region=np.array(["north", "south"])[shop % 2])[alive]


def published(folder, **settings):
    folder.mkdir()
    project, rows = Project(folder), short_lives()
    project.configure(columns={"static": ["region"]}, **settings).write(rows)
    project.run(rows.date[rows.units.notna()].max() - pd.Timedelta(days=3), "never")
    return project, project.run(search="never")


def assert_same_tables(one, other, names):
    for name in names:
        ours, theirs = (
            each.table(name).sort_values(TABLES[name], ignore_index=True) for each in (one, other)
        )
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, obj=name)


def test_setting_series_apart_changes_no_table(tmp_path, monkeypatch):
    large(monkeypatch)
    monkeypatch.setattr(sampling, "SAMPLE_SERIES", 200)
    monkeypatch.setattr(cohorts, "_SMALL_COHORT", 0)
    totals = {"groups": ["region"], "calendar": ["month"]}
    one, run = published(tmp_path / "one", totals=totals)
    assert run.ticket.short_lives
    assert {"s0000", "s0001", "s0002"} <= set(one.table("forecasts_latest").series_id)
    assert_same_tables(one, published(tmp_path / "three", totals=totals, shards=3)[0], TABLES)
    monkeypatch.setattr(panel_builder.PanelBuilder, "is_sparse", False)
    dense, run = published(tmp_path / "dense", totals=totals)
    assert not run.ticket.short_lives
    assert_same_tables(one, dense, TABLES.keys() - {"drift_metrics"})


def test_short_lives_run_in_less_memory_than_their_grid_needs(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 40_000)
    monkeypatch.setattr(cohorts, "_SMALL_COHORT", 0)
    monkeypatch.setattr(limits, "memory", lambda: 0.6e9 + 60 * SHOPS * DAYS / 3)
    project, _ = published(tmp_path / "job")
    rows = short_lives().dropna()
    assert project.table("actuals").value.sum() == pytest.approx(rows.units.sum())
    assert len(project.table("series")) == SHOPS

    oldest = rows[rows.shop > "s0002"].head(1)
    with pytest.raises(DataError, match="different values for one period"):
        project.write(pd.concat([rows, oldest.assign(units=1.0)])).run(search="never")
    project.write(rows.assign(units=rows.units.mask(rows.index == oldest.index[0], 123.0))).run(
        search="never"
    )
    assert project.table("actuals", series_id=oldest.shop.item()).sort_values("time").value.iloc[0] == 123
    assert len(project.table("actuals")) == len(rows)


def test_the_other_commands_need_no_more_memory_than_a_run(project, forecast, monkeypatch):
    rows = short_lives().dropna().drop(columns="region")
    project.write(rows)
    dense = backtest(project.job, 2, search="never").rows
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 40_000)
    monkeypatch.setattr(cohorts, "_SMALL_COHORT", 0)
    monkeypatch.setattr(limits, "memory", lambda: 0.6e9 + 60 * SHOPS * DAYS / 3)
    summary = f"{len(rows):,} actuals that sum to {rows.units.sum():,.2f}"
    assert summary in forecast("check sales.yaml")
    assert summary in forecast("init sales.csv --out new.yaml")
    same = ["series_id", "target_time", "actual", "scored"]
    assert backtest(project.job, 2, search="never").rows[same].equals(dense[same])

    project.run(search="never")
    assert set(fitted(rows, tune=False).predict().shop) == set(project.table("forecasts_latest").series_id)
    project.write(rows.assign(units=rows.units + (rows.index % 100 == 0))).run(search="never")
    assert restore(project.job, 1) == (3, len(rows))
    assert project.table("actuals").value.tolist() == rows.sort_values(["shop", "date"]).units.tolist()


@pytest.mark.parametrize(("seed", "freq"), [(0, "h"), (1, "D"), (2, "W-MON")])
def test_any_lives_give_their_actuals_back_when_each_task_is_on_its_own(project, monkeypatch, seed, freq):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 30_000)
    monkeypatch.setattr(cohorts, "_SMALL_COHORT", 0)
    rng, count, length = np.random.default_rng(seed), 120, 8000 if freq == "h" else 700
    rows = sales(count, length, "2010-01-04", freq)
    time, shop = np.divmod(np.arange(len(rows)), count)
    start, life = rng.integers(0, length, count)[shop], rng.geometric(1 / 30, count)[shop]
    rows = rows.assign(price=rng.choice([8.0, 9.0], len(rows)), in_stock=1 * (rng.random(len(rows)) > 0.05))
    project.write(rows[(time >= length - 7) & (shop == 0)].drop(columns=["units", "in_stock"]), "plan.csv")
    rows = rows[((time >= start) & (time < start + life) | (shop == 0)) & (time < length - 7)]
    columns = {"known_future": ["price"], "available": "in_stock"}
    project.configure(columns=columns, future_source={"path": "plan.csv"}, shards=2)
    project.configure(validation={"accept": ["missing_covariates"]}).write(rows)
    ticket = Ticket(search="never")
    for name in (name for name in STEPS if not name.endswith("_search")):
        for task in range(1 + name.endswith("_shard")):
            STEPS[name](Run(project.job, ticket, shared=True, task=task))
    assert ticket.short_lives
    found, rows = project.table("actuals"), rows.sort_values(["shop", "date"])
    assert found.series_id.tolist() == rows.shop.tolist()
    assert pd.to_datetime(found.time).tolist() == rows.date.tolist()
    assert found.value.tolist() == rows.units.tolist()
    assert found.excluded.tolist() == (rows.in_stock == 0).tolist()
