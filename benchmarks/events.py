"""Events injected into real data: the error of a run that reuses its params, over that of the same run on clean data.

python -m benchmarks.events injected DATA_FOLDER [ROWS]     ROWS is `model.rows`
python -m benchmarks.events clean DATA_FOLDER [ROWS]        with preprocessing, over without, where nothing is injected
python -m benchmarks.events lumpy                           the mean forecast of generated lumpy demand

Origins lie before the windows that the accuracy benchmark scores.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.sets import DataSet, load_sets
from benchmarks.timing import header, row
from forecasting_lib import Forecaster, metrics
from forecasting_lib.config import Job
from forecasting_lib.ensemble.config import EnsembleConfig
from forecasting_lib.ensemble.forecast import Forecast
from forecasting_lib.ensemble.forecasting import predict_forecast
from forecasting_lib.ensemble.model import Features, Model
from forecasting_lib.errors import DataError
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.history.updating import update
from forecasting_lib.pipeline.preprocessing import preprocess_history
from forecasting_lib.tuning.tuner import Tuner

MOST_SERIES, YEARS, ORIGINS, AFFECTED = 60, 4, 2, 0.2
# By event: from how many periods before the origin (None: a year before the horizon), for how many days, and
# the factors to choose from. A weekly period is changed whole.
EVENTS: dict[str, tuple[tuple[int, int] | None, int, tuple[float, ...]]] = {
    "spike in the last period": ((0, 0), 1, (3, 10, 100, 1e6)),
    "spike in the last month": ((1, 28), 1, (3, 10, 100, 1e6)),
    "zero in the last period": ((0, 0), 1, (0,)),
    "zero in the last month": ((1, 28), 1, (0,)),
    "outage that just ended": ((7, 20), 6, (0, 0.05)),
    "outage a year ago": (None, 6, (0, 0.05)),
}
LUMPY_SERIES, LUMPY_DAYS = 1500, (300, 420, 800)
LUMPY_DEMAND: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "20 a day, and 1,000 more about once a quarter": lambda rng, n: (
        rng.poisson(20, n) + 1000 * (rng.random(n) < 1 / 91)
    ),
    "0, 1, 3 or, on 2% of days, 40": lambda rng, n: rng.choice([0, 1, 3, 40], n, p=[0.6, 0.25, 0.13, 0.02]),
    "0, 1, 2 or, on 5% of days, 50": lambda rng, n: rng.choice([0, 1, 2, 50], n, p=[0.45, 0.25, 0.25, 0.05]),
    "0 or, on 3% of days, 1": lambda rng, n: rng.choice([0, 1], n, p=[0.97, 0.03]),
    "0 on 97% of days, and 50 on 0.2%": lambda rng, n: rng.choice(
        [0, 1, 2, 50], n, p=[0.97, 0.02, 0.008, 0.002]
    ),
}


def job_for(data: DataSet, rows: int, **more: object) -> Job:
    columns = {"time": "ds", "target": "y", "series": "unique_id", "known_future": data.known_future}
    options = {
        "frequency": data.frequency,
        "model": {"rows": rows},
        "source": {"absent": "missing"},
        "threads": 1,
    }
    return Forecaster(data.horizon, **columns, **options | more).job


def sample(data: DataSet) -> pd.DataFrame:
    ids = np.random.default_rng(0).permutation(data.rows.unique_id.unique())[:MOST_SERIES]
    return data.rows[data.rows.unique_id.isin(ids)]


def origins(data: DataSet) -> pd.DatetimeIndex:
    times = data.wide.index[data.wide.index <= data.origins[0]]
    return times[-1 - data.horizon :: -max(data.horizon, len(times) // 17)][:ORIGINS]


def gridded(job: Job, rows: pd.DataFrame, origin: pd.Timestamp) -> PanelBuilder:
    if job.frequency == "D" or "h" in job.frequency.lower() or "min" in job.frequency:
        rows = rows[rows.ds > origin - pd.DateOffset(years=YEARS)]
    return PanelBuilder(job, update(job, None, frames=[rows]), origin)


def run(grid: PanelBuilder, config: EnsembleConfig) -> Forecast:
    preprocessed, _ = preprocess_history(grid)
    return predict_forecast(
        Model.fit(Features.of(preprocessed.panel, grid.job), config, grid.job.settings), preprocessed
    )


def run_without_preprocessing(grid: PanelBuilder, config: EnsembleConfig) -> Forecast | None:
    """None if the forecast is refused as absurd."""
    with suppress(DataError):
        return Model.fit(Features.of(grid.panel, grid.job), config, grid.job.settings).predict(grid.panel)
    return None


def scorer(rows: pd.DataFrame, grid: PanelBuilder) -> Callable[[Forecast], pd.Series]:
    """Gives each series' scaled quantile loss against the clean actuals."""
    actuals = rows.set_index(["unique_id", "ds"]).y
    unit = pd.Series(metrics.error_scale(grid.panel.values, grid.periods.seasons[0]), grid.panel.ids)

    def errors(forecast: Forecast) -> pd.Series:
        frame = forecast.frame().astype({"series_id": str})
        actual = actuals.reindex(pd.MultiIndex.from_frame(frame[["series_id", "target_time"]])).to_numpy()
        losses = pd.Series(metrics.pinball(actual, forecast.prediction.quantiles, forecast.levels))
        return losses.groupby(frame.series_id).mean() / unit

    return errors


def injected(
    rows: pd.DataFrame, grid: PanelBuilder, event: str, rng: np.random.Generator
) -> tuple[pd.DataFrame, list[str]]:
    back, days, factors = EVENTS[event]
    panel, per_day = grid.panel, pd.Timedelta(days=1) / grid.periods.length
    hit, factor = (
        list(rng.permutation(panel.ids)[: max(1, round(AFFECTED * len(panel.ids)))]),
        np.ones(len(rows)),
    )
    for series in hit:
        ago = rng.integers(back[0], back[1] + 1) if back else 364 - rng.integers(1, panel.horizon / per_day)
        start = panel.length - 1 - int(np.ceil(ago * per_day))
        times = panel.times[max(start, 0) : max(start + int(np.ceil(days * per_day)), 0)]
        factor[(rows.unique_id == series) & rows.ds.isin(times)] = rng.choice(factors)
    return rows.assign(y=rows.y * factor), hit


def weekly(data: DataSet) -> DataSet:
    """A daily set summed to whole weeks."""
    summed = DataSet(f"{data.name}, weekly", data.path, "W-SUN", 52, 8, 1, [])
    weeks = data.wide.resample("W-SUN").mean()[1:-1] * 7
    summed.__dict__["rows"] = weeks.melt(value_name="y", ignore_index=False).reset_index().dropna()
    return summed


def injections(folder: Path, size: int) -> None:
    daily = [data for data in load_sets(folder) if data.frequency == "D"]
    found = []
    for data in [*daily, *(weekly(data) for data in daily if data.name.startswith(("nn5", "chicago")))]:
        job, rows = job_for(data, size), sample(data)
        for seed, origin in enumerate(origins(data)):
            grid, rng = gridded(job, rows, origin), np.random.default_rng(seed)
            config, errors = (
                Tuner(preprocess_history(grid)[0].panel, job).conclude([]).config,
                scorer(rows, grid),
            )
            clean = errors(run(grid, config))
            for event in EVENTS:
                changed, hit = injected(rows, grid, event, rng)
                spoiled = gridded(job, changed, origin)
                now, bare = errors(run(spoiled, config)), run_without_preprocessing(spoiled, config)
                ratios = [
                    now[ids].sum() / (clean[ids].sum() or np.nan)
                    for ids in (hit, clean.index.difference(hit))
                ]
                found.append(
                    [
                        data.name,
                        event,
                        *ratios,
                        errors(bare)[hit].sum() / clean[hit].sum() if bare else np.inf,
                    ]
                )
    table = pd.DataFrame(found, columns=["set", "event", "affected", "others", "bare"])
    for by in ("event", "set"):
        header(
            by, "affected series", "the others", "the worst run, affected", "affected, without preprocessing"
        )
        for name, own in table.groupby(by, sort=False):
            row([name, own.affected.mean(), own.others.mean(), own.affected.max(), own.bare.mean()])


def without_injections(folder: Path, size: int, names: list[str]) -> None:
    header("set", "actuals limited, %", "loss with preprocessing, over without")
    for data in load_sets(folder, names):
        job, rows, losses, aside = job_for(data, size), sample(data), [], []
        for origin in origins(data):
            grid = gridded(job, rows, origin)
            errors, config = scorer(rows, grid), EnsembleConfig()
            bare = run_without_preprocessing(grid, config)
            losses.append([errors(run(grid, config)).mean(), errors(bare).mean()])
            aside.append(100 * preprocess_history(grid)[0].unlimited.nnz / grid.panel.counts.sum())
        row([data.name, np.mean(aside), np.divide(*np.sum(losses, axis=0))])


def measure_lumpy_means() -> None:
    header("demand", *(f"{day_count} days" for day_count in LUMPY_DAYS))
    for name, draw in LUMPY_DEMAND.items():
        biases = []
        for day_count in LUMPY_DAYS:
            index = pd.MultiIndex.from_product(
                [range(LUMPY_SERIES), pd.date_range("2024-01-01", periods=day_count)]
            )
            rows = index.to_frame(index=False, name=["id", "ds"])
            rows["y"] = draw(np.random.default_rng(day_count), len(rows))
            forecast = Forecaster(14, time="ds", target="y", series="id", tune=False).fit(rows).predict()
            biases.append(f"{forecast.forecast.mean() / rows.y.mean() - 1:+.1%}")
        row([name, *biases])


if __name__ == "__main__":
    if sys.argv[1] == "lumpy":
        measure_lumpy_means()
        sys.exit()
    part, folder, *rest = sys.argv[1:]
    size = int(rest[0]) if rest else 100_000
    injections(Path(folder), size) if part == "injected" else without_injections(Path(folder), size, rest[1:])
