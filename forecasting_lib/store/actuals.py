"""Keeping `actuals` and `series` equal to a panel, by writing only the periods that differ."""

import json
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from forecasting_lib.panel import Panel, id_hashes
from forecasting_lib.store import bulk
from forecasting_lib.store.database import Session

_CELLS_AT_ONCE = 250_000  # which stay in the processor's cache
_TIMES_AT_ONCE = 500
_KEY_COLUMNS = 4
FIRST, LAST = "\0first", "\0last"  # names that no attribute has
_JSON = json.JSONEncoder(ensure_ascii=False)


def _batches(series: int, periods: int) -> list[slice]:
    count = max(1, _CELLS_AT_ONCE // max(periods, 1))
    return [slice(start, start + count) for start in range(0, series, count)]


def checksums(panel: Panel) -> pd.Series:
    """By period. It changes with any of the period's actuals, and not with series that have none in it."""
    names, total = id_hashes(panel.ids), np.zeros(panel.length, np.uint64)
    for part in _batches(*panel.values.shape):
        values = np.ascontiguousarray(panel.values[part], np.float64)
        mixed = pd.util.hash_array((values.view(np.uint64) ^ names[part, None]).ravel()).reshape(values.shape)
        if panel.excluded is not None:
            mixed += panel.excluded[part] * names[part, None]
        total += mixed.sum(axis=0, where=np.isfinite(values))
    return pd.Series(total.view(np.int64), panel.times[: panel.length])


def added_up(parts: Sequence[pd.Series]) -> pd.Series:
    """The checksums of several shards' series together."""
    joined = pd.concat(parts)
    places, times = pd.factorize(joined.index, sort=True)
    sums = np.zeros(len(times), np.int64)
    np.add.at(sums, places, joined.to_numpy())  # they wrap around, as in `checksums`
    return pd.Series(sums, times)


def write_actuals(
    session: Session,
    panels: Callable[[pd.Timestamp], Iterable[Panel]],
    wanted: pd.Series,
    version: int,
    end: pd.Timestamp,
    intraday: bool,
) -> None:
    """Show the shards of this version of the history, which ends at `end`. Call this before `write_series`.

    `panels` gives them, from at least a certain period on, and `wanted` has their checksums, up to their origin.
    Periods between that and `end` stay. If the table has seen a later version, only the periods after its last are
    written, so that a slow run cannot undo a correction.
    """
    jobs = session["jobs"].c
    is_current = session.update("jobs", {"history_version": version}, jobs.history_version <= version)
    stored = session.frame(session.select("actual_checksums", "time", "checksum"))
    have = pd.Series(stored.checksum.to_numpy(np.int64), pd.DatetimeIndex(stored.time.map(pd.Timestamp)))
    right = have.index.isin(wanted.index) & (have == wanted.reindex(have.index, fill_value=0))
    wrong = stored.time[
        (~right & ((have.index <= wanted.index[-1]) | (have.index > end))).to_numpy()
    ].tolist()
    lacking = ~wanted.index.isin(have.index[right])
    if not is_current:
        wrong, lacking = [], ~(wanted.index <= have.index.max())
    actuals, series = session["actuals"], session.select("series", "series_id")
    for start in range(0, len(wrong), _TIMES_AT_ONCE):
        times = wrong[start : start + _TIMES_AT_ONCE]
        session.delete("actuals", actuals.c.series_id.in_(series), actuals.c.time.in_(times))
        session.delete("actual_checksums", session["actual_checksums"].c.time.in_(times))
    for panel in panels(wanted.index[lacking][0]) if lacking.any() else ():
        periods = panel.times[: panel.length].isin(wanted.index[lacking])
        _insert_periods(session, panel, np.flatnonzero(periods))
    bulk.insert(
        session,
        "actual_checksums",
        wanted[lacking].rename_axis("time").reset_index(name="checksum"),
        intraday,
    )


def _insert_periods(session: Session, panel: Panel, periods: np.ndarray) -> None:
    for part in _batches(len(panel.ids), len(periods)):
        values = panel.values[part][:, periods]
        row, column = np.nonzero(np.isfinite(values))
        ids, times = pd.Categorical.from_codes(row, panel.ids[part]), panel.times[periods[column]]
        rows = pd.DataFrame({"series_id": ids, "time": times, "value": values[row, column]})
        if panel.excluded is not None:
            rows["excluded"] = panel.excluded[part][:, periods][row, column]
        bulk.insert(session, "actuals", rows, panel.periods.intraday)


def described(panel: Panel) -> pd.DataFrame:
    """For `write_series`, by series id: its attributes, and the times of its first and its last actual."""
    times = {FIRST: panel.times[panel.starts], LAST: panel.times[panel.length - 1 - panel.idle]}
    return panel.attributes.assign(**times)


def write_series(
    session: Session,
    series: pd.DataFrame,
    keys: tuple[str, ...],
    state: np.ndarray,
    intraday: bool,
    *,
    newest: bool,
) -> None:
    """`series` is as `described` gives it. An older origin only adds the series that are not there yet."""
    attributes = series.drop(columns=[FIRST, LAST])
    names, cells = list(attributes), attributes.astype(object).where(attributes.notna(), None).to_numpy()
    rows = pd.DataFrame(
        {
            "series_id": series.index,
            **{f"key_{n}": series[name].array for n, name in enumerate(keys[:_KEY_COLUMNS], 1)},
            "attributes": [_JSON.encode(dict(zip(names, row, strict=True))) for row in cells.tolist()],
            "state": state,
            "first_time": series[FIRST].array,
            "last_time": series[LAST].array,
        }
    )
    if newest:
        session.delete("series")
    else:
        rows = rows[
            ~rows.series_id.isin(bulk.fetch(session, session.select("series", "series_id")).series_id)
        ]
    bulk.insert(session, "series", rows, intraday)
