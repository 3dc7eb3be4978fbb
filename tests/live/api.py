"""Airflow's REST API, as its admin."""

import json

import httpx

from tests.servers import wait_for


class Api:
    def __init__(self, port, passwords):
        self.url = f"http://localhost:{port}"
        self.password = wait_for(lambda: json.loads(passwords.read_text())["admin"], 240, "the password")
        login = {"username": "admin", "password": self.password}
        token = wait_for(
            lambda: httpx.post(f"{self.url}/auth/token", json=login).json()["access_token"], 240, "a login"
        )
        self.client = httpx.Client(
            base_url=f"{self.url}/api/v2", headers={"Authorization": f"Bearer {token}"}, timeout=60
        )

    def get(self, path):
        return self.client.get(path).raise_for_status().json()

    def trigger(self, dag_id, **conf):
        wait_for(lambda: self.get(f"/dags/{dag_id}"), 240, f"the DAG {dag_id}")
        run = self.client.post(f"/dags/{dag_id}/dagRuns", json={"logical_date": None, "conf": conf})
        return f"/dags/{dag_id}/dagRuns/{run.raise_for_status().json()['dag_run_id']}"

    def tasks(self, run):
        """By id; a mapped one as `score_shard[1]`."""
        found = self.get(f"{run}/taskInstances")["task_instances"]
        return {task["task_id"] + f"[{task['map_index']}]" * (task["map_index"] >= 0): task for task in found}

    def ended(self, run):
        return wait_for(lambda: {self.get(run)["state"]} & {"success", "failed"}, 900, run).pop()
