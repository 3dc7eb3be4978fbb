"""The view in which the target is the level itself, measured against the series' long-run mean and spread."""

from collections.abc import Iterator

import numpy as np

from forecasting_lib.features.anchored import SMALLEST_SCALE
from forecasting_lib.features.view import Feature, View, mean_of, median_of
from forecasting_lib.periods import DAY

# The long run is a year, but at least this many periods.
_LONG_RUN = 36
# A covariate's mean over a stretch of time is taken from at most this many evenly spaced periods.
_TAPS = 8
# The cycles that a seasonal profile is taken from.
_PROFILE_CYCLES = 12


class LevelView(View):
    """Suits a target that covariates drive, or that returns to its mean. Nothing here presumes that a level lasts."""

    def anchor_and_scale(self) -> tuple[np.ndarray, np.ndarray]:
        self.year = max(1, round(364 * DAY / self.panel.periods.length))
        self.short = min(max(self.spec.season, 4), 48)
        long_run = max(self.year, _LONG_RUN)
        anchor = self.level(self.origin, long_run)
        mean = anchor - self.history.first[self.series]
        variance = self.average(self.history.squares, self.origin, long_run) - mean**2
        return anchor, np.maximum(np.sqrt(variance.clip(0)), 1e-6 * abs(anchor) + SMALLEST_SCALE)

    def features(self) -> Iterator[Feature]:
        yield Feature("step", self.step)
        yield from self._recent()
        yield from self._seasons()
        yield from self._profile()
        yield from self._last_year()
        yield from self._covariates()
        yield from self.context()

    def _recent(self) -> Iterator[Feature]:
        smoothed = self.smoothed
        self.seasonal = smoothed["seasonal"] + smoothed["long_effect"]
        yield self.estimate("smoothed", smoothed["level"] + self.seasonal)
        yield self.estimate("adjusted_last", smoothed["level_1"] + self.seasonal)
        yield self.estimate("adjusted_median", smoothed["median_long"] + self.seasonal)
        yield self.change("seasonal", self.seasonal)
        yield self.change("trend", smoothed["slope_long"] * self.step)
        yield Feature("noise", smoothed["noise"] / self.scale)
        yield Feature("noise_recent", smoothed["noise_recent"] / self.scale)
        yield Feature("height", self.spec.transform.relative_level(self.anchor, self.scale))
        yield Feature("zero_share", smoothed["zero_share"])
        yield self.change("surprise", self.seen(self.history.surprise, self.origin))
        for back in range(4):
            yield self.estimate(f"last_{back + 1}", self.seen(self.history.filled, self.origin - back))
        for seasons in (0.25, 1, 3, 7):
            count = max(2, int(seasons * self.short))
            yield self.estimate(f"mean_of_{seasons}_seasons", self.level(self.origin, count))
        latest = self.seen(self.history.filled, self.origin - _taps(self.short))
        yield self.estimate("lowest", np.fmin.reduce(latest))
        yield self.estimate("highest", np.fmax.reduce(latest))

    def _seasons(self) -> Iterator[Feature]:
        filled, season, long = self.history.filled, self.spec.season, self.spec.long_season
        times = self.cycles_back(season, 7)
        phases = self.seen(filled, times)
        for back in range(3):
            yield self.estimate(f"season_back_{back + 1}", phases[back])
        yield self.estimate("phase_mean", mean_of(phases))
        yield self.estimate("phase_median", median_of(phases))
        yield self.estimate("season_back_before", self.seen(filled, times[0] - 1))
        yield self.estimate("season_back_after", self.seen(filled, np.minimum(times[0] + 1, self.origin)))
        yield self.estimate("origin_season_back", self.level(self.origin - (self.time - times[0]), 2))
        if long and self.panel.periods.intraday:
            weeks = self.seen(filled, self.cycles_back(long, 4))
            yield self.estimate("week_back", weeks[0])
            yield self.estimate("week_median", median_of(weeks))
            yield self.estimate("week_mean", mean_of(weeks))

    def _profile(self) -> Iterator[Feature]:
        """How far the target's phase has lain from its surroundings. Intraday data's cycle is the week."""
        cycle = (self.panel.periods.intraday and self.spec.long_season) or self.spec.season
        times = self.cycles_back(cycle, _PROFILE_CYCLES)
        phases = self.seen(self.history.filled, times)
        away = phases - self.level(np.minimum(times + cycle // 2, self.origin), max(cycle, 3))
        yield self.change("profile_mean", mean := mean_of(away))
        yield self.change("profile_median", median_of(away))
        yield Feature("profile_spread", mean_of(abs(away - mean)) / self.scale)
        yield self.estimate("phase_median_long", median_of(phases))

    def _last_year(self) -> Iterator[Feature]:
        if self.year == 1:
            return
        times = self.cycles_back(self.year, 3)
        width = self.short if self.year > self.spec.season else 3
        at_origin = self.level(self.origin - (self.time - times), 2 * width)
        around = self.level(np.minimum(times + width // 2, self.origin), width)
        now = self.level(self.origin, 2 * width)
        yield self.change("year_back", self.seen(self.history.filled, times[0]) - at_origin[0])
        yield self.change("year_back_around", around[0] - at_origin[0])
        yield self.change("years_back_around", mean_of(around - at_origin))
        yield self.change("years_back_level", mean_of(around) - now)
        if not self.panel.periods.intraday:
            yield from self.same_occasions()

    def _covariates(self) -> Iterator[Feature]:
        season, long = self.spec.season, self.spec.long_season
        for name in self.history.covariates:
            at_target = self.planned(name, self.time)
            yield Feature(name, at_target, linear=True)
            if name in self.history.events:
                continue
            earlier = self.planned(name, self.cycles_back(season, 7))
            lately = mean_of(self.planned(name, self.origin - _taps(self.short)))
            before = mean_of(self.planned(name, self.time - _taps(self.short)))
            references = {
                "season back": earlier[0],
                "phase mean": mean_of(earlier),
                "origin": self.planned(name, self.origin),
                "lately": lately,
                "just before": mean_of(self.planned(name, self.time - 1 - _taps(max(1, self.short // 8)))),
                "around": mean_of(self.planned(name, self.time + self.short // 2 - _taps(self.short))),
            }
            if long and self.panel.periods.intraday:
                references["week back"] = self.planned(name, self.cycles_back(long, 1)[0])
            for label, reference in references.items():
                yield Feature(f"{name} less {label}", at_target - reference, linear=True)
            yield Feature(f"{name} before", before, linear=True)
            yield Feature(f"{name} before less lately", before - lately)
            yield Feature(f"{name} season back", earlier[0])
        for covariate in self.spec.past:
            recent = self.seen(covariate.read(self.panel), self.origin - _taps(self.short))
            yield Feature(f"{covariate.name} last", recent[0], linear=True)
            yield Feature(f"{covariate.name} lately", mean_of(recent), linear=True)


def _taps(length: int) -> np.ndarray:
    """A column of offsets, spread evenly over `length` periods."""
    return np.arange(0, length, -(-length // _TAPS))[:, None]
