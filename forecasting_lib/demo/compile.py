"""`python -m forecasting_lib.demo.compile` fills Numba's cache, so that no scheduled run has to compile."""

from datetime import timedelta
from typing import Any

from forecasting_lib import Forecaster
from forecasting_lib.demo.shops import FIRST_DAY, shop_sales


def compile_kernels() -> None:
    """Search and fit once on daily data and once on hourly data, which has kernels of its own."""
    days = shop_sales(FIRST_DAY + timedelta(400)).query("store == 'harbour'")
    hours = days.assign(date=days.date.min() + (days.date - days.date.min()) / 24)
    small: dict[str, Any] = {
        "model": {"rows": 2000, "trees": 4},
        "search": {"population": 2, "iterations": 1},
    }
    for rows in (days, hours):
        Forecaster(7, time="date", target="units", series="item", known_future="promo", **small).fit(rows)


if __name__ == "__main__":
    compile_kernels()
