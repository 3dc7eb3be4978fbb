"""`init` gets a file's structure right, and proves it."""

import os
import pty
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

from forecasting_lib.config import load_jobs
from forecasting_lib.errors import DataError
from forecasting_lib.proposal import propose
from tests.projects import one_series, sales

RANDOM = np.random.default_rng(0)
HOURS = pd.date_range("2024-03-13", periods=96, freq="h")
DAYS = pd.date_range("2024-01-01", periods=40)
PLACES = {"a": (1.5, "north"), "b": (2.5, "north"), "c": (3.5, "south")}
ORDERED = DAYS[RANDOM.integers(0, 40, 600)]
ORDERS = pd.DataFrame(
    {
        "Ship Date": ORDERED + pd.to_timedelta(RANDOM.integers(1, 6, 600), "D"),
        "Order Date": ORDERED,
        "Customer": RANDOM.integers(0, 150, 600).astype(str) + "x",
        "Mode": RANDOM.choice(["post", "van"], 600),
        "Category": RANDOM.choice(["desks", "paper"], 600),
        "Sales": RANDOM.integers(1, 9, 600) + 0.5,
    }
)
YEARS = [str(year) for year in range(2000, 2012)]
BY_YEAR = pd.DataFrame([[5] * 12] * 3, columns=YEARS)


def infer(tmp_path, content, ask=None, **given):
    (file := tmp_path / "data.csv").write_text(
        content if isinstance(content, str) else content.to_csv(index=False)
    )
    proposal = propose(str(file), {key.replace("__", "."): value for key, value in given.items()}, ask)
    (tmp_path / "job.yaml").write_text(proposal.text())
    assert load_jobs(tmp_path / "job.yaml")[0].columns == proposal.job.columns
    return proposal


CASES = {
    "a clock is part of the time": (
        pd.DataFrame({"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H.%M.%S"), "CO": 2.5}),
        {"columns.time": ["Date", "Time"], "columns.series": None, "frequency": "h"},
        "1 series from 96 rows, 2024-03-13 00:00 to 2024-03-16 23:00 at frequency h; 96 actuals that sum to 240.00",
    ),
    "a quarter is part of the time": (
        pd.DataFrame({"Year": np.repeat(YEARS, 4), "Period": ["Q1", "Q2", "Q3", "Q4"] * 12, "GDP": 1.5}),
        {"columns.time": ["Year", "Period"], "columns.series": None},
        "48 actuals that sum to 72.00",
    ),
    "a second date is no key": (
        ORDERS,
        {"columns.time": "Order Date", "columns.series": ["Category"], "source.aggregate": "sum"},
        f"2 series from 600 rows.* sum to {ORDERS.Sales.sum():,.2f}",
    ),
    "coordinates and regions are static": (
        sales(days=40).pipe(
            lambda rows: pd.DataFrame(rows.shop.map(PLACES).tolist(), columns=["lat", "area"]).join(rows)
        ),
        {"columns.series": ["shop"], "columns.static": ["lat", "area"]},
        "3 series",
    ),
    "numbers can be keys": (
        sales([3, 5, 8], days=40).rename(columns={"shop": "feeder"}),
        {"columns.series": ["feeder"], "columns.target": "units"},
        "3 series",
    ),
    "a column that goes on is known ahead": (
        one_series([5.5] * 30 + ["NA"] * 10).assign(price=np.arange(40), visits=[*range(30), *[None] * 10]),
        {"columns.known_future": ["price"], "horizon": 10},
        "30 actuals",
    ),
    "temperatures are not summed": (
        pd.DataFrame(
            {"time": DAYS[0] + pd.to_timedelta(RANDOM.integers(0, 20 * 86400, 500), "s"), "temperature": 20}
        ),
        {"source.aggregate": "mean", "frequency": "D"},
        r"20 actuals that sum to 400.00",
    ),
    "an optional key, and a source line under a wide table": (
        BY_YEAR.assign(Province=[None, "East", "West"], Country=["A", "C", "C"], Lat=[1.5, 2.5, 3.5])
        .iloc[:, [12, 13, 14, *range(12)]]
        .to_csv(index=False)
        + "Source: the office\n",
        {"columns.series": ["Province", "Country"], "columns.static": ["Lat"]},
        "3 series.*36 actuals that sum to 180.00",
    ),
    "a period with a note is a period": (
        BY_YEAR.rename(columns={"2005": "2005 before revision"}).assign(
            **{"2005 after revision": 6, "Group": list("abc")}
        ),
        {"columns.series": ["Group"], "source.aggregate": "last"},
        "3 series.*36 actuals that sum to 183.00",
    ),
    "months beside years": (
        pd.DataFrame(
            {"Year": YEARS}
            | dict.fromkeys(pd.date_range("2020", periods=12, freq="MS").strftime("%b"), 2)
            | {"Annual": 24}
        ),
        {"columns.time": ["Year", "month"], "source.layout": "wide"},
        "144 actuals that sum to 288.00",
    ),
    "an hour that comes twice": (
        one_series(range(60)).assign(
            date=pd.date_range("2024-11-02", periods=60, freq="h", tz="US/Eastern").tz_localize(None)
        ),
        {"timezone": "America/New_York", "source.aggregate": None},
        "60 actuals",
    ),
    "readings are not summed, whatever their name": (
        pd.DataFrame({"time": HOURS.repeat(3), "bearing": np.arange(288)}),
        {"source.aggregate": "mean"},
        "96 actuals",
    ),
    "periods of the BLS, with the year's average": (
        "Series Id:  X1\n\nSeries id,Year,Period,Value,\n"
        + "".join(f"X1,{year},M{month:02},2.5\n" for year in (2020, 2021) for month in range(1, 14)),
        {"columns.time": ["Year", "Period"], "source.aggregate": None},
        "24 actuals that sum to 60.00",
    ),
    "a table under a station's description": (
        "Source,Latitude,Longitude,Elevation\nX,40.5,-108.5,2168\ntime,load,wind\n"
        + "".join(f"{time:%Y%m%d:%H%M},2,{time.hour}\n" for time in HOURS)
        + "load: in MW, at the meter, net, gross\n",
        {"columns.time": "time", "columns.target": "load"},
        "96 actuals that sum to 192.00",
    ),
    "a table under many comments": (
        "# This line, like others, has commas.\n" * 70
        + "# year;emissions\n"
        + "".join(f"{year}.0;3\n" for year in YEARS),
        {"columns.time": "# year", "frequency": "YS-JAN"},
        "12 actuals that sum to 36.00",
    ),
    "sensors with clocks of their own": (
        pd.DataFrame(
            {
                "time": HOURS.repeat(2) + pd.to_timedelta(RANDOM.uniform(-40, 40, 192), "s"),
                "sensor": ["a", "b"] * 96,
            }
        ).assign(heat=2),
        {"columns.series": ["sensor"], "source.aggregate": None, "frequency": "h"},
        "2 series.*192 actuals",
    ),
    "numbered periods are part of the time": (
        pd.DataFrame(
            {"Year": np.repeat(YEARS, 12), "Period": [f"P{n:02}" for n in range(1, 13)] * 12, "sales": 1}
        ),
        {"columns.time": ["Year", "Period"], "frequency": "MS"},
        "144 actuals",
    ),
    "24 states are not hours": (
        pd.DataFrame({"date": DAYS} | {f"A{letter}": 2 for letter in "BCDEFGHIJKLNOPQRSUVWXYZA"}),
        {"columns.series": ["series"], "frequency": "D"},
        "24 series",
    ),
    "weeks from 1 January": (
        pd.DataFrame({"year": np.repeat([2018, 2019], 53), "week": [*range(1, 54)] * 2, "sales": 2}),
        {"source.week_numbers": "jan1", "frequency": "W-JAN1"},
        "106 actuals that sum to 212.00",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_structure_and_what_it_gives(tmp_path, case):
    content, expected, summary = CASES[case]
    proposal = infer(tmp_path, content)
    assert {key: proposal.settings.get(key) for key in expected} == expected
    assert pd.Series(proposal.summary[:1]).str.contains(summary).item(), proposal.summary


def test_what_is_unsure_is_asked_or_else_marked(tmp_path):
    marked = [
        line.split(":")[0].strip()
        for line in infer(tmp_path, ORDERS).text().splitlines()
        if "check this" in line
    ]
    assert marked == ["aggregate", "series"]
    proposal = infer(tmp_path, ORDERS, ask=lambda question, answers: answers[-1])
    assert (proposal.settings["source.aggregate"], proposal.settings["columns.series"]) == ("last", ["Mode"])
    assert "check this" not in proposal.text()


def test_a_job_that_would_be_refused_is_not_offered_and_the_advice_can_be_given_to_init(tmp_path):
    rows = one_series([*np.arange(30) + 0.5, "broken"])
    with pytest.raises(DataError, match=r"line 32.*source.missing_marks.*--set KEY=VALUE"):
        infer(tmp_path, rows)
    assert "30 actuals" in infer(tmp_path, rows, source__missing_marks="broken").summary[0]
    with pytest.raises(DataError, match="infinite"):
        infer(tmp_path, one_series([*np.arange(30) + 0.5, np.inf]))


@pytest.mark.parametrize(("code", "count"), [(-200, 10), (-9999, 1)])
def test_a_code_for_no_value_is_written_to_the_job_file(tmp_path, code, count):
    values = np.arange(60) % 11 + 0.5
    values[5 : 5 + count] = code
    proposal = infer(tmp_path, one_series(values), source__missing_marks="off")
    assert load_jobs(tmp_path / "job.yaml")[0].source.missing_marks == ("off", str(code))
    assert f"check this: Is {code} in 'units' a code" in proposal.text()
    assert f"{60 - count} actuals" in proposal.summary[0]
    proposal = infer(tmp_path, one_series(values), ask=lambda question, answers: answers[-1])
    assert (proposal.job.source.missing_marks, proposal.job.source.real_values) == ((), (code,))


def test_a_refund_is_not_written_as_a_code(tmp_path):
    rows = ORDERS.assign(Sales=ORDERS.Sales.mask(ORDERS.index == 7, -99.99))
    assert infer(tmp_path, rows).job.source.missing_marks == ()


@pytest.mark.parametrize("expected", ["add", "replace"])
def test_the_overlap_of_summed_files_is_guessed_and_written(tmp_path, expected):
    rows = one_series(np.arange(60) % 7 + 10.5)
    first, second = (rows, rows) if expected == "add" else (rows[:40], rows[30:])
    first.to_csv(tmp_path / "1.csv", index=False)
    second.assign(units=second.units + 1).to_csv(tmp_path / "2.csv", index=False)
    proposal = propose(str(tmp_path / "*.csv"), {"source.aggregate": "sum"})
    assert proposal.job.source.overlap == expected
    assert proposal.remarks["source.overlap"].startswith("check this")


def test_a_file_without_a_header_loses_no_row(tmp_path):
    with pytest.raises(DataError, match="has no header"):
        infer(tmp_path, one_series(np.arange(30) + 0.5).to_csv(index=False, header=False))


def test_on_a_terminal_an_ambiguous_date_order_is_asked(tmp_path):
    (tmp_path / "a.csv").write_text("date,units\n" + "".join(f"3/{day}/2024,{day}\n" for day in range(1, 13)))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"2\n")
    command = [
        sys.executable,
        "-c",
        "from forecasting_lib.cli import main; main()",
        "init",
        "a.csv",
        "--set",
        "holidays=NO",
    ]
    done = subprocess.run(command, stdin=terminal, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    os.close(keyboard), os.close(terminal)
    assert "2024-03-01 to 2024-03-12" in done.stdout, done.stderr
    job = yaml.load((tmp_path / "a.yaml").read_text(), yaml.BaseLoader)
    assert (job["source"]["date_order"], job["holidays"]) == ("mdy", "NO")
