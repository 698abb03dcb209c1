"""What else is in the cache's folder, and who else uses it?"""

from __future__ import annotations

from functools import cached_property

from usd_cache_persistence.cache.source.reader import Source, saved_cache, saved_directory
from usd_cache_persistence.cache.survey.entries import CacheEntries
from usd_cache_persistence.cache.survey.project import caches_of, is_cache
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.usd_exports import SavedCache
from usd_cache_persistence.project.content import Content, Saved


class Folder:
    """The content folder `directory` of a cache. A budgeted cache has none, and every answer is empty."""

    def __init__(self, content: Content, source: Source, directory: str, entries: CacheEntries) -> None:
        self._content = content
        self._cache = source.path
        self._cache_exists = source.exists
        self.directory = directory
        self._entries = entries

    @cached_property
    def other_caches(self) -> dict[str, SavedCache | None]:
        """The project's other caches by path. One whose package cannot be read is None."""
        return {saved.package: saved_cache(saved.file) for saved in self._other_cache_files()}

    def _other_cache_files(self) -> list[Saved]:
        return [saved for saved in caches_of(self._content) if saved.package.lower() != self._cache.lower()]

    def sharing_caches(self) -> list[str]:
        """Return the other caches on this folder. The engine's rescan is recursive, so one inside another counts."""
        if not self.directory:
            return []
        ours = f"{self.directory.lower()}/"
        sharing = []
        # Each cache asks this about every other, so their entries are not read.
        for saved in self._other_cache_files():
            if directory := saved_directory(saved.package, saved.file):
                theirs = f"{directory.lower()}/"
                if theirs.startswith(ours) or ours.startswith(theirs):
                    sharing.append(saved.package)
        return sharing

    @cached_property
    def _packages(self) -> dict[str, Saved]:
        return self._content.by_name_under(self.directory) if self.directory else {}

    @cached_property
    def untracked(self) -> dict[str, Saved]:
        """The files in the folder that no cache tracks, by object path."""
        tracked = self._entries.by_package
        strangers = [saved for name, saved in self._packages.items() if name not in tracked]
        if not self._cache_exists:
            # The folder is only where the cache would be, so what else it holds is none of our business.
            strangers = [saved for saved in strangers if saved.original_hash]
        if not strangers:
            return {}
        claimed = {self._cache.lower()}
        for other in self.other_caches.values():
            if other:
                claimed.update(package_of(path).lower() for path in other.paths.values())
        return {
            saved.path: saved for saved in strangers if saved.package.lower() not in claimed and not is_cache(saved)
        }

    @cached_property
    def duplicates(self) -> dict[str, str]:
        """For each untracked file whose hash an entry or an earlier file has, the path of that original."""
        first_with_hash: dict[str, str] = {}
        duplicates = {}
        for path, saved in sorted(self.untracked.items()):
            hash = saved.original_hash
            if not hash:
                continue
            if hash in self._entries.usable:
                duplicates[path] = self._entries.paths[hash]
            elif first_with_hash.setdefault(hash, path) != path:
                duplicates[path] = first_with_hash[hash]
        return duplicates

    def broken_references(self) -> dict[str, list[str]]:
        """Return the packages that still refer to each generated asset that is gone, by its name in lower case."""
        if not self.directory:
            return {}
        referrers = self._content.referred_in(self.directory)
        gone = referrers.keys() - self._packages.keys()
        # A cache refers to all that it tracks, and its dangling entries are a finding of their own.
        caches = {saved.package for saved in caches_of(self._content)}
        broken = {}
        for name in sorted(gone):
            users = [user for user in referrers[name] if user not in caches]
            if users:
                broken[name] = users
        return broken

    def spelling_of(self, name: str, referrer: str) -> str:
        """Return a package's name in lower case as one of its referrers spells it."""
        saved = self._content.get(referrer)
        return next((each for each in saved.references if each.lower() == name), name) if saved else name
