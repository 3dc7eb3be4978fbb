"""List local directories through symbolic links."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fsspec.implementations.local import LocalFileSystem


class SymlinkFollowingFileSystem(LocalFileSystem):
    """Lists a link to a directory as a directory, so that `find` and `glob` descend into it."""

    def ls(self, path: str, detail: bool = False, **kwargs: Any) -> list[Any]:
        entries = []
        for entry in super().ls(path, detail=True, **kwargs):
            if not (entry["islink"] and os.path.isdir(entry["name"])):
                entries.append(entry)
            elif not _is_cycle(Path(entry["name"])):
                entries.append(entry | {"type": "directory"})
        return entries if detail else [entry["name"] for entry in entries]


def _is_cycle(link: Path) -> bool:
    """Whether the target of `link` contains a directory on the path to `link`."""
    target = link.resolve()
    return any(parent.resolve().is_relative_to(target) for parent in link.parents)


def deduplicate_paths(paths: Iterable[str]) -> list[str]:
    """Keep one path per file: the one through the fewest links, so that a new link renames nothing."""
    aliases: dict[str, list[str]] = {}
    for path in paths:
        aliases.setdefault(os.path.realpath(path), []).append(path)
    return [
        group[0] if len(group) == 1 else min(sorted(group), key=_count_links) for group in aliases.values()
    ]


def _count_links(path: str) -> int:
    return sum(part.is_symlink() for part in (Path(path), *Path(path).parents))
