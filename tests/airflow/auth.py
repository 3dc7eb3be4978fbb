from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager


class PerDagAuthManager(SimpleAuthManager):
    """The user `outsider` may see no DAG but the one named `open`."""

    def is_authorized_dag(self, *, user, details=None, **rest):
        return user.username != "outsider" or not (details and details.id) or details.id == "open"
