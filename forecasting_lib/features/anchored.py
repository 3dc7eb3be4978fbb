"""The view in which the target is a correction to a smoothing forecast, in units of the recent noise."""

from collections.abc import Iterator

import numpy as np

from forecasting_lib.features.smoothing import LEVELS
from forecasting_lib.features.view import Feature, View, mean_of, median_of

SMALLEST_SCALE = 1e-100
# The most long seasons that are looked back on.
_LONG_SEASONS = 8
# The recent noise's share of the scale. The rest is the whole window's, which is steadier. Tuned.
_RECENT_NOISE_SHARE = 0.7


class AnchoredView(View):
    """The anchor follows a series' level and season, so that trees, which cannot extrapolate, need not."""

    def anchor_and_scale(self) -> tuple[np.ndarray, np.ndarray]:
        self.same_phase = self.cycles_back(self.spec.season, 8)
        self.long_effect = self.smoothed["long_effect"]
        self.seasonal = self.smoothed["seasonal"] + self.long_effect
        recent, whole = self.smoothed["noise"], self.smoothed["noise_window"]
        noise = _RECENT_NOISE_SHARE * recent + (1 - _RECENT_NOISE_SHARE) * whole
        # A series with no noise at all, such as a pure cycle, has only rounding errors to scale by.
        least = 1e-6 * abs(self.smoothed["mean_window"]) + SMALLEST_SCALE
        return self.smoothed["level"] + self.seasonal, np.maximum(noise, least)

    def features(self) -> Iterator[Feature]:
        yield Feature("step", self.step)
        yield from self._smoothing()
        yield from self._lags()
        yield from self._long_season()
        yield from self._covariates()
        yield from self.context()

    def _smoothing(self) -> Iterator[Feature]:
        state = self.smoothed
        for name in (*LEVELS, "mean_season", "mean_window", "median_short", "median_long"):
            yield self.estimate(name, state[name] + self.seasonal)
        for name in ("slope_short", "slope_long"):
            yield self.change(name, state[name] * self.step)
        yield self.change("seasonal", self.seasonal)
        yield Feature("height", self.spec.transform.relative_level(self.anchor, self.scale))
        yield self.change(
            "seasonal_growth", self.seasonal * np.clip(state["level"] / state["mean_window"] - 1, -1, 1)
        )
        for name in ("noise_recent", "noise_window"):
            yield Feature(name, state[name] / self.scale)
        for name in ("rate", "seasonality", "zero_share", "zero_share_recent", "since_nonzero", "length"):
            yield Feature(name, state[name])

    def _lags(self) -> Iterator[Feature]:
        values, season = self.history.adjusted, self.spec.season
        phases = self.seen(values, self.same_phase) + self.long_effect
        for back in range(2):
            yield self.estimate(f"season_back_{back + 1}", phases[back])
        yield self.estimate("phase_mean_3", mean_of(phases[:3]))
        yield self.estimate("phase_median_8", median_of(phases))
        yield Feature("phase_spread", mean_of(abs(np.diff(phases, axis=0))) / self.scale)
        latest = self.origin - np.arange(3)[:, None]
        away = self.time - self.same_phase[0]
        yield self.estimate(
            "season_back_moved",
            phases[0] + mean_of(self.seen(values, latest) - self.seen(values, latest - away)),
        )
        yield self.estimate("season_back_trend", phases[0] + (phases[0] - phases[1]) * (away // season))
        for lag in self.spec.lags:
            yield self.estimate(
                f"lag_{lag}", self.seen(values, self.cycles_back(lag, 1)[0]) + self.long_effect
            )

    def _long_season(self) -> Iterator[Feature]:
        filled, season, long = self.history.filled, self.spec.season, self.spec.long_season
        if long:
            times = self.cycles_back(long, min(_LONG_SEASONS, len(self.panel.times) // long))

            def level(end: np.ndarray, count: int) -> np.ndarray:
                return np.where(
                    end - count >= self.history.starts[self.series], self.level(end, count), np.nan
                )

            then = self.seen(filled, times)
            back = self.origin - (self.time - times)
            since = level(self.origin, 2 * season) - level(back, 2 * season)
            yield self.estimate("long_back_1", then[0] + since[0])
            yield self.estimate("long_median", median_of(then + since))
            yield self.estimate("long_mean", mean_of(then + since))
            yield self.estimate("long_median_unmoved", median_of(then[:4]))
            around = level(times + season // 2, season)
            yield self.estimate("long_level", mean_of(around + since) + self.seasonal)
            yield self.estimate("long_shape", median_of(then - around) + self.smoothed["level"])
            yield self.estimate(
                "long_slow", mean_of(then + level(self.origin, 8 * season) - level(back, 8 * season))
            )
            yield self.change("long_surprise", median_of(self.seen(self.history.surprise, times)))
        yield from self.same_occasions()

    def _covariates(self) -> Iterator[Feature]:
        history, season, length = self.history, self.spec.season, self.panel.length
        for name, values in history.covariates.items():
            at_target = self.planned(name, self.time)
            yield Feature(name, at_target)
            if name in history.events:
                change, changes = at_target, values[:, :length]
            else:
                change = at_target - mean_of(self.seen(values, self.same_phase[:3]))
                changes = np.zeros(history.filled.shape, np.float32)
                for back in (season, 2 * season, 3 * season):
                    changes[:, back:] += (values[:, back:length] - values[:, : max(length - back, 0)]) / 3
                yield Feature(f"{name} change", change, linear=True)
                yield Feature(
                    f"{name} since origin",
                    at_target - mean_of(self.seen(values, self.origin - np.arange(3)[:, None])),
                    linear=True,
                )
            # The series' own response so far: a running regression of its surprises on the covariate's changes.
            products = np.nan_to_num(changes * history.surprise).cumsum(axis=1)
            squares = np.where(np.isfinite(changes * history.surprise), changes**2, 0).cumsum(axis=1)
            slope = self.seen(products, self.origin) / (self.seen(squares, self.origin) + 0.5)
            yield self.change(f"{name} effect", slope * change)
        for covariate in self.spec.past:
            recent = self.seen(
                covariate.read(self.panel), self.origin - np.arange(min(max(season, 4), 24))[:, None]
            )
            yield Feature(f"{covariate.name} last", recent[0])
            yield Feature(f"{covariate.name} last change", recent[0] - mean_of(recent), linear=True)
            yield Feature(
                f"{covariate.name} season back", self.seen(covariate.read(self.panel), self.same_phase[0])
            )
