"""The contract that every member of the ensemble keeps."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NamedTuple, Self

import numpy as np

from forecasting_lib.config import Settings
from forecasting_lib.features.rows import Rows
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.optimizers import Params

SEED = 0


class Prediction(NamedTuple):
    """The distribution of each row's actual, in the target's units."""

    mean: np.ndarray
    std: np.ndarray
    quantiles: np.ndarray  # rows × the job's levels, ascending

    @classmethod
    def joined(cls, parts: Iterable[Prediction]) -> Self:
        """The rows of several predictions, one after another."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class PriorWeight(NamedTuple):
    """A member's weight before a job's own errors are seen. Those of the default members add up to 1."""

    few: float  # where there are few actuals to learn from
    many: float


class Member(ABC):
    """One model of the ensemble.

    A member uses no actual after a row's origin, gives the same result for any number of threads, scales its
    predictions with the data, and can be pickled. It keeps no panel: `predict` reads the one that its rows bring.

    Parameters
    ----------
    settings
        The job's. `settings.levels` are the quantiles to predict.
    params
        What the search found. A member takes those that it knows.
    """

    is_tuned: ClassVar[bool] = False  # whether `params` change its predictions
    prior_weight = PriorWeight(0.15, 0.15)
    # For a slow member: the most series × origins × (1 + covariates) that a fold may ask of it.
    most_forecasts: ClassVar[int | None] = None

    def __init__(self, settings: Settings, params: Params) -> None:
        self.settings, self.params = settings, params

    @abstractmethod
    def fit(self, training: TrainingSet) -> Self:
        """Learn from `training.rows`, or in any other way from `training.rows.panel`."""

    @abstractmethod
    def predict(self, rows: Rows) -> Prediction:
        """Predict rows of any series, which need not be those of the fit. Several threads may call this at once."""
