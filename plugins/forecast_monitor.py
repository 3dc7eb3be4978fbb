"""Registers the monitor where the package is on the path but not installed."""

from importlib.metadata import entry_points

# An installed package registers it by its entry point, and Airflow shows a second one as an import error.
if not entry_points(group="airflow.plugins", name="forecast_monitor"):
    from forecasting_lib.airflow.plugin import MonitorPlugin  # noqa: F401
