"""Reuse or search: a pure function of the stored state."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from forecasting_lib.config.model import SearchOptions
from forecasting_lib.drift.metric import MEANINGS
from forecasting_lib.errors import plural
from forecasting_lib.pipeline.state import STATE_FORMAT, State

SearchMode = Literal["auto", "force", "never"]
_AGE_DAYS, _COOLDOWN_DAYS, _FEWEST_PERIODS, _MOST_DOUBLINGS = 30, 28, 4, 3
_GROWTH, _REVISION = 1.5, 1.2


class Situation(NamedTuple):
    origin: datetime
    period: timedelta
    signature: str
    actuals: int
    series: int
    size_then: float  # of the actuals up to the latest search, as they stand now
    pinned_to: str | None = None


class Decision(NamedTuple):
    decision: Literal["search", "reuse"]
    reason: str


def decide(state: State, now: Situation, mode: SearchMode, options: SearchOptions) -> Decision:
    searched, fewest = state.searched, (_FEWEST_PERIODS * now.period).days
    if now.pinned_to:
        return Decision("reuse", f"The job is pinned to the params of {now.pinned_to}.")
    if mode == "force":
        return Decision("search", "A search was asked for.")
    if mode == "never":
        return Decision(
            "reuse", "A search was forbidden" + ("." if state.config else ", so the default params are used.")
        )
    if state.format != STATE_FORMAT:
        return Decision("search", "The stored params were saved by another version.")
    if searched is None:
        return Decision("search", "There are no searched params from an earlier origin.")
    if searched.signature != now.signature:
        return Decision("search", "The features, the settings or the search space changed.")

    waiting = ""
    if state.watch.alerting:
        trouble = MEANINGS[state.watch.alerting[0]]
        cooldown = options.cooldown_days or max(_COOLDOWN_DAYS, fewest)
        if state.drift_search is None or (since := (now.origin - state.drift_search).days) >= cooldown:
            return Decision("search", f"Drift: {trouble}.")
        waiting = f"Drift goes on ({trouble}), but its search was {_days(since)} ago and the cooldown is {cooldown}."
    if not _within(now.size_then, searched.size, _REVISION):
        return Decision(
            "search",
            f"The history was revised: its mean size went from {searched.size:.4g} to {now.size_then:.4g}.",
        )
    for what, count, before in (
        ("series", now.series, searched.series),
        ("actuals", now.actuals, searched.actuals),
    ):
        if not _within(count, before, _GROWTH):
            return Decision(
                "search", f"The data went from {before:,} to {count:,} {what} since the last search."
            )
    age = (now.origin - searched.origin).days
    limit = (options.max_age_days or max(_AGE_DAYS, fewest)) * 2 ** min(searched.doublings, _MOST_DOUBLINGS)
    if waiting:
        return Decision("reuse", waiting)
    if age >= limit:
        return Decision("search", f"The last search was {_days(age)} ago, and the limit is {limit}.")
    return Decision(
        "reuse", f"No drift alert, and the last search was {_days(age)} ago (the limit is {limit})."
    )


def _within(value: float, reference: float, factor: float) -> bool:
    return reference / factor <= value <= reference * factor


def _days(count: int) -> str:
    return f"{count} {plural('day', count)}"
