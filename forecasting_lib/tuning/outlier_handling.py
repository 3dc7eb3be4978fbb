"""Decides out of sample whether limiting outliers helps a job."""

from dataclasses import replace

import numpy as np

from forecasting_lib import metrics
from forecasting_lib.config import Settings
from forecasting_lib.ensemble.model import Features
from forecasting_lib.features.rows import Rows, usable_from
from forecasting_lib.members.forest import Forest
from forecasting_lib.panel import Panel, sample_positions
from forecasting_lib.preprocessing.events import count_holidays
from forecasting_lib.preprocessing.outliers import limit_outliers
from forecasting_lib.preprocessing.preprocessed_panel import PreprocessedPanel
from forecasting_lib.tuning.space import starting_params
from forecasting_lib.tuning.tuner import count_fold_rows, find_folds

_MAX_SERIES = 50
_ORIGIN_COUNT = 12
# Handling is turned off if that lowers the loss by this share, and by this many standard errors.
_MIN_GAIN = 0.01
_STANDARD_ERRORS = 2


def choose_outlier_handling(preprocessed: PreprocessedPanel, settings: Settings) -> bool:
    """Return whether to limit outliers, by the forest's loss on the folds with and without that.

    Only series that have outliers take part. The outliers are found again at each origin, from the actuals up to
    it, and both variants are scored against the unlimited actuals.
    """
    series = np.flatnonzero(np.diff(preprocessed.unlimited.indptr))
    series = series[sample_positions(preprocessed.panel.ids[series], _MAX_SERIES)]
    if not len(series):
        return True
    panel = preprocessed.take(series).select_outlier_handling(False).panel.tail(settings.model.window)
    if not (folds := find_folds(panel)):
        return True
    cutoff = folds[0].cutoff
    variants = _preprocess_both_ways(panel, cutoff, settings)
    if not variants[0].counts.any():
        return True
    features = [Features.of(variant, settings, count_fold_rows(settings)) for variant in variants]
    forests = [
        Forest(settings, starting_params(settings)).fit(each.training) for each in features if each.training
    ]
    if len(forests) < len(variants):
        return True

    scale, losses = metrics.error_scale(variants[0].values, features[0].spec.season), []
    for origin in np.unique(
        np.linspace(cutoff, max(cutoff, panel.length - 1 - panel.horizon), _ORIGIN_COUNT).astype(int)
    ):
        variants = _preprocess_both_ways(panel, origin, settings)
        actuals = panel.values[:, origin + 1 :][:, : panel.horizon]
        is_usable = (
            (usable_from(variants[0], features[0].spec) <= origin) & (scale > 0) & (variants[0].idle == 0)
        )
        series, step = np.nonzero(np.isfinite(actuals) & is_usable[:, None])
        if not len(series):
            continue
        by_series = []
        for variant, forest, fitted in zip(variants, forests, features, strict=True):
            rows = Rows(variant, fitted.spec, series, np.full(len(series), origin), step + 1)
            with np.errstate(all="ignore"):
                errors = metrics.pinball(
                    actuals[series, step], forest.predict(rows).quantiles, settings.levels
                )
            by_series.append(np.bincount(series, errors / scale[series])[np.unique(series)])
        losses.append(by_series)
    if not losses:
        return True
    limited, unlimited = np.hstack(losses)
    gains = limited - unlimited
    return not gains.mean() > max(
        _MIN_GAIN * limited.mean(), _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))
    )


def _preprocess_both_ways(panel: Panel, origin: int, settings: Settings) -> list[Panel]:
    """Return the panel as known at `origin`, with outliers limited and without."""
    known = panel.span(0, origin + 1)
    result = limit_outliers(known, count_holidays(known, settings), settings.n_jobs)
    return [
        replace(known, values=result.limited, outliers=result.is_replaced),
        replace(known, values=result.capped),
    ]
