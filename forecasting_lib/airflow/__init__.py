"""The only package that imports Airflow. Parsing a DAG imports nothing heavy."""

from forecasting_lib.airflow.dags import forecast_dag, forecast_dags, watchdog_dag

__all__ = ["forecast_dag", "forecast_dags", "watchdog_dag"]
