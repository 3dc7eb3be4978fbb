"""A forecast of a panel, and whether it is fit to publish."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from forecasting_lib.errors import DataError
from forecasting_lib.members import Prediction
from forecasting_lib.panel import Panel

METHODS = (
    "forest",
    "seasonal_naive",
    "stale_history",
    "missing_covariates",
    "short_history",
    "constant",
    "closed",
    "out_of_range",
    "ensemble",
    "last_years",
    "reopened",
    "similar_series",
    "omitted",  # no row is expected for the period: it adds nothing to totals, and is not published
)
# A forecast is absurd beyond this many times the largest actual, and more where the history is short.
_ABSURD = 10


@dataclass(frozen=True)
class Forecast:
    """Rows are series × steps, for the series that are still forecast."""

    attributes: pd.DataFrame
    origin: pd.Timestamp
    times: pd.DatetimeIndex
    levels: tuple[float, ...]
    prediction: Prediction
    method: np.ndarray  # positions in METHODS

    @property
    def series(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.attributes)), len(self.times))

    @property
    def step(self) -> np.ndarray:
        return np.tile(np.arange(1, len(self.times) + 1), len(self.attributes))

    @property
    def row_count(self) -> int:
        """The number of rows that are published."""
        return int(np.count_nonzero(self.method != METHODS.index("omitted")))

    def with_rows(self, where: np.ndarray, method: str, prediction: Prediction | None = None) -> Self:
        """With this method for some series, or some series × steps, and this prediction if there is one."""
        if not where.any():
            return self
        rows = np.broadcast_to(where.reshape(len(where), -1), (len(where), len(self.times))).ravel()
        parts = [part.copy() for part in self.prediction]
        for whole, part in zip(parts, prediction or (), strict=False):
            whole[rows] = part
        methods = np.where(rows, METHODS.index(method), self.method).astype(np.int8)
        return replace(self, prediction=Prediction(*parts), method=methods)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Forecasts of different series as one, in the order of the ids."""
        if len(parts) == 1:
            return parts[0]
        attributes, horizon = pd.concat([part.attributes for part in parts]), len(parts[0].times)
        order = attributes.index.argsort()

        def ordered(arrays: Sequence[np.ndarray]) -> np.ndarray:
            rows = np.concatenate(arrays)
            return rows.reshape(len(order), horizon, *rows.shape[1:])[order].reshape(rows.shape)

        prediction = Prediction(*map(ordered, zip(*(part.prediction for part in parts), strict=True)))
        method = ordered([part.method for part in parts])
        return replace(parts[0], attributes=attributes.iloc[order], prediction=prediction, method=method)

    def of_steps(self, steps: slice) -> Self:
        """Only these positions in the horizon. Its steps count from 1 again."""

        def cut(rows: np.ndarray) -> np.ndarray:
            by_series = rows.reshape(len(self.attributes), len(self.times), *rows.shape[1:])
            return by_series[:, steps].reshape(-1, *rows.shape[1:])

        prediction = Prediction(*map(cut, self.prediction))
        return replace(self, times=self.times[steps], prediction=prediction, method=cut(self.method))

    def frame(self) -> pd.DataFrame:
        keys = {
            "series_id": pd.Categorical.from_codes(self.series, self.attributes.index),
            "origin": self.origin,
            "target_time": self.times[self.step - 1],
            "step": self.step,
        }
        values = value_columns(self.prediction.mean, self.prediction.quantiles, self.levels)
        return pd.DataFrame(keys | values | {"method": pd.Categorical.from_codes(self.method, METHODS)})


def drop_omitted(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of a forecast's frame that are published."""
    is_omitted = rows.method == "omitted"
    return rows[~is_omitted].reset_index(drop=True) if is_omitted.any() else rows


def quantile_name(level: float) -> str:
    return f"p{100 * level:.10g}"


def value_columns(
    mean: np.ndarray, quantiles: np.ndarray, levels: tuple[float, ...]
) -> dict[str, np.ndarray]:
    return {"forecast": mean} | {
        quantile_name(level): quantiles[:, place] for place, level in enumerate(levels)
    }


def absurd(panel: Panel, prediction: Prediction) -> np.ndarray:
    """By series: something is not finite, or lies many times further out than any actual ever did."""
    count = len(panel.ids)
    reach = _ABSURD * np.maximum(*map(abs, panel.extremes)) * (1 + panel.horizon / panel.counts)
    wild = ~(abs(prediction.mean).reshape(count, panel.horizon) <= reach[:, None]).all(axis=1) & (reach > 0)
    finite = np.isfinite(prediction.mean + prediction.quantiles.sum(axis=1))
    return wild | ~finite.reshape(count, panel.horizon).all(axis=1)


def require_plausible(panel: Panel, forecast: Forecast) -> None:
    """A few wild series get a fallback. If most needed it, or a fallback is wild too, the whole is suspect."""
    wild = absurd(panel, forecast.prediction)
    replaced = (
        (forecast.method == METHODS.index("out_of_range")).reshape(len(wild), panel.horizon).any(axis=1)
    )
    if wild.any() or replaced.sum() > len(wild) / 2:
        first = int((wild | replaced).argmax())
        low, high = np.nanmin(panel.values[first]), np.nanmax(panel.values[first])
        raise DataError(
            f"The forecast is not finite, or absurd against history, for {(wild | replaced).sum():,} of "
            f"{len(wild):,} series. The first is {panel.ids[first]!r}, whose actuals lie between {low:g} and "
            f"{high:g}. Check its covariates, and model.floor and model.cap."
        )
