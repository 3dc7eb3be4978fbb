"""Every current table file below a source's path is read exactly once."""

import gzip
import io
import zipfile

import pandas as pd
import pytest
from deltalake import write_deltalake

from forecasting_lib.errors import DataError
from forecasting_lib.reading.cells import Conventions
from forecasting_lib.reading.parsing import Parser
from forecasting_lib.reading.sources import read_files
from tests import servers
from tests.projects import one_series


def make_csv(value):
    return one_series([value]).to_csv(index=False).encode()


def make_zip(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def read_sums(project, path):
    """Return the sum of the target by file name."""
    parser = Parser(project.configure(source={"path": path}).job, Conventions())
    return {name: rows.value.sum() for name, rows in read_files(parser, {})[1].items()}


def write_files(project, values):
    for name, value in values.items():
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        project.write(make_csv(value), name)


@pytest.mark.parametrize("pattern", ["lake", "lake/*/*/*/*.parquet", "lake/**/*.parquet", "la*/**"])
def test_delta_tables_below_the_path_count_only_current_files(project, pattern):
    for table, value in (("lake/2024/north", 100), ("lake/2024/south", 1)):
        for rows in (one_series([5000]), one_series([value])):
            write_deltalake(project.folder / table, rows, mode="overwrite", partition_by=["shop"])
    assert sorted(read_sums(project, pattern).values()) == [1, 100]


def test_plain_files_beside_a_delta_table_are_read(project):
    for value in (5000, 100):
        write_deltalake(project.folder / "lake/table", one_series([value]), mode="overwrite")
    one_series([1]).to_parquet(project.folder / "lake/table_extra.parquet")
    assert sorted(read_sums(project, "lake").values()) == [1, 100]


@pytest.mark.parametrize(
    ("marker", "table_format"),
    [(".hoodie/hoodie.properties", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")],
)
def test_an_unsupported_table_matched_by_a_glob_is_refused(project, marker, table_format):
    write_files(project, {f"lake/table/{marker}": 0, "lake/table/data/1.parquet": 1})
    with pytest.raises(DataError, match=table_format):
        read_sums(project, "lake/**/*.parquet")


def test_every_table_in_a_zip_is_read(project):
    one_series([4]).to_excel(workbook := io.BytesIO(), index=False)
    members = {
        "README.txt": "Exported on Monday",
        "1.csv": make_csv(1),
        "more/": "",
        "more/2.txt": make_csv(2),
        "3.csv.gz": gzip.compress(make_csv(3)),
        "4.xlsx": workbook.getvalue(),
        "shop=b/5.parquet": one_series([5]).drop(columns="shop").to_parquet(),
        "6.zip": make_zip({"inner.csv": make_csv(6)}),
        "__MACOSX/._1.csv": b"\0",
        "terms.pdf": b"%PDF",
    }
    project.write(make_zip(members), "a.zip")
    sums = read_sums(project, "a.zip")
    assert (sorted(sums.values()), sums["a.zip/more/2.txt"]) == ([1, 2, 3, 4, 5, 6], 2)
    with servers.file_server(project.folder) as host:
        assert read_sums(project, f"http://{host}/a.zip") == sums


def test_a_sole_member_has_the_name_of_its_zip(project):
    assert read_sums(project.write(make_zip({"monday.csv": make_csv(7)}), "a.zip"), "*.zip") == {"a.zip": 7}


def test_the_advised_url_selects_members_of_a_zip(project):
    project.write(make_zip({"sales.csv": make_csv(7), "shops.csv": "shop,size\na,1\n"}), "a.zip")
    with pytest.raises(DataError, match=r"a.zip/shops.csv: has no column.*zip://sales\*.csv::"):
        read_sums(project, "a.zip")
    assert read_sums(project, f"zip://sales*.csv::{project.folder}/a.zip") == {"sales.csv": 7}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (make_zip({"1.csv": make_csv(1)})[:-30], "a.zip: is not a whole zip file"),
        (make_zip({"README.md": "text"}), "a.zip: contains no CSV"),
        (make_zip({"1.csv": make_csv(1), "2.csv": ""}), "a.zip/2.csv: is empty"),
        (make_zip({"t/_delta_log/0.json": "{}", "t/1.parquet": "x"}), "a.zip: .*Delta table"),
    ],
    ids=["truncated", "no table", "empty member", "delta"],
)
def test_an_unreadable_zip_is_refused(project, content, message):
    with pytest.raises(DataError, match=message):
        read_sums(project.write(content, "a.zip"), "a.zip")


@pytest.mark.parametrize("pattern", ["in", "in/**/*.csv", "in/*/*.csv"])
def test_symlinks_are_followed_and_each_file_is_read_once(project, pattern):
    write_files(project, {"in/real/1.csv": 1, "mounted/2.csv": 2})
    links = {
        "in/archive": "mounted",
        "in/backup": "mounted",
        "in/latest": "in/real",
        "in/real/0.csv": "in/real/1.csv",
        "in/real/loop": "in",
        "in/parent": ".",
        "mounted/back": "in",
    }
    for link, target in links.items():
        (project.folder / link).symlink_to(project.folder / target)
    assert read_sums(project, pattern) == {"archive/2.csv": 2, "real/1.csv": 1}


def test_the_members_of_a_zip_add_up_as_files_do(project):
    members = {
        f"{name}.csv": one_series(values).to_csv(index=False)
        for name, values in {"a": [1, 2], "b": [10, 20]}.items()
    }
    project.write(make_zip(members), "a.zip")
    project.configure(source={"path": "a.zip", "aggregate": "sum", "overlap": "add"})
    panel = project.panel()
    assert (panel.values.tolist(), panel.origin) == ([[11, 22]], pd.Timestamp("2024-01-02"))
