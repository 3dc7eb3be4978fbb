"""Charts for a notebook."""

import numpy as np

from forecasting_lib.errors import ConfigError
from forecasting_lib.panel import Panel
from forecasting_lib.planning.explanations import explain
from forecasting_lib.planning.fitted import Fitted

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.dates import ConciseDateFormatter
    from matplotlib.figure import Figure
except ImportError:
    raise ConfigError("Plots need Matplotlib: pip install 'forecasting-lib[plot]'.") from None

_WIDTH, _ROW_HEIGHT = 11, 2.6  # inches
_MOST_SERIES = 40


def plot(fitted: Fitted, actuals: Panel, ids: list[str], target: str, components: bool) -> Figure:
    """A row for each series: its actuals and forecast, and with `components` its explanation."""
    if len(ids) > _MOST_SERIES:
        raise ConfigError(f"A figure holds {_MOST_SERIES} series; got {len(ids):,}.")
    forecast, local, positions = fitted.forecast, actuals.periods.local, fitted.positions(ids)
    size, rows = (_WIDTH, _ROW_HEIGHT * len(positions)), forecast.frame()
    figure, grid = pyplot.subplots(
        len(positions), 1 + components, figsize=size, squeeze=False, layout="constrained"
    )
    times = local(forecast.times)
    for (axes, *beside), position in zip(grid, positions, strict=True):
        name, own = forecast.attributes.index[position], rows[forecast.series == position]
        own = own[["forecast", "p10", "p90"]].mask(own.method == "omitted")
        if name in actuals.ids:
            values = actuals.values[actuals.ids.get_loc(name)]
            axes.plot(
                local(actuals.times[: actuals.length]), values, color="black", linewidth=1, label="Actual"
            )
        axes.plot(times, own.forecast, marker="o" * (len(times) == 1), label="Forecast")
        axes.fill_between(times, own.p10, own.p90, alpha=0.2, label="p10–p90")
        _finish(axes, name, target)
        for axes in beside:
            parts = explain(fitted, [name]).pivot_table("value", "target_time", "component", sort=False)
            for part, column in parts.items():
                axes.plot(times, np.asarray(column), label=_plain(f" {part}"))
            _finish(axes, f"Why: {name}", target)
    return figure


def _plain(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return text.replace("$", r"\$")


def _finish(axes: Axes, title: str, target: str) -> None:
    axes.set(title=_plain(title), ylabel=_plain(target))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    axes.legend(fontsize="small", loc="upper left")
