"""Which new files continue which removed ones. A renamed or re-exported file keeps its lineage."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from forecasting_lib.history.deliveries import Layout
from forecasting_lib.history.merging import concat, encode, nth, row_keys

# Two unrelated files often have one equal row, so it takes two to show that one repeats the other.
MIN_EQUAL_ROWS = 2


def get_table_directory(file_name: str) -> str | None:
    """Return the directory of a part file written by Spark, Dask, pyarrow or DuckDB, or None for other files."""
    directory, _, base_name = file_name.rpartition("/")
    return directory if re.match(r"part[-.]\d|data_\d+\.parquet", base_name) else None


def is_part(file_name: str) -> bool:
    """Return whether the file is one part of a table. Rows can move between parts when it is rewritten."""
    return get_table_directory(file_name) is not None


def compute_period_keys(rows: pd.DataFrame, layout: Layout) -> np.ndarray:
    """Return an integer per row that identifies its series and period."""
    codes, times = encode(rows.time.to_numpy())
    periods = layout.periods.label(pd.DatetimeIndex(times)).to_numpy()[codes]
    return row_keys(rows[layout.series].assign(period=periods), [*layout.series, "period"])


def count_shared_keys(owners: np.ndarray, keys: np.ndarray, owner_count: int) -> sparse.csr_array:
    """Return an owners × owners matrix of the number of distinct `keys` that both have."""
    shape = (owner_count, keys.max(initial=0) + 1)
    membership = sparse.csr_array((np.ones(len(keys), bool), (owners, keys)), shape).astype(np.int32)
    return membership @ membership.T


def match_lineages(
    removed_rows: pd.DataFrame,
    new_files: Mapping[str, pd.DataFrame],
    table_directories: Mapping[str, str | None],
    layout: Layout,
) -> list[tuple[list[str], list[str]]]:
    """Return groups of lineages that lost a file, each with the new files that continue them.

    A file continues a lineage if they have half of their rows in common, within the series and the time range
    that they share. Summed rows are compared with their values, and other rows by key alone. A part file also
    continues the lineages of its table that have one of its keys.

    `removed_rows` has the ledger rows of those lineages, and `table_directories` the table of each, if any.
    """
    if removed_rows.empty or not new_files:
        return []
    owners, lineages = pd.factorize(removed_rows.lineage)
    names, lineage_count = pd.Series([*lineages, *new_files]), len(lineages)
    sizes = [len(rows) for rows in new_files.values()]
    owners = np.r_[owners, np.repeat(np.arange(lineage_count, len(names)), sizes)]
    rows = concat([table.filter([*layout.key, "value"]) for table in (removed_rows, *new_files.values())])
    keys = identities = row_keys(rows, layout.key)
    if layout.summed:
        rows["owner"], rows["content"] = owners, row_keys(rows, list(rows))
        rows["occurrence"] = nth(row_keys(rows, ["content", "owner"])) if layout.itemised else 0
        identities = row_keys(rows, ["content", "occurrence"])
    candidates = count_shared_keys(owners, keys, len(names))[:lineage_count, lineage_count:].tocoo()
    equal_counts = count_shared_keys(owners, identities, len(names))
    indices = pd.Series(owners).groupby(owners).indices
    times, series = rows.time.to_numpy(), row_keys(rows, layout.series)

    def count_rows_within(own: np.ndarray, other: np.ndarray) -> int:
        in_range = (times[own] >= times[other].min()) & (times[own] <= times[other].max())
        return int(np.isin(series[own[in_range]], series[other]).sum())

    def is_continuation(lineage: int, file: int) -> bool:
        if is_part(names[file]) and get_table_directory(names[file]) == table_directories.get(names[lineage]):
            return True
        old, new, equal_count = indices[lineage], indices[file], equal_counts[lineage, file]
        shared_count = max(count_rows_within(old, new), count_rows_within(new, old))
        return bool(equal_count >= max(shared_count / 2, min(MIN_EQUAL_ROWS, max(len(old), len(new)))))

    pairs = np.column_stack([candidates.row, candidates.col + lineage_count])
    pairs = pairs[[is_continuation(*pair) for pair in pairs]]
    links = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(names), len(names)))
    return [
        (group[group.index < lineage_count].tolist(), group[group.index >= lineage_count].tolist())
        for _, group in names.groupby(connected_components(links, directed=False)[1])
        if len(group) > 1
    ]
