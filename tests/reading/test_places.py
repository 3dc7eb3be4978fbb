"""Files where they really are: Spark, Hive and Delta folders, S3, and web servers."""

import gzip
import io
import json
import subprocess
import sys

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from deltalake import DeltaTable, write_deltalake

from forecasting_lib import Forecaster
from forecasting_lib.errors import ConfigError, DataError, ForecastError, PassingFault
from forecasting_lib.files import shown
from forecasting_lib.pipeline.published import latest_fitted
from forecasting_lib.reading.cells import Conventions
from forecasting_lib.reading.parsing import Parser
from forecasting_lib.reading.sources import read_files, source_identity
from tests import servers
from tests.projects import fitted, sales

ROWS = sales(["a", "b c/d", "007"], days=30)
SECRET = "hunter2"


def read(project, path, known=None, **source):
    job = project.configure(source={"path": str(path), **source}).job
    return read_files(Parser(job, Conventions()), known or {})


def assert_reads(project, path, rows):
    found = pd.concat(read(project, path)[1].values())
    assert sorted(zip(found[":shop"], found.time, found.value, strict=True)) == sorted(
        zip(rows.shop, rows.date, rows.units, strict=True)
    )


@pytest.fixture(scope="module")
def s3():
    with servers.s3_server() as environment, pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        yield fsspec.filesystem("s3", use_listings_cache=False)


@pytest.mark.parametrize("pattern", ["out", "out/", "out/**/*.csv"])
def test_only_the_committed_files_of_a_spark_folder_count(project, pattern):
    for name in (
        "part-0.csv",
        "_temporary/0/task_1/part-1.csv",
        ".spark-staging-1/part-2.csv",
        "x.csv._COPYING_",
    ):
        (project.folder / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        project.write(ROWS, f"out/{name}")
    project.write("", "out/_SUCCESS").write("", "out/part-3.csv").write(b"crc\0", "out/.part-0.csv.crc")
    assert_reads(project, pattern, ROWS)


@pytest.mark.parametrize("partitions", [["shop"], ["date"], ["shop", "date"]])
def test_hive_partitions_are_columns(project, partitions):
    ROWS[:15].assign(date=ROWS.date.dt.date).to_parquet(project.folder / "out", partition_cols=partitions)
    assert_reads(project, "out", ROWS[:15])
    assert_reads(project, "out/**/*.parquet", ROWS[:15])


def test_only_the_jobs_columns_of_parquet_are_read(project):
    never = pa.array([2**62] * len(ROWS), pa.timestamp("us"))
    table = pa.table(ROWS).append_column("tags", pa.array([[1]] * len(ROWS))).append_column("until", never)
    pyarrow.parquet.write_table(table, project.folder / "sales.parquet")
    assert_reads(project.configure(source={"aggregate": "sum"}), "sales.parquet", ROWS)
    with pytest.raises(DataError, match="Did you mean 'units'"):
        read(project.configure(columns={"target": "unit"}), "sales.parquet")


def delta_table(folder):
    """Gives the rows that are current after an overwrite, a checkpoint, a delete and a write that did not commit."""
    write_deltalake(folder, ROWS.assign(units=1.0), partition_by=["shop"])
    write_deltalake(folder, ROWS, partition_by=["shop"], mode="overwrite")
    DeltaTable(folder).create_checkpoint()
    DeltaTable(folder).delete("units > 300")
    ROWS.drop(columns="shop").to_parquet(folder / "shop=a/part-uncommitted.parquet")
    return ROWS[ROWS.units <= 300]


def test_a_delta_table_is_its_current_files(project):
    rows = delta_table(project.folder / "table")
    assert_reads(project, "table", rows)
    assert_reads(project, "table/*/*.parquet", rows)
    assert_reads(project, "table/shop=a", rows[rows.shop == "a"])


def test_a_column_that_was_added_to_a_delta_table_is_empty_in_its_older_files(project):
    write_deltalake(project.folder / "table", ROWS[:30])
    write_deltalake(project.folder / "table", ROWS[30:].assign(price=2.0), mode="append", schema_mode="merge")
    found = pd.concat(read(project.configure(columns={"past": "price"}), "table")[1].values())
    assert (len(found), found[":price"].sum()) == (90, 120)


def test_a_delta_table_with_deletion_vectors_is_refused(project):
    write_deltalake(project.folder / "table", ROWS, configuration={"delta.enableDeletionVectors": "true"})
    assert_reads(project, "table", ROWS)
    log = project.folder / "table/_delta_log" / f"{0:020}.json"
    actions = [json.loads(line) for line in log.read_text().splitlines()]
    vector = {"storageType": "u", "pathOrInlineDv": "ab^-aqEH.-t@S}K{vb[*k^", "offset": 1, "sizeInBytes": 36}
    next(action["add"] for action in actions if "add" in action)["deletionVector"] = vector | {
        "cardinality": 2
    }
    log.write_text("\n".join(map(json.dumps, actions)))
    with pytest.raises(DataError, match="deletion vectors"):
        read(project, "table")


def test_a_hudi_table_is_refused(project):
    (project.folder / "table/.hoodie").mkdir(parents=True)
    project.write("", "table/.hoodie/hoodie.properties").write(ROWS, "table/1.csv")
    with pytest.raises(DataError, match="Hudi"):
        read(project, "table")


def test_a_delta_table_on_s3(project, s3):
    rows = delta_table(project.folder / "table")
    s3.put(str(project.folder / "table"), "bucket/table", recursive=True)
    assert_reads(project, "s3://bucket/table", rows)


@pytest.mark.parametrize("pattern", ["in", "in/", "in/**"])
def test_the_markers_of_s3_folders_are_not_files(project, s3, pattern):
    for marker in ("in/", "in/2024/", "in/2024_$folder$", "in/empty/"):
        s3.call_s3("put_object", Bucket="bucket", Key=marker, Body=b"")
    s3.pipe("bucket/in/2024/sales.csv", ROWS.to_csv(index=False).encode())
    assert_reads(project, f"s3://bucket/{pattern}", ROWS)


@pytest.mark.parametrize("address", ["sales.csv", "sales.csv?format=csv&sig=a/b*c", "", "*.csv"])
def test_a_file_on_a_web_server_is_read_again_when_it_changes(project, address):
    (project.folder / "web").mkdir()
    with servers.file_server(project.folder / "web") as host:
        versions, _ = read(project.write(ROWS[:-3], "web/sales.csv"), url := f"http://{host}/{address}")
        assert read(project, url, versions) == (versions, {})
        _, changed = read(project.write(ROWS, "web/sales.csv"), url, versions)
    assert {name: len(rows) for name, rows in changed.items()} == {"sales.csv": len(ROWS)}


def test_compressed_files_and_workbooks_behind_a_query(project):
    ROWS.to_excel(workbook := io.BytesIO(), index=False)
    project.write(gzip.compress(ROWS.to_csv(index=False).encode()), "a.csv.gz").write(
        workbook.getvalue(), "export"
    )
    with servers.file_server(project.folder) as host:
        assert_reads(project, f"http://{host}/a.csv.gz?sig=1", ROWS)
        assert_reads(project, f"http://{host}/export?format=xlsx", ROWS)


SECRET_URLS = [
    "http://{host}/{name}?sv=1&sig=hunter2",
    "http://{host}/{name}?user=a@b.org&code=x/hunter2%3D",
    "http://hunter2@{host}/{name}",
    "http://me:p%40hunter2@{host}/{name}#hunter2",
]


@pytest.mark.parametrize("url", SECRET_URLS)
def test_no_secret_of_a_url_is_in_an_error(project, url):
    project.write("date,shop,units\n2024-01-01,a,many\n", "bad.csv")
    cases = {"bad.csv": "not numbers", "absent.csv": "No file matches", "forbidden.csv": "403"}
    with servers.file_server(project.folder) as host:
        for name, cause in cases.items():
            with pytest.raises(ForecastError, match=cause) as raised:
                read(project, url.format(host=host, name=name))
            assert SECRET not in str(raised.value)
    with pytest.raises(PassingFault, match="Connection refused") as raised:
        read(project, url.format(host=host, name="bad.csv"))
    assert SECRET not in str(raised.value) + source_identity(project.job.source)


def test_no_secret_of_a_url_is_in_anything_that_a_run_leaves(project):
    project.write(sales(days=40))
    with servers.file_server(project.folder) as host:
        project.configure(source={"path": f"http://{SECRET}@{host}/sales.csv?sig={SECRET}"})
        command = [
            sys.executable,
            "-c",
            "from forecasting_lib.cli import main; main()",
            "report",
            project.file,
        ]
        project.run(search="never")
    printed = subprocess.run(
        [*command, "--out", project.folder / "page.html"], capture_output=True, check=True
    )
    left = [path for path in project.folder.rglob("*") if path.is_file() and path != project.file]
    assert [path.name for path in left if SECRET.encode() in path.read_bytes()] == []
    assert SECRET.encode() not in printed.stdout + printed.stderr


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("/data/a@b/sales?.csv", "/data/a@b/sales?.csv"),
        ("s3://KEY:se/cr+et@bucket/in/*.csv", "s3://bucket/in/*.csv"),
        ("sftp://me:p@ss@host:22/in", "sftp://host:22/in"),
        ("sftp://me:p#ss@host/in", "sftp://…"),
        ("/jobs/https:/TOKEN@host/a.csv", "/jobs/https:/host/a.csv"),
        ("/jobs/host/a.csv?sig=1", "/jobs/host/a.csv"),
        ("zip://a.csv::https://TOKEN@host/a.zip?sig=1", "zip://host/a.zip"),
    ],
)
def test_a_url_is_shown_by_its_safe_parts(url, expected):
    assert shown(url) == expected


@pytest.mark.parametrize(
    ("url", "cause"), [("s4://bucket/a.csv", "known kind"), ("oci://bucket/a.csv", "ocifs")]
)
def test_a_mistyped_protocol_or_a_missing_package_is_named(project, url, cause):
    with pytest.raises(ConfigError, match=cause):
        read(project, url)
    with pytest.raises(ConfigError, match=cause):
        project.configure(source={"path": "sales.csv"}, artifacts=url).write(ROWS).run()


def test_saved_models_are_read_back_from_s3(project, s3):
    project.configure(artifacts="s3://bucket/saved").write(sales()).run(search="never")
    [(saved, _)] = latest_fitted(project.job)
    assert saved.forecast.prediction.mean.sum() == pytest.approx(project.table("forecasts").forecast.sum())
    (model := fitted(sales(), tune=False)).save("s3://bucket/model.forecast")
    assert Forecaster.load("s3://bucket/model.forecast").predict().equals(model.predict())
