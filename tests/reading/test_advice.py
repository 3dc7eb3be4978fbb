"""Each refusal names a setting or an edit, and following it gives the right result."""

import io

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from forecasting_lib.validation.findings import require_passed
from tests.projects import one_series

HEADER = "date,shop,units\n"
GOOD = HEADER + "2024-01-01,a,1\n2024-01-02,a,2\n"


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as writer:
        for name, values in sheets.items():
            one_series(values).to_excel(writer, sheet_name=name, index=False)
    return file.getvalue()


def source(**settings):
    return {"source": settings}


# The file, the advice, the settings or the edit that follow it, and the actuals then.
CASES = [
    (HEADER + "01/02/2024,a,1\n02/02/2024,a,2\n", "Set source.date_order", source(date_order="dmy"), [1, 2]),
    (
        "date;shop;units\n2024-01-01;a;1,250\n2024-01-02;a;2,500\n",
        "Set source.decimal",
        source(decimal=","),
        [1.25, 2.5],
    ),
    (
        GOOD.replace(",a,", ",ЃЌЏђќ,").encode("cp1251"),
        "Set source.encoding",
        source(encoding="cp1251"),
        [1, 2],
    ),
    (workbook(plan=[5, 6], actual=[1, 2]), "Set source.sheet", source(sheet="actual"), [1, 2]),
    (GOOD + "2024-01-03,a,shut\n", "in source.missing_marks", source(missing_marks="shut"), [1, 2]),
    (GOOD + "2024-01-02,a,3\n", "set source.aggregate", source(aggregate="sum"), [1, 5]),
    (HEADER + "2024-01-01,a,1\n", "Set `frequency`", {"frequency": "D"}, [1]),
    (GOOD.replace("units", "unit"), "Did you mean 'unit'", {"columns": {"target": "unit"}}, [1, 2]),
    (
        "date,shop,units,units\n2024-01-01,a,1,5\n2024-01-02,a,2,6\n",
        r"Did you mean 'units \(2\)'",
        {"columns": {"target": "units (2)"}},
        [5, 6],
    ),
    (
        "date,shop,item,units\n2024-01-01,a,x,1\n2024-01-02,a,x,2\n2024-01-02,a,y,3\n",
        "to columns.series",
        {"columns": {"series": ["shop", "item"]}},
        [1, 2, 3],
    ),
    (GOOD + "2024-01-03,a,1,200\n", "Quote any cell", ("1,200", '"1,200.0"'), [1, 2, 1200]),
    (GOOD + '2024-01-03,"a,3\n2024-01-04,a,4\n', "Close the quote", ('"a', '"a"'), [1, 2, 3, 4]),
    (GOOD + "next 3rd,a,3\n", "Write them as 2024-03-31", ("next 3rd", "2024-01-03"), [1, 2, 3]),
    (GOOD + "0224-01-03,a,3\n", "line 4.*Correct it", ("0224", "2024"), [1, 2, 3]),
    (GOOD + "2024-01-02,,3\n", "remove those lines", ("2024-01-02,,3\n", ""), [1, 2]),
]
WIDE_CASES = [
    (
        "shop,2020,2021 old,2021 new\na,1,2,3\n",
        "set source.aggregate to last",
        source(aggregate="last"),
        [1, 3],
    ),
    ("shop,2020,2021,20x2\na,1,2,3\n", "20x2. Correct or remove", ("20x2", "2022"), [1, 2, 3]),
]


@pytest.mark.parametrize("case", range(len(CASES + WIDE_CASES)))
def test_following_the_advice(project, case):
    content, advice, cure, actuals = (CASES + WIDE_CASES)[case]
    project.configure(source={"layout": "long" if case < len(CASES) else "wide"})
    with pytest.raises(DataError, match=advice):
        require_passed(project.write(content).check()[1])
    cured = project.configure(**cure) if isinstance(cure, dict) else project.write(content.replace(*cure))
    grid, findings = cured.check()
    require_passed(findings)
    assert grid.panel.values[np.isfinite(grid.panel.values)].tolist() == actuals
