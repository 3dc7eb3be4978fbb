"""Columns of dates and times, as people write them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from dateutil import parser

from forecasting_lib.errors import DataError
from forecasting_lib.reading.cells import Ambiguous, Conventions, distinct_text, plain_name, refuse
from forecasting_lib.reading.labels import QUARTERS, YEAR, LabelReader, NoSuchWeek, century, without_flag

_ISO = r"\d{4}-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
_THREE_NUMBERS = r"^(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4}|\d\d)\b\.?(.*)$"
_DATE = r"\d{1,4}[./-]\d\d?[./-]\d{2,4}"
# "start - end", where the end may leave out the date, and ISO 8601's "start/end".
_INTERVAL = rf"^({_DATE}.*?)(?: (?:-|–|to) \d\d?[:./-].*| (?:-|–|to) {_DATE}.*|/\d{{4}}-\d\d-\d\d.*)$"
_YEAR_AND_NUMBER = r"^((?:19|20)\d\d)(?:[-/. ]?(\d\d)|([1-4]))$"
_YEARS = (1700, 2200)
# One number above 12 after a year may be a mistyped month. So many are weeks.
_WEEKS_BEYOND_DOUBT = 3
# So many numbers such as 20241, with no last digit above 4, are quarters and not a spreadsheet's serial days.
_QUARTERS_BEYOND_DOUBT = 5


class UnknownWeek(DataError):
    """A week's number shows that weeks are counted in another way."""


class Times(NamedTuple):
    """A time column's distinct cells, and each row's position among them."""

    positions: np.ndarray
    text: pd.Series
    wall: np.ndarray  # as the wall clock showed it; NaT where there is no time
    offset: np.ndarray  # from UTC; NaT where none is given

    def by_row(self) -> tuple[np.ndarray, np.ndarray | None]:
        return self.wall[self.positions], None if np.isnat(self.offset).all() else self.offset[self.positions]

    def localize_midnights(self, timezone: str) -> Times:
        """Restate the times in `timezone` if all are midnight there, so that the calendar is inferred from dates."""
        if np.isnat(self.offset).all():
            return self
        instants = self.wall - self.offset
        local = pd.DatetimeIndex(instants, tz="UTC").tz_convert(timezone).tz_localize(None).to_numpy()
        if not (np.isnat(self.wall) | (local == local.astype("M8[D]"))).all():
            return self
        return self._replace(wall=local, offset=local - instants)

    def months_spanned(self) -> np.ndarray:
        """12 for a label that is a year, 3 for a quarter, 1 for any other time, and 0 where there is none."""
        spans = np.where(np.isnat(self.wall), 0, 1)
        for place in np.flatnonzero(self.wall == self.wall.astype("M8[M]")):
            text = without_flag(self.text.iloc[place])
            is_quarter = any(re.fullmatch(pattern, text, re.I) for pattern in QUARTERS)
            spans[place] = 12 if re.fullmatch(YEAR, text, re.I) else 3 if is_quarter else 1
        return spans


def _year_first(text: pd.Series, conventions: Conventions, cells: pd.Series) -> pd.Series:
    """Rewrite dates such as 3/4/2024, once their order is beyond doubt."""
    parts = text.str.extract(_THREE_NUMBERS).dropna()
    if parts.empty:
        return text
    first, second = parts[0].astype(int), parts[1].astype(int)
    if not conventions.date_order:
        day_first, month_first = (first > 12).sum(), (second > 12).sum()
        if day_first or month_first:
            conventions.date_order = "dmy" if day_first >= month_first else "mdy"
        elif (
            parts[2].nunique() > 1
            and min(first.nunique(), second.nunique()) == 1 < (first + second).nunique()
        ):
            # The same day of each month for years, and not the first days of each January.
            conventions.date_order = "dmy" if first.nunique() == 1 else "mdy"
        elif (first != second).any():
            advice = "Set source.date_order to dmy or mdy."
            raise refuse(cells, "has dates that all fit both day-first and month-first", advice, Ambiguous)
    year, month, day = (parts[(conventions.date_order or "dmy").index(part)] for part in "ymd")
    rewritten = year.str.zfill(2).map(century) + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + parts[3]
    return rewritten.reindex(text.index).fillna(text)


def _numbered_periods(text: pd.Series, conventions: Conventions) -> pd.Series:
    """Rewrite labels such as 202413, 20241 and 2023/24, once it is beyond doubt that they are not months."""
    parts = text.str.extract(_YEAR_AND_NUMBER)
    if parts[0].isna().all():
        return text
    year, number, quarter = (parts[place].astype(float) for place in range(3))
    if not conventions.number_after_year:
        if number.count() > 1 and (number.isna() | (number == (year + 1) % 100)).all():
            conventions.number_after_year = "year"
        elif number[number.between(13, 53)].nunique() >= _WEEKS_BEYOND_DOUBT:
            conventions.number_after_year = "week"
        elif text.str.fullmatch(r"\d{5}").sum() == quarter.count() >= _QUARTERS_BEYOND_DOUBT:
            conventions.number_after_year = "quarter"
    rewritten = {
        "year": parts[0].where(number.notna()),
        "week": parts[0] + "w" + parts[1],
        "quarter": parts[0] + "q" + parts[2],
    }
    return rewritten.get(conventions.number_after_year or "", text).fillna(text)


def _clock(text: pd.Series) -> pd.Series:
    """A column of times of day such as 18.00.00, 18h30, 1830 or 18:00-19:00, with colons."""
    text = text.str.replace(r"^(\d\d?[:.]\d\d) ?[-–] ?\d\d?[:.]\d\d$", r"\1", regex=True)
    text = text.str.replace(
        r"^\d{4}-\d\d-\d\d (\d\d:)", r"\1", regex=True
    )  # a spreadsheet's clock has a dummy date
    if text.str.fullmatch(r"\d{3,4}").any():
        text = text.mask(text.str.fullmatch(r"\d{1,4}"), text.str.zfill(4))
    text = text.str.replace(r"^(\d\d?)[.h]?([0-5]\d)$", r"\1:\2", regex=True).where(text.str.len() > 2, text)
    text = text.str.replace(r"^(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", regex=True)
    return text.str.replace(r"(?i)^(?:he?|hour|hr)[ _]?(\d\d?)$", r"\1", regex=True)


def _distinct_parts(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """As `distinct_text`, without the `.0` of years and the like that were exported as floats."""
    positions, text = distinct_text(cells)
    return positions, text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _has_full_dates(positions: np.ndarray, text: pd.Series) -> bool:
    """Whether the cells are dates, not years or months. Rows decide by majority, since some are notes."""
    row_counts = np.bincount(positions, minlength=len(text))
    is_year_or_month = text.str.fullmatch(r"(?i)(?:fy ?)?\d{4}(?:[ -](?:\d\d?|[^\W\d]+\.?))?").to_numpy()
    is_other = text.str.contains(r"\d").to_numpy() & ~is_year_or_month
    return bool(text.str.len().max() > 7 and row_counts[is_other].sum() > row_counts[is_year_or_month].sum())


def _joined(columns: Sequence[pd.Series]) -> tuple[np.ndarray, pd.Series, np.ndarray]:
    """For a time that is spread over columns, largest unit first: as `distinct_text`, and the minutes to add."""
    positions, joined = _distinct_parts(columns[0])
    minutes = np.zeros(len(joined))
    for column in columns[1:]:
        own, text = _distinct_parts(column)
        has_date = _has_full_dates(positions, joined)
        if has_date:
            joined, text = joined.str.removesuffix(" 00:00:00"), _clock(text)
        positions, pairs = pd.factorize(positions.astype(np.int64) * len(text) + own)
        before, part = np.divmod(pairs, len(text))
        joined, text = (
            side.iloc[places].reset_index(drop=True) for side, places in ((joined, before), (text, part))
        )
        name, is_number, minutes = plain_name(column.name), text.str.fullmatch(r"\d\d?"), minutes[before]
        if has_date and is_number.any() and not re.fullmatch("day|dy|dom|day_of_month", name):
            count, unit = (
                text.where(is_number).astype(float).to_numpy(),
                1 if re.match("mi?n|mm$", name) else 60,
            )
            if (beyond := count * unit > 24 * 60).any():
                advice = "Write the time of day, such as 13:30, in its place."
                raise refuse(column[beyond[positions]], "has numbers that are not hours of a day", advice)
            minutes = minutes + count * unit
        else:
            letter = "w" if re.search("week|wk|^kw", name) else "q" if re.search("quarter|qtr", name) else ""
            joined = joined + " " + text.mask(is_number, letter + text)
    return positions, joined, minutes


def read_times(columns: Sequence[pd.Series], conventions: Conventions, *, strict: bool = True) -> Times:
    """Unless `strict`, a year or a week that cannot be is not refused: that is for looking at what a column holds."""
    positions, text, minutes = _joined(columns)
    cells = columns[0]
    text = text.map(lambda cell: unicodedata.normalize("NFKC", cell)).astype(str)
    if not text.str.fullmatch(_ISO).all():
        text = text.str.replace(_INTERVAL, r"\1", regex=True)
        text = text.str.replace(r"([ T]\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3", regex=True)
        text = text.str.replace(rf"^({_DATE} \d\d?)\.(\d\d)$", r"\1:\2", regex=True)
        text = _year_first(_numbered_periods(text, conventions), conventions, cells)
    parts = text.str.extract(rf"^({_ISO})(?: ?(Z|UTC|[+-]\d\d:?\d\d))?$")
    wall = pd.to_datetime(parts[0], format="ISO8601", errors="coerce").to_numpy("M8[us]", copy=True)
    zones = {
        zone: parser.parse(f"2000-01-01 00:00 {zone}").utcoffset() for zone in parts[1].dropna().unique()
    }
    offset = np.array(parts[1].map(zones).astype("m8[us]")) if zones else np.full(len(text), "NaT", "m8[us]")
    week_numbers = conventions.week_numbers or "iso"
    read_label = cache(LabelReader(week_numbers))  # a date comes again for each hour in another column
    for place, spelled in text[parts[0].isna() & text.str.contains(r"\d")].items():
        try:
            if moment := read_label(spelled):
                wall[place], offset[place] = moment.replace(tzinfo=None), moment.utcoffset()
        except NoSuchWeek as error:
            if not strict:
                wall[place] = np.datetime64("2000")
                continue
            advice = (
                f"With {week_numbers} weeks, {error}. Set source.week_numbers to iso, jan1 (seven days "
                "at a time from 1 January), epi (the CDC's weeks) or retail (the NRF's)."
            )
            raise refuse(
                columns[-1][positions == place], "has a week that does not exist", advice, UnknownWeek
            ) from None
    years = wall.astype("M8[Y]").astype(int) + 1970
    mistyped = ~np.isnat(wall) & ((years < _YEARS[0]) | (years > _YEARS[1]))
    wall[mistyped] = np.datetime64("NaT", "us")
    if strict and mistyped.any():
        raise refuse(cells[mistyped[positions]], "has a year outside {} to {}".format(*_YEARS), "Correct it.")
    return Times(positions, text, wall + (minutes * 60).astype("m8[s]"), offset)


def parse_times(
    columns: Sequence[pd.Series], conventions: Conventions, *, strict: bool = True
) -> tuple[np.ndarray, np.ndarray | None]:
    """Wall-clock times, NaT where there is none, and each one's offset from UTC if any has one."""
    return read_times(columns, conventions, strict=strict).by_row()


def to_grid_time(
    wall: np.ndarray,
    offset: np.ndarray | None,
    repeats: Callable[[np.ndarray], np.ndarray],
    timezone: str,
    intraday: bool,
) -> np.ndarray:
    """UTC for an intraday job, and else the job's local time.

    `repeats` says which of some rows come second in the hour that a clock change repeats.
    """
    zoned = np.zeros(len(wall), bool) if offset is None else ~np.isnat(offset)
    if not intraday:
        # Midnight with an offset is a date, whatever the job's zone.
        if not zoned.any() or (wall == wall.astype("M8[D]")).all():
            return wall
        local = pd.DatetimeIndex(wall - offset).tz_localize("UTC").tz_convert(timezone).tz_localize(None)
        return np.where(zoned, local, wall)
    instants = wall
    if timezone != "UTC":
        summer, winter = (
            pd.DatetimeIndex(wall)
            .tz_localize(timezone, np.full(len(wall), dst), "shift_forward")
            .tz_convert(None)
            .to_numpy()
            for dst in (True, False)
        )
        instants, twice = summer.copy(), np.flatnonzero(summer != winter)
        instants[twice] = np.where(repeats(twice), winter[twice], summer[twice])
    return np.where(zoned, wall - offset, instants) if zoned.any() else instants
