"""What reading any column of cells needs. A column's index is its line in the file, and its name the header."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from forecasting_lib.errors import DataError, suggestion

_SHOWN = 5
_INVISIBLE = "[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"
_SPACES = "[ \t\r\n\u00a0\u2000-\u200a\u202f\u205f\u3000]+"


class Ambiguous(DataError):
    """The file can be read in two ways. Another file of the source may settle it."""


class MissingColumnError(DataError):
    """The table lacks a column that the job requires."""


@dataclass
class Conventions:
    """How a source writes things: settled by the first file that shows it, and then kept."""

    date_order: str | None = None
    decimal: str | None = None
    number_after_year: str | None = None  # in labels such as 202413: a week, a quarter or the next year
    week_numbers: str | None = None
    # In seconds, the step and the phase of the grid that readings are meant to be on; (0, 0) if there is none.
    slots: tuple[int, int] | None = None
    rounded: bool = False  # some times have been rounded to those slots
    is_text: dict[str, bool] = field(default_factory=dict)  # by covariate


@contextmanager
def naming(file: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise type(error)(f"{file}: {error}") from None


def plain_name(header: Any) -> str:
    """A header without the differences that people do not see: case, spacing and Unicode form."""
    return re.sub(
        r"[\s_-]+", "_", unicodedata.normalize("NFKC", str(header)).strip("\ufeff \t\xa0").casefold()
    )


def find_column(headers: Sequence[str], name: str) -> str | None:
    found = [header for header in headers if header == name] or [
        h for h in headers if plain_name(h) == plain_name(name)
    ]
    if len(found) > 1:
        raise DataError(f"has {len(found)} columns named {name!r}. Name one exactly, or rename the others.")
    return found[0] if found else None


def require_column(headers: Sequence[str], name: str) -> str:
    if (found := find_column(headers, name)) is None:
        raise MissingColumnError(f"has no column {name!r}. {suggestion(name, map(str, headers))}")
    return found


def distinct_text(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each cell's position among the distinct ones, and those as trimmed text. An empty cell is ''."""
    if cells.dtype == "category" and not cells.hasnans:
        positions, distinct = cells.cat.codes.to_numpy(), cells.cat.categories
        used = np.zeros(len(distinct), bool)
        used[positions] = True
        distinct = distinct.where(used)
    else:
        positions, distinct = pd.factorize(cells, use_na_sentinel=False)
    if not isinstance(distinct.dtype, pd.StringDtype):
        distinct = pd.Index([as_text(cell) for cell in distinct], dtype=str)
    return positions, pd.Series(distinct).fillna("").str.normalize("NFC").str.strip()


def as_text(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def read_labels(cells: pd.Series, *, fold_case: bool = False) -> pd.Categorical:
    positions, text = distinct_text(cells)
    labels = pd.Categorical((text.str.normalize("NFKC").str.lower() if fold_case else text).where(text != ""))
    return pd.Categorical.from_codes(labels.codes[positions], dtype=labels.dtype, validate=False)


def tidy_ids(ids: pd.Categorical) -> pd.Categorical:
    """Make ids one that differ only in invisible characters, or in the `.0` of a column that was exported as floats."""
    text = (
        ids.categories.astype(str)
        .str.replace(_INVISIBLE, "", regex=True)
        .str.replace(_SPACES, " ", regex=True)
    )
    text = text.str.strip(" \u200c\u200d").str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    if text.equals(ids.categories):
        return ids
    tidy = pd.Categorical(text.where(text != ""))
    return pd.Categorical.from_codes(np.append(tidy.codes, -1)[ids.codes], dtype=tidy.dtype, validate=False)


def read_ids(cells: pd.Series) -> pd.Categorical:
    return tidy_ids(read_labels(cells))


def refuse(cells: pd.Series, problem: str, advice: str = "", kind: type[DataError] = DataError) -> DataError:
    shown = ", ".join(f"line {line} ({str(cell)[:40]!r})" for line, cell in cells.head(_SHOWN).items())
    more = f" and {len(cells) - _SHOWN:,} more" if len(cells) > _SHOWN else ""
    return kind(f"column {cells.name!r} {problem}: {shown}{more}. {advice}".strip())
