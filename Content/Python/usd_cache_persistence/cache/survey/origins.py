"""Is an entry's file still as a warm of ours left it?"""

from __future__ import annotations

from functools import cached_property

from usd_cache_persistence.cache.ledger.entry import SET_ASIDE
from usd_cache_persistence.cache.survey.entries import CacheEntries
from usd_cache_persistence.cache.survey.history import History
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.stages.digests import Digests


class Origins:
    """Compares each file of a directory cache with the digest in the ledger, and with the hash inside the file."""

    def __init__(self, content: Content, digests: Digests, entries: CacheEntries, history: History) -> None:
        self._content = content
        self._digests = digests
        self._entries = entries
        self._history = history

    def of(self, hash: str) -> Kind | None:
        """Return ADOPTED, EDITED or MISMATCHED. Returns None for an untouched file, and where nothing can be told."""
        file = self._entries.file_of(hash)
        if not file:
            return None
        kind = None
        recorded = self._history.recorded.get(hash) or self._history.interrupted.get(hash)
        if recorded is not None:
            # Nearly always this first digest fits, and the other records need not be asked.
            if recorded.digest and recorded.digest == self._digests.of(file):
                return None
            digests = self._history.digests_of(hash)
            if digests and self._digests.of(file) in digests:
                return None
            kind = Kind.EDITED if digests else Kind.ADOPTED
        return Kind.MISMATCHED if self.is_mismatched(hash) else kind

    def of_all(self) -> dict[str, Kind]:
        """Return each entry for which `of` has an answer, with that answer. It is quicker than asking about each."""
        files = self._entries.files
        recorded = self._history.recorded
        fileless = self._entries.fileless
        with_digest = [hash for hash in files if hash not in fileless and hash in recorded and recorded[hash].digest]
        digests = self._digests.of_each([files[hash] for hash in with_digest])
        untouched = {hash for hash, digest in zip(with_digest, digests) if digest == recorded[hash].digest}
        return {hash: kind for hash in files if hash not in untouched and (kind := self.of(hash))}

    @cached_property
    def mismatched(self) -> list[str]:
        """The entries that lead to an asset which was generated for another hash. The engine serves it regardless."""
        return [hash for hash, kind in self.of_all().items() if kind is Kind.MISMATCHED]

    def mismatched_by_index(self, directory: str) -> list[str]:
        """Return the same as `mismatched`, more quickly for a command that walks the project's packages anyway.

        The index of content has the hash inside each file, so only a file that has another hash needs a digest.
        """
        if not self._entries.files:
            return []
        in_directory = self._content.by_name_under(directory)
        suspects = []
        for hash, package in zip(self._entries.paths, self._entries.packages):
            saved = in_directory.get(package)
            if saved is None or saved.original_hash != hash:
                suspects.append(hash)
        return [hash for hash in suspects if self.of(hash) is Kind.MISMATCHED]

    def is_mapped_by_hand(self, hash: str) -> bool:
        """Tell whether someone has pointed the entry at another asset than a warm gave it."""
        return hash in self._history.recorded and self._entries.paths[hash] not in self._history.paths_of(hash)

    def is_mismatched(self, hash: str) -> bool:
        paths = self._entries.paths
        if not self._entries.is_in_directory(paths[hash]) or self.is_mapped_by_hand(hash):
            return False
        saved = self._content.get(package_of(paths[hash]))
        if saved is None or saved.original_hash in ("", hash, hash.partition(SET_ASIDE)[0]):
            return False
        if paths.get(saved.original_hash) == paths[hash]:
            # Both hashes lead to this asset, which only a person does.
            return False
        if saved.class_name.startswith("MaterialInstance"):
            # An instance that the engine made to suit a mesh's UV sets rightly carries the hash of its parent.
            parents = map(self._content.get, saved.references)
            return not any(parent and parent.original_hash == saved.original_hash for parent in parents)
        return True
