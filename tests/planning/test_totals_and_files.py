"""Calendar totals, exports, and what a notebook keeps."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from forecasting_lib import Forecaster
from forecasting_lib.errors import ConfigError
from tests.projects import fitted, one_series, sales

SPANS = ["day", "week", "month", "quarter", "year"]


def test_calendar_totals_are_the_actuals_so_far_and_the_forecast(anywhere):
    rows = sales(days=117)  # to Friday 26 April
    rows = rows[(rows.shop != "c") | (rows.date < "2024-04-03")]
    totals = {"calendar": SPANS, "year_starts": 5}
    anywhere.configure(totals=totals, quantiles=0.95, validation={"accept": "missing_series"})
    anywhere.write(rows).run(search="never")
    found, ahead = anywhere.table("calendar_totals"), anywhere.table("forecasts_latest")
    whole = found[(found.level == "all") & (found.span != "day")].set_index("span")
    assert whole.first_time.astype(str).to_dict() == {
        "month": "2024-04-01",
        "quarter": "2024-02-01",
        "week": "2024-04-22",
        "year": "2024-01-01",
    }
    for span, total in whole.iterrows():
        so_far = rows.units[rows.date >= str(total.first_time)].sum()
        rest = ahead.forecast[ahead.target_time <= total.last_time].sum()
        assert (total.actual_to_date, total.forecast) == pytest.approx((so_far, so_far + rest))
        assert so_far < total.p10 < total.forecast < total.p90
        assert found[(found.level == "series") & (found.span == span)].forecast.sum() == pytest.approx(
            total.forecast
        )
    days = found[(found.level == "series") & (found.span == "day")]
    assert days.p90.tolist() == ahead.p90.tolist()
    assert len(anywhere.table("calendar_total_quantiles")) == len(found)


def test_a_local_day_of_23_hours():
    rows = one_series(np.arange(24.0 * 9) % 24 + 9, "2024-03-21 10:00Z", "h")
    model = fitted(rows, 40, timezone="Europe/Madrid", totals={"calendar": "day"}, tune=False)
    assert model.predict_calendar_totals().query("level == 'series'").periods.tolist() == [24, 23]


def test_a_workbook_opens_ready_to_use(project, forecast):
    rows = sales(["007", "=1+1"]).assign(step="east")
    project.configure(columns={"static": "step"}, quantiles=[0.95, 0.05]).write(rows).run(search="never")
    forecast("export sales.yaml --out f.xlsx")
    book, published = openpyxl.load_workbook("f.xlsx"), project.table("forecasts_latest")
    assert book.sheetnames == ["forecasts_latest", "by_period", "forecast_totals"]
    first = dict(zip((cell.value for cell in book.active[1]), book.active[2], strict=True))
    assert (first["shop"].value, first["series_step"].value) == ("007", "east")
    assert [name for name in first if name[0] == "p"] == ["p5", "p10", "p50", "p90", "p95"]
    assert first["p95"].value > first["p90"].value
    assert first["forecast"].number_format == "#,##0"
    across = pd.read_excel("f.xlsx", "by_period", dtype={"shop": str}, engine="calamine")
    assert across.shop[:2].tolist() == ["007", "=1+1"]
    np.testing.assert_allclose(across.iloc[:2, 4:-1].to_numpy().ravel(), published.forecast)
    assert across.Total.iloc[-1] == pytest.approx(published.forecast.sum())
    forecast("export sales.yaml --table forecast_totals --out t.csv")
    assert pd.read_csv("t.csv").p95.notna().all()


@pytest.fixture(scope="module")
def model():
    rows = sales([1, 2, 10]).assign(kind=pd.Categorical(["$x$", "y", "y"] * 120), open=True)
    return fitted(rows, series=["shop", "kind", "open"], tune=False)


def test_keys_come_back_in_their_types(model):
    for rows in (model.predict(), model.explain({"kind": "y"}), model.backtest(1).rows):
        assert rows[["shop", "kind", "open"]].dtypes.astype(str).tolist() == ["int64", "category", "bool"]
        assert rows[rows.shop == 10].series_id.unique().tolist() == ["10/y/True"]
    assert model.importances_.sum() == pytest.approx(1)


def test_a_plot_shows_the_forecast(model):
    figure = model.plot((1, "$x$"), components=True)
    figure.canvas.draw()
    np.testing.assert_allclose(figure.axes[0].lines[1].get_ydata(), model.predict().forecast[:7])
    np.testing.assert_allclose(
        sum(line.get_ydata() for line in figure.axes[1].lines), model.predict().forecast[:7]
    )


def test_a_model_saved_by_version_0_2_0_loads_and_keeps_its_params():
    with pytest.warns(UserWarning, match="fitted again from its data"):
        loaded = Forecaster.load(Path(__file__).parent / "stored/format_1.forecast")
    expected = pd.read_csv(Path(__file__).parent / "stored/format_1.csv")
    assert loaded.predict().forecast.to_numpy() == pytest.approx(expected.forecast, rel=0.03)
    assert loaded.params_["max_depth"] == 7
    assert loaded.job.source.missing_marks == ("-9999",)


def test_a_saved_model_gives_the_same_and_so_does_one_of_another_version(model, tmp_path):
    model.save(path := tmp_path / "model.forecast")
    again, content = Forecaster.load(path), path.read_bytes()
    assert again.predict().equals(model.predict())
    assert again.explain().equals(model.explain())

    lasting, cached = content.split(b'forecasting-lib {"format"')
    assert b"forecasting_lib" not in lasting
    path.write_bytes(
        lasting + b'forecasting-lib {"format"' + cached.replace(b'"version": "', b'"version": "0.0.', 1)
    )
    with pytest.warns(UserWarning, match="is fitted again"):
        assert Forecaster.load(path).predict().equals(model.predict())
    for damaged, message in (
        (content.replace(b"format 1", b"format 2", 1), "from a newer version"),
        (content[:5000], "cannot be read"),
        (b"date,units\n", "is not a saved Forecaster"),
    ):
        path.write_bytes(damaged)
        with pytest.raises(ConfigError, match=message):
            Forecaster.load(path)
