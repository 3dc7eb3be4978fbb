"""The steps of a run, which the DAG and the CLI both call."""
