"""Which files of a Delta table are current. The others are replaced, deleted or not yet committed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import fsspec
import pyarrow as pa

from forecasting_lib.errors import ConfigError, DataError
from forecasting_lib.files import protocols

LOG = "_delta_log"


@contextmanager
def _local_log(filesystem: fsspec.AbstractFileSystem, table: str) -> Iterator[str]:
    """A folder with the log from its last checkpoint on. A copy needs no credentials but the file system's."""
    if "local" in protocols(filesystem):
        yield table
        return
    log, first = f"{table}/{LOG}/", 0
    names = [path.removeprefix(log) for path in filesystem.find(log)]
    if "_last_checkpoint" in names:
        first = json.loads(filesystem.cat_file(f"{log}_last_checkpoint"))["version"]
    needed = [name for name in names if name >= f"{first:020}" and not name.endswith("/")]
    with TemporaryDirectory() as folder:
        for path, content in filesystem.cat([log + name for name in needed]).items():
            (copy := Path(folder, LOG, path.removeprefix(log))).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        yield folder


def current_files(filesystem: fsspec.AbstractFileSystem, table: str) -> dict[str, dict[str, object]]:
    """By path, the value of each column that the file may lack: its partition's, or None for one added later."""
    try:
        from deltalake import DeltaTable
    except ImportError:
        raise ConfigError("The source is a Delta table. Install the `delta` extra to read it.") from None
    with _local_log(filesystem, table) as folder:
        snapshot = DeltaTable(folder)
        files = pa.table(snapshot.get_add_actions()).to_pylist()
        empty = dict.fromkeys(column.name for column in snapshot.schema().fields)
        renamed = snapshot.metadata().configuration.get("delta.columnMapping.mode", "none") != "none"
    if renamed:
        raise DataError("The Delta table uses column mapping. Read it through SQL, with source.url.")
    if any(file.get("deletion_vector") for file in files):
        raise DataError(
            "The Delta table marks deleted rows with deletion vectors. Read it through SQL, with source.url, "
            "or turn off delta.enableDeletionVectors and run REORG TABLE … APPLY (PURGE)."
        )
    return {f"{table}/{unquote(file['path'])}": empty | (file.get("partition") or {}) for file in files}
