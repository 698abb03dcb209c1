"""What keeps an entry from being removed, however old it is?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from usd_cache_persistence.cache.survey.project import caches_of
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.names import is_transient, package_of
from usd_cache_persistence.project.content import Saved

PINNED = "pinned"
NOT_SAVED = "not saved"
OUTSIDE = "outside the cache's directory"


class Users(NamedTuple):
    """Who uses one entry."""

    # The other entries that refer to it.
    consumers: Sequence[str] = ()
    # A package outside the cache that refers to it.
    referrer: str = ""
    # Something in the editor holds it, and the engine does not say what.
    is_held: bool = False

    @property
    def outsider(self) -> str:
        """What uses the entry besides other entries, to complete "<asset> is ...". Empty if nothing does."""
        if self.referrer:
            return f"referenced by {self.referrer}"
        return "in use" if self.is_held else ""


class Keepers:
    """The reasons to keep an entry that no policy and no option overrides.

    `untracked` files are judged along with the entries, under their paths. With `ask_files_too`, references are looked
    for in the project's files as well as in the editor's asset registry, and either one keeps an entry.
    """

    def __init__(self, survey: Survey, untracked: Mapping[str, Saved] = {}, ask_files_too: bool = False) -> None:
        self._survey = survey
        self._source = survey.workspace.source
        self._entries = survey.entries
        self._untracked = untracked
        self._ask_files_too = ask_files_too
        # Object paths by hash, and each untracked file under its own path.
        self.paths = self._entries.paths
        if untracked:
            self.paths = {**self.paths, **{path: path for path in untracked}}

    @cached_property
    def always_kept(self) -> dict[str, str]:
        """The reason to keep each entry that has one. Where there are several, the later step's stands."""
        kept = {}
        for path, saved in self._untracked.items():
            if reason := self._reason_to_keep_untracked(saved):
                kept[path] = reason
        if self._source.directory:
            kept.update(dict.fromkeys(self._sharing_a_file(), "another entry has the same file"))
            kept.update(dict.fromkeys(self._unsaved(), NOT_SAVED))
            kept.update(dict.fromkeys(self._mapped_by_hand_to_a_missing_file(), "mapped by hand"))
            kept.update(dict.fromkeys(self._outside_the_directory(), OUTSIDE))
        kept.update({hash: f"used by {user}" for hash, user in self._survey.in_use.items()})
        kept.update(dict.fromkeys(self._survey.pins.hashes, PINNED))
        return kept

    def _sharing_a_file(self) -> list[str]:
        entries = self._entries
        if len(entries.by_package) == len(entries.paths):
            return []
        uses = Counter(package_of(path).lower() for path in entries.paths.values())
        return [hash for hash in entries.usable if uses[package_of(entries.paths[hash]).lower()] > 1]

    def _unsaved(self) -> set[str]:
        never_saved = self._entries.fileless - self._entries.dangling
        packages = {name.lower() for name in self._source.unsaved() or ()}
        if not packages:
            return never_saved
        return never_saved | {hash for hash, path in self.paths.items() if package_of(path).lower() in packages}

    @cached_property
    def _lost_with_the_editor(self) -> set[str]:
        """Entries under /Engine/Transient. They never resolve again, so there is nothing to keep."""
        return {hash for hash in self._entries.dangling if is_transient(self._entries.paths[hash])}

    def _mapped_by_hand_to_a_missing_file(self) -> list[str]:
        missing = self._entries.dangling - self._lost_with_the_editor
        return [hash for hash in missing if self._survey.origins.is_mapped_by_hand(hash)]

    def _outside_the_directory(self) -> set[str]:
        inside = f"{self._source.directory.lower()}/"
        outside = {hash for hash, path in self._entries.paths.items() if not path.lower().startswith(inside)}
        return outside - self._lost_with_the_editor

    def _reason_to_keep_untracked(self, saved: Saved) -> str:
        if self._survey.pins.asset_patterns.match(saved.path):
            return PINNED
        if saved.package.rpartition("/")[0].lower() != self._source.directory.lower():
            return "untracked, and in a subfolder"
        hash = saved.original_hash
        if not hash:
            return "untracked, and not a generated asset"
        # The engine's next rescan gives a hash that has no entry to such a file.
        fills_a_gap = hash not in self._entries.usable and self._survey.history.is_current(hash)
        if fills_a_gap or saved.package.lower() in self._known_to_stages:
            return "untracked, but a stage uses it"
        return ""

    @cached_property
    def _known_to_stages(self) -> set[str]:
        """The packages that a warm found in use, or that a stage names, in lower case."""
        paths: list[str] = []
        for record in self._survey.workspace.ledger.records:
            paths += [entry.path for entry in record.entries.values()]
            paths += [*record.missing, *record.files]
        return {package_of(path).lower() for path in paths}

    def users_of(self, hash: str) -> Users:
        """Return who uses an entry. This is costly, so ask only about entries that might go."""
        if self._source.directory:
            return self._users_of_package(package_of(self.paths[hash]), is_gone=hash in self._entries.dangling)
        return self._users_inside_budgeted_cache(hash)

    @cached_property
    def _by_package(self) -> dict[str, str]:
        untracked = {saved.package.lower(): path for path, saved in self._untracked.items()}
        return {**self._entries.by_package, **untracked} if untracked else self._entries.by_package

    @cached_property
    def _all_caches(self) -> set[str]:
        return {
            self._survey.workspace.path.lower(),
            *(saved.package.lower() for saved in caches_of(self._survey.content)),
        }

    def _users_of_package(self, package: str, is_gone: bool) -> Users:
        referrers = self._source.referencers(package)
        if self._ask_files_too:
            referrers = list(dict.fromkeys([*referrers, *self._survey.content.referencers(package)]))
        consumers = []
        outsider = ""
        for referrer in referrers:
            consumer = self._by_package.get(referrer.lower())
            if consumer is not None:
                consumers.append(consumer)
            # Two caches on one folder would otherwise keep each other's dead entries for ever.
            elif referrer.lower() not in (self._all_caches if is_gone else [self._survey.workspace.path.lower()]):
                outsider = referrer
        return Users(consumers, outsider)

    @cached_property
    def _consumers(self) -> dict[str, list[str]]:
        needs_of = self._survey.assets.needs
        consumers: dict[str, list[str]] = {}
        for hash in self.paths:
            for need in needs_of(hash):
                consumers.setdefault(need, []).append(hash)
        return consumers

    def _users_inside_budgeted_cache(self, hash: str) -> Users:
        """The engine says that an entry is in use, but not whether by a referencer or by another entry."""
        consumers = self._consumers.get(hash, [])
        if not self._source.is_blocked(hash):
            return Users(consumers)
        history = self._survey.history
        loaded = self._survey.assets.loaded
        if hash not in history.recorded and hash not in loaded:
            # A referencer would keep it loaded. If a consumer stays, the engine will not let it go.
            return Users(consumers)
        if not consumers:
            return Users(consumers, is_held=True)
        # Unless something holds it, a refresh has unloaded an entry that a later warm left behind.
        left_behind = hash in history.recorded and not history.is_current(hash)
        loaded_for_itself = hash in loaded and not any(consumer in loaded for consumer in consumers)
        return Users(consumers, is_held=left_behind and loaded_for_itself)
