"""What a search finds, and later runs carry forward. It is stored as JSON."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from forecasting_lib.features.rows import step_bands
from forecasting_lib.members.forest import DEFAULT_PARAMS

# An alias is a field's key in the stored JSON.
STORED_BY_ALIAS = ConfigDict(validate_by_name=True, serialize_by_alias=True)
Weights = dict[str, float]  # by member; they add up to 1
ONLY_SEASONAL_NAIVE = {"seasonal_naive": 1.0}


class ExpectedErrors(BaseModel):
    """Out-of-sample errors at the search, which live errors are held against."""

    error: float | None = None  # the forest's, in scaled units, to compare with its out-of-bag error
    # Of a period's mean standardised error over all series: its spread, its size, and the size's spread.
    z: tuple[float, float, float] = (1.0, 0.8, 0.6)


class EnsembleConfig(BaseModel):
    model_config = ConfigDict(frozen=True) | STORED_BY_ALIAS

    params: dict[str, Any] = DEFAULT_PARAMS
    weights: Annotated[Weights, Field(alias="blend")] = {"forest": 1.0}  # for the quantiles
    mean_weights: Annotated[Weights, Field(alias="mean_blend")] = {"forest": 1.0}
    # By quantile and band of steps: the factor on the quantile's distance from the median.
    calibration: Annotated[dict[float, list[float]], Field(alias="stretch")] = {0.1: [1.0], 0.9: [1.0]}
    limits_outliers: bool = True  # false where the folds showed that it does harm
    mean_bias: float = 0.0  # how many standard deviations the actuals lay above the members' mean
    correlation: dict[str, float] = {}  # of the errors within each kind of total
    expected: ExpectedErrors = ExpectedErrors()
    losses: dict[str, float] = {}  # by member: its own, out of sample

    @property
    def members(self) -> list[str]:
        """Those that have any weight."""
        return sorted(self.weights | self.mean_weights)

    @property
    def method(self) -> str:
        """What the `method` column calls this ensemble."""
        if self.weights == ONLY_SEASONAL_NAIVE:
            return "seasonal_naive"
        return "forest" if "forest" in self.members else "ensemble"

    def member_table(self) -> pd.DataFrame:
        """Each member with its weights and its own loss, the heaviest first."""
        columns = {"weight": self.weights, "mean_weight": self.mean_weights, "loss": self.losses}
        table = pd.DataFrame(columns, dtype=float).fillna({"weight": 0.0, "mean_weight": 0.0})
        return (
            table.rename_axis("member")
            .reset_index()
            .sort_values(["weight", "member"], ascending=[False, True])
        )

    def widening(self, levels: tuple[float, ...], step: np.ndarray) -> np.ndarray:
        """The calibration's factors, rows × levels. A quantile that has none of its own follows p10 or p90."""
        factors = [
            self.calibration.get(level) or self.calibration[0.1 if level < 0.5 else 0.9] for level in levels
        ]
        return np.column_stack([np.array(bands)[step_bands(step, len(bands))] for bands in factors])
