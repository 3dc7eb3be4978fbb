"""The actuals that a job says are not demand: by `exclude`, and by `columns.available`."""

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.periods import Periods, parse_time
from forecasting_lib.reading.cells import read_labels

_NO = ("0", "0.0", "false", "f", "no", "n")
# A period that sums finer rows is not demand if more than this share of them were unavailable.
UNAVAILABLE_SHARE = 0.2


def unavailable(cells: pd.Series) -> np.ndarray:
    """By row: 1 where the cell says so, and 0 where it says otherwise or nothing."""
    said = cells.isin(_NO) if cells.dtype == "category" else cells == 0
    return said.to_numpy(np.float32)


def listed(job: Job, periods: Periods, times: pd.DatetimeIndex, attributes: pd.DataFrame) -> np.ndarray:
    """Series × `times`. An entry's dates are local, and both of its ends are included."""
    excluded = np.zeros((len(attributes), len(times)), bool)
    for entry in job.exclude:
        first, last = (_local(parse_time(text), periods) for text in (entry.first, entry.last or entry.first))
        if periods.intraday:
            is_date = ":" not in (entry.last or entry.first)
            local = periods.local(times)
            during = (local >= first) & ((local.normalize() if is_date else local) <= last)
        else:
            during = (times >= periods.containing(first)) & (times <= periods.containing(last))
        chosen = np.ones(len(attributes), bool)
        for name, wanted in entry.where.items():
            chosen &= read_labels(attributes[name]).isin(wanted)
        excluded |= np.outer(chosen, during)
    return excluded


def _local(time: pd.Timestamp, periods: Periods) -> pd.Timestamp:
    return time.tz_convert(periods.timezone).tz_localize(None) if time.tzinfo else time
