"""The Parquet files of a history, laid out so that some series or some dates can be read without the others."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from forecasting_lib.config import Job
from forecasting_lib.errors import DataError
from forecasting_lib.files import locate, reaching, writing
from forecasting_lib.history.merging import concat
from forecasting_lib.history.sampling import bucket_of, names_series, series_hashes
from forecasting_lib.history.versions import BUCKETS, Part, Span
from forecasting_lib.limits import BYTES_FOR_A_ROW, require_memory

# A file with at least this many rows has a row group for each so many buckets, which a reader of others skips.
_ROWS_FOR_GROUPS = 100_000
BUCKETS_IN_A_GROUP = 8
_FORMAT = ds.ParquetFileFormat(page_checksum_verification=True)
_TOO_MANY = "Do it where there is more memory, or split the job with `expand`."


class DamagedHistory(DataError):
    """A file that the manifest names is gone, or cannot be read."""


@dataclass(frozen=True)
class Selection:
    """Which rows to read. A condition on a column that a file lacks leaves all of its rows in."""

    buckets: range = range(BUCKETS)
    start: datetime = datetime.min
    end: datetime = datetime.max
    keys: dict[str, list[str | None]] = field(default_factory=dict)  # by key column: the values wanted
    without: tuple[str, ...] = ()  # columns
    with_bucket: bool = False

    def reaches(self, part: Part) -> bool:
        return part.span is None or (part.span[0] <= self.end and part.span[1] >= self.start)

    def condition(self, columns: list[str]) -> Any:
        time, bucket, found = pc.field("time"), pc.field("bucket"), pc.scalar(True)
        if "bucket" in columns and len(self.buckets) < BUCKETS:
            found &= (bucket >= self.buckets.start) & (bucket < self.buckets.stop)
        if (self.start, self.end) != (datetime.min, datetime.max):
            found &= (time >= self.start) & (time <= self.end)
        for name in self.keys.keys() & set(columns):
            found &= pc.field(name).isin(pa.array(self.keys[name], pa.string()))
        return found


EVERYTHING = Selection()


def history_folder(job: Job) -> str:
    return f"{job.artifacts}/{job.name}/history"


def span_of(rows: pd.DataFrame) -> Span:
    return rows.time.min().to_pydatetime(), rows.time.max().to_pydatetime()


def read_rows(job: Job, names: Sequence[str], selection: Selection = EVERYTHING) -> pd.DataFrame:
    """Of these files, one after another."""
    tables, count = [], 0
    for name in names:
        tables.append(_read(job, name, selection))
        count += len(tables[-1])
        require_memory(
            BYTES_FOR_A_ROW * count, f"This needs {count:,} rows of the history or more", _TOO_MANY
        )
    # Arrow joins files with the same columns without a copy.
    alike = [pa.concat_tables(group) for _, group in groupby(tables, lambda table: table.schema)]
    tables.clear()  # so that converting them can free them
    return concat([table.to_pandas(split_blocks=True, self_destruct=True) for table in alike])


def _read(job: Job, name: str, selection: Selection) -> pa.Table:
    def rows_of(file: Any) -> pa.Table:
        names = file.physical_schema.names
        wanted = [name for name in names if name not in selection.without]
        wanted = [name for name in wanted if name != "bucket" or selection.with_bucket]
        return file.to_table(columns=wanted, filter=selection.condition(names), batch_size=2**22)

    filesystem, root = locate(history_folder(job))
    with suppress(Exception):
        return rows_of(
            next(ds.dataset(f"{root}/{name}", format=_FORMAT, filesystem=filesystem).get_fragments())
        )
    # Arrow reports a lost connection and a damaged file alike. Fetching the file first tells them apart.
    with reaching(history_folder(job)):
        try:
            content = filesystem.cat_file(f"{root}/{name}")
        except FileNotFoundError:
            raise DamagedHistory(f"The history's file {name} is gone from `artifacts`.") from None
    try:
        return rows_of(_FORMAT.make_fragment(pa.py_buffer(content)))
    except pa.ArrowException, OSError:
        raise DamagedHistory(f"The history's file {name} in `artifacts` is damaged.") from None


def with_buckets(job: Job, rows: pd.DataFrame) -> pd.DataFrame:
    if not names_series(job, rows):
        return rows
    keys, hashes = series_hashes(job, rows)
    return rows.assign(bucket=bucket_of(hashes)[keys])


def write_rows(job: Job, name: str, rows: pd.DataFrame) -> str:
    """`rows` have their `bucket`, if each is of one series."""
    table = pa.Table.from_pandas(rows, preserve_index=False).replace_schema_metadata()
    groups: list[Any] = [None]
    if len(rows) >= _ROWS_FOR_GROUPS and "bucket" in rows:
        group = rows.bucket.to_numpy() // BUCKETS_IN_A_GROUP
        groups = np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])
    # One group at a time, so that a large file is not in memory twice.
    tables = (_compact(table if own is None else table.take(own)) for own in groups)
    labels = [name for name in rows if rows[name].dtype == "category"]
    with (
        writing(f"{history_folder(job)}/{name}") as file,
        pq.ParquetWriter(
            file,
            _compact(table[:0]).schema,
            use_dictionary=[*labels, "time", "version", "state", "bucket"],
            column_encoding={"id": "DELTA_BINARY_PACKED"},
            write_statistics=["bucket"],
            write_page_checksum=True,
            compression="lz4",
        ) as writer,
    ):
        for one in filter(len, tables):
            writer.write_table(one, len(one))
    return name


def _compact(table: pa.Table) -> pa.Table:
    """Without the labels that its rows do not use, which Parquet would repeat in every row group."""
    for place, column in enumerate(table.columns):
        if pa.types.is_dictionary(column.type):
            labels = column.combine_chunks()
            used = labels.indices.dictionary_encode()
            labels = pa.DictionaryArray.from_arrays(used.indices, labels.dictionary.take(used.dictionary))
            table = table.set_column(place, table.column_names[place], labels)
    return table
