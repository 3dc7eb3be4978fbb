import numpy as np
import pytest

from forecasting_lib.features.anchored import AnchoredView
from forecasting_lib.features.level import LevelView
from forecasting_lib.features.rows import Rows
from forecasting_lib.features.spec import FeatureSpec
from tests.projects import one_series, sales


def rows_at(panel, spec, origin):
    series, step = np.divmod(np.arange(len(panel.ids) * panel.horizon), panel.horizon)
    return Rows(panel, spec, series, np.full(len(series), origin), step + 1)


@pytest.mark.parametrize(("freq", "horizon"), [("D", 30), ("h", 200), ("MS", 14)])
def test_a_row_is_the_same_without_what_follows_its_origin(project, freq, horizon):
    rows, rng = sales(days=900, start="1940-01-01", freq=freq), np.random.default_rng(0)
    rows = rows.assign(
        units=rows.units.mask(rng.random(len(rows)) < 0.03) + 50 * (rows.date.dt.day_of_week > 4)
    )
    panel = project.configure(horizon=horizon).write(rows).panel()
    spec = FeatureSpec.fit(panel, project.job)
    for origin in rng.integers(400, 700, 5):
        whole, cut = (rows_at(seen, spec, origin) for seen in (panel, panel.span(0, origin + 1)))
        assert np.isnan(cut.actual).all()
        for view in (AnchoredView, LevelView):
            for name in ("matrix", "anchor", "scale"):
                np.testing.assert_array_equal(*(getattr(rows.table(view), name) for rows in (whole, cut)))


def test_an_hourly_anchor_knows_the_weekend(project):
    hours = np.arange(24 * 7 * 8)
    working = (hours // 24 % 7 < 5) & (abs(hours % 24 - 13) < 5)
    values = 100 + 60 * working + np.random.default_rng(0).normal(0, 1, len(hours))
    panel = project.configure(horizon=48).write(one_series(values[:-48], freq="h")).panel()
    spec = FeatureSpec.fit(panel, project.job)
    weekend = rows_at(panel, spec, panel.length - 1).table(AnchoredView).unscaled(np.zeros(48))
    assert abs(weekend - values[-48:]).mean() < 2


def test_a_daily_anchor_expects_last_summers_dip_and_the_recovery(project):
    days = np.arange(700)
    values = 1000 * (
        1 - 0.3 * np.exp(-(((days % 364 - 225) / 20) ** 2)) + 0.1 * np.sin(days * 2 * np.pi / 91)
    )
    values += np.random.default_rng(0).normal(0, 10, 700)
    panel = project.configure(horizon=21).write(one_series(values)).panel()
    spec = FeatureSpec.fit(panel, project.job)
    for origin in (364 + 204, 364 + 225):
        anchor, ahead = (
            rows_at(panel, spec, origin).table(AnchoredView).unscaled(np.zeros(21)),
            values[origin:],
        )
        assert abs(anchor - ahead[1:22]).mean() < 0.5 * abs(ahead[0] - ahead[1:22]).mean()
