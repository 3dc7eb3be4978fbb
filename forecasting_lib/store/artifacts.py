"""What the steps of a run hand each other, and the saved models."""

import pickle
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import IO, Any

import fsspec

from forecasting_lib.config import Job
from forecasting_lib.errors import ForecastError
from forecasting_lib.files import locate, reaching, writing

_KEPT_DAYS = 7
# What outlives a run, by folder, with its suffix: the model, the data that it was given, and what it made of that.
SAVED = {"models": "joblib", "inputs": "pickle", "forecasts": "pickle"}


def stamp(time: datetime) -> str:
    """Starts a run's id, so that names sort by age."""
    return f"{time:%Y%m%dT%H%M%S%f}"


@dataclass(frozen=True)
class Workspace:
    """Steps in one process pass objects. With `shared`, they also pass them through the artifact location."""

    job: Job
    run_id: str
    shared: bool
    held: dict[str, Any] = field(default_factory=dict)

    @property
    def _root(self) -> str:
        return f"{self.job.artifacts}/{self.job.name}"

    def put(self, name: str, value: Any, *, hold: bool = True) -> None:
        """What is not to be held in memory goes to the artifact location in any case."""
        if hold:
            self.held[name] = value
        if self.shared or not hold:
            with writing(f"{self._root}/runs/{self.run_id}/{name}.pickle") as file:
                pickle.dump(value, file, protocol=5)

    def get(self, name: str, *, hold: bool = True) -> Any:
        if name in self.held:
            return self.held[name]
        missing = (
            f"This run's {name!r} is not in `artifacts`. Workers must share that location; "
            "a run that has ended or is a week old must be cleared from ingest."
        )
        with self._reading(f"{self._root}/runs/{self.run_id}/{name}.pickle", missing) as file:
            value = pickle.load(file)
        if hold:
            self.held[name] = value
        return value

    def _saved(self, folder: str, origin: datetime, shard: int) -> str:
        return f"{self._root}/{folder}/{origin:%Y%m%dT%H%M}_{self.run_id}{f'.{shard}' * bool(shard)}.{SAVED[folder]}"

    def saving(self, folder: str, origin: datetime, shard: int = 0) -> AbstractContextManager[IO[bytes]]:
        return writing(self._saved(folder, origin, shard))

    def saved(
        self, folder: str, origin: datetime, if_missing: str, shard: int = 0
    ) -> AbstractContextManager[IO[bytes]]:
        return self._reading(self._saved(folder, origin, shard), if_missing)

    @contextmanager
    def _reading(self, url: str, if_missing: str) -> Iterator[IO[bytes]]:
        with reaching(self._root):
            try:
                with fsspec.open(url) as file:
                    yield file
            except FileNotFoundError:
                raise ForecastError(if_missing) from None

    def names(self, folder: str) -> list[str]:
        filesystem, root = locate(self._root)
        with reaching(self._root), suppress(FileNotFoundError):
            return [path.rpartition("/")[2] for path in filesystem.ls(f"{root}/{folder}", detail=False)]
        return []

    def remove(self, name: str) -> None:
        filesystem, root = locate(self._root)
        with reaching(self._root), suppress(FileNotFoundError):
            filesystem.rm(f"{root}/{name}", recursive=True)

    def discard(self) -> None:
        """Remove this run's files, and those that failed runs left long ago."""
        oldest = stamp(datetime.now(UTC) - timedelta(_KEPT_DAYS))
        for name in self.names("runs"):
            if name == self.run_id or name < oldest:
                self.remove(f"runs/{name}")
