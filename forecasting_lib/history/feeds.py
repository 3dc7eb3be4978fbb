"""Taking what is new at one source into its ledger."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from forecasting_lib.history.deliveries import Delivery, Layout
from forecasting_lib.history.folder import with_merged_lineages
from forecasting_lib.history.lineages import compute_period_keys, get_table_directory, is_part, match_lineages
from forecasting_lib.history.merging import among, concat, constant
from forecasting_lib.history.overlap import find_hidden_rows
from forecasting_lib.history.parts import span_of
from forecasting_lib.history.versions import HIDDEN, RECOVERED, ROLLED_OFF, STRAY, TAKEN_BACK, Feed, has
from forecasting_lib.reading.parsing import Parser

# A delivery is judged on its own dates, and on this many periods around them.
CONTEXT = 30


@dataclass
class FeedUpdate:
    """One read of a source, applied to its ledger. `feed` and `ledger` are brought up to date."""

    parser: Parser
    feed: Feed
    ledger: pd.DataFrame
    layout: Layout
    version: int

    def __post_init__(self) -> None:
        self.before = self.ledger.state.to_numpy()
        self.states = self.before.copy()
        self.added: list[pd.DataFrame] = []
        self.doubts: list[str] = []
        self.rows_read = 0

    def regroup(self, present: Collection[str], read: dict[str, pd.DataFrame]) -> dict[str, list[str]]:
        """Give each file its lineage. Returns the lineages that changed, each with all the files that it now has."""
        feed = self.feed
        removed = {name for name in feed.lineages if name not in present or (name in read and is_part(name))}
        table_directories = {feed.lineages[name]: get_table_directory(name) for name in sorted(removed)}
        new = {name: rows for name, rows in read.items() if name in removed or name not in feed.lineages}
        lineages = {name: lineage for name, lineage in feed.lineages.items() if name not in removed}
        candidates = set(table_directories)
        if self.layout.summed and new:  # a file that returns after an absence must not count twice
            candidates |= set(self.ledger.lineage.cat.categories) - {*lineages.values(), RECOVERED}
        lineages |= {name: f"{name} ({self.version})" for name in new}
        new = {name: rows for name, rows in new.items() if len(rows)}
        removed_rows = self.ledger[:0]
        if candidates and new:
            spans = [span_of(rows) for rows in new.values()]
            in_range = self.ledger.time.between(min(spans)[0], max(end for _, end in spans))
            removed_rows = self.ledger[
                self.ledger.lineage.isin(candidates) & in_range & ~has(self.ledger, TAKEN_BACK)
            ]
        for (first, *others), files in match_lineages(removed_rows, new, table_directories, self.layout):
            lineages |= dict.fromkeys(files, first)
            feed.merged = {old: first if now in others else now for old, now in feed.merged.items()}
            feed.merged |= dict.fromkeys(others, first)
        feed.lineages = {name: feed.merged.get(lineage, lineage) for name, lineage in lineages.items()}
        feed.spans = {lineage: span for lineage, span in feed.spans.items() if lineage not in feed.merged}
        self.ledger = with_merged_lineages(self.ledger, feed)
        changed: dict[str, list[str]] = {
            feed.merged.get(lineage, lineage): [] for lineage in sorted(table_directories)
        }
        changed |= {feed.lineages[name]: [] for name in read}
        for name, lineage in sorted(feed.lineages.items()):
            if lineage in changed:
                changed[lineage].append(name)
        return changed

    def held_by(self, lineages: list[str], first: pd.Timestamp, since: date | None) -> dict[str, np.ndarray]:
        """By lineage: the positions of the rows that matter to deliveries which begin at `first`."""
        ledger = self.ledger
        if not ledger.lineage.cat.categories.isin(lineages).any():
            return {}
        selected = ledger.lineage.isin(lineages).to_numpy() & ~has(ledger, TAKEN_BACK)
        if since:
            selected &= (ledger.time >= pd.Timestamp(since)).to_numpy()
        elif (rolled_off := has(ledger, ROLLED_OFF)).any():
            selected &= ~rolled_off | (ledger.time >= first - CONTEXT * self.layout.periods.length).to_numpy()
        positions = np.flatnonzero(selected)
        if len(lineages) == 1:
            return {lineages[0]: positions}
        groups = ledger.lineage.iloc[positions].groupby(ledger.lineage.iloc[positions], observed=True).indices
        return {str(lineage): positions[indices] for lineage, indices in groups.items()}

    def deliver(self, lineage: str, held: np.ndarray, files: list[pd.DataFrame], *, torn: bool) -> None:
        """Apply all that a lineage holds now. `held` are positions in the ledger."""
        if not (files := [rows for rows in files if len(rows)]):
            self.states[held] |= ROLLED_OFF
            self.feed.spans.pop(lineage, None)
            return
        new = concat(files)
        self.feed.spans[lineage] = span_of(new)
        if len(files) > 1 and (self.layout.summed or self.parser.source.overlap == "replace"):
            fresh = new.assign(state=np.uint8(0), is_new=True, id=0)
            new = new[~find_hidden_rows(fresh, "file", self.layout, self.parser.source.overlap)]
        rows = self.ledger if len(held) == len(self.ledger) else self.ledger.iloc[held]
        delivery = Delivery(rows, new, self.layout, torn)
        self.states[held] = delivery.compute_held_states()
        added = delivery.select_added_rows()
        self.added.append(added.assign(lineage=constant(lineage, len(added))))
        self.doubts += filter(None, [delivery.describe_damage()])
        self.rows_read += len(new)

    def take_over_recovered_periods(self) -> None:
        """Actuals that were recovered from the store give way to the source's rows for their periods."""
        if RECOVERED not in self.ledger.lineage.cat.categories or not self.added:
            return
        positions = np.flatnonzero((self.ledger.lineage == RECOVERED) & ~has(self.ledger, TAKEN_BACK))
        recovered, added = self.ledger.iloc[positions], concat(self.added)
        self.added = [added]
        if recovered.empty or (new := added.dropna(subset="value")).empty:
            return
        periods = self.layout.periods.label(pd.DatetimeIndex(new.time))
        has_parts = self.layout.summed and (self.layout.itemised or (periods != new.time).any())
        whole = ~(has(new, STRAY) & has_parts)  # a late part adds to its period
        new, periods = new[whole], periods[whole]
        cells = compute_period_keys(concat([recovered[self.layout.key], new[self.layout.key]]), self.layout)
        own, theirs = cells[: len(recovered)], cells[len(recovered) :]
        self.states[positions[among(own, theirs)]] |= TAKEN_BACK
        before = recovered.value.groupby(own).first().reindex(theirs).to_numpy()
        if not self.layout.summed:  # of files that disagree, the one that was accepted wins again
            added.loc[new.index[before == new.value], "version"] = self.version
        # A stray may be taken back, so it only hides the actual.
        self.added.append(new.assign(value=before, state=ROLLED_OFF)[has(new, STRAY) & ~np.isnan(before)])
        if self.parser.source.aggregate == "sum" and (periods != new.time).any():
            # The source may begin in the middle of a period. The rest of that period's sum stays.
            first = np.asarray(periods == periods.min())
            rest = recovered.value - new.value[first].groupby(theirs[first]).sum().reindex(own).to_numpy()
            self.added.append(recovered.assign(value=rest)[rest > 1e-9 * recovered.value.abs()])

    def conclude(self, *, resolve_all: bool) -> tuple[pd.DataFrame, np.ndarray]:
        """The new ledger, and the positions of its rows whose state changed or that were added."""
        count, first_id = (
            len(self.ledger),
            max(self.feed.next_id, self.ledger.id.to_numpy().max(initial=-1) + 1),
        )
        added = concat(self.added) if self.added else self.ledger[:0]
        ledger = concat(
            [
                self.ledger.assign(state=self.states),
                added.assign(id=np.arange(first_id, first_id + len(added))),
            ]
        )
        self.added.clear()
        touched = np.r_[np.flatnonzero(self.states != self.before), count : len(ledger)]
        if not len(touched) and not resolve_all:
            return ledger, touched
        times, states = ledger.time.to_numpy(), ledger.state.to_numpy().copy()
        changed = times if resolve_all or not count else times[touched]
        start, end = changed.min(), changed.max()
        margin = (self.layout.periods.length * (CONTEXT if self.layout.summed else 0)).to_timedelta64()
        near = (times >= start - margin) & (times <= end + margin) & ~has(ledger, TAKEN_BACK)
        rows = ledger.assign(is_new=np.arange(len(ledger)) >= count)
        rows = rows if near.all() else rows[near]
        in_scope = rows.time.between(start, end).to_numpy()
        hidden = find_hidden_rows(rows, "lineage", self.layout, self.parser.source.overlap, in_scope)
        states[near] = np.where(in_scope, rows.state & ~HIDDEN | hidden * HIDDEN, rows.state)
        touched = np.r_[np.flatnonzero(states[:count] != self.before), count : len(ledger)]
        return ledger.assign(state=states), touched
