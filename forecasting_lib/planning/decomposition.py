"""The level, trend and seasons of a forecast, by least squares over it and the actuals that lead up to it.

The actuals are needed because a horizon of a week cannot tell a weekly season from a trend by itself.
"""

import numpy as np

# The cycles of actuals that the shortest season is taken from, and that a longer one is.
_CYCLES, _LONG_CYCLES = 8, 4
_FEWEST_CYCLES = 1.5
# A season is this many waves at most. A long one has few, unless it repeats whole short ones, as a week does days.
_WAVES, _SMOOTH_WAVES = 96, 6
# For the level and the trend, one period of the forecast counts as this many actuals: it is what is being explained.
_FORECAST_WEIGHT = 10
# Only settles what the data leaves open, such as the season of a weekday that is always closed.
_RIDGE = 1e-3


def decompose(
    values: np.ndarray, length: int, seasons: dict[str, float], deviations: np.ndarray
) -> dict[str, np.ndarray]:
    """The parts over the horizon. They need not add up to the forecast.

    `values` is `length` actuals and then the forecast, with NaN for what is to be ignored. `seasons` has the
    shortest first. `deviations` are times × covariates, whose effects are fitted and left out.
    """
    time = np.arange(len(values)) - (length - 1.0)
    span = np.ptp(time[np.isfinite(values)]) + 1 if np.isfinite(values).any() else 0
    seasons = {name: cycle for name, cycle in seasons.items() if span >= _FEWEST_CYCLES * cycle}
    names, cycles = list(seasons), [*seasons.values(), 1]
    weights = np.isfinite(values).astype(float)
    shared = {"level": np.ones((len(time), 1)), "covariates": deviations}
    long = {}
    if len(names) > 1:
        is_nested = cycles[1] % cycles[0] == 0
        kept = time > -_LONG_CYCLES * cycles[1]
        own = time[kept]
        terms = {name: columns[kept] for name, columns in shared.items()} | {
            "trend": np.column_stack([own, np.maximum(own + 2 * cycles[1], 0)]),
            "short": _waves(own, cycles[0], _WAVES),
            "long": _waves(own, cycles[1], _WAVES if is_nested else _SMOOTH_WAVES, skipping=cycles[0]),
        }
        wave = np.zeros(len(time))
        wave[kept] = _fit(terms, values[kept], weights[kept])["long"]
        values, long = values - wave, {names[1]: wave[length:]}
    kept = time > -_CYCLES * cycles[0]
    own = time[kept]
    terms = {name: columns[kept] for name, columns in shared.items()}
    terms["trend"] = np.column_stack([np.minimum(own, 0), np.maximum(own, 0)])
    short = {name: _waves(own, cycles[0], _WAVES) for name in names[:1]}
    parts = _fit(terms | short, values[kept], weights[kept])
    rest = values[kept] - sum(parts[name] for name in short)
    parts |= _fit(terms, rest, weights[kept] * np.where(own > 0, _FORECAST_WEIGHT, 1))
    return {name: part[own > 0] for name, part in parts.items() if name != "covariates"} | long


def _waves(time: np.ndarray, cycle: float, most: int, skipping: float = np.inf) -> np.ndarray:
    """Sines and cosines of a cycle, without those that a shorter cycle has too."""
    counts = np.arange(1, min(int(cycle // 2), most) + 1)
    if np.isfinite(skipping):
        counts = counts[(counts * skipping) % cycle != 0]
    angles = 2 * np.pi * time[:, None] * counts / cycle
    return np.column_stack([np.cos(angles), np.sin(angles[:, 2 * counts != cycle])])


def _fit(terms: dict[str, np.ndarray], values: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Each term's share of a weighted least-squares fit. A term is times × columns, and the first is the level."""
    columns = np.hstack(list(terms.values()))
    columns = columns / np.maximum(abs(columns).max(axis=0), np.finfo(float).tiny)
    weighted, ridge = columns.T * weights, np.r_[1e-12, np.full(columns.shape[1] - 1, _RIDGE)]
    slopes = np.linalg.solve(weighted @ columns + np.diag(ridge), weighted @ np.nan_to_num(values))
    ends = np.cumsum([term.shape[1] for term in terms.values()])[:-1]
    return {
        name: part.sum(axis=1) for name, part in zip(terms, np.hsplit(columns * slopes, ends), strict=True)
    }
