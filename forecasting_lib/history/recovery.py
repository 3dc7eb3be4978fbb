"""Building a history from something other than a complete set of parts: format 1, or the store's tables."""

from contextlib import suppress

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.history.folder import load_ledger
from forecasting_lib.history.merging import among, concat, constant, row_keys
from forecasting_lib.history.parts import DamagedHistory, Selection, read_rows
from forecasting_lib.history.versions import (
    HISTORY_FORMAT,
    RECOVERED,
    ROLLED_OFF,
    TAKEN_BACK,
    Feed,
    History,
    Manifest,
    Part,
    counts,
    has,
)
from forecasting_lib.reading.cells import read_ids
from forecasting_lib.reading.parsing import field


def _make_ledger(manifest: Manifest, rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` as a ledger. They are rolled off until the next read shows which the source still holds."""
    # Format 1 stored ids as written, and they must match the normalized ids of later reads.
    keys = [name for name in map(field, manifest.shape["columns"]["series"]) if name in rows]
    rows = rows.assign(**{name: read_ids(rows[name]) for name in keys})
    version = np.int32(manifest.version + 1)
    return rows.assign(id=np.arange(len(rows)), lineage=rows.file, version=version, state=ROLLED_OFF)


def _make_version(manifest: Manifest, feeds: list[Feed], ledgers: list[pd.DataFrame], note: str) -> History:
    actual_count = int(ledgers[0].value[counts(ledgers[0])].count())
    fields = {"format": HISTORY_FORMAT, "version": manifest.version + 1, "note": note, "feeds": feeds}
    fields |= {"changes": {"added": actual_count}, "actuals": actual_count}
    return History(manifest.model_copy(update=fields), ledgers, is_new=True)


def convert_format_1(job: Job, manifest: Manifest) -> History:
    """Return a new version from a format 1 history, which stored only the rows that counted."""

    def strip_query(name: str) -> str:
        """Format 1 included a URL's query in the file name."""
        return name.partition("?")[0] if (job.source.path or "").startswith("http") else name

    feeds, ledgers = [], []
    for feed in manifest.model_copy(deep=True).feeds:
        rows = read_rows(job, [feed.parts[0].rows or ""])
        rows["file"] = rows.file.map(strip_query).astype("category")
        versions = {strip_query(name): version for name, version in feed.versions.items()}
        lineages = {name: name for name in rows.file.cat.categories}
        feeds.append(Feed(conventions=feed.conventions, versions=versions, lineages=lineages))
        ledgers.append(_make_ledger(manifest, rows))
    return _make_version(manifest, feeds, ledgers, "the history as the earlier release kept it")


def _convert_actuals(
    job: Job, manifest: Manifest, actuals: pd.DataFrame, attributes: pd.DataFrame
) -> pd.DataFrame:
    periods, roles = manifest.periods(job), manifest.shape["columns"]
    codes, times = pd.factorize(actuals.time)
    times = pd.DatetimeIndex(list(map(pd.Timestamp, times)))
    if manifest.shape["aggregate"]:  # a period whose rows stop at its start would be treated as incomplete
        zone = "UTC" if periods.intraday else job.timezone
        ends = times.map(lambda time: periods.end(time).tz_convert(zone).tz_localize(None))
        times = ends - pd.Timedelta(seconds=1)
    rows = pd.DataFrame(
        {"time": times.as_unit("us")[codes], "line": np.int32(0), "value": actuals.value.to_numpy(float)}
    )
    series = attributes.index.get_indexer(actuals.series_id)
    for name in attributes.columns.intersection([*roles["series"], *roles["static"]]):
        column = attributes[name].infer_objects()
        column = column if column.dtype.kind in "fi" else column.astype("category")
        rows[field(name)] = column.array.take(series)
    return _make_ledger(manifest, rows.assign(file=constant(RECOVERED, len(rows))))


def _is_readable(job: Job, part: Part) -> bool:
    try:
        for name in filter(None, [part.rows, part.states]):
            read_rows(job, [name], Selection(with_bucket=True))
    except DamagedHistory:
        return False
    return True


def _merge_readable_parts(
    job: Job, manifest: Manifest, recovered: pd.DataFrame, published_version: int
) -> pd.DataFrame:
    """Return the `recovered` actuals with the rows of the readable parts, wherever those are complete or newer."""
    feed, periods = manifest.feeds[0], manifest.periods(job)
    damaged = [part for part in feed.parts if not _is_readable(job, part)]
    readable = [part for part in feed.parts if part not in damaged]
    if not any(part.rows for part in readable):
        return recovered
    rows = load_ledger(job, feed.model_copy(update={"parts": readable}))
    rows = concat([recovered, rows[~has(rows, TAKEN_BACK)]])
    is_recovered = np.arange(len(rows)) < len(recovered)
    labels = periods.label(pd.DatetimeIndex(rows.time))
    selected = np.ones(len(rows), bool)  # by period: the readable parts take precedence over the store
    for part in damaged:
        first, last = periods.label(pd.DatetimeIndex(part.span or [labels.min(), labels.max()]))
        selected &= (labels < first) | (labels > last)
    selected |= labels > labels[is_recovered].max()
    if manifest.shape["aggregate"] is None:  # a single row is the whole actual, so a correction stands alone
        selected |= (rows.version.to_numpy() > published_version) & counts(rows)
    selected &= ~is_recovered
    series = list(map(field, manifest.shape["columns"]["series"]))
    cells = row_keys(rows[series].assign(period=labels), [*series, "period"])
    rows = rows[selected | (is_recovered & ~among(cells, cells[selected & rows.value.notna().to_numpy()]))]
    return rows.reset_index(drop=True).assign(id=np.arange(len(rows)))


def rebuild_history(
    job: Job, manifest: Manifest, actuals: pd.DataFrame, attributes: pd.DataFrame, published_version: int
) -> History:
    """Return a new version of a damaged history, from the store's tables and the parts that are still readable.

    Parameters
    ----------
    actuals
        The store's table, which shows the history as of `published_version`. Later versions passed validation,
        but were never published.
    attributes
        The key and static columns, by series id.
    """
    manifest, ledger = manifest.model_copy(deep=True), _convert_actuals(job, manifest, actuals, attributes)
    old_feed = manifest.feeds[0]
    feed = Feed(conventions=old_feed.conventions, versions=old_feed.versions)
    feeds, ledgers = [feed], [ledger]
    if manifest.format == HISTORY_FORMAT:
        ledgers[0] = _merge_readable_parts(job, manifest, ledger, published_version)
        feed.lineages, feed.itemised = old_feed.lineages, old_feed.itemised
        for future_feed in manifest.feeds[1:]:
            with suppress(DamagedHistory):
                ledgers.append(load_ledger(job, future_feed))
                feeds.append(future_feed)
    return _make_version(manifest, feeds, ledgers, RECOVERED)
