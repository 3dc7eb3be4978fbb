"""Delta, Hudi and Iceberg tables in a listing. Their directories keep replaced files beside the current ones."""

import re
from collections.abc import Collection, Iterator

import fsspec

from forecasting_lib.errors import DataError
from forecasting_lib.files import shown
from forecasting_lib.reading import delta

type ConstantsByPath = dict[str, dict[str, object]]

_UNSUPPORTED_MARKERS = {"Hudi": r"(^|/)\.hoodie(/|$)", "Iceberg": r"(^|/)metadata/[^/]*\.metadata\.json$"}


def reject_unsupported(paths: Collection[str], location: str) -> None:
    """Raise if `paths` include the metadata of a Hudi or Iceberg table. `location` is for the message."""
    for table_format, marker in _UNSUPPORTED_MARKERS.items():
        if any(re.search(marker, path) for path in paths):
            raise DataError(
                f"{location} holds a table of Apache {table_format}. Read it through SQL, with source.url."
            )


def reject_archived(members: Collection[str]) -> None:
    """Raise if the `members` of a zip include a table of any of the three formats."""
    reject_unsupported(members, "The archive")
    if any(delta.LOG in member.split("/") for member in members):
        raise DataError("The archive holds a Delta table. Extract it, and set source.path to its directory.")


def select_current_files(
    filesystem: fsspec.AbstractFileSystem, files: ConstantsByPath, base_directory: str, is_complete: bool
) -> ConstantsByPath:
    """Return `files` without those that a Delta table's log does not list, and with the log's constants.

    `is_complete` says that `files` is everything below `base_directory`, so that no current file may be absent.
    """
    selected = dict(files)
    for root in _find_delta_roots(filesystem, files, base_directory):
        current = delta.current_files(filesystem, root)
        absent = {path for path in current if path.startswith(f"{base_directory}/")} - files.keys()
        if is_complete and absent:
            raise FileNotFoundError(f"the Delta log lists {min(absent)}, which is not there")
        # Roots come outermost first, so the innermost table decides on each file.
        for path in [path for path in files if path.startswith(f"{root}/")]:
            if path in current:
                # Partition directories above the table's root are not in its log.
                selected[path] = files[path] | current[path]
            else:
                selected.pop(path, None)
    return selected


def _find_delta_roots(
    filesystem: fsspec.AbstractFileSystem, paths: Collection[str], base_directory: str
) -> Iterator[str]:
    """Inspect each directory above a Parquet file, since a glob does not match a table's metadata."""
    top_directory = re.sub(r"(/[^/]+=[^/]*)+$", "", base_directory)  # the base may be a table's partition
    directories = set()
    for path in paths:
        directory = path.rpartition("/")[0] if path.endswith(".parquet") else ""
        while directory and len(directory) >= len(top_directory) and directory not in directories:
            directories.add(directory)
            directory = directory.rpartition("/")[0]
    for directory in sorted(directories):
        children = [child.rstrip("/") for child in filesystem.ls(directory, detail=False)]
        if f"{directory}/metadata" in children:
            children += filesystem.ls(f"{directory}/metadata", detail=False)
        reject_unsupported(children, shown(directory))
        if f"{directory}/{delta.LOG}" in children:
            yield directory
