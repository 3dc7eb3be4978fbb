"""The job's history folder in `artifacts`. A file that an accepted version names is never changed or removed.

versions/00000012.json    the manifest of each accepted version
parts/….parquet           the rows that a version added, or the states that it changed
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from uuid import uuid4

import numpy as np
import pandas as pd
from pydantic import ValidationError

from forecasting_lib.config import Job
from forecasting_lib.files import locate, reaching, writing
from forecasting_lib.history.merging import concat
from forecasting_lib.history.parts import (
    BUCKETS_IN_A_GROUP,
    EVERYTHING,
    Selection,
    history_folder,
    read_rows,
    span_of,
    with_buckets,
    write_rows,
)
from forecasting_lib.history.sampling import sample_share
from forecasting_lib.history.versions import (
    BUCKETS,
    TAKEN_BACK,
    Feed,
    History,
    Manifest,
    Part,
    counts,
    empty_ledger,
    has,
)
from forecasting_lib.limits import rows_with_room
from forecasting_lib.reading.parsing import field

# A run holds no more of a history at once than about this many rows, where it can help it.
ROWS_AT_ONCE = 10_000_000
# Up to this many rows, reading all of a history is as quick as picking those that a delivery can reach.
SMALL_HISTORY = 500_000
# So many parts of one level are copied into one, which keeps a history of many versions quick to read.
_PARTS_MERGED = 16
# A merge that would write more rows than this is left out: parts of that size are quick to read as they are.
_LARGEST_MERGE = 1_000_000
_SPARE = 1.05  # so that buckets which hold fewer series than the first ones still hold the sample
_IN_STATES = ("id", "state", "time", "bucket")


def _version_file(number: int) -> str:
    return f"versions/{number:08}.json"


def version_numbers(job: Job) -> list[int]:
    filesystem, root = locate(history_folder(job))
    with reaching(history_folder(job)), suppress(FileNotFoundError):
        names = [path.rpartition("/")[2] for path in filesystem.ls(f"{root}/versions", detail=False)]
        return sorted(int(name.removesuffix(".json")) for name in names if name.endswith(".json"))
    return []


def has_files_of_format_1(job: Job) -> bool:
    filesystem, root = locate(history_folder(job))
    with reaching(history_folder(job)):
        return bool(filesystem.glob(f"{root}/*.parquet"))


def read_version(job: Job, number: int) -> Manifest | None:
    """None if its file is gone or damaged."""
    filesystem, root = locate(history_folder(job))
    with reaching(history_folder(job)), suppress(FileNotFoundError, ValidationError):
        return Manifest.model_validate_json(filesystem.cat_file(f"{root}/{_version_file(number)}"))
    return None


def write_version(job: Job, manifest: Manifest) -> None:
    with writing(f"{history_folder(job)}/{_version_file(manifest.version)}") as file:
        file.write(manifest.model_dump_json().encode())


def load_ledger(job: Job, feed: Feed, selection: Selection = EVERYTHING) -> pd.DataFrame:
    parts = [part for part in feed.parts if selection.reaches(part)]
    added, restated = (
        [part.rows for part in parts if part.rows],
        [part.states for part in parts if part.states],
    )
    if restated:
        selection = replace(selection, without=tuple({*selection.without} - {"id"}))
    rows = read_rows(job, added, selection) if added else empty_ledger()
    if restated:
        states, ids = np.zeros(feed.next_id, np.uint8), rows.id.to_numpy()
        states[ids] = rows.state
        for name in restated:
            later = read_rows(job, [name], selection)
            states[later.id] = later.state
        rows["state"] = states[ids]
    return with_merged_lineages(rows, feed) if "lineage" in rows else rows


def load(job: Job, manifest: Manifest, selection: Selection = EVERYTHING) -> History:
    ledgers = [load_ledger(job, feed, selection) for feed in manifest.feeds]
    return History(manifest, ledgers, partial=selection != EVERYTHING)


def load_sample(job: Job, manifest: Manifest, origin: pd.Timestamp | None = None) -> History:
    """All of a small history, and of a large one, enough of the first buckets to hold the job's sample."""
    count = BUCKETS if manifest.size <= ROWS_AT_ONCE else BUCKETS_IN_A_GROUP
    history = load(job, manifest, Selection(range(count)))
    while count < BUCKETS and (share := sample_share(job, history, origin)) <= 1:
        wanted = _SPARE * count / max(share, 1 / BUCKETS)
        end = min(BUCKETS_IN_A_GROUP * int(np.ceil(wanted / BUCKETS_IN_A_GROUP)), BUCKETS)
        history, count = load(job, manifest, Selection(range(end))), end
    return history


def split_buckets(count: int) -> list[range]:
    """So many ranges of about the same length, or one for each bucket. If they are few, of whole row groups."""
    count = min(max(count, 1), BUCKETS)
    unit = BUCKETS_IN_A_GROUP if count * BUCKETS_IN_A_GROUP <= BUCKETS // 4 else 1
    edges = [unit * (BUCKETS // unit * number // count) for number in range(count + 1)]
    return [range(*ends) for ends in pairwise(edges)]


def pieces(rows: float) -> list[range]:
    """Ranges of buckets that each have few enough of so many rows."""
    return split_buckets(int(np.ceil(rows / rows_with_room(ROWS_AT_ONCE))))


def series_in(job: Job, feed: Feed) -> pd.DataFrame:
    """The key columns of each series that has a row that counts."""
    found = []
    for buckets in pieces(sum(part.size for part in feed.parts)):
        rows = load_ledger(
            job, feed, Selection(buckets, without=("id", "time", "value", "file", "line", "lineage"))
        )
        found.append(rows.filter(map(field, job.columns.series))[counts(rows)].drop_duplicates())
    return concat(found)


def with_merged_lineages(rows: pd.DataFrame, feed: Feed) -> pd.DataFrame:
    names = rows.lineage.cat.categories
    if not names.isin(feed.merged).any():
        return rows
    codes, merged = pd.factorize(names.map(lambda name: feed.merged.get(name, name)))
    return rows.assign(lineage=pd.Categorical.from_codes(codes[rows.lineage.cat.codes], merged.astype(str)))


def save(job: Job, history: History) -> None:
    """Write what is not saved yet, and add it to the manifest. It counts once that is accepted."""
    for place, (feed, ledger) in enumerate(zip(history.manifest.feeds, history.ledgers, strict=True)):
        restated, ids = history.restated.pop(place, np.empty(0, int)), ledger.id.to_numpy()
        if not (changed := np.isin(ids, restated) | (ids >= feed.next_id)).any():
            continue
        if not history.partial and np.count_nonzero(has(ledger, TAKEN_BACK)) > len(ledger) / 2:
            level = max((part.level for part in feed.parts), default=0)
            feed.parts = [_write(job, history, Part(level=level), with_buckets(job, ledger))]
        else:
            rows = with_buckets(job, ledger if changed.all() else ledger[changed])
            feed.parts = [*feed.parts, _write(job, history, Part(first_id=feed.next_id), rows)]
        feed.next_id = max(feed.next_id, int(ids.max()) + 1)
        _merge_small_parts(job, history, feed)


def _write(job: Job, history: History, part: Part, rows: pd.DataFrame) -> Part:
    """Of `rows`, those from the part's first id on are added, and the others have a new state."""
    name, is_old = (
        f"parts/{history.manifest.version:08}-{uuid4().hex[:12]}",
        rows.id.to_numpy() < part.first_id,
    )
    if (added := ~is_old & ~has(rows, TAKEN_BACK)).any():
        part.rows = write_rows(job, f"{name}.parquet", rows if added.all() else rows[added])
    if is_old.any():
        part.states = write_rows(job, f"{name}.states.parquet", rows.filter(_IN_STATES)[is_old])
    part.size, part.span = int(np.count_nonzero(added | is_old)), span_of(rows)
    history.drafts += filter(None, [part.rows, part.states])
    return part


def _merge_small_parts(job: Job, history: History, feed: Feed) -> None:
    while len(last := feed.parts[-_PARTS_MERGED:]) == _PARTS_MERGED:
        if len({part.level for part in last}) > 1 or sum(part.size for part in last) > _LARGEST_MERGE:
            return
        with_bucket = Selection(with_bucket=True)
        merged = Part(first_id=last[0].first_id, level=last[0].level + 1)
        rows = load_ledger(job, feed.model_copy(update={"parts": last}), with_bucket)
        merged = _write(job, history, merged, rows) if len(rows) else merged
        states = [part.states for part in last if part.states]
        if states and len(old := read_rows(job, states, with_bucket).query("id < @merged.first_id")):
            size, old = merged.size, old.drop_duplicates("id", keep="last")
            merged = _write(job, history, merged, old)
            merged.size += size
        spans = [part.span for part in last if part.span]
        merged.span = min(span[0] for span in spans), max(span[1] for span in spans)
        feed.parts = [*feed.parts[:-_PARTS_MERGED], merged]
        unused = [name for name in (last[-1].rows, last[-1].states) if name]  # no version names the newest
        discard(job, unused)


def discard(job: Job, names: Sequence[str]) -> None:
    """Remove files that were saved for a version that was then not accepted."""
    filesystem, root = locate(history_folder(job))
    for name in names:
        with suppress(OSError):
            filesystem.rm_file(f"{root}/{name}")
