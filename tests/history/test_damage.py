"""Deliveries that are whole as files, and still not to be believed."""

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.history.updating import update
from tests.projects import sales

ROWS = sales(days=400, start="2023-01-01")
RECENT = ROWS[-42:]


@pytest.mark.parametrize(
    ("damage", "doubt"),
    [
        ({"units": np.nan}, "sales.csv lacks 39 of the 39 rows"),
        ({"date": RECENT.date - pd.DateOffset(years=1)}, "from 2024-01-21 on, but now ends on 2023-02-04"),
    ],
)
def test_a_rolling_file_without_values_or_with_last_years_dates_is_doubted(project, damage, doubt):
    history = None
    for rows in (ROWS[:-6], ROWS[-45:-3]):
        history = update(project.write(rows).job, history)
        assert history.doubts == []
    assert doubt in update(project.write(RECENT.assign(**damage)).job, history).doubts[0]
