"""A version of a job's history: its manifest, and the ledger of all rows that its deliveries brought.

A ledger row is a parsed row (see `reading.parsing`) with these columns besides:

- `id`: its number, which never changes.
- `file`: where it first came from.
- `lineage`: that file, its later contents and the files that took its place. Only they can take the row back.
- `version`: the version that brought it, or 0 if it came from content that had been read before.
- `state`: the flags below. A later delivery changes nothing else.
"""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, model_validator

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError
from forecasting_lib.history.merging import encode
from forecasting_lib.periods import Periods
from forecasting_lib.reading.cells import Conventions
from forecasting_lib.reading.databases import Checksums
from forecasting_lib.reading.parsing import field as field_of
from forecasting_lib.reading.sources import Version

HISTORY_FORMAT = 2
# Each series is in the bucket that its hash begins with. A shard is a range of buckets.
BUCKETS = 256
Span = tuple[datetime, datetime]  # the first and the last time of some rows

ROLLED_OFF = np.uint8(1)  # the source no longer holds the row, but did not delete it
TAKEN_BACK = np.uint8(2)  # the source corrected or deleted it
HIDDEN = np.uint8(4)  # another row speaks for its series and period
STRAY = np.uint8(8)  # it is dated outside the span that its file covers

RECOVERED = "the store's actuals"  # the lineage of rows that stand in for lost files
_BOOKKEEPING = ["id", "lineage", "version", "state"]


def has(rows: pd.DataFrame, flags: np.uint8) -> np.ndarray:
    """By row: whether any of these flags is set."""
    return rows.state.to_numpy() & flags > 0


def counts(rows: pd.DataFrame) -> np.ndarray:
    """By row: whether it is part of the accepted history."""
    return ~has(rows, TAKEN_BACK | HIDDEN)


def empty_ledger() -> pd.DataFrame:
    kinds = {"time": "M8[us]", "id": np.int64, "lineage": "category", "version": np.int32, "state": np.uint8}
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in kinds.items()})


class Part(BaseModel):
    """Immutable files in the job's history folder, with what one version or several changed."""

    rows: str | None = None  # the rows that were added
    states: str | None = None  # the new states of earlier rows
    first_id: int = 0
    size: int = 0  # rows in both files
    level: int = 0  # how many times its rows were merged into a larger part
    span: Span | None = None  # of both files


class Feed(BaseModel):
    """What is remembered of one source."""

    conventions: Conventions = Conventions()
    versions: dict[str, Version] = {}  # of the files that it held when it was last read
    lineages: dict[str, str] = {}  # by file
    spans: dict[str, Span] = {}  # by lineage: of its latest delivery
    merged: dict[str, str] = {}  # for a lineage that became part of another: that one
    unterminated: list[str] = []  # the files whose last line had no line break
    itemised: bool = False  # a file has had several rows for one series and time, as a list of orders has
    read_with: str = ""  # a digest of the settings that decide what a read gives
    checksums: Checksums | None = None  # of a SQL source, as of its last read
    parts: list[Part] = []
    next_id: int = 0


class Manifest(BaseModel):
    """All that defines a version. The store holds the newest, and `artifacts` holds every one."""

    format: int = HISTORY_FORMAT
    version: int = 0
    accepted_at: datetime | None = None
    note: str = ""  # where the change came from
    changes: dict[str, int] = {}  # actuals added, corrected and deleted
    actuals: int = 0  # the main source's rows that count and have a value
    job_file: str | None = None
    source: str | None = None

    shape: dict[str, Any]
    frequency: str = ""
    anchor: str = ""
    feeds: list[Feed]
    since: str = ""  # runs with an earlier id were on other columns or another frequency
    accepted: str | None = None  # the newest origin that passed validation
    checked: str | None = None  # rows up to this period have passed since they last changed
    unit_changes: dict[
        str, str
    ] = {}  # by the first period in a new unit: the origin at which that was accepted

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, given: Any) -> Any:
        """Format 1 had one file of rows for each feed, and no versions."""
        if given.get("format", 1) > HISTORY_FORMAT:
            raise ConfigError("The history is from a newer version of forecasting-lib. Upgrade the package.")
        if not any("file" in feed for feed in given["feeds"] if isinstance(feed, dict)):
            return given
        feeds = [feed | {"parts": [{"rows": feed["file"]}]} for feed in given["feeds"]]
        return given | {"format": 1, "feeds": feeds}

    @property
    def size(self) -> int:
        """The rows in all its files."""
        return sum(part.size for feed in self.feeds for part in feed.parts)

    def periods(self, job: Job) -> Periods:
        return Periods(self.frequency, pd.Timestamp(self.anchor), job.timezone, job.weeks_dated_by == "end")

    def passed(self, origin: pd.Timestamp) -> Self:
        """After the rows up to `origin` have passed validation."""
        marks = {
            name: str(max(origin, pd.Timestamp(getattr(self, name) or origin)))
            for name in ("accepted", "checked")
        }
        return self.model_copy(update=marks)


@dataclass
class History:
    """The ledgers of the main source and perhaps the second one. Rows after a run's origin are there, unchecked.

    The fields after `partial` say how it differs from the accepted version that it was made from.
    """

    manifest: Manifest
    ledgers: list[pd.DataFrame]
    partial: bool = False  # the ledgers hold only some of the rows that the manifest's files do
    is_new: bool = False  # it is a version that has not been accepted yet
    replaced: bool = False  # the accepted version had other columns, and none of its rows are here
    restated: dict[int, np.ndarray] = field(default_factory=dict)  # by feed: the ids whose state is not saved
    drafts: list[str] = field(default_factory=list)  # the files that were saved for it
    # The accepted actuals that changed: key columns, `time`, `before`, `after` (NaN if it was deleted), and
    # `share`, the part of the accepted history that each was.
    revised: pd.DataFrame = field(default_factory=pd.DataFrame)
    repeated: float = 1.0  # the share of the rows just read that were there already
    doubts: list[str] = field(default_factory=list)  # why a person should look before it is accepted
    warnings: list[str] = field(default_factory=list)

    @property
    def changes(self) -> dict[str, int]:
        return self.manifest.changes if self.is_new else {}

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The main source's rows that count."""
        return self._counting(self.ledgers[0])

    @cached_property
    def tables(self) -> list[pd.DataFrame]:
        return [self.rows, *map(self._counting, self.ledgers[1:])]

    def _counting(self, ledger: pd.DataFrame) -> pd.DataFrame:
        """A covariate that the job has dropped stays in the ledger, in case it comes back."""
        roles = self.manifest.shape["columns"]
        used = {
            field_of(name) for role in ("series", "known_future", "past", "static") for name in roles[role]
        }
        used.add(field_of(roles.get("available") or ""))
        unused = [name for name in ledger if name in _BOOKKEEPING or (name[0] == ":" and name not in used)]
        rows, wanted = ledger.drop(columns=unused), counts(ledger)
        return rows if wanted.all() else rows[wanted].reset_index(drop=True)

    def end(self, job: Job) -> pd.Timestamp:
        """The newest period that has an actual."""
        times, valued = self.rows.time.to_numpy(), self.rows.value.notna().to_numpy()
        newest = times.view(np.int64).max(where=valued, initial=np.iinfo(np.int64).min)
        return self.manifest.periods(job).containing(pd.Timestamp(newest.view(times.dtype)))

    @cached_property
    def times(self) -> tuple[np.ndarray, pd.DatetimeIndex]:
        """Each row's position among the distinct times, and those."""
        codes, distinct = encode(self.rows.time.to_numpy())
        return codes, pd.DatetimeIndex(distinct)
