"""What a backtest found, and its figures by origin, step, series and group."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.errors import ConfigError, suggestion
from forecasting_lib.evaluation.comparisons import Comparison, paired_sums
from forecasting_lib.evaluation.scores import SUMS, backtest_scores, figures, naive_lag, summands
from forecasting_lib.features.spec import FeatureSpec
from forecasting_lib.panel import Panel

_NAMED = 3  # origins in a note


@dataclass(frozen=True, repr=False)
class Backtest:
    """The forecasts that runs at past origins would have published, and how good they were.

    Attributes
    ----------
    rows : DataFrame
        The columns of `forecasts`, `actual`, whether the row is `scored`, and each reference as `reference:NAME`.
        Excluded actuals are not scored, nor are periods in which a series was closed.
    totals : DataFrame
        The rows of `forecast_totals` and `calendar_totals`, with their `actual` where all its parts are known.
    refused : dict
        By origin, why validation refused it.
    """

    job: Job
    panel: Panel  # of all the actuals that can be scored
    rows: pd.DataFrame
    totals: pd.DataFrame
    refused: dict[str, str]
    reference_notes: list[str]

    def __repr__(self) -> str:
        comparisons = [found.in_words() for found in self.comparisons]
        return "\n".join(
            [self.title, self.scores.to_string(na_rep=""), self.basis, *comparisons, *self.notes]
        )

    @property
    def title(self) -> str:
        origins, shown = self.rows.origin, self.panel.periods.shown
        span = (
            f"{origins.nunique():,} origins, {shown(origins.min())} to"
            if origins.nunique() > 1
            else "1 origin,"
        )
        return f"{span} {shown(origins.max())}; {self.rows.series_id.nunique():,} series"

    @property
    def basis(self) -> str:
        """What the figures are of."""
        times, shown = self._scored.target_time, self.panel.periods.shown
        return (
            f"Scored: {len(times):,} forecasts for {shown(times.min())} to {shown(times.max())}. "
            "MASE scores the median; RMSSE, WAPE, bias and skill score the mean."
        )

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """The columns that are worth figures of their own: the job's groups, and else its few-valued attributes."""
        counts = self.panel.attributes.nunique()
        few = counts.index[(counts > 1) & (counts < len(self.panel.ids))]
        return list(self.job.totals.groups) or [(name,) for name in few]

    @cached_property
    def _before(self) -> Panel:
        return self.panel.span(0, int(self.panel.times.get_loc(self.rows.origin.min())) + 1)

    @cached_property
    def _season(self) -> int:
        return FeatureSpec.fit(self._before, self.job).season

    @cached_property
    def _scored(self) -> pd.DataFrame:
        """With positions in the panel, and seasonal naive's forecast."""
        rows, panel = self.rows[self.rows.scored], self.panel
        series, time = panel.ids.get_indexer(rows.series_id), panel.times.get_indexer(rows.target_time)
        back = time - naive_lag(rows.step.to_numpy(), self._season)
        naive = np.where(back >= 0, panel.values[series, back.clip(0)], np.nan)
        return rows.assign(series=series, time=time, naive=naive)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By method: the forecast, seasonal naive and the last value."""
        rows = self._scored
        series, time = rows.series.to_numpy(), rows.time.to_numpy()
        found = backtest_scores(rows, series, time, self.panel, self._before, self._season)
        found.loc["forecast", "bias"] = figures(summands(rows).sum().to_frame().T).bias.iloc[0]
        return found

    def by(self, *columns: str) -> pd.DataFrame:
        """WAPE, bias, coverage and skill by origin, step, target_time, series_id, or key and static columns."""
        rows, attributes = self._scored, self.panel.attributes
        choices = ["origin", "step", "target_time", "series_id", *attributes]
        for name in (name for name in columns if name not in choices):
            raise ConfigError(f"A backtest has no figures by {name!r}. {suggestion(name, choices)}")
        keys = [
            attributes[name].iloc[rows.series].set_axis(rows.index) if name in attributes else rows[name]
            for name in columns
        ]
        sums = summands(rows).groupby(keys, dropna=False).sum()
        return figures(sums).assign(share=sums.absolute_error / (sums.absolute_error.sum() or np.nan))

    @cached_property
    def total_scores(self) -> pd.DataFrame:
        """WAPE, bias and coverage of each kind of total."""
        rows = self.totals.dropna(subset="actual").assign(naive=np.nan)
        rows = rows[(rows.p10 != rows.p90) | (rows.p10 != rows.actual)]  # not closed throughout
        sums = summands(rows).groupby([rows.level, rows.span], sort=False)[list(SUMS)].sum()
        return figures(sums).drop(columns="skill")

    def paired(self, reference: str) -> pd.DataFrame:
        """The `paired_sums` of the forecast and a reference."""
        return paired_sums(self._scored.rename(columns={f"reference:{reference}": "other"}))

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """With each reference, on the rows that both have."""
        names = [name.removeprefix("reference:") for name in self.rows if name.startswith("reference:")]
        return [Comparison.of(name, self.paired(name), self.panel.periods) for name in names]

    @cached_property
    def notes(self) -> list[str]:
        """What makes these figures differ from those that live runs would get."""
        return [*self._notes(), *self.reference_notes]

    def _notes(self) -> Iterator[str]:
        rows, panel, job = self.rows, self.panel, self.job
        for origin, refusal in self.refused.items():
            yield f"{origin} was refused: {refusal}"
        origins = pd.DatetimeIndex(rows.origin.unique())
        # Two seasons to learn from, and two horizons to weigh the members and calibrate on.
        needed = 2 * max(self._season, panel.periods.seasons[0]) + 2 * job.horizon
        lengths = panel.times.get_indexer(origins) + 1 - panel.starts.min()
        if len(short := origins[lengths < needed]):
            yield (
                f"Too little history at {self._listed(short)}: {lengths.min():,} periods at the first, where two "
                f"seasons and two horizons are {needed:,}. A run today has more, and should do better."
            )
        if len(short := rows[rows.method == "short_history"]):
            yield (
                f"{short.series_id.nunique():,} series had too little history for the model at "
                f"{self._listed(pd.DatetimeIndex(short.origin.unique()))}, and got their recent mean."
            )
        if realised := [name for name in job.columns.known_future if name not in panel.revisions]:
            yield (
                f"Realised covariates were used: {', '.join(realised)}. Each origin saw the values that the data has "
                "now. If a live run has only a forecast of them, as of the weather, it will do worse: give the "
                "earlier versions with columns.known_at."
            )
        if left_out := int((~rows.scored).sum()):
            yield f"{left_out:,} of {len(rows):,} rows are not scored: closed, excluded or without an actual."

    def _listed(self, origins: pd.DatetimeIndex) -> str:
        more = f" and {len(origins) - _NAMED:,} more origins" if len(origins) > _NAMED else ""
        return ", ".join(map(self.panel.periods.shown, origins[:_NAMED])) + more
