import json
import re
import subprocess
import sys
from datetime import UTC, date, datetime

import numpy as np
import pytest

from forecasting_lib.pipeline.replay import replay
from tests import servers
from tests.projects import Project, sales

pytestmark = pytest.mark.xdist_group("airflow")
SEARCH = {"coarse_search", "fine_search"}
STEPS = {
    "ingest",
    "validate",
    "measure_drift",
    "build_features",
    "decide",
    "reuse_params",
    *SEARCH,
    "retrain",
    "publish",
    "alert",
}


def tasks(run, state):
    return {task.task_id for task in run.get_task_instances() if task.state == state}


def trigger(dag, logical_date=None, **conf):
    return dag.test(logical_date=logical_date, run_conf=conf)


def test_search_then_reuse_then_skip(jobs, parse, tmp_path):
    dag = parse()[jobs.write(sales()).job.name]
    first = trigger(dag, datetime(2024, 4, 29, 5, tzinfo=UTC))
    assert (first.state, tasks(first, "success"), tasks(first, "skipped")) == (
        "success",
        STEPS - {"reuse_params"},
        {"reuse_params"},
    )
    second = trigger(dag)
    assert (second.state, tasks(second, "success"), tasks(second, "skipped")) == (
        "success",
        STEPS - SEARCH,
        SEARCH,
    )
    third = trigger(dag)
    assert (third.state, tasks(third, "success")) == ("success", {"ingest", "alert"})

    runs = jobs.published()
    assert list(zip(runs.origin, runs.decision, strict=True)) == [
        (date(2024, 4, 28), "search"),
        (date(2024, 4, 29), "reuse"),
    ]
    assert runs.airflow_run_id.tolist() == [first.run_id, second.run_id]
    assert len(jobs.table("accuracy")) > 0
    assert len(list((jobs.folder / "forecasts.artifacts" / jobs.job.name / "runs").iterdir())) == 0

    alone = Project(tmp_path, name=jobs.job.name).write(sales())
    list(replay(alone.job, "2024-04-28", "2024-04-29"))
    assert jobs.table("forecasts").equals(alone.table("forecasts"))

    from airflow.models.asset import AssetEvent
    from airflow.utils.session import create_session

    with create_session() as session:
        events = session.query(AssetEvent).filter_by(source_dag_id=dag.dag_id).order_by(AssetEvent.id)
        assert [event.extra["origin"][:10] for event in events] == ["2024-04-28", "2024-04-29"]


@pytest.fixture
def channels(jobs, monkeypatch):
    """The job tells a mail server, Slack and a webhook. Gives what they got, and the set of those that are down."""
    down = set()
    with servers.mail_server(down) as (mail_port, mails), servers.webhook_server(down) as (port, received):
        extra = {"disable_tls": True, "disable_ssl": True, "from_email": "airflow@example.com"}
        connections = {
            "MAIL": {"conn_type": "smtp", "host": "127.0.0.1", "port": mail_port, "extra": extra},
            "HOOK": {"conn_type": "http", "host": f"http://127.0.0.1:{port}/hook"},
            "CHAT": {"conn_type": "slackwebhook", "password": f"http://127.0.0.1:{port}/slack"},
        }
        for name, connection in connections.items():
            monkeypatch.setenv(f"AIRFLOW_CONN_{name}", json.dumps(connection))
        notify = [
            {"kind": "smtp", "conn_id": "mail", "to": "oncall@example.com"},
            {"kind": "webhook", "conn_id": "hook"},
            {"kind": "slack", "conn_id": "chat"},
        ]
        jobs.configure(alerts={"notify": notify})
        yield mails, received, down


def test_shards_are_mapped_tasks_and_give_one_processs_forecasts(jobs, parse, tmp_path):
    rows, alone = sales(45), Project(tmp_path)
    jobs.configure(shards=2, schedule=None).write(rows)
    dag = parse()[jobs.job.name]
    run = trigger(dag, search="never")
    mapped = sorted(
        (task.task_id, task.map_index) for task in run.get_task_instances() if task.map_index >= 0
    )
    assert mapped == [("forecast_shard", 0), ("forecast_shard", 1), ("score_shard", 0), ("score_shard", 1)]
    assert tasks(run, "success") == STEPS - SEARCH | {"score_shard", "forecast_shard"}
    alone.write(rows).run(search="never")
    assert jobs.table("forecasts").drop(columns="job").equals(alone.table("forecasts").drop(columns="job"))


def test_incidents_are_told_once_and_so_is_recovery(jobs, parse, channels, monkeypatch):
    rows, (mails, received, _) = sales(["{{ 1 + 1 }}<b>", "b"]), channels
    monkeypatch.setenv("AIRFLOW_CONN_BI", f"sqlite:///{jobs.folder}/forecasts.db")
    jobs.configure(schedule=None, store="bi")
    dag = parse()[jobs.job.name]
    jobs.configure(store="sqlite:///forecasts.db").write(rows).run("2024-04-23")
    standing = jobs.table("forecasts_latest")

    jobs.write(rows.assign(units=rows.units.mask(rows.date == "2024-04-24", np.inf)))
    for _ in range(2):
        run = trigger(dag, as_of="2024-04-24")
        assert (run.state, tasks(run, "failed")) == ("failed", {"validate"})
        assert run.get_task_instance("validate").try_number == 1
    assert jobs.table("forecasts_latest").equals(standing)
    [mail] = mails
    body = mail.get_body().get_content()
    for part in (
        "failed in validate",
        "{{ 1 + 1 }}&lt;b&gt;",
        "2024-04-23 still stands",
        f"/dags/{dag.dag_id}/plugin/forecast",
    ):
        assert part in body
        assert part in received["/slack"][0]["text"]

    jobs.write(rows.assign(units=rows.units.mask(rows.date >= "2024-04-24", rows.units * 1.5)))
    # One at a time: in Airflow 3.3.0, a test run clears the tasks of the earlier ones.
    runs = (trigger(dag, as_of=f"2024-04-{day}", search="never") for day in (24, 25, 26))
    assert [(run.state, tasks(run, "failed")) for run in runs] == [
        ("success", set()),
        ("success", {"alert"}),
        ("success", {"alert"}),
    ]
    assert set(jobs.table("forecasts_latest").origin) == {date(2024, 4, 26)}
    assert [(body["kind"], body["resolved"]) for body in received["/hook"]] == [
        ("failed", False),
        ("failed", True),
        ("drift", False),
    ]
    assert len(mails) == len(received["/slack"]) == 3
    assert re.search("Since 2024-04-24, actuals are [45].% above", received["/slack"][2]["text"])


def test_a_refused_message_is_sent_again_and_a_skip_is_no_recovery(jobs, parse, channels):
    mails, received, down = channels
    jobs.configure(airflow={"retries": 1}).write(sales()).run(search="never")
    dag = parse()[jobs.job.name]
    down |= {"mail", "/slack"}
    stale = trigger(dag, datetime(2024, 5, 1, 5, tzinfo=UTC))
    assert (tasks(stale, "failed"), stale.get_task_instance("alert").try_number) == ({"validate", "alert"}, 2)
    assert (len(mails), "/slack" in received, len(received["/hook"])) == (0, False, 1)

    down.clear()
    assert tasks(trigger(dag), "success") == {"ingest", "alert"}
    assert (len(mails), len(received["/slack"]), len(received["/hook"])) == (1, 1, 1)
    assert mails[0]["subject"] == f"{dag.dag_id}: run failed"
    for text in (
        mails[0].get_body().get_content(),
        received["/slack"][0]["text"],
        received["/hook"][0]["text"],
    ):
        assert "The newest actuals are for 2024-04-29" in text
        assert "trigger the DAG with Origin set" in text


def test_the_watchdog_reports_a_job_that_never_ran(jobs, parse, channels):
    watchdog = parse()["forecast_watchdog"]
    assert [trigger(watchdog).state for _ in range(2)] == ["success"] * 2
    jobs.write(sales(days=60, start=np.datetime64("today") - np.timedelta64(60, "D"))).run(search="never")
    trigger(watchdog)
    assert [(body["kind"], body["resolved"]) for body in channels[1]["/hook"]] == [
        ("late", False),
        ("late", True),
    ]


def test_a_store_that_is_down_is_retried_and_shows_no_password(jobs, parse):
    jobs.configure(
        store=f"postgresql://me:hunter2@127.0.0.1:{servers.free_port()}/bi", airflow={"retries": 1}
    )
    run = trigger(parse()[jobs.write(sales()).job.name])
    ingest = run.get_task_instance("ingest")
    assert (run.state, ingest.try_number) == ("failed", 2)
    ticket = ingest.xcom_pull(task_ids="ingest", key="ticket")
    assert "Cannot use the store" in ticket["failure"][1]
    assert "hunter2" not in json.dumps(ticket)


def test_a_broken_job_file_fails_alone(jobs, parse):
    jobs.configure(
        expand={"column": "shop", "values": ["a", "b"]}, airflow={"queue": "heavy", "pool": "searches"}
    )
    jobs.write("name: typo\nhorizen: 3\n", "other.yaml")
    dags = parse()
    assert set(dags) == {
        f"{jobs.settings['name']}.a",
        f"{jobs.settings['name']}.b",
        "typo",
        "forecast_watchdog",
    }
    assert {(task.queue, task.pool) for task in dags[jobs.job.name].tasks} == {("heavy", "searches")}
    assert "Did you mean 'horizon'" in dags["typo"].tasks[0].message
    assert trigger(dags["typo"]).state == "failed"


def test_parsing_imports_nothing_heavy(jobs, airflow_home):
    code = "import runpy, sys, airflow.sdk; before = set(sys.modules); "
    code += "runpy.run_path(sys.argv[1]); print(*set(sys.modules) - before)"
    done = subprocess.run(
        [sys.executable, "-c", code, airflow_home / "dags/forecasts.py"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "forecasting_lib.airflow" in done.stdout.split()
    assert not {"numpy", "pandas", "numba", "sklearn", "great_expectations"} & set(done.stdout.split())
