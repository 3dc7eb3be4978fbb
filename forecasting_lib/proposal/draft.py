"""A job file in the making: its settings, a remark on each that was inferred, and questions where that is unsure."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from forecasting_lib.config import Job, checked

# Takes a question and its answers, of which the first is the likeliest, and gives the one chosen.
Ask = Callable[[str, Sequence[str]], str]

_OPTIONAL = {
    "timezone": ("Europe/Madrid", "of the data and the schedule; the default is UTC"),
    "holidays": ("ES", "a country, or a region such as US-CA"),
    "quantiles": ("[0.95]", "besides p10, p50 and p90"),
    "store": ("sqlite:///forecasts.db", "or a PostgreSQL URL, or an Airflow connection"),
    "schedule": ('"0 5 * * *"', "when Airflow runs it"),
}
_OTHERS_SHOWN = 6


@dataclass
class Proposal:
    """Keys are dotted, as in `source.aggregate`. `summary` says what the job gave when it was tried."""

    settings: dict[str, Any]
    ask: Ask | None = None
    remarks: dict[str, str] = field(default_factory=dict)
    summary: list[str] = field(default_factory=list)
    ways_to_combine: Sequence[str] = ("sum", "mean", "last")  # the target's rows, the likeliest first

    def infer(self, key: str, value: Any, remark: str = "") -> Any:
        """Set a key that is not set yet, and give its value. An empty value sets nothing."""
        if key not in self.settings and value:
            self.settings[key], self.remarks[key] = value, remark
        return self.settings.get(key)

    def choose(self, question: str, answers: Sequence[str]) -> tuple[str, str]:
        """The user's answer, or else the likeliest one with a remark that marks it."""
        if self.ask:
            return self.ask(question, answers), ""
        others = ", ".join(answers[1 : 1 + _OTHERS_SHOWN]) + ", …" * (len(answers) > 1 + _OTHERS_SHOWN)
        return answers[0], f"check this: {question}" + f" Or: {others}" * bool(others)

    def guess(self, key: str, question: str, answers: Sequence[str]) -> Any:
        return (
            self.settings[key] if key in self.settings else self.infer(key, *self.choose(question, answers))
        )

    def listed(self, key: str) -> list[str]:
        value = self.settings.get(key, [])
        return value if isinstance(value, list) else [value]

    @property
    def named_columns(self) -> list[str]:
        return [name for key in self.settings if key.startswith("columns.") for name in self.listed(key)]

    @property
    def nested(self) -> dict[str, Any]:
        job: dict[str, Any] = {"name": None, "source": {}, "columns": {}, "horizon": 1}
        for key, value in self.settings.items():
            *sections, last = key.split(".")
            place = job
            for section in sections:
                place = place.setdefault(section, {})
            place[last] = value
        return job

    @property
    def job(self) -> Job:
        return checked(Job, self.nested, "init")

    def text(self) -> str:
        def lines(section: dict[str, Any], path: str) -> list[str]:
            found = []
            for key, value in section.items():
                line = f"{'  ' * path.count('.')}{key}:" + (
                    "" if isinstance(value, dict) else f" {_yaml(value)}"
                )
                found.append(_with_remark(line, self.remarks.get(path + key, "")))
                found += lines(value, f"{path}{key}.") if isinstance(value, dict) else []
            return found

        optional = [
            _with_remark(f"# {key}: {example}", remark)
            for key, (example, remark) in _OPTIONAL.items()
            if key not in self.settings
        ]
        return "\n".join([*lines(self.nested, ""), *optional, ""])


def _with_remark(line: str, remark: str) -> str:
    return f"{line:<38} # {' '.join(remark.split())}" if remark else line


def _yaml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    plain = re.fullmatch(r"\w[\w./-]*", str(value)) and str(value).lower() != "null"
    return str(value) if plain else json.dumps(value, ensure_ascii=False)
