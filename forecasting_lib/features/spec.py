"""What is settled once for a fit, from the data up to its origin, so that all its rows mean the same."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from forecasting_lib.config import Settings
from forecasting_lib.errors import DataError
from forecasting_lib.features.seasons import autocorrelation, find_lags, find_season
from forecasting_lib.features.transforms import Log, SquareRoot, Transform
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY

# Of a text covariate, only this many of the commonest labels become features.
_MOST_LABELS = 8
# A flag that is set in less than this share of periods is an event.
_RARE = 0.2
# The series that covariates are described from.
_SAMPLE = 500
# With more than this share of negative values, the target is not transformed.
NEGATIVE_SHARE = 0.01
# A covariate's value means closed if the chance of its zeros would otherwise be below e to the minus this.
_CLOSED_EVIDENCE = 10
# Its periods may average this share of a series' other periods, so that one stray sale does not reopen them all.
_STRAY_SHARE = 0.01
# Counts are recognised from this many recent periods, if they hold at least this many actuals.
COUNT_WINDOW = 200
_FEWEST_COUNTS = 30


class Covariate(NamedTuple):
    """A numeric covariate, or whether a text one has a certain label."""

    column: str
    label: str | None = None
    event: bool = False  # a flag that is rarely set, such as a holiday or a promotion
    mean: float = 0.0
    spread: float = 1.0
    revised: bool = False  # whether it has versions, by `known_at`
    usual: tuple[float, ...] = (0.0, 1.0)  # the range of nine in ten of its values

    @property
    def name(self) -> str:
        return self.column if self.label is None else f"{self.column}={self.label}"

    def read(self, panel: Panel) -> np.ndarray:
        """Series × periods, standardised."""
        return self.encode((panel.known | panel.past)[self.column], panel)

    def encode(self, values: np.ndarray, panel: Panel) -> np.ndarray:
        """Standardise some values of the panel's column."""
        if self.label is not None:
            labels = panel.labels.get(self.column, [])
            values = values == (labels.index(self.label) if self.label in labels else -1)
        return ((values - self.mean) / self.spread).astype(np.float32)


@dataclass(frozen=True)
class FeatureSpec:
    season: int
    long_season: int
    has_last_year: bool  # so that a date can be compared with the same occasion then
    lags: tuple[int, ...]
    transform: Transform
    holidays: str | None
    known: tuple[Covariate, ...]
    past: tuple[Covariate, ...]
    closed: tuple[tuple[Covariate, float], ...]  # covariate values that have always meant zero
    categories: dict[str, np.ndarray]  # of text attributes, sorted
    # Without that, every target lies beyond the days of the year that were seen. Trees would send them all to the
    # leaf of the latest days, which is split off just when it holds a rare large value, and the mean runs high.
    spans_a_year: bool = True
    resolution: float = 0.0  # the usual smallest difference between a series' values, such as 1 for counts

    @classmethod
    def fit(cls, panel: Panel, settings: Settings) -> Self:
        options, correlation = settings.model, autocorrelation(panel)
        season = options.season or find_season(correlation, panel.periods.seasons)
        long_season = panel.periods.seasons[1]
        sample = panel.sample(_SAMPLE)
        if options.transform == "log":
            require_positive(panel)
        # A root tames seasons and noise that grow with the level, but makes no sense across zero.
        signed = (panel.values < 0).sum() > NEGATIVE_SHARE * panel.counts.sum()
        known = _covariates(sample, panel.known)
        closing = known if settings.preprocessing.closures == "auto" else ()
        return cls(
            season=season,
            long_season=long_season if season < long_season < panel.length else 0,
            has_last_year=panel.periods.length < 1.5 * DAY and panel.origin - panel.times[0] > 365 * DAY,
            lags=options.lags or find_lags(correlation, season),
            transform={"log": Log, "none": Transform, "auto": Transform if signed else SquareRoot}[
                options.transform
            ](),
            holidays=settings.holiday_place,
            known=known,
            past=_covariates(sample, panel.past),
            closed=tuple(pair for covariate in closing for pair in _closed_values(panel, sample, covariate)),
            categories={
                str(name): np.sort(np.asarray(column.dropna().unique(), object))
                for name, column in panel.attributes.items()
                if not pd.api.types.is_numeric_dtype(column)
            },
            spans_a_year=panel.origin - panel.times[0] > 365 * DAY,
            resolution=_resolution(panel.values[:, -COUNT_WINDOW:]),
        )

    def is_closed(self, panel: Panel) -> np.ndarray:
        """Series × times, the horizon included."""
        closed = (
            np.zeros((len(panel.ids), len(panel.times)), bool)
            if panel.closed is None
            else panel.closed.copy()
        )
        for covariate, value in self.closed:
            closed |= covariate.read(panel) == value
        return closed


def _resolution(values: np.ndarray) -> float:
    gaps = np.diff(np.sort(values), prepend=0)
    smallest = np.where(gaps > 0, gaps, np.inf).min(axis=1)
    if not np.isfinite(smallest).any() or np.isfinite(values).sum() < _FEWEST_COUNTS:
        return 0.0
    return float(np.quantile(smallest[np.isfinite(smallest)], 0.5, method="lower"))


def require_positive(panel: Panel) -> None:
    for series, time in np.argwhere(panel.values <= 0)[:1]:
        raise DataError(
            f"model.transform is log, which needs values above 0, but series {panel.ids[series]!r} has "
            f"{panel.values[series, time]:g} at {panel.periods.text(panel.times[time])}."
        )


def _covariates(sample: Panel, columns: dict[str, np.ndarray]) -> tuple[Covariate, ...]:
    covariates = []
    for column in columns:
        values = (sample.known | sample.past)[column][:, : sample.length]
        values = values[np.isfinite(values)]
        if column in sample.labels:
            counts = np.bincount(values.astype(int))
            commonest = np.argsort(-counts, kind="stable")[: min(_MOST_LABELS, np.count_nonzero(counts))]
            # An empty cell is a label of its own. Otherwise the commonest label is what the others differ from.
            complete = values.size > 0.9 * np.isfinite(sample.values).sum()
            for code in commonest[int(complete) :]:
                rare = counts[code] < _RARE * sample.counts.sum()
                covariates.append(Covariate(column, sample.labels[column][code], event=bool(rare)))
        elif values.size and np.isin(values, (0, 1)).all():
            covariates.append(Covariate(column, event=bool(values.sum() < _RARE * sample.counts.sum())))
        elif values.size:
            mean, spread = float(values.mean(dtype="f8")), float(values.std(dtype="f8")) or 1
            usual = tuple(np.quantile(values, [0.05, 0.95]).tolist())
            covariates.append(Covariate(column, mean=mean, spread=spread, usual=usual))
    return tuple(each._replace(revised=each.column in sample.revisions) for each in covariates)


def _closed_values(panel: Panel, sample: Panel, covariate: Covariate) -> list[tuple[Covariate, float]]:
    """The values of a covariate that came with zeros, far too often for chance."""
    values, zero = covariate.read(sample)[:, : sample.length], sample.values == 0
    candidates = np.unique(values[zero & np.isfinite(values)])
    found = []
    for value in candidates if len(candidates) <= 2 * _MOST_LABELS else ():
        marked = (values == value) & np.isfinite(sample.values)
        if not _is_negligible(sample.values, marked):
            continue
        others = sample.counts - marked.sum(axis=1)
        chance = ((zero & ~marked).sum(axis=1) + 1) / (others + 2)
        evidence = -(marked.sum(axis=1) * np.log(chance))[others > 0].sum()
        if evidence > _CLOSED_EVIDENCE and _is_negligible(
            panel.values, covariate.read(panel)[:, : panel.length] == value
        ):
            found.append((covariate, float(value)))
    return found


def _is_negligible(values: np.ndarray, marked: np.ndarray) -> bool:
    """Whether each series' marked values are 0, but for stray sales that are tiny beside its other values."""
    sizes = np.nan_to_num(abs(values))
    marked_means, other_means = (
        (sizes * part).sum(axis=1) / part.sum(axis=1).clip(1) for part in (marked, ~marked)
    )
    return bool((marked_means <= _STRAY_SHARE * other_means).all())
