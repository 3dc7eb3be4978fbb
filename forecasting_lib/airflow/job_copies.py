"""A copy of each job in an Airflow Variable, for an API server that cannot see the job files, as with git bundles.

The copy has no source, and names the store only in a form that holds no password.
"""

import re
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from airflow.sdk import Variable

from forecasting_lib.config import Job
from forecasting_lib.config.job import expanded
from forecasting_lib.errors import ConfigError
from forecasting_lib.files import shown
from forecasting_lib.sql import CONNECTION_ID

_PLACES = ("path", "url", "conn_id", "table", "query")


def variable_of(name: str) -> str:
    return f"forecast_job.{name}"


def _without_sources(settings: Any) -> Any:
    if not isinstance(settings, dict):
        return settings
    if all(key in settings for key in _PLACES):
        return settings | dict.fromkeys(_PLACES) | {"path": "unknown"}
    return {key: _without_sources(value) for key, value in settings.items()}


def _harmless_store(job: Job) -> str:
    """The store as it is, or with its variables still to be filled in; '' if both would show a password."""
    for text in (job.store, job.store_as_written):
        with suppress(sa.exc.ArgumentError, ValueError):
            if (
                re.fullmatch(rf"{CONNECTION_ID}|\$\{{\w+\}}", text)
                or text == Job.model_fields["store"].default
            ):
                return text
            url = sa.make_url(text)
            if not url.query and (url.password or "${").startswith("${") and ":-" not in text:
                return text
    return ""


def publish_copy(job: Job) -> None:
    settings = _without_sources(job.model_dump(mode="json", by_alias=True, exclude={"alerts": {"notify"}}))
    settings |= {"store": _harmless_store(job), "artifacts": shown(job.artifacts)}
    if Variable.get(variable_of(job.name), default=None, deserialize_json=True) != settings:
        Variable.set(variable_of(job.name), settings, serialize_json=True)


def from_copy(settings: dict[str, Any] | None) -> Job:
    if settings is None:
        raise ConfigError("The API server cannot see the job file. The job's first run leaves a copy for it.")
    if not settings["store"]:
        raise ConfigError(
            "The API server cannot see the job file, and its `store` has a password in it. "
            "Make that an Airflow connection, or take the password from a ${VARIABLE}."
        )
    return Job.model_validate(settings | {"store": expanded(settings["store"])})
