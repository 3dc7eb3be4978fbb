"""The demo: generated data, and the local Airflow that `make demo` and `make up` run."""
