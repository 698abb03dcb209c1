"""Listing the packages in a content folder, with what it takes to see whether they have changed."""

from __future__ import annotations

import contextlib
import operator
import os
import sys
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
    """List a folder, or raise OSError."""
    if sys.platform == "win32":
        return _list(place, place)
    # Through a descriptor, `stat` need not follow the whole path again for each file.
    descriptor = os.open(place, os.O_RDONLY | os.O_DIRECTORY)
    try:
        return _list(descriptor, place)
    finally:
        os.close(descriptor)


def _list(folder: int | str, place: str) -> Listing:
    """`folder` is a descriptor, or on Windows a path. `place` is always the path.

    Every command does this for every package, so a folder that holds only assets is handled without a loop.
    """
    with os.scandir(folder) as found:
        items = list(found)
    packages = items
    files = list(map(_name_of, items))
    subfolders = []
    if not _are_all_assets(files):
        subfolders = [item.name for item in items if _is_subfolder(item, place)]
        packages = [item for item in items if item.name.lower().endswith(SUFFIXES)]
        files = list(map(_name_of, packages))
    try:
        marks = tuple(map(_mark_of, map(os.DirEntry.stat, packages)))
    except FileNotFoundError:
        packages = list(filter(_still_exists, packages))
        files = list(map(_name_of, packages))
        marks = tuple(map(_mark_of, map(os.DirEntry.stat, packages)))
    return Listing(files, marks, subfolders)


def _are_all_assets(names: list[str]) -> bool:
    """Tell whether every name ends in `.uasset`. No name holds a slash, so one search of them all is enough."""
    return "/".join([*names, ""]).count(".uasset/") == len(names)


def _is_subfolder(item: os.DirEntry[str], place: str) -> bool:
    if item.name.lower().endswith(SUFFIXES) or not item.is_dir():
        return False
    return not (item.is_symlink() and leads_back(os.path.join(place, item.name)))


def _still_exists(item: os.DirEntry[str]) -> bool:
    """Not `os.path.exists`, which also says no when it is not allowed to look."""
    with contextlib.suppress(FileNotFoundError):
        item.stat()
        return True
    return False
