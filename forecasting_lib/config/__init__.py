"""The job file, as frozen and typed objects. Nothing heavy is imported, because DAG parsing reads these."""

from forecasting_lib.config.job import Job, checked, load_jobs
from forecasting_lib.config.model import Settings
from forecasting_lib.config.source import Columns, Source

__all__ = ["Columns", "Job", "Settings", "Source", "checked", "load_jobs"]
