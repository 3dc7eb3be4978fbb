"""The steps from features to a forecast."""

from collections import Counter
from dataclasses import dataclass

import joblib
import numpy as np
import pandas as pd

from forecasting_lib.drift.metric import informing
from forecasting_lib.ensemble.config import EnsembleConfig
from forecasting_lib.ensemble.forecast import METHODS
from forecasting_lib.ensemble.forecasting import predict_forecast
from forecasting_lib.ensemble.model import Features, Model
from forecasting_lib.ensemble.weights import default_config
from forecasting_lib.errors import ConfigError
from forecasting_lib.members import job_members
from forecasting_lib.members.forest import Forest
from forecasting_lib.optimizers import Params, Trial, winners
from forecasting_lib.panel import Panel
from forecasting_lib.pipeline import decision
from forecasting_lib.pipeline.planning import largest_explained
from forecasting_lib.pipeline.run import Run, step
from forecasting_lib.pipeline.shards import load_preprocessed_shard
from forecasting_lib.pipeline.state import Searched, State
from forecasting_lib.planning import fitted
from forecasting_lib.store import runs
from forecasting_lib.tuning.outlier_handling import choose_outlier_handling
from forecasting_lib.tuning.space import starting_params
from forecasting_lib.tuning.tuner import Tuner, Verdict, signature

_OUT_OF_BAG_GAP = 0.5


@dataclass
class Plan:
    """The decision, and what the branch that it chose made of it."""

    reason: str
    state: State
    pinned: EnsembleConfig | None = None
    trials: dict[str, list[Trial]] | None = None
    verdict: Verdict | None = None


def _size(panel: Panel, until: pd.Timestamp) -> float:
    values = panel.values[:, : panel.times.searchsorted(until, "right")]
    return float(np.nansum(abs(values)) / max(np.isfinite(values).sum(), 1))


def _select_panel(run: Run, limits_outliers: bool) -> Panel:
    return run.files.get("preprocessed").select_outlier_handling(limits_outliers).panel


@step
def build_features(run: Run) -> str:
    config = run.files.get("drift").state.config
    limits_outliers = config.limits_outliers if config else True
    features = Features.of(_select_panel(run, limits_outliers), run.job)
    run.files.put("features", (features, limits_outliers))
    if features.training is None:
        return "The history is too short to learn from, so each series gets a fallback."
    return f"{len(features.training.rows):,} training rows, with a season of {features.spec.season}."


@step
def decide(run: Run) -> str:
    job, panel, state = run.job, run.files.get("preprocessed").panel, run.files.get("drift").state
    with run.store.reading() as session:
        row = runs.job_row(session)
        # A pin is later knowledge to the origins up to its own.
        query = (
            row
            and row.pinned_origin
            and runs.published(session, origin=row.pinned_origin, before=run.stored_origin)
        )
        pin = None if query is None else session.first(query)
    pinned = pin and State.read(pin.state).config
    if pin and not pinned:
        raise ConfigError(
            "The pinned params were saved by another version. Release them with `forecast pin --release`."
        )
    census = run.files.get("census")
    now = decision.Situation(
        run.origin,
        panel.periods.length,
        signature(panel, job),
        census.actuals,
        len(census.series),
        _size(panel, pd.Timestamp(state.searched.origin)) if state.searched else 0.0,
        panel.periods.text(pin.origin) if pin else None,
    )
    run.ticket.decision, reason = decision.decide(state, now, run.ticket.search, job.search)
    run.files.put("decision", Plan(reason, state, pinned))
    return f"{run.ticket.decision}: {reason}"


@step
def reuse_params(run: Run) -> str:
    plan: Plan = run.files.get("decision")
    config = plan.state.config or default_config(
        run.job, starting_params(run.job), int(run.files.get("preprocessed").panel.counts.sum())
    )
    if plan.pinned and (plan.pinned.params, plan.pinned.weights) != (config.params, config.weights):
        config = plan.pinned
    if lacking := sorted({*config.members} - {*job_members(run.job)}):
        raise ConfigError(
            f"The weights to be reused need {lacking[0]}, which model.members no longer has. Put it back, or let "
            "the job search: release its pin, if it has one."
        )
    note = " Nothing beat seasonal naive at the last search, so that is what is published." * (
        config.method == "seasonal_naive"
    )
    run.files.put("plan", Plan(plan.reason + note, plan.state.model_copy(update={"config": config})))
    return f"Params: {config.params}.{note}"


def _incumbent(state: State) -> Params | None:
    return state.config.params if state.config and state.searched else None


def _summary(trials: list[Trial]) -> str:
    distinct = len({repr(trial.params) for trial in trials})
    best = min((trial.loss for trial in trials), default=None)
    return (
        f"{len(trials)} trials of {distinct} candidates; the best loss is {best:.4g}."
        if trials
        else "No fold to search on."
    )


@step
def coarse_search(run: Run) -> str:
    state = run.files.get("decision").state
    start = [starting_params(run.job, _incumbent(state)), *(state.searched.best if state.searched else ())]
    limits_outliers = choose_outlier_handling(run.files.get("preprocessed"), run.job)
    trials = Tuner(_select_panel(run, limits_outliers), run.job).search_coarse(start)
    run.files.put("coarse", (trials, limits_outliers))
    return _summary(trials)


@step
def fine_search(run: Run) -> str:
    plan, (coarse, limits_outliers) = run.files.get("decision"), run.files.get("coarse")
    panel = _select_panel(run, limits_outliers)
    tuner, before = Tuner(panel, run.job, _incumbent(plan.state)), plan.state
    fine = tuner.search_fine(coarse)
    verdict = tuner.conclude(fine)
    if not limits_outliers:
        verdict = verdict._replace(
            config=verdict.config.model_copy(update={"limits_outliers": False}),
            note=f"{verdict.note} Outlier handling is off, since it raised the loss on the folds.",
        )
    current = signature(panel, run.job)
    confirmed = fine and not verdict.replaced and before.searched and before.searched.signature == current
    searched = Searched(
        origin=run.origin,
        signature=current,
        actuals=run.files.get("census").actuals,
        series=len(run.files.get("census").series),
        size=_size(run.files.get("preprocessed").panel, run.origin),
        doublings=before.searched.doublings + 1 if confirmed else 0,
        best=winners(fine, 3),
    )
    drift_search = run.origin if before.watch.alerting else before.drift_search
    state = State(config=verdict.config, searched=searched, drift_search=drift_search, watch=before.watch)
    run.files.put(
        "plan", Plan(f"{plan.reason} {verdict.note}", state, None, {"coarse": coarse, "fine": fine}, verdict)
    )
    return f"{_summary(fine)} {verdict.note} Params: {verdict.config.params}."


@step
def retrain(run: Run) -> str:
    config = run.files.get("plan").state.config
    features, limits_outliers = run.files.get("features")
    if limits_outliers != config.limits_outliers:
        features = Features.of(_select_panel(run, config.limits_outliers), run.job)
    model = Model.fit(features, config, run.job.settings)
    forest, gaps = model.members.get("forest"), []
    if isinstance(forest, Forest) and config.expected.error:
        gaps.append(
            informing(
                "out_of_bag_gap", abs(forest.out_of_bag_error / config.expected.error - 1), _OUT_OF_BAG_GAP
            )
        )
    run.files.put("fit", (forest.importance if isinstance(forest, Forest) else {}, gaps))
    if not run.history:  # a backtest is asked nothing afterwards
        with run.files.saving("models", run.origin) as file:
            joblib.dump(model, file)
    if not run.is_mapped:
        return _forecast_shards(run, model)
    run.files.put("model", model)
    return f"Fitted: {', '.join(model.members) or 'nothing, as the history is too short'}."


@step
def forecast_shard(run: Run) -> str:
    return _forecast_shards(run, run.files.get("model"))


def _forecast_shards(run: Run, model: Model) -> str:
    counts = Counter[str]()
    for number in run.own_shards:
        preprocessed = load_preprocessed_shard(run, number)
        forecast, explained = predict_forecast(model, preprocessed), pd.DataFrame()
        if not run.history:
            # A shard's inputs were saved when they were preprocessed.
            for folder, value in [("forecasts", forecast), *[("inputs", preprocessed)] * run.is_in_one_piece]:
                with run.files.saving(folder, run.origin, number) as file:
                    fitted.save(value, file)
            explained = largest_explained(fitted.Fitted(model, preprocessed, forecast))
        run.files.put(f"forecast-{number}", (forecast, explained), hold=run.ticket.shards == 1)
        methods = forecast.method.reshape(-1, run.job.horizon)
        counts.update({name: int((methods == code).any(axis=1).sum()) for code, name in enumerate(METHODS)})
        counts["retired"] += len(preprocessed.panel.ids.difference(forecast.attributes.index))
    listed = ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)
    return f"{run.job.horizon} steps ahead. Series by method: {listed or 'none'}."
