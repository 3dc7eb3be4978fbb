"""The job file."""

import csv
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import yaml
from croniter import CroniterBadDateError, croniter
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)

from forecasting_lib.config.model import RegionalHolidays, Settings
from forecasting_lib.config.section import Section, Several
from forecasting_lib.config.source import Columns, Exclusion, Source, Validation
from forecasting_lib.errors import ConfigError, suggestion

NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,119}$"


class Notifier(Section):
    kind: Literal["smtp", "slack", "webhook"]
    conn_id: str
    to: Several[str] = ()

    @model_validator(mode="after")
    def _mail_has_recipients(self) -> Self:
        if (self.kind == "smtp") != bool(self.to):
            raise ValueError("smtp needs `to`, and the other kinds do not take it")
        return self


class Alerts(Section):
    notify: Several[Notifier] = ()
    deadline_minutes: PositiveFloat = 120


class AirflowOptions(Section):
    queue: str | None = None
    pool: str | None = None
    retries: NonNegativeInt = 2
    retry_seconds: PositiveFloat = 120
    timeout_minutes: PositiveFloat = 120


class AssetSchedule(Section):
    assets: Several[str] = Field(min_length=1)  # by name or URI; the job runs once all have been updated


class Expand(Section):
    column: str
    values: Several[str] = Field(min_length=1)


class Job(Settings):
    name: str = Field(pattern=NAME)
    source: Source
    future_source: Source | None = None
    columns: Columns
    frequency: str | None = None
    weeks_dated_by: Literal["start", "end"] = "start"
    timezone: str = "UTC"
    data_delay_hours: NonNegativeFloat = 0
    exclude: Several[Exclusion] = ()
    references: dict[Annotated[str, Field(pattern=NAME)], Source] = Field(default_factory=dict)
    overrides: Source | None = None
    validation: Validation = Validation()
    store: str = Field(default="${FORECAST_STORE:-sqlite:///forecasts.db}", repr=False)
    store_schema: str | None = Field(default=None, pattern=r"^[a-z_][a-z0-9_]{0,62}$")
    readers: Several[str] = ()
    artifacts: str = Field(default="${FORECAST_ARTIFACTS:-forecasts.artifacts}", repr=False)
    retention_days: PositiveInt | None = None
    shards: int | None = Field(default=None, ge=1, le=256)
    schedule: str | AssetSchedule | None = "0 5 * * *"
    alerts: Alerts = Alerts()
    airflow: AirflowOptions = AirflowOptions()
    expand: Expand | None = None
    _file: Path | None = PrivateAttr(None)
    _store_as_written: str = PrivateAttr("")

    @property
    def file(self) -> Path | None:
        """Where the job was read from."""
        return self._file

    @property
    def store_as_written(self) -> str:
        """Before its variables were filled in."""
        return self._store_as_written

    @property
    def settings(self) -> Settings:
        """Without the places and their passwords, so that a saved model holds none."""
        return Settings(**{name: getattr(self, name) for name in Settings.model_fields})

    def connected(self, url_of: Callable[[str], str | None]) -> Self:
        """With a URL for each source that names a connection."""
        return self.with_sources(
            lambda source: (
                source.model_copy(update={"url": url_of(source.conn_id)}) if source.conn_id else source
            )
        )

    def with_sources(self, changed: Callable[[Source], Source]) -> Self:
        """With each of its sources, its references and its overrides changed in the same way."""
        single = {"source": self.source, "future_source": self.future_source, "overrides": self.overrides}
        references = {name: changed(source) for name, source in self.references.items()}
        return self.model_copy(
            update={name: source and changed(source) for name, source in single.items()}
            | {"references": references}
        )

    @field_validator("schedule")
    @classmethod
    def _cron(cls, schedule: str | AssetSchedule | None) -> str | AssetSchedule | None:
        if isinstance(schedule, AssetSchedule):
            return schedule
        if schedule and not croniter.is_valid(schedule):
            raise ValueError(f"{schedule!r} is not a cron expression such as '0 5 * * *'")
        try:
            if schedule:
                croniter(schedule).get_prev()
        except CroniterBadDateError:
            raise ValueError(f"{schedule!r} names a date that never comes") from None
        return schedule

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except KeyError, ValueError, OSError:
            raise ValueError(f"{name!r} is not a time zone name such as Europe/Madrid") from None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        attributes = (*self.columns.series, *self.columns.static)
        named = {
            "totals.groups": [name for group in self.totals.groups for name in group],
            "exclude.where": [name for entry in self.exclude for name in entry.where],
            "holidays.column": [self.holidays.column] if isinstance(self.holidays, RegionalHolidays) else [],
        }
        for key, names in named.items():
            for name in (name for name in names if name not in attributes):
                choices = suggestion(name, attributes)
                raise ValueError(f"{key}: {name!r} is not a series or static column. {choices}")
        for name in (name for name in self.model.monotone if name not in self.columns.known_future):
            choices = suggestion(name, self.columns.known_future)
            raise ValueError(f"model.monotone: {name!r} is not a known-future column. {choices}")
        if self.future_source and not self.columns.known_future:
            raise ValueError("future_source needs columns.known_future")
        if self.columns.known_at and not self.future_source:
            raise ValueError("columns.known_at is a column of future_source, which is not set")
        return self


def checked[Model: Section](model: type[Model], given: Any, where: str) -> Model:
    """Validate, and put all that is wrong on one line."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key, message = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
            shown = problem["type"] != "value_error" and isinstance(problem["input"], str | int | float)
            got = (
                f"; got {problem['input']!r}"
                if shown and not re.search("[=@]|:/", str(problem["input"]))
                else ""
            )
            problems.append(f"{key}: {message}{got}" if key else message)
        raise ConfigError(f"{where}: {' | '.join(problems)}") from None


def load_jobs(path: str | Path) -> list[Job]:
    """The job of a file, or one for each value that it expands over. Relative paths become absolute."""
    file = Path(path).resolve()
    try:
        # Every scalar is read as text and typed by its field, or `holidays: NO` would be false and 007 be 7.
        given = yaml.load(file.read_bytes(), _TextLoader)
    except OSError as error:
        raise ConfigError(f"Cannot read the job file {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else "it is not UTF-8 text"
        raise ConfigError(f"{file.name} is not valid YAML: {cause}.") from None
    written = checked(Job, given, file.name)
    job = _located(written, file.parent)
    job._file, job._store_as_written = file, written.store
    if not job.expand:
        return [job]
    names = {f"{job.name}.{re.sub(r'[^A-Za-z0-9_-]', '_', value)}": value for value in job.expand.values}
    if len(names) < len(job.expand.values):
        raise ConfigError(f"{file.name}: expand.values: two values give the same job name.")
    return [
        job.model_copy(update={"name": name, "expand": Expand(column=job.expand.column, values=(value,))})
        for name, value in names.items()
    ]


def parse_setting(text: str) -> tuple[str, Any]:
    """`source.missing_marks=[x, y]` as its dotted key and its value, which is text unless it is in brackets."""
    key, _, value = text.partition("=")
    if not value or not re.fullmatch(r"\w+(\.\w+)*", key):
        raise ConfigError(
            "--set takes KEY=VALUE, such as source.aggregate=mean or 'columns.series=[store, item]'."
        )
    is_list = value.startswith("[") and value.endswith("]")
    return key, next(csv.reader([value[1:-1]], skipinitialspace=True)) if is_list else value


def salvage(path: Path) -> tuple[str, Alerts]:
    """What can still be read of a broken job file: its name, and whom to tell."""
    name, alerts = re.sub(r"[^A-Za-z0-9_.-]", "_", path.stem), Alerts()
    with suppress(OSError):
        found = re.search(rb"^name: *[\"']?([\w.-]{1,120})", path.read_bytes(), re.M)
        name = found[1].decode() if found else name
    with suppress(OSError, yaml.YAMLError, ValueError, LookupError, TypeError):
        alerts = Alerts.model_validate(yaml.load(path.read_bytes(), _TextLoader)["alerts"])
    return name, alerts


class _TextLoader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML readers let the last of two equal keys win, silently."""
        keys = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in keys[:place]:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
        return super().construct_mapping(node, deep)

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def _located(job: Job, folder: Path) -> Job:
    def place(text: str) -> str:
        text = expanded(text)
        if text.startswith("sqlite:///"):
            return f"sqlite:///{folder / text.removeprefix('sqlite:///')}"
        return text

    def path(text: str) -> str:
        return text if "://" in (text := place(text)) else str(folder / Path(text).expanduser())

    def source(given: Source) -> Source:
        return given.model_copy(
            update={"path": given.path and path(given.path), "url": given.url and place(given.url)}
        )

    places = {"store": place(job.store), "artifacts": path(job.artifacts)}
    return job.with_sources(source).model_copy(update=places)


def expanded(text: str) -> str:
    """With the environment's value for each ${VARIABLE} or ${VARIABLE:-default}."""
    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", _variable, text)


def _variable(match: re.Match[str]) -> str:
    if (value := os.environ.get(match[1], match[2])) is None:
        raise ConfigError(f"The job file uses the environment variable {match[1]}, which is not set.")
    return value
