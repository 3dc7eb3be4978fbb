"""Which rows count where several files have the same series and time. The others are hidden, not deleted."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from forecasting_lib.errors import DataError
from forecasting_lib.history.deliveries import Layout
from forecasting_lib.history.lineages import MIN_EQUAL_ROWS, count_shared_keys, get_table_directory
from forecasting_lib.history.merging import copies, row_keys
from forecasting_lib.history.versions import HIDDEN, RECOVERED, ROLLED_OFF, STRAY, has

type Overlap = Literal["add", "replace"] | None


class AmbiguousOverlapError(DataError):
    """Two summed files may add up or overlap, and `source.overlap` is not set."""

    likely_setting: Literal["add", "replace"] = "add"  # for `init` to propose; a run never applies it


def find_hidden_rows(
    rows: pd.DataFrame,
    owner_column: str,
    layout: Layout,
    overlap: Overlap,
    in_scope: np.ndarray | None = None,
) -> np.ndarray:
    """Return a mask of the ledger `rows` that another file's rows supersede.

    `owner_column` identifies a row's file, and the column `is_new` marks rows that are not accepted yet. Rows
    outside the mask `in_scope` are context only. Raises `AmbiguousOverlapError` if the job must set `overlap`.
    """
    if not layout.summed:
        return _find_outranked_rows(rows, layout.key, owner_column, layout, by_name=overlap == "replace")
    hidden = np.zeros(len(rows), bool)
    if not layout.itemised and has(rows, ROLLED_OFF).any():
        hidden = _find_outranked_rows(rows, [*layout.key, owner_column], owner_column, layout, by_name=False)
    if overlap != "add" and rows[owner_column].nunique() > 1:
        compared = ~hidden & (rows[owner_column] != RECOVERED).to_numpy()
        if "value" in rows:
            compared &= rows.value.notna().to_numpy()
        rows = rows.assign(in_scope=True if in_scope is None else in_scope)
        hidden[compared] = _find_repeated_rows(rows[compared], owner_column, layout, overlap)
    return hidden


def _rank_file_names(files: pd.Series) -> np.ndarray:
    """Return each row's rank by file name, with numbers in numeric order: export9 before export10."""
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in files.cat.categories]
    return np.argsort(np.argsort(padded))[files.cat.codes.to_numpy()]


def _find_outranked_rows(
    rows: pd.DataFrame, key: list[str], owner_column: str, layout: Layout, *, by_name: bool
) -> np.ndarray:
    """For each `key`, keep the file in the source that gave it last, or else the one that was accepted last.

    Files that arrive together and disagree all count, and so fail validation, unless `by_name` breaks the tie.
    """
    keys = row_keys(rows, key)
    contested = copies(keys) > 1
    if not contested.any():
        return contested
    rows, keys = rows[contested], keys[contested]
    has_value = rows.value.notna().to_numpy() if "value" in rows else np.ones(len(rows), bool)
    in_source, accepted = ~has(rows, ROLLED_OFF), ~has(rows, HIDDEN) & ~rows.is_new.to_numpy()
    ranks = pd.DataFrame(
        {
            "has_value": has_value,
            "in_source": in_source,
            "version_in_source": rows.version.to_numpy() * in_source,
            "accepted_last": accepted & ~in_source,
            "version": rows.version.to_numpy(),
            "name": _rank_file_names(rows.file) if by_name else 0,
        }
    )
    # A file's rows for one key share a rank, so that validation sees contradictions within the file.
    groups = [keys, rows["file" if by_name else owner_column].cat.codes.to_numpy(), has_value]
    ranks = ranks.astype(int).groupby([*groups, np.where(in_source, -1, rows.id)]).transform("max")
    wins = np.ones(len(rows), bool)
    for _, rank in ranks.items():
        wins &= (rank == rank.where(wins, -1).groupby(keys).transform("max")).to_numpy()
    # Identical rows count once.
    contents = row_keys(rows.assign(key=keys), ["key", *rows.columns.intersection(layout.content)])
    wins[wins] = ~pd.Series(contents[wins]).duplicated().to_numpy()
    contested[contested] = ~wins
    return contested


def _find_repeated_rows(
    rows: pd.DataFrame, owner_column: str, layout: Layout, overlap: Overlap
) -> np.ndarray:
    """Return a mask of the summed `rows` that a newer file repeats or replaces."""
    hidden = np.zeros(len(rows), bool)
    owners, owner_names = pd.factorize(rows[owner_column])
    keys, in_scope = row_keys(rows, layout.key), rows.in_scope.to_numpy()
    pairs = count_shared_keys(owners[in_scope], keys[in_scope], len(owner_names)).tocoo()
    if (pairs.row == pairs.col).all():
        return hidden
    rows = rows.reset_index(drop=True).assign(
        key=keys,
        series=row_keys(rows, layout.series),
        content=row_keys(rows, [*layout.key, *rows.columns.intersection(["value"])]),
        rest=rows.rest.to_numpy() if "rest" in rows else 0,
        in_source=~has(rows, ROLLED_OFF),
        name_rank=_rank_file_names(rows.file),
    )
    files = rows.groupby(owners)
    order = ["in_source", "version", "name_rank"]
    ranks = np.argsort(files[order].max().sort_values(order).index)
    tables = np.array([get_table_directory(name) for name in files.file.last()], object)
    is_one_table = pd.notna(tables[pairs.row]) & (tables[pairs.row] == tables[pairs.col])
    selected = (ranks[pairs.row] < ranks[pairs.col]) & ~is_one_table
    # Each file meets its nearest successor first, since that one shares the most with it.
    for older, newer in sorted(
        zip(pairs.row[selected], pairs.col[selected], strict=True), key=lambda pair: ranks[pair[1]]
    ):
        if not hidden[files.indices[older]].all():
            older_rows, newer_rows = rows.iloc[files.indices[older]], rows.iloc[files.indices[newer]]
            old = _select_covered_rows(older_rows, newer_rows, layout)
            if not hidden[old.index].all():
                repeated = old if overlap == "replace" else _prove_repeats(older_rows, newer_rows, layout)
                hidden[repeated.index] = True
    return hidden


def _select_covered_rows(rows: pd.DataFrame, other: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Return the `rows` of the `other` file's series within its span, or with the key of one of its strays."""
    times = other.time[~has(other, STRAY)]
    covered = rows.time.between(times.min(), times.max()) & rows.series.isin(other.series)
    return rows[covered if layout.itemised else covered | rows.key.isin(other.key)]


def _prove_repeats(older: pd.DataFrame, newer: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Return the rows of `older` that `newer` demonstrably repeats, or raise `AmbiguousOverlapError`."""
    old, new = _select_covered_rows(older, newer, layout), _select_covered_rows(newer, older, layout)
    # The columns that the job does not use identify a row if they differ in every row, as an order number does.
    has_row_ids = all(len(rows) > 1 and rows.rest.is_unique for rows in (older, newer))
    old_rows, new_rows = (pd.MultiIndex.from_frame(rows[["content", "rest"]]) for rows in (old, new))
    in_new, in_old = old_rows.isin(new_rows), new_rows.isin(old_rows)
    is_nonzero = old.value.to_numpy() != 0 if "value" in old else np.ones(len(old), bool)
    if not is_nonzero.any() and old_rows.sort_values().equals(new_rows.sort_values()):
        return old
    if old_rows[in_new & is_nonzero].nunique() >= MIN_EQUAL_ROWS:
        is_copy = old_rows.sort_values().equals(new_rows.sort_values())
        # An export that was split within a date starts with the rows with which the previous one ended.
        is_sequel = has_row_ids and in_new[-in_new.sum() :].all() and in_old[: in_old.sum()].all()
        if is_copy or (is_sequel and newer.time.max() > older.time.max()):
            return old[in_new]
    equal_count = int(new.content.isin(old.content).sum())
    has_repeats = equal_count > 0
    if has_row_ids:  # those columns may also hold the export's time, so several equal rows still count
        has_repeats = new.rest.isin(old.rest).any() or equal_count == len(new) >= MIN_EQUAL_ROWS
    if (
        layout.itemised
        and not has_repeats
        and newer.time.max() > older.time.max()
        and 2 * len(new) <= len(old)
    ):
        return old[:0]  # late order lines: too few to be an export of those dates, and none was seen before
    format_time = layout.periods.text
    error = AmbiguousOverlapError(
        f"{older.file.iloc[-1]} and {newer.file.iloc[-1]} both have rows for the same series from "
        f"{format_time(old.time.min())} to {format_time(old.time.max())} ({len(old):,} and {len(new):,} rows, "
        f"{equal_count:,} equal). Set source.overlap to add if they hold different rows, such as those of two "
        "tills, or to replace if the newer file exports those dates again."
    )
    if newer.time.max() > older.time.max() and 2 * len(new) > len(old):
        error.likely_setting = "replace"
    raise error
