"""The ensemble, fitted at an origin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from forecasting_lib.compiled import batches, in_threads
from forecasting_lib.config import Settings
from forecasting_lib.ensemble.combining import combine
from forecasting_lib.ensemble.config import EnsembleConfig
from forecasting_lib.ensemble.fallbacks import exactly, recent_level, with_usual_covariates
from forecasting_lib.ensemble.forecast import METHODS, Forecast, absurd, require_plausible
from forecasting_lib.ensemble.limits import Limits
from forecasting_lib.features.rows import SHORTEST_HISTORY, Rows, usable_from
from forecasting_lib.features.spec import FeatureSpec, require_positive
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.members import Member, Prediction, make_member
from forecasting_lib.panel import Panel

# Rows are predicted in batches of this size, to bound the memory, and in threads if there are this many.
_ROWS_AT_ONCE = 10_000
_ROWS_FOR_THREADS = 2000


@dataclass(frozen=True)
class Features:
    """All of a fit that does not depend on the search. `training` is None if the history is too short."""

    spec: FeatureSpec
    training: TrainingSet | None

    @classmethod
    def of(cls, panel: Panel, settings: Settings, size: int | None = None) -> Self:
        """With about `size` training rows; by default `model.rows`."""
        panel = panel.tail(settings.model.window)
        spec = FeatureSpec.fit(panel, settings)
        return cls(spec, TrainingSet.sample(panel, spec, settings, size or settings.model.rows))


@threadpool_limits.wrap(1, "blas")  # for all of them at once: it is a setting of the whole process
def side_by_side[Result](
    work: Callable[[str], Result], members: Sequence[str], settings: Settings
) -> dict[str, Result]:
    """A network trains on one thread, so it is given a forest to run beside."""
    ordered = sorted(members, key=lambda name: ("level" in name, "network" not in name))
    found = dict(zip(ordered, in_threads(work, ordered, settings.n_jobs), strict=True))
    return {name: found[name] for name in members}


def live_series(panel: Panel, settings: Settings) -> Panel:
    """Without the series that have been silent for too long."""
    live = (panel.counts > 0) & (panel.overdue <= settings.retire_after)
    live &= panel.idle < (settings.model.window or np.inf)
    return panel if live.all() else panel.take(live)


@dataclass(frozen=True)
class Model:
    """Holds no data, so it can predict any panel with the job's columns, such as one with other future covariates."""

    settings: Settings
    spec: FeatureSpec
    config: EnsembleConfig
    members: dict[str, Member]  # those that have weight; none if the history was too short

    @classmethod
    def fit(cls, features: Features, config: EnsembleConfig, settings: Settings) -> Self:
        members = {}
        if features.training:
            training = features.training
            members = side_by_side(
                lambda name: make_member(name, settings, config.params).fit(training),
                config.members,
                settings,
            )
        return cls(settings, features.spec, config, members)

    def predict(self, panel: Panel) -> Forecast:
        """Forecast the horizon after the panel's origin. `method` says where a fallback stands in for the members."""
        panel = live_series(panel, self.settings).tail(self.settings.model.window)
        levels, horizon, limits = (
            self.settings.levels,
            panel.horizon,
            Limits.of(panel, self.settings, self.spec.resolution),
        )
        if self.settings.model.transform == "log":
            require_positive(panel)
        filled, lacking = with_usual_covariates(panel)
        prediction = exactly(np.zeros(len(panel.ids) * horizon), levels)
        method = np.zeros((len(panel.ids), horizon), np.int8)

        def put(where: np.ndarray, name: str, found: Prediction | None = None) -> None:
            """Give some series, or some series × steps, this method, and this prediction if there is one."""
            cells = np.broadcast_to(where if where.ndim > 1 else where[:, None], method.shape)
            method[cells] = METHODS.index(name)
            for whole, part in zip(prediction, found or (), strict=False):
                whole[cells.ravel()] = part

        def fall_back(where: np.ndarray, name: str) -> None:
            put(where, name, recent_level(panel, np.flatnonzero(where), limits, levels))

        lowest, highest = panel.extremes
        constant = (highest == lowest) & (panel.counts >= SHORTEST_HISTORY)
        modelled = (usable_from(panel, self.spec) < panel.length) & ~constant & bool(self.members)
        if modelled.any():
            put(modelled, self.config.method, self._from_members(filled, np.flatnonzero(modelled), limits))
        put(modelled & (panel.overdue > 0), "stale_history")
        put(modelled[:, None] & lacking, "missing_covariates")
        fall_back(~modelled & ~constant, "short_history")
        fall_back(modelled & absurd(panel, prediction), "out_of_range")
        value = highest.clip(limits.floor, limits.cap)[constant]
        put(constant, "constant", exactly(np.repeat(value, horizon), levels))
        closed = self.spec.is_closed(panel)[:, panel.length :] & ~lacking
        put(closed, "closed", exactly(np.zeros(closed.sum()), levels))
        forecast = Forecast(
            panel.attributes, panel.origin, panel.times[panel.length :], levels, prediction, method.ravel()
        )
        require_plausible(panel, forecast)
        return forecast

    @threadpool_limits.wrap(1, "blas")  # the batches have the threads
    def _from_members(self, panel: Panel, series: np.ndarray, limits: Limits) -> Prediction:
        """Rows are series × steps. A stale series is forecast from its own last actual, that many steps further."""
        horizon, idle = panel.horizon, panel.idle
        panel = replace(panel, revisions={})  # the latest version of each covariate is known now

        def predict(part: slice) -> Prediction:
            own = np.repeat(series[part], horizon)
            step = np.tile(np.arange(1, horizon + 1), len(series[part])) + idle[own]
            rows = Rows(panel, self.spec, own, panel.length - 1 - idle[own], step)
            with np.errstate(all="ignore"):  # what overflows is caught as absurd
                predictions = {name: member.predict(rows) for name, member in self.members.items()}
                return limits.take(own).apply(combine(predictions, self.config, self.settings.levels, step))

        n_jobs = self.settings.n_jobs if len(series) * horizon > _ROWS_FOR_THREADS else 1
        parts = in_threads(predict, batches(len(series), n_jobs, largest=_ROWS_AT_ONCE // horizon), n_jobs)
        return Prediction.joined(parts)
