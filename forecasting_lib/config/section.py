"""What all parts of a job file have in common."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from forecasting_lib.errors import suggestion

# `series: store` means `series: [store]`.
type Several[Item] = Annotated[
    tuple[Item, ...],
    BeforeValidator(
        lambda given: given if isinstance(given, list | tuple) else [] if given is None else [given]
    ),
]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in keys:
                raise ValueError(f"unknown key {key!r}. {suggestion(str(key), keys)}")
        return {} if given is None else given
