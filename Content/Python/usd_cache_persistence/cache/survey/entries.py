"""Which entries does the cache have, and where are their files?"""

from __future__ import annotations

import os
from functools import cached_property

from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.source.reader import Source


class CacheEntries:
    """The cache's own list, checked against the disk. `place` stands for the project's folder."""

    def __init__(self, source: Source, place: str) -> None:
        self._source = source
        self._place = place
        self._file_sizes: dict[str, int] | None = None
        # Object paths by hash.
        self.paths = source.tracked()

    @cached_property
    def packages(self) -> list[str]:
        """The name of each entry's package in lower case, in the order of `paths`."""
        return [path.partition(".")[0].lower() for path in self.paths.values()]

    @cached_property
    def by_package(self) -> dict[str, str]:
        """Hashes by the name of their package, in lower case."""
        return dict(zip(self.packages, self.paths))

    @cached_property
    def files(self) -> dict[str, str]:
        """Where each entry of a directory cache has its file, or would have it."""
        return self._source.files(self.paths)

    def file_sizes(self, marks: dict[str, tuple[int, int, int]]) -> dict[str, int]:
        """Return the size of each file that exists, by hash. `marks` has the sizes that are known already."""
        if self._file_sizes is None:
            self._file_sizes = {}
            for hash, file in self.files.items():
                try:
                    self._file_sizes[hash] = marks[file][0] if file in marks else os.stat(file).st_size
                except (FileNotFoundError, NotADirectoryError):
                    continue
        return self._file_sizes

    @cached_property
    def fileless(self) -> set[str]:
        """The entries of a directory cache that have no file."""
        if self._file_sizes is not None:
            return self.files.keys() - self._file_sizes.keys()
        # Listing each folder once is quicker than asking about each file.
        present: set[str] = set()
        for folder in {file.rpartition("/")[0] for file in self.files.values() if file}:
            try:
                present.update([f"{folder}/{name}" for name in os.listdir(folder)])
            except (FileNotFoundError, NotADirectoryError):
                continue
        return {hash for hash, file in self.files.items() if file not in present and not os.path.exists(file)}

    def file_of(self, hash: str) -> str:
        """Return an entry's file if it has one, and else an empty text."""
        return "" if hash in self.fileless else self.files.get(hash, "")

    @cached_property
    def dangling(self) -> set[str]:
        """The entries that have no file, and are not merely new and unsaved."""
        return {hash for hash in self.fileless if not self._source.in_memory(self.paths[hash])}

    @cached_property
    def usable(self) -> set[str]:
        """The entries that a stage would find after a restart, as far as can be seen."""
        return self.paths.keys() - self.fileless

    def has_all_of(self, record: Record) -> bool:
        """Tell whether the cache has every entry that a warm of this record would leave in it."""
        if self.usable.issuperset(record.entries):
            return True
        lacking = record.entries.keys() - self.usable
        return not any(record.entries[hash].is_expected_at(self._place) for hash in lacking)

    def is_in_directory(self, path: str) -> bool:
        """Tell whether an asset lies in the cache's folder, or below it."""
        return path.lower().startswith(f"{self._source.directory.lower()}/")
