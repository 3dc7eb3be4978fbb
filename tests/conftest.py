import gc
import sys

import pytest

from forecasting_lib.cli import main
from tests import servers
from tests.projects import POSTGRES, Project

gc.set_threshold(100_000)  # as the command line does: Airflow and Great Expectations make collections slow


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory, monkeypatch):
    """Where jobs note their places. The tests' jobs share a name, and must not be taken for one that moved."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def forecast(monkeypatch, capsys, tmp_path):
    """Runs the command in the project's folder. Gives what it printed, or with `fails`, its one-line error."""
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False):
        monkeypatch.setattr(sys, "argv", ["forecast", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        assert bool(ended.value.code) == fails, ended.value.code
        printed = capsys.readouterr().out
        return ended.value.code if fails else printed

    return run


@pytest.fixture
def postgres():
    """The URL of an empty database."""
    if not POSTGRES:
        pytest.skip("FORECAST_TEST_POSTGRES is not set")
    with servers.new_database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def anywhere(request, tmp_path):
    """A project on each kind of store."""
    return (
        Project(tmp_path)
        if request.param == "sqlite"
        else Project(tmp_path, request.getfixturevalue("postgres"))
    )
