"""Numbers as people write them."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset

from forecasting_lib.reading.cells import Ambiguous, Conventions, distinct_text, refuse

MISSING_MARKS = (
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "\\n",
    "-",
    "–",
    "—",
    ":",
    ".",
    "..",
    "...",
    "…",
    "?",
)
_SAMPLE, _STRETCH = 20_000, 200


def _pattern(decimal: str) -> str:
    mark, group = ("[.]", "[, ']") if decimal == "." else (",", "[. ']")
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return rf"[+-]?(?:(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:e[+-]?\d+)?|inf|infinity)"


def _tidy(text: pd.Series) -> pd.Series:
    text = text.str.normalize("NFKC").str.lower().str.replace("−", "-").str.replace("’", "'")
    text = text.str.replace(r"\s*[€$£¥₹%]\s*", "", regex=True)
    return text.str.replace(r"^\((.*\d)\)$", r"-\1", regex=True).str.replace(r"^(.*\d)-$", r"-\1", regex=True)


def _written(cells: pd.Series) -> pd.Series:
    """The cells that are text. A database's or a spreadsheet's own numbers have no notation."""
    if cells.dtype == object:
        return cells[[isinstance(cell, str) for cell in cells]].astype(str)
    textual = pd.api.types.is_string_dtype(cells.cat.categories if cells.dtype == "category" else cells)
    return (cells if textual else cells[:0].astype(str)).rename(cells.name)


def _sample(cells: pd.Series) -> pd.Series:
    """Stretches from all over the column. Picking single cells would first copy all of it."""
    if len(cells) <= _SAMPLE:
        return cells
    starts = np.linspace(0, len(cells) - _STRETCH, _SAMPLE // _STRETCH, dtype=int)
    return pd.concat(cells.iloc[start : start + _STRETCH] for start in starts)


def _marked(cells: pd.Series) -> pd.Series:
    """A sample of the cells that have a point or a comma. Most columns that have any show them at once."""
    cells = _written(cells)
    for some in (_sample(cells), cells):
        if len(found := some[some.str.contains("[.,]", na=False)]):
            break
    return _sample(found).astype(str)


def settle_decimal(columns: Sequence[pd.Series], conventions: Conventions, separator: str | None) -> None:
    """Note the decimal mark if these columns show it, and refuse them if it matters and they do not."""
    if conventions.decimal:
        return
    marked = [_marked(cells) for cells in columns]
    if not any(len(cells) for cells in marked):
        return
    text = _tidy(pd.concat(marked).str.strip())
    point, comma = (text.str.fullmatch(_pattern(mark)) for mark in ".,")
    if (point != comma).any():
        conventions.decimal = "." if (point & ~comma).sum() >= (comma & ~point).sum() else ","
    elif point.any():
        cells, column = next(
            (cells, column) for cells, column in zip(marked, columns, strict=True) if len(cells)
        )
        # 987 beside 1,023 shows a thousands mark. A point is one only where commas are free to be decimals.
        hundreds = _written(column).head(_SAMPLE).str.fullmatch(r"\s*-?\d{3}\s*").any()
        if hundreds if text[point].str.contains(",").any() else not hundreds and separator != ";":
            conventions.decimal = "."
        else:
            advice = 'Set source.decimal to "." or ",".'
            raise refuse(cells, "could have a decimal or a thousands mark", advice, Ambiguous)


def _plain_numbers(cells: pd.Series) -> np.ndarray:
    """Raises unless each cell is empty, or a number as programs write it."""
    plain = pa.array(cells, from_pandas=True)
    if isinstance(cells.dtype, pd.StringDtype):
        text = pc.field("text")
        number = pc.if_else(text == "", pa.scalar(None, plain.type), text).cast(pa.float64())
        # A scan of a data set uses every core, which a cast alone does not.
        plain = pyarrow.dataset.dataset(pa.table({"text": plain})).to_table({"number": number})["number"]
    return np.asarray(plain.cast(pa.float64()), float)


def parse_numbers(
    cells: pd.Series, decimal: str | None, missing_marks: Sequence[str] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """The values, NaN where there is none, and which cells are neither a number nor a mark for a missing one."""
    values, wrong = _parse_numbers(cells, decimal, missing_marks)
    return mask_marked_numbers(values, decimal, missing_marks), wrong


def mask_marked_numbers(values: np.ndarray, decimal: str | None, missing_marks: Sequence[str]) -> np.ndarray:
    """Return `values` with NaN for each numeric mark. The mark -200 also matches -200.0 and -200,00."""
    for mark in missing_marks:
        number = _parse_numbers(pd.Series([mark], dtype=str), decimal if "," in mark else ".", ())[0][0]
        # A single-precision column holds only the nearest float32.
        values = np.where((values == number) | (values == float(np.float32(number))), np.nan, values)
    return values


def _parse_numbers(
    cells: pd.Series, decimal: str | None, missing_marks: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    if not missing_marks and cells.dtype != "category" and (decimal != "," or not len(_written(cells))):
        with suppress(pa.ArrowException, TypeError):
            return _plain_numbers(cells), np.zeros(len(cells), bool)
    positions, text = distinct_text(cells)
    if decimal == "," and len(_written(cells)) < len(cells):
        typed = [not isinstance(cell, str) for cell in pd.factorize(cells, use_na_sentinel=False)[1]]
        text = text.mask(typed, text.str.replace(".", ","))
    missing = text.str.lower().isin([*MISSING_MARKS, *(mark.lower() for mark in missing_marks)])
    text = _tidy(text)
    valid = text.str.fullmatch(_pattern(decimal or ".")) & ~missing
    digits = text.where(valid).str.replace("[. ']" if decimal == "," else "[, ']", "", regex=True)
    values = digits.str.replace(",", ".").astype(float).to_numpy()
    return values[positions], (~valid & ~missing).to_numpy()[positions]
