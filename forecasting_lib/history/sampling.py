"""Some of a history's series, chosen by the hash of their id: a shard, or the sample that speaks for the job."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.history.merging import row_keys
from forecasting_lib.history.versions import BUCKETS, History
from forecasting_lib.panel import id_hashes, series_ids
from forecasting_lib.reading.parsing import field

HASHES = 2**64
# The sample has this many series, which is more than a fit's rows can use. Where series are long it stops at this
# many rows, to bound the memory, but it has enough series for a share of them to mean something.
SAMPLE_SERIES = 5000
SAMPLE_ROWS = 10_000_000
_FEWEST_SERIES = 200


def names_series(job: Job, rows: pd.DataFrame) -> bool:
    """Whether each row is of one series. Those of `future_source` may lack key columns, and be of many."""
    return all(field(name) in rows for name in job.columns.series)


def series_hashes(job: Job, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A number for each row's series, and by that number, the hash of its id."""
    names = [field(name) for name in job.columns.series]
    keys = row_keys(rows, names)
    example = np.full(keys.max(initial=-1) + 1, -1)
    example[keys] = np.arange(len(rows), dtype=np.int32)
    hashes, used = np.zeros(len(example), np.uint64), example >= 0
    hashes[used] = id_hashes(series_ids(rows[names].iloc[example[used]].astype(str).fillna("")))
    return keys, hashes


def bucket_of(hashes: np.ndarray) -> np.ndarray:
    return (hashes // np.uint64(HASHES // BUCKETS)).astype(np.uint8)


def with_hashes(job: Job, history: History, lowest: int, highest: int) -> History:
    """Only the series whose hash lies between these two, which are included."""

    def kept(rows: pd.DataFrame) -> pd.DataFrame:
        if rows.empty or not names_series(job, rows):
            return rows
        keys, hashes = series_hashes(job, rows)
        return rows[((hashes >= lowest) & (hashes <= highest))[keys]].reset_index(drop=True)

    return replace(history, ledgers=list(map(kept, history.ledgers)), partial=True)


def in_buckets(job: Job, history: History, buckets: range) -> History:
    width = HASHES // BUCKETS
    return with_hashes(job, history, buckets.start * width, buckets.stop * width - 1)


def _actuals_by_hash(
    job: Job, history: History, origin: pd.Timestamp | None
) -> tuple[np.ndarray, np.ndarray]:
    """The ascending hashes of the series that have actuals up to the origin, and how many each has."""
    if (rows := history.rows).empty:
        return np.empty(0, np.uint64), np.empty(0, int)
    seen = rows.value.notna().to_numpy()
    if origin is not None and rows.time.max() > origin:
        codes, times = history.times
        seen = seen & np.asarray(history.manifest.periods(job).label(times) <= origin)[codes]
    keys, hashes = series_hashes(job, rows)
    counts = np.bincount(keys if seen.all() else keys[seen], minlength=len(hashes))
    order = np.argsort(hashes[counts > 0])
    return hashes[counts > 0][order], counts[counts > 0][order]


def sample_share(job: Job, history: History, origin: pd.Timestamp | None) -> float:
    """How much of a sample these series would fill. Above 1, it has no room for all of them."""
    counts = _actuals_by_hash(job, history, origin)[1]
    return max(len(counts) / SAMPLE_SERIES, min(len(counts) / _FEWEST_SERIES, counts.sum() / SAMPLE_ROWS))


def sample_limit(job: Job, history: History, origin: pd.Timestamp) -> int | None:
    """The highest hash in the sample, by the actuals up to the origin. None if it takes all of these series."""
    hashes, counts = _actuals_by_hash(job, history, origin)
    count = min(SAMPLE_SERIES, max(_FEWEST_SERIES, int(counts.cumsum().searchsorted(SAMPLE_ROWS, "right"))))
    return int(hashes[count - 1]) if count < len(hashes) else None
