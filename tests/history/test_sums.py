"""With `aggregate: sum`, the history is the source's own sum, or the run is refused and names `source.overlap`."""

import os

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from forecasting_lib.history.overlap import AmbiguousOverlapError
from forecasting_lib.history.updating import update

PRICES = [2.5, 3.0, 4.5, 6.0]


def make_orders(days=60, per_day=8, seed=0, amounts=range(1, 6), shops="a"):
    rng = np.random.default_rng(seed)
    dates = np.repeat(pd.date_range("2024-01-01", periods=days), 1 + rng.poisson(per_day - 1, days))
    return pd.DataFrame(
        {"date": dates, "shop": rng.choice(list(shops), len(dates)), "units": rng.choice(amounts, len(dates))}
    )


class Source:
    """A directory of summed files, and the history that was read from it."""

    def __init__(self, project):
        self.project = project.configure(source={"path": "*.csv", "aggregate": "sum"})
        self.history = None

    def ingest(self, files, **settings):
        """Write `files`, remove those that are None, and return the sum of the updated history."""
        for name, rows in files.items():
            path = self.project.folder / f"{name}.csv"
            path.unlink() if rows is None else rows.to_csv(path, index=False)
        self.history = update(self.project.configure(source=settings).job, self.history)
        assert self.history.doubts == []
        return self.history.rows.value.sum()

    def assert_refused(self, files):
        with pytest.raises(DataError, match=r"\.csv and .*\.csv both have rows.*Set source\.overlap"):
            self.ingest(files)


@pytest.fixture
def source(project):
    return Source(project)


def test_a_table_that_is_rewritten_with_new_part_names_and_a_load_time(source):
    rows, removed = make_orders(), {}
    for write in range(3):
        rows = rows.sample(frac=1, random_state=write)[2:].assign(loaded_at=write)
        parts = {f"part-0000{n}-{write}": rows[n::3] for n in range(3)}
        assert source.ingest(removed | parts) == rows.units.sum()
        removed = dict.fromkeys(parts)


@pytest.mark.parametrize("overlap", [None, "add", "replace"])
def test_a_removed_file_that_returns_under_another_name_counts_once(source, overlap):
    rows = make_orders(days=28)
    weeks = {f"week{n}": week for n, week in rows.groupby(rows.date.dt.isocalendar().week)}
    source.ingest(weeks, overlap=overlap)
    source.ingest({"week2": None})
    resent = weeks["week2"].drop(weeks["week2"].index[20])
    assert source.ingest({"resent": resent}) == rows.units.sum() - weeks["week2"].units.iloc[20]


def test_an_exact_copy_counts_once_and_a_revised_copy_needs_the_setting(source):
    rows = make_orders(amounts=range(1000))
    week = rows[rows.date.between("2024-02-01", "2024-02-07")]
    assert source.ingest({"all": rows, "week": week}) == rows.units.sum()
    source.assert_refused({"week": week.assign(units=week.units + 1)})
    assert source.ingest({}, overlap="replace") == rows.units.sum() + len(week)


def test_two_tills_with_one_price_list_are_never_taken_for_copies(source):
    tills = {
        "kiosk": make_orders(per_day=2, amounts=PRICES),
        "main": make_orders(per_day=20, seed=1, amounts=PRICES),
    }
    files = {f"{day:%F}_{till}": rows for till in tills for day, rows in tills[till].groupby("date")}
    source.assert_refused(files)
    assert source.ingest({}, overlap="add") == sum(rows.units.sum() for rows in tills.values())


@pytest.mark.parametrize("keeps_old_exports", [True, False])
def test_rolling_exports_of_days_replace_days_and_not_weeks(source, keeps_old_exports):
    source.project.configure(frequency="W")
    rows = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=42), "shop": "a"})
    rows["units"] = 1000 + np.arange(42)
    source.ingest({"export28": rows[:28]})
    for end in range(29, 43):
        rows.loc[end - 2, "units"] += 3
        files = {f"export{end}": rows[end - 3 : end]}
        if end == 29:
            source.assert_refused(files)
        files |= {} if keeps_old_exports else {f"export{end - 1}": None}
        assert source.ingest(files, overlap="replace") == rows.units[:end].sum()


def test_exports_that_arrive_together_replace_each_other_in_numeric_order(source):
    rows = make_orders()
    files = {"export9": rows, "export10": rows.assign(units=rows.units + 1)}
    assert source.ingest(files, overlap="replace") == files["export10"].units.sum()


def test_files_without_a_common_series_and_time_add_up(source):
    hours = pd.DataFrame(
        {"date": pd.date_range("2024-01-01", periods=240, freq="h"), "shop": "a", "units": 1}
    )
    source.project.configure(frequency="D")
    assert source.ingest({"even": hours[::2], "odd": hours[1::2], "b": hours.assign(shop="b")}) == 480


@pytest.mark.parametrize(
    ("name", "has_order_numbers", "overlap"),
    [("today", False, None), ("day{}", True, None), ("day{}", False, "add")],
)
def test_late_orders_add_to_their_day_and_stay(source, name, has_order_numbers, overlap):
    rows = make_orders(days=40, amounts=[1, 2])
    days = [day for _, day in (rows.reset_index() if has_order_numbers else rows).groupby("date")]
    expected = source.ingest({name.format(""): pd.concat(days[:30])}, overlap=overlap)
    for number, day in enumerate(days[30:]):
        rows = day.assign(
            date=day.date - pd.to_timedelta((day.index == day.index[0]) * (number % 3 + 1), "D")
        )
        expected += rows.units.sum()
        assert source.ingest({name.format(number): rows}) == expected


def test_exports_that_overlap_within_a_day_need_order_numbers(source):
    rows = make_orders(days=10, per_day=30, amounts=[1, 2])
    source.assert_refused({"first": rows[:160], "second": rows[150:]})
    rows = rows.reset_index(names="order")
    assert source.ingest({"first": rows[:160], "second": rows[150:]}) == rows.units.sum()


def test_a_window_that_starts_within_a_day(source):
    hours = pd.DataFrame(
        {"date": pd.date_range("2024-01-01", periods=500, freq="h"), "shop": "a", "units": 1}
    )
    for end in range(300, 500, 17):
        assert source.ingest({"recent": hours[:end] if end == 300 else hours[end - 100 : end]}) == end


def test_cancelling_the_only_order_of_an_item_deletes_all_its_lines(source):
    rows = make_orders()
    source.ingest({"all": pd.concat([rows[:99], rows.iloc[[99] * 4].assign(shop="rare"), rows[99:]])})
    assert source.ingest({"all": rows}) == rows.units.sum()


# For each way to export: the files on a day, from the rows so far, and the `source.overlap` that describes it.
EXPORTS = {
    "one whole file": (lambda rows, day: {"all": rows}, None),
    "one rolling file": (lambda rows, day: {"recent": rows[rows.day > day - 8]}, None),
    "a renamed whole file": (lambda rows, day: {f"all{day}": rows}, None),
    "a renamed rolling file": (lambda rows, day: {f"recent{day}": rows[rows.day > day - 8]}, None),
    "a file a day": (lambda rows, day: {f"day{n}": part for n, part in rows.groupby("day")}, None),
    "a file a shop": (lambda rows, day: dict(list(rows.groupby("shop"))), None),
    "parts": (lambda rows, day: {f"part-{n}-{day}": rows[n::2] for n in range(2)}, None),
    "a file a till": (lambda rows, day: dict(list(rows.groupby("till"))), "add"),
    "a renamed file a till": (
        lambda rows, day: {f"{n}{day}": part for n, part in rows.groupby("till")},
        "add",
    ),
    "a file a till and day": (
        lambda rows, day: {f"{n}{till}": part for (n, till), part in rows.groupby(["day", "till"])},
        "add",
    ),
    "accumulating whole files": (lambda rows, day: {f"all{day}": rows}, "replace"),
    "accumulating rolling files": (lambda rows, day: {f"recent{day}": rows[rows.day > day - 6]}, "replace"),
}


def perturb(rows, day, rng, amounts):
    """Return `rows` with a corrected, a cancelled or a late order within the last days, or with none of them."""
    recent = rows[rows.day.between(day - 3, day - 1)]
    index = rng.choice(recent.index[recent.duplicated(["day", "till"])])
    match rng.integers(4):
        case 0:
            return rows.assign(units=rows.units.mask(rows.index == index, rng.choice(amounts)))
        case 1:
            return rows.drop(index)
        case 2:
            late = rows.loc[[index]].assign(units=rng.choice(amounts)).set_axis([rows.index.max() + 1])
            return pd.concat([rows, late]).sort_values("day", kind="stable")
    return rows


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("seed", range(int(os.environ.get("FORECAST_TEST_SEEDS", 2))))
def test_actuals_equal_the_source_or_the_setting_is_named(source, export, seed):
    rng = np.random.default_rng([seed, list(EXPORTS).index(export)])
    (split, overlap), amounts = EXPORTS[export], [PRICES, np.arange(1, 999) / 4, [1]][rng.integers(3)]
    source.project.configure(frequency=str(rng.choice(["D", "W"])))
    rows = make_orders(14, rng.integers(8, 20), rng.integers(1000), amounts, "ab"[: rng.integers(1, 3)])
    rows["day"], rows["till"] = rows.date.dt.day, rng.choice(["kiosk", "main"], len(rows), p=[0.2, 0.8])
    if rng.random() < 0.5:
        rows["date"] += pd.to_timedelta(rng.integers(9, 18, len(rows)), "h")
    columns, previous = ["date", "shop", "units", *(["order"] if rng.random() < 0.5 else [])], {}
    for day in range(6, 15):
        rows = perturb(rows, day, rng, amounts)
        known = rows[rows.day <= day].reset_index(names="order")
        files = {name: part[columns] for name, part in split(known, day).items()}
        changes = files if overlap == "replace" else dict.fromkeys(previous) | files
        try:
            source.ingest(changes)
        except AmbiguousOverlapError:
            assert overlap, "this export is not ambiguous"
            source.assert_refused({})
            source.ingest({}, overlap=overlap)
        history, previous = source.history.rows, files
        actual = history.groupby([history[":shop"].astype(str), history.time.dt.day]).value.sum()
        assert actual.to_dict() == known.groupby(["shop", "day"]).units.sum().to_dict()
