"""Whether the rows' times are on the job's calendar, and findings on those that were moved onto it."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from forecasting_lib import calendars
from forecasting_lib.errors import DataError, plural
from forecasting_lib.history.merging import copies
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.periods import DAY, Periods
from forecasting_lib.reading.frequency import infer_frequency
from forecasting_lib.validation.findings import Finding, make_finding

# One zone for each of the commonest rules of summer time.
_ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Helsinki", "America/New_York", "America/Chicago"),
    *("America/Denver", "America/Los_Angeles", "America/Mexico_City", "America/Santiago"),
    *("America/Sao_Paulo", "Australia/Sydney", "Pacific/Auckland"),
)
# Periods that people name, so that any day in one plainly stands for it.
_NAMED_PERIODS = ("W-", "SM", "MS", "ME", "BM", "2M", "3M", "4M", "6M", "12M", "Q", "Y")


def _list_distinct_times(grid: PanelBuilder) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
    """Return the distinct times of the rows up to the origin, sorted, and their periods. A date has no time of day."""
    times, labels = grid.history.times[1], grid.row_periods[1]
    seen = np.flatnonzero(labels <= grid.origin)
    seen = seen[np.argsort(times[seen])]
    times = times[seen] if grid.periods.intraday else times[seen].normalize()
    return times[~times.duplicated()], labels[seen][~times.duplicated()]


def _infer_fitting_frequency(times: pd.DatetimeIndex, grid: PanelBuilder) -> str | None:
    with suppress(DataError):
        periods = Periods.following(times, infer_frequency(times), grid.job.timezone)
        return periods.frequency if (periods.label(times) == times).all() else None
    return None


def check_off_grid(grid: PanelBuilder) -> Finding:
    """Fail if a time would be moved into a period that it does not unambiguously stand for."""
    (times, labels), periods = _list_distinct_times(grid), grid.periods
    if not (moved := times != labels).any():
        return make_finding("off_grid", "")
    is_fiscal = (
        len(times) > 5 and times.day_of_week.nunique() == 1 and (times[1:] - times[:-1]).min() >= 28 * DAY
    )
    fits = _infer_fitting_frequency(times, grid)
    # Rows for fiscal periods are not finer rows, whatever `aggregate` says, unless the job's periods are far longer.
    wrong_calendar = (
        is_fiscal and fits and calendars.is_fiscal(fits) and len(labels.unique()) > 0.9 * len(times)
    )
    is_named = periods.frequency.startswith(_NAMED_PERIODS) and not (fits and grid.has_repeats)
    if not wrong_calendar and (grid.job.source.aggregate or is_named):
        return make_finding("off_grid", "")
    count, first = int(moved.sum()), times[moved][0]
    row = grid.history.rows[grid.history.rows.time >= first].nsmallest(1, "time").iloc[0]
    written = str(periods.local(times[moved])[0].floor("s")).removesuffix(" 00:00:00")
    advice = (
        f"All of them fit `frequency: {fits}`: set that, and if the job has run before, run it once with --reload "
        "(in Airflow, tick Reload)."
        if fits
        else "Correct them."
    )
    if not wrong_calendar:
        advice += (
            " Or set source.aggregate to sum, mean or last, to count each row in the period that it falls in."
        )
    problem = (
        f"{count:,} of {len(times):,} times are not on the grid of frequency {periods.frequency}, first {written} "
        f"at {row.file} line {row.line}. {advice}"
    )
    return make_finding("off_grid", problem)


def report_times(grid: PanelBuilder) -> Iterator[Finding]:
    """Describe the times that were moved onto the grid, and the periods in which no row is expected."""
    (times, labels), periods = _list_distinct_times(grid), grid.periods
    if not grid.job.source.aggregate and (count := int((moved := times != labels).sum())):
        example = f"{periods.text(times[moved][-1])} as {periods.text(labels[moved][-1])}"
        message = f"Rows on {count:,} {plural('date', count)} are dated by their period, such as {example}."
        yield Finding("dates within periods", "info", True, count, message)
    conventions = grid.history.manifest.feeds[0].conventions
    if conventions.rounded and conventions.slots:
        step = pd.Timedelta(seconds=conventions.slots[0])
        unit = f"{step.days} {plural('day', step.days)}" if step.days else f"{step.seconds // 60} min"
        message = f"Times that are a little off their grid of {unit} go to the nearest slot."
        yield Finding("rounded times", "info", True, 1, message)
    if grid.origin in grid.ends_early:
        message = (
            f"The rows of {periods.text(grid.origin)} end earlier in the day than usual. "
            "If the export was incomplete, a later delivery corrects the actual."
        )
        yield Finding("early_end", "warning", False, 1, message)
    gaps, job = grid.expected_gaps, grid.job
    is_omitted = not grid.absent_is_zero and job.preprocessing.closures == "auto"
    if is_omitted and gaps is not None and (count := int(gaps[:, grid.length :].sum())):
        message = (
            f"Some hours, weekdays or holidays never have a row, so {count:,} {plural('forecast', count)} will be "
            "left out. Set source.absent to zero to publish them as 0, or to missing to forecast them."
        )
        yield Finding("closed periods", "info", True, count, message)


def find_clock_change_zones(grid: PanelBuilder) -> list[str]:
    """Return the zones whose clock change explains every hour for which a series has two rows."""
    if not grid.periods.intraday or grid.job.source.aggregate or not grid.has_repeats:
        return []
    rows = grid.history.rows
    counted = np.where(rows.value.notna() & (rows.time <= grid.origin), grid.cells + 1, 0)
    twice = grid.periods.local(pd.DatetimeIndex(rows.time[(counted > 0) & (copies(counted) > 1)].unique()))

    def is_ambiguous_in(zone: str) -> bool:
        return len(twice) > 0 and bool(twice.tz_localize(zone, "NaT", "shift_forward").isna().all())

    return [] if is_ambiguous_in(grid.job.timezone) else list(filter(is_ambiguous_in, _ZONES))


def advise_on_repeats(grid: PanelBuilder) -> str:
    """Return what to do about several values for one period."""
    if zones := find_clock_change_zones(grid):
        return f"only in the hour that comes twice when clocks go back: set timezone, such as {zones[0]}"
    if grid.has_repeats and check_off_grid(grid).blocks:
        return "its times are not on the grid"
    return "correct them, add the column that tells them apart to columns.series, or set source.aggregate"
