"""Listing the packages in a content folder, with what it takes to see whether they have changed."""

from __future__ import annotations

import contextlib
import operator
import os
import zlib
from typing import NamedTuple

from usd_cache_persistence.project.plugins import leads_back

SUFFIXES = (".uasset", ".umap")

# A file's size, modification time and `st_ctime`.
Mark = tuple[int, int, int]
_mark_of = operator.attrgetter("st_size", "st_mtime_ns", "st_ctime_ns")
_name_of = operator.attrgetter("name")


class Listing(NamedTuple):
    """What is directly in one folder."""

    # The names of the package files, and the mark of each.
    files: list[str]
    marks: tuple[Mark, ...]
    subfolders: list[str]

    def signature(self) -> str:
        """Return a short text that changes whenever a package here is added, removed or written."""
        # Unlike that of a text, the hash of numbers is the same in every process.
        return f"{hash(self.marks):x} {zlib.crc32('/'.join(self.files).encode('utf-8', 'surrogatepass')):x}"


def list_folder(place: str) -> Listing:
    """List a folder, or raise OSError.

    Every command does this for every package of the project, so the usual folder, which holds nothing but packages,
    is handled by `map` and one comprehension.
    """
    with os.scandir(place) as found:
        items = list(found)
    packages = [item for item in items if item.name.endswith(SUFFIXES)]
    subfolders = []
    if len(packages) < len(items):
        for item in items:
            if item.name.endswith(SUFFIXES):
                continue
            if item.name.lower().endswith(SUFFIXES):
                packages.append(item)
            elif item.is_dir() and not (item.is_symlink() and leads_back(item.path)):
                subfolders.append(item.name)
    try:
        marks = tuple(map(_mark_of, map(os.DirEntry.stat, packages)))
    except FileNotFoundError:
        packages = list(filter(_still_exists, packages))
        marks = tuple(map(_mark_of, map(os.DirEntry.stat, packages)))
    return Listing(list(map(_name_of, packages)), marks, subfolders)


def _still_exists(item: os.DirEntry[str]) -> bool:
    """Not `os.path.exists`, which also says no when it is not allowed to look."""
    with contextlib.suppress(FileNotFoundError):
        item.stat()
        return True
    return False
