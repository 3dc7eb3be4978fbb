"""The files that a source's path stands for: a file, a glob, a directory, the members of a zip, or a URL."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import IO
from urllib.parse import unquote, urlsplit
from zipfile import BadZipFile, ZipFile

import fsspec.compression
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import infer_compression

from forecasting_lib.errors import DataError
from forecasting_lib.files import locate, protocols, reaching, shown
from forecasting_lib.reading import table_formats
from forecasting_lib.reading.cells import naming
from forecasting_lib.reading.symlinks import SymlinkFollowingFileSystem, deduplicate_paths

# What writers leave beside their data: locks, markers, logs, and files that are not finished.
_HIDDEN = r"(^|/)(~\$|\.|_(?![^/]*=))|(/|_\$folder\$|\._COPYING_|\.tmp|\.part|\.crdownload)$"
# What publishers add to a zip besides its tables.
_DOCUMENTATION = (
    r"(?i)(^|/)(read[ _-]?me|licen[cs]e)([._ -][^/]*)?(?<!\.csv)$|"
    r"\.(md|rst|pdf|docx?|rtf|html?|xml|json|ya?ml|png|jpe?g|svg|ini|db)$"
)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class SourceFile:
    """`name` may be printed and stored; `path` and `pattern` may hold a secret.

    `constants` are columns that the file leaves out, because its partition gives them one value.
    For a file in a zip, `path` is the archive's, and `member` is the file's path within it.
    """

    name: str
    filesystem: fsspec.AbstractFileSystem = field(repr=False)
    path: str = field(repr=False)
    pattern: str = field(repr=False)
    constants: dict[str, object] = field(default_factory=dict)
    size: int = 0  # in bytes, where a listing gave it
    member: str | None = None
    archive_content: bytes | None = field(default=None, repr=False)  # of a zip without random access

    def stamp(self) -> str:
        """Changes when the file does. It is empty for a web server, whose headers are not to be relied on."""
        if _is_web(self.filesystem):
            return ""
        with reaching(self.pattern):
            return str(self.filesystem.ukey(self.path))

    @property
    def compression(self) -> str | None:
        return infer_compression(self.member or self.name)

    def read(self) -> bytes:
        """Return the decompressed content."""
        content = self.read_raw()
        if not self.compression:
            return content
        try:
            return fsspec.compression.compr[self.compression](io.BytesIO(content), mode="rb").read()
        except Exception as error:  # each codec has errors of its own
            raise DataError(f"is not a whole {self.compression} file: {error}. Copy it again.") from None

    def read_raw(self) -> bytes:
        """Return the bytes of the file, or of the zip member, before the decompression that its name implies."""
        if self.member:
            with self.open_archive() as archive:
                return archive.read(self.member)
        with reaching(self.pattern):
            try:
                return self.filesystem.cat_file(self.path)
            except FileNotFoundError:
                if not _is_web(self.filesystem):  # it was there a moment ago, so it is being rewritten
                    raise
                raise DataError(f"No file matches {shown(self.pattern)}.") from None

    @contextmanager
    def open_archive(self) -> Iterator[ZipFile]:
        content = self.archive_content
        with reaching(self.pattern):
            stream: IO[bytes] = self.filesystem.open(self.path) if content is None else io.BytesIO(content)
            try:
                with stream, ZipFile(stream) as archive:
                    yield archive
            except (BadZipFile, EOFError, zlib.error) as error:
                raise DataError(f"is not a whole zip file: {error}. Copy it again.") from None
            except RuntimeError:  # zipfile's error for a password, or an unsupported compression method
                raise DataError("is encrypted, or compressed by an unsupported method. Extract it.") from None


def _is_web(filesystem: fsspec.AbstractFileSystem) -> bool:
    return "http" in protocols(filesystem)


def list_files(pattern: str) -> list[SourceFile]:
    """Return the data files, sorted, each named by its path below the pattern's base directory."""
    filesystem, path = locate(pattern)
    if isinstance(filesystem, LocalFileSystem):
        filesystem = SymlinkFollowingFileSystem()
    with reaching(pattern):
        files = (_list_url if _is_web(filesystem) else _list_path)(filesystem, path, pattern)
    if not files:
        raise DataError(
            f"No file matches {shown(pattern)}. Check source.path, which is relative to the job file."
        )
    return sorted((member for file in files for member in _expand_zip(file)), key=lambda file: file.name)


def _list_url(filesystem: fsspec.AbstractFileSystem, url: str, pattern: str) -> list[SourceFile]:
    """List one address, or the links on a server's index page."""
    parts = urlsplit(url)
    name = parts.path.rpartition("/")[2]
    if not parts.query and ("*" in parts.path or ("." not in name and filesystem.isdir(url))):
        return [file for file in _list_path(filesystem, url, pattern) if "?" not in file.name]
    return [SourceFile(name.partition(";")[0] or str(parts.hostname), filesystem, url, pattern)]


def _list_path(filesystem: fsspec.AbstractFileSystem, path: str, pattern: str) -> list[SourceFile]:
    is_directory = filesystem.isdir(path)
    if not _is_web(filesystem) and not is_directory and filesystem.isfile(path):
        return [SourceFile(path.rpartition("/")[2], filesystem, path, pattern, _parse_partitions(path))]
    if is_directory:
        base_directory = path.rstrip("/")
        entries = filesystem.find(base_directory, detail=True)
    else:
        base_directory = re.split(r"[*?\[]", path)[0].rpartition("/")[0]
        entries = filesystem.glob(path, detail=True)
    # An object store may mark each directory with an object.
    directories = {base_directory, *(entry.rpartition("/")[0] for entry in entries)}
    names = {
        entry: entry.removeprefix(f"{base_directory}/")
        for entry, info in entries.items()
        if info["type"] != "directory"
        and entry.rstrip("/") not in directories
        and not _is_empty_part(entry, info.get("size"))
    }
    table_formats.reject_unsupported(names.values(), shown(pattern))
    constants = {entry: _parse_partitions(entry) for entry in names if not re.search(_HIDDEN, names[entry])}
    if not _is_web(filesystem):
        constants = table_formats.select_current_files(filesystem, constants, base_directory, is_directory)
    return [
        SourceFile(
            names[entry], filesystem, entry, pattern, constants[entry], entries[entry].get("size") or 0
        )
        for entry in (deduplicate_paths(constants) if isinstance(filesystem, LocalFileSystem) else constants)
    ]


def _expand_zip(file: SourceFile) -> list[SourceFile]:
    """Return the table files in `file` if it is a zip, and else `file` itself.

    A sole member takes the archive's name, so that the history treats it as one file even if it is renamed.
    """
    if file.compression != "zip":
        return [file]
    with naming(file.name):
        if file.member or _is_web(file.filesystem):
            file = replace(file, archive_content=file.read_raw())
        with file.open_archive() as archive:
            sizes = {info.filename: info.file_size for info in archive.infolist()}
        table_formats.reject_archived(sizes)
        members = [
            member
            for member, size in sizes.items()
            if not _is_empty_part(member, size)
            and not re.search(_HIDDEN, member.removeprefix("./"))
            and not re.search(_DOCUMENTATION, member)
        ]
        if not members:
            raise DataError("contains no CSV, Parquet or workbook file. Export it again, or remove it.")
    return [
        expanded
        for member in members
        for expanded in _expand_zip(
            replace(
                file,
                name=f"{file.name}/{member}" if len(members) > 1 else file.name,
                member=member,
                constants=file.constants | _parse_partitions(member),
                size=sizes[member],
            )
        )
    ]


def _is_empty_part(path: str, size: int | None) -> bool:
    """Spark writes a file for a task that had no rows."""
    return size == 0 and path.rpartition("/")[2].startswith("part-")


def _parse_partitions(path: str) -> dict[str, object]:
    """Return the column values that directories such as `store=north/` encode."""
    pairs = (directory.partition("=") for directory in path.split("/")[:-1] if "=" in directory)
    return {unquote(name): None if value == _NULL_PARTITION else unquote(value) for name, _, value in pairs}
