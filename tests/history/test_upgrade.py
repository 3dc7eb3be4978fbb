"""What release 0.1.0 stored from a rolling source opens whole, and carries on."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from forecasting_lib.pipeline import undoing
from tests.projects import sales

STORED = Path(__file__).parent / "stored/format_1"
ROWS = sales(["a", "b"], days=62)
CORRECTED = ROWS.assign(units=ROWS.units.mask(ROWS.index == len(ROWS) - 10, 99.0))


@pytest.fixture
def old(project):
    with closing(sqlite3.connect(project.folder / "forecasts.db")) as database:
        database.executescript((STORED / "store.sql").read_text())
    shutil.copytree(STORED / "history", project.folder / "forecasts.artifacts/sales/history")
    for path in STORED.glob("*.csv"):
        shutil.copy(path, project.folder)
    return project.configure(horizon=2)


def values(rows):
    return rows.sort_values(["shop", "date"]).units.tolist()


def test_it_opens_before_any_run(old):
    assert (
        old.panel().values.ravel().tolist() == old.table("actuals").value.tolist() == values(CORRECTED[:-4])
    )
    assert len(undoing.versions(old.job)) == 1


@pytest.mark.parametrize("reload", [False, True])
@pytest.mark.parametrize("lost", [None, "forecasts.artifacts"])
def test_it_carries_on_with_its_correction(old, reload, lost):
    if lost:
        shutil.rmtree(old.folder / lost)
    old.write(ROWS[-20:]).run(search="never", reload=reload)
    assert old.table("actuals").value.tolist() == values(CORRECTED)
    assert len(old.published()) == 3
    undoing.restore(old.job, 1)
    assert old.table("actuals").value.tolist() == values(CORRECTED[:-4])


def test_without_its_store_it_does_not_start_afresh_in_silence(old):
    (old.folder / "forecasts.db").unlink()
    with pytest.raises(DataError, match="history of this job from the earlier release"):
        old.run()


def test_ids_that_were_stored_as_written_stay_one_series_with_their_new_rows(old):
    spelled = {"a": "101.0", "b": "New\xa0York"}
    for path in (old.folder / "forecasts.artifacts/sales/history").iterdir():
        rows = pd.read_parquet(path)
        rows.assign(**{":shop": rows[":shop"].cat.rename_categories(spelled)}).to_parquet(path)
    (old.folder / "sales_fix.csv").unlink()
    old.write(ROWS[-8:].replace({"shop": spelled})).run(search="never")
    actuals = old.table("actuals")
    assert actuals.series_id.value_counts().to_dict() == {"101": 62, "New York": 62}
    assert actuals.value.tolist() == values(CORRECTED)
