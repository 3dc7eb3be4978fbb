"""Files on any fsspec location, faults on the way to them, and URLs as they may be shown."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from uuid import uuid4

import fsspec

from forecasting_lib.errors import ConfigError, ForecastError, PassingFault

# These have no folders to make, and asking for one would create a mistyped bucket.
_OBJECT_STORES = {"s3", "gcs", "gs", "abfs", "az"}


def shown(url: str) -> str:
    """A URL or path as it may be printed or stored: its scheme, host and path, and nothing else."""
    if not re.search(r":/|\?.*=", url):
        return url
    scheme = match[0] if (match := re.match(r"[^@?]*?:/+", url)) else ""
    place, *query = re.split("[?#;]", url.removeprefix(scheme), maxsplit=1)
    if "@" in "".join(query):  # there is no telling a query from the end of a password
        return f"{scheme}…"
    return scheme + place.rpartition("@")[2]


def redact(text: str) -> str:
    """A library's message, with each URL in it as it may be shown."""
    return re.sub(r"\w+://\S+", lambda match: shown(match[0]), text)


def _cause(error: Exception, place: str) -> str:
    """A library may quote any part of a URL, in any encoding. So if the URL has a secret, its words are not used."""
    if shown(place) == place:
        return redact(str(error)) or type(error).__name__
    if status := getattr(error, "status", None):
        return f"HTTP status {status}"
    number = getattr(error, "errno", None)
    return os.strerror(number) if number and number > 0 else type(error).__name__


@contextmanager
def reaching(place: str) -> Iterator[None]:
    """Turn a file system's errors into a `PassingFault`. `place` is the path or URL as the user gave it."""
    try:
        yield
    except ForecastError:
        raise
    except Exception as error:  # each file system has errors of its own
        raise PassingFault(f"Cannot use {shown(place)}: {_cause(error, place)}") from None


def locate(url: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system of a path or URL, and the path within it."""
    with reaching(url):
        try:
            filesystem, path = fsspec.url_to_fs(url, use_listings_cache=False)
        except ImportError as error:
            raise ConfigError(f"Cannot use {shown(url)}: {error}.") from None
        except ValueError:
            raise ConfigError(
                f"{shown(url)} is not a URL of a known kind, such as s3://, gs://, abfs://, sftp:// or https://."
            ) from None
    return filesystem, path


def protocols(filesystem: fsspec.AbstractFileSystem) -> set[str]:
    return {filesystem.protocol} if isinstance(filesystem.protocol, str) else set(filesystem.protocol)


@contextmanager
def writing(url: str) -> Iterator[IO[bytes]]:
    """A file that appears whole or not at all."""
    filesystem, path = locate(url)
    draft, in_bucket = f"{path}.{uuid4().hex}.part", protocols(filesystem) & _OBJECT_STORES
    with reaching(url):
        if not in_bucket:
            filesystem.makedirs(filesystem._parent(path), exist_ok=True)
        try:
            with filesystem.open(draft, "wb") as file:
                yield file
        except FileNotFoundError:
            if not in_bucket:
                raise
            raise ConfigError(f"Cannot write {shown(url)}: there is no such bucket.") from None
        filesystem.mv(draft, path)
