"""The accuracy of a job's published forecasts, as `forecast_vs_actual` has it at this moment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from forecasting_lib.config import Job
from forecasting_lib.drift.usual import periods_per_day
from forecasting_lib.evaluation.scores import SUMS, figures, naive_lag, naive_season
from forecasting_lib.periods import DAY, Periods
from forecasting_lib.store import bulk, runs
from forecasting_lib.store.database import Session, Store

_CELLS_IN_A_QUERY = 2000  # SQLite takes 32,766 parameters
_ROWS_RANKED = 100_000  # about a tenth of a second
_ROWS_CACHED = 10_000  # fewer are summed as quickly as the cache is read
_HORIZON_MARGIN = 4  # earlier runs may have had a longer horizon than the job has now
_KEY = ["origin", "target_time"]


class Ranking(NamedTuple):
    """The figures of the series with the largest errors, and the forecasts that they cover."""

    series: pd.DataFrame
    first: pd.Timestamp
    last: pd.Timestamp
    last_step: int | None  # if not every step could be covered


def _view_sums(view: sa.Table) -> list[Any]:
    return [sa.func.count().label("points"), *(sa.func.sum(view.c[name]).label(name) for name in SUMS[1:5])]


@dataclass(frozen=True)
class Accuracy:
    """Of the forecasts for the periods up to `until`, from every origin and at every step.

    A cell is the forecasts of all series from one origin for one period. Every figure is made from cells' sums.
    """

    job: Job
    session: Session
    periods: Periods
    until: pd.Timestamp

    def _first(self, intraday_days: int, days: int, longer_periods: int) -> pd.Timestamp:
        if self.periods.intraday:
            count = intraday_days * periods_per_day(self.periods)
        else:
            count = (
                round(days * DAY / self.periods.length) if self.periods.length < 1.5 * DAY else longer_periods
            )
        return self.periods.shift(self.until, 1 - count)

    @property
    def window_start(self) -> pd.Timestamp:
        """The first period of the headline figures."""
        return self._first(intraday_days=7, days=28, longer_periods=12)

    @property
    def chart_start(self) -> pd.Timestamp:
        return self._first(intraday_days=28, days=91, longer_periods=36)

    @cached_property
    def recent(self) -> pd.DataFrame:
        """The sums of the headline window's cells."""
        return self.sums(self.window_start)

    @cached_property
    def headline(self) -> pd.Series | None:
        """The figures, with the `first` and `last` period that they cover; None until a forecast has met its actual."""
        if (cells := self.recent).empty:
            return None
        found = figures(cells[list(SUMS)].sum().to_frame().T).astype(object).iloc[0]
        times = cells.target_time
        return pd.Series({**found, "first": times.min(), "last": times.max(), "periods": times.nunique()})

    def by_step(self) -> pd.DataFrame:
        return figures(self.recent.groupby("step")[list(SUMS)].sum())

    def by_date(self, cells: pd.DataFrame) -> pd.DataFrame:
        """By `target_date`, with `naive_wape`: in the same ratio to `wape` as on the rows that both can forecast."""
        dates = self.periods.local(pd.DatetimeIndex(cells.target_time)).normalize()
        found = figures(cells.groupby(dates)[list(SUMS)].sum())
        return found.assign(naive_wape=found.wape / (1 - found.skill))

    def worst_series(self, count: int) -> Ranking | None:
        """By total absolute error. A large job is ranked on as many of the newest periods as can be read quickly."""
        if (cells := self.recent).empty:
            return None
        rows_since = cells.groupby("target_time").points.sum()[::-1].cumsum()
        fitting = rows_since.index[rows_since <= _ROWS_RANKED]
        cells = cells[cells.target_time >= min(fitting, default=rows_since.index[0])]
        last_step = None if len(fitting) else int(cells.step.min())
        cells = cells[cells.step == last_step] if last_step else cells
        view, stored = self.session["forecast_vs_actual"], self.periods.stored
        first, last = cells.target_time.min(), cells.target_time.max()
        query = (
            self.session.select("forecast_vs_actual", "series_id")
            .add_columns(*_view_sums(view))
            .where(view.c.origin.in_([stored(origin) for origin in cells.origin.unique()]))
            .where(view.c.target_time.between(stored(first), stored(last)))
            .group_by(view.c.series_id)
            .order_by(sa.desc(sa.func.sum(view.c.absolute_error)), view.c.series_id)
        )
        sums = self.session.frame(query.limit(count)).set_index("series_id").reindex(columns=SUMS)
        share = sums.absolute_error / (cells.absolute_error.sum() or np.nan)
        return Ranking(figures(sums).assign(share=share), first, last, last_step)

    def sums(self, first: pd.Timestamp) -> pd.DataFrame:
        """The cells from `first` on that have met an actual."""
        cells = self.with_sums(self.cells(first))
        return cells[cells.points > 0]

    def with_sums(self, cells: pd.DataFrame, known: pd.DataFrame | None = None) -> pd.DataFrame:
        """The cache's sums, and those `known`, count only if a cell still has the run and actuals that were summed."""
        session, span = self.session, cells.target_time.tolist() or [self.until]
        query = session.select("actual_checksums", "time", "checksum")
        since = self.periods.stored(min([*span, *cells.naive_time.nsmallest(1)]))
        stored = bulk.fetch(session, query.where(session["actual_checksums"].c.time >= since))
        checksums = pd.Series(stored.checksum.to_numpy(np.int64), _times(stored.time))
        cells = cells.assign(digest=_digests(cells, checksums))
        query = session.select("error_sums", *_KEY, "digest", *SUMS)
        query = query.where(session["error_sums"].c.target_time >= self.periods.stored(min(span)))
        cache = _typed(bulk.fetch(session, query)).astype({"digest": np.int64}).assign(cached=True)
        if known is not None:
            cache = pd.concat([cache, known.assign(cached=False)]).drop_duplicates([*_KEY, "digest"])
        cached = cells.merge(cache, on=[*_KEY, "digest"])
        rest = cells[~pd.MultiIndex.from_frame(cells[_KEY]).isin(pd.MultiIndex.from_frame(cached[_KEY]))]
        summed = _typed(rest.merge(self._summed(rest), "left", on=_KEY)).assign(cached=False)
        return pd.concat([cached, summed]).sort_values(_KEY, ignore_index=True)

    def cells(self, first: pd.Timestamp) -> pd.DataFrame:
        """Each published origin with each period that it reaches, and where seasonal naive looks for it."""
        session, periods, season = self.session, self.periods, naive_season(self.job, self.periods)
        origin, forecasts = session["runs"].c.origin, session["forecasts"].c
        last_target = session.select("forecasts", "target_time").where(forecasts.origin == origin)
        reach = last_target.order_by(forecasts.target_time.desc()).limit(1).scalar_subquery()
        earliest = periods.shift(first, -_HORIZON_MARGIN * self.job.horizon)
        query = runs.published(session, "origin", "run_id", before=periods.stored(self.until))
        published = session.frame(
            query.add_columns(reach.label("reach")).where(origin >= periods.stored(earliest))
        )
        grid = periods.between(periods.shift(earliest, -season), self.until)
        places = grid.get_indexer(_times(published.origin))
        ends = grid.searchsorted(_times(published.reach), "right")
        targets = np.arange(grid.get_loc(first), len(grid))
        run, target = np.nonzero(
            (places[:, None] >= 0) & (places[:, None] < targets) & (targets < ends[:, None])
        )
        target = targets[target]
        step = target - places[run]
        return pd.DataFrame(
            {
                "origin": grid[places[run]],
                "target_time": grid[target],
                "step": step,
                "naive_time": grid[target - naive_lag(step, season)],
                "run_id": published.run_id.to_numpy()[run],
            }
        )

    def _summed(self, cells: pd.DataFrame) -> pd.DataFrame:
        session = self.session
        view, naive = session["forecast_vs_actual"], session["actuals"].alias("naive")
        rows: list[Any] = []
        for start in range(0, len(cells), _CELLS_IN_A_QUERY):
            names = [*_KEY, "naive_time"]
            times = cells[names].iloc[start : start + _CELLS_IN_A_QUERY].itertuples(index=False)
            wanted = sa.values(*(sa.column(name, view.c.origin.type) for name in names), name="wanted")
            keys = wanted.data([tuple(map(self.periods.stored, row)) for row in times]).cte("cells")
            joined = keys.join(
                view, (view.c.origin == keys.c.origin) & (view.c.target_time == keys.c.target_time)
            )
            joined = joined.outerjoin(
                naive,
                (naive.c.job == view.c.job)
                & (naive.c.series_id == view.c.series_id)
                & (naive.c.time == keys.c.naive_time),
            )
            query = sa.select(
                *keys.c[tuple(_KEY)],
                *_view_sums(view),
                sa.func.sum(sa.case((naive.c.value.is_not(None), view.c.absolute_error))),
                sa.func.sum(sa.func.abs(naive.c.value - view.c.actual)),
            )
            query = query.select_from(joined).where(view.c.job == session.job).group_by(*keys.c[tuple(_KEY)])
            rows += session.connection.execute(query).all()
        return _typed(pd.DataFrame(rows, columns=[*_KEY, *SUMS]))


def _digests(cells: pd.DataFrame, checksums: pd.Series) -> np.ndarray:
    parts = {
        name: checksums.reindex(cells[name], fill_value=0).to_numpy()
        for name in ("target_time", "naive_time")
    }
    parts["run_id"] = cells.run_id.to_numpy(object)
    return pd.util.hash_pandas_object(pd.DataFrame(parts), index=False).to_numpy().view(np.int64)


def cell_sums(sums: pd.DataFrame, season: int, checksums: pd.Series, run_ids: pd.Series) -> pd.DataFrame:
    """For the cache, from the sums by `target_time` and `step` that a run has anyway, which spares the view.

    Those times are positions in `checksums`, and `run_ids` are by origin.
    """
    sums = sums.astype(dict.fromkeys(SUMS, float))
    times, back = checksums.index, sums.target_time - naive_lag(sums.step.to_numpy(int), season)
    cells = sums.assign(
        origin=times[sums.target_time - sums.step],
        target_time=times[sums.target_time],
        naive_time=times[back.clip(lower=0)].where(back >= 0),
    )
    cells["run_id"] = cells.origin.map(run_ids)
    return cells[[*_KEY, *SUMS]].assign(digest=_digests(cells, checksums))


def refresh_cache(job: Job, store: Store, periods: Periods, known: pd.DataFrame | None) -> None:
    """Sum what a large job's page would otherwise have to. The figures are the same with or without this."""
    with store.reading() as session:
        if (newest := session.first(runs.published(session, "origin", "series"))) is None:
            return
        accuracy = Accuracy(job, session, periods, pd.Timestamp(newest.origin))
        cells = accuracy.cells(accuracy.chart_start)
        if len(cells) * newest.series < _ROWS_CACHED:
            return
        cells = accuracy.with_sums(cells, known)
    if cells.cached.all():
        return
    first = cells.target_time[~cells.cached].min()
    with store.writing() as session:
        time = session["error_sums"].c.target_time
        session.delete(
            "error_sums", (time >= periods.stored(first)) | (time < periods.stored(accuracy.chart_start))
        )
        fresh = cells.loc[cells.target_time >= first, [*_KEY, "digest", *SUMS]]
        bulk.insert(session, "error_sums", fresh, periods.intraday)


def _times(stored: pd.Series) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(pd.to_datetime(stored)).as_unit("us")


def _typed(sums: pd.DataFrame) -> pd.DataFrame:
    sums = sums.astype(dict.fromkeys(SUMS, float)).fillna(dict.fromkeys(SUMS, 0.0))
    return sums.assign(**{name: _times(sums[name]) for name in _KEY})


def window_in_words(headline: pd.Series, periods: Periods) -> str:
    first, last = (periods.shown(headline[name]) for name in ("first", "last"))
    return first if first == last else f"{first} to {last}"
