"""Bringing a job's history up to date with its sources."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError, DataError
from forecasting_lib.history import folder
from forecasting_lib.history.feeds import CONTEXT, FeedUpdate
from forecasting_lib.history.merging import concat
from forecasting_lib.history.parts import EVERYTHING, Selection, span_of
from forecasting_lib.history.reads import Read
from forecasting_lib.history.revisions import revisions
from forecasting_lib.history.versions import Feed, History, Manifest, counts, empty_ledger
from forecasting_lib.limits import rows_with_room
from forecasting_lib.periods import DAY
from forecasting_lib.reading.parsing import Parser, field

_STRAY_AFTER = np.timedelta64(15 * 365, "D")
_NAMED_FILES = 3


def _shape(job: Job) -> dict[str, Any]:
    """The settings that say what a kept row means."""
    shape = job.model_dump(mode="json", include={"columns", "timezone", "weeks_dated_by", "expand"})
    return shape | job.source.model_dump(include={"layout", "aggregate"})


def differences(job: Job, manifest: Manifest) -> list[str]:
    """The job's settings under which that version's rows would mean something else. Covariates are not among them."""
    shape, stored = _shape(job), manifest.periods(job)
    changed = [key for key in shape if key != "columns" and shape[key] != manifest.shape.get(key)]
    changed += [
        f"columns.{key}"
        for key in ("time", "target", "series")
        if shape["columns"][key] != manifest.shape["columns"][key]
    ]
    changed += ["frequency"] * bool(job.frequency and not stored.is_named_by(job.frequency))
    for source, feed in zip((job.source, job.future_source), manifest.feeds, strict=False):
        for key in ("date_order", "decimal"):
            given, settled = getattr(source, key, None), getattr(feed.conventions, key)
            changed += [f"source.{key}"] * bool(given and settled and given != settled)
    return changed


def update(
    job: Job,
    accepted: History | None,
    *,
    reload: bool = False,
    frames: Sequence[pd.DataFrame] = (),
    may_write: bool = False,
) -> History:
    """The accepted history with what is new at the sources, or in `frames` in their place.

    With `may_write`, a large one is worked on a piece at a time, and each piece is saved as a draft. Then `accepted`
    may be partial, and the result has the ledgers of `folder.load_sample`.
    """
    changed = differences(job, accepted.manifest) if accepted else []
    if changed and not reload:
        raise ConfigError(
            f"{', '.join(changed)} changed since this job's history was read. Run it once with --reload "
            "(in Airflow, tick Reload) to begin a new history from the source, or give the job a new name."
        )
    history = _continuation(job, accepted, replaced=bool(changed))
    try:
        for place in range(len(history.ledgers)):
            _update_feed(job, history, place, reload, frames[place] if frames else None, may_write)
    except Exception:
        folder.discard(job, history.drafts)
        raise
    if history.partial:
        folder.save(job, history)
        history.ledgers.clear()
        sample = folder.load_sample(job, history.manifest)
        history = replace(history, ledgers=sample.ledgers, partial=sample.partial)
    for name in job.columns.known_future:
        if not any(field(name) in rows for rows in history.ledgers):
            raise DataError(f"Neither source has the column {name!r}.")
    if accepted and changed:
        _doubt_a_shorter_history(job, accepted, history)
    history.manifest.version += history.is_new
    return history


def _continuation(job: Job, accepted: History | None, *, replaced: bool) -> History:
    """A copy to work on, with a feed for each of the job's sources."""
    history = History(Manifest(shape={}, feeds=[]), [], replaced=replaced)
    if accepted and not replaced:
        history = History(accepted.manifest.model_copy(deep=True), list(accepted.ledgers), accepted.partial)
    manifest, count = history.manifest, 1 + bool(job.future_source)
    if accepted:
        manifest.version, history.warnings = accepted.manifest.version, list(accepted.warnings)
    plans_changed = manifest.shape.get("columns", {}).get("known_at") != job.columns.known_at
    kept = min(len(manifest.feeds), 1 if plans_changed else count)
    history.is_new = kept != len(manifest.feeds)
    manifest.feeds = [*manifest.feeds[:kept], *(Feed() for _ in range(kept, count))]
    history.ledgers = [*history.ledgers[:kept], *(empty_ledger() for _ in range(kept, count))]
    manifest.shape = _shape(job)
    return history


def _update_feed(
    job: Job, history: History, place: int, reload: bool, frame: pd.DataFrame | None, may_write: bool
) -> None:
    manifest, feed = history.manifest, history.manifest.feeds[place]

    def known_series() -> pd.DataFrame:
        ledger = history.ledgers[place]
        keys = ledger.filter(map(field, job.columns.series))
        return folder.series_in(job, feed) if history.partial else keys[counts(ledger)]

    parser = Parser(job, feed.conventions, future=place > 0)
    # Half, since the file that reaches this many is still read whole.
    most_rows = rows_with_room(folder.ROWS_AT_ONCE) / 2 if may_write else inf
    read = Read(
        parser,
        manifest,
        feed,
        history.ledgers[place],
        known_series,
        most_rows,
    )
    if not read.fetch(reload, frame):
        return
    read.ledger, tally = read.ledger[:0], _Tally(manifest.actuals)
    while True:
        if history.partial:
            history.ledgers[place] = folder.load_ledger(job, feed, _within_reach(read))
        _deliver(history, place, read, tally)
        if may_write and (
            history.partial or read.pending or len(history.ledgers[place]) > folder.ROWS_AT_ONCE
        ):
            folder.save(job, history)
            history.ledgers[place], history.partial = history.ledgers[place][:0].copy(), True
        if not read.fetch_more():
            return


def _within_reach(read: Read) -> Selection:
    """The ledger's rows that what has been read can change, or must be compared with."""
    feed, layout, tables = read.feed, read.layout, [rows for rows in read.tables.values() if len(rows)]
    # Enough to reach both ends of a row's period, though months differ in length; and yet not the day before.
    length = layout.periods.length
    margin = length * (CONTEXT + 2 if layout.summed else 1 if length <= DAY else 2) - pd.Timedelta(
        microseconds=1
    )
    if read.since:
        return Selection(start=datetime.combine(read.since, datetime.min.time()) - margin - DAY)
    gone = feed.lineages.keys() - set(read.present)
    lineages = {feed.lineages[name] for name in feed.lineages.keys() & {*read.tables, *gone}}
    if lineages - feed.spans.keys() or not (tables or lineages):
        return EVERYTHING
    spans = [*map(span_of, tables), *(feed.spans[lineage] for lineage in lineages)]
    context = length * (CONTEXT if lineages else 0)
    start, end = min(span[0] for span in spans) - margin - context, max(span[1] for span in spans) + margin
    if lineages or layout.summed:
        return Selection(start=start, end=end)
    keys = {
        name: [None, *{key for rows in tables if name in rows for key in rows[name].cat.categories.tolist()}]
        for name in layout.series
    }
    return Selection(start=start, end=end, keys=keys)


@dataclass
class _Tally:
    """What the deliveries of one read have brought so far."""

    accepted: int  # the actuals before the read
    files: list[str] = dataclasses.field(default_factory=list)
    changes: Counter[str] = dataclasses.field(default_factory=Counter)
    rows_read: int = 0
    rows_added: int = 0


def _deliver(history: History, place: int, read: Read, tally: _Tally) -> None:
    """Apply the files that have just been read to the ledger."""
    manifest, ledger, feed, before = history.manifest, history.ledgers[place], read.feed, read.before
    tally.files += read.tables
    work = FeedUpdate(read.parser, feed, ledger, read.layout, manifest.version + 1)
    changed = work.regroup(read.present, read.tables)
    read.also({name for files in changed.values() for name in files})
    held = work.held_by(list(changed), read.first_time, read.since)
    for lineage, files in changed.items():
        tables = [read.tables.pop(name) for name in files]
        work.deliver(lineage, held.get(lineage, np.empty(0, int)), tables, torn=bool(read.torn & set(files)))
    work.take_over_recovered_periods()
    history.ledgers[place], touched = work.conclude(
        resolve_all=feed.read_with != before.read_with and bool(before.parts or not history.partial)
    )
    if not len(touched) and feed.lineages == before.lineages and feed.read_with == before.read_with:
        return
    history.is_new = True
    history.restated[place] = ledger.id.to_numpy()[touched[touched < len(ledger)]]
    if place == 0:
        history.doubts += work.doubts
        _describe(history, work, ledger, touched, tally)


def _describe(
    history: History, work: FeedUpdate, before: pd.DataFrame, touched: np.ndarray, tally: _Tally
) -> None:
    """Note what the main source's deliveries changed, and which rows must pass validation again."""
    manifest, ledger, periods = history.manifest, history.ledgers[0], work.layout.periods
    changes, revised = revisions(
        before, ledger, touched, work.layout, work.parser.source.aggregate, tally.accepted
    )
    tally.changes.update(changes)
    tally.rows_read += work.rows_read
    tally.rows_added += len(ledger) - len(before)
    more = f" and {len(tally.files) - _NAMED_FILES:,} more" * (len(tally.files) > _NAMED_FILES)
    manifest.note = ", ".join(tally.files[:_NAMED_FILES]) + more or "files left the source"
    manifest.changes = dict(tally.changes)
    manifest.actuals += _actuals_in(ledger) - _actuals_in(before)
    history.repeated = 1 - tally.rows_added / max(tally.rows_read, 1)
    if tally.accepted:
        history.revised = concat([history.revised, revised])
    refuse_stray_times(ledger.loc[counts(ledger), ["time", "file", "line"]])
    if manifest.checked and len(fresh := touched[counts(ledger)[touched]]):
        was_there = np.r_[counts(before), np.zeros(len(ledger) - len(before), bool)][fresh]
        if len(times := ledger.time.to_numpy()[fresh[~was_there]]):
            unchanged = periods.shift(periods.containing(pd.Timestamp(times.min())), -1)
            manifest.checked = str(min(unchanged, pd.Timestamp(manifest.checked)))


def _actuals_in(ledger: pd.DataFrame) -> int:
    return int(np.count_nonzero(counts(ledger) & ledger.value.notna().to_numpy())) if len(ledger) else 0


def _doubt_a_shorter_history(job: Job, old: History, new: History) -> None:
    periods = new.manifest.periods(job)
    first, was = (history.rows.time[history.rows.value.notna()].min() for history in (new, old))
    if first > was + 2 * max(periods.length, pd.Timedelta(days=1)):
        new.doubts.append(
            f"The source begins on {periods.text(first)}, but the history under the job's former settings on "
            f"{periods.text(was)}. Its {np.count_nonzero(old.rows.time < first):,} earlier rows would stay only in "
            f"version {old.manifest.version}."
        )


def refuse_stray_times(rows: pd.DataFrame, others: Sequence[pd.Timestamp] | pd.DatetimeIndex = ()) -> None:
    """One of the rows' times that lies decades from all the rest, and from the `others`, is a mistyped year."""
    if not len(own := rows.time.to_numpy()):
        return
    ends = np.r_[own.min(), own.max(), np.array(others, own.dtype)]
    if np.ptp(ends) <= _STRAY_AFTER or len(times := np.union1d(pd.unique(own), ends)) <= 10:
        return
    far = max(3 * (times[-2] - times[1]), _STRAY_AFTER)
    for stray, gap in ((times[0], times[1] - times[0]), (times[-1], times[-1] - times[-2])):
        for _, row in rows[(own == stray) & (gap > far)].head(1).iterrows():
            raise DataError(
                f"{row.file}: line {row.line} is dated {row.time.date()}, decades from all the others."
            )
