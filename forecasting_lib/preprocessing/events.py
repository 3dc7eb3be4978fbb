"""Periods for which the job's holidays or a known-future covariate explain an extreme value."""

from collections.abc import Iterator

import numpy as np

from forecasting_lib.config import Settings
from forecasting_lib.errors import DataError
from forecasting_lib.features.calendar import Calendar
from forecasting_lib.panel import Panel

# A covariate value marks an event if the series has it, or a more extreme one, in less than this share of periods.
_RARE_FLAG_SHARE = 0.3
_RARE_NUMBER_SHARE = 0.05


def iterate_regions(panel: Panel, settings: Settings) -> Iterator[tuple[str | None, np.ndarray]]:
    """Yield each holiday region, or None, with the indices of its series."""
    if settings.holidays is None or isinstance(settings.holidays, str):
        yield settings.holidays, np.arange(len(panel.ids))
        return
    regions = panel.attributes[settings.holidays.column]
    for region, series in regions.groupby(regions.astype(object).fillna("").to_numpy()).indices.items():
        yield str(region) or None, series


def iterate_calendars(panel: Panel, settings: Settings) -> Iterator[tuple[Calendar, np.ndarray]]:
    """Yield the calendar of each holiday region, with the indices of its series."""
    for region, series in iterate_regions(panel, settings):
        try:
            yield Calendar.of(panel, region), series
        except ValueError as error:
            if isinstance(settings.holidays, str):
                raise
            raise DataError(f"Series {panel.ids[series[0]]!r}: {error}") from None


def count_holidays(panel: Panel, settings: Settings) -> np.ndarray:
    """Return series × times: the number of holidays of the series' region in each period."""
    counts = np.zeros((len(panel.ids), len(panel.times)), np.int8)
    if settings.holidays:
        for calendar, series in iterate_calendars(panel, settings):
            if calendar.holidays is not None:
                counts[series] = calendar.holidays
    return counts


def find_covariate_events(panel: Panel) -> np.ndarray:
    """Return series × periods up to the origin: whether a known-future covariate has a rare value."""
    is_event = np.zeros(panel.values.shape, bool)
    for name, known in panel.known.items():
        for series, values in enumerate(known[:, : panel.length]):
            is_given = np.isfinite(values)
            _, codes, counts = np.unique(values[is_given], return_inverse=True, return_counts=True)
            if name in panel.labels or len(counts) <= 2:
                is_rare = counts < _RARE_FLAG_SHARE * panel.counts[series]
            else:
                tail_counts = np.minimum(counts.cumsum(), counts[::-1].cumsum()[::-1])
                is_rare = tail_counts < _RARE_NUMBER_SHARE * len(codes)
            is_event[series, is_given] |= is_rare[codes]
    return is_event
