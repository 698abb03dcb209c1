"""The transactions that the trash still holds, latest first."""

from __future__ import annotations

import contextlib
import heapq
import itertools
from collections.abc import Iterable
from pathlib import Path

from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.changes.trash import CACHE_COPY, JOURNAL, Bin, bin_folders, trash_root
from usd_cache_persistence.cache.workspace import folder_name
from usd_cache_persistence.errors import DamagedError, UsageError
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.project.paths import Project


def transactions(project: Project, cache: str | None) -> list[list[Bin]]:
    """Return the bins of each transaction that can be undone, its last step first. With `cache`, only that cache's.

    The list ends at a journal that cannot be read, since going past it would undo out of order. If that is the latest,
    DamagedError is raised.
    """
    bins, damaged = _read_journals(project)
    if cache is not None:
        damaged = {folder: error for folder, error in damaged.items() if folder.parent.name == folder_name(cache)}
    by_transaction: dict[object, list[Bin]] = {}
    for bin in bins:
        by_transaction.setdefault(bin.journal.transaction or bin.folder, []).append(bin)
    found = list(by_transaction.values())
    if cache is not None:
        found = [steps for steps in found if any(_concerns(bin, cache) for bin in steps)]
    if damaged:
        latest_damaged = max(damaged, key=lambda folder: int(folder.name))
        found = list(itertools.takewhile(lambda steps: steps[-1].number > int(latest_damaged.name), found))
        if not found:
            raise damaged[latest_damaged]
    return found


def _read_journals(project: Project) -> tuple[Iterable[Bin], dict[Path, DamagedError]]:
    by_cache = []
    damaged = {}
    for trash in sorted(trash_root(project).glob("*")):
        bins = []
        for folder in bin_folders(trash):
            try:
                if (folder / JOURNAL).exists():
                    bins.append(Bin.open(folder))
            except DamagedError as error:
                damaged[folder] = error
        by_cache.append([bin for bin in reversed(bins) if _can_be_undone(bin)])
    return heapq.merge(*by_cache, key=_recency, reverse=True), damaged


def _can_be_undone(bin: Bin) -> bool:
    journal = bin.journal
    only_scratch = journal.files and not journal.before and all(file.is_scratch for file in journal.files)
    return journal.action is not Action.UNDO and not only_scratch


def _recency(bin: Bin) -> tuple[int, str]:
    """In format 1 each cache numbered its own bins, so between two caches only their dates can decide."""
    return bin.number if bin.journal.transaction else 0, bin.journal.created


def _concerns(bin: Bin, cache: str) -> bool:
    has_its_package = any(file.package.lower() == cache.lower() for file in bin.journal.files)
    return has_its_package or bin.folder.parent.name == folder_name(cache)


def cache_of(bin: Bin, known_caches: Iterable[str]) -> str:
    """Return the cache that a bin belongs to. A journal of format 1 does not say, but its folder is named after it."""
    if bin.journal.cache:
        return bin.journal.cache
    candidates = list(known_caches)
    # If the cache is gone, its name is among those in the copy of its package.
    with contextlib.suppress(PackageError, OSError):
        candidates += read_package(bin.folder / CACHE_COPY, lambda package: package.names)
    for name in candidates:
        if folder_name(name) == bin.folder.parent.name:
            return name
    raise UsageError(f"It is not known which cache {bin.folder} belongs to. Name that cache with --cache.")
