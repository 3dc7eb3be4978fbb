"""One fit and one predict, beside other forests. Full-depth trees with all features, as is the default.

LightGBM's trees stop at 4,096 leaves, or it would take far longer still.

python -m benchmarks.forest [sizes] [shapes] [predict]
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearnex.ensemble import RandomForestRegressor as IntelForest
from threadpoolctl import threadpool_limits

from benchmarks.timing import header, row, seconds
from forecasting_lib import ForestRegressor
from forecasting_lib.metrics import mse

TEST_ROWS = 20_000
SHAPES: dict[str, tuple[int, Callable[[np.ndarray], np.ndarray]]] = {
    "ties": (20, lambda features: features.round(1)),
    "constant columns": (20, lambda features: np.c_[features[:, :10], np.ones((len(features), 10))]),
    "counts": (20, lambda features: np.floor(-2 * np.log(features))),
    "wide": (300, lambda features: features),
}


def friedman(rows: int, width: int = 20) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    x = rng.random((rows + TEST_ROWS, width))
    return x, 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[
        :, 4
    ] + rng.normal(size=len(x))


def compare(label: Any, features: np.ndarray, target: np.ndarray, trees: int) -> None:
    features, rows = features.astype(np.float32), len(target) - TEST_ROWS
    common = {"n_estimators": trees, "n_jobs": 1}
    bagging = {"boosting_type": "rf", "subsample": 0.632, "subsample_freq": 1, "verbose": -1}
    makers = [partial(kind, **common) for kind in (ForestRegressor, IntelForest, RandomForestRegressor)]
    makers.append(
        partial(LGBMRegressor, **common, **bagging, num_leaves=min(rows, 4096), min_child_samples=1)
    )
    times, errors = [], []
    for make in makers:
        forests = [make(random_state=seed) for seed in range(5 if rows <= 10_000 else 1)]
        times.append(min(seconds(partial(forest.fit, features[:rows], target[:rows])) for forest in forests))
        errors.append(np.mean([mse(target[rows:], forest.predict(features[rows:])) for forest in forests]))
    row(
        [
            label,
            trees,
            times[0],
            *(f"{taken / times[0]:.1f}×" for taken in times[1:]),
            *(f"{errors[0] / error - 1:+.1%}" for error in errors[1:3]),
        ]
    )


def predicting() -> None:
    features, target = friedman(60_000)
    features = features.astype(np.float32)
    ours, theirs = (
        kind(30, random_state=0).fit(features, target) for kind in (ForestRegressor, RandomForestRegressor)
    )
    header("predict", "ours, s", "scikit-learn, s", "ratio")
    for rows, repeats in ((1, 200), (1_000_000, 2)):
        new = np.random.default_rng(1).random((rows, 20), np.float32)
        times = [seconds(partial(forest.predict, new), repeats) for forest in (ours, theirs)]
        row([rows, *times, times[1] / times[0]])
    header("two threads", "one, s", "two, s", "ratio")
    for label, work in {
        "fit": lambda: ours.fit(features, target),
        "predict": lambda: ours.predict(new),
    }.items():
        times = [ours.set_params(n_jobs=threads) and seconds(work, 3) for threads in (1, 2)]
        row([label, *times, times[0] / times[1]])


if __name__ == "__main__":
    parts = sys.argv[1:] or ["sizes", "shapes", "predict"]
    ForestRegressor(2).fit(*friedman(10)).predict(friedman(10)[0])
    with threadpool_limits(1):
        header(
            "rows",
            "trees",
            "ours, s",
            "intelex",
            "scikit-learn",
            "LightGBM",
            "MSE over intelex's",
            "over scikit-learn's",
        )
        for rows, trees in {300: 100, 3000: 100, 60_000: 20, 600_000: 4}.items() if "sizes" in parts else ():
            compare(rows, *friedman(rows), trees)
        for shape, (width, change) in SHAPES.items() if "shapes" in parts else ():
            features, target = friedman(10_000, width)
            compare(f"10,000, {shape}", change(features), target, 10)
        if "predict" in parts:
            predicting()
