"""What a published run hands to the next, as versioned JSON."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationError

from forecasting_lib.drift.watch import Watch
from forecasting_lib.ensemble.config import STORED_BY_ALIAS, EnsembleConfig

STATE_FORMAT = 1


class Searched(BaseModel):
    """The latest search, and the data that it saw."""

    origin: datetime
    signature: str
    actuals: int
    series: int
    size: float  # the mean absolute actual
    doublings: int = 0  # searches in a row that kept the incumbent
    best: list[dict[str, Any]] = []


class State(BaseModel):
    model_config = STORED_BY_ALIAS

    format: int = STATE_FORMAT
    config: Annotated[EnsembleConfig | None, Field(alias="recipe")] = None
    searched: Searched | None = None
    drift_search: datetime | None = None  # the origin of the latest search during an alert
    watch: Watch = Watch()

    @classmethod
    def read(cls, stored: Any) -> Self:
        """State that another version wrote comes back empty, with a `format` that says so."""
        try:
            state = cls.model_validate(stored)
        except ValidationError:
            return cls(format=0)
        return state if state.format == STATE_FORMAT else cls(format=0)
