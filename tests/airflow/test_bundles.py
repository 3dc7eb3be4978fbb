from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.xdist_group("airflow")


@pytest.mark.parametrize("inside", ["store", "artifacts"])
def test_a_job_cannot_keep_its_history_in_a_versioned_bundle(jobs, tmp_path, inside):
    from airflow.dag_processing.bundles.local import LocalDagBundle
    from airflow.sdk.exceptions import AirflowFailException

    from forecasting_lib.airflow.operators import StepOperator

    outside = {"store": f"sqlite:///{tmp_path}/store.db", "artifacts": str(tmp_path)}
    jobs.configure(**{key: place for key, place in outside.items() if key != inside})
    bundle = LocalDagBundle(name="repo", path=str(jobs.folder), version="5d41402")
    task = SimpleNamespace(bundle_instance=bundle, xcom_push=lambda *pushed: None)
    with pytest.raises(AirflowFailException, match=f"`{inside}` is inside the DAG bundle repo"):
        StepOperator(task_id="ingest", job=jobs.job).execute({"ti": task, "params": {}, "run_id": "manual"})
