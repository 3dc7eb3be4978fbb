"""A real Airflow in this process, with a home of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.projects import ROOT, Project


@pytest.fixture(scope="session")
def airflow_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow")
    (home / "dags/jobs").mkdir(parents=True)
    shutil.copy(ROOT / "dags/forecasts.py", home / "dags")
    os.environ.update(
        AIRFLOW_HOME=str(home),
        AIRFLOW__CORE__LOAD_EXAMPLES="False",
        AIRFLOW__CORE__PLUGINS_FOLDER=str(ROOT / "plugins"),
        AIRFLOW__CORE__AUTH_MANAGER="tests.airflow.auth.PerDagAuthManager",
        PYTHONPATH=str(ROOT),
    )
    subprocess.run(
        [Path(sys.executable).with_name("airflow"), "db", "migrate"], check=True, capture_output=True
    )
    return home


@pytest.fixture
def jobs(airflow_home, request):
    """A project in the DAG folder, alone there, named after the test."""
    folder = airflow_home / "dags/jobs"
    shutil.rmtree(folder)
    folder.mkdir()
    return Project(folder, name=request.node.originalname[5:45]).configure(airflow={"retry_seconds": 0.01})


@pytest.fixture
def parse(airflow_home):
    """Parses the DAG folder and registers what it finds."""

    def parsed():
        from airflow.dag_processing.bundles.manager import DagBundlesManager
        from airflow.dag_processing.dagbag import BundleDagBag, sync_bag_to_db

        DagBundlesManager().sync_bundles_to_db()
        bag = BundleDagBag(
            airflow_home / "dags", bundle_path=airflow_home / "dags", bundle_name="dags-folder"
        )
        assert not bag.import_errors
        sync_bag_to_db(bag, "dags-folder", None)
        return bag.dags

    return parsed
