"""One cache with its policy, ledger and local files, for the length of one command."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from usd_cache_persistence import storage
from usd_cache_persistence.cache.ledger import Ledger
from usd_cache_persistence.cache.local import Notes, usage
from usd_cache_persistence.cache.ports import Backend, BudgetedBackend, DirectoryBackend, Editor
from usd_cache_persistence.cache.trash import Trash
from usd_cache_persistence.config.asset_paths import short_name
from usd_cache_persistence.config.policy import CachePolicy, Policy
from usd_cache_persistence.project import Project
from usd_cache_persistence.stages.digests import Digests
from usd_cache_persistence.stages.patterns import StageFinder


def folder_name(cache: str) -> str:
    return storage.file_name(short_name(cache).lower(), cache.lower())


@dataclass
class Workspace:
    """At most one of `budgeted` and `directory` is set: neither, for a cache that does not exist yet."""

    project: Project
    editor: Editor
    policy_file: Policy
    path: str
    now: datetime
    budgeted: BudgetedBackend | None = None
    directory: DirectoryBackend | None = None
    # The project's files that this command changed, for a job to submit.
    changed: dict[Path, None] = field(default_factory=dict)

    @property
    def backend(self) -> Backend:
        backend = self.budgeted or self.directory
        assert backend is not None
        return backend

    @property
    def exists(self) -> bool:
        return bool(self.budgeted or self.directory)

    def cache_is_unsaved(self) -> bool:
        return self.path.lower() in map(str.lower, self.editor.unsaved_packages())

    @cached_property
    def policy(self) -> CachePolicy:
        return self.policy_file.for_cache(self.path)

    @cached_property
    def protected(self) -> CachePolicy:
        return self.policy_file.protecting(self.path)

    @property
    def ledger_is_shared(self) -> bool:
        return bool(self.policy.ledger_directory) and not self.project.sandboxed

    @property
    def local_ledger(self) -> Path:
        return self.project.store / "ledger" / folder_name(self.path)

    @cached_property
    def ledger(self) -> Ledger:
        shared = self.project.root / self.policy.ledger_directory / folder_name(self.path)
        return Ledger(shared if self.ledger_is_shared else self.local_ledger)

    @cached_property
    def trash(self) -> Trash:
        return Trash(self.project.store / "trash" / folder_name(self.path))

    @cached_property
    def finder(self) -> StageFinder:
        return StageFinder(self.project)

    def _local(self, name: str) -> Path:
        return self.project.store / "index" / folder_name(self.path) / f"{name}.json"

    @cached_property
    def sources(self) -> Digests:
        return Digests(self.project.root, self._local("sources"))

    @cached_property
    def packages(self) -> Digests:
        return Digests(self.project.root, self._local("packages"))

    @cached_property
    def usage(self) -> Notes:
        return usage(self.project)

    @cached_property
    def measured(self) -> Notes:
        """Size and class by hash, from the last refresh log that we read."""
        return Notes(self._local("sizes"))

    @cached_property
    def warmed_maps(self) -> Notes:
        """The digests of each map's files, as of its last complete warm here."""
        return Notes(self._local("maps"))

    def map_digests(self, package: str) -> list[str]:
        return sorted(self.sources.of(self.project.name_of(file)) for file in self.editor.map_files(package))

    def save_indexes(self, after_bytes: int = 0) -> None:
        self.sources.save(after_bytes)
        self.packages.save(after_bytes)

    def save_cache(self) -> None:
        new = not self.backend.file.exists()
        self.backend.save()
        self.changed[self.backend.file] = None
        if new:
            self.editor.working_copy.add([self.backend.file])
