"""A store and a history of format 2 open and carry on, and get back the values that were dropped on a guess.

The job `sales` has a value of 9999 that was dropped as a code, and has since left its rolling file. The job `tills`
sums two files, of which the kiosk's rows were hidden as copies.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from tests.projects import Project, sales

STORED = Path(__file__).parent / "stored/format_2"
ROWS = sales(["a"], days=42)
ROWS.loc[10, "units"] = 9999.0


@pytest.fixture
def directory(tmp_path):
    with closing(sqlite3.connect(tmp_path / "forecasts.db")) as database:
        database.executescript((STORED / "store.sql").read_text().replace("/srv/jobs", str(tmp_path)))
    shutil.copytree(STORED / "artifacts", tmp_path / "forecasts.artifacts")
    for path in STORED.glob("*.csv"):
        shutil.copy(path, tmp_path)
    return tmp_path


@pytest.mark.parametrize("new_days", [0, 1])
def test_a_value_that_was_dropped_as_a_code_returns_with_the_next_run(directory, new_days):
    project = Project(directory).configure(horizon=2)
    assert project.table("actuals").value.tolist() == ROWS.units[:41].drop(10).tolist()
    if new_days:
        project.write(ROWS[-14:])
    project.run(search="never")
    assert project.table("actuals").value.tolist() == ROWS.units[: 41 + new_days].tolist()


def test_rows_that_were_hidden_on_a_guess_return_once_the_job_sets_overlap(directory):
    project = Project(directory, name="tills").configure(horizon=2, source={"aggregate": "sum"})
    expected = pd.concat(map(pd.read_csv, directory.glob("tills*.csv"))).groupby("date").units.sum()
    assert project.table("actuals").value.sum() < expected.sum()
    with pytest.raises(DataError, match=r"source\.overlap"):
        project.run(search="never")
    with pytest.raises(DataError, match=r"rewrites \d+ accepted actuals"):
        project.configure(source={"overlap": "add"}).run(search="never")
    project.run(search="never", accept=["history_change"])
    assert project.table("actuals").value.tolist() == expected.tolist()
