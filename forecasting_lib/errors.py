"""What can go wrong, sorted by what to do about it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class ForecastError(Exception):
    """A failure with a message meant for the user. Trying again will not help, except for `PassingFault`."""


class ConfigError(ForecastError, ValueError):
    """The job file or an option is wrong."""


class DataError(ForecastError, ValueError):
    """The data cannot be read, failed validation, or gave a forecast unfit to publish."""


class BadRequest(ConfigError, DataError):
    """A run was asked for an origin that cannot be one. That says nothing about the job."""


class ValidationFailedError(DataError):
    """Checks stopped a run. Each front door adds what to do, in its own words."""

    def __init__(self, message: str, checks: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.checks = checks


class PassingFault(ForecastError):
    """A source or the store could not be reached. Worth a retry."""


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest right name, or else all of them."""
    choices = list(choices)
    if nearest := get_close_matches(name, choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(choices)}."


def plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"
