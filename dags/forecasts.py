"""An Airflow DAG for each job in jobs/, and the watchdog of their deadlines."""

from pathlib import Path

from forecasting_lib.airflow import forecast_dags

forecast_dags(Path(__file__).parent / "jobs")
