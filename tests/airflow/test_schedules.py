"""Running when data lands, waiting when it is late, and showing pages without the job files."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest

from forecasting_lib.monitor.status import status_of
from tests.projects import Project, sales

pytestmark = pytest.mark.xdist_group("airflow")


def test_a_job_can_run_on_assets_and_is_late_a_period_after_its_data_was_due(jobs, parse):
    from airflow.sdk import Asset

    jobs.settings["schedule"] = {"assets": ["warehouse.sales", "s3://bucket/prices"]}
    jobs.configure().write(sales())
    dag = parse()[jobs.job.name]
    assert list(dag.timetable.asset_condition.objects) == [
        Asset.ref(name="warehouse.sales"),
        Asset.ref(uri="s3://bucket/prices"),
    ]
    assert dag.test(logical_date=None, run_conf={"search": "never"}).state == "success"
    assert str(jobs.published().origin.item()) == "2024-04-29"
    assert [status_of(jobs.job, datetime(2024, 5, 2, hour, tzinfo=UTC)).late for hour in (1, 3)] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("minutes_ago", "run_type", "waits"),
    [(5, "scheduled", True), (65, "scheduled", False), (5, "manual", False)],
)
def test_a_scheduled_run_waits_a_while_for_late_data(jobs, parse, monkeypatch, minutes_ago, run_type, waits):
    from airflow.sdk.exceptions import AirflowFailException, TaskDeferred

    from forecasting_lib.airflow import job_copies

    monkeypatch.setattr(job_copies, "publish_copy", lambda job: None)
    due = datetime.now(UTC) - timedelta(minutes=minutes_ago)
    rows = sales(start=pd.Timestamp(due.date()) - pd.Timedelta(days=120))
    dag, pushed = parse()[jobs.write(rows[:-3]).job.name], {}

    def execute(task, **resumed):
        instance = SimpleNamespace(
            xcom_push=lambda key, value: pushed.update({task: value}),
            xcom_pull=lambda task_ids, key: pushed[task_ids],
        )
        context = {
            "ti": instance,
            "params": {},
            "run_id": "r",
            "logical_date": due,
            "dag_run": SimpleNamespace(run_type=run_type),
        }
        dag.get_task(task).execute(context, **resumed)

    execute("ingest")
    with pytest.raises(TaskDeferred if waits else AirflowFailException) as raised:
        execute("validate")
    assert jobs.table("runs").status.item() == ("running" if waits else "failed")
    if waits:
        jobs.write(rows)
        execute("validate", event=due, **raised.value.kwargs)
        assert (pushed["validate"]["failure"], "validate" in pushed["validate"]["timings"]) == (None, True)


def test_the_pages_work_where_the_job_file_is_not(jobs, parse, tmp_path):
    from airflow.models import Variable

    from forecasting_lib.airflow.routes import job_page

    jobs.configure(store=f"sqlite:///{tmp_path}/store.db").write(sales(["harbour"]))
    name = jobs.job.name
    assert parse()[name].test(logical_date=None, run_conf={"search": "never"}).state == "success"
    jobs.file.unlink()
    assert "harbour" in job_page(name)
    assert ".csv" not in json.dumps(Variable.get(f"forecast_job.{name}"))


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("postgresql://me:${SECRET}@db/bi", "postgresql://me:${SECRET}@db/bi"),
        ("postgresql://me:hunter2@db/bi", ""),
        ("postgresql://db/bi?password=hunter2", ""),
        ("${UNSET:-postgresql://me:hunter2@db/bi}", ""),
        ("bi_database", "bi_database"),
    ],
)
def test_a_jobs_copy_holds_no_password(airflow_home, tmp_path, monkeypatch, written, kept):
    from forecasting_lib.airflow import job_copies

    saved = []
    monkeypatch.setenv("SECRET", "hunter2")
    monkeypatch.setattr(
        job_copies,
        "Variable",
        SimpleNamespace(get=lambda *_, **__: None, set=lambda key, value, **_: saved.append(value)),
    )
    source = {"path": None, "url": "postgresql://me:hunter2@db/sales", "table": "sales"}
    job_copies.publish_copy(Project(tmp_path, written).configure(source=source).job)
    assert (saved[0]["store"], "hunter2" in json.dumps(saved)) == (kept, False)
