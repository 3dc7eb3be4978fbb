"""One cell that names a time or a period, as people write it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
from dateutil import parser

from forecasting_lib.calendars import days_after_year_ends

YEAR = r"(?:fy ?)?(\d{4})(?: (?:m13|q05|a01))?"  # the BLS lists a year's average as its 13th month
QUARTERS = (r"(\d{4})[-/. ]?(?:q0?|qtr ?|quarter )([1-4])", r"(?:q|qtr ?|quarter )([1-4])[-/ ]?(\d{4}|\d\d)")
_WEEKS = (r"(\d{4})[-/. ]?(?:w|wk|week|kw) ?(\d\d?)", r"(?:w|wk|week|kw) ?(\d\d?),?[-/. ](\d{4})")
# Statistical offices flag provisional, revised and estimated figures, and number their footnotes.
_FLAG = r"(?<=[\w.])(?:\s*(?:\([^)]*\)|\[[^]]*\]|[*†‡]+)|(?<=\d\d)(?<!:\d\d) ?[pre]| \d\))+$"
# The weekday and the month that end the year before week 1, by `source.week_numbers`.
_LAST_YEARS_END = {"iso": (-1, "SUN", "DEC"), "epi": (-1, "SAT", "DEC"), "retail": (0, "SAT", "JAN")}
_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb")


class NoSuchWeek(Exception):
    """The year has no week of that number, as weeks are being counted."""


def century(year: str) -> str:
    return year if len(year) == 4 else str(datetime.strptime(year, "%y").year)


def _months_into(year: str, part: str, months: int) -> str:
    return f"{century(year)}-{months * (int(part) - 1) + 1:02}-01"


# Spellings that dateutil does not know or misreads, and how to put them as ISO 8601.
_SPELLINGS: dict[str, Callable[..., str]] = {
    YEAR: lambda year: f"{year}-01-01",
    r"(\d{4})(?:[-/. ]?(?:mm?|p)|[-/. ])(\d\d?)": lambda year, month: f"{year}-{month:0>2}-01",
    r"(\d{4})m(\d\d)d(\d\d)": lambda year, month, day: f"{year}-{month}-{day}",
    r"((?:19[5-9]|20\d)\d[01]\d[0-3]\d)[:_]?(\d\d)(\d\d)?": lambda day, hour, minute: (
        f"{day}T{hour}{minute or '00'}"
    ),
    r"((?:19|20)\d\d)(\d\d)": lambda year, month: f"{year}-{month}-01",
    r"(\d\d?)[-/.](\d{4})": lambda month, year: f"{year}-{month:0>2}-01",
    r"([a-z]{3,9})\.?(?:-| ?')(\d\d)": lambda month, year: f"1 {month} {century(year)}",
    QUARTERS[0]: lambda year, quarter: _months_into(year, quarter, 3),
    QUARTERS[1]: lambda quarter, year: _months_into(year, quarter, 3),
    r"([1-4])(?:q ?|(?:st|nd|rd|th) quarter )(\d{4}|\d\d)": lambda quarter, year: _months_into(
        year, quarter, 3
    ),
    r"(\d{4})[- ]?[hs]([12])": lambda year, half: _months_into(year, half, 6),
    r"[hs]([12])[- ](\d{4})": lambda half, year: _months_into(year, half, 6),
    r"([2-6]\d{4}(?:\.\d+)?)": lambda days: str(
        datetime(1899, 12, 30) + timedelta(seconds=round(float(days) * 86400))
    ),
    r"(1\d{9}|[3-9]\d{8})(?:\d{3})?": lambda seconds: (
        f"{datetime(1970, 1, 1) + timedelta(seconds=int(seconds))}Z"
    ),
}


@cache
def _english_months() -> dict[str, str]:
    from babel.dates import get_month_names

    english = get_month_names("wide", locale="en")
    return {
        name.lower().rstrip("."): english[month]
        for language in _LANGUAGES
        for width in ("wide", "abbreviated")
        for month, name in get_month_names(width, locale=language).items()
    } | {"de": ""}  # as in 3 de marzo de 2024


def _in_english(text: str) -> str:
    return re.sub(
        r"[^\W\d]{2,}\.?", lambda word: _english_months().get(word[0].lower().rstrip("."), word[0]), text
    )


def _stated_offset(name: str | None, offset: int | None) -> int | None:
    """A zone's abbreviation, such as CST, can mean several. So the time is taken as the job's local time."""
    return offset


def without_flag(text: str) -> str:
    return re.sub(_FLAG, "", text, flags=re.I)


def first_day_of_week(year: int, week: int, week_numbers: str) -> date:
    if week_numbers == "jan1":
        first, following = date(year, 1, 1), date(year + 1, 1, 1)
    else:
        shift, weekday, month = _LAST_YEARS_END[week_numbers]
        years = np.array([year, year + 1]) + shift
        first, following = days_after_year_ends(years, "nearest", weekday, month).tolist()
    if not first <= (day := first + timedelta(weeks=week - 1)) < following:
        raise NoSuchWeek(f"{year} has no week {week}")
    return day


@dataclass(frozen=True)
class LabelReader:
    """`week_numbers` says how weeks are counted, as in `source.week_numbers`."""

    week_numbers: str = "iso"

    def __call__(self, text: str) -> datetime | None:
        """The time, or a period's first moment. None unless the text names at least a year."""
        text = without_flag(text)
        return self._read(text) or (self._read(_in_english(text)) if re.search(r"[^\W\d]{3}", text) else None)

    def _read(self, text: str) -> datetime | None:
        text, extra_days = re.subn(r"(?<=[T ])24(?=:00(:00)?(?![\d:]))", "00", text)
        try:
            text = self._spelled_out(text)
            is_year_first = bool(re.match(r"\d{4}", text))
            first, second = (
                parser.parse(
                    text, default=datetime(year, year, 1), yearfirst=is_year_first, tzinfos=_stated_offset
                )
                for year in (4, 8)
            )
        except ValueError, OverflowError:
            return None
        # dateutil fills in what is absent, and swaps a month above 12 with the day.
        written = re.match(r"\d{4}[-/. ](\d\d?)[-/. ]\d", text)
        is_whole = first == second and (not written or int(written[1]) == first.month)
        return first + timedelta(days=extra_days) if is_whole else None

    def _spelled_out(self, text: str) -> str:
        for pattern in _WEEKS:
            if match := re.fullmatch(pattern, text, re.I):
                week, year = sorted(map(int, match.groups()))
                return str(first_day_of_week(year, week, self.week_numbers))
        for pattern, rewrite in _SPELLINGS.items():
            if match := re.fullmatch(pattern, text, re.I):
                return rewrite(*match.groups())
        return text
