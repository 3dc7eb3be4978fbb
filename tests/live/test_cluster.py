"""The compose file's services, with its commands and settings, as plain processes on loopback."""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import sqlalchemy as sa
import yaml

from forecasting_lib.pipeline.replay import replay
from forecasting_lib.sql import connect_engine
from tests import servers
from tests.live.api import Api
from tests.projects import POSTGRES, ROOT, Project, sales

pytestmark = [pytest.mark.live, pytest.mark.skipif(not POSTGRES, reason="FORECAST_TEST_POSTGRES is not set")]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yaml").read_text())["services"]
REGIONS = ["north", "south"]
ROWS = sales(80).assign(region=REGIONS * 40 * 120)


def database(stack, role, secret):
    """A database that belongs to this role, as host:port/name."""
    url = sa.make_url(stack.enter_context(servers.new_database()))
    with connect_engine(POSTGRES).begin() as admin:
        exists = admin.scalar(sa.text("SELECT 1 FROM pg_roles WHERE rolname = :role"), {"role": role})
        admin.exec_driver_sql(
            f"{'ALTER' if exists else 'CREATE'} ROLE {role} LOGIN PASSWORD '{secret.read_text()}'"
        )
        admin.exec_driver_sql(f"ALTER DATABASE {url.database} OWNER TO {role}")
    return f"{url.host}:{url.port}/{url.database}", url.render_as_string(hide_password=False)


@pytest.fixture
def cluster(tmp_path):
    secrets, jobs, port, redis = (
        tmp_path / "secrets",
        tmp_path / "dags/jobs",
        servers.free_port(),
        servers.free_port(),
    )
    secrets.mkdir()
    jobs.mkdir(parents=True)
    shutil.copy(ROOT / "dags/forecasts.py", jobs.parent)
    subprocess.run([sys.executable, ROOT / "deploy/make-secrets"], env={"SECRETS": str(secrets)}, check=True)
    with ExitStack() as stack:
        store, store_url = database(stack, "forecast", secrets / "store")
        shared = SERVICES["worker"]["environment"] | stack.enter_context(servers.s3_server())
        shared |= {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "SECRETS": str(secrets),
            "AIRFLOW_DATABASE": database(stack, "airflow", secrets / "airflow-db")[0],
            "STORE_DATABASE": store,
            "REDIS": f"127.0.0.1:{redis}",
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW__API__PORT": str(port),
            "AIRFLOW__API__BASE_URL": f"http://localhost:{port}",
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://localhost:{port}/execution/",
            "AIRFLOW__CORE__DAGS_FOLDER": str(jobs.parent),
            "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(tmp_path / "logs"),
        }

        def start(service, name=None, *more):
            command = [ROOT / "deploy/with-secrets", *shlex.split(SERVICES[service]["command"]), *more]
            own = shared | {"AIRFLOW_HOME": str(tmp_path / (name or service))}
            return stack.enter_context(servers.started(command, tmp_path / f"{name or service}.log", own))

        project = Project(jobs, "forecast_store").configure(
            expand={"column": "region", "values": REGIONS},
            artifacts="s3://bucket/artifacts",
            schedule=None,
            shards=2,
            airflow={"retry_seconds": 1},
        )
        project.write(ROWS)
        password = (secrets / "redis").read_text()
        stack.enter_context(
            servers.started(
                [
                    "redis-server",
                    "--bind",
                    "127.0.0.1",
                    "--port",
                    str(redis),
                    "--requirepass",
                    password,
                    "--save",
                    "",
                ],
                tmp_path / "redis.log",
            )
        )
        assert start("migrate").wait(300) == 0
        for service in ("api-server", "scheduler", "dag-processor", "triggerer"):
            start(service)
        workers = [start("worker", name, "--celery-hostname", name) for name in ("one", "two")]
        yield Api(port, secrets / "logins.json"), project, store_url, workers, tmp_path


def test_two_workers_give_one_processs_forecasts_though_a_shard_and_a_worker_are_killed(
    cluster, tmp_path_factory
):
    api, project, store_url, workers, folder = cluster
    names, engine = [f"sales.{region}" for region in REGIONS], connect_engine(store_url)
    first = [api.trigger(name, as_of="2024-04-28") for name in names]
    assert [api.ended(run) for run in first] == ["success"] * 2
    assert all("Executing workload" in (folder / f"{name}.log").read_text() for name in ("one", "two"))

    # The first lock stops `publish` in the middle of its transaction, after it has written the forecasts.
    # The second stops each shard as it reads its earlier ones.
    with engine.begin() as blocker:
        blocker.exec_driver_sql("LOCK actuals IN SHARE MODE")
        waiting = sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = to_regclass(:name)")
        with engine.begin() as other:
            other.exec_driver_sql("LOCK forecasts")
            second = api.trigger(names[0])
            servers.wait_for(
                lambda: other.scalar(waiting, {"name": "forecasts"}) >= 2, 600, "the shards to start"
            )
            psutil.Process(api.tasks(second)["score_shard[1]"]["pid"]).kill()
        servers.wait_for(lambda: blocker.scalar(waiting, {"name": "actuals"}), 600, "publish to start")
        task = api.tasks(second)["publish"]
        [victim] = [
            worker
            for worker in workers
            if task["pid"] in [child.pid for child in psutil.Process(worker.pid).children(recursive=True)]
        ]
        servers.kill_tree(victim)
        assert blocker.scalar(sa.text("SELECT count(DISTINCT origin) FROM forecasts")) == 1
    assert api.ended(second) == "success"
    assert {name for name, task in api.tasks(second).items() if task["try_number"] > 1} == {
        "score_shard[1]",
        "publish",
    }

    alone = Project(tmp_path_factory.mktemp("alone")).configure(expand=project.settings["expand"]).write(ROWS)
    list(replay(alone.job, "2024-04-28", "2024-04-29"))
    page = api.client.get(f"{api.url}/forecast-monitor/jobs/{names[0]}").text
    assert "The forecast from 2024-04-29 is out" in page
    project.configure(store=store_url)
    assert project.table("runs").status.tolist() == ["published"] * 2
    assert project.table("forecasts").equals(alone.table("forecasts"))
    secret = (folder / "secrets/store").read_text()
    assert not [path for path in folder.rglob("*.log") if secret in path.read_text()]
