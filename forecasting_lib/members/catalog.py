"""The members that a job has, by name."""

from pkgutil import resolve_name
from typing import Any

from sklearn.base import BaseEstimator, is_regressor

from forecasting_lib.config import Settings
from forecasting_lib.errors import ConfigError
from forecasting_lib.members.base import Member
from forecasting_lib.members.forest import Forest, LevelForest
from forecasting_lib.members.linear import Linear
from forecasting_lib.members.network import LevelNetwork, Network
from forecasting_lib.members.regressor import Regressor
from forecasting_lib.members.seasonal_naive import SeasonalNaive
from forecasting_lib.members.smoothing import Smoothing
from forecasting_lib.optimizers import Params

DEFAULT_MEMBERS: dict[str, type[Member]] = {
    "forest": Forest,
    "level_forest": LevelForest,
    "network": Network,
    "level_network": LevelNetwork,
    "linear": Linear,
    "smoothing": Smoothing,
    "seasonal_naive": SeasonalNaive,
}
# Each one's class, and the extra that it needs. They are imported only if a job names them.
_OPTIONAL_MEMBERS = {
    "lstm": ("forecasting_lib.members.lstm:Lstm", "neural"),
    "chronos": ("forecasting_lib.members.chronos:Chronos", "pretrained"),
}


def job_members(settings: Settings) -> dict[str, Any]:
    """The default members' classes, and then the entries of `model.members`, by name."""
    members: dict[str, Any] = dict(DEFAULT_MEMBERS)
    for entry in settings.model.members:
        name = (
            entry if isinstance(entry, str) else (entry if isinstance(entry, type) else type(entry)).__name__
        )
        name = "chronos" if name.startswith("chronos:") else name
        repeats = sum(taken.partition(" #")[0] == name for taken in members)
        members[f"{name} #{repeats + 1}" if repeats else name] = entry
    return members


def make_member(name: str, settings: Settings, params: Params) -> Member:
    """An unfitted member of the job."""
    entry = job_members(settings)[name]
    if isinstance(entry, str):
        kind, _, argument = entry.partition(":")
        if kind in _OPTIONAL_MEMBERS:
            return _optional(kind)(settings, params, *filter(None, [argument]))
        entry = _imported(entry)
    if isinstance(entry, type) and issubclass(entry, Member):
        return entry(settings, params)
    if isinstance(entry, type) and issubclass(entry, BaseEstimator):
        try:
            entry = entry()
        except TypeError as error:
            raise ConfigError(
                f"model.members: {name} needs arguments, so name an instance of it. {error}"
            ) from None
    if not (isinstance(entry, BaseEstimator) and is_regressor(entry)):
        raise ConfigError(
            f"model.members: {name} is neither a scikit-learn regressor nor a subclass of Member."
        )
    return Regressor(settings, params, entry)


def _optional(kind: str) -> Any:
    path, extra = _OPTIONAL_MEMBERS[kind]
    try:
        return resolve_name(path)
    except ImportError as error:
        raise ConfigError(
            f'model.members: {kind} needs the extra `{extra}`: in the clone, pip install ".[{extra}]". {error}.'
        ) from None


def _imported(path: str) -> Any:
    try:
        return resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(f"model.members: cannot import {path!r}. {error}.") from None
