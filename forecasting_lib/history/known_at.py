"""Which version of a future covariate each origin's run knew, by `known_at`."""

from datetime import datetime

import numpy as np
import pandas as pd
from croniter import CroniterBadDateError, croniter

from forecasting_lib.config import Job
from forecasting_lib.panel import Revisions
from forecasting_lib.periods import DAY, Periods

_INSTANT = pd.Timedelta(microseconds=1)


def run_delay(job: Job, periods: Periods, origin: pd.Timestamp) -> pd.Timedelta:
    """How long after the end of its origin a run is due: the data's delay, and then the wait for the schedule."""
    end, delay = periods.end(origin), pd.Timedelta(hours=job.data_delay_hours)
    if not isinstance(job.schedule, str):
        return delay
    earliest = (end + delay - pd.Timedelta(seconds=1)).tz_convert(job.timezone).to_pydatetime()
    try:
        due = pd.Timestamp(croniter(job.schedule, earliest).get_next(datetime))
    except CroniterBadDateError:  # a schedule that never comes
        return delay
    # If the next run on the schedule has a later origin, this one is not on the schedule.
    return due - end if due < periods.end(periods.shift(origin, 1)) + delay else delay


def first_origins(job: Job, periods: Periods, origins: pd.DatetimeIndex, known_at: pd.Series) -> np.ndarray:
    """For each row, the position of the first origin whose run knew it; `len(origins)` if none did."""
    codes, issued = pd.factorize(pd.DatetimeIndex(known_at))
    delay = run_delay(job, periods, origins[-1])
    if periods.intraday:
        ends = origins + periods.length
    else:
        ends = pd.DatetimeIndex([periods.end(origin) for origin in origins]).tz_convert(None)
        local = issued.tz_localize("UTC").tz_convert(job.timezone).tz_localize(None)
        # A date without a time may mean any moment of its day, so it counts as the last.
        issued = issued.where(local != local.normalize(), issued + DAY - _INSTANT)
    return np.append((ends + delay).searchsorted(issued, side="right"), len(origins))[codes]


def revisions_of(
    versions: pd.DataFrame, groups: np.ndarray, latest: np.ndarray, horizon: int, how: str
) -> Revisions | None:
    """None if every origin knew its horizon's `latest` values, which are series × times.

    `versions` has `group`, `time`, `origin` (the first that knew it) and `value`. `how` joins those of one period.
    """
    ahead = versions[versions.origin < versions.time]
    values = ahead.groupby(["group", "time", "origin"]).value.agg(how)
    group, time, origin = (values.index.get_level_values(level).to_numpy() for level in range(3))
    late = origin > np.maximum(time - horizon, 0)
    if not late.any():
        by_group = np.full((groups.max() + 1, latest.shape[1]), np.nan, latest.dtype)
        by_group[group, time] = values
        if (np.isnan(planned := by_group[groups]) | (planned == latest)).all():
            return None
    keys = Revisions.key(group, time, origin, latest.shape[1])
    return Revisions(groups, latest.shape[1], keys, values.to_numpy(np.float32))
