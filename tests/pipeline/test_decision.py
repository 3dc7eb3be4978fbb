from datetime import datetime, timedelta

import pytest

from forecasting_lib.config.model import SearchOptions
from forecasting_lib.drift.watch import Watch
from forecasting_lib.ensemble.config import EnsembleConfig
from forecasting_lib.pipeline.decision import Situation, decide
from forecasting_lib.pipeline.state import Searched, State

DAY, THEN = timedelta(1), datetime(2024, 1, 1)
SEARCHED = Searched(origin=THEN, signature="s", actuals=1000, series=10, size=5.0)
ALERTING = {"watch": Watch(alerting=["bias_high"])}


@pytest.mark.parametrize(
    ("state", "now", "mode", "decision", "reason"),
    [
        ({}, {}, "auto", "reuse", "last search was 1 day ago"),
        ({"searched": None}, {}, "auto", "search", "no searched params"),
        ({"format": 0}, {}, "auto", "search", "another version"),
        ({}, {"signature": "t"}, "auto", "search", "search space changed"),
        ({}, {"origin": THEN + 29 * DAY}, "auto", "reuse", "limit is 30"),
        ({}, {"origin": THEN + 30 * DAY}, "auto", "search", "limit is 30"),
        ({}, {"origin": THEN + 31 * DAY, "period": 30.4 * DAY}, "auto", "reuse", "limit is 121"),
        (
            {"searched": SEARCHED.model_copy(update={"doublings": 2})},
            {"origin": THEN + 100 * DAY},
            "auto",
            "reuse",
            "limit is 120",
        ),
        (
            {"searched": SEARCHED.model_copy(update={"doublings": 9})},
            {"origin": THEN + 240 * DAY},
            "auto",
            "search",
            "limit is 240",
        ),
        ({}, {"actuals": 1600}, "auto", "search", "1,000 to 1,600 actuals"),
        ({}, {"series": 5}, "auto", "search", "10 to 5 series"),
        ({}, {"size_then": 50.0}, "auto", "search", "history was revised"),
        (ALERTING, {}, "auto", "search", "Drift: actuals have stayed above"),
        (ALERTING | {"drift_search": THEN}, {"origin": THEN + 27 * DAY}, "auto", "reuse", "cooldown is 28"),
        (ALERTING | {"drift_search": THEN}, {"origin": THEN + 28 * DAY}, "auto", "search", "Drift"),
        ({}, {}, "force", "search", "asked for"),
        (ALERTING, {}, "never", "reuse", "forbidden"),
        (ALERTING, {"pinned_to": "2023-12-01"}, "force", "reuse", "pinned to the params of 2023-12-01"),
    ],
)
def test_decide(state, now, mode, decision, reason):
    stored = State(**{"config": EnsembleConfig(), "searched": SEARCHED} | state)
    found = decide(
        stored, Situation(THEN + DAY, DAY, "s", 1010, 10, 5.0)._replace(**now), mode, SearchOptions()
    )
    assert found.decision == decision
    assert reason in found.reason
