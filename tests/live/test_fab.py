"""Rights to single DAGs, as the FAB auth manager grants them."""

import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests import servers
from tests.projects import ROOT, Project, sales

pytestmark = pytest.mark.live
AIRFLOW = Path(sys.executable).with_name("airflow")


def test_a_user_sees_only_the_jobs_of_their_own_dags(tmp_path):
    (tmp_path / "dags/jobs").mkdir(parents=True)
    shutil.copy(ROOT / "dags/forecasts.py", tmp_path / "dags")
    for name in ("mine", "theirs"):
        project = Project(tmp_path / "dags/jobs", name=name).write(sales([f"shop-of-{name}"], days=30))
        project.run(search="never", airflow_run_id="run")
    port, password = servers.free_port(), secrets.token_hex()
    environment = {
        "AIRFLOW_HOME": str(tmp_path),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__AUTH_MANAGER": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
    }
    for command in (
        "db migrate",
        "dags reserialize",
        "sync-perm --include-dags",
        "roles create analysts",
        "roles add-perms analysts --action can_read --resource DAG:mine",
        f"users create -u ann -f Ann -l Analyst -e ann@example.com -r analysts -p {password}",
    ):
        done = subprocess.run(
            [AIRFLOW, *command.split()], env=os.environ | environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr

    server = [AIRFLOW, "api-server", "--host", "127.0.0.1", "--port", str(port)]
    with servers.started(server, tmp_path / "log", environment):
        url, login = f"http://127.0.0.1:{port}", {"username": "ann", "password": password}
        token = servers.wait_for(
            lambda: httpx.post(f"{url}/auth/token", json=login).json()["access_token"], 240
        )
        client = httpx.Client(
            base_url=f"{url}/forecast-monitor", headers={"Authorization": f"Bearer {token}"}, timeout=120
        )
        overview = client.get("/").raise_for_status().text
        assert ("/dags/mine/" in overview, "theirs" in overview) == (True, False)
        for path in ("", "/runs/run", "/forecast.csv"):
            assert "shop-of-mine" in client.get(f"/jobs/mine{path}").raise_for_status().text
            assert client.get(f"/jobs/theirs{path}").status_code == 403
            assert httpx.get(f"{url}/forecast-monitor/jobs/mine{path}").status_code == 401
