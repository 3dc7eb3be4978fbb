"""A forecast in parts that add up.

The model is a black box here. A covariate's part is what the forecast loses when that covariate is at its usual
value. The forecast with every covariate at its usual value is then split into a level, a trend and seasons.
"""

import warnings
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY
from forecasting_lib.planning.decomposition import decompose
from forecasting_lib.planning.fitted import Fitted, means
from forecasting_lib.preprocessing.events import count_holidays

_USUAL_PERIODS = 365
# A flag is usually off unless it is on in more than this share of periods, as "open" or "working day" are.
_MOSTLY_ON = 0.6
_NEGLIGIBLE = 1e-9  # of the forecast's size


def explain(fitted: Fitted, ids: Sequence[str]) -> pd.DataFrame:
    """Rows of series_id, target_time, component and value. A period's values add up to its `forecast`."""
    published, panel = means(fitted.forecast).iloc[fitted.positions(ids)], fitted.preprocessed.panel
    places = panel.ids.get_indexer(published.index)
    places = np.sort(places[places >= 0])
    parts = _modelled_parts(fitted, places, published) if len(places) else {}
    frames = []
    for name, forecast in published.iterrows():
        # A series that has no actuals yet is forecast from other series, and has only a level.
        own = parts.get(str(name)) or {"level": np.full(len(forecast), forecast.mean())}
        table = pd.DataFrame(own, forecast.index.rename("target_time"))
        table[_free_name("other", panel)] = forecast - table.sum(axis=1)
        shown = (table.abs().max() > _NEGLIGIBLE * forecast.abs().max()) | table.columns.isin(
            ["level", *panel.known, *panel.past]
        )
        rows = (table.loc[:, shown] + 0.0).rename_axis(columns="component").stack().reset_index(name="value")
        frames.append(rows.assign(series_id=name))
    return pd.concat(frames, ignore_index=True)[["series_id", "target_time", "component", "value"]]


def _modelled_parts(
    fitted: Fitted, places: np.ndarray, published: pd.DataFrame
) -> dict[str, dict[str, np.ndarray]]:
    """By series and component."""
    panel, spec = fitted.preprocessed.panel.take(places), fitted.model.spec
    usual = {covariate.column: _usual(panel, covariate.column) for covariate in (*spec.known, *spec.past)}
    usual = {name: value for name, value in usual.items() if not name.startswith("holiday in ")}
    base, effects = _covariate_effects(fitted, places, usual, published.loc[panel.ids].to_numpy())
    factors = (
        np.ones_like(base)
        if fitted.preprocessed.calendar_factors is None
        else fitted.preprocessed.calendar_factors[places]
    )
    is_holiday = count_holidays(panel, fitted.model.settings) > 0
    is_holiday &= panel.periods.length < 1.5 * DAY  # those of longer periods are in the calendar's factors
    is_closed = np.zeros_like(is_holiday) if panel.closed is None else panel.closed
    seasons = _seasons(panel, spec.season)
    found = {}
    for row, name in enumerate(panel.ids):
        values = np.r_[panel.values[row], base[row] / factors[row]]
        special = is_holiday[row] | is_closed[row]
        deviations = _deviations(panel, row, usual)
        parts = decompose(np.where(special, np.nan, values), panel.length, seasons, deviations)
        rest = values[panel.length :] - sum(parts.values())
        parts["holidays"] = rest * is_holiday[row, panel.length :]
        parts["closed"] = rest * (special & ~is_holiday[row])[panel.length :]
        parts["calendar"] = base[row] - values[panel.length :]
        found[name] = {_free_name(part, panel): own for part, own in parts.items()}
        found[name] |= {column: effect[row] for column, effect in effects.items()}
    return found


def _free_name(part: str, panel: Panel) -> str:
    """A covariate keeps its column's name, even if that is "level" or "holidays"."""
    return f"{part} (model)" if part in panel.known | panel.past else part


def _usual(panel: Panel, column: str) -> np.ndarray:
    """By series: the recent median, the commonest label (which may be none), or off for a flag."""
    recent = (panel.known | panel.past)[column][:, : panel.length][:, -_USUAL_PERIODS:]
    if column in panel.labels:
        return np.array([pd.Series(own).mode(dropna=False).iloc[0] for own in recent])
    with warnings.catch_warnings(action="ignore"):  # of series without any value
        is_flag = (np.isin(recent, (0, 1)) | np.isnan(recent)).all(axis=1)
        median = np.nanquantile(recent, 0.5, axis=1, method="lower")
        return np.where(is_flag, np.nanmean(recent, axis=1) > _MOSTLY_ON, median)


def _covariate_effects(
    fitted: Fitted, places: np.ndarray, usual: dict[str, np.ndarray], published: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The forecast with usual covariates, and what each one adds to it, all as series × steps.

    Covariates are switched on one by one, in one order and in its reverse. So two that interact share that equally.
    """
    panel, neutral = fitted.preprocessed.panel.take(places), {}
    for name, value in usual.items():
        own = (panel.known | panel.past)[name]
        changed = own.copy()
        changed[:, panel.length if name in panel.known else 0 :] = value[:, None]
        if not np.array_equal(changed, own, equal_nan=True):
            neutral[name] = changed

    @cache
    def without(names: frozenset[str]) -> np.ndarray:
        if not names:
            return published
        forecast = fitted.with_covariates({name: neutral[name] for name in names}, places)
        return means(forecast).loc[panel.ids].to_numpy()

    effects = {name: np.zeros_like(published) for name in usual}
    for order in (list(neutral), list(neutral)[::-1]):
        for place, name in enumerate(order):
            effects[name] += (without(frozenset(order[place + 1 :])) - without(frozenset(order[place:]))) / 2
    return without(frozenset(neutral)), effects


def _deviations(panel: Panel, row: int, usual: dict[str, np.ndarray]) -> np.ndarray:
    """Times × covariates: how far each was from usual, so that its past effect is not taken for level or season."""
    columns = [np.zeros(panel.length)]
    for name, value in usual.items():
        own = (panel.known | panel.past)[name][row, : panel.length]
        if name in panel.labels:
            columns.append(np.nan_to_num(own, nan=-1) != np.nan_to_num(value[row], nan=-1))
        else:
            columns.append(np.nan_to_num(own - value[row]))
    return np.pad(np.column_stack(columns), ((0, panel.horizon), (0, 0)))


def _seasons(panel: Panel, season: int) -> dict[str, float]:
    """Each cycle's length in periods by its name, the shortest first."""
    short, long = panel.periods.seasons
    if panel.periods.intraday:
        named = {"daily season": short, "weekly season": long}
    else:
        named = {"weekly season": short, "yearly season": long} if long else {"yearly season": short}
    lengths: dict[str, float] = {name: length for name, length in named.items() if length > 1}
    if long and not panel.periods.intraday:
        lengths["yearly season"] = 365.25 * DAY / panel.periods.length
    if season > 1 and season not in named.values():
        lengths = {f"season of {season}": season} | {name: n for name, n in lengths.items() if n > 2 * season}
    return lengths
