"""The pipeline's model on a DataFrame, without a store."""

import pickle
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import fsspec
import pandas as pd

from forecasting_lib.config import Job, checked
from forecasting_lib.ensemble.config import EnsembleConfig
from forecasting_lib.ensemble.forecast import drop_omitted
from forecasting_lib.ensemble.forecasting import predict_forecast
from forecasting_lib.ensemble.model import Features, Model
from forecasting_lib.ensemble.totals import totals
from forecasting_lib.errors import ConfigError, ForecastError, suggestion
from forecasting_lib.evaluation.backtests import Backtest
from forecasting_lib.files import shown, writing
from forecasting_lib.history.panel_builder import PanelBuilder, newest_origin
from forecasting_lib.history.updating import update
from forecasting_lib.members.forest import Forest
from forecasting_lib.periods import parse_time
from forecasting_lib.pipeline.cohorts import validated
from forecasting_lib.pipeline.preprocessing import preprocess_history
from forecasting_lib.planning.calendar_totals import calendar_totals
from forecasting_lib.planning.explanations import explain
from forecasting_lib.planning.fitted import Fitted, load, means, save
from forecasting_lib.planning.overrides import apply_overrides, overrides_finding, read_overrides
from forecasting_lib.planning.scenarios import scenario
from forecasting_lib.preprocessing.preprocessed_panel import PreprocessedPanel
from forecasting_lib.reading.cells import as_text, find_column, read_ids
from forecasting_lib.reading.tables import numbered
from forecasting_lib.tuning.outlier_handling import choose_outlier_handling
from forecasting_lib.tuning.tuner import Tuner
from forecasting_lib.validation.findings import require_passed
from forecasting_lib.validation.sentinels import find_sentinels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Sequence[str]
_PLOTTED = 6  # series
# The first line of a saved file. A pickle follows with none of this package's classes in it, so that every later
# version can fit from it; and then the fitted model, which only the version that wrote it reads.
_SAVE_FORMAT = b"forecasting-lib Forecaster, format 1\n"


class Forecaster:
    """Fits on a long DataFrame and forecasts the horizon after its last actual.

    Parameters
    ----------
    horizon : int
        How many periods to forecast.
    time, target, series, known_future, past, static, known_at, available : str or list of str
        The columns, as under `columns` in a job file.
    tune : bool
        If False, the default params are used, and only the weights and the intervals are calibrated.
    **options
        Any other setting of a job file: `frequency`, `holidays`, `quantiles`, `model`, `search`, `totals`,
        `source={"aggregate": "sum"}` and so on.

    Attributes
    ----------
    members_ : DataFrame
        Each member's weights and its own out-of-sample loss.
    importances_ : Series
        Each feature's share of the forest's fall in squared error. Empty if the forest has no weight.
    params_ : dict
        The forest's params.
    findings_ : list
        What validation found.
    """

    def __init__(
        self,
        horizon: int,
        *,
        time: Names,
        target: str,
        series: Names = (),
        known_future: Names = (),
        past: Names = (),
        static: Names = (),
        known_at: str | None = None,
        available: str | None = None,
        tune: bool = True,
        **options: Any,
    ) -> None:
        columns = {"time": time, "target": target, "series": series, "known_future": known_future}
        columns |= {"past": past, "static": static}
        source = {"path": "data", **options.pop("source", {})}
        given = {
            "name": "forecaster",
            "horizon": horizon,
            "source": source,
            "schedule": None,
            "columns": columns | {"known_at": known_at, "available": available},
        }
        self._configure(given | {"future_source": {"path": "future"} if known_at else None} | options, tune)

    def _configure(self, settings: dict[str, Any], tune: bool) -> None:
        self.job, self.tune, self._settings = checked(Job, settings, "Forecaster"), tune, settings

    def fit(self, data: pd.DataFrame, future: pd.DataFrame | None = None, *, as_of: Any = None) -> Self:
        """Future covariates are rows of `data` with an empty target, or are in `future`.

        Nothing after `as_of` is seen.
        """
        return self._fit(data, future, as_of, None)

    def _fit(
        self, data: pd.DataFrame, future: pd.DataFrame | None, as_of: Any, config: EnsembleConfig | None
    ) -> Self:
        job = self.job
        if future is None and job.future_source:
            raise ConfigError("known_at is a column of `future`, which was not given.")
        if future is not None:
            job = checked(
                Job, dict(job) | {"future_source": job.future_source or {"path": "future"}}, "Forecaster"
            )
        history = update(job, None, frames=[data] if future is None else [data, future])
        if as_of is None:
            origin = newest_origin(job, history, pd.Timestamp("2250-01-01", tz="UTC"))
        else:
            origin = history.manifest.periods(job).containing(parse_time(str(as_of)))
        grid, self.findings_ = validated(PanelBuilder(job, history, origin))
        if config is None:  # a saved model's data has passed the checks of the version that saved it
            require_passed(self.findings_)
        elif codes := [sentinel.text for sentinel in find_sentinels(grid) if sentinel.is_frequent]:
            # Version 0.2.0 dropped these by itself.
            source = self._settings["source"] | {"missing_marks": [*job.source.missing_marks, *codes]}
            self._configure(self._settings | {"source": source}, self.tune)
            return self._fit(data, future, as_of, config)
        preprocessed, reports = preprocess_history(grid)
        self.findings_ += reports
        self._config = config or self._search_config(preprocessed, job)
        panel = preprocessed.select_outlier_handling(self._config.limits_outliers).panel
        frames = {
            "data": data.copy(deep=False),
            "future": None if future is None else future.copy(deep=False),
        }
        self._inputs = frames | {"as_of": None if as_of is None else str(as_of)}
        self.model_ = Model.fit(Features.of(panel, job), self._config, job.settings)
        self.params_, self.blend_ = self._config.params, self._config.weights
        self.members_ = self._config.member_table()
        forest = self.model_.members.get("forest")
        importances = forest.importance if isinstance(forest, Forest) else {}
        self.importances_ = pd.Series(importances, dtype=float, name="importance").sort_values(
            ascending=False
        )
        self._grid, self._keys = PanelBuilder(job, history, origin), _given_keys(job, [data, future])
        self._actuals = replace(grid.panel, known={}, past={}, revisions={})
        self._state = Fitted(self.model_, preprocessed, predict_forecast(self.model_, preprocessed))
        return self

    def _search_config(self, preprocessed: PreprocessedPanel, job: Job) -> EnsembleConfig:
        limits_outliers = not self.tune or choose_outlier_handling(preprocessed, job)
        tuner = Tuner(preprocessed.select_outlier_handling(limits_outliers).panel, job)
        config = tuner.conclude(tuner.search_both_stages()["fine"] if self.tune else []).config
        return config.model_copy(update={"limits_outliers": limits_outliers})

    def predict(
        self, future: pd.DataFrame | None = None, *, overrides: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The key columns, then those of the `forecasts` table, with `p95` and the like for further quantiles.

        Parameters
        ----------
        future : DataFrame, optional
            A scenario: the time, any key columns, and the known-future values that differ from those at `fit`.
            Nothing is fitted again. The result gains `baseline`, the forecast without the scenario.
        overrides : DataFrame, optional
            In place of the `overrides` option. With either, the result gains `final`, `who` and `why`.
            A bad row is named in a warning, and left out.
        """
        fitted, periods = self._fitted, self._fitted.preprocessed.panel.periods
        if future is None:
            forecast, rows = (
                fitted.forecast,
                fitted.forecast.frame().astype({"series_id": str, "method": str}),
            )
        else:
            forecast, rows = scenario(self.job, [fitted], future)
        if (given := self.job.overrides if overrides is None else overrides) is not None:
            read, problems = read_overrides(self.job, given, periods)
            changed, unmatched = apply_overrides(read, forecast, periods)
            if not (finding := overrides_finding(problems | unmatched)).passed:
                warnings.warn(finding.message, stacklevel=2)
            rows = rows.merge(changed.drop(columns="override"), "left", ["series_id", "target_time"])
            rows.loc[rows.final.notna() & (rows.method == "omitted"), "method"] = "closed"
            rows["final"] = rows.final.fillna(rows.forecast)
        return self._with_keys(drop_omitted(rows))

    def predict_totals(self) -> pd.DataFrame:
        """As in the `forecast_totals` table."""
        return totals(self._fitted.forecast, self._config.correlation, self.job)

    def predict_calendar_totals(self) -> pd.DataFrame:
        """As in the `calendar_totals` table, for the spans in `totals={"calendar": [...]}`."""
        if not self.job.totals.calendar:
            raise ConfigError('Choose the spans with the option totals={"calendar": ["week", "month"]}.')
        return calendar_totals(self._fitted.forecast, [self._actuals], self._config.correlation, self.job)

    def explain(self, series: Any = None) -> pd.DataFrame:
        """The forecast in parts that add up: the key columns, `series_id`, `target_time`, `component` and `value`.

        Parameters
        ----------
        series : optional
            A `series_id`, a tuple of key values, a dict of some of them, or a list of these. By default, all.
        """
        return self._with_keys(explain(self._fitted, self._ids(series)))

    # Quoted, so that `inspect.signature` works though Matplotlib is not imported.
    def plot(self, series: Any = None, *, components: bool = False, history: int | None = None) -> "Figure":  # noqa: UP037
        """Chart the recent actuals and the forecast with p10 to p90. Needs `forecasting-lib[plot]`.

        Parameters
        ----------
        series : optional
            As for `explain`. By default, the six largest.
        components : bool
            Whether to chart each explanation beside its forecast.
        history : int, optional
            How many periods of actuals to show. By default four horizons, and at least 60.
        """
        from forecasting_lib.planning.plots import plot

        sizes = means(self._fitted.forecast).abs().sum(axis=1)
        ids = sizes.nlargest(_PLOTTED).index.tolist() if series is None else self._ids(series)
        actuals = self._actuals.tail(history or max(4 * self.job.horizon, 60))
        return plot(self._fitted, actuals, ids, self.job.columns.target, components)

    def backtest(
        self,
        windows: int | None = None,
        *,
        step: int | None = None,
        first: Any = None,
        last: Any = None,
        references: Mapping[str, pd.DataFrame] | None = None,
    ) -> Backtest:
        """Forecast again from past origins of the data given to `fit`, each time from what was known then.

        Parameters
        ----------
        windows, step : int, optional
            How many origins, and the least periods between them. By default the last 3, a horizon apart.
        first, last : date-like, optional
            The first and the last origin. With `first`, every origin between them is run.
        references : dict of DataFrame, optional
            Forecasts to compare with: the key and time columns, `forecast`, and optionally `origin`.
        """
        from forecasting_lib.pipeline.backtesting import backtest

        for name, count in {"windows": windows, "step": step}.items():
            if count is not None and count < 1:
                raise ConfigError(f"{name} must be at least 1; got {count}.")
        origin, job = self._fitted.forecast.origin, self._grid.job
        found = backtest(
            job,
            windows,
            step,
            first=None if first is None else str(first),
            last=None if last is None else str(last),
            search="auto" if self.tune else "never",
            grid=PanelBuilder(job, self._grid.history, origin),
            references=references,
        )
        return replace(found, rows=self._with_keys(found.rows.drop(columns="job")))

    def save(self, path: str | Path) -> None:
        """Write the fitted model, with the data that it was given, to a path or an fsspec URL."""
        _ = self._fitted  # refuses one that is not fitted
        found = {
            "settings": self._settings,
            "tune": self.tune,
            "config": self._config.model_dump(mode="json"),
        }
        with writing(str(path)) as file:
            file.write(_SAVE_FORMAT)
            pickle.dump(found | self._inputs, file, protocol=5)
            save(self, file)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote. It holds pickles, so load only what you trust.

        A model that another version saved is fitted again, on the saved data and with the saved params and weights.
        """
        name = shown(str(path))
        with fsspec.open(str(path)) as file:
            if file.read(len(_SAVE_FORMAT)) != _SAVE_FORMAT:
                raise ConfigError(
                    f"{name} is not a saved Forecaster, or is from a newer version of forecasting-lib."
                )
            try:
                saved = pd.read_pickle(file)
            except Exception as error:  # a damaged pickle can raise anything
                raise ConfigError(f"{name} cannot be read ({type(error).__name__}: {error}).") from None
            try:
                return load(
                    file, name, "It is fitted again from its data, so its forecasts may differ a little."
                )
            except ConfigError as error:
                warnings.warn(str(error), stacklevel=2)
        model = cls.__new__(cls)
        model._configure(saved["settings"], saved["tune"])
        return model._fit(
            saved["data"], saved["future"], saved["as_of"], EnsembleConfig.model_validate(saved["config"])
        )

    @property
    def _fitted(self) -> Fitted:
        if not hasattr(self, "_state"):
            raise ForecastError("Call fit first.")
        return self._state

    def _with_keys(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With the key columns in front, as they were given."""
        attributes = pd.concat([self._actuals.attributes, self._fitted.preprocessed.lifecycle.new_series])
        codes, ids = pd.factorize(rows.series_id)
        keys = {
            name: given.reindex(attributes[name].reindex(ids)).array[codes]
            for name, given in self._keys.items()
            if name not in rows
        }
        return pd.concat([pd.DataFrame(keys, rows.index), rows], axis=1)

    def _ids(self, series: Any) -> list[str]:
        attributes = self._fitted.forecast.attributes
        if series is None:
            return attributes.index.tolist()
        if isinstance(series, list):
            return [name for each in series for name in self._ids(each)]
        if not isinstance(series, tuple | dict):
            return [as_text(series)]
        wanted = (
            series if isinstance(series, dict) else dict(zip(self.job.columns.series, series, strict=False))
        )
        for name, value in wanted.items():
            if name not in attributes:
                raise ConfigError(
                    f"{name!r} is not a series or static column. {suggestion(name, attributes)}"
                )
            attributes = attributes[read_ids(attributes[name]) == read_ids(pd.Series([value]))[0]]
        if not len(attributes):
            raise ConfigError(f"The forecast has no series {series!r}.")
        return attributes.index.tolist()


def _given_keys(job: Job, frames: list[pd.DataFrame | None]) -> dict[str, pd.Series]:
    """By key column: its values as they were given, indexed by the text that they were read as."""
    found, tables = {}, [numbered(frame) for frame in frames if frame is not None]
    for name in job.columns.series:
        columns = [
            table[header].drop_duplicates()
            for table in tables
            if (header := find_column(table.columns, name))
        ]
        if not columns:  # the wide layout has its series in the header
            columns = [pd.Series(tables[0].columns)]
        given = columns[0].set_axis(read_ids(columns[0]).astype(object))
        for column in columns[1:]:  # a series that is only planned
            planned = column.set_axis(read_ids(column).astype(object))
            if len(planned := planned[~planned.index.isin(given.index)]):
                given = pd.concat([given, planned])
        found[name] = given.set_axis(given.index.fillna(""))[~given.index.duplicated()]
    return found
