import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from tests.projects import fitted, one_series, sales

HEADER = "shop,region,from,to,value,factor,who,why\n"
ROWS = sales().assign(region=lambda rows: np.where(rows.shop == "c", "south", "north"))


@pytest.fixture(scope="module")
def model():
    return fitted(ROWS, static="region", tune=False)


def test_the_narrower_override_wins_and_a_groups_value_is_met(model):
    edits = [
        {"shop": "a", "from": "2024-05-01", "value": 50, "who": "Ann"},
        {"region": "north", "from": "2024-05-01", "to": "2024-05-02", "value": 600},
        {"from": "2024-04-01", "to": "2024-05-03", "factor": 3},
        {"from": "2024-04-01", "to": "2024-05-03", "factor": 0.5},
    ]
    rows = model.predict(overrides=pd.DataFrame(edits))
    final, base = (
        rows.pivot(index="target_time", columns="shop", values=name) for name in ("final", "forecast")
    )
    assert final.loc["2024-05-01"].tolist() == pytest.approx([50, 550, base.c["2024-05-01"] / 2])
    day = base.loc["2024-05-02", ["a", "b"]]
    assert final.loc["2024-05-02", ["a", "b"]].tolist() == pytest.approx((600 * day / day.sum()).tolist())
    assert final.loc["2024-05-03"].equals(base.loc["2024-05-03"] / 2)
    assert final["2024-05-04":].equals(base["2024-05-04":])
    assert rows.who.dropna().tolist() == ["Ann"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"shop": "z"}, "no series that is forecast has shop 'z'"),
        ({"from": "soon"}, "from is not a date"),
        ({"from": "2024-02-31"}, "from is not a date"),
        ({"to": "9999-12-31"}, "to is not a date"),
        ({"from": "2024-W60"}, "from is not a date"),
        ({"from": "2024-05"}, "give the first and the last day"),
        ({"from": None}, "from is not a date"),
        ({"to": "2024-04-01"}, "to is before from"),
        ({"value": 3}, "give either"),
        ({"factor": "much"}, "factor is not a number"),
        ({"factor": "20%"}, "factor has a % sign"),
        ({"factor": -1}, "factor is negative"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_apply(model, bad, message):
    good = {"shop": "a", "from": "2024-05-01", "factor": 2}
    with pytest.warns(UserWarning, match=f"line 2: {message}"):
        rows = model.predict(overrides=pd.DataFrame([good, good | {"shop": "b"} | bad]))
    assert rows.shop[rows.final != rows.forecast].tolist() == ["a"]


def test_a_mistyped_key_column_never_means_all_series(model):
    for header in ("shops", "Shop ID", "series_id"):
        with pytest.raises(DataError, match="where the job's is 'shop'"):
            model.predict(overrides=pd.DataFrame([{header: "a", "from": "2024-05-01", "factor": 2}]))


def test_a_date_covers_the_local_day_of_an_hourly_job():
    model = fitted(one_series(np.arange(240.0) % 24 + 9, freq="h"), 48, timezone="Europe/Madrid", tune=False)
    rows = model.predict(overrides=pd.DataFrame([{"from": "2024-01-12", "value": 0}]))
    changed = rows.target_time[rows.final == 0]
    assert (len(changed), str(changed.min())) == (24, "2024-01-11 23:00:00")


def test_an_override_counts_from_the_run_that_first_saw_it(anywhere, forecast):
    project = anywhere.configure(columns={"static": "region"}, overrides={"path": "edits.csv"})
    project.write(ROWS).write(HEADER, "edits.csv").run("2024-04-27", "never")
    project.run(search="never")
    before = project.table("forecasts_latest")
    project.write(HEADER + "a,,2024-04-28,2024-05-01,,2,<b>Ann</b>,fair\nb,,never,,1,,,\n", "edits.csv")
    assert "edits.csv, line 3: from is not a date" in forecast("run sales.yaml --search never")
    final = project.table("forecasts_final")
    assert final[list(before)].equals(before)
    assert (final.final / final.forecast).tolist() == [2, 2] + [1] * 19
    assert final.why.dropna().tolist() == ["fair"] * 2
    project.run("2024-04-27", "never")
    assert project.table("overrides").origin.astype(str).unique().tolist() == ["2024-04-29"]

    (project.folder / "edits.csv").unlink()
    project.write(sales(days=121).assign(region="north")).run(search="never")
    assert project.table("forecasts_final").who.count() == 1
    assert "cannot be read" in " ".join(project.table("validation_results").message)
    (result,) = project.table("override_results").itertuples()
    assert (result.points, result.helped, str(result.first_origin)) == (1, 0, "2024-04-29")
    forecast("report sales.yaml --out page.html")
    assert "&lt;b&gt;Ann" in (project.folder / "page.html").read_text()


def test_overrides_from_a_table(project):
    project.configure(store="sqlite:///planners.db")
    project.sql("""CREATE TABLE edits AS SELECT 'b' AS shop, '2024-05-01' AS "from", 7 AS value, 1 AS id""")
    project.configure(
        store="sqlite:///forecasts.db", overrides={"url": "sqlite:///planners.db", "table": "edits"}
    )
    project.write(ROWS).run(search="never")
    assert project.table("overrides")[["series_id", "final"]].to_numpy().tolist() == [["b", 7]]
