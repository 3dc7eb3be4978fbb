"""A series that stops as one with a similar name starts has probably been renamed, and would count twice."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.panel import Panel
from forecasting_lib.validation.findings import Finding, make_finding

_MAX_DISTANCE = 7  # periods, or days for finer data
_MIN_SIMILARITY = 0.8
# This many of the series that stopped last are compared, each with this many that started.
_MAX_CANDIDATES = 200
_FIRST, _LAST = "\0first", "\0last"  # names that no key column has


def compute_life_spans(grid: PanelBuilder) -> pd.DataFrame:
    """Return by series id its keys, and the number of periods from its first and its last row to the origin."""
    reported, keys = grid.reported, grid.panel.attributes[list(grid.job.columns.series)]
    first, last = reported.shape[1] - 1 - reported.argmax(axis=1), reported[:, ::-1].argmax(axis=1)
    return keys.assign(**{_FIRST: first, _LAST: last})


def check_renamed_series(spans: pd.DataFrame, job: Job, panel: Panel, *, is_first_run: bool) -> Finding:
    """Warn of such pairs among `spans`. After the first run, only while the stopped series is still forecast."""
    problem = ""
    if pairs := list(_iterate_pairs(spans, job, panel, np.inf if is_first_run else job.retire_after)):
        problem = "The series {stopped!r} stops as {started!r} starts, on {time}".format(**pairs[0])
        if len(pairs) > 1:
            problem += f", and so do {len(pairs) - 1:,} more"
        problem += ". If they are one, give them one id in the source, or totals count both."
    return make_finding("renamed_series", problem, pairs, "warning")


def _iterate_pairs(spans: pd.DataFrame, job: Job, panel: Panel, max_idle: float) -> Iterator[dict[str, str]]:
    age, idle, periods = spans[_FIRST].to_numpy(), spans[_LAST].to_numpy(), panel.periods
    if not idle.any() or age.min() == age.max():
        return
    keys = spans[list(job.columns.series)].to_numpy(object)
    stopped = np.flatnonzero((idle > 0) & (idle <= max_idle))
    max_distance = _MAX_DISTANCE * (periods.seasons[0] if periods.intraday else 1)
    for old in stopped[np.argsort(idle[stopped], kind="stable")][:_MAX_CANDIDATES]:
        started = np.flatnonzero(
            (abs(idle[old] - 1 - age) <= max_distance) & (age < age[old]) & (idle < idle[old])
        )
        differs = keys[started] != keys[old]
        for index in np.flatnonzero(differs.sum(axis=1) == 1)[:_MAX_CANDIDATES]:
            new, column = started[index], differs[index].argmax()
            if _are_similar(keys[old, column], keys[new, column]):
                time = periods.text(periods.shift(panel.origin, -int(age[new])))
                yield {"stopped": spans.index[old], "started": spans.index[new], "time": time}
                break


def _are_similar(old: str, new: str) -> bool:
    """Names with different numbers never are, though 007 and 7 may be."""
    numbers = [[digits.lstrip("0") for digits in re.findall(r"\d+", name)] for name in (old, new)]
    if numbers[0] != numbers[1] and all(numbers):
        return False
    letters = (re.sub(r"[\W\d_]", "", unicodedata.normalize("NFKD", name).casefold()) for name in (old, new))
    shorter, longer = sorted(letters, key=len)
    is_substring = (len(shorter) > 2 or all(numbers)) and shorter in longer
    return is_substring or (bool(longer) and SequenceMatcher(None, shorter, longer).ratio() > _MIN_SIMILARITY)
