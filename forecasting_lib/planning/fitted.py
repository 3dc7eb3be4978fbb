"""A model together with the data that it forecasts from, which is all that explanations and scenarios need."""

import json
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from importlib.metadata import version
from typing import IO, Any

import numpy as np
import pandas as pd

from forecasting_lib.ensemble.forecast import Forecast
from forecasting_lib.ensemble.forecasting import predict_forecast
from forecasting_lib.ensemble.model import Model
from forecasting_lib.errors import ConfigError
from forecasting_lib.preprocessing.preprocessed_panel import PreprocessedPanel

# Raise it when a class that is saved changes its fields within one version of the package.
SAVE_FORMAT = 2
_MARK = b"forecasting-lib "
_LONGEST_HEADER = 200
_SEARCHED = 5000  # ids, for one like a mistyped one


@dataclass(frozen=True)
class Fitted:
    model: Model
    preprocessed: PreprocessedPanel
    forecast: Forecast  # what the other two gave

    def positions(self, ids: Sequence[str]) -> np.ndarray:
        """Of these series in the forecast, each once."""
        known = self.forecast.attributes.index
        for name in (name for name in ids if name not in known):
            near = get_close_matches(name, known[:_SEARCHED], n=1)
            hint = f"Did you mean {near[0]!r}?" if near else f"One that it has is {known[0]!r}."
            raise ConfigError(f"The forecast has no series {name!r}. {hint}")
        return pd.unique(known.get_indexer(ids))

    def with_covariates(self, columns: dict[str, np.ndarray], series: np.ndarray | None = None) -> Forecast:
        """The forecast with other values of some covariates. `series` are the panel's positions that are wanted."""
        preprocessed = self.preprocessed if series is None else self.preprocessed.take(series)
        panel = preprocessed.panel
        known, past = (
            {name: columns.get(name, own) for name, own in kind.items()} for kind in (panel.known, panel.past)
        )
        return predict_forecast(
            self.model, replace(preprocessed, panel=replace(panel, known=known, past=past))
        )


def _header() -> dict[str, Any]:
    return {"format": SAVE_FORMAT, "version": version("forecasting-lib")}


def save(value: Any, file: IO[bytes]) -> None:
    """A line of text that names the format and the package's version, and then a pickle."""
    file.write(_MARK + json.dumps(_header()).encode() + b"\n")
    pickle.dump(value, file, protocol=5)


def load(file: IO[bytes], name: str, remedy: str) -> Any:
    """Nothing is unpickled unless this version wrote it. `remedy` says how to get a file that can be read."""
    # A remote file's `readline` takes no limit, and a file that is not ours may have no line break.
    start, own = file.tell(), _header()
    line = b"".join(file.read(_LONGEST_HEADER).partition(b"\n")[:2])
    file.seek(start + len(line))
    if not (line.startswith(_MARK) and line.endswith(b"}\n")):
        raise ConfigError(f"{name} is not a saved model. {remedy}")
    if (header := json.loads(line.removeprefix(_MARK))) != own:
        raise ConfigError(
            f"{name} was saved by forecasting-lib {header['version']} in format {header['format']}, and this is "
            f"{own['version']} with format {own['format']}. {remedy}"
        )
    try:
        return pickle.load(file)
    except Exception as error:  # a damaged pickle can raise anything
        raise ConfigError(f"{name} cannot be read ({type(error).__name__}: {error}). {remedy}") from None


def means(forecast: Forecast) -> pd.DataFrame:
    """The mean forecast, as series × target times."""
    values = forecast.prediction.mean.reshape(-1, len(forecast.times))
    return pd.DataFrame(values, forecast.attributes.index, forecast.times)
