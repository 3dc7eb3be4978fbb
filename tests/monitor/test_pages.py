import re
import socket
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pytest

from forecasting_lib.errors import ConfigError, DataError, ForecastError
from forecasting_lib.monitor import pages
from forecasting_lib.monitor.labels import feature_label
from forecasting_lib.monitor.messages import Message
from forecasting_lib.monitor.status import status_of, statuses_of
from forecasting_lib.pipeline.replay import replay
from tests import servers
from tests.projects import sales

HOSTILE = '</script><img src=x onerror="alert(1)">'


def at(day, hour):
    return datetime(2024, 4, day, hour, tzinfo=UTC)


def test_a_job_goes_from_late_to_healthy_to_failed(anywhere):
    job = anywhere.write(sales()).job
    assert status_of(job).state == "late"
    assert status_of(job.model_copy(update={"schedule": None})).state == "waiting"
    anywhere.run("2024-04-20", "never")
    assert [status_of(job, now).state for now in (at(21, 8), at(22, 6), at(22, 8))] == [
        "healthy",
        "healthy",
        "late",
    ]

    anywhere.write(sales().assign(units=lambda rows: rows.units.mask(rows.date == "2024-04-21", np.inf)))
    with pytest.raises(DataError):
        anywhere.run("2024-04-21")
    status = status_of(job, at(22, 6))
    assert (status.verdict, status.standing) == (
        "The run for 2024-04-21 failed in validate.",
        "The forecast from 2024-04-20 still stands.",
    )
    assert "<td>inf</td>" in pages.job_page(job, "download")


def test_a_failed_backfill_does_not_make_the_job_failed(project):
    rows = sales()
    project.configure(schedule=None).write(rows[rows.date != "2024-04-01"]).run(search="never")
    with pytest.raises(DataError):
        project.run("2024-04-01")
    assert status_of(project.job).state == "healthy"


def test_empty_and_unreachable_stores(project):
    assert "has not run yet" in pages.job_page(project.configure(schedule=None).job, "download")
    project.configure(store=f"postgresql://me:hunter2@127.0.0.1:{servers.free_port()}/bi")
    page = pages.job_page(project.job, "download")
    assert "The store cannot be read" in page
    assert "hunter2" not in page


def test_pages_have_every_section_escape_the_data_and_load_nothing(anywhere):
    rows = sales([HOSTILE, "b"])
    anywhere.configure(schedule=None).write(
        rows.assign(units=rows.units.mask(rows.date > "2024-04-26", rows.units * 1.5))
    )
    list(replay(anywhere.job, "2024-04-24", "2024-04-29"))
    job, status = anywhere.job, status_of(anywhere.job)
    assert status.state == "drifting"
    report = pages.report_page(job)
    for title in (
        "Worst series",
        "Error by step",
        "Error over time",
        "Bias",
        "Coverage",
        "Drift against",
        "Coarse stage",
        "Feature importance",
        "Runs",
        "data:text/csv",
    ):
        assert title in report
    for page in (
        report,
        pages.job_page(job, "download", HOSTILE),
        pages.job_page(job, "download", "%" + HOSTILE),
        pages.overview_page([status], ""),
    ):
        assert "<img" not in page
        assert "&lt;img" in page
        assert not re.search(r'(src|href)="(https?:)?//', page)


def test_the_overview_is_worst_first(project):
    healthy = project.configure(schedule=None).write(sales()).run(search="never").job
    late = healthy.model_copy(update={"name": "zzz", "schedule": "0 5 * * *"})
    page = pages.overview_page([status_of(healthy), status_of(late)], "")
    assert page.index("/dags/zzz/") < page.index("/dags/sales/")


def test_messages_escape_the_data():
    message = Message("sales", "drift", False, f"{HOSTILE} <!channel>", "http://localhost/page")
    assert "<img" not in message.html
    assert "<!channel>" not in message.slack


def test_a_runs_tab_tells_only_of_that_run(project):
    project.configure(schedule=None).write(sales())
    project.run("2024-04-29", "never", airflow_run_id="first")
    project.run("2024-04-29", "never", airflow_run_id="second")
    project.run(airflow_run_id="third")
    with pytest.raises(DataError):
        project.run("2024-04-30", airflow_run_id="fourth")
    states = {
        "first": "replaced",
        "second": "healthy",
        "third": "skipped",
        "fourth": "failed",
        "other": "unknown",
    }
    for run_id, state in states.items():
        page = pages.job_page(project.job, "download", airflow_run_id=run_id)
        assert f'class="verdict {state}"' in page
        assert ("Download CSV" in page) == ("<figure" in page) == (run_id == "second")


def test_a_skip_ends_a_failure_only_if_it_makes_it_good(project):
    project.configure(schedule=None).write(sales()).run(search="never")
    with pytest.raises(DataError):
        project.write("date,shop,units\nnonsense,a,1\n").run()
    assert status_of(project.job).state == "failed"
    assert project.write(sales()).run().ticket.skipped
    assert status_of(project.job).state == "healthy"

    with pytest.raises(DataError):
        project.run(logical_time=datetime(2024, 5, 1, 5, tzinfo=UTC))
    assert project.run().ticket.skipped
    status = status_of(project.job)
    assert status.state == "failed"
    assert "The newest actuals are for 2024-04-29" in status.cause
    assert "accept" not in status.action.lower()
    project.write(sales(days=121)).run(search="never")
    assert status_of(project.job).state == "healthy"


def test_a_report_without_airflow_does_not_speak_of_it(project):
    project.write(sales()).run(search="never")
    verdict = re.search(
        r'<section class="verdict late">(.*?)</section>', pages.report_page(project.job), re.S
    )[1]
    assert "forecast run" in verdict
    assert "DAG" not in verdict


def test_a_report_finds_series_as_people_type_them_and_says_what_it_leaves_out(anywhere):
    rows = sales(["Clark/Lake", "Émile", *(f"a{n}" for n in range(43))], days=30).assign(line="blue")
    job = anywhere.configure(columns={"series": ["shop", "line"]}).write(rows).run(search="never").job
    for typed, found in (
        ("Clark/Lake", r"Clark\/Lake/blue"),
        ("émile", "Émile/blue"),
        ("EMILE/blue", "Émile/blue"),
    ):
        page = pages.report_page(job, typed)
        assert re.search(r'<figure data-series="(.*?)"', page)[1] == found
    assert "This file charts 40 of 45 series" in page
    with pytest.raises(ConfigError, match="no series has 'zola'"):
        pages.report_page(job, "zola")


def test_a_store_that_is_lost_is_not_a_job_that_is_new(project, tmp_path):
    project.configure(schedule=None, store="sqlite:///mount/bi.db").write(sales()).run(search="never")
    for file in (tmp_path / "mount").iterdir():
        file.unlink()
    assert status_of(project.job).state == "unreachable"
    assert "mount/bi.db is not there" in pages.job_page(project.job, "download")
    with pytest.raises(ForecastError, match="Is its disk mounted"):
        pages.report_page(project.job)


def test_a_job_that_hangs_or_breaks_affects_no_other(project):
    job = project.configure(schedule=None).write(sales()).run(search="never").job
    with socket.create_server(("127.0.0.1", 0)) as silent:
        jobs = {
            "hangs": job.model_copy(update={"store": f"postgresql://127.0.0.1:{silent.getsockname()[1]}/bi"}),
            "never due": job.model_copy(update={"schedule": "0 5 31 2 *"}),
            "good": job,
        }
        hangs, never_due, good = statuses_of({name: partial(status_of, job) for name, job in jobs.items()}, 2)
    assert (hangs.state, hangs.cause) == ("unreachable", "It did not answer within 2 seconds.")
    assert (never_due.state, good.state) == ("unreachable", "healthy")


def test_features_have_plain_labels(project):
    project.configure(holidays="US").write(sales(days=800, start="2022-01-01")).run(search="never")
    labels = {name: feature_label(name) for name in project.table("feature_importance").feature}
    assert len(labels) > 30
    assert [label for label in labels.values() if not re.fullmatch(r"[A-Z][a-z]+([ ,-]+[^_]*)?", label)] == []
    assert feature_label("height", ("height",)) == "height"


@pytest.mark.parametrize("origin", ["2024-13-01", "yesterday", "2124-04-29"])
def test_a_mistyped_origin_is_no_fault_of_the_job(project, origin):
    project.configure(schedule=None).write(sales()).run(search="never")
    with pytest.raises(ConfigError, match=origin):
        project.run(origin, airflow_run_id="typo")
    assert status_of(project.job).state == "healthy"
    assert status_of(project.job, airflow_run_id="typo").action.startswith("Correct Origin")


def test_a_schedule_that_never_comes_is_a_broken_job_file(project):
    with pytest.raises(ConfigError, match="never comes"):
        _ = project.configure(schedule="0 5 31 2 *").job
