"""The definition of each accuracy figure. No I/O.

Bias, WAPE, RMSSE and skill score the mean (`forecast`). MAE and MASE score the median (`p50`).
"""

import numpy as np
import pandas as pd

from forecasting_lib import metrics
from forecasting_lib.config import Job
from forecasting_lib.panel import Panel
from forecasting_lib.periods import Periods

# What adds up over any rows of `forecast_vs_actual`. The last two cover the rows that seasonal naive can forecast.
SUMS = ("points", "error", "absolute_error", "absolute_actual", "covered", "compared_error", "naive_error")


def naive_season(job: Job, periods: Periods) -> int:
    """The season by which seasonal naive looks back."""
    return job.model.season or periods.seasons[0]


def naive_lag(step: np.ndarray, season: int) -> np.ndarray:
    """Periods from a target back to the latest actual at the same point of the season that its origin knew."""
    return season * -(-step // season)


def figures(sums: pd.DataFrame) -> pd.DataFrame:
    """For each row of `SUMS`. A figure that is undefined, as the bias when every actual is 0, is NaN."""
    sums = sums.astype(float)
    found = {
        "wape": sums.absolute_error / sums.absolute_actual,
        "bias": sums.error / sums.absolute_actual,
        "coverage": sums.covered / sums.points,
        "skill": 1 - sums.compared_error / sums.naive_error,
    }
    return pd.DataFrame(found).replace([np.inf, -np.inf], np.nan).assign(points=sums.points.astype(int))


def beside_actuals(forecasts: pd.DataFrame, panel: Panel, season: int, unit: np.ndarray) -> pd.DataFrame:
    """The forecasts that have an actual, with it, seasonal naive's forecast, and their positions in the panel.

    `unit` is each series' `error_scale`.
    """
    codes, ids = pd.factorize(forecasts.series_id)
    series = panel.ids.get_indexer(ids)[codes]
    codes, times = pd.factorize(forecasts.target_time)
    time = panel.times[: panel.length].get_indexer(pd.DatetimeIndex(list(map(pd.Timestamp, times))))[codes]
    back = time - naive_lag(forecasts.step.to_numpy(int), season)
    rows = forecasts.drop(columns="series_id").assign(
        series=series,
        target_time=time,
        actual=np.where((series >= 0) & (time >= 0), panel.values[series, time], np.nan),
        naive=np.where(back >= 0, panel.values[series, back.clip(0)], np.nan),
        unit=unit[series],
    )
    return rows[rows.actual.notna()].astype(dict.fromkeys(["forecast", "p10", "p50", "p90"], float))


def summands(rows: pd.DataFrame) -> pd.DataFrame:
    """The `SUMS` of each single row from `beside_actuals`."""
    error = rows.forecast - rows.actual
    parts = {
        "points": 1,
        "error": error,
        "absolute_error": error.abs(),
        "absolute_actual": rows.actual.abs(),
        "covered": rows.actual.between(rows.p10, rows.p90),
        "compared_error": error.abs().where(rows.naive.notna()),
        "naive_error": (rows.naive - rows.actual).abs(),
    }
    return pd.DataFrame(parts)


def score_sums(rows: pd.DataFrame) -> pd.DataFrame:
    """As `summands`, with what the median's scores need as well."""
    missed = (rows.p50 - rows.actual).abs()
    return summands(rows).assign(missed=missed, scaled=missed / rows.unit, scaled_points=rows.unit.notna())


def scores(sums: pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    """From any rows of `score_sums` or their sums: for each value of `by`, or one row for all."""
    sums = sums.groupby(by or np.zeros(len(sums), int)).sum()
    found = pd.DataFrame({"mae": sums.missed / sums.points, "mase": sums.scaled / sums.scaled_points})
    return found.join(figures(sums[list(SUMS)]))


def accuracy_rows(found: pd.DataFrame) -> pd.DataFrame:
    """`scores` as rows of the `accuracy` table. A column `series_id` or `step` says what they are of."""
    keys = list(found.columns.intersection(["series_id", "step", "points"]))
    return found.melt(keys, var_name="metric")


def backtest_scores(
    rows: pd.DataFrame, series: np.ndarray, time: np.ndarray, panel: Panel, before: Panel, season: int
) -> pd.DataFrame:
    """Scaled errors are means over series, in units of seasonal naive's error before the first origin."""
    step = rows.step.to_numpy()
    seasonal, last = (panel.seasonal_naive(cycle, series, time - step, step) for cycle in (season, 1))
    unit = pd.Series(metrics.error_scale(before.values, season))
    square_unit = pd.DataFrame(before.values.T).diff(season).pow(2).mean().replace(0, np.nan)
    seen, found = rows.actual.notna(), {}
    for name, median, mean in (
        ("forecast", rows.p50, rows.forecast),
        ("seasonal naive", seasonal, seasonal),
        ("last value", last, last),
    ):
        found[name] = {
            "MASE": ((rows.actual - median).abs().groupby(series).mean() / unit).mean(),
            "RMSSE": ((rows.actual - mean).pow(2).groupby(series).mean() / square_unit).pow(0.5).mean(),
            "WAPE": (rows.actual - mean).abs().sum() / (rows.actual.abs().sum() or np.nan),
        }
    found["forecast"]["inside p10–p90"] = rows.actual.between(rows.p10, rows.p90)[seen].mean()
    return pd.DataFrame(found).T


def percent(share: float | None, sign: str = "") -> str:
    """A figure as it is shown everywhere. `sign` is "+" to show that of a positive one."""
    return "–" if share is None or share != share else f"{share:{sign}z,.1%}"


def in_words(found: pd.Series) -> str:
    """Of one row of figures."""
    return (
        f"the mean forecast's bias is {percent(found.bias, '+')} and its error (WAPE) {percent(found.wape)}; "
        f"{percent(found.coverage)} of actuals are inside p10–p90"
    )
