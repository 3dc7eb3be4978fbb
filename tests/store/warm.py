"""What a child process of the safety tests runs, with its slow imports done beforehand."""

import great_expectations  # noqa: F401

from forecasting_lib.pipeline.run import Ticket
from forecasting_lib.pipeline.runner import run_job


def run_and_tell(job, origin, step=None, reached=None):
    run_job(job, Ticket(as_of=origin, search="never"), lambda name, summary: name == step and reached.set())
