"""Whatever valid data comes, a run publishes sound rows."""

import os

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.monitor.pages import report_page

KINDS = (
    lambda rng, count: rng.normal(0, 1, count),
    lambda rng, count: rng.normal(0, 1, count).cumsum() + 50,
    lambda rng, count: rng.poisson(0.1, count),
    lambda rng, count: rng.lognormal(0, 2, count),
    lambda rng, count: np.full(count, rng.choice([0, 3, -1])),
    lambda rng, count: np.arange(count) % 4,
    lambda rng, count: np.arange(count) == count // 2,
    lambda rng, count: 1.05 ** np.arange(count),
)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FORECAST_TEST_SEEDS", 20))))
def test_a_random_panel(project, seed):
    rng = np.random.default_rng(seed)
    length, horizon, freq = (
        int(2 ** rng.uniform(1.6, 8)),
        int(2 ** rng.uniform(0, 5.5)),
        str(rng.choice(["h", "D", "B", "W-MON", "ME", "QS"])),
    )
    times, frames = pd.date_range("1950-01-01", periods=length + horizon, freq=freq), []
    for shop in range(rng.integers(1, 5)):
        units = rng.choice(KINDS)(rng, len(times)) * 10.0 ** rng.integers(-9, 12)
        units[: rng.integers(0, length - 2) * (shop > 0)] = units[length:] = np.nan
        units[: length - 2][rng.random(length - 2) < rng.choice([0, 0.4])] = np.nan
        flag, tag = (
            rng.random(len(times)) < rng.choice([0, 0.1, 1]),
            rng.choice(["", "x", "y"][: rng.integers(1, 4)], len(times)),
        )
        frames.append(
            pd.DataFrame(
                {"date": times, "shop": shop, "units": units, "flag": flag, "tag": tag, "size": shop or None}
            )
        )
    roles = {"known_future": ["flag", "tag"][: rng.integers(3)], "static": ["size"][: rng.integers(2)]}
    roles["past"] = [name for name in ["tag"] if name not in roles["known_future"] and rng.random() < 0.5]
    project.configure(
        horizon=horizon,
        frequency=freq,
        columns=roles,
        holidays="FR" if seed % 2 else None,
        quantiles=[0.02, 0.6],
    )
    project.configure(source={"decimal": "."}, totals={"groups": roles["static"]}).write(pd.concat(frames))
    for origin in times[length - 2 : length]:
        project.run(origin, accept=["unit_change", "missing_covariates"])

    assert len(project.table("forecasts_latest")) == len(frames) * horizon
    for name in ("forecasts", "forecast_totals"):
        rows = project.table(name)
        assert np.isfinite(rows[["forecast", "p10", "p50", "p90"]]).all(axis=None)
        assert rows.p50.between(rows.p10, rows.p90).all()
    assert "Download CSV" in report_page(project.job)
