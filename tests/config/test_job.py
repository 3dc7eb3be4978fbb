import pytest

from forecasting_lib.config import load_jobs
from forecasting_lib.errors import ConfigError

MINIMAL = "name: sales\nsource: {path: data/sales.csv}\ncolumns: {time: date, target: units}\nhorizon: 7\n"


def load(tmp_path, text):
    (tmp_path / "job.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_jobs(tmp_path / "job.yaml")


def test_paths_are_relative_to_the_file(tmp_path):
    [job] = load(tmp_path, MINIMAL)
    assert job.source.path == str(tmp_path / "data/sales.csv")
    assert job.store == f"sqlite:///{tmp_path}/forecasts.db"
    assert job.levels == (0.1, 0.5, 0.9)


def test_text_stays_text(tmp_path):
    jobs = load(tmp_path, MINIMAL + "holidays: NO\nexpand: {column: region, values: [007, on]}")
    assert [(job.name, job.holidays) for job in jobs] == [("sales.007", "NO"), ("sales.on", "NO")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    assert load(tmp_path, MINIMAL.replace("\n", "\r\n").encode(encoding)) == load(tmp_path, MINIMAL)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINIMAL + "horizen: 3", "unknown key 'horizen'. Did you mean 'horizon'"),
        (MINIMAL + "model: {tres: 3}", "Did you mean 'trees'"),
        (MINIMAL + "horizon: 14", "line 5: 'horizon' is given twice"),
        (MINIMAL.replace("7", "1000000000"), "horizon: Input should be less than or equal to 10000"),
        (MINIMAL + "timezone: Madrid", "not a time zone name"),
        (MINIMAL + "schedule: mornings", "not a cron expression"),
        (MINIMAL + "quantiles: [95]", "quantiles.0: Input should be less than 1"),
        (MINIMAL + "store: ${NO_SUCH_VARIABLE}", "NO_SUCH_VARIABLE, which is not set"),
        (MINIMAL + "totals: {groups: [region]}", "not a series or static column"),
        ("name: [", "not valid YAML: line 1"),
        ("", "name: Field required"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message):
        load(tmp_path, text)


def test_a_secret_comes_from_the_environment_and_is_not_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    [job] = load(tmp_path, MINIMAL + "store: postgresql://me:${SECRET}@localhost/bi")
    assert "hunter2" in job.store
    assert "hunter2" not in repr(job) + repr(job.settings.model_dump())
