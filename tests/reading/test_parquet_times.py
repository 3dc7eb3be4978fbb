"""Parquet's INT96 times, which Spark writes, are UTC instants."""

import numpy as np
import pandas as pd
import pytest

from tests.projects import one_series


def write_parquet(project, rows, *, int96=True, **options):
    rows.to_parquet(project.folder / "sales.parquet", use_deprecated_int96_timestamps=int96, **options)
    return project.configure(source={"path": "sales.parquet"})


@pytest.mark.parametrize("timezone", ["Europe/Madrid", "America/New_York"])
@pytest.mark.parametrize(
    ("frequency", "count"), [("D", 30), ("D", 400), ("B", 200), ("W-MON", 60), ("MS", 30)]
)
def test_local_midnights_keep_their_dates(project, timezone, frequency, count):
    rows = one_series(np.arange(count), freq=frequency)
    instants = rows.date.dt.tz_localize(timezone).dt.tz_convert(None)
    write_parquet(project.configure(timezone=timezone), rows.assign(date=instants), store_schema=False)
    panel = project.panel()
    assert panel.times[:count].tolist() == rows.date.tolist()
    np.testing.assert_array_equal(panel.values, [rows.units])


@pytest.mark.parametrize(("int96", "expected"), [(True, [0, 5]), (False, [5, 0])])
def test_only_int96_hours_are_converted_to_the_local_day(project, int96, expected):
    project.configure(timezone="Europe/Madrid", frequency="D", source={"aggregate": "sum"})
    rows = one_series(np.zeros(72), freq="h").set_index("date")
    rows.loc["2024-01-02 23:00", "units"] = 5
    assert write_parquet(project, rows, int96=int96).panel("2024-01-03").values[0, 1:].tolist() == expected


def test_utc_midnights_are_dates_in_any_time_zone(project):
    panel = write_parquet(project.configure(timezone="America/New_York"), one_series([1, 2, 3])).panel()
    assert (panel.origin, panel.values.tolist()) == (pd.Timestamp("2024-01-03"), [[1, 2, 3]])
