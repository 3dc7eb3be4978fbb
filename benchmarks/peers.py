"""Backtest one peer on the real sets, on one thread. Runs in the peers' own environment.

python -m benchmarks.peers PEER DATA_FOLDER OUT_FOLDER [SET ...]
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.sets import DataSet, load_sets

# History and future covariates in; unique_id, ds, forecast and perhaps quantiles out.
Predict = Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]


def statistical(data: DataSet, name: str) -> Predict:
    from statsforecast import StatsForecast, models

    hourly = data.frequency == "h"
    model = getattr(models, name)(season_length=data.season, alias="forecast")
    if hourly and name == "AutoETS":
        model = models.MSTL(season_length=[24, 168], alias="forecast")
    runner = StatsForecast([model], data.frequency, fallback_model=models.SeasonalNaive(data.season))
    return lambda history, future: runner.forecast(
        df=history.groupby("unique_id").tail(56 * 24 if hourly else 1100)[["unique_id", "ds", "y"]],
        h=data.horizon,
    )


def auto_mlforecast(data: DataSet) -> Predict:
    import optuna
    from mlforecast.auto import AutoLightGBM, AutoMLForecast

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    search = AutoMLForecast(
        {"forecast": AutoLightGBM()},
        data.frequency,
        season_length=data.season,
        fit_config=lambda trial: {"static_features": []},
    )

    def predict(history: pd.DataFrame, future: pd.DataFrame) -> pd.DataFrame:
        history = history.groupby("unique_id").tail(max(400, 150_000 // history.unique_id.nunique()))
        if hasattr(search, "models_"):
            search.models_["forecast"].fit(history, static_features=[])
        else:
            limits = {"timeout": 240, "catch": (ValueError,)}
            search.fit(history, n_windows=1, h=data.horizon, num_samples=20, optimize_kwargs=limits)
        return search.predict(data.horizon, X_df=future if data.known_future else None)

    return predict


def chronos(data: DataSet) -> Predict:
    from chronos import Chronos2Pipeline

    model = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    context = 1024 if data.wide.shape[1] > 100 else 2048
    return lambda history, future: model.predict_df(
        history.groupby("unique_id").tail(context),
        future_df=future if data.known_future else None,
        prediction_length=data.horizon,
        quantile_levels=[0.1, 0.5, 0.9],
        id_column="unique_id",
        timestamp_column="ds",
        target="y",
        batch_size=32,
    ).rename(columns={"predictions": "forecast", "0.1": "p10", "0.5": "p50", "0.9": "p90"})


PEERS: dict[str, Callable[[DataSet], Predict]] = {
    "SeasonalNaive": lambda data: statistical(data, "SeasonalNaive"),
    "AutoETS": lambda data: statistical(data, "AutoETS"),
    "AutoTheta": lambda data: statistical(data, "AutoTheta"),
    "AutoMLForecast": auto_mlforecast,
    "Chronos-2": chronos,
}


def gapless_history(data: DataSet, origin: pd.Timestamp) -> pd.DataFrame:
    """The rows up to the origin, each gap filled from one season earlier."""
    wide = data.wide.loc[:origin]
    started = wide.notna().cummax()
    wide = wide.groupby(np.arange(len(wide)) % data.season).ffill().ffill().where(started)
    rows = wide.melt(ignore_index=False, value_name="y").dropna().reset_index()
    return rows.merge(data.rows[["unique_id", "ds", *data.known_future]], how="left")


def backtest(peer: str, data: DataSet) -> dict[str, object]:
    predict, windows, seconds = PEERS[peer](data), [], []
    for origin in data.origins:
        history = gapless_history(data, origin)
        future = data.rows[data.rows.ds > origin].groupby("unique_id").head(data.horizon)
        started = time.process_time()
        window = predict(history, future[["unique_id", "ds", *data.known_future]])
        seconds.append(time.process_time() - started)
        windows.append(window.assign(origin=origin))
    rows = pd.concat(windows).rename(columns={"unique_id": "series_id", "ds": "target_time"})
    values = list(rows.columns.intersection(["forecast", "p10", "p50", "p90"]))
    rows[values] = rows[values].clip(lower=0)
    return {"set": data.name, "method": peer, **data.score(rows), "first_run_cpu": seconds[0]}


if __name__ == "__main__":
    peer, folder, out, *names = sys.argv[1:]
    for data in load_sets(Path(folder), names):
        Path(out, f"{peer}.{data.name}.json").write_text(json.dumps(backtest(peer, data)))
