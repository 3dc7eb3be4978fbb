"""The monitor's place in the Airflow UI."""

from typing import Any
from urllib.parse import quote

from airflow.plugins_manager import AirflowPlugin

from forecasting_lib.airflow.connections import airflow_path
from forecasting_lib.airflow.dags import TAG

PREFIX = "/forecast-monitor"
_ICON = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="none" stroke="#7d8ca6" stroke-width="2" '
    'stroke-linecap="round" stroke-linejoin="round"><path d="M3 3v18h18M7 15l4-5 3 3 6-7"/></svg>'
)


class _Monitor:
    """Every task loads this plugin, and only the API server should pay for importing the pages."""

    async def __call__(self, *request: Any) -> None:
        from forecasting_lib.airflow.routes import app

        await app(*request)


def _view(name: str, path: str, destination: str, route: str, **more: Any) -> Any:
    return {
        "name": name,
        "href": airflow_path(PREFIX + path),
        "destination": destination,
        "url_route": route,
    } | more


class MonitorPlugin(AirflowPlugin):
    name = "forecast_monitor"
    fastapi_apps = [{"app": _Monitor(), "url_prefix": PREFIX, "name": "Forecast monitor"}]
    external_views = [
        _view("Forecasts", "/", "nav", "forecasts", nav_top_level=True, icon=_ICON),
        _view("Forecast", "/jobs/{DAG_ID}", "dag", "forecast", applies_to={"dag.tags.name": [TAG]}),
        _view(
            "Forecast",
            "/jobs/{DAG_ID}/runs/{RUN_ID}",
            "dag_run",
            "forecast-run",
            applies_to={"dag.tags.name": [TAG]},
        ),
    ]
