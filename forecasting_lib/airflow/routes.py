"""The monitor's routes. Each needs a login; the access check finds the DAG by the name `dag_id`."""

import io
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import sqlalchemy as sa
from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.core_api.security import get_user, requires_access_dag
from airflow.models import DagModel, DagRun, Variable
from airflow.utils.session import create_session
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Response
from fastapi.responses import HTMLResponse

from forecasting_lib.airflow.connections import airflow_path, with_store
from forecasting_lib.airflow.dags import JOB_FILE
from forecasting_lib.airflow.job_copies import from_copy, variable_of
from forecasting_lib.airflow.plugin import PREFIX
from forecasting_lib.config import Job, load_jobs
from forecasting_lib.errors import ConfigError, ForecastError
from forecasting_lib.monitor import pages
from forecasting_lib.monitor.status import Status, read_status, status_of, statuses_of, unusable
from forecasting_lib.store.database import Store
from forecasting_lib.store.exports import export_table, write_table

app = FastAPI(dependencies=[Depends(get_user)], openapi_url=None, default_response_class=HTMLResponse)
one_job = APIRouter(prefix="/jobs/{dag_id}", dependencies=[Depends(requires_access_dag("GET"))])
Text = Annotated[str, Query(max_length=2000, pattern=r"^[^\x00]*$")]
_PATIENCE_SECONDS = 3  # for a store that hangs, once every other has answered


def _job_files() -> dict[str, Path]:
    query = sa.select(DagModel.dag_id, DagModel.description).where(
        DagModel.description.startswith(JOB_FILE), ~DagModel.is_stale
    )
    with create_session() as session:
        return {dag_id: Path(str(text).removeprefix(JOB_FILE)) for dag_id, text in session.execute(query)}


def _have_run() -> set[str]:
    """The DAGs that have had a good run, and so must have a store."""
    succeeded = sa.exists().where(DagRun.dag_id == DagModel.dag_id, DagRun.state == "success")
    with create_session() as session:
        return set(session.scalars(sa.select(DagModel.dag_id).where(succeeded)))


def _job(dag_id: str, path: Path | None = None) -> Job | Status:
    """The job with its store's URL, or else the status that says why there is none."""
    if (path := path or _job_files().get(dag_id)) is None:
        raise HTTPException(404, "That is not a forecasting DAG.")
    try:
        if path.exists():
            jobs = load_jobs(path)
        else:
            jobs = [from_copy(Variable.get(variable_of(dag_id), default_var=None, deserialize_json=True))]
        if (job := next((job for job in jobs if job.name == dag_id), None)) is None:
            raise ConfigError(f"{path.name} does not define this job, or shares its name with another file.")
    except ConfigError as error:
        return unusable(dag_id, "broken", error)
    try:
        return with_store(job)
    except ConfigError as error:
        return unusable(dag_id, "unreachable", error)


@app.get("/")
def overview(user: Annotated[Any, Depends(get_user)]) -> str:
    allowed = get_auth_manager().get_authorized_dag_ids(user=user)
    jobs = {dag_id: _job(dag_id, path) for dag_id, path in _job_files().items() if dag_id in allowed}
    have_run = _have_run()
    readers = {
        dag_id: partial(status_of, job, has_run=dag_id in have_run)
        for dag_id, job in jobs.items()
        if isinstance(job, Job)
    }
    statuses = [job for job in jobs.values() if isinstance(job, Status)]
    statuses += statuses_of(readers, _PATIENCE_SECONDS)
    return pages.overview_page(statuses, airflow_path(""))


@one_job.get("")
def job_page(dag_id: str, series: Text = "") -> str:
    return run_page(dag_id, "", series)


@one_job.get("/runs/{run_id}")
def run_page(dag_id: str, run_id: str, series: Text = "") -> str:
    if isinstance(job := _job(dag_id), Status):
        return pages.status_page(job)
    download = airflow_path(f"{PREFIX}/jobs/{dag_id}/forecast.csv?run={quote(run_id, safe='')}")
    return pages.job_page(job, download, series, run_id or None, has_run=dag_id in _have_run())


@one_job.get("/forecast.csv")
def download(dag_id: str, run: Text = "") -> Response:
    if isinstance(job := _job(dag_id), Status):
        raise HTTPException(503, job.cause)
    file = io.BytesIO()
    try:
        with Store.of(job).reading() as session:
            if (shown := read_status(job, session, run or None).run) is None:
                raise HTTPException(404, "There is no published forecast to download.")
            write_table(export_table(session, "forecasts", origin=shown.origin), file, "csv")
    except ForecastError as error:
        raise HTTPException(503, str(error)) from None
    return Response(
        file.getvalue(),
        headers={"Content-Disposition": f'attachment; filename="{job.name}.csv"'},
        media_type="text/csv",
    )


app.include_router(one_job)
