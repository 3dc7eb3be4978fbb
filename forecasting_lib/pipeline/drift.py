"""The step that joins the shards' scores, and judges drift by them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from forecasting_lib.drift import inputs
from forecasting_lib.drift.metric import Metric, informing
from forecasting_lib.drift.watch import Watch, series_drift
from forecasting_lib.drift.window import Window
from forecasting_lib.ensemble.calibration import recalibrated
from forecasting_lib.evaluation.published import cell_sums
from forecasting_lib.evaluation.scores import accuracy_rows, in_words, naive_season, scores
from forecasting_lib.features.calendar import Calendar
from forecasting_lib.features.spec import FeatureSpec
from forecasting_lib.panel import Panel
from forecasting_lib.periods import DAY
from forecasting_lib.pipeline.run import Run, step
from forecasting_lib.pipeline.scoring import Scored, Summary, summaries
from forecasting_lib.pipeline.state import State
from forecasting_lib.store import actuals
from forecasting_lib.validation.findings import format_warnings, merge_findings
from forecasting_lib.validation.renamed_series import check_renamed_series

_WORST = 20
# Where the statistics that never page begin to warn.
_DRIFTING_SHARE, _OUT_OF_RANGE_SHARE, _OUTSIDE_SHARE, _OVER_NAIVE = 0.02, 0.5, 0.55, 1.5
_FEWEST_POINTS = 20  # for a share or a ratio to mean something


@dataclass
class Drift:
    state: State  # the previous run's, brought up to date with the new actuals
    metrics: list[Metric]
    by_series: pd.DataFrame
    accuracy: pd.DataFrame = field(default_factory=pd.DataFrame)
    sums: pd.DataFrame | None = None  # for the cache of the pages' figures
    worst: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Census:
    """Of all the job's series."""

    series: pd.DataFrame  # as `actuals.described`
    states: np.ndarray
    checksums: pd.Series
    actuals: int  # that the model sees

    @classmethod
    def of(cls, parts: list[Summary]) -> Census:
        series = pd.concat([part.series for part in parts])
        order, states = series.index.argsort(), np.concatenate([part.states for part in parts])
        checksums = actuals.added_up([part.checksums for part in parts])
        return cls(series.iloc[order], states[order], checksums, sum(part.actuals for part in parts))


def near_events(panel: Panel, spec: FeatureSpec) -> np.ndarray:
    """By period: a holiday, or a rare event in most series, falls within a day of it."""
    marked = np.zeros(len(panel.times), bool)
    for signal in spec.known:
        marked |= signal.event and (signal.read(panel.sample(200)) > 0).mean(axis=0) > 0.5
    if spec.holidays and panel.periods.length < 1.5 * DAY:
        marked |= np.asarray(Calendar.of(panel, spec.holidays).holidays) > 0
    days = panel.periods.local(panel.times).normalize()
    return days.isin(days[marked].append([days[marked] - DAY, days[marked] + DAY]))


def _series_rows(ids: pd.Index, metric: str, values: np.ndarray, limit: float) -> pd.DataFrame:
    status = np.where(values > limit, "warn", "ok")
    return pd.DataFrame(
        {"series_id": ids, "metric": metric, "value": values, "threshold": limit, "status": status}
    )


def _add_watched(drift: Drift, window: Window, sums: pd.DataFrame) -> None:
    watch, found = drift.state.watch.observed(window)
    drift.state = drift.state.model_copy(update={"watch": watch})
    if (overall := scores(sums).iloc[0]).points >= _FEWEST_POINTS:
        found.append(informing("outside_band", 1 - overall.coverage, _OUTSIDE_SHARE))
        if np.isfinite(overall.skill):
            found.append(informing("error_over_naive", 1 - overall.skill, _OVER_NAIVE))
    strength, limit = series_drift(window)
    if len(strength) > 1:
        found.append(informing("drifting_series", (strength.abs() > limit).mean(), _DRIFTING_SHARE))
    drift.metrics += found
    drift.by_series = pd.concat(
        [drift.by_series, _series_rows(strength.index, "drift_score", strength.abs().to_numpy(), limit)]
    )
    drift.worst = [
        {"series_id": name, "score": strength[name], "drifting": bool(size > limit)}
        for name, size in strength.abs().nlargest(_WORST).items()
    ]


def _window(parts: list[Scored], sample: Panel, ignored: np.ndarray) -> Window:
    recent = [part.recent for part in parts]
    attributes, values = (
        pd.concat([one.attributes for one in recent]),
        np.vstack([one.values for one in recent]),
    )
    panel = replace(recent[0], attributes=attributes, values=values)
    starts, cut = np.cumsum([0, *(len(one.ids) for one in recent)]), sample.length - panel.length
    rows = pd.concat(
        part.watched.assign(series=part.watched.series + start, target_time=part.watched.target_time - cut)
        for part, start in zip(parts, starts, strict=False)
    )
    return Window.of(panel, rows, ignored[cut:], sample)


def _add_accuracy(run: Run, drift: Drift, parts: list[Scored], checksums: pd.Series) -> str:
    """Of the periods that are new since the last run. Returns a sentence on them."""
    panel, new = run.files.get("panel"), pd.concat([part.new for part in parts])
    if new.empty:
        return "No earlier forecast has a new actual to be scored against."
    new = new.groupby(["target_time", "step"]).sum().reset_index()
    found = [scores(new), scores(new, "step").reset_index(), *(part.by_series for part in parts)]
    drift.accuracy = pd.concat(map(accuracy_rows, found)).astype({"step": "Int64"})
    if all(part.run_ids.equals(parts[0].run_ids) for part in parts):  # or another run published meanwhile
        season = naive_season(run.job, panel.periods)
        drift.sums = cell_sums(new, season, checksums.tail(panel.length), parts[0].run_ids)
    if drift.state.config:
        drift.state = drift.state.model_copy(update={"config": recalibrated(drift.state.config, new)})
    first, last = (panel.periods.shown(panel.times[place]) for place in new.target_time.iloc[[0, -1]])
    span = first if first == last else f"{first} to {last}"
    return f"{new.points.sum():,} earlier forecasts scored. For {span}, {in_words(found[0].iloc[0])}."


def _add_findings(run: Run, parts: list[Summary]) -> str:
    """Those of all series, in place of the sample's. Returns their warnings."""
    spans, is_first_run = (
        pd.concat([part.life_spans for part in parts]),
        not run.files.get("sample")[0].accepted,
    )
    renamed = check_renamed_series(
        spans.sort_index(), run.job, run.files.get("panel"), is_first_run=is_first_run
    )
    found = [
        *merge_findings(one for part in parts for one in part.findings),
        renamed,
    ]
    others = [one for one in run.files.get("findings") if one.check not in {each.check for each in found}]
    run.files.put("findings", [*others, *found])
    return format_warnings(found)


@step
def measure_drift(run: Run) -> str:
    sample, shards = run.files.get("panel").without_excluded(), list(summaries(run))
    census, parts = Census.of(shards), [shard.scored for shard in shards]
    with run.store.reading() as session:
        last = session.first(run.earlier(session, "state"))
    spec = FeatureSpec.fit(sample.tail(run.job.model.window), run.job)
    ids = pd.Index(pd.concat([part.recent.ids.to_series() for part in parts]))
    outside = np.concatenate([part.out_of_range for part in parts])
    drift = Drift(
        State.read(last.state) if last else State(),
        [
            *inputs.input_drift(sample, spec.season),
            informing("out_of_range", outside.mean(), _OUT_OF_RANGE_SHARE),
        ],
        _series_rows(ids, "out_of_range", outside, _OUT_OF_RANGE_SHARE),
    )
    if all(part.watched.empty for part in parts):
        drift.state = drift.state.model_copy(update={"watch": Watch()})
    else:
        window = _window(parts, sample, near_events(sample, spec))
        _add_watched(drift, window, pd.concat([part.watched_sums for part in parts]))
    summary, watch = _add_accuracy(run, drift, parts, census.checksums), drift.state.watch
    run.files.put("drift", drift)
    run.files.put("census", census)
    alert = f"Drift alert: {watch.describe(sample.periods)}" if watch.alerting else "No drift alert."
    return f"{summary} {alert}{_add_findings(run, shards) if run.ticket.sampled else ''}"
