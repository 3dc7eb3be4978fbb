"""Whole runs, on each kind of store."""

import json
from datetime import UTC, date, datetime

import joblib
import pandas as pd
import pytest

from forecasting_lib.errors import ConfigError, DataError
from forecasting_lib.pipeline.backtesting import backtest
from forecasting_lib.pipeline.pinning import pin
from forecasting_lib.pipeline.replay import replay
from forecasting_lib.store.publishing import BY_ORIGIN
from tests.projects import AWKWARD_IDS, Project, one_series, sales

DAYS = [f"2024-04-{day}" for day in range(20, 30)]


def snapshot(project, **equal):
    return {name: project.table(name, **equal).to_csv() for name in BY_ORIGIN}


def test_a_search_and_then_a_reuse_fill_every_table(anywhere):
    anywhere.configure(quantiles=[0.95]).write(
        pd.concat([sales(AWKWARD_IDS), one_series([3] * 120, shop="flat"), sales(["gone"], 100)])
    )
    for day in DAYS[:2]:
        anywhere.run(day)
    runs, latest = anywhere.published(), anywhere.table("forecasts_latest")
    assert runs.decision.tolist() == ["search", "reuse"]
    assert runs.params[0] == runs.params[1]
    assert (set(latest.origin), len(latest), latest.target_time.min()) == (
        {date(2024, 4, 21)},
        9 * 7,
        date(2024, 4, 22),
    )
    assert set(latest.series_id) == {*AWKWARD_IDS, "flat", "gone"}
    assert (anywhere.table("forecast_quantiles", origin=date(2024, 4, 21)).value >= latest.p90).all()
    assert set(anywhere.table("search_trials").stage) == {"coarse", "fine"}
    members = anywhere.table("members").set_index("member")
    assert set(members.origin) == {date(2024, 4, 20)}
    assert members[["weight", "mean_weight"]].sum().tolist() == pytest.approx([1, 1])
    assert 0 < members.loss["forest"] < members.loss["seasonal_naive"]
    assert anywhere.table("feature_importance").groupby("origin").importance.sum().tolist() == pytest.approx(
        [1, 1]
    )
    assert anywhere.table("series").set_index("key_1").state[["007", "gone"]].tolist() == ["active", "stale"]
    assert anywhere.table("actuals").time.max() == date(2024, 4, 21)
    assert not anywhere.table("timeline").duplicated(["series_id", "time"]).any()
    assert anywhere.table("timeline").actual.sum() == pytest.approx(anywhere.table("actuals").value.sum())

    scored, accuracy = anywhere.table("forecast_vs_actual"), anywhere.table("accuracy", step=None)
    whole = accuracy[accuracy.series_id.isna()].set_index("metric").value
    assert whole.wape == pytest.approx(scored.absolute_error.sum() / scored.absolute_actual.sum())
    assert whole.coverage == pytest.approx(scored.covered.mean())
    assert accuracy.query("metric == 'mase' and series_id == 'flat'").value.isna().item()


def test_a_rerun_gives_identical_rows_and_replaces_only_its_own(anywhere):
    anywhere.write(sales())
    for day in DAYS[:3]:
        anywhere.run(day)
    before = snapshot(anywhere)
    for day in DAYS[:3]:
        anywhere.run(day)
        assert snapshot(anywhere) == before
    assert anywhere.table("runs").status.tolist() == ["replaced", "published"] * 3


def test_a_backfill_uses_no_later_knowledge_and_leaves_the_latest(anywhere, tmp_path_factory):
    alone = Project(tmp_path_factory.mktemp("alone")).write(sales(days=111))
    alone.run()
    anywhere.write(sales())
    for day in (DAYS[5], DAYS[6], DAYS[0]):
        anywhere.run(day)
    assert anywhere.table("forecasts", origin=date(2024, 4, 20)).equals(alone.table("forecasts"))
    assert set(anywhere.table("forecasts_latest").origin) == {date(2024, 4, 26)}
    assert anywhere.table("actuals").time.max() == date(2024, 4, 26)


def test_an_unchanged_origin_is_skipped_and_a_corrected_one_is_not(project):
    rows = sales(days=48, start="2020-01-01", freq="MS")
    project.write(rows)
    skipped = [
        project.run(logical_time=datetime(2024, 1, day, 5, tzinfo=UTC)).ticket.skipped for day in (1, 2)
    ]
    project.write(rows.assign(units=rows.units + (rows.index == 140)))
    assert [*skipped, project.run().ticket.skipped, project.run().ticket.skipped] == [
        False,
        True,
        False,
        True,
    ]
    assert project.published().origin.tolist() == [date(2023, 12, 1)]


@pytest.mark.parametrize(
    ("settings", "day"), [({}, 19), ({"timezone": "Asia/Tokyo"}, 20), ({"data_delay_hours": 24}, 18)]
)
def test_a_scheduled_runs_origin(project, settings, day):
    done = (
        project.configure(**settings)
        .write(sales())
        .run(search="never", logical_time=datetime(2024, 4, 20, 20, tzinfo=UTC))
    )
    assert done.stored_origin == date(2024, 4, day)


@pytest.mark.parametrize("state", [{"format": 99}, {"recipe": {"params": 3}}])
def test_state_from_another_version_means_a_new_search(project, state):
    project.write(sales()).run(DAYS[0])
    project.sql(f"UPDATE runs SET state = '{json.dumps(state).replace(':', ' :  ')}'")
    project.run(DAYS[1])
    assert project.published().reason[1].startswith("The stored params were saved by another version.")


def test_a_search_that_keeps_the_incumbent_doubles_the_age_limit(project):
    fixed = {
        "max_depth": [9, 9],
        "min_samples_split": [10, 10],
        "min_samples_leaf": [4, 4],
        "max_features": [0.4, 0.4],
    }
    project.configure(search={"max_age_days": 1, "bounds": fixed}).write(sales())
    decisions = [attempt.run.ticket.decision[0] for attempt in replay(project.job, DAYS[0], DAYS[7])]
    assert "".join(decisions) == "ssrsrrrs"


def test_pin_and_release(anywhere):
    anywhere.configure(search={"bounds": {"max_depth": [3, 3]}}).write(sales()).run(DAYS[0])
    anywhere.configure(search={"bounds": {"max_depth": [8, 8]}}).run(DAYS[1])
    with pytest.raises(ConfigError, match="No run"):
        pin(anywhere.job, DAYS[5])
    pin(anywhere.job, DAYS[0])
    anywhere.run(DAYS[2], "force")
    pin(anywhere.job, None)
    anywhere.run(DAYS[3], "force")
    runs = anywhere.published()
    assert [json.loads(params)["max_depth"] for params in runs.params] == [3, 8, 3, 8]
    assert "pinned" in runs.reason[2]


def test_an_absurd_forecast_fails_the_run(anywhere):
    anywhere.write(sales()).run(DAYS[0], "never")
    with pytest.raises(DataError):
        anywhere.configure(model={"floor": 1e9}).run(DAYS[1], "never")
    [failed] = anywhere.table("runs", status="failed").itertuples()
    assert failed.failed_step == "retrain"
    assert "absurd against history" in failed.reason
    assert set(anywhere.table("forecasts").origin) == {date(2024, 4, 20)}


def test_files_are_cleaned_up_but_rows_go_only_under_a_retention(anywhere):
    list(replay(anywhere.write(sales()).job, DAYS[0], DAYS[4], "never"))
    models = sorted((anywhere.folder / "forecasts.artifacts/sales/models").iterdir())
    assert [model.name[:8] for model in models] == ["20240422", "20240423", "20240424"]
    again = joblib.load(models[-1]).predict(anywhere.panel(DAYS[4])).frame()
    assert again.forecast.tolist() == anywhere.table("forecasts_latest").forecast.tolist()
    assert anywhere.table("forecasts").origin.nunique() == 5
    assert set(anywhere.table("accuracy").dropna(subset="series_id").origin) == {date(2024, 4, 24)}
    anywhere.configure(retention_days=2).run(DAYS[5], "never")
    assert anywhere.table("forecasts").origin.nunique() == anywhere.table("runs").origin.nunique() == 3


def test_hourly_rows_are_utc_with_the_local_time_beside_them(anywhere):
    anywhere.configure(timezone="America/New_York", horizon=2).write(sales(days=72, freq="h"))
    anywhere.run("2024-01-03T22:00-05:00", "never")
    anywhere.run(search="never")
    row = anywhere.table("forecasts_latest").iloc[0]
    assert [str(row[name]) for name in ("target_time", "target_local", "target_date")] == [
        "2024-01-04 05:00:00",
        "2024-01-04 00:00:00",
        "2024-01-04",
    ]
    assert len(anywhere.table("forecast_vs_actual")) == 3


def test_a_backtest_records_a_refused_origin_and_leaves_the_store_alone(project):
    rows = sales()
    found = backtest(project.write(rows[rows.date != "2024-04-15"]).job, windows=3)
    assert list(found.refused) == ["2024-04-15"]
    assert found.rows.origin.astype(str).unique().tolist() == ["2024-04-08", "2024-04-22"]
    assert (
        found.scores.MASE["forecast"] < found.scores.MASE["seasonal naive"] < found.scores.MASE["last value"]
    )
    assert sorted(path.name for path in project.folder.iterdir()) == ["sales.csv", "sales.yaml"]
