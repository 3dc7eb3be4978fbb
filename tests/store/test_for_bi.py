import io
from datetime import date
from uuid import uuid4

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sqlalchemy as sa

from forecasting_lib.sql import connect_engine
from forecasting_lib.store import bulk
from forecasting_lib.store.database import Store
from forecasting_lib.store.exports import write_table
from tests.projects import AWKWARD_IDS, Project, sales


def test_a_schema_of_its_own_and_a_reader_who_cannot_write(tmp_path, postgres):
    project, reader = Project(tmp_path, postgres), f"BI {uuid4().hex}"
    project.sql(f'CREATE ROLE "{reader}"')
    project.configure(store_schema="forecasting", readers=[reader]).write(sales()).run(search="never")
    with connect_engine(postgres).connect() as connection:
        assert sa.inspect(connection).get_table_names("public") == []
        connection.exec_driver_sql(f"SET ROLE \"{reader}\"; SET TIME ZONE 'America/Los_Angeles'")
        first = connection.execute(
            sa.text("SELECT min(target_time)::date, min(target_date) FROM forecasting.forecasts_latest")
        ).one()
        assert tuple(first) == (date(2024, 4, 30),) * 2
        columns = sa.inspect(connection).get_columns("forecasts", "forecasting")
        assert all(column["comment"] for column in columns)
        with pytest.raises(sa.exc.ProgrammingError, match="permission denied"):
            connection.exec_driver_sql("DELETE FROM forecasting.forecasts")


@pytest.mark.parametrize(
    ("query", "key"),
    [
        ("SELECT * FROM forecasts_latest", "origin"),
        ("SELECT * FROM forecast_vs_actual WHERE job = 'sales' AND series_id = 's0001'", "series_id"),
        ("SELECT * FROM timeline WHERE job = 'sales' AND series_id = 's0001'", "series_id"),
    ],
)
def test_the_views_are_index_look_ups(anywhere, query, key):
    anywhere.write(sales(100))
    for day in range(20, 24):
        anywhere.run(f"2024-04-{day}", "never")
    if anywhere.job.store.startswith("sqlite"):
        plan = anywhere.sql(f"EXPLAIN QUERY PLAN {query}").detail
        assert [line for line in plan if line.startswith("SEARCH f") and f"{key}=?" in line]
        assert not [line for line in plan if line.startswith(("SCAN f", "SCAN a"))]
    else:
        with connect_engine(anywhere.job.store).connect() as connection:
            connection.exec_driver_sql("ANALYZE; SET enable_seqscan = off")
            plan = connection.exec_driver_sql(f"EXPLAIN {query}").scalars().all()
        assert [line for line in plan if "Index Cond" in line and f"{key} =" in line]


def test_the_timeline_has_each_actual_once_beside_the_last_forecast_before_it(anywhere):
    rows = sales()
    anywhere.write(rows[(rows.date != "2024-04-13") | (rows.shop != "b")])
    # A backfill, a rerun, a missed day, and a pause longer than the horizon.
    for day in (11, 14, 12, 12, 25):
        anywhere.run(f"2024-04-{day}", "never")
    key = ["series_id", "time"]
    forecasts = anywhere.table("forecasts").rename(columns={"target_time": "time"})
    latest = forecasts.sort_values("origin").drop_duplicates(key, keep="last")
    expected = (
        anywhere.table("actuals").rename(columns={"value": "actual"}).merge(latest, "outer", ["job", *key])
    )
    found = anywhere.table("timeline").sort_values(key, ignore_index=True)
    assert found.actual.isna().sum() == 1 + 3 * 7
    assert found.to_csv() == expected[found.columns].to_csv()


@pytest.mark.parametrize("count", [1, 142, 143, 5000])
def test_bulk_rows_come_back_exactly(anywhere, count):
    rng = np.random.default_rng(count)
    rows = pd.DataFrame(
        {
            "origin": pd.date_range("1969-12-31 22:30", periods=count, freq="h"),
            "series_id": rng.choice([*AWKWARD_IDS, None, "", '"\n,\\N', "%s?"], count),
            "step": rng.choice([np.nan, 1, 2**31 - 1], count),
            "metric": pd.Categorical(rng.choice(["mae", "bias"], count)),
            "value": rng.normal(size=count) * rng.choice([np.nan, 1e-300, 1, 1e300], count),
            "points": rng.integers(0, 1000, count),
        }
    )
    with Store.open(anywhere.job).writing() as session:
        bulk.insert(session, "accuracy", rows, intraday=True)
        found = session.frame(session.select("accuracy", *rows).order_by("origin"))
    assert found.astype(rows.dtypes).equals(rows)


def test_ids_stay_text_in_a_spreadsheet():
    ids = [*AWKWARD_IDS, "{=1+1}", "http://example.com", "@SUM(1)", "-2+3"]
    rows = pd.DataFrame({"series_id": ids, "day": date(2024, 1, 1), "value": -1.5})
    write_table(rows, workbook := io.BytesIO(), "xlsx")
    cells = list(openpyxl.load_workbook(workbook).active.iter_rows(min_row=2))
    assert [(row[0].value, row[0].data_type, row[0].hyperlink) for row in cells] == [
        (name, "s", None) for name in ids
    ]
    assert cells[0][1].is_date
    write_table(rows, text := io.BytesIO(), "csv")
    read = pd.read_csv(io.BytesIO(text.getvalue()), dtype={"series_id": str}, keep_default_na=False)
    assert read.series_id.tolist() == [f"'{name}" if name[0] in "=@-" else name for name in ids]
    assert (read.value == -1.5).all()
