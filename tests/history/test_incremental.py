"""What a run reads, and what it keeps."""

import fsspec
import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from forecasting_lib.errors import ConfigError, DataError, PassingFault
from forecasting_lib.history import reads
from forecasting_lib.history.updating import update
from forecasting_lib.reading import sources
from forecasting_lib.sql import connect_engine
from tests import servers
from tests.projects import one_series, sales

ROWS = sales(days=60)


def run(project, **asked):
    return project.run(search="never", **asked)


def assert_holds(project, rows):
    stored = project.table("actuals")
    rows = rows.sort_values(["shop", "date"])
    assert list(zip(stored.series_id, stored.time, stored.value, strict=True)) == list(
        zip(rows.shop, rows.date.dt.date, rows.units, strict=True)
    )


def test_only_new_and_changed_files_are_parsed(project, monkeypatch):
    run(project.write(ROWS[:90], "sales1.csv").write(ROWS[90:150], "sales2.csv"))
    parsed, read_table = [], sources.read_table
    monkeypatch.setattr(
        sources, "read_table", lambda name, *rest: parsed.append(name) or read_table(name, *rest)
    )
    run(project.write(ROWS[:90], "sales1.csv").write(ROWS[150:], "sales3.csv"))
    assert parsed == ["sales3.csv"]
    assert_holds(project, ROWS)


def test_corrections_and_deletions_pass_and_are_counted(anywhere):
    run(anywhere.write(ROWS[:-3]))
    changed = ROWS.assign(units=ROWS.units.mask(ROWS.index == 30, 99.0)).drop([40, 41])
    done = run(anywhere.write(changed))
    assert_holds(anywhere, changed)
    counts = anywhere.table("validation_results", run_id=done.ticket.run_id).set_index("check_name").failures
    assert counts[["actuals added", "actuals corrected", "actuals deleted"]].tolist() == [3, 1, 2]


def test_a_source_of_recent_days_keeps_its_history_and_catches_up(project):
    run(project.write(ROWS[:150]))
    with pytest.raises(DataError):
        run(project.write("broken"))
    run(project.write(ROWS[147:]))
    assert_holds(project, ROWS)


def test_a_file_that_was_refused_and_then_removed_leaves_nothing(project):
    run(project.write(ROWS[:-3]))
    with pytest.raises(DataError):
        run(project.write(ROWS[-3:].assign(units=np.inf, shop=["x", "y", "z"]), "sales_bad.csv"))
    (project.folder / "sales_bad.csv").unlink()
    run(project.write(ROWS[-3:], "sales_good.csv"))
    assert_holds(project, ROWS)


def test_conventions_are_kept_so_that_one_day_cannot_flip_them(project):
    rows = one_series(1000.5 + np.arange(40), "2024-02-23")
    run(project.write(rows.to_csv(index=False, sep=";", decimal=",", date_format="%d/%m/%Y")))
    run(project.write("date;shop;units\n03/04/2024;a;1.041\n", "sales2.csv"))
    assert project.table("actuals").iloc[-1][["time", "value"]].astype(str).tolist() == [
        "2024-04-03",
        "1041.0",
    ]


@pytest.mark.parametrize(
    "change", [{"columns": {"target": "returns"}}, {"frequency": "W", "source": {"aggregate": "sum"}}]
)
def test_a_job_that_changed_is_refused_until_reloaded(anywhere, change):
    rows = sales(days=140).assign(returns=lambda rows: rows.units / 10)
    run(anywhere.write(rows))
    with pytest.raises(ConfigError, match=r"changed since.*--reload"):
        run(anywhere.configure(**change))
    run(anywhere, reload=True)
    assert anywhere.table("actuals").value.sum() == pytest.approx(rows[anywhere.job.columns.target].sum())
    assert anywhere.table("forecasts_latest").origin.iloc[0] == anywhere.table("actuals").time.max()


def test_forecasts_of_other_columns_are_not_scored(project):
    project.write(ROWS.assign(returns=ROWS.units / 10)).run("2024-02-27")
    project.configure(columns={"target": "returns"}).run("2024-02-28", reload=True)
    project.run()
    assert project.table("accuracy").origin.astype(str).unique().tolist() == ["2024-02-29"]
    assert project.table("accuracy", metric="wape").value.max() < 0.2


def fill_database(project, rows, time_type=sa.Date):
    times = {sa.Date: rows.date.dt.date, sa.DateTime: rows.date, sa.Text: rows.date.astype(str)}[time_type]
    engine = connect_engine(project.job.store)
    rows.assign(date=times).to_sql(
        "sales", engine, if_exists="replace", index=False, dtype={"date": time_type}
    )


@pytest.mark.parametrize(
    "selection", [{"table": "sales"}, {"query": "SELECT * FROM sales WHERE date >= :start AND date < :end;"}]
)
def test_a_database_gives_corrections_of_any_age_and_a_new_series_from_its_start(anywhere, selection):
    anywhere.configure(source={"path": None, "url": anywhere.settings["store"], "lookback": 5, **selection})
    fill_database(anywhere, ROWS[:-3])
    run(anywhere)
    corrected = ROWS.assign(units=ROWS.units.mask(ROWS.index.isin([10, 170]), 99.0))
    fill_database(anywhere, rows := pd.concat([corrected, sales(["o'brien"], days=60)]))
    run(anywhere)
    assert_holds(anywhere, rows)


@pytest.mark.parametrize("time_type", [sa.Date, sa.DateTime, sa.Text])
def test_a_database_is_read_again_from_the_month_of_its_earliest_change(anywhere, time_type, monkeypatch):
    source = {"path": None, "url": anywhere.settings["store"], "table": "sales", "aggregate": "sum"}
    job, rows = anywhere.configure(source=source).job, sales(days=200)
    history, starts, read_database = None, [], reads.read_database
    monkeypatch.setattr(
        reads,
        "read_database",
        lambda parser, since, known: starts.append(str(since)) or read_database(parser, since, known),
    )

    def ingest(table, expected):
        """Return the date from which the database was read."""
        nonlocal history
        fill_database(anywhere, table, time_type)
        history = update(job, history)
        history.manifest = history.manifest.passed(history.end(job))
        assert history.doubts == []
        assert sorted(zip(history.rows.time, history.rows[":shop"], history.rows.value, strict=True)) == list(
            expected.itertuples(index=False, name=None)
        )
        return starts[-1]

    with_gap = rows[(rows.shop != "b") | ~rows.date.between("2024-03-10", "2024-04-08")]
    ingest(with_gap[:-3], with_gap[:-3])
    assert ingest(with_gap, with_gap) == "2024-07-03"
    assert ingest(rows, rows) == "2024-02-28"
    rows = rows[(rows.shop != "a") | (rows.date != "2024-05-01")]
    assert ingest(rows, rows) == "2024-04-29"
    assert ingest(rows[30:], rows) == "2024-07-04"  # the oldest rows have expired


def test_no_password_reaches_an_error_or_a_table(project):
    url = f"postgresql://me:hunter2@127.0.0.1:{servers.free_port()}/sales"
    with pytest.raises(PassingFault) as raised:
        run(project.configure(source={"path": None, "url": url, "table": "sales"}))
    assert "hunter2" not in str(raised.value) + project.table("runs").to_csv()


def test_sources_and_artifacts_on_s3(project, monkeypatch):
    with servers.s3_server() as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        project.configure(source={"path": "s3://bucket/in/*.parquet"}, artifacts="s3://bucket/artifacts")
        for name, rows in {"1": ROWS[:-3], "2": ROWS[-3:]}.items():
            rows.to_parquet(f"s3://bucket/in/{name}.parquet")
            run(project)
        assert_holds(project, ROWS)
        assert len(fsspec.filesystem("s3", use_listings_cache=False).ls("bucket/artifacts/sales/models")) == 2
