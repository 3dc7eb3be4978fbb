"""What docs/history.md promises, through whole runs."""

import re
import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import ConfigError, DataError
from forecasting_lib.history import folder
from forecasting_lib.history.parts import Selection
from forecasting_lib.history.updating import update
from forecasting_lib.pipeline import custody, undoing
from forecasting_lib.pipeline.backtesting import backtest
from forecasting_lib.pipeline.run import Run, Ticket
from forecasting_lib.pipeline.runner import STEPS
from tests.projects import Project, sales

ROWS = sales(days=400, start="2023-01-01")
YEAR, RECENT = ROWS[:-3], ROWS[-42:]
SUMS = pytest.mark.parametrize("source", [{}, {"aggregate": "sum"}], ids=["plain", "summed"])


def run(project, **asked):
    return project.run(search="never", **asked)


def actuals(project):
    return {(row.series_id, row.time): row.value for row in project.table("actuals").itertuples()}


def cells(rows):
    return {(row.shop, row.date.date()): row.units for row in rows.itertuples()}


def changed(rows, position, **values):
    rows = rows.copy()
    rows.loc[rows.index[position], list(values)] = list(values.values())
    return rows


def history_folder(project):
    return project.folder / "forecasts.artifacts/sales/history"


def refused(project, match):
    before = actuals(project), custody.accepted_manifest(project.job), set(history_folder(project).rglob("*"))
    with pytest.raises(DataError, match=match):
        run(project)
    assert (
        actuals(project),
        custody.accepted_manifest(project.job),
        set(history_folder(project).rglob("*")),
    ) == before


@SUMS
@pytest.mark.parametrize("fixed", [ROWS[-45:-3], RECENT], ids=["the same day", "the next day"])
def test_a_mistyped_year_costs_that_row_until_it_is_corrected(project, source, fixed):
    run(project.configure(source=source).write(ROWS[:-6]))
    window = ROWS[-45:-3]
    run(project.write(changed(window, 20, date=window.date.iloc[20] - pd.DateOffset(years=1))))
    assert len(actuals(project).items() - cells(YEAR).items()) in (1, 2)
    assert len(actuals(project)) >= len(YEAR) - 1
    run(project.write(fixed))
    assert actuals(project) == cells(ROWS[: fixed.index[-1] + 1])


def test_a_late_correction_stays_when_it_leaves_the_file(project):
    run(project.write(ROWS[:-6]))
    correction = changed(ROWS[300:301], 0, units=77.0)
    run(project.write(pd.concat([correction, ROWS[-45:-3]])))
    run(project.write(RECENT))
    assert actuals(project) == cells(ROWS) | cells(correction)


@pytest.mark.parametrize("order", ["shop", "date"])
@pytest.mark.parametrize("share", [0.2, 0.97])
def test_a_file_that_was_cut_off_is_refused(project, order, share):
    rows = sales(10, days=200).sort_values(order, kind="stable")
    run(project.write(rows))
    text = rows.to_csv(index=False)
    project.write(text[: text.rindex("\n", 0, int(share * len(text))) + 1])
    refused(project, r"cut off|lacks [\d,]+ of")
    project.write(text[:-3])
    refused(project, "cut off")


def test_a_rewritten_past_is_refused_with_examples_until_it_is_accepted_and_can_be_restored(anywhere):
    run(anywhere.write(YEAR))
    rewritten = ROWS.assign(units=ROWS.units.mask(ROWS.date < "2023-04-01", ROWS.units * 2))
    refused(
        anywhere.write(rewritten),
        r"deletes 0 and rewrites 270 accepted actuals, 23%.*shop=\w, date=2023-01.*was=",
    )
    run(anywhere, accept=["history_change"])
    assert actuals(anywhere) == cells(rewritten)
    listed = undoing.versions(anywhere.job)
    assert listed[["version", "added", "corrected"]].to_numpy().tolist() == [[1, 1197, 0], [2, 3, 270]]
    assert undoing.restore(anywhere.job, 1) == (3, 1197)
    assert actuals(anywhere) == cells(YEAR)
    undoing.restore(anywhere.job, 2)
    assert actuals(anywhere) == cells(rewritten)


def test_provisional_days_and_a_shop_that_leaves_the_export_pass(project):
    rows = sales(10, days=100)
    run(project.write(rows[:-10]))
    final = rows.assign(units=rows.units.mask(rows.date > "2024-04-02", rows.units * 1.3))[-140:]
    run(project.write(final[final.shop != "s0003"]))
    assert actuals(project) == cells(rows[:-10]) | cells(final[final.shop != "s0003"])


def test_a_file_that_is_reissued_under_the_right_date_leaves_no_rows_under_the_wrong_one(project):
    history = update(project.write(ROWS[:-3]).job, None)
    for rows in (ROWS[-3:].assign(date=pd.Timestamp("2024-02-05")), ROWS[-3:]):
        history = update(project.write(rows, "sales_today.csv").job, history)
    assert history.rows.time.tolist() == ROWS.date.tolist()


def test_a_renamed_shop_does_not_count_twice(project):
    history = update(project.write(ROWS).job, None)
    history = update(project.write(ROWS.replace({"shop": {"c": "z"}})).job, history)
    assert history.rows[":shop"].astype(str).value_counts().to_dict() == dict.fromkeys("abz", 400)


def test_a_mistyped_shop_goes_when_it_is_corrected(project):
    run(project.write(changed(RECENT, 20, shop="cc")))
    run(project.write(RECENT))
    assert actuals(project) == cells(RECENT)


@pytest.mark.parametrize("reload", [False, True])
def test_adding_and_dropping_a_covariate_keeps_the_targets_and_a_correction(project, reload):
    run(project.write(YEAR))
    correction = changed(RECENT[5:6], 0, units=99.0).assign(price=2.0)
    run(project.write(RECENT.assign(price=2.0)).write(correction, "sales_fix.csv"))
    for past, prices in ((["price"], 42), (None, 0)):
        run(project.configure(columns={"past": past}), reload=reload)
        assert actuals(project) == cells(ROWS) | cells(correction)
        assert sum(np.isfinite(values).sum() for values in project.panel().past.values()) == prices


def test_a_reload_deletes_nothing_beside_a_closed_shops_old_file(project):
    run(project.write(YEAR[YEAR.shop != "c"]).write(closed := ROWS[ROWS.shop == "c"][:20], "sales_c.csv"))
    run(project.write(RECENT[RECENT.shop != "c"]), reload=True)
    assert actuals(project) == cells(ROWS[ROWS.shop != "c"]) | cells(closed)


def test_a_correction_in_a_second_file_is_one_history_however_it_is_reached(project):
    run(project.write(YEAR, "sales_old.csv"))
    correction = changed(ROWS[-10:-9], 0, units=99.0)
    run(project.write(pd.concat([correction, ROWS[-3:]]), "sales_a.csv"))
    (project.folder / "sales_old.csv").rename(project.folder / "sales_renamed.csv")
    for reload in (False, True):
        run(project, reload=reload)
        assert actuals(project) == cells(ROWS) | cells(correction)
    assert 99 in backtest(project.job, 1).rows.actual.tolist()
    (project.folder / "sales_a.csv").unlink()
    run(project)
    assert actuals(project) == cells(ROWS)


def test_a_backtest_uses_the_accepted_history(project):
    run(project.write(YEAR))
    found = backtest(project.write(RECENT).job, 2, step=30)
    assert found.rows.origin.unique().tolist() == [pd.Timestamp("2023-12-29"), pd.Timestamp("2024-01-28")]


@SUMS
@pytest.mark.parametrize("loss", ["artifacts", "store", "a damaged file"])
def test_either_half_gets_the_actuals_back(project, source, loss):
    run(project.configure(source=source).write(ROWS[:-6]))
    run(project.write(ROWS[-45:-3]))
    if loss == "artifacts":
        shutil.rmtree(project.folder / "forecasts.artifacts")
    elif loss == "store":
        (project.folder / "forecasts.db").unlink()
    else:
        part = min(history_folder(project).glob("parts/*"))
        content = bytearray(part.read_bytes())
        content[len(content) // 3] ^= 0xFF
        part.write_bytes(content)
    done = run(project.write(RECENT))
    assert actuals(project) == cells(ROWS)
    findings = project.table("validation_results", run_id=done.ticket.run_id)
    assert findings.message.str.contains("rebuilt from the store").any() == (loss != "store")


def test_a_rebuilt_sum_keeps_the_hours_that_have_rolled_off(project):
    hours = sales(["a"], days=24 * 30, freq="h").assign(units=1.0)
    run(project.configure(source={"aggregate": "sum"}, frequency="D").write(hours[:-24]))
    shutil.rmtree(project.folder / "forecasts.artifacts")
    run(project.write(hours[-100:]))
    assert list(actuals(project).values()) == [24] * 30


def test_a_job_that_moved_is_refused_with_the_way_to_keep_its_history(project):
    run(project.write(YEAR))
    (there := project.folder / "jobs").mkdir()
    project.file.unlink()
    moved = Project(there).write(RECENT)
    with pytest.raises(DataError, match=r"starts afresh.*set `artifacts` to .*forecasts\.artifacts"):
        run(moved)
    run(moved.configure(artifacts=str(project.folder / "forecasts.artifacts")))
    assert actuals(moved) == cells(ROWS)


@pytest.mark.parametrize("renames_file", [False, True])
def test_a_renamed_job_is_refused_with_the_way_to_keep_its_history(anywhere, renames_file):
    run(anywhere.write(YEAR))
    anywhere.write(RECENT)
    if renames_file:
        anywhere.file = anywhere.file.rename(anywhere.folder / "demand.yaml")
    with pytest.raises(DataError, match=r"ran before as sales.*2023-01-01.*`name` back to sales") as raised:
        run(anywhere.configure(name="demand"))
    shutil.copytree(*re.search(r"copy (\S+) to (\S+)\.", str(raised.value)).groups())
    run(anywhere)
    assert actuals(anywhere) == cells(ROWS)


def test_a_second_job_file_may_read_the_same_rolling_source(project):
    run(project.write(YEAR))
    project.write(ROWS[-180:])
    challenger = Project(project.folder, name="challenger").configure(source=project.settings["source"])
    findings = challenger.table("validation_results", run_id=run(challenger).ticket.run_id)
    assert actuals(challenger) == cells(ROWS[-180:])
    assert not findings.message.str.contains("afresh").any()


@pytest.mark.parametrize("place", [".", "elsewhere"])
def test_two_jobs_cannot_share_a_name(project, place):
    run(project.write(YEAR))
    (project.folder / place).mkdir(exist_ok=True)
    other = Project(project.folder / place, project.job.store, "other").write(sales(["x"], days=400))
    with pytest.raises(ConfigError, match=r"name sales belongs to the job in .*sales\.yaml"):
        run(other.configure(name="sales"))
    assert actuals(project) == cells(YEAR)


def test_a_new_target_is_refused_where_the_source_has_rolled_and_the_old_one_can_be_restored(project):
    run(project.write(YEAR))
    project.write(RECENT.assign(returns=1.5 + RECENT.units)).configure(columns={"target": "returns"})
    with pytest.raises(DataError, match="would stay only in version 1"):
        run(project, reload=True)
    run(project, reload=True, accept=["history_change"])
    with pytest.raises(ConfigError, match=r"other settings: columns\.target"):
        undoing.restore(project.job, 1)
    undoing.restore(project.configure(columns={"target": "units"}).job, 1)
    run(project)
    assert actuals(project) == cells(ROWS)


@SUMS
def test_a_mistyped_newest_date_is_refused_and_can_be_withdrawn(anywhere, source):
    rows = sales(days=170)
    run(anywhere.configure(source=source, retention_days=90).write(rows[:-3]))
    refused(
        anywhere.write(changed(rows, -1, date=pd.Timestamp("2024-12-18"))), "line 511 is dated 2024-12-18"
    )
    for _ in range(2):
        run(anywhere, accept=["history_change", "missing_series", "unit_change"], reload=True)
    assert undoing.withdraw(anywhere.job, "2024-12-18") == "2024-06-17"
    assert (
        set(anywhere.table("forecasts").origin)
        == set(anywhere.table("forecasts_latest").origin)
        == {date(2024, 6, 17)}
    )
    assert "withdrawn" in set(anywhere.table("runs").status)
    run(anywhere.write(rows))
    assert set(anywhere.table("forecasts_latest").origin) == {date(2024, 6, 18)}
    assert actuals(anywhere) == cells(rows)


def steps(run, *names):
    for name in names:
        STEPS[name](run)


AFTER_VALIDATE = ("measure_drift", "build_features", "decide", "reuse_params", "retrain", "publish")


@pytest.mark.parametrize("done", [["ingest"], ["ingest", "validate"]])
@pytest.mark.parametrize("as_of", ["2024-02-03", "2024-02-04"])
def test_a_slow_run_neither_undoes_a_correction_nor_is_taken_for_dead(project, done, as_of):
    run(project.write(ROWS[:-6]))
    slow = Run(project.write(ROWS).job, Ticket(as_of=as_of, search="never"), shared=True)
    steps(slow, *done)
    run(project.write(corrected := changed(ROWS, -12, units=99.0)))
    assert project.table("runs", run_id=slow.ticket.run_id).status.item() == "running"
    latest = project.table("forecasts_latest")
    steps(slow, *["validate"][len(done) - 1 :], *AFTER_VALIDATE)
    assert actuals(project) == cells(corrected)
    assert project.table("forecasts_latest").equals(latest)
    assert "failed" not in set(project.table("runs").status)


@SUMS
def test_a_rebuild_keeps_what_was_accepted_but_never_published(project, source):
    run(project.configure(source=source).write(ROWS[:-12]))
    correction = ROWS[:0] if source else changed(ROWS[600:601], 0, units=99.0)
    for rows in (ROWS[-12:-9], ROWS[-9:-6], pd.concat([correction, ROWS[-6:-3]])):
        steps(Run(project.write(rows).job, Ticket(search="never"), shared=True), "ingest", "validate")
    min(history_folder(project).glob("parts/*")).write_bytes(b"damaged")
    run(project.write(ROWS[-3:]))
    assert actuals(project) == cells(ROWS) | cells(correction)


def test_validate_reads_the_source_again_after_it_has_failed(project):
    run(project.write(YEAR))
    job, ticket = project.write(changed(ROWS, -1, units=np.inf)).job, Ticket(search="never")
    steps(Run(job, ticket, shared=True), "ingest")
    with pytest.raises(DataError, match="infinite"):
        steps(Run(job, ticket, shared=True), "validate")
    project.write(ROWS)
    steps(Run(job, ticket, shared=True), "validate", *AFTER_VALIDATE)
    assert actuals(project) == cells(ROWS)


def test_a_run_writes_what_is_new_and_a_shard_can_be_read_alone(project):
    def size():
        return sum(path.stat().st_size for path in history_folder(project).rglob("*.*"))

    rows = sales(300, days=400)
    run(project.write(rows[:-300]))
    whole = size()
    run(project.write(rows))
    assert whole < (grown := size()) < 1.02 * whole
    run(project, reload=True)
    assert size() == grown
    manifest = custody.accepted_manifest(project.job)
    halves = [
        folder.load(project.job, manifest, Selection(range(start, start + 128))).rows for start in (0, 128)
    ]
    assert set(halves[0][":shop"]).isdisjoint(halves[1][":shop"])
    assert sorted(map(len, halves))[0] > len(rows) / 3
    assert sum(map(len, halves)) == len(rows)
