"""The forest's params that a search moves among."""

import numpy as np

from forecasting_lib.config import Settings
from forecasting_lib.members.forest import DEFAULT_PARAMS
from forecasting_lib.optimizers import Params, Space


def search_space(settings: Settings) -> Space:
    """Depth and split size only cut a forest. The other two need a new one, and so get few levels."""
    bounds = settings.search.bounds
    return Space(
        {
            "max_depth": bounds.max_depth,
            "min_samples_split": (*bounds.min_samples_split, "log"),
            "min_samples_leaf": sorted({round(size) for size in np.geomspace(*bounds.min_samples_leaf, 3)}),
            "max_features": sorted(set(bounds.max_features)),
        }
    )


def starting_params(settings: Settings, incumbent: Params | None = None) -> Params:
    """The incumbent's or else the default ones, moved inside the job's bounds."""
    params = incumbent or DEFAULT_PARAMS
    return {name: min(max(params[name], low), high) for name, (low, high) in settings.search.bounds}
