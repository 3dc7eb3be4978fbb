"""How recent inputs differ from earlier ones. Seasons alone can trip these, so they inform and never page."""

import numpy as np

from forecasting_lib import metrics
from forecasting_lib.drift.metric import Metric, informing
from forecasting_lib.panel import Panel

RECENT, _EARLIER, _SAMPLE, _BINS = 28, 365, 300, 10


def out_of_range(panel: Panel) -> np.ndarray:
    """By series, the share of its recent actuals that lie outside all of its earlier ones."""
    count = min(RECENT, panel.length // 3)
    if not count:
        return np.zeros(len(panel.ids))
    earlier, recent = panel.values[:, :-count], panel.values[:, -count:]
    outside = (recent < np.fmin.reduce(earlier, axis=1)[:, None]) | (
        recent > np.fmax.reduce(earlier, axis=1)[:, None]
    )
    return outside.sum(axis=1) / np.maximum(np.isfinite(recent).sum(axis=1), 1)


def input_drift(panel: Panel, season: int) -> list[Metric]:
    """PSI and KS of changes from one season to the next: the target's, in MASE's units, and each covariate's."""
    panel, count = panel.sample(_SAMPLE), max(RECENT, min(season, 7 * 24))
    sample = panel.tail(max(_EARLIER, 4 * season) + RECENT + season)
    columns = {"": sample.values / metrics.error_scale(panel.values, season)[:, None]}
    columns |= {
        f" of {name}": values[:, : sample.length]
        for name, values in (sample.known | sample.past).items()
        if name not in sample.labels
    }
    found = []
    for suffix, values in columns.items():
        changes = values[:, season:] - values[:, :-season]
        earlier, recent = (
            np.sort(part[np.isfinite(part)]) for part in (changes[:, :-count], changes[:, -count:])
        )
        if min(len(earlier), len(recent)) >= 2 * _BINS:
            chance = 1 / len(earlier) + 1 / len(recent)
            found.append(informing(f"psi{suffix}", _psi(earlier, recent), 0.25 + 2.5 * _BINS * chance))
            found.append(informing(f"ks{suffix}", _ks(earlier, recent), 0.15 + 1.63 * chance**0.5))
    return found


def _psi(earlier: np.ndarray, recent: np.ndarray) -> float:
    edges = np.unique(np.quantile(earlier, np.arange(1, _BINS) / _BINS))
    counts = [
        np.bincount(np.searchsorted(edges, part), minlength=len(edges) + 1) + 0.5
        for part in (earlier, recent)
    ]
    before, after = (count / count.sum() for count in counts)
    return float(((after - before) * np.log(after / before)).sum())


def _ks(earlier: np.ndarray, recent: np.ndarray) -> float:
    """Both must be sorted. `scipy.stats` has this, but takes longer to import than a small run takes."""
    points = np.concatenate([earlier, recent])
    before, after = (np.searchsorted(part, points, "right") / len(part) for part in (earlier, recent))
    return float(abs(before - after).max())
