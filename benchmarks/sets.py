"""The real data sets of the accuracy benchmark, and how a backtest on one is scored.

A data folder holds `catalog.json` and a `NAME.csv.gz` (unique_id, ds, y, covariates) for each entry.
Only pandas is needed, because the peers' environment imports this too.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd


@dataclass(frozen=True)
class DataSet:
    name: str
    path: Path
    frequency: str
    season: int
    horizon: int
    windows: int
    known_future: list[str]

    @cached_property
    def rows(self) -> pd.DataFrame:
        return pd.read_csv(self.path, parse_dates=["ds"], dtype={"unique_id": str})

    @cached_property
    def wide(self) -> pd.DataFrame:
        return self.rows.pivot(index="ds", columns="unique_id", values="y").asfreq(self.frequency)

    @property
    def origins(self) -> pd.DatetimeIndex:
        """The starts of the last `windows` horizons, which do not overlap."""
        return self.wide.index[-1 - self.windows * self.horizon : -1 : self.horizon]

    def score(self, forecasts: pd.DataFrame) -> dict[str, float]:
        """MASE of p50, RMSSE of `forecast` and the share inside p10..p90, scaled before the first origin."""
        changes = self.wide.loc[: forecasts.origin.min()].diff(self.season)
        changes = changes.loc[:, changes.abs().mean() > 0]
        rows = forecasts.merge(self.rows, left_on=["series_id", "target_time"], right_on=["unique_id", "ds"])
        rows = rows[rows.y.notna() & rows.series_id.isin(changes.columns)]
        absolute = (rows.y - rows.get("p50", rows.forecast)).abs().groupby(rows.series_id).mean()
        square = (rows.y - rows.forecast).pow(2).groupby(rows.series_id).mean()
        return {
            "mase": (absolute / changes.abs().mean()).mean(),
            "rmsse": (square / changes.pow(2).mean()).pow(0.5).mean(),
            "cover80": rows.y.between(rows.p10, rows.p90).mean() if "p10" in rows else float("nan"),
        }


def load_sets(folder: Path, names: list[str] | None = None) -> list[DataSet]:
    """The named sets of a folder, or all that have windows to score."""
    catalog = json.loads((folder / "catalog.json").read_text())
    return [
        DataSet(
            name,
            folder.resolve() / f"{name}.csv.gz",
            *(catalog[name][key] for key in ("freq", "season", "horizon", "windows", "known_future")),
        )
        for name in names or [name for name, entry in catalog.items() if entry["windows"]]
    ]
