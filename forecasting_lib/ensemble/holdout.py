"""Out-of-sample predictions: members are fitted up to a fold's cutoff, and predict the rows after it."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from forecasting_lib import metrics
from forecasting_lib.config import Settings
from forecasting_lib.cv import Fold
from forecasting_lib.ensemble.combining import combine
from forecasting_lib.ensemble.config import EnsembleConfig
from forecasting_lib.ensemble.limits import Limits
from forecasting_lib.ensemble.model import Features, side_by_side
from forecasting_lib.features.anchored import AnchoredView
from forecasting_lib.features.rows import Rows, can_be_scored, usable_from
from forecasting_lib.features.spec import FeatureSpec
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.members import Prediction, job_members, make_member
from forecasting_lib.optimizers import Params
from forecasting_lib.panel import Panel, sample_positions

# A forest's error hardly falls after this many trees, so folds do with them.
FOLD_TREES = 32


class Truth(NamedTuple):
    """What predictions of some rows are scored against."""

    loss_name: str
    actual: np.ndarray
    series: np.ndarray
    usual_error: np.ndarray  # seasonal naive's in the row's series, before the cutoff
    limits: Limits

    def take(self, rows: np.ndarray) -> Truth:
        parts = (self.actual[rows], self.series[rows], self.usual_error[rows], self.limits.take(rows))
        return Truth(self.loss_name, *parts)

    def loss(self, quantiles: np.ndarray, levels: Sequence[float]) -> float:
        """The job's loss of rows × levels. `scaled` is of all the quantiles, and any other of the median."""
        quantiles = quantiles.clip(self.limits.floor[:, None], self.limits.cap[:, None])
        if self.loss_name == "scaled":
            return float((metrics.pinball(self.actual, quantiles, levels) / self.usual_error).mean())
        return metrics.LOSSES[self.loss_name](self.actual, quantiles[:, levels.index(0.5)])

    def squared_loss(self, mean: np.ndarray) -> float:
        """The sum over series of the root of their squared scaled errors, so that no one series takes over."""
        errors = (mean.clip(self.limits.floor, self.limits.cap) - self.actual) / self.usual_error
        return float(np.sqrt(np.bincount(self.series, errors**2)).sum())


@dataclass(frozen=True)
class Holdout:
    """One fold of a panel. Each member's prediction is made once, and kept."""

    settings: Settings
    training: TrainingSet
    rows: Rows  # to score
    truth: Truth
    _predictions: dict[tuple[str, str], Prediction] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, panel: Panel, fold: Fold, settings: Settings, size: int) -> Self | None:
        """With about `size` training rows, and up to as many to score. None if either part is empty."""
        before, panel = panel.span(0, fold.cutoff + 1), panel.span(0, fold.end + 1)
        features = Features.of(before, settings, size) if before.counts.any() else None
        if features is None or features.training is None:
            return None
        spec, horizon = features.spec, panel.horizon
        usual_error = metrics.error_scale(before.values, spec.season)
        series = np.flatnonzero((usable_from(before, spec) < before.length) & (usual_error > 0))
        forecasts = max(1, min(size // horizon, _most_forecasts(settings, spec)))
        series = series[sample_positions(panel.ids[series], forecasts)]
        origins = fold.origins(horizon, forecasts // max(1, len(series)))
        grid = np.meshgrid(series, origins, np.arange(1, horizon + 1), indexing="ij")
        series, origin, step = (part.ravel() for part in grid)
        if not (kept := can_be_scored(panel, spec, series, origin, step)).any():
            return None
        rows = Rows(panel, spec, series[kept], origin[kept], step[kept], settings.n_jobs)
        limits = Limits.of(before, settings, spec.resolution).take(rows.series)
        truth = Truth(settings.search.loss, rows.actual, rows.series, usual_error[rows.series], limits)
        options = settings.model.model_copy(update={"trees": FOLD_TREES})
        return cls(settings.model_copy(update={"model": options}), features.training, rows, truth)

    def prediction(self, name: str, params: Params) -> Prediction:
        """One member's. A row for which it has no finite value gets seasonal naive's."""
        member = make_member(name, self.settings, params)
        key = (name, repr(params) if member.is_tuned else "")
        if key not in self._predictions:
            with np.errstate(all="ignore"):
                found = member.fit(self.training).predict(self.rows)
            if (
                failed := ~np.isfinite(np.column_stack(found)).all(axis=1)
            ).any() and name != "seasonal_naive":
                for part, naive in zip(found, self.prediction("seasonal_naive", params), strict=True):
                    part[failed] = naive[failed]
            self._predictions[key] = found
        return self._predictions[key]

    def stacked(self, names: Sequence[str], params: Params, most: int) -> tuple[Truth, Prediction]:
        """For up to `most` of the rows, the truth and these members' predictions, stacked along a new first axis."""
        rows = np.sort(np.random.default_rng(0).permutation(len(self.rows))[:most])
        self.rows.table(AnchoredView)  # or each thread would build the features
        found = side_by_side(lambda name: self.prediction(name, params), names, self.settings)
        parts = zip(*found.values(), strict=True)
        return self.truth.take(rows), Prediction(*(np.array([each[rows] for each in part]) for part in parts))

    def published(self, config: EnsembleConfig) -> Prediction:
        """What a run with this configuration would have published for these rows."""
        predictions = {name: self.prediction(name, config.params) for name in config.members}
        return self.truth.limits.apply(combine(predictions, config, self.settings.levels, self.rows.step))

    def loss(self, quantiles: np.ndarray) -> float:
        """The job's loss of rows × levels."""
        return self.truth.loss(quantiles, self.settings.levels)


def _most_forecasts(settings: Settings, spec: FeatureSpec) -> int:
    """The series × origins that the job's slowest member allows a fold."""
    limits = (make_member(name, settings, {}).most_forecasts for name in job_members(settings))
    return min(filter(None, limits), default=sys.maxsize) // (1 + len(spec.known) + len(spec.past))
