"""What is each entry: its class, its size, and the entries that it needs?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from usd_cache_persistence.cache.source.reader import LoadedAsset
from usd_cache_persistence.cache.survey.entries import CacheEntries
from usd_cache_persistence.cache.survey.history import History
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.usd_exports import Stored

# A budgeted cache's refresh log rounds to a kilobyte, so a smaller entry shows as nothing.
SMALLEST_SIZE = 1000


class Assets:
    """Answers from the cache's file where it can, and else from the ledger. No asset is loaded."""

    def __init__(self, workspace: Workspace, entries: CacheEntries, history: History) -> None:
        self._workspace = workspace
        self._source = workspace.source
        self._entries = entries
        self._history = history

    @cached_property
    def stored(self) -> dict[str, Stored]:
        """The entries in a budgeted cache's file."""
        return self._source.stored()

    @cached_property
    def loaded(self) -> dict[str, LoadedAsset]:
        """The entries of a budgeted cache that are in memory. They can tell what the ledger does not know."""
        return self._source.loaded()

    @cached_property
    def registered_classes(self) -> dict[str, str]:
        """The class of every asset in a directory cache's folder, by object path."""
        return self._source.classes()

    def class_of(self, hash: str) -> str | None:
        known = self.stored.get(hash) or self._history.recorded.get(hash) or self.loaded.get(hash)
        if known and known.class_name:
            return known.class_name
        logged = self._workspace.logged_sizes.table.get(hash)
        return logged[1] if logged else self.registered_classes.get(self._entries.paths[hash])

    def is_volatile(self, hash: str) -> bool:
        """Tell whether the engine never saves the entry."""
        entry = self._history.recorded.get(hash)
        return entry is not None and entry.volatile

    def needs(self, hash: str) -> Sequence[str]:
        """Return the entries that an entry refers to directly."""
        known = self.stored.get(hash) or self._history.recorded.get(hash) or self.loaded.get(hash)
        return known.needs if known else ()

    def with_needs(self, hashes: Iterable[str]) -> list[str]:
        """Return the entries and all that they depend on, each after its dependencies."""
        return list(self._after_needs(hashes, set()))

    def _after_needs(self, hashes: Iterable[str], seen: set[str]) -> Iterator[str]:
        for hash in hashes:
            if hash not in seen:
                seen.add(hash)
                yield from self._after_needs(self.needs(hash), seen)
                yield hash

    @cached_property
    def sizes_are_estimated(self) -> bool:
        """Whether a budgeted cache has entries that are not in its file, which only the refresh log can measure."""
        return self._source.budgeted and not self._entries.paths.keys() <= self.stored.keys()

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The size of each entry in bytes. One whose size is unknown is left out."""
        if not self._source.budgeted:
            marks = self._source.marks()
            # The same marks spare each digest a look at its file.
            self._workspace.package_digests.marks.update(marks)
            return self._entries.file_sizes(marks)
        stored = self.stored
        exact = {hash: stored[hash].bytes for hash in self._entries.paths if hash in stored}
        return self._estimated_sizes() | exact if self.sizes_are_estimated else exact

    def _estimated_sizes(self) -> dict[str, int]:
        sizes = {hash: entry.bytes for hash, entry in self._history.recorded.items() if entry.bytes}
        sizes.update({hash: logged[0] for hash, logged in self._workspace.logged_sizes.table.items()})
        return {hash: max(sizes[hash], SMALLEST_SIZE) for hash in self._entries.paths if hash in sizes}
