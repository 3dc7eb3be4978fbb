"""scikit-learn's names for a forest's settings, turned into what the grower takes."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from forecasting_lib.forest.grower import UNLIMITED, Cut, Growth, Training


def _count(setting: float, total: int) -> int:
    """An integer is a count, and a float a share of `total`, rounded up."""
    return int(setting) if isinstance(setting, Integral) else math.ceil(setting * total)


def resolve(params: Mapping[str, Any], data: Training, groups: int, seed: int) -> tuple[Growth, Cut]:
    """Settings as counts, for training data with this many groups. Absent ones take scikit-learn's default."""
    rows, width = data.binned.codes.shape
    features = params.get("max_features") or 1.0
    if isinstance(features, str):
        features = max(1, int({"sqrt": math.sqrt, "log2": math.log2}[features](width)))
    elif not isinstance(features, Integral):
        features = max(1, int(features * width))
    draws = params.get("max_samples") or 1.0
    draws = int(draws) if isinstance(draws, Integral) else max(1, int(draws * groups))
    growth = Growth(
        min_leaf=_count(params.get("min_samples_leaf", 1), rows),
        features=min(int(features), width),
        draws=draws if params.get("bootstrap", True) else 0,
        seed=seed,
    )
    return growth, Cut(
        depth=int(params.get("max_depth") or UNLIMITED),
        min_split=max(_count(params.get("min_samples_split", 2), rows), 2 * growth.min_leaf),
        leaves=int(params.get("max_leaf_nodes") or UNLIMITED),
    )
