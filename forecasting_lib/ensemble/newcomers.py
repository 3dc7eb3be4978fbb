"""Forecasts for series that have no actuals yet, from those of the series that share their attributes."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtrit
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import OneHotEncoder, scale

from forecasting_lib.config import Settings
from forecasting_lib.ensemble.forecast import METHODS, Forecast
from forecasting_lib.members import Prediction
from forecasting_lib.panel import sample_positions

_MOST_SERIES = 5000
_FOLDS = 10
# An attribute's effect is shrunk toward none as if by this many series.
_SHRINKAGE = 0.3
# Before other series show it, the log of a newcomer's level is taken to be this far off, as if by one series.
_ASSUMED_SPREAD = 0.7


def from_similar_series(forecast: Forecast, newcomers: pd.DataFrame, settings: Settings) -> Forecast:
    """A regression on the attributes gives each newcomer's level, and the most similar series its pattern.

    The intervals add how far that regression misses the levels of series that it has not seen.
    """
    horizon, levels = len(forecast.times), np.array(forecast.levels)
    mean, std = (part.reshape(-1, horizon) for part in forecast.prediction[:2])
    selling = np.flatnonzero((mean >= 0).all(axis=1) & mean.any(axis=1))
    if len(selling):
        selling = selling[sample_positions(forecast.attributes.index[selling], _MOST_SERIES)]
        means, stds, quantiles = _by_attributes(
            mean[selling], std[selling], forecast.attributes.iloc[selling], newcomers, levels
        )
    else:  # values around zero have no ratios: a newcomer is any one of the series
        spread = np.sqrt(mean.var(axis=0) + (std**2).mean(axis=0))
        means, stds = (np.tile(part, len(newcomers)) for part in (mean.mean(axis=0), spread))
        quantiles = means[:, None] + stds[:, None] * stdtrit(len(mean) + 2, levels)
    floor, cap = settings.model.floor, settings.model.cap
    bounds = (-np.inf if floor is None else floor, np.inf if cap is None else cap)
    prediction = Prediction(means.clip(*bounds), stds, quantiles.clip(*bounds))
    method = np.full(len(means), METHODS.index("similar_series"), np.int8)
    return replace(forecast, attributes=newcomers, prediction=prediction, method=method)


def _by_attributes(
    mean: np.ndarray, std: np.ndarray, known: pd.DataFrame, newcomers: pd.DataFrame, levels: np.ndarray
) -> Prediction:
    size = mean.mean(axis=1)
    patterns, noise = mean / size[:, None], np.log1p(((std / size[:, None]) ** 2).mean(axis=1))
    is_number = {name: pd.api.types.is_numeric_dtype(known[name]) for name in known}
    telling = pd.DataFrame(
        {
            name: newcomers[name].notna() if is_number[name] else newcomers[name].isin(known[name].dropna())
            for name in known
        },
        newcomers.index,
    )
    centre, variance, expected = np.empty((3, len(newcomers)))
    for _, places in telling.groupby(telling.apply(tuple, axis=1).to_numpy()).indices.items():
        columns = telling.columns[telling.iloc[places[0]]]
        centre[places], errors = _log_levels(np.log(size), known[columns], newcomers.iloc[places][columns])
        variance[places] = ((errors**2).sum() + _ASSUMED_SPREAD**2) / (len(errors) + 1)
        expected[places] = np.exp(errors - errors.mean()).mean()
    texts = [name for name in known if not is_number[name]]
    parts = []
    for place in range(len(newcomers)):
        shared = (known[texts].to_numpy() == newcomers[texts].to_numpy()[place]).sum(axis=1)
        alike = shared == shared.max()
        pattern = np.exp(centre[place]) * np.average(patterns[alike], axis=0, weights=np.sqrt(size[alike]))
        own_noise = np.median(noise[alike])
        spread = np.sqrt(variance[place] + own_noise)
        quantiles = pattern[:, None] * np.exp(spread * stdtrit(len(size) + 2, levels) - own_noise / 2)
        average = pattern * expected[place]
        parts.append(Prediction(average, average * np.sqrt(np.expm1(min(spread**2, 2))), quantiles))
    return Prediction.joined(parts)


def _log_levels(logs: np.ndarray, known: pd.DataFrame, new: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The regression's levels for `new`, and its cross-validated errors on the `known` series."""
    if len(logs) < 2:
        return np.full(len(new), logs[0]), np.zeros(1)
    both = pd.concat([known, new])
    numbers = both.select_dtypes("number")
    texts = both.drop(columns=numbers.columns).astype(object).fillna("").assign(**{"": ""})
    inputs = OneHotEncoder().fit_transform(texts.to_numpy(str))
    if len(numbers.columns):
        inputs = sparse.hstack([inputs, np.nan_to_num(scale(numbers.rank()))]).tocsr()
    old, folds = inputs[: len(logs)], KFold(min(_FOLDS, len(logs)), shuffle=True, random_state=0)
    errors = logs - cross_val_predict(Ridge(_SHRINKAGE), old, logs, cv=folds)
    return Ridge(_SHRINKAGE).fit(old, logs).predict(inputs[len(logs) :]), errors
