"""An LSTM over a series' recent seasons. It needs the extra `neural`."""

import numpy as np
import torch
from torch import nn

from forecasting_lib.features.rows import Rows, rounded
from forecasting_lib.features.training import TrainingSet
from forecasting_lib.members.base import SEED, PriorWeight
from forecasting_lib.members.network import LEVELS, LevelNetwork, draw_batches

# The LSTM reads three seasons, within these numbers of periods. Its time grows in proportion.
_SEASONS = 3
_PERIODS = (16, 72)
_STATE = 32
_HIDDEN = 64
_MOST_BATCHES = 600
_LEARNING_RATE = 0.004
_WEIGHT_DECAY = 1.0
_INPUT_DROPOUT = 0.12
_LARGEST_INPUT = 5


class _Layers(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(2, _STATE, batch_first=True)
        self.head = nn.Sequential(
            nn.Dropout(_INPUT_DROPOUT),
            nn.Linear(_STATE + features, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, len(LEVELS)),
        )

    def forward(self, windows: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        return self.head(torch.cat([self.lstm(windows)[0][:, -1], features], dim=1))


class Lstm(LevelNetwork):
    """Its last state joins the level view's features, from which one more layer gives the quantiles."""

    prior_weight = PriorWeight(0.1, 0.2)

    def learn(
        self, training: TrainingSet, inputs: np.ndarray, target: np.ndarray, weights: np.ndarray
    ) -> None:
        torch.set_num_threads(1)  # threads would change the rounding, and gain little on layers this small
        windows, features = self._windows(training.rows), torch.from_numpy(inputs)
        actual, levels = torch.from_numpy(target)[:, None], torch.tensor(LEVELS, dtype=torch.float32)
        batches = torch.from_numpy(
            draw_batches(training, weights, _MOST_BATCHES, np.random.default_rng(SEED))
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(SEED)
            self.layers = _Layers(inputs.shape[1])
            self.layers.head[-1].bias.data = torch.quantile(actual, levels)
            optimizer = torch.optim.AdamW(
                self.layers.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY
            )
            schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
            for rows in batches:
                errors = actual[rows] - self.layers(windows[rows], features[rows])
                optimizer.zero_grad()
                torch.maximum(levels * errors, (levels - 1) * errors).mean().backward()
                optimizer.step()
                schedule.step()
        self.layers.eval()

    def quantiles(self, rows: Rows, inputs: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self.layers(self._windows(rows), torch.from_numpy(inputs)).numpy()

    def _windows(self, rows: Rows) -> torch.Tensor:
        """Rows × periods up to the origin × (the scaled actual, and whether there is one)."""
        table, closed = rows.table(self.linear.view), rows.spec.is_closed(rows.panel)
        times = rows.origin - np.arange(np.clip(_SEASONS * rows.spec.season, *_PERIODS))[::-1, None]
        cells = (rows.series, times.clip(0))
        scaled = table.scaled(np.where((times >= 0) & ~closed[cells], rows.panel.values[cells], np.nan)).T
        values = rounded(np.nan_to_num(scaled).clip(-_LARGEST_INPUT, _LARGEST_INPUT))
        return torch.from_numpy(np.stack([values, np.isfinite(scaled)], axis=2, dtype=np.float32))
