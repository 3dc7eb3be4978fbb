"""Format 1 of the state between runs, as version 0.1.0 wrote it."""

import json
import sqlite3
from contextlib import closing

import pytest

from forecasting_lib.errors import ConfigError
from forecasting_lib.pipeline.pinning import pin
from forecasting_lib.pipeline.state import State
from tests.projects import ROOT, sales


@pytest.fixture
def upgraded(project):
    with closing(sqlite3.connect(project.folder / "forecasts.db")) as database:
        database.executescript((ROOT / "tests/store/stored/0001.sql").read_text())
    return project.configure(horizon=2, quantiles=[0.95]).write(sales(["a"], days=45))


def states(project):
    stored = project.sql("SELECT state FROM runs WHERE status = 'published' ORDER BY origin").state
    return [json.loads(text) for text in stored]


def test_its_params_weights_and_calibration_carry_on(upgraded):
    upgraded.run("2024-02-11", reload=True)
    *_, old, new = states(upgraded)
    assert upgraded.published().decision.iloc[-1] == "reuse"
    assert State.read(old).config.weights == {"forest": 0.8, "linear": 0.2}
    for name in ("params", "blend", "mean_blend", "correlation"):
        assert new["recipe"][name] == old["recipe"][name]
    for level, factors in old["recipe"]["stretch"].items():
        assert new["recipe"]["stretch"][level] == pytest.approx(factors, rel=0.05)
    assert (new["format"], new["searched"]) == (1, old["searched"])
    assert upgraded.table("forecasts_latest").forecast.between(70, 130).all()


def test_its_pin_holds_and_the_first_search_after_it_weighs_the_new_members(upgraded):
    upgraded.sql("UPDATE jobs SET pinned_origin = '2024-02-09'")
    upgraded.run("2024-02-11", "force", reload=True)
    assert "pinned" in upgraded.published().reason.iloc[-1]
    assert states(upgraded)[-1]["recipe"]["blend"] == {"forest": 0.8, "linear": 0.2}
    pin(upgraded.job, None)
    upgraded.run("2024-02-12", "force")
    assert "level_network" in set(upgraded.table("members").member)


def test_weights_of_a_member_that_the_job_has_dropped_are_refused(project):
    project.configure(model={"members": "sklearn.linear_model:Ridge"}).write(sales()).run(
        "2024-04-20", "never"
    )
    with pytest.raises(ConfigError, match=r"need sklearn\.linear_model:Ridge"):
        project.configure(model={"members": None}).run("2024-04-21", "never")
