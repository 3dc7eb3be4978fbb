"""A pretrained Chronos model, used zero-shot. It needs the extra `pretrained`."""

from functools import cache
from typing import Any, Self

import numpy as np
import torch
from chronos import BaseChronosPipeline, Chronos2Pipeline
from joblib import effective_n_jobs

from forecasting_lib.config import Settings
from forecasting_lib.errors import ConfigError
from forecasting_lib.features.rows import Rows
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.members.base import Member, Prediction, PriorWeight
from forecasting_lib.members.quantiles import from_quantiles
from forecasting_lib.optimizers import Params

DEFAULT_MODEL = "amazon/chronos-2"
# The periods that the model is shown. Its time grows in proportion.
_CONTEXT = 2048
# The quantiles that every Chronos model was trained on.
_LEVELS = [level / 10 for level in range(1, 10)]
_SERIES_AT_ONCE = 32


@cache
def _load(model: str) -> Any:
    try:
        return BaseChronosPipeline.from_pretrained(model, device_map="cpu")
    except (OSError, ValueError) as error:
        raise ConfigError(
            f"model.members: {model!r} is neither a folder with a Chronos model nor one that the model hub "
            f"gave. {str(error).splitlines()[0]}"
        ) from None


class Chronos(Member):
    """Chronos-2 also sees the covariates. Only the model's name is pickled, and not its weights."""

    most_forecasts = 128

    def __init__(self, settings: Settings, params: Params, model: str = DEFAULT_MODEL) -> None:
        super().__init__(settings, params)
        self.model = model
        if (
            "chronos-2" in model.lower()
        ):  # about as good as all the default members together, and better on little
            self.prior_weight = PriorWeight(1.5, 0.6)

    def fit(self, training: TrainingSet) -> Self:
        _load(self.model)
        return self

    def predict(self, rows: Rows) -> Prediction:
        torch.set_num_threads(effective_n_jobs(self.settings.n_jobs))
        starts, start_of_row = np.unique(
            np.column_stack([rows.series, rows.origin]), axis=0, return_inverse=True
        )
        steps = max(rows.panel.horizon, int(rows.step.max()))
        closed, found = rows.spec.is_closed(rows.panel), []
        for first in range(0, len(starts), _SERIES_AT_ONCE):
            batch = starts[first : first + _SERIES_AT_ONCE]
            found.append(
                self._forecast(
                    [_task(rows, closed, series, origin, steps) for series, origin in batch], steps
                )
            )
        return from_quantiles(
            np.concatenate(found)[start_of_row, rows.step - 1], _LEVELS, self.settings.levels
        )

    def _forecast(self, tasks: list[dict[str, Any]], steps: int) -> np.ndarray:
        """Tasks × steps × levels. The model works in float32, so it is given values of about 1."""
        pipeline = _load(self.model)
        sizes = np.array([np.nanmean(abs(task["target"])) or 1 for task in tasks])
        for task, size in zip(tasks, sizes, strict=True):
            task["target"] = torch.tensor(task["target"] / size, dtype=torch.float32)
        inputs = tasks if isinstance(pipeline, Chronos2Pipeline) else [task["target"] for task in tasks]
        quantiles, _ = pipeline.predict_quantiles(inputs, prediction_length=steps, quantile_levels=_LEVELS)
        return np.array([each.numpy().reshape(steps, -1) for each in quantiles]) * sizes[:, None, None]


def _task(rows: Rows, closed: np.ndarray, series: int, origin: int, steps: int) -> dict[str, Any]:
    """What was known of one series at an origin, in the form that Chronos-2 takes."""
    panel = rows.panel
    seen = slice(max(panel.starts[series], origin + 1 - _CONTEXT), origin + 1)
    ahead = np.arange(origin + 1, origin + 1 + steps).clip(max=len(panel.times) - 1)
    past, future = {}, {}
    for covariate in (*rows.spec.known, *rows.spec.past):
        past[covariate.name] = covariate.encode(
            (panel.known | panel.past)[covariate.column][series, seen], panel
        )
    for covariate in rows.spec.known:
        issued = panel.known_as_of(covariate.column, np.full(steps, series), np.full(steps, origin), ahead)
        future[covariate.name] = covariate.encode(issued, panel)
    target = np.where(closed[series, seen], np.nan, panel.values[series, seen])
    return {"target": target, "past_covariates": past, "future_covariates": future}
