"""Classical decomposition and exponential smoothing of the window that ends at each origin."""

import numpy as np

from forecasting_lib.compiled import kernel
from forecasting_lib.features.adjusted import AdjustedHistory
from forecasting_lib.features.spec import FeatureSpec

RATES = (1.0, 0.6, 0.3, 0.12, 0.04)
LEVELS = tuple(f"level_{rate:g}" for rate in RATES)
_LEVEL_STATES = (*LEVELS, "level", "mean_season", "mean_window", "median_short", "median_long")
STATES = (
    *_LEVEL_STATES,
    "slope_short",
    "slope_long",
    "rate",
    "noise",
    "noise_recent",
    "noise_window",
    "seasonality",
    "zero_share",
    "zero_share_recent",
    "since_nonzero",
    "length",
)
_STATE_COUNT = len(STATES)
_SEASON_DECAY = 0.85  # the weight of a season, beside the one after it
# A rate with 6% more error than the best one gets half its weight. Tuned.
_RATE_SHARPNESS = 12


def smooth(
    history: AdjustedHistory, spec: FeatureSpec, series: np.ndarray, origin: np.ndarray, step: np.ndarray
) -> dict[str, np.ndarray]:
    """By name, for each row: the `STATES` at its origin, and its target's `seasonal` and `long_effect`."""
    states, seasonal = _smooth(
        history.adjusted, history.starts, series, origin, step, spec.season, window_length(spec.season)
    )
    found = dict(zip(STATES, states, strict=True)) | {
        "seasonal": seasonal,
        "long_effect": np.zeros(len(step)),
    }
    if (effects := history.next_long_effect) is not None:
        before = origin - (-step % spec.long_season)
        found["long_effect"] = np.where(before >= 0, effects[series, before.clip(0)], 0)
        if (
            spec.long_season == 52 * spec.season
        ):  # the yearly curve has no natural zero, so the origin is made that
            at_origin = np.nan_to_num(history.filled[series, origin] - history.adjusted[series, origin])
            found |= {name: found[name] + at_origin for name in _LEVEL_STATES} | {
                "seasonal": seasonal - at_origin
            }
    return found


def window_length(season: int) -> int:
    """From 4 to 16 seasons, as near to 400 periods as that allows."""
    return max(32, season * min(16, max(4, 400 // season)))


@kernel
def _profile(window: np.ndarray, season: int, profile: np.ndarray) -> float:
    """Write the mean deviation from the centred moving average by phase, shrunk as far as it may be noise.

    Phase 0 is the period after the window. Returns the share that was kept.
    """
    profile[:] = 0
    count, half = len(window), season // 2
    if season < 2 or count < season + 2:
        return 0.0
    sums = np.zeros(count + 1)
    for time in range(count):
        sums[time + 1] = sums[time] + window[time]
    noise, effective = 0.0, 0.0
    for phase in range(season):
        total, square, weights, weights_squared, weight = 0.0, 0.0, 0.0, 0.0, 1.0
        for time in range(count - season + phase, -1, -season):
            start = min(max(time - half, 0), count - season - 1)
            trend = sums[start + season] - sums[start]
            if season % 2 == 0:
                trend += (window[start + season] - window[start]) / 2
            deviation = window[time] - trend / season
            # Near the ends the average is off centre, and some of the trend would pass for season.
            trust = weight if start == time - half else 0.5 * weight
            total, square = total + trust * deviation, square + trust * deviation**2
            weights, weights_squared, weight = (
                weights + trust,
                weights_squared + trust**2,
                weight * _SEASON_DECAY,
            )
        profile[phase] = total / weights
        noise += square / weights - profile[phase] ** 2
        effective += weights**2 / weights_squared / season
    profile -= profile.mean()
    signal = (profile**2).sum()
    kept = max(0.0, 1 - noise / (effective - 1) / signal) if signal > 0 and effective > 1.2 else 0.5
    profile *= kept
    return kept


@kernel
def _slope(values: np.ndarray) -> float:
    middle, total = (len(values) - 1) / 2, 0.0
    for time in range(len(values)):
        total += (time - middle) * (values[time] - values[-1])
    return total / max(len(values) * (len(values) ** 2 - 1) / 12, 1e-9)


@kernel
def _summarise(window: np.ndarray, adjusted: np.ndarray, season: int, seasonality: float) -> np.ndarray:
    """The `STATES` of one window. `level` weighs the smoothing rates by how well each has predicted."""
    count, short = len(adjusted), min(max(season, 4), 24)
    levels, errors = np.full(len(RATES), adjusted[:4].mean()), np.zeros(len(RATES))
    noise = recent = noise_weight = recent_weight = 0.0
    fade = 1 - 1 / max(3 * season, 24)
    for value in adjusted:
        miss = abs(value - levels[2])
        noise, noise_weight = fade * noise + miss, fade * noise_weight + 1
        recent, recent_weight = 0.8 * recent + miss, 0.8 * recent_weight + 1
        for which in range(len(RATES)):
            errors[which] += abs(value - levels[which])
            levels[which] += RATES[which] * (value - levels[which])
    trust = (errors.min() / errors) ** _RATE_SHARPNESS if errors.min() > 0 else np.ones(len(RATES))
    trust /= trust.sum()
    zeros, since = window == 0, 0
    while since < count and zeros[count - 1 - since]:
        since += 1
    others = (
        (levels * trust).sum(),
        adjusted[-max(season, 4) :].mean(),
        adjusted.mean(),
        np.median(adjusted[-short:]),
        np.median(adjusted[-4 * short :]),
        _slope(adjusted[-2 * max(season, 4) :]),
        _slope(adjusted),
        (np.array(RATES) * trust).sum(),
        noise / noise_weight,
        recent / recent_weight,
        errors[2] / count,
        seasonality,
        zeros.mean(),
        zeros[-short:].mean(),
        float(since),
        float(count),
    )
    return np.concatenate((levels, np.array(others)))


@kernel
def _smooth(
    values: np.ndarray,
    starts: np.ndarray,
    series: np.ndarray,
    origin: np.ndarray,
    step: np.ndarray,
    season: int,
    length: int,
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, its origin's `STATES` and its target's seasonal term. Neighbours share an origin's work."""
    states, seasonal = np.empty((_STATE_COUNT, len(series))), np.empty(len(series))
    profile, state = np.empty(season), np.empty(_STATE_COUNT)
    for row in range(len(series)):
        if row == 0 or series[row] != series[row - 1] or origin[row] != origin[row - 1]:
            window = values[series[row], max(starts[series[row]], origin[row] + 1 - length) : origin[row] + 1]
            seasonality = _profile(window, season, profile)
            adjusted, phase = window.copy(), -len(window) % season
            for time in range(len(window)):
                adjusted[time] -= profile[phase]
                phase = phase + 1 if phase + 1 < season else 0
            state = _summarise(window, adjusted, season, seasonality)
        for which in range(_STATE_COUNT):
            states[which, row] = state[which]
        seasonal[row] = profile[(step[row] - 1) % season]
    return states, seasonal
