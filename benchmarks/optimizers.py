"""The pipeline's search with each optimizer, on the real sets as they stood before their scored windows.

python -m benchmarks.optimizers DATA_FOLDER
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.accuracy import job_for
from benchmarks.sets import load_sets
from benchmarks.timing import header, row
from forecasting_lib.pipeline.comparison import compare
from forecasting_lib.pipeline.intake import check
from forecasting_lib.pipeline.run import Ticket

if __name__ == "__main__":
    gains = {}
    for data in load_sets(Path(sys.argv[1])):
        with TemporaryDirectory() as folder:
            job = job_for(data, folder)
            panel = check(job, Ticket(as_of=str(data.origins[0])))[0].panel
        losses = compare(panel, job, ["pso", "iso", "sabo", "ssa"]).scores
        gains[data.name] = (losses / losses.loc["weights only"] - 1).drop("weights only")
    held_out, searched = (
        pd.DataFrame({name: gain[loss] for name, gain in gains.items()}).T
        for loss in ("held-out loss", "CV loss")
    )
    header("held-out loss, over the default params'", *held_out)
    for name, changes in [
        *held_out.iterrows(),
        ("mean", held_out.mean()),
        ("mean, on the searched folds", searched.mean()),
    ]:
        row([name, *(f"{change:+.2%}" for change in changes)])
