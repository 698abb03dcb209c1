"""One cache with its policy, its ledger and its local files, for the length of one command."""

from __future__ import annotations

import hashlib
import os
import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Callable

from usd_cache_persistence.base import clock, storage
from usd_cache_persistence.cache.ledger.failures import Failures
from usd_cache_persistence.cache.ledger.maps import WarmedMaps
from usd_cache_persistence.cache.ledger.receipts import ReceiptLog
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.ledger.usage import Usage
from usd_cache_persistence.cache.source.notes import Notes
from usd_cache_persistence.cache.source.reader import Options, Source
from usd_cache_persistence.cache.source.writer import AnyWriter
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import CachePolicy, Policy
from usd_cache_persistence.project.working_copy import FileChanges, WorkingCopy
from usd_cache_persistence.stages.digests import Digests
from usd_cache_persistence.stages.patterns import StageFinder, has_wildcard, matcher


def folder_name(cache: str) -> str:
    """Return the name of the folders that hold a cache's ledger, trash and local files."""
    return storage.file_name(short_name(cache).lower(), cache.lower())


def local_ledger_folder(project: Project, cache: str) -> Path:
    """Return where a cache's ledger is when the policy names no shared place."""
    return project.store / "ledger" / folder_name(cache)


def ledger_folder(policy: Policy, cache: str) -> Path:
    """Return where a cache's ledger is. A headless run never uses the shared one."""
    project = policy.project
    shared = policy.for_cache(cache).ledger_directory
    if shared and not project.sandboxed:
        return project.root / shared / folder_name(cache)
    return local_ledger_folder(project, cache)


def local_folder(project: Project, cache: str) -> Path:
    """Return where this machine keeps what it remembers about a cache."""
    return project.store / "index" / folder_name(cache)


def receipt_log_of(project: Project, cache: str) -> ReceiptLog:
    return ReceiptLog(local_folder(project, cache) / "receipts.jsonl")


def maps_like(content: Content, pattern: str) -> list[str]:
    """Return the maps that fit a pattern. A pattern that matches no map comes back as it is."""
    if not has_wildcard(pattern):
        return [pattern]
    folder = re.split(r"/[^/]*[*?]", pattern)[0]
    fits = matcher(pattern)
    maps = [saved.package for saved in content.under(folder) if saved.class_name == "World" and fits(saved.package)]
    return sorted(maps) or [pattern]


@dataclass(frozen=True, eq=False)
class Workspace:
    """All that a command needs to work on one cache. Each part is opened when it is first asked for."""

    # The cache's package, as it was asked for.
    path: str
    policy_file: Policy
    source: Source
    # The project's packages as they were when the command first looked.
    content: Content
    working_copy: WorkingCopy
    # Called only once there is something to write. Without an editor it raises EditorNeededError.
    open_writer: Callable[[], AnyWriter]
    # The project's files that the command has changed, for a job to submit.
    changes: FileChanges
    # This is the project's only cache, shown in place of a default that does not exist.
    stands_in_for_default: bool = False
    # Only for a farm's shard, which has a ledger of its own and writes to no file outside its own folder.
    shard_ledger: Ledger | None = None
    now: datetime = field(default_factory=lambda: clock.now())

    @property
    def project(self) -> Project:
        return self.policy_file.project

    @property
    def is_shard(self) -> bool:
        return self.shard_ledger is not None

    @cached_property
    def policy(self) -> CachePolicy:
        """The cache's own section of the policy file."""
        return self._with_maps_expanded(self.policy_file.for_cache(self.path))

    @cached_property
    def protected(self) -> CachePolicy:
        """The same with the maps and pins of every section, since a level may use any cache."""
        return self._with_maps_expanded(self.policy_file.protecting(self.path))

    def _with_maps_expanded(self, policy: CachePolicy) -> CachePolicy:
        maps = (name for pattern in policy.maps for name in maps_like(self.content, pattern))
        return replace(policy, maps=tuple(dict.fromkeys(maps)))

    @cached_property
    def writer(self) -> AnyWriter:
        return self.open_writer()

    @cached_property
    def finder(self) -> StageFinder:
        return StageFinder(self.project)

    @cached_property
    def ledger(self) -> Ledger:
        if self.shard_ledger is not None:
            return self.shard_ledger
        folder = ledger_folder(self.policy_file, self.path)
        if self.policy.ledger_directory and not self.project.sandboxed:
            return Ledger(folder, self.working_copy, self.changes)
        return Ledger(folder)

    @cached_property
    def place(self) -> str:
        """A short digest of the project's absolute path, which a textured material's hash covers."""
        return hashlib.sha256(os.fsencode(os.path.normcase(self.project.root))).hexdigest()[:12]

    @cached_property
    def default_options(self) -> Options | None:
        """The options of a new stage actor, if they are known."""
        return self.source.default_options()

    def default_record(self, stage: str) -> Record | None:
        """Return the record that warming a stage by name writes. If the default options are unknown, the likeliest."""
        if self.default_options is not None:
            return self.ledger.find(stage, self.default_options)

        def likelihood(record: Record) -> tuple[bool, bool, str]:
            return record.engine == self.source.engine, not record.maps, record.used

        records = [record for record in self.ledger.by_stage.get(stage, ()) if not record.selection]
        return max(records, key=likelihood, default=None)

    def _local_file(self, name: str) -> Path:
        return local_folder(self.project, self.path) / name

    @cached_property
    def source_digests(self) -> Digests:
        """The digests of stages, layers, images and maps."""
        return Digests(self.project.root, self._local_file("sources.json"))

    @cached_property
    def package_digests(self) -> Digests:
        """The digests of the cache's assets."""
        return Digests(self.project.root, self._local_file("packages.json"))

    @cached_property
    def receipt_log(self) -> ReceiptLog:
        return receipt_log_of(self.project, self.path)

    @cached_property
    def usage(self) -> Usage:
        return Usage(self.project)

    @cached_property
    def logged_sizes(self) -> Notes:
        """The size and class of a budgeted cache's entries by hash, from the last refresh log that we read."""
        return Notes(self._local_file("sizes.json"))

    @cached_property
    def warmed_maps(self) -> WarmedMaps:
        return WarmedMaps(self.ledger, Notes(self._local_file("maps.json")))

    @cached_property
    def failures(self) -> Failures:
        return Failures(Notes(self._local_file("failures.json")), self.source_digests)

    def map_digests(self, package: str) -> list[str]:
        """Return the digests of the files that say which stages a map opens."""
        files = self.source.map_files(package)
        return sorted(self.source_digests.of(self.project.name_of(file)) for file in files)

    def save_digests(self, after_bytes: int = 0) -> None:
        """Keep the digests for the next command, if at least so many bytes had to be read for them."""
        self.source_digests.save(after_bytes)
        self.package_digests.save(after_bytes)

    def unsaved_packages(self) -> list[str]:
        """Return the packages with unsaved changes, for code that is about to write and so has to know."""
        unsaved = self.source.unsaved()
        if unsaved is None:
            raise RefusedError(
                f"{self.path} was not changed, because only an editor can tell whether it has unsaved changes."
            )
        return unsaved

    def cache_is_unsaved(self) -> bool:
        return self.path.lower() in map(str.lower, self.unsaved_packages())

    def save_cache(self) -> None:
        """Save the cache's own package, which the caller has claimed."""
        is_new = not self.source.file.exists()
        self.writer.save()
        self.changes.note([self.source.file], existed=not is_new)
        if is_new:
            self.working_copy.add([self.source.file])
