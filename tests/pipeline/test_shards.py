import resource
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from forecasting_lib import limits
from forecasting_lib.errors import DataError, ValidationFailedError
from forecasting_lib.history import folder, sampling
from forecasting_lib.history.parts import history_folder
from forecasting_lib.panel import id_hashes
from forecasting_lib.pipeline import backtesting
from forecasting_lib.pipeline.published import latest_fitted
from forecasting_lib.planning.scenarios import scenario
from tests.projects import Project, sales

SHOPS, DAYS = 90, 330
TABLES = {
    "forecasts": ["origin", "series_id", "step"],
    "forecast_totals": ["origin", "level", "group_id", "first_time", "periods"],
    "calendar_totals": ["origin", "span", "level", "group_id", "first_time"],
    "forecast_components": ["origin", "series_id", "target_time", "component"],
    "accuracy": ["origin", "series_id", "step", "metric"],
    "drift_metrics": ["origin", "series_id", "metric"],
    "actuals": ["series_id", "time"],
    "series": ["series_id"],
}


def eventful_sales():
    """With all that is judged across series: closures, month ends, a code, launches, ends and prices."""
    rng, rows = np.random.default_rng(1), sales(SHOPS, DAYS + 7)
    shop, day = rows.shop.str[1:].astype(int), (rows.date - rows.date[0]).dt.days
    rows["price"] = np.where(shop % 9 == 0, 10, rng.choice([8.0, 10.0], len(rows)))
    rows["region"] = np.array(["north", "south", "east"])[shop % 3]
    units = rows.units * (1 + 0.4 * rows.date.dt.is_month_end) * (18 - rows.price) / 8
    rows["units"] = np.where(shop % 4 == 0, rng.poisson(units / 100), units.round())
    rows.loc[rng.random(len(rows)) < 0.002, "units"] = -9999
    rows.loc[(day >= DAYS) | (shop >= SHOPS - 3), "units"] = np.nan
    open_ = (rows.date.dt.day_of_week < 6) & (day >= 10 * (shop % 7)) & ((shop % 11 > 0) | (day < DAYS - 30))
    return rows[open_ & ((shop < SHOPS - 3) | (day >= DAYS))]


def large(monkeypatch):
    """Makes a job of a few dozen series a large one."""
    monkeypatch.setattr(sampling, "SAMPLE_SERIES", 30)
    monkeypatch.setattr(folder, "ROWS_AT_ONCE", 8000)
    monkeypatch.setattr(folder, "SMALL_HISTORY", 0)


def published(folder, shards):
    folder.mkdir()
    project, rows = Project(folder), eventful_sales()
    project.configure(
        shards=shards,
        source={"missing_marks": ["-9999"]},
        columns={"known_future": ["price"], "static": ["region"]},
        totals={"groups": ["region"], "calendar": ["week"]},
        model={"monotone": {"price": -1}},
    )
    last = rows.date[rows.units.notna()].max()
    for month, own in rows.groupby(rows.date.dt.month):
        project.write(own, f"sales{month}.csv")
    project.run(last - pd.Timedelta(days=8), "never")
    assert project.run(search="never").ticket.shards == shards
    return project


@pytest.mark.parametrize("is_sampled", [False, True])
def test_the_tables_are_the_same_for_any_number_of_shards(tmp_path, monkeypatch, is_sampled):
    if is_sampled:
        large(monkeypatch)
    one, three = (published(tmp_path / str(count), count) for count in (1, 3))
    assert {"forest", "similar_series"} <= set(one.table("forecasts_latest").method)
    assert len(one.table("forecasts_latest", series_id="s0001")) == 6  # no row for Sunday
    assert {"active", "retired", "new"} <= set(one.table("series").state)
    for name, key in TABLES.items():
        ours, theirs = (each.table(name).sort_values(key, ignore_index=True) for each in (one, three))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, obj=name)
    assert len(one.table("actuals")) == (eventful_sales().units >= 0).sum()

    cut = pd.DataFrame(
        {"date": one.table("forecasts_latest").target_time.min(), "shop": ["s0001"], "price": 7}
    )
    ours, theirs = (
        scenario(each.job, (own for own, _ in latest_fitted(each.job)), cut)[1] for each in (one, three)
    )
    assert ours.query("series_id == 's0001'").equals(theirs.query("series_id == 's0001'"))
    with pytest.raises(DataError, match="line 1: no series has shop 'nowhere'"):
        scenario(three.job, (own for own, _ in latest_fitted(three.job)), cut.assign(shop="nowhere"))
    [(fitted, ids)] = latest_fitted(three.job, ["s0001"])
    assert fitted.forecast.attributes.index[fitted.positions(ids)].tolist() == ["s0001"]


def outside_the_sample(count):
    ids = pd.Index([f"s{n:04}" for n in range(count)])
    return ids[id_hashes(ids).argmax()]


def test_rows_outside_the_sample_are_checked_and_reported_too(project, monkeypatch):
    large(monkeypatch)
    rows, shop = sales(SHOPS, 120), outside_the_sample(SHOPS)
    project.write(rows[: -2 * SHOPS]).run(search="never")
    day, own = rows[-2 * SHOPS : -SHOPS], rows.shop == shop
    for wrong, message in (
        (day.assign(units=day.units.mask(own, np.inf)), "infinite"),
        (pd.concat([day, day[day.shop == shop].assign(units=1.0)]), "different values for one period"),
        (day.assign(date=day.date.mask(own, pd.Timestamp("1924-04-28"))), "decades from all the others"),
    ):
        with pytest.raises(DataError, match=message):
            project.write(wrong, "sales2.csv").run(search="never")
    with pytest.raises(ValidationFailedError, match=r"(99|100) times larger.*in a sample of 30 series"):
        project.write(day.assign(units=100 * day.units), "sales2.csv").run(search="never")
    run = project.write(day.assign(units=day.units.mask(own, 1e7)), "sales2.csv").run(search="never")
    findings = project.table("validation_results", run_id=run.ticket.run_id).set_index("check_name")
    assert shop in findings.message["unusual_values"]
    assert project.run().ticket.skipped

    corrected = rows[: -2 * SHOPS].assign(units=rows.units.mask(own & (rows.date == "2024-02-01"), 123.0))
    assert not project.write(corrected).run().ticket.skipped
    assert 123.0 in set(project.table("actuals", series_id=shop).value)


def test_a_new_unit_is_converted_alike_in_every_shard(project, monkeypatch):
    large(monkeypatch)
    rows = sales(SHOPS, 100)
    project.configure(shards=3).write(rows[:-SHOPS]).run(search="never")
    project.write(rows[-SHOPS:].assign(units=100 * rows.units), "sales2.csv")
    project.run(search="never", accept=["unit_change"])
    means = project.table("forecasts_latest").groupby("series_id").forecast.mean()
    assert (means / rows.groupby("shop").units.mean()).to_numpy() == pytest.approx(100, rel=0.15)


def test_a_backtest_of_a_sampled_job_is_what_its_runs_publish(project, monkeypatch):
    large(monkeypatch)
    rows = backtesting.backtest(
        project.configure(shards=2).write(sales(SHOPS, 100)).job, 1, search="never"
    ).rows
    project.run(rows.origin[0], "never")
    forecasts = project.table("forecasts").sort_values(["series_id", "step"])
    assert forecasts.forecast.tolist() == rows.forecast.tolist()


def test_damage_outside_the_sample_is_named_and_a_reload_mends_it(project, monkeypatch):
    large(monkeypatch)
    rows = sales(SHOPS, 120)
    project.write(rows[:-SHOPS]).run(search="never")
    [part] = (project.folder / history_folder(project.job)).glob("parts/*")
    part.write_bytes(part.read_bytes()[:-100])
    project.write(rows[-SHOPS:], "sales2.csv").run(search="never", reload=True)
    assert len(project.table("actuals")) == len(rows)


def test_the_hash_of_an_id_never_changes():
    assert id_hashes(pd.Index(["a", "Zürich/007"])).tolist() == [13950350942979735504, 16809405296669708740]


def room_for(monkeypatch, rows):
    monkeypatch.setattr(limits, "memory", lambda: 0.6e9 + rows * limits.BYTES_FOR_A_ROW)


def test_a_database_with_more_rows_than_fit_is_refused(project, monkeypatch):
    sales(SHOPS, 100).to_sql("sales", sqlite3.connect(project.folder / "shop.db"), index=False)
    project.configure(source={"path": None, "url": "sqlite:///shop.db", "table": "sales"})
    room_for(monkeypatch, 9000)
    with pytest.raises(DataError, match=r"gives 9,000 rows or more.*export them to files"):
        project.run(search="never")


def test_files_or_history_that_do_not_fit_at_once_are_refused_and_nothing_is_lost(project, monkeypatch):
    rows = sales(SHOPS, 100)
    project.write(rows).run(search="never")
    with monkeypatch.context() as patch:
        room_for(patch, 8000)
        with pytest.raises(DataError, match="needs 9,000 rows of the history or more"):
            project.run(search="never")
        room_for(patch, 10_000)
        (project.folder / "sales.csv").unlink()
        project.write(sales(SHOPS, 120)[:5400], "sales1.csv").write(sales(SHOPS, 120)[5400:], "sales2.csv")
        with pytest.raises(DataError, match="2 files that must be read together have 10,800 rows"):
            project.run(search="never")
    project.run(search="never")
    assert len(project.table("actuals")) == 10_800


def run_capped(project, files):
    """`forecast run` with 2.5 GB, on 20 million rows in so many files."""
    for number, times in enumerate(np.split(pd.date_range("2022-01-01", periods=1000).to_numpy(), files)):
        rows = pd.DataFrame({"date": times.repeat(20_000), "shop": np.tile(np.arange(20_000), len(times))})
        rows["units"] = np.random.default_rng(number).poisson(20, len(rows)).astype(np.int8)
        rows.to_parquet(project.folder / f"sales{number}.parquet")
    project.configure(source={"path": "sales*.parquet"})
    done = subprocess.run(
        [sys.executable, "-c", "from forecasting_lib.cli import main; main()", "run", project.file],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2_500_000_000,) * 2),
        capture_output=True,
        text=True,
    )
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def test_under_a_memory_cap_what_does_not_fit_is_refused_at_once(project):
    code, message = run_capped(project, files=1)
    assert code == 1
    assert "has 20,000,000 rows, which need about 3.0 GB of memory; there are 2.5 GB. Split it" in message


@pytest.mark.live
def test_under_the_same_cap_following_that_advice_works(project):
    code, message = run_capped(project, files=10)
    assert code == 0, message
    assert project.sql("SELECT count(*) AS n FROM actuals").n.item() == 20_000_000
    assert project.table("forecasts_latest").forecast.mean() == pytest.approx(20, rel=0.02)
