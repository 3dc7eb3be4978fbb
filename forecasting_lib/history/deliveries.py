"""What a delivery implies for the rows that its lineage delivered before.

A delivery covers a span of time. A row that it lacks inside that span was deleted. One that it lacks before the
span has only rolled off, because a source may hold just its recent days.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forecasting_lib.errors import plural
from forecasting_lib.history.merging import among, concat, encode, pair_equal_rows, row_keys
from forecasting_lib.history.versions import ROLLED_OFF, STRAY, TAKEN_BACK, has
from forecasting_lib.periods import Periods

# A change of fewer rows than this never blocks, however small the file.
MIN_BLOCKING_ROWS = 10
# A delivery that loses this share of the rows in its span is probably damaged.
_MAX_LOST_SHARE = 0.2
# One or two rows in a row can be cancellations or typos. This many are a truncation, or a series that has left.
_MIN_RUN_LENGTH = 3
# Rows are isolated if the gap that separates them from the rest exceeds this many periods.
ISOLATING_GAP_PERIODS = 3


@dataclass(frozen=True)
class Layout:
    """The columns that form a row's key, and how a source's rows combine."""

    periods: Periods
    series: list[str]
    key: list[str]  # the series, the time and perhaps `known_at`
    content: list[str]
    summed: bool
    itemised: bool  # rows with one key add up, as order lines do


@dataclass
class Delivery:
    """Compares `new`, all rows that a lineage holds now, with `held`, its rows in the ledger."""

    held: pd.DataFrame
    new: pd.DataFrame
    layout: Layout
    lost_final_newline: bool = False

    def __post_init__(self) -> None:
        layout, held_count = self.layout, len(self.held)
        columns = [*layout.key, *layout.content]
        both = concat([self.held.filter(columns), self.new.filter(columns)])
        time_codes, times = encode(both.time.to_numpy())
        both["time"] = pd.Categorical.from_codes(time_codes, pd.RangeIndex(len(times)), validate=False)
        series, keys = row_keys(both, layout.series), row_keys(both, layout.key)
        self.held_series, self.new_series = series[:held_count], series[held_count:]
        self.held_keys, self.new_keys = keys[:held_count], keys[held_count:]
        self.held_time, self.new_time = self.held.time.to_numpy(), self.new.time.to_numpy()
        self.series_remains = among(self.held_series, self.new_series)
        self.was_in_source = ~has(self.held, ROLLED_OFF)
        self.start, self.end = self._find_start(time_codes, times), self.new_time.max()
        self.is_stray = self.new_time < self.start

        # For each new row, the index of the equal held row, or -1.
        self.partner = pair_equal_rows(both, keys, held_count, both.columns.intersection(layout.content))
        if layout.itemised and held_count and self.is_stray.any():
            self.partner[self._find_late_order_lines()] = -1
        self.added = self.partner < 0
        self.missing = np.ones(held_count, bool)
        self.missing[self.partner[~self.added]] = False

    def _find_start(self, time_codes: np.ndarray, times: np.ndarray) -> np.datetime64:
        """Return the start that implies the fewest rows before the span plus deletions inside it."""
        order, held_count = np.argsort(times), len(self.held)
        old = np.bincount(time_codes[:held_count][self.series_remains], minlength=len(times))[order]
        new, times = np.bincount(time_codes[held_count:], minlength=len(times))[order], times[order]
        cost = np.cumsum(new) - new + np.cumsum(np.maximum(old - new, 0)[::-1])[::-1]
        cost, times, new = cost[new > 0], times[new > 0], new[new > 0]
        start = len(cost) - 1 - cost[::-1].argmin()  # of equal costs, the latest start deletes the least
        gaps, min_gap = np.diff(times[start:]), ISOLATING_GAP_PERIODS * self.layout.periods.length
        is_isolated = len(gaps) and gaps[0] > np.append(2 * gaps[1:], min_gap.to_timedelta64()).max()
        return times[start + bool(is_isolated and 2 * new[start] < new[start:].sum())]

    def _find_late_order_lines(self) -> np.ndarray:
        """Return a mask of the strays that are new orders, even if they equal an earlier order of their date."""
        repeats_other_rows = (self.partner[~self.is_stray] >= 0).any()
        is_repeat = self.was_in_source[self.partner] & repeats_other_rows
        if "rest" in self.new and "rest" in self.held and self.new.rest.is_unique:  # an order number
            is_repeat |= self.new.rest.isin(self.held.rest).to_numpy()
        return self.is_stray & ~is_repeat

    @cached_property
    def _previous_span(self) -> tuple[np.datetime64, np.datetime64]:
        times = self.held_time[self.was_in_source & ~has(self.held, STRAY)]
        return (times.min(), times.max()) if len(times) else (self.start, self.end)

    @cached_property
    def _covered(self) -> np.ndarray:
        """A mask of the held rows that the delivery would contain, had they not been deleted."""
        # A file that has never rolled and has no later row covers all of its first day.
        is_reissue = self.end <= self._previous_span[1] and self.was_in_source.all()
        covered = self.held_time >= (self.start.astype("M8[D]") if is_reissue else self.start)
        is_rolling = self.start > self._previous_span[0] or not self.was_in_source.all()
        if is_rolling and not self.layout.summed:  # each series may have its own window
            starts = pd.Series(self.new_time[~self.is_stray]).groupby(self.new_series[~self.is_stray]).min()
            covered &= ~(self.held_time < starts.reindex(self.held_series).to_numpy())
        # A file that has no row in common with its previous content is another extract, not a shorter one.
        is_same_extract = (self.was_in_source & ~self.missing).any()
        covered &= (self.held_time <= self.end) | (self.was_in_source & is_same_extract)
        if "known_at" in self.new and len(self.held):  # a newer plan does not delete an older one
            covered &= (self.held.known_at >= self.new.known_at.min()).to_numpy()
        return covered

    def _find_departed_series(self) -> np.ndarray:
        """Return a mask of the held rows whose series has left the export, and was not cancelled or renamed."""
        departed = self._covered & ~self.series_remains
        if not departed.any() or "value" not in self.new:
            return departed
        rows, series = self.held.loc[departed, ["time", "value"]], self.held_series[departed]
        of_new_series = self.new.loc[~among(self.new_series, self.held_series), ["time", "value"]]
        reappears = pd.Series(pd.MultiIndex.from_frame(rows).isin(pd.MultiIndex.from_frame(of_new_series)))
        time_counts = rows.time.groupby(series).transform("nunique").to_numpy()
        departed[departed] = (time_counts >= _MIN_RUN_LENGTH) & ~reappears.groupby(series).transform("all")
        return departed

    def _find_misdated_rows(self) -> np.ndarray:
        """Return a mask of the held rows outside the span that the file has retracted or moved to another date."""
        previous_start, previous_end = self._previous_span
        removed = self.missing & self.was_in_source
        strays, after_end = removed & has(self.held, STRAY), removed & (self.held_time > self.end)
        moved = strays | after_end
        if moved.any() and "value" in self.new:
            inserted = self.added & ~self.is_stray & (self.new_time <= previous_end)
            targets = pd.MultiIndex.from_arrays([self.new_series[inserted], self.new.value[inserted]])
            moved[moved] = pd.MultiIndex.from_arrays([self.held_series[moved], self.held.value[moved]]).isin(
                targets
            )
        else:
            moved[:] = False
        return (strays & (moved | (self.start <= previous_start))) | (after_end & moved[after_end].all())

    def _is_large_loss(self, rows: np.ndarray) -> bool:
        limit = max(MIN_BLOCKING_ROWS, _MAX_LOST_SHARE * np.count_nonzero(self._covered & self.was_in_source))
        return bool(np.count_nonzero(rows & self.was_in_source) >= limit)

    @cached_property
    def taken_back(self) -> np.ndarray:
        """A mask of the held rows that were corrected or deleted."""
        if not self.missing.any():
            return self.missing
        departed = self._find_departed_series()
        deleted = self._covered if self._is_large_loss(departed) else self._covered & ~departed
        if not self.layout.itemised:
            # A row in the source is corrected by one with its key. One that had rolled off is only hidden.
            corrected = self.was_in_source & (deleted | has(self.held, STRAY))
            deleted = np.where(among(self.held_keys, self.new_keys), corrected, deleted)
        return self.missing & (deleted | self._find_misdated_rows())

    def compute_held_states(self) -> np.ndarray:
        """Return the state flags of the held rows after this delivery."""
        states = self.held.state.to_numpy() & ~ROLLED_OFF
        states[self.missing] |= ROLLED_OFF
        states[self.taken_back] |= TAKEN_BACK
        if has(self.held, STRAY).any():
            states[self.partner[~self.added & ~self.is_stray]] &= ~STRAY
        return states

    def select_added_rows(self) -> pd.DataFrame:
        """Return the new ledger rows. One that changes only covariates keeps its version, and so its rank."""
        rows = self.new.assign(state=self.is_stray * STRAY)
        rows = rows if self.added.all() else rows[self.added]
        if len(self.layout.content) > 1 and "value" in rows and self.taken_back.any():
            before, columns = self.held[self.taken_back], [*self.layout.key, "value"]
            keys = row_keys(concat([before[columns], rows[columns]]), columns)
            versions = np.full(keys.max() + 1, -1, np.int32)
            versions[keys[: len(before)]] = before.version
            inherited = versions[keys[len(before) :]]
            rows = rows.assign(version=np.where(inherited < 0, rows.version, inherited))
        return rows

    def describe_damage(self) -> str:
        """Return why the delivery looks damaged, or an empty string."""
        format_time, previous_start = self.layout.periods.text, self._previous_span[0]
        last_row = self.new.iloc[-1]
        if self.end < previous_start and self.added.sum() >= MIN_BLOCKING_ROWS:
            return (
                f"{last_row.file} held rows from {format_time(previous_start)} on, but now ends on "
                f"{format_time(self.end)}. Check its dates, and that it is the newest export."
            )
        if not (self.taken_back.any() or self.lost_final_newline) or "value" not in self.new:
            return ""
        changed = self.taken_back & self.was_in_source & ~has(self.held, STRAY)
        changed &= self.held.value.notna().to_numpy()
        has_value = self.new.value.notna().to_numpy()
        lost = changed & ~among(self.held_keys, self.new_keys[has_value])
        in_last_series = self.held_series == self.new_series[-1]
        # Truncation leaves a last line that its series' later rows, or other series' rows of its date, followed.
        followed = lost & ((in_last_series & (self.held_time > last_row.time)) | (self.held_time >= self.end))
        ends_its_series = last_row.time == self.new_time[self.new_series == self.new_series[-1]].max()
        ends_mid_line = self.lost_final_newline and (
            lost.any()
            or (self.added & ~has_value)[-1]
            or (changed & in_last_series & (self.held_time == last_row.time)).any()
        )
        lost_count = int(lost.sum())
        if ends_mid_line or (ends_its_series and followed.sum() >= _MIN_RUN_LENGTH):
            return (
                f"{last_row.file} looks cut off: it ends at line {last_row.line:,}, dated "
                f"{format_time(last_row.time)}, and lacks {lost_count:,} {plural('row', lost_count)} that it "
                "held before."
            )
        if self._is_large_loss(lost):
            return (
                f"{last_row.file} lacks {lost_count:,} of the {self._covered.sum():,} rows that it held for "
                "its dates."
            )
        return ""
