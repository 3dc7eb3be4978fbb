"""The check `history_change` on real data, exported day after day.

python -m benchmarks.deliveries DATA_DIRECTORY

Each delivery has a new period and two corrections. Before it comes, a copy that is cut off at a random byte is tried.
"""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.panels import panel_job
from benchmarks.sets import DataSet, load_sets
from benchmarks.timing import header, row
from forecasting_lib.config import Job
from forecasting_lib.errors import DataError
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.history.updating import update
from forecasting_lib.history.versions import History
from forecasting_lib.validation.history_changes import check_history_change

SERIES, PERIODS, DELIVERIES, WINDOW = 12, 400, 8, 14


def try_delivery(job: Job, before: History | None, text: str) -> History | None:
    """The history after this delivery; None if it is refused."""
    Path(job.source.path).write_text(text)
    try:
        history = update(job, before)
    except DataError:
        return None
    grid = PanelBuilder(job, history, history.end(job))
    if check_history_change(grid).blocks:
        return None
    history.manifest = history.manifest.passed(grid.origin)
    return history


def get_actuals(history: History) -> pd.Series:
    return (
        history.rows.dropna(subset="value")
        .astype({":unique_id": str})
        .set_index([":unique_id", "time"])
        .value
    )


def count_outcomes(
    data: DataSet, rolling: bool, order: str, summed: bool, rng: np.random.Generator
) -> np.ndarray:
    """Whole deliveries refused, and wrong; cut ones refused, and accepted with a loss."""
    ids, times = rng.permutation(data.wide.columns)[:SERIES], data.wide.index
    end = rng.integers(max(len(times) // 2, len(times) - 3 * PERIODS), len(times) - DELIVERIES)
    rows = data.rows[data.rows.unique_id.isin(ids) & (data.rows.ds >= times[max(end - PERIODS, 0)])]
    rows, counts = rows[["ds", "unique_id", "y"]].sort_values(order, kind="stable"), np.zeros(4, int)
    with TemporaryDirectory() as directory:
        source = {"path": "rows.csv", "aggregate": "sum" if summed else None}
        job = panel_job(directory, source=source, frequency=data.frequency)
        history = try_delivery(job, None, rows[rows.ds <= times[end]].to_csv(index=False))
        for now in range(end + 1, end + 1 + DELIVERIES):
            recent = rows.index[rows.ds.between(times[now - 5], times[now - 1])]
            rows.loc[rng.choice(recent, min(2, len(recent))), "y"] += 1
            text = rows[rows.ds.between(times[now - WINDOW if rolling else 0], times[now])].to_csv(
                index=False
            )
            if cut := try_delivery(job, history, text[: rng.integers(30, len(text) - 1)]):
                counts[3] += not get_actuals(history).index.isin(get_actuals(cut).index).all()
            counts[2] += cut is None
            whole = try_delivery(job, history, text)
            history = whole or history
            truth = rows[rows.ds <= times[now]].dropna().set_index(["unique_id", "ds"]).y
            counts[:2] += whole is None, not np.allclose(get_actuals(history).reindex(truth.index), truth)
    return counts


if __name__ == "__main__":
    header("set", "deliveries", "refused", "history wrong", "cut copies refused", "accepted, with a loss")
    for data in load_sets(Path(sys.argv[1])):
        rng, kinds = (
            np.random.default_rng(0),
            list(product([True, False], ["ds", "unique_id"], [False, True])),
        )
        row(
            [
                data.name,
                len(kinds) * DELIVERIES,
                *sum(count_outcomes(data, *kind, rng) for kind in kinds).tolist(),
            ]
        )
