"""A drift statistic, and what each one means to the person who is woken by it."""

from typing import NamedTuple

STATUSES = ("ok", "warn", "alert")
MEANINGS = {
    "bias_high": "actuals have stayed above the forecast",
    "bias_low": "actuals have stayed below the forecast",
    "error": "series have kept missing their forecasts in opposite directions",
    "outside_band": "too many actuals fall outside p10–p90",
    "error_over_naive": "the forecast is doing worse than seasonal naive",
    "drifting_series": "some series keep missing to one side",
    "psi": "recent changes are spread differently from before",
    "ks": "recent changes are spread differently from before",
    "out_of_range": "recent actuals lie outside all earlier ones",
    "out_of_bag_gap": "the error in training differs from the cross-validated one",
}


class Metric(NamedTuple):
    """Higher is worse."""

    metric: str
    value: float
    threshold: float
    status: str


def informing(name: str, value: float, threshold: float) -> Metric:
    """A statistic that never pages."""
    return Metric(name, float(value), float(threshold), "warn" if value > threshold else "ok")


def worst_status(metrics: list[Metric]) -> str:
    return max((metric.status for metric in metrics), key=STATUSES.index, default="ok")
