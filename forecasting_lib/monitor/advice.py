"""What to do next, in the words of the front door in use. The CLI and the tasks import this, so it stays light."""

from collections.abc import Collection
from typing import Literal, get_args

from forecasting_lib.config.source import Acceptable

Door = Literal["airflow", "cli"]

_WORDS: dict[Door, dict[str, str]] = {
    "airflow": {
        "run": "trigger the DAG",
        "origin": "Origin",
        "accept": "trigger the DAG with {checks} chosen under Accept findings",
        "retry": "Read the red task's log, then clear that task to try again.",
        "republish": "clear the publish task",
        "late": "Check that the DAG is not paused, and that the scheduler and the workers are up.",
        "running": "Follow its tasks in the grid.",
    },
    "cli": {
        "run": "use `forecast run`",
        "origin": "--as-of",
        "accept": "use `forecast run` with {flags}",
        "retry": "Use `forecast run` to try again.",
        "republish": "use `forecast run`",
        "late": "Use `forecast run` once there is newer data. For a job that has no deadline, set `schedule: null`.",
        "running": "Wait for it to end.",
    },
}
_AFTER_FAILING_IN = {
    "request": "Correct {origin} or leave it out, and {run} again. The job itself is fine.",
    "ingest": "Fix what is named here, in the source or the job file, then {run}.",
    "validate": "Have the data corrected, then {run}.",
    "retrain": "Check the future values of the covariates and the latest actuals, then {run}.",
    "publish": "Check the store's connection and free space, then {republish}.",
}
_STALE = (
    "If the data is late, {run} once it has come. To forecast from the data that is there, "
    "{run} with {origin} set to its newest period."
)
_UNIT_OR_ONE_OFF = (
    " Accepting unit_change forecasts in the new unit from now on; if the values will return to normal, "
    "accept one_off in its place."
)
_IN_STATE = {
    "broken": "Fix the job file.",
    "unreachable": "Check that the database or its disk is up, and the job's `store` setting.",
    "late": "{late}",
    "new": "To make the first forecast, {run}.",
    "running": "{running}",
    "drifting": "Rule out a data fault in the series that moved, then tell the forecast's owner. "
    "The model adapts by itself.",
    "degraded": "Look at the worst series for a data fault, and tell the forecast's owner.",
    "elsewhere": "The DAG's own Forecast tab shows the job as it is now.",
}


def in_state(state: str, door: Door) -> str:
    return _IN_STATE[state].format(**_WORDS[door])


def after_failure(step: str | None, checks: Collection[str], door: Door) -> str:
    """`checks` are those that stopped the run, if any did."""
    words = _WORDS[door]
    if "stale" in checks:
        return _STALE.format(**words)
    step = "retrain" if "forecast_jump" in checks or step == "forecast_shard" else step
    advice = _AFTER_FAILING_IN.get(step or "", "{retry}").format(**words)
    if checks and set(checks) <= set(get_args(Acceptable)):
        flags = " ".join(f"--accept {check}" for check in checks)
        advice += f" If it is real, {words['accept'].format(checks=' and '.join(checks), flags=flags)}."
    return advice + _UNIT_OR_ONE_OFF * ("unit_change" in checks)
