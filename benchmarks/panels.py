"""Generated daily panels of any size, and a job on them. Only pandas is needed to make one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from forecasting_lib.config import Job


def seasonal_days(series: int, days: range, seed: int = 0) -> pd.DataFrame:
    """Weekly and yearly seasons, and 5% noise. Nothing about the series ever changes, and nor does a day's noise."""
    rng, time = np.random.default_rng(seed), np.array(days)[:, None]
    size, week, year = rng.lognormal(4.6, 0.7, series), rng.random(series), rng.random(series) / 4
    shape = 1 + 0.15 * np.sin(2 * np.pi * (time / 7 + week)) + 0.2 * np.sin(2 * np.pi * (time / 365 + year))
    noise = np.array([np.random.default_rng([seed, 1, day]).normal(0, 0.05, series) for day in days])
    return pd.DataFrame(
        {
            "ds": np.repeat(pd.date_range("2022-01-01", periods=days.stop)[days.start :], series),
            "unique_id": pd.Categorical.from_codes(
                np.tile(np.arange(series), len(days)), [f"s{n:06}" for n in range(series)]
            ),
            "y": (size * (shape + noise)).round(2).ravel(),
        }
    )


def seasonal_panel(series: int, days: int, seed: int = 0) -> pd.DataFrame:
    return seasonal_days(series, range(days), seed)


def panel_job(folder: str | Path, path: str = "rows*.parquet", **more: Any) -> Job:
    import yaml

    from forecasting_lib.config import load_jobs

    columns = {"time": "ds", "target": "y", "series": "unique_id"}
    Path(folder, "job.yaml").write_text(
        yaml.safe_dump({"name": "panel", "source": {"path": path}, "columns": columns, "horizon": 28} | more)
    )
    return load_jobs(Path(folder, "job.yaml"))[0]
