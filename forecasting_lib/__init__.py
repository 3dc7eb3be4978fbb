"""Scheduled forecasting on a swarm-tuned random forest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from forecasting_lib.forecaster import Forecaster
    from forecasting_lib.forest.regressor import ForestRegressor
    from forecasting_lib.search.estimator import SwarmSearchCV

__all__ = ["Forecaster", "ForestRegressor", "SwarmSearchCV"]
_HOMES = {
    "Forecaster": "forecaster",
    "ForestRegressor": "forest.regressor",
    "SwarmSearchCV": "search.estimator",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that parsing a DAG loads neither NumPy nor Numba."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
