"""A file as people save it gives the same panel as a clean one, or a message that says why not."""

import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from tests.projects import AWKWARD_IDS, one_series, sales

ROWS = sales(["Köln", "b"], days=45).assign(units=lambda rows: (rows.units * 11).round(2))
CLEAN = ROWS.to_csv(index=False)


def dated(pattern):
    return ROWS.assign(date=ROWS.date.dt.strftime(pattern)).to_csv(index=False)


def numbered(write, separator=","):
    return ROWS.assign(units=ROWS.units.map(write)).to_csv(index=False, sep=separator)


def binary(write):
    write(file := io.BytesIO())
    return file.getvalue()


VARIANTS = {
    "tabs": ROWS.to_csv(index=False, sep="\t"),
    "pipes": ROWS.to_csv(index=False, sep="|"),
    "decimal commas": ROWS.to_csv(index=False, sep=";", decimal=","),
    "thousands": numbered("{:,.2f}".format),
    "german thousands": numbered(lambda value: f"{value:,.2f}".translate({44: ".", 46: ","}), ";"),
    "currency": numbered("${:,.2f}".format),
    "latin-1": CLEAN.encode("latin-1"),
    "utf-16": CLEAN.encode("utf-16"),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "header case": CLEAN.replace("date,shop,units", " Date ,SHOP, Units"),
    "title rows": "Sales report\nExported by finance\n\n" + CLEAN,
    "empty rows and a footer": CLEAN.replace("\n", "\n\n", 5) + ",,\nSource: the tills\n",
    "a total": CLEAN + "Total,,123456\n",
    "spaces": CLEAN.replace(",", ", "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "newest first": ROWS[::-1].to_csv(index=False),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%Y"),
    "short years": dated("%d.%m.%y"),
    "month names": dated("%b %d, %Y"),
    "compact": dated("%Y%m%d"),
    "midnights": dated("%Y-%m-%dT00:00:00Z"),
    "sales.csv.gz": gzip.compress(CLEAN.encode()),
    "sales.parquet": binary(ROWS.to_parquet),
    "sales.xlsx": binary(lambda file: ROWS.to_excel(file, index=False, startrow=2)),
}


def assert_clean(panel):
    assert list(panel.ids) == ["Köln", "b"]
    assert (panel.times[0], panel.origin) == (ROWS.date.min(), ROWS.date.max())
    np.testing.assert_array_equal(panel.values, ROWS.units.to_numpy().reshape(-1, 2).T)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_file(project, variant):
    name = variant if variant.startswith("sales.") else "sales.csv"
    assert_clean(project.configure(source={"path": name}).write(VARIANTS[variant], name).panel())


def test_a_column_per_series(project):
    wide = ROWS.pivot(index="date", columns="shop", values="units").assign(empty=None).reset_index()
    assert_clean(project.configure(source={"layout": "wide"}).write(wide).panel())


def test_a_column_per_period(project):
    wide = ROWS.astype({"date": str}).pivot(index="shop", columns="date", values="units").reset_index()
    assert_clean(project.configure(source={"layout": "wide"}).write(wide).panel())


def test_a_time_over_three_columns(project):
    rows = ROWS.assign(year=ROWS.date.dt.year, month=ROWS.date.dt.strftime("%b"), day=ROWS.date.dt.day).drop(
        columns="date"
    )
    assert_clean(project.configure(columns={"time": ["year", "month", "day"]}).write(rows).panel())


def test_a_date_and_an_hour_column(project):
    rows = one_series(np.arange(72.0), "2017-12-12", "h")
    rows = rows.assign(hour=rows.date.dt.hour, date=rows.date.dt.strftime("%d/%m/%Y"))
    panel = project.configure(columns={"time": ["date", "hour"]}).write(rows).panel()
    assert (panel.periods.frequency, str(panel.origin), panel.values.sum()) == (
        "h",
        "2017-12-14 23:00:00",
        2556,
    )


def test_statistical_periods_and_missing_marks(project):
    panel = project.write(
        "date,shop,units\n1995M01,a,:\n1995M02,a,1.5\n1995M03,a,:\n1995M04,a,2.5\n1995M05,a,3\n"
    ).panel()
    assert panel.periods.frequency == "MS"
    np.testing.assert_array_equal(panel.values, [[1.5, np.nan, 2.5, 3]])


def test_ids_stay_as_they_are(project):
    assert sorted(project.write(sales(AWKWARD_IDS, days=10)).panel().ids) == sorted(AWKWARD_IDS)


def test_keys_that_would_join_to_the_same_id_do_not(project):
    rows = pd.concat(
        [one_series([1, 2, 3], shop="a/b").assign(item="c"), one_series([4, 5, 6]).assign(item="b/c")]
    )
    assert project.configure(columns={"series": ["shop", "item"]}).write(rows).panel().ids.nunique() == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "date,shop,units\n01/02/2024,a,1\n02/02/2024,a,2\n03/02/2024,a,3\n",
            "day-first and month-first.*source.date_order",
        ),
        (
            "date;shop;units\n2024-01-01;a;1,234\n2024-01-02;a;2,345\n",
            "decimal or a thousands mark.*source.decimal",
        ),
        (CLEAN.replace("units", "unit"), "no column 'units'. Did you mean 'unit'"),
        (CLEAN + "2024-02-15,b,?0.2\n", r"not numbers.*line 92 \('\?0.2'\)"),
        (CLEAN + "2024-02-30,b,5\n", "does not hold a date: line 92"),
        (CLEAN + "2024-02-15,b,1,234\n", "line 92 has 4 cells"),
        (CLEAN + '2024-02-15,"b,5\n2024-02-16,b,5\n', "cannot be read"),
        (CLEAN + "0202-02-15,b,5\n", "year outside 1700 to 2200: line 92"),
        (CLEAN + "2124-02-15,b,5\n", "line 92 is dated 2124-02-15, decades from all the others"),
        ("date,shop,units\n", "a header, but no rows"),
        (CLEAN + "2024-02-15,b\0,5\n", "line 92 has a NUL character"),
        ("", "is empty"),
    ],
)
def test_what_cannot_be_read_is_named(project, content, message):
    with pytest.raises(DataError, match=message):
        project.write(content).check()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("year", ["0202", "9999", "1824"])
def test_a_mistyped_year_is_refused_under_a_memory_cap(project, year):
    project.write(sales(500, days=8, freq="min").to_csv(index=False) + f"{year}-01-01 00:00:00,s0001,5\n")
    code = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (2**31,) * 2); "
    code += "from forecasting_lib.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "check", project.file], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert done.stderr.startswith("Error:")
    assert year in done.stderr


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_a_file_of_many_blocks_keeps_each_value_with_its_row(project, style):
    rows = sales(500, days=1000)
    rows.loc[rows.sample(1000, random_state=0).index, "units"] = np.nan
    panel = project.write(rows.to_csv(index=False, **style)).panel()
    np.testing.assert_array_equal(panel.values, rows.pivot(index="shop", columns="date", values="units"))
