import pytest

from tests.projects import Project, sales

pytestmark = pytest.mark.xdist_group("airflow")


def test_every_route_needs_a_login_and_access_to_the_dag(jobs, parse):
    from airflow.api_fastapi.app import create_app, get_auth_manager
    from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser
    from fastapi.openapi.utils import get_openapi
    from fastapi.testclient import TestClient

    from forecasting_lib.airflow.plugin import PREFIX
    from forecasting_lib.airflow.routes import app

    jobs.write(sales(["secret-shop", "b"])).run(search="never", airflow_run_id="a+run")
    Project(jobs.folder, name="open")
    parse()
    client, name = TestClient(create_app("core")), jobs.job.name

    def get(path, user=None):
        token = user and get_auth_manager().generate_jwt(SimpleAuthManagerUser(username=user, role="viewer"))
        return client.get(PREFIX + path, headers={"Authorization": f"Bearer {token}"} if user else {})

    paths = [
        path.format(dag_id=name, run_id="a+run")
        for path in get_openapi(title="", version="1", routes=app.routes)["paths"]
    ]
    assert len(paths) == 4
    for path in paths:
        assert get(path).status_code == 401
        allowed, denied = get(path, "insider"), get(path, "outsider")
        assert allowed.status_code == 200
        if path == "/":
            assert (name in allowed.text, name in denied.text, "/dags/open/" in denied.text) == (
                True,
                False,
                True,
            )
        else:
            assert (denied.status_code, "secret-shop" in allowed.text or ">b<" in allowed.text) == (403, True)
            assert get(f"{path}?dag_id=open", "outsider").status_code == 403
    for path in ("/docs", "/openapi.json", "/jobs/forecast_watchdog"):
        assert get(path, "insider").status_code == 404
