"""One read of a source: the rows of what has changed there, on the job's grid."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import inf

import numpy as np
import pandas as pd

from forecasting_lib.calendars import WEEKS_FROM_JANUARY_1
from forecasting_lib.config import Job
from forecasting_lib.errors import DataError
from forecasting_lib.history.deliveries import Layout
from forecasting_lib.history.lineages import is_part
from forecasting_lib.history.merging import among, concat, constant, copies, row_keys
from forecasting_lib.history.versions import Feed, Manifest
from forecasting_lib.periods import Periods, is_intraday
from forecasting_lib.reading.cells import Ambiguous
from forecasting_lib.reading.databases import find_earliest_change
from forecasting_lib.reading.frequency import infer_frequency
from forecasting_lib.reading.listing import SourceFile, list_files
from forecasting_lib.reading.parsing import Parser, field
from forecasting_lib.reading.sources import (
    DATABASE,
    Version,
    naming,
    read_database,
    read_files,
    source_identity,
)
from forecasting_lib.reading.tables import numbered
from forecasting_lib.reading.times import to_grid_time

# With more rows than this, the frequency is inferred from their distinct times alone, which is far quicker.
_MOST_ROWS_BY_SERIES = 500_000


@dataclass
class Read:
    """`fetch` brings `feed` up to date, and settles the manifest's periods if this is the first read.

    `ledger` may hold only some series, and `known_series` gives the keys of all. Once it has `most_rows`, it
    leaves the other files `pending` for `fetch_more`.
    """

    parser: Parser
    manifest: Manifest
    feed: Feed
    ledger: pd.DataFrame
    known_series: Callable[[], pd.DataFrame]
    most_rows: float = inf

    def __post_init__(self) -> None:
        self.before = self.feed.model_copy()
        self.present: list[str] = []  # the files that the source holds
        self.pending: list[SourceFile] = []
        self.tables: dict[str, pd.DataFrame] = {}  # the rows of those that were read
        self.since: date | None = None  # a database is complete only from here on
        self.torn: set[str] = set()  # the files that have lost their last line break

    def fetch(self, reload: bool, frame: pd.DataFrame | None) -> bool:
        """Read the source, or `frame` in its place. False if nothing has changed."""
        feed, source, before = self.feed, self.parser.source, self.before
        feed.read_with = _reading_settings(self.parser)
        if everything := reload or feed.read_with != before.read_with:
            feed.conventions.is_text = {}
        feed.conventions.date_order = source.date_order or feed.conventions.date_order
        feed.conventions.decimal = source.decimal or feed.conventions.decimal
        parsed = self._parsed(everything, frame)
        if parsed and not any(len(rows) for rows in parsed.values()):
            if (self.ledger.empty and not feed.parts) or (source.path and not self.parser.future):
                raise DataError(f"{', '.join(parsed)}: there is a header, but no rows.")
            return False
        if not parsed and set(self.present) == set(feed.lineages):
            return False
        if not self.manifest.frequency:
            _settle_periods(
                self.parser.job, self.manifest, list(parsed.values()), list(self._pending_times())
            )
        self._columns = {name for rows in parsed.values() or [self.ledger] for name in rows}
        self._take(parsed)
        return True

    def fetch_more(self) -> bool:
        """False if none of the pending files has changed."""
        parsed = self._read(self.pending, self._unchanged, self.most_rows) if self.pending else {}
        self._columns |= {name for rows in parsed.values() for name in rows}
        self._take(parsed)
        return bool(self.tables)

    def also(self, files: set[str]) -> None:
        """Read these files too, though they have not changed."""
        if unread := files - set(self.tables):
            parsed = self._read([file for file in self._files if file.name in unread], {}, inf)
            self.tables |= {name: self._prepared(name, rows) for name, rows in parsed.items()}

    def _pending_times(self) -> Iterator[pd.DataFrame]:
        """The first files alone may have too few dates to tell the frequency by, or misleading ones."""
        for file in self.pending:
            with suppress(Ambiguous):  # a later file may settle that, and else it is raised in its turn
                yield from map(_distinct_times, read_files(self.parser, {}, [file])[1].values())

    def _take(self, parsed: dict[str, pd.DataFrame]) -> None:
        feed, before = self.feed, self.before
        unterminated = {name for name, rows in parsed.items() if rows.attrs.get("unterminated")}
        self.torn = unterminated & (set(before.versions) - set(before.unterminated))
        feed.unterminated = sorted(
            unterminated | (set(feed.unterminated) & (set(self.present) - set(parsed)))
        )
        self.tables = {name: self._prepared(name, parsed.pop(name)) for name in list(parsed)}

    def _read(
        self, files: list[SourceFile], known: dict[str, Version], most_rows: float
    ) -> dict[str, pd.DataFrame]:
        versions, tables = read_files(self.parser, known, files, most_rows)
        self.feed.versions = dict(sorted((self.feed.versions | versions).items()))
        self.pending = [file for file in self.pending if file.name not in versions]
        return tables

    @property
    def layout(self) -> Layout:
        def present(names: list[str]) -> list[str]:
            return [name for name in names if name in self._columns]

        series = present([field(name) for name in self.parser.columns.series])
        return Layout(
            self.manifest.periods(self.parser.job),
            series,
            key=[*series, "time", *present(["known_at"])],
            content=present(["value", *map(field, self.parser.columns.covariates)]),
            summed=self.parser.source.aggregate in ("sum", "mean"),
            itemised=self.feed.itemised,
        )

    @property
    def first_time(self) -> pd.Timestamp:
        return min(
            (rows.time.min() for rows in self.tables.values() if len(rows)), default=pd.Timestamp("2200")
        )

    def _parsed(self, everything: bool, frame: pd.DataFrame | None) -> dict[str, pd.DataFrame]:
        parser, feed = self.parser, self.feed
        if frame is not None:
            self.present = [name := str(parser.source.path)]
            with naming(name):
                return {name: parser.parse(numbered(frame))}
        if parser.source.path:
            self.pending = self._files = list_files(parser.source.path)
            self.present = sorted(file.name for file in self._files)
            self._unchanged, feed.versions = {} if everything else feed.versions, {}
            # Which file takes the place of which can only be told from all of them at once.
            if feed.lineages.keys() - set(self.present) or any(map(is_part, feed.lineages)):
                self.most_rows = inf
            return self._read(self._files, self._unchanged, self.most_rows)
        self.present, feed.versions, known = [DATABASE], {}, None
        # Before the rows are read, so that a change in between is noticed by the next run.
        earliest_change, feed.checksums = find_earliest_change(parser, feed.checksums)
        if self.manifest.checked and earliest_change and not everything:
            periods = self.manifest.periods(parser.job)
            first = periods.shift(pd.Timestamp(self.manifest.checked), -parser.source.lookback)
            if earliest_change <= first.date():
                first = periods.containing(pd.Timestamp(earliest_change))
            settled = periods.shift(first, -1)
            self.since = periods.end(settled).tz_convert(periods.timezone).date()
            known = self._known = self.known_series()
        rows = read_database(parser, self.since, known)
        return {DATABASE: rows} if len(rows) or not self.since else {}

    def _prepared(self, name: str, rows: pd.DataFrame) -> pd.DataFrame:
        if rows.empty:
            return rows
        layout, feed = self.layout, self.feed
        rows = _on_grid_time(rows, name, layout.periods)
        if self.since:
            rows = _without_partial_past(rows, self._known, layout.series, self.since)
        if self.parser.source.aggregate == "last":
            rows = _last_of_each_key(rows, layout.key)
        feed.itemised = feed.itemised or (layout.summed and _has_repeated_keys(rows, layout.key))
        return rows.assign(version=np.int32(0 if self._was_read_before(name) else self.manifest.version + 1))

    def _was_read_before(self, name: str) -> bool:
        """A converted or rebuilt history cannot tell which rows of a file that it knew are news, so none are."""
        if name in self.before.versions and not self.before.read_with:
            return True
        return name in self.feed.versions and self.feed.versions[name].checksum in self._known_checksums

    @cached_property
    def _known_checksums(self) -> set[int]:
        return {version.checksum for version in self.before.versions.values()}


def _reading_settings(parser: Parser) -> str:
    """A digest of all that decides which rows a source gives. When it changes, the source is read again."""
    how = parser.source.model_dump(include={"sheet", "encoding", "separator", "missing_marks", "overlap"})
    how |= parser.source.model_dump(
        include={"week_numbers", "header_row", "skip_rows"}, exclude_defaults=True
    )
    if parser.source.path and parser.source.aggregate in ("sum", "mean"):
        how["overlap_rules"] = 2  # rows that the first rules hid on a guess must be resolved again
    where = None if parser.source.path else source_identity(parser.source)
    return hashlib.sha256(repr((sorted(parser.columns.covariates), how, where)).encode()).hexdigest()[:12]


def _without_partial_past(
    rows: pd.DataFrame, known: pd.DataFrame, series: list[str], since: date
) -> pd.DataFrame:
    """Before `since`, a database gives all rows only of the series that are new."""
    keys = row_keys(concat([rows[[*series, "line"]], known[series].assign(line=0)]), series)
    return rows[(rows.time >= pd.Timestamp(since)) | ~among(keys[: len(rows)], keys[len(rows) :])]


def _distinct_times(rows: pd.DataFrame) -> pd.DataFrame:
    if "offset" in rows:
        return rows[["time", "offset"]].drop_duplicates()
    return pd.DataFrame({"time": rows.time.unique()})


def _settle_periods(
    job: Job, manifest: Manifest, tables: list[pd.DataFrame], further_times: list[pd.DataFrame]
) -> None:
    times = concat([*map(_distinct_times, tables), *further_times])
    given = job.frequency or (WEEKS_FROM_JANUARY_1 if job.source.week_numbers == "jan1" else None)
    frequency = given or infer_frequency(
        pd.DatetimeIndex(times.time), None if further_times else _times_by_series(job, tables)
    )
    offsets = times.offset.to_numpy() if "offset" in times else None
    on_grid = to_grid_time(
        times.time.to_numpy(),
        offsets,
        lambda rows: np.zeros(len(rows), bool),
        job.timezone,
        is_intraday(frequency),
    )
    periods = Periods.following(
        pd.DatetimeIndex(on_grid), frequency, job.timezone, job.weeks_dated_by == "end"
    )
    manifest.frequency, manifest.anchor = periods.frequency, str(periods.anchor)


def _times_by_series(job: Job, tables: list[pd.DataFrame]) -> pd.DataFrame | None:
    if not job.columns.series or sum(map(len, tables)) > _MOST_ROWS_BY_SERIES:
        return None
    keys = [field(name) for name in job.columns.series]
    rows = concat([rows[["time", *keys]] for rows in tables])
    return pd.DataFrame({"series": row_keys(rows, keys), "time": rows.time})


def _on_grid_time(rows: pd.DataFrame, file: str, periods: Periods) -> pd.DataFrame:
    def repeats(indices: np.ndarray) -> np.ndarray:
        """Of two equal local times, the later line is the later hour, unless the file runs newest first."""
        twice = rows.iloc[indices]
        keys = pd.Series(
            row_keys(twice, [name for name in twice if name == "time" or twice[name].dtype == "category"])
        )
        return keys.duplicated(keep="last" if rows.time.is_monotonic_decreasing else "first").to_numpy()

    offsets = rows.pop("offset").to_numpy() if "offset" in rows else None
    times = to_grid_time(rows.time.to_numpy(), offsets, repeats, periods.timezone, periods.intraday)
    return rows.assign(time=times, file=constant(file, len(rows)))


def _has_repeated_keys(rows: pd.DataFrame, key: list[str]) -> bool:
    return bool(len(rows)) and bool(copies(row_keys(rows, key)).max() > 1)


def _last_of_each_key(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """For `aggregate: last`: of a file's rows with one key, the last that has a value."""
    if not _has_repeated_keys(rows, key):
        return rows
    keys = row_keys(rows, key)
    valued = rows.value.notna().to_numpy() if "value" in rows else np.ones(len(rows), bool)
    selected = valued | ~among(keys, keys[valued])
    return rows[selected][~pd.Series(keys[selected]).duplicated(keep="last").to_numpy()]
