"""Nothing lost and nothing half done, on each kind of store."""

import multiprocessing
import os
import random
import signal
import sqlite3
import time
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
import sqlalchemy as sa

from forecasting_lib.errors import ConfigError, PassingFault
from forecasting_lib.pipeline import publishing
from forecasting_lib.store import actuals
from forecasting_lib.store.database import PUBLIC_TABLES, REVISIONS, Store
from forecasting_lib.store.exports import read_table
from forecasting_lib.store.publishing import BY_ORIGIN
from tests.projects import Project, sales
from tests.store.warm import run_and_tell

KILLS = int(os.environ.get("FORECAST_TEST_KILLS", 6))
# Children start from a server that has the imports done, so that the kills land in the work.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["tests.store.warm"])


def visible(project):
    """All that a reader of published results sees, from one snapshot."""
    with Store.of(project.job).reading() as session:
        tables = {
            name: read_table(session, name).to_csv()
            for name in (*BY_ORIGIN, "forecasts_latest", "actuals", "series")
        }
        return tables | {"runs": read_table(session, "runs", status="published").origin.tolist()}


def test_a_kill_at_any_moment_leaves_one_run_or_the_other_and_a_retry_completes(anywhere):
    rows, rng = sales(40, days=60), random.Random(0)
    anywhere.write(rows).run("2024-02-28", "never")
    versions, states = [rows, rows.assign(units=rows.units + 1)], []
    for version in versions:
        anywhere.write(version).run("2024-02-29", "never")
    for version in versions:  # again, now that the earlier origin's rows are as they will stay
        timings = anywhere.write(version).run("2024-02-29", "never").ticket.timings
        states.append(visible(anywhere))
    assert states[0] != states[1]
    current, interrupted = 1, 0
    for kill in range(KILLS):
        anywhere.write(versions[1 - current])
        # Every other kill is aimed at the transaction, which is a small part of a run.
        step, seconds = ("publish", timings["publish"]) if kill % 2 else ("ingest", sum(timings.values()))
        reached = processes.Event()
        child = processes.Process(target=run_and_tell, args=(anywhere.job, "2024-02-29", step, reached))
        child.start()
        assert reached.wait(120)
        time.sleep(rng.uniform(0, 1.2 * seconds))
        child.kill()
        child.join()
        before, current = current, states.index(visible(anywhere))
        interrupted += child.exitcode == -signal.SIGKILL and current == before
    assert interrupted >= KILLS // 4
    anywhere.write(versions[1 - current]).run("2024-02-29", "never")
    assert visible(anywhere) == states[1 - current]
    assert "running" not in set(anywhere.table("runs").status)


def break_the_store(session):
    """A lost connection on PostgreSQL, and a full disk on SQLite."""
    if session.connection.dialect.name == "sqlite":
        session.connection.exec_driver_sql("PRAGMA max_page_count = 1")
    else:
        pid = session.connection.scalar(sa.text("SELECT pg_backend_pid()"))
        with session.connection.engine.connect() as other:
            other.execute(sa.text("SELECT pg_terminate_backend(:pid, 5000)"), {"pid": pid})


def test_a_fault_in_the_middle_of_publishing_shows_nothing_and_a_retry_completes(anywhere, monkeypatch):
    anywhere.write(sales(40)).run("2024-02-01", "never")
    before, write_actuals, seen = visible(anywhere), actuals.write_actuals, []

    def interrupted(session, *arguments, **options):
        seen.append(visible(anywhere))
        break_the_store(session)
        write_actuals(session, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(PassingFault):  # noqa: PT012
        patch.setattr(actuals, "write_actuals", interrupted)
        anywhere.run(search="never")
    assert seen == [before] == [visible(anywhere)]
    assert anywhere.table("runs", status="failed").failed_step.tolist() == ["publish"]
    done = anywhere.run(search="never")
    after = visible(anywhere)
    assert after["runs"] == [date(2024, 2, 1), date(2024, 4, 29)]
    publishing.publish(done)  # as when a worker dies between the commit and its report
    assert visible(anywhere) == after


def test_runs_and_jobs_at_once_on_a_new_store(anywhere):
    other = Project(anywhere.folder, anywhere.settings["store"], "other").write(sales(seed=1))
    anywhere.write(sales())
    work = [(project.job, f"2024-04-{day}") for project in (anywhere, other) for day in (22, 20, 22)]
    children = [processes.Process(target=run_and_tell, args=arguments) for arguments in work]
    for child in children:
        child.start()
    for child in children:
        child.join(120)
    assert [child.exitcode for child in children] == [0] * 6
    for project in (anywhere, other):
        assert project.published().origin.tolist() == [date(2024, 4, 20), date(2024, 4, 22)]
        assert project.table("forecasts").groupby("origin").size().tolist() == [21, 21]
        assert set(project.table("forecasts_latest").origin) == {date(2024, 4, 22)}
        assert len(project.table("actuals")) == 3 * 113


def test_a_store_from_a_newer_version_is_refused(anywhere):
    anywhere.write(sales()).run(search="never")
    anywhere.sql("UPDATE forecast_schema_version SET version_num = '9999'")
    for use in (anywhere.run, anywhere.published):
        with pytest.raises(ConfigError, match="from a newer version"):
            use()


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_stored_database_of_each_revision_opens_whole_and_goes_on(project, revision):
    with closing(sqlite3.connect(project.folder / "forecasts.db")) as database:
        database.executescript((Path(__file__).parent / "stored" / f"{revision}.sql").read_text())
        present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")} & {*PUBLIC_TABLES}
        counts = {name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in present}
    assert {name: len(project.table(name)) for name in present} == counts
    assert all(counts.values())
    project.configure(horizon=2, quantiles=[0.95]).write(sales(["a"], days=42)).run(reload=True)
    assert project.published().decision.tolist() == ["search", "reuse", "reuse"]
