"""Black-box optimizers over named axes. They know nothing of forests or time."""

from forecasting_lib.optimizers.base import Optimizer
from forecasting_lib.optimizers.pso import ParticleSwarm
from forecasting_lib.optimizers.space import Params, Space
from forecasting_lib.optimizers.stages import OPTIMIZERS, Stage, Trial, winners

__all__ = ["OPTIMIZERS", "Optimizer", "Params", "ParticleSwarm", "Space", "Stage", "Trial", "winners"]
