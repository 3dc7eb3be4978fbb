"""Sums over periods and over series. Means add up. Spreads add as far as the errors move together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtri

from forecasting_lib.config import Settings
from forecasting_lib.ensemble.forecast import Forecast, value_columns
from forecasting_lib.panel import series_ids

# Of the errors within a total, where too few totals were scored to tell.
_ASSUMED_CORRELATION = 0.3


class Kind(NamedTuple):
    level: str  # "series", "all", or the columns that make a group
    periods: int | None  # the next so many; None for each period on its own
    groups: pd.Categorical  # by series

    @property
    def name(self) -> str:
        return f"{self.level} over {self.periods or 'each'}"


def groupings(attributes: pd.DataFrame, settings: Settings) -> dict[str, pd.Index]:
    """By level of the totals, each series' group."""
    found = {"series": attributes.index}
    for columns in (*settings.totals.groups, ()) if len(attributes.columns) else ():
        found["/".join(columns) or "all"] = series_ids(attributes[list(columns)].astype(object).fillna(""))
    return found


def _kinds(attributes: pd.DataFrame, settings: Settings) -> Iterator[Kind]:
    for level, ids in groupings(attributes, settings).items():
        groups = pd.Categorical(ids)
        for periods in sorted({*settings.totals.periods, settings.horizon}):
            yield Kind(level, periods, groups)
        if level != "series":
            yield Kind(level, None, groups)


def _scored_sums(rows: pd.DataFrame, kind: Kind) -> pd.DataFrame:
    """For each total of each origin: the sums of the errors, of the spreads and of their squares."""
    rows = rows[rows.step <= (kind.periods or np.inf)]
    keys = [rows.origin, kind.groups.codes[rows.series], *[rows.step] * (kind.periods is None)]
    return rows[["error", "spread"]].assign(variance=rows.spread**2).groupby(keys).sum()


def _summed(values: np.ndarray, kind: Kind) -> np.ndarray:
    """From series × steps: by group, and within a group by step if each period is a total of its own."""
    columns = [values[:, : kind.periods].sum(axis=1)] if kind.periods else values.T
    return np.column_stack([np.bincount(kind.groups.codes, column) for column in columns]).ravel()


def _spread(sums: pd.DataFrame, correlation: float) -> np.ndarray:
    """Above 0, `correlation` adds that share of the variance of errors in lockstep. Below, it shrinks."""
    return np.sqrt(
        sums.variance + correlation * (sums.spread**2 if correlation > 0 else sums.variance)
    ).to_numpy()


def fit_correlation(scored: pd.DataFrame, attributes: pd.DataFrame, settings: Settings) -> dict[str, float]:
    """For each kind, the least at which p10..p90 would have held four in five out-of-sample totals."""
    found = {}
    for kind in _kinds(attributes, settings):
        sums = _scored_sums(scored, kind).query("variance > 0")
        excess = (sums.error / ndtri(0.9)) ** 2 - sums.variance
        needed = np.sort(excess / np.where(excess > 0, sums.spread**2, sums.variance))
        # The conformal rank, which also holds for a handful of totals.
        if (rank := int(np.ceil(0.8 * (len(needed) + 1)))) <= len(needed):
            found[kind.name] = float(needed[rank - 1].clip(-0.8, 4))
    return found


def totals(forecast: Forecast, correlation: dict[str, float], settings: Settings) -> pd.DataFrame:
    """Quantiles come from a gamma distribution where nothing can be negative, and else from a normal one."""
    levels, frames, horizon = np.array(forecast.levels), [], len(forecast.times)
    means, stds = (part.reshape(-1, horizon) for part in forecast.prediction[:2])
    lowest = forecast.prediction.quantiles[:, 0].reshape(-1, horizon)
    parts = {"mean": means, "spread": stds, "variance": stds**2, "signed": (lowest < 0) | (means < 0)}
    parts |= {"uncertain": stds > 0, "certain": np.where(stds > 0, 0, means)}
    for kind in _kinds(forecast.attributes, settings):
        sums = pd.DataFrame({name: _summed(values, kind) for name, values in parts.items()})
        mean, spread = (
            sums["mean"].to_numpy(),
            _spread(sums, correlation.get(kind.name, _ASSUMED_CORRELATION)),
        )
        quantiles = mean[:, None] + spread[:, None] * ndtri(levels)
        skewed = (sums.signed == 0).to_numpy() & (mean > 0) & (spread > 1e-3 * mean)
        shape = np.maximum((mean[skewed, None] / spread[skewed, None]) ** 2, np.finfo(float).eps)
        quantiles[skewed] = gammaincinv(shape, levels) * mean[skewed, None] / shape
        quantiles[(mean == 0) & (sums.signed == 0)] = 0
        for limit, within in ((settings.model.floor, np.maximum), (settings.model.cap, np.minimum)):
            if limit is not None:
                quantiles = within(quantiles, (sums.certain + limit * sums.uncertain).to_numpy()[:, None])
        group, step = np.divmod(np.arange(len(sums)), 1 if kind.periods else horizon)
        count = kind.periods or 1
        last = step + count
        keys = {
            "origin": forecast.origin,
            "level": kind.level,
            "group_id": kind.groups.categories[group],
            "first_time": forecast.times[last - count],
            "last_time": forecast.times[last - 1],
            "periods": count,
        }
        frames.append(pd.DataFrame(keys | value_columns(mean, quantiles, forecast.levels)))
    return pd.concat(frames, ignore_index=True).drop_duplicates(
        ["level", "group_id", "first_time", "periods"]
    )
