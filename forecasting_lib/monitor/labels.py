"""Plain words for the names that the tables use."""

import re

_METRICS = {
    "bias_high": "Actuals above the forecast",
    "bias_low": "Actuals below the forecast",
    "error": "Misses that cancel in the total",
    "outside_band": "Actuals outside p10–p90",
    "error_over_naive": "Error, relative to seasonal naive's",
    "drifting_series": "Series that keep missing to one side",
    "psi": "Change in distribution (PSI)",
    "ks": "Change in distribution (KS)",
    "out_of_range": "Actuals beyond all earlier ones",
    "out_of_bag_gap": "Gap between training and test error",
}
SCORE_METRICS = ("psi", "ks")  # every other one is a share
# The first pattern that matches a whole name gives its label.
_FEATURES = {
    r"step": "Periods ahead",
    r"linear": "The linear model's forecast",
    r"day_of_year": "Day of the year",
    r"day_of_month": "Day of the month",
    r"weekday": "Day of the week",
    r"time_of_day": "Time of day",
    r"attribute (.*)": r"Which \1",
    r"level_(1|0\.6)": "Recent level (last few periods)",
    r"level_0\.\d+|level": "Recent level (smoothed)",
    r"mean_season": "Mean of the last season",
    r"(mean|median)_(window|long)": "Long-run level",
    r"median_short": "Recent level (median)",
    r"slope_short": "Recent trend",
    r"slope_long": "Long-run trend",
    r"seasonal": "Seasonal pattern",
    r"seasonal_growth": "Growth of the seasonal pattern",
    r"seasonality": "Strength of the seasonal pattern",
    r"height": "Size of the series against its noise",
    r"noise_\w+": "Recent volatility",
    r"rate": "How fast the level moves",
    r"zero_share\w*": "Share of zeros",
    r"since_nonzero": "Time since the last value above zero",
    r"length": "Length of the history",
    r"season_back_(moved|trend)": "Last season's value, with the change since",
    r"season_back_1": "Value one season earlier",
    r"season_back_(\d+)": r"Value \1 seasons earlier",
    r"phase_spread": "Volatility at this point of the season",
    r"phase_\w+": "Usual value at this point of the season",
    r"lag_(\d+)": r"Value \1 periods earlier",
    r"long_\w+": "Same time in earlier years (or weeks, for hourly data)",
    r"occasion_1": "Same date or holiday last year",
    r"occasion_median": "Same date or holiday in earlier years",
}


def metric_label(name: str) -> str:
    """A metric of a covariate has its column after its kind, as in `psi of price`."""
    kind, space, rest = name.partition(" ")
    return _METRICS.get(kind, kind) + space + rest


def feature_label(name: str, columns: tuple[str, ...] = ()) -> str:
    """The user's own `columns` keep their names."""
    for pattern, label in _FEATURES.items():
        if name not in columns and (match := re.fullmatch(pattern, name)):
            return match.expand(label)
    return name if any(column in name for column in columns) else name.replace("_", " ").capitalize()
