"""What `make up` starts, in a browser."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from forecasting_lib.config import load_jobs
from forecasting_lib.monitor.pages import report_page
from forecasting_lib.pipeline.replay import replay
from tests import servers
from tests.live.api import Api
from tests.projects import POSTGRES, ROOT, Project, sales

pytestmark = pytest.mark.live
HOSTILE = "<img src=x onerror=alert(1)>"
SHOPS = ["harbour", "old town", "station", "airport", "market", HOSTILE]
REGIONS = ["north", "Île de France"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
SCREENSHOTS = os.environ.get("FORECAST_TEST_SCREENSHOTS")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    home, port = tmp_path_factory.mktemp("up"), servers.free_port()
    (home / "dags/jobs").mkdir(parents=True)
    shutil.copy(ROOT / "dags/forecasts.py", home / "dags")
    today = np.datetime64("today")
    rows = sales(SHOPS, days=300, start=today - 300, noise=5)
    last = rows.date.max()
    data = {
        "healthy": rows,
        "drifting": rows.assign(units=rows.units.mask(rows.date > today - 4, rows.units * 1.3)),
        "failed": rows.assign(units=rows.units.mask((rows.date == last) & (rows.shop == "market"), np.inf)),
    }
    projects = {
        name: Project(home / "dags/jobs", name=name).configure(schedule=None, horizon=14).write(data[name])
        for name in data
    }
    for project in projects.values():
        list(replay(project.job, str(today - 25), str(today - 2)))
    projects["drifting"].run()
    jobs = home / "dags/jobs"
    hours = sales(["grid"], days=24 * 30, freq="h", start=pd.Timestamp("2024-03-01", tz="America/New_York"))
    hourly = Project(jobs, name="hourly").configure(schedule=None, horizon=24, timezone="America/New_York")
    hourly.write(hours.assign(units=hours.units.mask(hours.index == hours.index[-1], 121.841) * 100 + 9656.9))
    for origin in ("2024-03-29T04:00", "2024-03-30T04:00", None):
        hourly.run(origin, "never")
    projects["hourly"] = hourly

    environment = {"FORECAST_AIRFLOW_HOME": str(home), "FORECAST_DAGS": str(home / "dags"), "PORT": str(port)}
    with ExitStack() as stack:
        store = stack.enter_context(servers.new_database()) if POSTGRES else "sqlite:///regions.db"
        regions = Project(jobs, store, "regions").write(
            pd.concat(rows.assign(region=name) for name in REGIONS)
        )
        regions.configure(schedule=None, expand={"column": "region", "values": REGIONS})
        for job in load_jobs(regions.file):
            list(replay(job, str(today - 5), str(today - 1), "never"))
        command = [ROOT / "scripts/airflow", "standalone"]
        process = stack.enter_context(servers.started(command, home / "log", environment))
        api = Api(port, home / "simple_auth_manager_passwords.json.generated")
        runs = {name: api.trigger(name) for name in ("healthy", "failed")}
        assert {name: api.ended(run) for name, run in runs.items()} == {
            "healthy": "success",
            "failed": "failed",
        }
        yield api, runs, projects, process


@pytest.fixture(params=["light", "dark"])
def page(request):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1500, "height": 1000}, color_scheme=request.param)
        page.theme = request.param
        yield page


def watch(page):
    """Collects errors, dialogs and requests to other hosts from now on."""
    problems = []
    page.on(
        "console",
        lambda message: message.type == "error" and problems.append(f"{message.text} {message.location}"),
    )
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: problems.append(dialog.message) or dialog.dismiss())
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("http://localhost", "file:", "data:", "blob:"))
            or problems.append(request.url)
        ),
    )
    return problems


def photograph(page, name):
    if SCREENSHOTS:
        page.wait_for_timeout(700)
        page.screenshot(path=Path(SCREENSHOTS, f"{name}-{page.theme}.png"), full_page=True)


def test_it_listens_on_loopback_only(airflow):
    members = psutil.Process(airflow[-1].pid).children(recursive=True)
    assert {
        port.laddr.ip
        for member in members
        if member.is_running()
        for port in member.net_connections()
        if port.status == "LISTEN"
    } == {"127.0.0.1"}


def log_in(page, api):
    """Gives the sidebar's link to the overview."""
    page.goto(api.url)
    page.locator("input[name=username]").fill("admin")
    page.locator("input[name=password]").fill(api.password)
    page.locator("button[type=submit]").click()
    sidebar = page.get_by_role("link", name="Forecasts", exact=True)
    expect(sidebar).to_be_visible()
    return sidebar


def test_the_home_page_has_no_errors(airflow, page):
    api = airflow[0]
    assert (
        api.get("/plugins/importErrors")["import_errors"] == api.get("/importErrors")["import_errors"] == []
    )
    # The watchdog is due the moment that Airflow starts, and is not retried.
    first = api.get("/dags/forecast_watchdog/dagRuns?order_by=id")["dag_runs"][0]["dag_run_id"]
    assert api.ended(f"/dags/forecast_watchdog/dagRuns/{first}") == "success"
    log_in(page, api)
    page.wait_for_load_state("networkidle")
    expect(page.get_by_text("Import Error")).to_have_count(0)
    photograph(page, "home")


def test_an_engineer_on_call(airflow, page):
    api, runs, _, _ = airflow
    sidebar = log_in(page, api)
    problems, frame = watch(page), page.frame_locator("iframe")

    for name in ("failed", "drifting", "healthy"):
        sidebar.click()
        expect(frame.locator("td:first-child")).to_have_text(
            ["failed", "drifting", "healthy", "hourly", "regions._le_de_France", "regions.north"]
        )
        photograph(page, "overview")
        frame.get_by_role("link", name=name).click()
        expect(frame.locator(".verdict .badge")).to_have_text(name)
        expect(frame.locator("figure[data-series] canvas")).to_be_visible()
        assert page.url == f"{api.url}/dags/{name}/plugin/forecast"
        assert (frame.locator("html").get_attribute("class") == "dark") == (page.theme == "dark")
        photograph(page, name)

    frame.get_by_role("searchbox").fill("<img")
    frame.get_by_role("button", name="Find").click()
    expect(frame.locator("figure[data-series] figcaption")).to_have_text(HOSTILE)
    frame.locator("#worst").get_by_role("link", name="old town").click()
    expect(frame.locator("figure[data-series] figcaption")).to_have_text("old town")
    with page.expect_download() as download:
        frame.get_by_role("link", name="Download CSV").click()
    assert len(Path(download.value.path()).read_text().splitlines()) == 1 + 14 * len(SHOPS)

    link = api.get(f"{runs['failed']}/taskInstances/validate/links")["extra_links"]["Forecast page"]
    page.goto(api.url + link)
    expect(frame.locator(".cause")).to_contain_text("shop=market")
    assert problems == []


def test_hourly_and_expanded_jobs(airflow, page):
    """The expanded job's store is PostgreSQL, where there is one."""
    sidebar = log_in(page, airflow[0])
    problems, frame = watch(page), page.frame_locator("iframe")
    sidebar.click()
    frame.get_by_role("link", name="regions._le_de_France").click()
    expect(frame.locator("[data-figure=coverage]")).to_contain_text("%")
    expect(frame.locator("#worst a")).to_have_count(len(SHOPS))
    photograph(page, "expanded")

    sidebar.click()
    frame.get_by_role("link", name="hourly").click()
    expect(frame.locator(".headline")).to_contain_text("The forecast from 2024-03-31 00:00 EDT is out")
    plot = frame.locator("figure[data-series] .u-over")
    plot.scroll_into_view_if_needed()
    width = plot.bounding_box()["width"]
    plot.hover(position={"x": width * 96 / 120, "y": 100})  # the origin, with four horizons before it
    readout = frame.locator("figure[data-series] .u-legend")
    expect(readout).to_contain_text("2024-03-31 00:00")
    expect(readout).to_contain_text("21,841")
    photograph(page, "hourly")
    assert problems == []


def test_a_report_works_as_a_file(airflow, page, tmp_path):
    (tmp_path / "report.html").write_text(report_page(airflow[2]["drifting"].job))
    problems = watch(page)
    page.goto((tmp_path / "report.html").as_uri())
    page.get_by_label("Series").select_option(HOSTILE)
    expect(page.locator("figure[data-series]:visible figcaption")).to_have_text(HOSTILE)
    expect(page.locator("figure[data-series]:visible canvas")).to_be_visible()
    photograph(page, "report")

    page.goto("data:text/html,elsewhere")
    page.go_back()
    expect(page.get_by_label("Series")).to_have_value(HOSTILE)
    expect(page.locator("figure[data-series]:visible figcaption")).to_have_text(HOSTILE)

    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 375")
    assert page.locator("#runs").bounding_box()["height"] < 700
    photograph(page, "phone")
    assert problems == []
