"""Four generated forecasting problems, with the searches that people usually run on them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit


@dataclass(frozen=True)
class Workload:
    features: np.ndarray
    target: np.ndarray
    space: dict[str, tuple[int, int]]
    optimizer: str
    population: int
    iterations: int
    cv: Any = None
    scoring: str = "neg_mean_squared_error"
    fixed: dict[str, Any] = field(default_factory=dict)

    @property
    def train(self) -> tuple[np.ndarray, np.ndarray]:
        count = int(0.8 * len(self.target))
        return self.features[:count], self.target[:count]

    @property
    def test(self) -> tuple[np.ndarray, np.ndarray]:
        count = int(0.8 * len(self.target))
        return self.features[count:], self.target[count:]

    @property
    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return self.cv or list(TimeSeriesSplit(5).split(self.train[0]))


def _lagged(values: np.ndarray, lags: int, **more: Any) -> tuple[np.ndarray, np.ndarray]:
    series = pd.Series(values)
    table = pd.DataFrame({f"lag {lag}": series.shift(lag) for lag in range(1, lags + 1)} | more).dropna()
    return table.to_numpy(), values[table.index]


def workload(name: str, seed: int = 0) -> Workload:
    rng = np.random.default_rng(seed)
    time = np.arange({"A": 365, "B": 3000, "C": 240, "D": 2400}[name])
    noise = rng.normal(size=len(time))

    def wave(period: int) -> np.ndarray:
        return np.sin(2 * np.pi * time / period)

    if name == "A":
        features, target = _lagged(50 + 0.12 * time + 10 * wave(30) + noise, 10)
        rows = np.arange(int(0.8 * len(target)))
        space = {
            "n_estimators": (50, 500),
            "max_depth": (3, 30),
            "min_samples_split": (2, 10),
            "min_samples_leaf": (1, 5),
        }
        return Workload(features, target, space, "pso", 20, 40, cv=[(rows[:-50], rows[-50:])])
    if name == "B":
        values = (
            100
            + 0.005 * time
            + 15 * wave(7)
            + 10 * wave(365)
            + 6 * noise
            + 40 * (rng.random(len(time)) < 0.02)
        )
        past, dates = pd.Series(values).shift(), pd.date_range("2015-01-01", periods=len(time))
        calendar = {"weekday": dates.day_of_week, "month": dates.month, "day": dates.day_of_year}
        rolling = {
            "mean 7": past.rolling(7).mean(),
            "spread 7": past.rolling(7).std(),
            "mean 14": past.rolling(14).mean(),
        }
        space = {"n_estimators": (100, 400), "max_depth": (5, 20), "min_samples_split": (2, 10)}
        return Workload(
            *_lagged(values, 14, **calendar, **rolling), space, "iso", 10, 30, fixed={"max_features": "sqrt"}
        )
    if name == "C":
        space = {
            "n_estimators": (50, 500),
            "min_samples_leaf": (1, 20),
            "max_features": (1, 4),
            "max_leaf_nodes": (11, 501),
        }
        return Workload(
            *_lagged(120 + 0.1 * time + 25 * wave(12) + 7 * noise, 5),
            space,
            "pso",
            20,
            30,
            scoring="neg_root_mean_squared_error",
        )
    space = {"n_estimators": (10, 300), "max_leaf_nodes": (3, 121), "min_samples_leaf": (1, 40)}
    return Workload(
        *_lagged(np.diff(200 + 0.02 * time + 80 * wave(24) + 25 * wave(168) + 10 * noise), 24),
        space,
        "ssa",
        10,
        30,
    )
