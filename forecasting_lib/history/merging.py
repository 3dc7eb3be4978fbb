"""Joining, keying and matching tables of many millions of rows, in less time and memory than pandas takes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import union_categoricals

from forecasting_lib.reading.cells import read_labels


def concat(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Like `pd.concat`, but categories stay categories when they differ or a frame has none."""
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    if len(frames) == 1:
        return frames[0].reset_index(drop=True)
    columns = {}
    for name in dict.fromkeys(name for frame in frames for name in frame):
        kind = next(frame[name].dtype for frame in frames if name in frame)
        blank = np.uint64(0) if kind == np.uint64 else np.float32("nan")
        parts = [frame[name] if name in frame else pd.Series(blank, frame.index) for frame in frames]
        if any(part.dtype == "category" for part in parts):
            columns[name] = union_categoricals([_as_labels(part) for part in parts])
        else:
            columns[name] = np.concatenate(parts)
    return pd.DataFrame(columns, copy=False)


def _as_labels(cells: pd.Series) -> pd.Categorical:
    """A covariate that was numbers in one delivery may be text in the next."""
    labels = cells.array if cells.dtype == "category" else read_labels(cells)
    return labels.rename_categories(labels.categories.astype(str))


def constant(label: str, count: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(count, np.int8), pd.Index([label], dtype=str))


def encode(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's position among the distinct ones, and those. It is quicker and leaner than `pd.factorize`."""
    plain = values.view(np.int64) if values.dtype.kind == "M" else values
    encoded = pa.array(plain, from_pandas=True).dictionary_encode("encode")
    return encoded.indices.to_numpy(), np.asarray(encoded.dictionary).astype(values.dtype)


def row_keys(rows: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """A whole number for each row, the same where those columns are, and below a few times the rows' number."""
    keys, size = np.zeros(len(rows), np.int32), 1
    for name in columns:
        if rows[name].dtype == "category":
            codes, count, lowest = rows[name].array.codes, len(rows[name].cat.categories) + 1, -1
        else:
            codes, distinct = encode(rows[name].to_numpy())
            count, lowest = len(distinct), 0
        size *= count
        keys = keys if size < 2**31 else keys.astype(np.int64)
        keys *= count
        keys += codes
        keys -= lowest
        if size > 4 * len(rows) + 1000:
            keys, distinct = pd.factorize(keys)
            size = len(distinct)
    return keys


def copies(keys: np.ndarray) -> np.ndarray:
    """For each row, how many have its key."""
    keys = keys if keys.max(initial=0) <= 4 * len(keys) else pd.factorize(keys)[0]
    return np.bincount(keys).astype(np.int32)[keys]


def among(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`np.isin` for keys from one call of `row_keys`."""
    present = np.zeros(max(keys.max(initial=0), others.max(initial=0)) + 1, bool)
    present[others] = True
    return present[keys]


def nth(keys: np.ndarray) -> np.ndarray:
    """For each row, how many before it have its key."""
    return pd.Series(keys).groupby(keys).cumcount().to_numpy()


def pair_equal_rows(rows: pd.DataFrame, keys: np.ndarray, count: int, content: Sequence[str]) -> np.ndarray:
    """Pair the first `count` rows with later ones that have the same key and content. Each row is used once.

    Returns for each later row the position of its partner, or -1.
    """
    old, new = keys[:count], keys[count:]
    if not count:
        return np.full(len(new), -1, np.int32)
    # Where keys are unique, which is the usual case, one look-up finds the only candidate.
    position = np.full(keys.max(initial=0) + 1, -1, np.int32)
    position[new] = later = np.arange(len(new), dtype=np.int32)
    equal = position[new] == later
    position[:] = -1
    position[old] = np.arange(count, dtype=np.int32)
    partner = position[new]
    equal &= partner >= 0
    for name in content:
        values = rows[name].array.codes if rows[name].dtype == "category" else rows[name].to_numpy()
        before, after = values[partner], values[count:]
        equal &= (before == after) | ((before != before) & (after != after))
    partner[~equal] = -1

    left = np.r_[np.ones(count, bool), ~equal]
    left[partner[equal]] = False
    left = np.flatnonzero(left)
    is_new = left >= count
    left = left[among(keys[left], keys[left[is_new]]) & among(keys[left], keys[left[~is_new]])]
    same = row_keys(rows.iloc[left].assign(key=keys[left]), ["key", *content])
    sides = pd.DataFrame({"same": same, "nth": nth(2 * same + (left >= count)), "position": left})
    pairs = sides[left < count].merge(sides[left >= count], on=["same", "nth"], suffixes=("_old", "_new"))
    partner[pairs.position_new - count] = pairs.position_old
    return partner
