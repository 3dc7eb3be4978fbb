"""The search for the forest's params and the members' weights, and the test of its winner against the incumbent."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from forecasting_lib.config import Settings
from forecasting_lib.cv import Fold, time_folds
from forecasting_lib.ensemble.calibration import calibrated, fit_factors
from forecasting_lib.ensemble.config import EnsembleConfig
from forecasting_lib.ensemble.holdout import Holdout
from forecasting_lib.ensemble.weights import default_config, fit_weights
from forecasting_lib.features.rows import FEATURES_VERSION, SHORTEST_HISTORY
from forecasting_lib.forest.shared import CACHE_BYTES
from forecasting_lib.members.forest import Forest
from forecasting_lib.optimizers import Params, Stage, Trial, winners
from forecasting_lib.optimizers.stages import Objective
from forecasting_lib.panel import Panel
from forecasting_lib.tuning.space import search_space, starting_params

# The latest fold is kept from the swarm. The coarse stage uses only the two before it.
FOLDS = 4
_COARSE_FOLDS = 2
# A fold's training rows in each stage, as a share of `model.rows`, and the fewest.
_COARSE_SHARE = 0.1
_FINE_SHARE = 0.3
_FEWEST_ROWS = 500
# More series than this would not change what a search finds.
_MOST_SERIES = 3000


def signature(panel: Panel, settings: Settings) -> str:
    """Changes when stored params no longer answer the question that they were found for."""
    question = (
        FEATURES_VERSION,
        panel.periods.frequency,
        [sorted(names) for names in (panel.attributes, panel.known, panel.past)],
        settings.model_dump(include={"horizon", "holidays", "quantiles", "totals"}),
        settings.model.model_dump(exclude={"trees", "retire_after", "monotone", "members"}),
        settings.search.model_dump(include={"loss", "bounds"}),
        *settings.model.members,
        *settings.preprocessing.model_dump(exclude_defaults=True),
    )
    return f"{zlib.crc32(repr(question).encode()):08x}"


def find_folds(panel: Panel) -> list[Fold]:
    """Return the folds that a search scores, oldest first."""
    shortest = SHORTEST_HISTORY + min(panel.horizon, 2 * SHORTEST_HISTORY)
    return time_folds(panel.length, panel.horizon, len(panel.ids), FOLDS, shortest)


def count_fold_rows(settings: Settings, share: float = _COARSE_SHARE) -> int:
    """Return the number of training rows of a fold that gets this `share` of `model.rows`."""
    return max(_FEWEST_ROWS, int(share * settings.model.rows))


class Verdict(NamedTuple):
    config: EnsembleConfig
    replaced: bool  # whether the winner's params took the incumbent's place
    note: str
    # On the latest fold, which the swarm never saw.
    incumbent_loss: float | None = None
    challenger_loss: float | None = None


@dataclass(frozen=True)
class Tuner:
    """Sees `whole` up to its origin, and of a very large panel only a sample of the series."""

    whole: Panel
    settings: Settings
    incumbent: Params | None = None
    _objectives: dict[str, Objective | None] = field(default_factory=dict, repr=False)

    @cached_property
    def panel(self) -> Panel:
        return self.whole.sample(_MOST_SERIES).tail(self.settings.model.window)

    @cached_property
    def start(self) -> Params:
        return starting_params(self.settings, self.incumbent)

    @cached_property
    def folds(self) -> list[Fold]:
        return find_folds(self.panel)

    @cached_property
    def searched(self) -> list[Holdout]:
        """The folds of the fine stage."""
        return self._holdouts(self.folds[:-1], _FINE_SHARE)

    @cached_property
    def latest(self) -> list[Holdout]:
        """The fold that judges the winner, or none."""
        return self._holdouts(self.folds[-1:], _FINE_SHARE)

    def _holdouts(self, folds: Sequence[Fold], share: float) -> list[Holdout]:
        size = count_fold_rows(self.settings, share)
        return list(filter(None, (Holdout.of(self.panel, fold, self.settings, size) for fold in folds)))

    @cached_property
    def provisional(self) -> EnsembleConfig:
        """The starting params, with the weights and the calibration that the fine stage's folds give them."""
        config = self._weighted(self.start, self.searched)
        return (
            config.model_copy(update={"calibration": fit_factors(config, self.searched)})
            if self.searched
            else config
        )

    def search_coarse(self, start: Sequence[Params], optimizer: str = "", seed: int = 0) -> list[Trial]:
        """Over the whole space, beginning with `start`."""
        stage = self._stage(optimizer or self.settings.search.optimizer[0], seed)
        objective = self.objective("coarse")
        return stage.run(objective, search_space(self.settings), start) if objective else []

    def search_fine(self, coarse: Sequence[Trial], optimizer: str = "", seed: int = 0) -> list[Trial]:
        """Around the coarse stage's winners."""
        stage = self._stage(optimizer or self.settings.search.optimizer[-1], seed)
        objective = self.objective("fine")
        return stage.refine(objective, search_space(self.settings), coarse) if objective else []

    def search_both_stages(self, optimizer: str = "", seed: int = 0) -> dict[str, list[Trial]]:
        """The trials by stage. `optimizer` is a name, or `coarse+fine` for a different one in each stage."""
        first, _, second = optimizer.partition("+")
        coarse = self.search_coarse([self.start], first, seed)
        return {"coarse": coarse, "fine": self.search_fine(coarse, second or first, seed)}

    def _stage(self, optimizer: str, seed: int) -> Stage:
        options = self.settings.search
        return Stage(optimizer, options.population, options.iterations, options.patience, seed)

    def objective(self, stage: str) -> Objective | None:
        """None if there is no fold to search on. Kept, so that searches which are compared share their forests."""
        if stage not in self._objectives:
            if stage == "coarse":
                holdouts = self._holdouts(self.folds[:-1][-_COARSE_FOLDS:], _COARSE_SHARE)
                losses = [self._forest_loss(held) for held in holdouts]
            else:
                losses = [self._ensemble_loss(held) for held in self.searched]
            self._objectives[stage] = (
                (lambda batch: np.array([[loss(params) for loss in losses] for params in batch]))
                if losses
                else None
            )
        return self._objectives[stage]

    def candidates(self, held: Holdout) -> Callable[[Params], np.ndarray]:
        """The forest's point prediction of a fold's rows, for any params."""
        forest = Forest(held.settings, self.start)
        return forest.candidates(held.training, held.rows, search_space(self.settings), CACHE_BYTES // FOLDS)

    def _forest_loss(self, held: Holdout) -> Callable[[Params], float]:
        """The cheap score: of the forest's point prediction alone."""
        predict = self.candidates(held)
        return lambda params: held.truth.loss(predict(params)[:, None], [0.5])

    def _ensemble_loss(self, held: Holdout) -> Callable[[Params], float]:
        """The score of the ensemble's quantiles, which a candidate moves as far as it moves the forest's share."""
        predict, config = self.candidates(held), self.provisional
        quantiles, at_start = held.published(config).quantiles, predict(self.start)
        share = config.weights.get("forest", 0.0)
        return lambda params: held.loss(quantiles + share * (predict(params) - at_start)[:, None])

    def conclude(self, fine: Sequence[Trial]) -> Verdict:
        """Choose between the incumbent and the search's winner. Then weigh and calibrate on all the folds."""
        params, challenger = self.start, next(iter(winners(fine, 1)), None)
        holder = "the incumbent" if self.incumbent else "the default params"
        replaced, losses = False, []
        if challenger is None or not self.latest:
            note = f"The history is too short to search, so the run uses {holder}."
        elif challenger == params:
            note = f"The search found nothing better than {holder}."
        else:
            latest = self.latest[0]
            rivals = (self.provisional.model_copy(update={"params": each}) for each in (params, challenger))
            losses = [latest.loss(latest.published(config).quantiles) for config in rivals]
            if replaced := losses[1] < losses[0]:
                params = challenger
            result = "replaced" if replaced else "did not beat"
            scores = f"{losses[1]:.4g} against {losses[0]:.4g}"
            note = f"The search's winner {result} {holder} on the latest dates ({scores})."
        holdouts = [*self.searched, *self.latest]
        if 1 < len(holdouts) < FOLDS:
            note += f" The history allows only {len(holdouts)} of {FOLDS} folds."
        config = self._weighted(params, holdouts)
        config = calibrated(config, holdouts) if holdouts else config
        if config.method == "seasonal_naive":
            note += " Nothing beat seasonal naive out of sample, so that is what is published."
        return Verdict(config, replaced, note, *losses)

    def _weighted(self, params: Params, holdouts: Sequence[Holdout]) -> EnsembleConfig:
        if not holdouts:
            return default_config(self.settings, params, int(self.panel.counts.sum()))
        weights, mean_weights = fit_weights(holdouts, params)
        return EnsembleConfig(params=params, weights=weights, mean_weights=mean_weights)
