"""The package as others get it, in a clean environment outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.projects import ROOT, sales

pytestmark = pytest.mark.live
UV = Path(sys.executable).with_name("uv")
DAG_FILE = """\
from forecasting_lib.airflow import forecast_dag

forecast_dag("{job}")
"""


def test_a_wheel_without_airflow_and_then_a_git_url_with_it(tmp_path):
    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "PYTHONPATH": "",
    }

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    install = (UV, "pip", "install", "--python", "env", "--constraint", ROOT / "requirements.txt")
    run(UV, "build", "--wheel", ROOT, "--out-dir", "dist")
    run(UV, "venv", "--python", sys.executable, "env")
    run(*install, *tmp_path.glob("dist/*.whl"))
    assert not (tmp_path / "env/bin/airflow").exists()
    sales().to_csv(tmp_path / "sales.csv", index=False)
    run("env/bin/forecast", "init", "sales.csv")
    assert "Published 84 forecasts" in run("env/bin/forecast", "run", "sales.yaml", "--as-of", "2024-04-28")
    run("env/bin/forecast", "report", "sales.yaml", "--out", "page.html")

    run(*install, "--reinstall-package", "forecasting-lib", f"forecasting-lib[airflow] @ git+{ROOT.as_uri()}")
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags/sales.py").write_text(DAG_FILE.format(job=tmp_path / "sales.yaml"))
    run("env/bin/airflow", "db", "migrate")
    assert "forecast_monitor" in run("env/bin/airflow", "plugins", "--output", "json")
    assert "Summary of publish: Published 84" in run(
        "env/bin/airflow", "dags", "test", "sales", "--conf", '{"as_of": "2024-04-29"}'
    )
