"""What is new at a source: changed files whole, or a database's rows since a look-back."""

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

import pandas as pd

from forecasting_lib.config import Source
from forecasting_lib.files import shown
from forecasting_lib.limits import BYTES_FOR_A_ROW, require_memory
from forecasting_lib.reading.cells import Ambiguous, MissingColumnError, find_column, naming
from forecasting_lib.reading.databases import DATABASE, read_database
from forecasting_lib.reading.listing import SourceFile, list_files
from forecasting_lib.reading.parsing import Parser
from forecasting_lib.reading.tables import read_table
from forecasting_lib.sql import shown_database

__all__ = ["DATABASE", "Version", "naming", "read_database", "read_files", "source_identity", "table_of"]


class Version(NamedTuple):
    stamp: str  # from the file system, so that most unchanged files need not be opened
    checksum: int


def source_identity(source: Source) -> str:
    """Where a source points, as it may be printed or stored: without any secret."""
    if source.path:
        return shown(source.path)
    place = f"connection {source.conn_id}" if source.conn_id else shown_database(source.url or "")
    digest = hashlib.sha256(" ".join((source.query or "").split()).encode()).hexdigest()[:8]
    return f"{place}, table {source.table}" if source.table else f"{place}, query {digest}"


def table_of(
    file: SourceFile, content: bytes, source: Source, expected_names: Sequence[str], everything: bool = False
) -> pd.DataFrame:
    """The file's cells, with those `expected_names` that are partition columns. See `read_table`."""
    table = read_table(file.name, content, source, expected_names, everything)
    for name, value in file.constants.items():
        if (everything or find_column(expected_names, name)) and not find_column(table.columns, name):
            table[name] = pd.Series([value], dtype="category").array.repeat(len(table))
    return table


def read_files(
    parser: Parser,
    known: Mapping[str, Version],
    files: Sequence[SourceFile] | None = None,
    most_rows: float = inf,
) -> tuple[dict[str, Version], dict[str, pd.DataFrame]]:
    """The versions of `files`, by default all of the source's, and the rows of those that differ from `known`.

    It stops once it has `most_rows`, and the files that it did not come to have no version.
    The rows of a text file whose last line has no line break have `attrs["unterminated"]` set.
    """
    versions: dict[str, Version] = {}
    changed: dict[str, pd.DataFrame] = {}

    def read(file: SourceFile) -> None:
        stamp, before = file.stamp(), known.get(file.name)
        if stamp and before and before.stamp == stamp:
            versions[file.name] = before
            return
        with naming(file.name):
            content = file.read()
            version = Version(stamp, zlib.crc32(content))
            if not before or before.checksum != version.checksum:
                table = table_of(file, content, parser.source, parser.names)
                del content
                changed[file.name] = parser.parse(table)
                changed[file.name].attrs["unterminated"] = table.attrs.get("unterminated", False)
        versions[file.name] = version

    unsettled, rows = [], 0
    for file in list_files(parser.source.path or "") if files is None else files:
        try:
            read(file)
        except Ambiguous:
            unsettled.append(file)
        except MissingColumnError as error:
            if file.member is None:
                raise
            raise MissingColumnError(
                f"{error} Every table in a zip is read. To select some, set source.path to a URL such as "
                "zip://sales*.csv::/data/export.zip."
            ) from None
        rows += len(changed.get(file.name, ()))
        if len(changed) > 1:
            what = f"{len(changed):,} files that must be read together have {rows:,} rows"
            require_memory(BYTES_FOR_A_ROW * rows, what, "Change fewer at a time, or use more memory.")
        if rows >= most_rows:
            break
    else:
        for file in unsettled:
            read(file)
    return dict(sorted(versions.items())), dict(sorted(changed.items()))
