"""How a job is forecast. Every option has a default."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    FiniteFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from forecasting_lib.config.section import Section, Several

MAX_HORIZON = 10_000
Horizon = Annotated[int, Field(ge=1, le=MAX_HORIZON)]
Quantile = Annotated[float, Field(gt=0, lt=1)]
Share = Annotated[float, Field(gt=0, le=1)]
# Other YAML tools read `off` as false, and write it back so.
Switch = Annotated[
    Literal["auto", "off"], BeforeValidator(lambda value: "off" if value in (False, "false") else value)
]
OptimizerName = Literal["pso", "iso", "sabo", "ssa", "random", "grid"]
_MEMBER = r"lstm|chronos(:.+)?|(?!lstm:)[\w.]+:[\w.]+"


class ModelOptions(Section):
    season: PositiveInt | None = None
    lags: Several[PositiveInt] = ()
    transform: Literal["auto", "none", "log"] = "auto"
    window: Annotated[int, Field(ge=8)] | None = None
    half_life: PositiveFloat | None = None
    floor: FiniteFloat | None = None
    cap: FiniteFloat | None = None
    monotone: dict[str, Annotated[Literal[-1, 1], BeforeValidator(int)]] = Field(default_factory=dict)
    retire_after: PositiveInt | None = None
    rows: int = Field(default=100_000, ge=500, le=5_000_000)
    trees: int = Field(default=32, ge=1, le=2000)
    members: Several[Any] = ()  # besides the default ones

    @field_validator("members")
    @classmethod
    def _known_members(cls, members: tuple[Any, ...]) -> tuple[Any, ...]:
        """Only the form is checked here, since importing a member is too slow for DAG parsing."""
        for entry in members:
            if not (re.fullmatch(_MEMBER, entry) if isinstance(entry, str) else hasattr(entry, "predict")):
                raise ValueError(
                    f"{entry!r} is not lstm, chronos, chronos:MODEL, or a regressor's import path such as "
                    "sklearn.linear_model:Ridge"
                )
        return members

    @model_validator(mode="after")
    def _floor_below_cap(self) -> Self:
        if self.floor is not None and self.cap is not None and self.floor > self.cap:
            raise ValueError(f"floor ({self.floor}) is above cap ({self.cap})")
        return self


class Bounds(Section):
    max_depth: tuple[PositiveInt, PositiveInt] = (6, 30)
    min_samples_split: tuple[Annotated[int, Field(ge=2)], PositiveInt] = (10, 300)
    min_samples_leaf: tuple[PositiveInt, PositiveInt] = (4, 36)
    max_features: tuple[Share, Share] = (0.15, 0.4)

    @model_validator(mode="after")
    def _low_first(self) -> Self:
        for name, (low, high) in self:
            if low > high:
                raise ValueError(f"{name} must be [low, high]; got [{low}, {high}]")
        return self


class SearchOptions(Section):
    optimizer: Several[OptimizerName] = Field(default=("pso",), min_length=1, max_length=2)
    population: int = Field(default=10, ge=2, le=1000)
    iterations: int = Field(default=8, ge=1, le=1000)
    patience: PositiveInt | None = 4
    loss: Literal["scaled", "mse", "rmse", "mae", "mape"] = "scaled"
    bounds: Bounds = Bounds()
    max_age_days: PositiveInt | None = None
    cooldown_days: PositiveInt | None = None


class Preprocessing(Section):
    outliers: Switch = "auto"
    closures: Switch = "auto"


class Totals(Section):
    periods: Several[Horizon] = ()
    groups: Several[Several[str]] = ()
    # Left out of dumps, and so of a search's signature: a change to these needs no new search.
    calendar: Several[Literal["day", "week", "month", "quarter", "year"]] = Field(default=(), exclude=True)
    year_starts: int = Field(default=1, ge=1, le=12, exclude=True)


class RegionalHolidays(Section):
    column: str  # a series or static column that holds places, such as US-CA


class Settings(Section):
    """All that the model needs to know besides the data."""

    horizon: Horizon
    holidays: str | RegionalHolidays | None = None
    quantiles: Several[Quantile] = ()
    preprocessing: Preprocessing = Preprocessing()
    model: ModelOptions = ModelOptions()
    search: SearchOptions = SearchOptions()
    totals: Totals = Totals()
    threads: PositiveInt | None = None

    @property
    def levels(self) -> tuple[float, ...]:
        """Every published quantile, lowest first."""
        return tuple(sorted({0.1, 0.5, 0.9, *self.quantiles}))

    @property
    def holiday_place(self) -> str | None:
        """The one place whose holidays count for every series."""
        return self.holidays if isinstance(self.holidays, str) else None

    @property
    def n_jobs(self) -> int:
        return self.threads or -1

    @property
    def retire_after(self) -> int:
        """Periods without an actual after which a series is no longer forecast."""
        return self.model.retire_after or max(3 * self.horizon, 12)

    @model_validator(mode="after")
    def _totals_within_horizon(self) -> Self:
        if (longest := max(self.totals.periods, default=0)) > self.horizon:
            raise ValueError(f"totals.periods ({longest}) is beyond the horizon ({self.horizon})")
        return self
