"""Which columns of a table are the time, the keys, the target and the covariates."""

from itertools import combinations

import numpy as np
import pandas as pd

from forecasting_lib.errors import DataError
from forecasting_lib.proposal import columns as kinds
from forecasting_lib.proposal.columns import Column, times_in
from forecasting_lib.proposal.draft import Proposal
from forecasting_lib.reading import wide
from forecasting_lib.reading.cells import Conventions, distinct_text, require_column
from forecasting_lib.reading.headers import HEADER_SEARCH_ROWS, describe_header_row
from forecasting_lib.reading.undated_rows import find_undated_data, join_cells

_MOST_KEYS, _MOST_CANDIDATES, _MOST_ROWS = 4, 10, 200_000
# Keys may leave this share of the rows repeated. Validation then shows those.
_FEW_REPEATS = 0.01
# Of a list of orders, a series is proposed only if it has this many rows.
_ORDERS_IN_A_SERIES = 100
# The lowest tenth of the gaps, over their mean, is 0.1 for times at random and 0.5 for one on any day of each month.
_SHORT_GAP = 0.3
# Columns whose sizes differ by more than this factor are probably different measures.
_SIZES_OF_ONE_KIND = 1e4
_ROUNDING_TOLERANCE = 0.01  # relative, between a total and the sum of its rounded parts


def infer_structure(table: pd.DataFrame, proposal: Proposal) -> None:
    """Set the job's layout and columns, and how its rows combine."""
    marks = tuple(proposal.listed("source.missing_marks"))
    header_row = table.attrs.get("header_row")
    if header_row:
        table = _drop_metadata_rows(table, proposal)
    table = table[_has_numbers(table)]  # and not notes, or a legend
    if table.empty:
        raise DataError("has no rows with numbers in them.")
    columns = [column for _, cells in table.items() if len((column := Column(cells, marks)).sample)]
    time = _given(proposal, "columns.time", columns) or _time_columns(columns)
    when = times_in([column.cells for column in time]) if time else None
    periods = wide.period_labels([column.name for column in columns], Conventions())
    has_a_row_per_time = when is not None and 2 < len(pd.unique(when)) >= 0.9 * len(table)
    if len(periods) > 2 and not has_a_row_per_time and proposal.settings.get("source.layout") != "long":
        _by_period(columns, periods, proposal)
        return
    if when is None:
        raise DataError(f"{_without_dates(columns)} {describe_header_row(header_row)}".strip())
    if time[0].name in periods and not time[0].has_time_name:
        raise DataError(
            f"has no header: its first row is {', '.join(table.columns[:4])}. "
            "Add a line of column names, or set source.header_row to its line number."
        )
    dated = ~np.isnat(when)
    others = [
        Column(column.cells[dated], marks) for column in columns if not any(column is part for part in time)
    ]
    others = [column for column in others if len(column.sample) and not column.is_row_number]
    if not _by_part_of_time(table, time, others, when[dated], proposal):
        _infer_time(time, others, proposal)
        _long(others, when[dated], proposal)


def _drop_metadata_rows(table: pd.DataFrame, proposal: Proposal) -> pd.DataFrame:
    """Drop the labelled rows between the header and the first date, and propose `source.skip_rows` if needed.

    A single labelled row that holds a value may be a data row with a wrong date, so it is not proposed.
    """
    head = table.head(HEADER_SEARCH_ROWS)
    labels = join_cells([head.iloc[:, 0]])
    metadata = head[~labels.str.contains(r"\d").cummax()]
    if metadata.empty or not Column(table.iloc[len(metadata) :, 0]).is_date:
        return table
    labels = labels[metadata.index]
    values = [cells for _, cells in metadata.iloc[:, 1:].items()]
    is_data = np.any(
        [find_undated_data(metadata, labels, [cells], table.index[len(metadata)]) for cells in values], axis=0
    )
    if is_data.any() and labels[labels != ""].nunique() > 1:
        remark = f"check this: not data, but metadata under the header: {', '.join(labels[is_data])}"
        proposal.infer("source.skip_rows", metadata.index[is_data].tolist(), remark)
    return table.iloc[len(metadata) :]


def _has_numbers(table: pd.DataFrame) -> np.ndarray:
    found = np.zeros(len(table), bool)
    for _, cells in table.items():
        positions, text = distinct_text(cells)
        found |= text.str.match(r"\W{0,3}\d").to_numpy()[positions]
        if found.all():
            break
    return found


def _names(columns: list[Column]) -> list[str]:
    return [column.name for column in columns]


def _given(proposal: Proposal, key: str, columns: list[Column]) -> list[Column]:
    by_name = dict(zip(_names(columns), columns, strict=True))
    return [by_name[require_column(list(by_name), name)] for name in proposal.listed(key)]


def _without_dates(columns: list[Column]) -> str:
    likely = next((column for column in columns if column.has_time_name), columns[0])
    cells = ", ".join(
        f"line {line} ({str(cell)[:40]!r})" for line, cell in likely.sample.sort_index().head(3).items()
    )
    return (
        f"has no column of dates among: {', '.join(_names(columns)[:20])}. Column {likely.name!r} has {cells}. "
        "Write dates as 2024-03-31 or 2024-03-31 14:00, or name the columns that make the time in columns.time."
    )


def _time_columns(columns: list[Column]) -> list[Column]:
    """The likeliest column of dates, with the columns that make it finer."""

    def named(pattern: str) -> list[Column]:
        return [column for column in columns if column.is_named(pattern)][:1]

    def count(parts: list[Column]) -> int:
        rows = parts[0].sample.index
        times = times_in([part.cells.loc[rows] for part in parts])
        return 0 if times is None else len(pd.unique(times))

    dates = sorted(
        (column for column in columns if column.is_date),
        key=lambda date: (
            date.count < 2,
            date.is_second_date,
            date.is_year,
            not date.has_time_name,
        ),
    )
    options = [[date] for date in dates[:1]]
    # Within a year, anything that reads as a month, a quarter or a week will do.
    for year in [date for date in dates if date.is_year][:1]:
        # Under blank headers, the month and the day follow the year.
        unnamed = [column for column in columns if column.has_blank_header]
        following = (
            unnamed[[column is year for column in unnamed].index(True) + 1 :] if year.has_blank_header else []
        )
        month = named(kinds.MONTH) or [column for column in following[:1] if column.count == 12]
        days = named(kinds.DAY_OF_MONTH) or [column for column in following[1:2] if column.count == 31]
        parts = [*month, *named(kinds.WEEK), *named(kinds.QUARTER)]
        parts += [column for column in columns if _may_divide_a_year(column)]
        options += [[year, part] for part in parts] + [[year, *month, day] for day in days if month]
    time = max(options, key=count, default=[])
    clocks = [column for column in columns if column.is_clock or column.is_named(kinds.CLOCK)]
    for candidates in (
        (sorted(clocks, key=lambda clock: clock.is_second_date), named(kinds.MINUTE)) if time else ()
    ):
        finer = [
            part
            for part in candidates
            if part.name not in _names(time) and count([*time, part]) > count(time)
        ]
        if not finer:
            break
        time = [*time, finer[0]]
    return time


def _is_numbered_period(column: Column) -> bool:
    numbers = column.sample.astype(str).str.fullmatch(r"(?i)p?\d\d?")
    return column.name_has("period") and bool(numbers.all())


def _may_divide_a_year(column: Column) -> bool:
    if _is_numbered_period(column):
        return column.count in (12, 13)
    return column.numbers is None and not column.is_date and column.count <= 53


def _infer_time(time: list[Column], others: list[Column], proposal: Proposal) -> None:
    rivals = [c.name for c in others if c.is_date and not c.is_second_date and c.count > time[0].count / 2]
    remark = f"check this: other dates are {', '.join(rivals)}" if rivals and len(time) == 1 else ""
    if len(time) > 1 and _is_numbered_period(time[1]):
        remark = (
            "check this: the periods are taken as calendar months. Fiscal ones need a column of their dates."
        )
    proposal.infer("columns.time", _names(time) if len(time) > 1 else time[0].name, remark)


def _wide(proposal: Proposal, remark: str, time: str | list[str], series: list[str]) -> None:
    proposal.infer("source.layout", "wide", remark)
    proposal.infer("columns.time", time)
    proposal.infer("columns.target", "value")
    proposal.infer("columns.series", series)


def _by_period(columns: list[Column], periods: dict[str, str], proposal: Proposal) -> None:
    has_values = np.any([column.codes >= 0 for column in columns if column.name in periods], axis=0)
    others = [Column(column.cells[has_values]) for column in columns if column.name not in periods]
    others = [column for column in others if len(column.sample) and not wide.is_summary(column.name)]
    candidates = _key_candidates(others) + [c for c in others if c.is_row_number or c.is_coordinate]
    keys = _given(proposal, "columns.series", others) or _keys(
        np.zeros(has_values.sum()), candidates, repeats=0
    )
    _wide(proposal, "one column per period", "period", _names(candidates if keys is None else keys))
    if repeated := wide.repeated_periods(periods):
        question = f"The columns {', '.join(map(repr, repeated[:6]))} are for one period. Which value counts?"
        proposal.guess("source.aggregate", question, ["last", "mean", "sum"])
    _infer_static(others, keys or [], proposal)


def _by_part_of_time(
    table: pd.DataFrame, time: list[Column], others: list[Column], when: np.ndarray, proposal: Proposal
) -> bool:
    """Whether the headers are the months or quarters of a column of years, or the hours of a column of dates."""
    is_years = (when == when.astype("M8[Y]")).all()
    names = [*_names(time), "month" if is_years else "hour"]
    parts = wide.parts_of_time(
        table.loc[others[0].cells.index] if others else table, _names(others), names, Conventions()
    )
    if (
        len(parts) not in ((4, 12) if is_years else (24, 25, 48, 96))
        or proposal.settings.get("source.layout") == "long"
    ):
        return False
    if len(parts) == 4 and not all("q" in part.lower() for part in parts):
        return False
    keys = _keys(
        when, _key_candidates([column for column in others if column.name not in parts]), _FEW_REPEATS
    )
    _wide(
        proposal,
        f"check this: one column per {'quarter' if len(parts) == 4 else names[-1]}",
        names,
        _names(keys or []),
    )
    return True


def _key_candidates(columns: list[Column]) -> list[Column]:
    """The likeliest first. Clocks, dates, periods, coordinates and measurements are never among them."""
    candidates = [
        column
        for column in columns
        if column.count > 1
        and not (column.tells_time or column.is_coordinate or column.is_row_number)
        and (
            column.numbers is None or column.has_key_name or (column.is_whole and column.target_rank is None)
        )
    ]
    return sorted(candidates, key=lambda c: c.numbers is not None and not c.has_key_name)[:_MOST_CANDIDATES]


def _keys(
    when: np.ndarray, candidates: list[Column], repeats: float, rows: np.ndarray | None = None
) -> list[Column] | None:
    """The fewest columns that tell the rows of one time apart, and not by chance. None if no few do."""
    codes = pd.DataFrame({"when": when} | {place: column.codes for place, column in enumerate(candidates)})
    codes = codes if rows is None else codes[rows]
    if len(codes) > _MOST_ROWS:
        codes = codes[codes.when >= np.sort(codes.when)[-_MOST_ROWS]]
    times = codes.when.nunique()
    found: list[tuple[int, int, float, int, int, list[Column]]] = []
    for count in range(_MOST_KEYS + 1):
        for places in combinations(range(len(candidates)), count):
            again = codes.duplicated(["when", *places])
            # However short the file, one time may come twice, as it does when clocks go back.
            if (repeated := again.mean()) > repeats and not (times > 20 and codes.when[again].nunique() == 1):
                continue
            series = len(codes[list(places)].drop_duplicates()) if places else 1
            # Rows thrown at random over so many cells would repeat about half as often as the cells are filled.
            filled = len(codes) / (series * times)
            is_chance = filled < 0.3 and (repeated > filled / 20 or filled * len(codes) < 10)
            if times == 1 or not places or not (is_chance or series > len(codes) / 3):
                keys = [candidates[place] for place in places]
                numbers = sum(key.numbers is not None and not key.has_key_name for key in keys)
                has_nameless_rows = bool(places) and (codes[list(places)] < 0).all(axis=1).any()
                found.append(
                    (numbers + _MOST_KEYS * has_nameless_rows, count, repeated, series, len(found), keys)
                )
        if any(numbers == 0 for numbers, *_ in found):
            break
    return min(found)[-1] if found else None


def _is_regular(when: np.ndarray, series: np.ndarray) -> bool:
    """Whether each series' times come at about even steps, as readings do and orders do not."""
    rows = pd.DataFrame({"when": when, "series": series})[:_MOST_ROWS].drop_duplicates().sort_values("when")
    gaps = rows.groupby("series").when.diff().dropna()
    if len(gaps) < 2 * len(rows) / 3:
        return False
    return bool(
        gaps.quantile(0.1) > _SHORT_GAP * gaps.mean() or gaps.value_counts(normalize=True).iloc[0] > 0.5
    )


def _long(others: list[Column], when: np.ndarray, proposal: Proposal) -> None:
    numeric = [column for column in others if column.numbers is not None]
    measured = [c for c in numeric if not (c.has_key_name or c.tells_time or c.is_coordinate)] or numeric
    if not measured:
        raise DataError(
            "has no column of numbers to forecast. If some cells mean 'no value', list them in source.missing_marks."
        )
    measured.sort(key=lambda c: (c.target_rank is None, c.count < 2, c.target_rank, c.count <= 5))
    # The wide layout would make a series of a column such as `Total costs`, and so count every value twice.
    totals = [column for column in measured if _is_total_series(column, measured)]
    measured.sort(key=lambda column: column.name not in _names(totals))
    is_wide = proposal.settings.get("source.layout") == "wide"
    given = [] if is_wide else _given(proposal, "columns.target", others)
    target = (given or measured)[0]
    # Identical rows count once, so they say nothing about the keys.
    distinct = (
        ~pd.DataFrame({"": when} | {column.name: column.codes for column in others}).duplicated().to_numpy()
    )
    candidates = _key_candidates([column for column in others if column is not target])
    given_keys = [] if is_wide else _given(proposal, "columns.series", others)
    keys = _keys(when, given_keys or candidates, _FEW_REPEATS, distinct)
    if keys is None and not given_keys:
        places = [column for column in others if column.is_coordinate]
        if keys := _keys(when, places, _FEW_REPEATS, distinct):
            proposal.infer(
                "columns.series", _names(keys), "check this: only the coordinates tell the series apart"
            )
    if keys == [] and not given_keys and not _is_regular(when, np.zeros(len(when))):
        # Each series may have times of its own, so that no two rows share one.
        keys = next(([key] for key in candidates if _is_regular(when, key.codes)), None)
        keys = keys or _groups_of_orders(candidates, proposal)
    if is_wide or (
        keys == [] and not given and not totals and _has_a_column_per_series(numeric, measured, proposal)
    ):
        _wide(proposal, "", [], ["series"])
        proposal.ways_to_combine = target.ways_to_combine()
        return
    if not given and len(measured) > 1 and not target.is_named("y|target"):
        chosen = proposal.guess("columns.target", "Which column is to be forecast?", _names(measured))
        target = next(column for column in measured if column.name == chosen)
    proposal.infer("columns.target", target.name)
    proposal.ways_to_combine = target.ways_to_combine()
    rest = [column for column in others if column is not target]
    if keys is None:
        question = f"A series has several rows for one time. How do their values of {target.name!r} combine?"
        proposal.guess("source.aggregate", question, proposal.ways_to_combine)
        keys = given_keys or _groups_of_orders([c for c in candidates if c is not target], proposal)
    proposal.infer("columns.series", _names(keys := given_keys or keys))
    rest = [column for column in rest if column.name not in _names(keys)]
    _infer_static(rest, keys, proposal)
    _infer_known_future(rest, target, when, proposal)


def _is_total_series(column: Column, measured: list[Column]) -> bool:
    """Whether the wide layout would read `column` as a series, though it is the sum of the others."""
    if len(measured) < 3 or not wide.is_summary(column.name) or wide.is_total_header(column.name):
        return False
    parts = [other.leading_values.fillna(0) for other in measured if other is not column]
    return bool(np.allclose(np.sum(parts, axis=0), column.leading_values.fillna(0), rtol=_ROUNDING_TOLERANCE))


def _has_a_column_per_series(numeric: list[Column], measured: list[Column], proposal: Proposal) -> bool:
    ranks = {column.target_rank for column in measured if not wide.is_summary(column.name)}
    mixes_units = 0 < sum(column.is_a_level for column in measured) < len(measured)
    if len(measured) < 3 or len(measured) < len(numeric) or len(ranks) > 1 or mixes_units:
        return False
    question = "Is each column of numbers a series of its own (wide), or is one of them the target (long)?"
    sizes = [
        size for column in measured if column.numbers is not None and (size := abs(column.numbers).mean())
    ]
    answers = (
        ["wide", "long"]
        if max(sizes, default=0) < _SIZES_OF_ONE_KIND * min(sizes, default=1)
        else ["long", "wide"]
    )
    return bool(proposal.guess("source.layout", question, answers) == "wide")


def _groups_of_orders(candidates: list[Column], proposal: Proposal) -> list[Column]:
    """Of a list of orders, any column of labels could make the series."""
    labels = [c for c in candidates if c.numbers is None or c.has_key_name]
    labels = [c for c in labels if c.count * _ORDERS_IN_A_SERIES <= len(c.cells) and (c.codes >= 0).all()]
    if not labels:
        return []
    named = [column.name for column in labels if column.has_key_name]
    answers = list(dict.fromkeys([*named[:1], "(none)", *_names(labels)]))
    answer, remark = proposal.choose("By which column are the rows split into series?", answers)
    keys = [column for column in labels if column.name == answer]
    proposal.settings["columns.series"], proposal.remarks["columns.series"] = _names(keys), remark
    return keys


def _infer_static(columns: list[Column], keys: list[Column], proposal: Proposal) -> None:
    if not keys:
        return
    series = pd.DataFrame({key.name: key.codes for key in keys}).groupby(_names(keys)).ngroup()
    static = [
        column.name
        for column in columns
        if column.name not in proposal.named_columns
        and not (column.tells_time or column.is_row_number)
        and column.count > 1
        and (pd.Series(column.codes).groupby(series).nunique() == 1).all()
    ]
    proposal.infer("columns.static", static, "constant in each series")


def _infer_known_future(columns: list[Column], target: Column, when: np.ndarray, proposal: Proposal) -> None:
    """Covariates are proposed only where the file shows that they are known ahead."""
    has_actual = target.has_value()
    ahead = when > when[has_actual].max() if has_actual.any() else has_actual
    known = [
        column.name
        for column in (columns if ahead.any() else [])
        if column.name not in proposal.named_columns
        and not (column.is_date or column.is_clock)
        and column.count > 1
        and column.has_value()[ahead].any()
        and column.has_value()[~ahead].any()
    ]
    proposal.infer("columns.known_future", known, "given in rows after the last actual")
