"""Where a job's data comes from, and what it must satisfy."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from forecasting_lib.config.section import Section, Several

Acceptable = Literal[
    "stale",
    "missing_series",
    "unit_change",
    "one_off",
    "missing_covariates",
    "history_change",
    "forecast_jump",
]


class Source(Section):
    path: str | None = Field(default=None, repr=False)
    url: str | None = Field(default=None, repr=False)
    conn_id: str | None = Field(default=None, pattern=r"^[^@=;]+$")
    table: str | None = None
    query: str | None = None
    lookback: PositiveInt = 14
    sheet: str | None = None
    header_row: PositiveInt | None = None
    skip_rows: Several[PositiveInt] = ()
    encoding: str | None = None
    separator: str | None = Field(default=None, min_length=1, max_length=1)
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    week_numbers: Literal["iso", "jan1", "epi", "retail"] | None = None
    missing_marks: Several[str] = ()
    real_values: Several[float] = ()
    layout: Literal["long", "wide"] = "long"
    aggregate: Literal["sum", "mean", "last"] | None = None
    overlap: Literal["add", "replace"] | None = None
    absent: Literal["zero", "missing"] | None = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if [self.path, self.url, self.conn_id].count(None) != 2:
            raise ValueError("give exactly one of path, url and conn_id")
        if [self.table, self.query].count(None) != (2 if self.path else 1):
            raise ValueError("give one of table and query with url or conn_id, and neither with path")
        return self

    @model_validator(mode="after")
    def _validate_row_numbers(self) -> Self:
        if not self.path and (self.header_row or self.skip_rows):
            raise ValueError("header_row and skip_rows apply only to files, given by path")
        if self.header_row in self.skip_rows:
            raise ValueError(f"header_row ({self.header_row}) must not be in skip_rows")
        return self


class Columns(Section):
    time: Several[str] = Field(min_length=1, max_length=5)
    target: str
    series: Several[str] = ()
    known_future: Several[str] = ()
    past: Several[str] = ()
    static: Several[str] = ()
    known_at: str | None = None
    available: str | None = None

    @property
    def covariates(self) -> tuple[str, ...]:
        """The columns that are read besides the keys, the time and the target."""
        return (*self.known_future, *self.past, *self.static, *filter(None, [self.available]))

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        names = [*self.time, self.target, *self.series, *self.covariates, self.known_at]
        for name in filter(None, names):
            if names.count(name) > 1:
                raise ValueError(f"the column {name!r} is listed twice")
        return self


class Exclusion(Section):
    """Actuals that are not demand. Both ends are included; without `to`, it is the one period."""

    first: str = Field(alias="from")
    last: str | None = Field(default=None, alias="to")
    where: dict[str, Several[str]] = Field(default_factory=dict)

    @field_validator("first", "last", mode="before")
    @classmethod
    def _iso_time(cls, time: Any) -> Any:
        try:
            return time and datetime.fromisoformat(str(time)) and str(time)
        except ValueError:
            raise ValueError(f"{time!r} is not a time such as 2026-03-31 or 2026-03-31T14:00") from None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.last and datetime.fromisoformat(self.last).date() < datetime.fromisoformat(self.first).date():
            raise ValueError(f"to ({self.last}) is before from ({self.first})")
        return self


class Expectation(Section):
    expect: str
    args: dict[str, Any] = Field(default_factory=dict)
    severity: Literal["error", "warning"] = "error"


class Validation(Section):
    accept: Several[Acceptable] = ()
    expectations: tuple[Expectation, ...] = ()
