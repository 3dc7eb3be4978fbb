"""The header is found among titles and metadata, and no data row is dropped on the way."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from forecasting_lib.config import load_jobs
from forecasting_lib.errors import ConfigError, DataError
from forecasting_lib.proposal import propose
from forecasting_lib.reading.cells import Conventions
from forecasting_lib.reading.parsing import Parser
from forecasting_lib.reading.sources import read_files

MONTHS = pd.date_range("2020-01-01", periods=24, freq="MS")
HEADER = "date,shop,units\n"
BODY = "2024-01-01,a,1\n2024-01-02,a,2\n2024-01-03,a,3\n"
METADATA = (
    "Unit,Number,Number\nSeries Type,Original,Original\nData Type,FLOW,FLOW\nFrequency,Month,Month\n"
    "Collection Month,1,1\nSeries Start,Jan-2020,Jan-2020\nSeries End,Dec-2021,Dec-2021\nNo. Obs,24,24\n"
)


def render_months(template):
    """Return a line per month, in which `value` runs from 100 to 123, and so sums to 2,676."""
    return "".join(
        template.format(time=time, value=100 + index, total=300 + 2 * index, twice=200 + index) + "\n"
        for index, time in enumerate(MONTHS)
    )


def convert_to_workbook(text):
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(text), delimiter=";" if ";" in text else ","):
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def read_rows(job):
    return pd.concat(read_files(Parser(job, Conventions()), {})[1].values())


# By name: the file, the expected time and target columns, and the sum of the target.
LAYOUTS = {
    "total row under the header": (
        '"Service","EC2($)","Load Balancing($)","Total costs($)"\n"Service total","2676","5076","7752"\n'
        + render_months('"{time:%Y-%m-%d}","{value}","{twice}","{total}"'),
        ["Service", "Total costs($)"],
        7752,
    ),
    "metadata rows": (
        f",Visitors,Residents\n{METADATA}Series ID,A85232,A85233\n" + render_months("{time:%b-%Y},{value},7"),
        ["column 1", "Visitors"],
        2676,
    ),
    "metadata rows that end in numbers": (
        f"Title,Visitors,Residents\n{METADATA}" + render_months("{time:%Y-%m-%d},{value},7"),
        ["Title", "Visitors"],
        2676,
    ),
    "blank headers, a units row and footers": (
        "Table 61111\nPrices;;;;\n;;Price index;Change on year;Change on month\n;;2015=100;in (%);in (%)\n"
        + render_months("{time:%Y};{time:%B};{value};.;+0.5")
        + "2022;January;...;...;...\n______\n(c) Statistical Office 2022\ncreated: 2022-01-21 / 20:00:51\n",
        ["column 1", "column 2", "Price index"],
        2676,
    ),
    "blank headers over numeric months": (
        "Visits by month;;\n;;Visits\n"
        + render_months("{time:%Y};{time.month};{value}")
        + "Source: our own count\n",
        ["column 1", "column 2", "Visits"],
        2676,
    ),
    "key and value preamble": (
        "Station,Berlin\nElevation,38\ndate,visits\n" + render_months("{time:%Y-%m-%d},{value}"),
        ["date", "visits"],
        2676,
    ),
    "group header": (
        ",Shop,Shop\ndate,visits,staff\n" + render_months("{time:%Y-%m-%d},{value},7"),
        ["date", "visits"],
        2676,
    ),
}


@pytest.mark.parametrize("is_workbook", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_init_writes_a_job_that_reads_the_layout(project, layout, is_workbook):
    text, expected_columns, expected_sum = LAYOUTS[layout]
    project.write(convert_to_workbook(text) if is_workbook else text, "data")
    project.file.write_text(propose(str(project.folder / "data"), {}).text())
    [job] = load_jobs(project.file)
    assert [*job.columns.time, job.columns.target] == expected_columns
    rows = read_rows(job).dropna(subset="value")
    assert (rows.time.tolist(), rows.value.sum()) == (MONTHS.tolist(), expected_sum)


def test_a_total_row_under_the_header_is_dropped_in_the_wide_layout(project):
    project.configure(source={"layout": "wide"}, columns={"time": "Service"})
    project.write("Service,EC2,S3\nService total,3,30\n2024-01-01,1,10\n2024-01-02,2,20\n")
    np.testing.assert_array_equal(project.panel().values, [[1, 2], [10, 20]])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (HEADER + "unknown,a,5\n" + BODY, 2),
        (HEADER + ",a,5\n" + BODY, 2),
        (HEADER + "Unit,,pieces\nTBD,a,5\n" + BODY, 3),
        (HEADER + "2023-13-31,a,5\nUnit,,pieces\n" + BODY, 2),
        (HEADER + BODY + "2024-01-32,Total Wine,5\n", 5),
        (HEADER + BODY + "2024-01-32,a,5 pcs\n", 5),
    ],
)
def test_a_value_without_a_date_is_refused(project, text, line):
    with pytest.raises(DataError, match=f"does not hold a date: line {line} "):
        read_rows(project.write(text).job)


def test_init_does_not_skip_a_single_undated_row(project):
    project.write("date,units\nTBD,5\n" + render_months("{time:%Y-%m-%d},{value}"))
    with pytest.raises(DataError, match=r"line 2 .*source.skip_rows to \[2\]"):
        propose(str(project.folder / "sales.csv"), {})


@pytest.mark.parametrize("convert", [str, convert_to_workbook])
def test_the_advised_skip_rows_read_the_file(project, convert):
    project.write(convert(f"Report\n\n{HEADER}Count,,3\nDecimals,,0\n{BODY}"))
    with pytest.raises(DataError, match=r"line 4 .*line 5 .*set source.skip_rows to \[4, 5\]"):
        read_rows(project.job)
    assert read_rows(project.configure(source={"skip_rows": [4, 5]}).job).value.tolist() == [1, 2, 3]


@pytest.mark.parametrize("convert", [str, convert_to_workbook])
def test_the_advised_header_row_reads_the_file(project, convert):
    project.write(convert("note\n" * 250 + HEADER + BODY))
    with pytest.raises(DataError, match=r"set source.header_row"):
        read_rows(project.job)
    rows = read_rows(project.configure(source={"header_row": 251}).job)
    assert (rows.line.tolist(), rows.value.tolist()) == ([252, 253, 254], [1, 2, 3])


def test_header_row_overrides_an_earlier_match(project):
    project.write(f"{HEADER}2023-12-31,all,6\n\n{HEADER}{BODY}").configure(source={"header_row": 4})
    assert read_rows(project.job).value.tolist() == [1, 2, 3]


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_line_numbers_count_the_line_breaks_in_quoted_cells(project, line_break):
    text = 'date,shop,units,"free\ntext"\n2024-01-01,a,1,"x\n\ny"\n9,9,9,9,9,9\n2024-01-02,a,2,\n'
    project.write(text.replace("\n", line_break))
    with pytest.raises(DataError, match="line 6 has 6 cells"):
        read_rows(project.job)
    rows = read_rows(project.configure(source={"skip_rows": 6}).job)
    assert (rows.line.tolist(), rows.value.tolist()) == ([3, 7], [1, 2])


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ({"header_row": 9}, DataError, "nothing on line 9"),
        ({"header_row": 0}, ConfigError, "header_row"),
        ({"header_row": 1, "skip_rows": [1]}, ConfigError, "must not be in skip_rows"),
        ({"path": None, "url": "sqlite://", "table": "t", "skip_rows": 2}, ConfigError, "only to files"),
    ],
)
def test_invalid_row_numbers_are_refused(project, source, error, message):
    with pytest.raises(error, match=message):
        read_rows(project.write(HEADER + BODY).configure(source=source).job)
