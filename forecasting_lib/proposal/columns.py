"""What a column holds, judged by its name and a sample of its cells."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forecasting_lib.errors import DataError
from forecasting_lib.reading.cells import Conventions, distinct_text, plain_name
from forecasting_lib.reading.numbers import parse_numbers
from forecasting_lib.reading.times import parse_times

YEAR = r"year|yr|jahr|ann[eé]e|a[ñn]o|anno|jaar|(fiscal|calendar|iso|mmwr|epi)_?year"
MONTH = r"month|mo|mon|mnth|monat|mois|mes|mese|maand|month_(name|no|num|number)"
WEEK = r"(iso|fiscal|mmwr|epi)?_?(week|wk)(_?(no|num|number|of_year))?|kw"
QUARTER, DAY_OF_MONTH = r"quarter|qtr", r"day|dy|dom|day_of_month"
CLOCK, MINUTE = r"hours?|hr|hh|he|(\w+_)?time|hour_\w+|uhrzeit|heure|hora", r"min|minutes?|mn"
_TIME = (
    r"date|time|period|fecha|datum|jour|"
    rf"(^|_)(ds|dt|day|yyyy(mm|ww|mmdd)|y(ea)?r_?w(ee)?k|year_?month|{YEAR}|{MONTH}|{WEEK}|{QUARTER})$"
)
_SECOND_DATE = r"ship|deliver|due|(^|_)(end|to|until|bis|fin)($|_)|updat|modif|load|extract|publi|birth|expir"
_TARGETS = (  # likeliest first
    *("^y$", "target", "sales", "sold", "units", "qty", "quantity", "demand", r"(^|_)(counts?|cnt)($|_)"),
    *("value", "visit", "users", "load", "total", "amount", "revenue", "orders", "^(adj_)?close$", "price"),
)
_KEY = (
    r"(^|_)(id|key|code|no|nr|nbr|number|sku)$|"
    r"(^|_)(store|shop|item|product|dept|site|station|region|branch|series|zone|category|country|state|"
    r"warehouse|sensor|device|meter|location|plant)$"
)
_COORDINATE = r"(^|_)(lat|latitude|lon|long|lng|longitude|easting|northing|[xy]_?coord\w*)_?$"
_AVERAGED = (
    r"temp|humid|pressure|speed|price|rate($|_)|ratio|percent|pct|%|°|index|share|score|avg|average|mean|median|"
    r"level|volt|concentration|power|(^|[_(\[])[kmg]?w($|[_)\]])|(^|_)per_|close"
)
_LATEST = r"stock|inventory|balance|on_hand|cumul|odometer|meter_reading|headcount|population|backlog"
_SUMMED = (
    r"sales|sold|units|qty|quantity|demand|count|cnt|visit|total|amount|revenue|orders|cost|profit|turnover|"
    r"calls|trips|rides|passengers|cases|rain|precip|[kmg]wh|volume"
)
_SAMPLE = 5000
_ORDER_SPREAD = 0.4  # the least standard deviation of order sizes, over their mean
# Notes, totals and mistakes may take up the rest of a column.
_MOSTLY = 0.8


def sample(cells: pd.Series) -> pd.Series:
    """Some of the cells that are not empty."""
    if len(cells) > _SAMPLE and len(some := _filled(cells.sample(_SAMPLE, random_state=0))):
        return some
    return _filled(cells).head(_SAMPLE)


def _filled(cells: pd.Series) -> pd.Series:
    positions, text = distinct_text(cells)
    return cells[(text != "").to_numpy()[positions]]


def times_in(columns: list[pd.Series]) -> np.ndarray | None:
    """The times that these columns make together, or None if many rows have none. The date order is a guess."""
    best = None
    for order in ("dmy", "mdy"):
        with suppress(DataError):
            times = parse_times(columns, Conventions(order), strict=False)[0]
            best = times if best is None or np.isnat(times).sum() < np.isnat(best).sum() else best
            if not np.isnat(times).any():
                break
    return best if best is not None and len(best) and np.isnat(best).mean() <= 1 - _MOSTLY else None


@dataclass
class Column:
    cells: pd.Series
    missing_marks: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return str(self.cells.name)

    def is_named(self, pattern: str) -> bool:
        return bool(re.fullmatch(pattern, plain_name(self.name)))

    def name_has(self, pattern: str) -> bool:
        return bool(re.search(pattern, plain_name(self.name)))

    @cached_property
    def sample(self) -> pd.Series:
        return sample(self.cells)

    @cached_property
    def codes(self) -> np.ndarray:
        """A number for each row, the same where the cells are, and -1 where the cell is empty."""
        positions, text = distinct_text(self.cells)
        return pd.factorize(text.where(text != ""))[0][positions]

    @cached_property
    def count(self) -> int:
        """Of different cells."""
        return len(pd.unique(self.codes))

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """Those of the sample, or None if it is not of numbers."""
        readings = [parse_numbers(self.sample, mark, self.missing_marks) for mark in ".,"]
        values, wrong = min(readings, key=lambda reading: reading[1].sum())
        values = values[np.isfinite(values)]
        return values if len(values) and wrong.mean() < 0.1 else None

    def has_value(self) -> np.ndarray:
        """By row: the cell is neither empty nor a mark for no value."""
        values, wrong = parse_numbers(self.cells, ".", self.missing_marks)
        return wrong | ~np.isnan(values)

    @property
    def is_whole(self) -> bool:
        return self.numbers is not None and not (self.numbers % 1).any()

    @cached_property
    def is_date(self) -> bool:
        """Numbers are dates only under a name that says so, or if they are written as 20240331."""
        is_compact = self.is_whole and self.sample.astype(str).str.fullmatch(r"(19|20)\d{6}").all()
        may_be = self.numbers is None or self.has_time_name or is_compact or self.is_year
        return bool(may_be) and times_in([self.sample]) is not None

    @property
    def has_blank_header(self) -> bool:
        return self.is_named(r"column_\d+")

    @property
    def is_year(self) -> bool:
        """Whether the header says so, or is blank above whole numbers in the range of years."""
        if self.has_blank_header and self.numbers is not None:
            return self.is_whole and bool(((self.numbers >= 1700) & (self.numbers <= 2200)).all())
        return self.is_named(YEAR)

    @property
    def has_time_name(self) -> bool:
        return self.name_has(_TIME)

    @property
    def is_second_date(self) -> bool:
        return self.name_has(_SECOND_DATE)

    @cached_property
    def is_clock(self) -> bool:
        pattern = r"(?i)\d\d?(:\d\d(:\d\d)?( ?[ap]m)?|\.\d\d\.\d\d|h\d\d)( ?[-–].*)?"
        return bool(self.sample.astype(str).str.strip().str.fullmatch(pattern).mean() > _MOSTLY)

    @property
    def tells_time(self) -> bool:
        parts = "|".join(
            [YEAR, MONTH, WEEK, QUARTER, DAY_OF_MONTH, "hour|hr|minute|period|weekday|day_of_week"]
        )
        return self.is_date or self.is_clock or self.is_named(parts)

    @property
    def is_coordinate(self) -> bool:
        return self.name_has(_COORDINATE)

    @property
    def has_key_name(self) -> bool:
        return self.name_has(_KEY)

    @property
    def is_row_number(self) -> bool:
        is_unnamed = self.is_named(r"column_\d+|unnamed.*|index|instant|rownames|row|#|n")
        return is_unnamed and self.is_whole and self.count == len(self.cells)

    @property
    def target_rank(self) -> int | None:
        """Low for a name that a target often has, and None for any other."""
        return next((place for place, pattern in enumerate(_TARGETS) if self.name_has(pattern)), None)

    @property
    def is_a_level(self) -> bool:
        return self.name_has(_AVERAGED)

    @cached_property
    def leading_values(self) -> pd.Series:
        """The numbers in the first rows, under the decimal mark that parses more of them."""
        readings = [pd.Series(parse_numbers(self.cells.head(_SAMPLE), mark)[0]) for mark in ".,"]
        return max(readings, key=pd.Series.count)

    def _looks_like_orders(self) -> bool:
        """Orders differ widely in size, each on its own. A reading is close to the one before it."""
        values = self.leading_values
        differ_widely = values.min() >= 0 and values.std() > _ORDER_SPREAD * values.mean()
        return bool(differ_widely and values.autocorr() < 0.5)

    def ways_to_combine(self) -> list[str]:
        """The values of `source.aggregate`, the likeliest first. A sum comes first only for what adds up."""
        if self.name_has(_LATEST):
            return ["last", "mean", "sum"]
        if not self.is_a_level and (self.name_has(_SUMMED) or self._looks_like_orders()):
            return ["sum", "mean", "last"]
        return ["mean", "sum", "last"]
