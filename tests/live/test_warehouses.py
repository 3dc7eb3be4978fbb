"""The real hooks of Snowflake and BigQuery, in an environment of their own: they need older libraries."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.projects import ROOT

pytestmark = pytest.mark.live
UV = Path(sys.executable).with_name("uv")
PROVIDERS = ["apache-airflow-providers-snowflake==6.20.0", "apache-airflow-providers-google==22.8.0"]


def test_the_hooks_hand_their_credentials_to_the_drivers(tmp_path):
    environment = os.environ | {"AIRFLOW_HOME": str(tmp_path), "PYTHONPATH": "", "NO_GCE_CHECK": "true"}
    for command in (
        [UV, "venv", "--python", sys.executable, "env"],
        [UV, "pip", "install", "--python", "env", f"{ROOT}[airflow]", *PROVIDERS, "pytest"],
        ["env/bin/pytest", "--noconftest", "-p", "no:cacheprovider", ROOT / "tests/live/warehouses.py"],
    ):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
