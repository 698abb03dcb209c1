"""One cache with its policy, ledger and local files, for the length of one command."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Callable

from usd_cache_persistence.base import clock, storage
from usd_cache_persistence.cache.files import FilesSource
from usd_cache_persistence.cache.ledger import Ledger, Record
from usd_cache_persistence.cache.local import Notes, Usage
from usd_cache_persistence.cache.source import Options, Source
from usd_cache_persistence.cache.trash import Trash
from usd_cache_persistence.cache.writer import AnyWriter
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.policy import CachePolicy, Policy
from usd_cache_persistence.project.working_copy import WorkingCopy
from usd_cache_persistence.stages.digests import Digests
from usd_cache_persistence.stages.patterns import StageFinder, has_wildcard, matcher


def folder_name(cache: str) -> str:
    return storage.file_name(short_name(cache).lower(), cache.lower())


def ledger_folder(policy: Policy, cache: str) -> Path:
    project, shared = policy.project, policy.for_cache(cache).ledger_directory
    return (project.root / shared if shared and not project.sandboxed else project.store / "ledger") / folder_name(
        cache
    )


class Workspace:
    """`path` is as it was asked for. `open_writer` is called only once there is something to write."""

    def __init__(
        self,
        path: str,
        policy: Policy,
        source: Source,
        content: Content,
        working_copy: WorkingCopy,
        open_writer: Callable[[], AnyWriter],
    ) -> None:
        self.path, self.source, self.content = path, source, content
        self.working_copy, self._open_writer = working_copy, open_writer
        self.project = project = policy.project
        self.policy_file = policy
        self.policy, self.protected = map(self._with_maps, (policy.for_cache(path), policy.protecting(path)))
        self.now = clock.now()
        # Set if it stands in for a default cache that does not exist.
        self.unasked = False
        # Set for a farm's shard, which writes only to its own folder.
        self.confined = False
        # The project's files that this command changed, for a job to submit.
        self.changed: dict[Path, None] = {}
        self.ledger_is_shared = bool(self.policy.ledger_directory) and not project.sandboxed
        self.local_ledger = project.store / "ledger" / folder_name(path)
        self.trash = Trash(project.store / "trash" / folder_name(path))
        self.finder = StageFinder(project)
        self.sources = Digests(project.root, self._local("sources"))
        self.packages = Digests(project.root, self._local("packages"))

    def maps_like(self, pattern: str) -> list[str]:
        """A pattern that matches no map comes back as it is."""
        if not has_wildcard(pattern):
            return [pattern]
        found, fits = self.content.under(re.split(r"/[^/]*[*?]", pattern)[0]), matcher(pattern)
        return sorted(s.package for s in found if s.class_name == "World" and fits(s.package)) or [pattern]

    def _with_maps(self, policy: CachePolicy) -> CachePolicy:
        return replace(policy, maps=tuple(dict.fromkeys(name for each in policy.maps for name in self.maps_like(each))))

    @cached_property
    def writer(self) -> AnyWriter:
        return self._open_writer()

    @cached_property
    def default_options(self) -> Options | None:
        return self.source.default_options()

    def default_record(self, stage: str) -> Record | None:
        """The one that a warm by name writes. Where the default options are unknown, the likeliest."""
        if self.default_options is not None:
            return self.ledger.find(stage, self.default_options)
        records = [record for record in self.ledger.by_stage.get(stage, ()) if not record.selection]
        return max(records, key=lambda r: (r.engine == self.source.engine, not r.maps, r.used), default=None)

    @property
    def from_files(self) -> bool:
        return isinstance(self.source, FilesSource)

    def unsaved(self) -> list[str]:
        """For whoever is about to write, and so must know."""
        unsaved = self.source.unsaved()
        if unsaved is None:
            raise RefusedError(f"Only an editor knows what is unsaved, so {self.path} was not changed.")
        return unsaved

    def cache_is_unsaved(self) -> bool:
        return self.path.lower() in map(str.lower, self.unsaved())

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(ledger_folder(self.policy_file, self.path))

    def claim_records(self, records: Iterable[tuple[str, Options]]) -> None:
        if self.ledger_is_shared:
            self.working_copy.claim([self.ledger.file_of(*record) for record in records])

    def write_record(self, record: Record) -> None:
        new = not self.ledger.file_of(record.stage, record.options).exists()
        file = self.ledger.write(record)
        if self.ledger_is_shared:
            self.changed[file] = None
            if new:
                self.working_copy.add([file])

    def delete_record(self, record: Record) -> None:
        file = self.ledger.file_of(record.stage, record.options)
        (self.working_copy if self.ledger_is_shared else WorkingCopy()).delete([file])
        self.ledger.drop(record)
        self.changed.update({file: None} if self.ledger_is_shared else {})

    @cached_property
    def place(self) -> str:
        """Stands for the project's absolute path, which a textured material's hash covers."""
        return hashlib.sha256(os.fsencode(os.path.normcase(self.project.root))).hexdigest()[:12]

    def _local(self, name: str) -> Path:
        return self.project.store / "index" / folder_name(self.path) / f"{name}.json"

    @cached_property
    def usage(self) -> Usage:
        return Usage(self.project)

    @cached_property
    def measured(self) -> Notes:
        """Size and class by hash, from the last refresh log that we read."""
        return Notes(self._local("sizes"))

    @cached_property
    def warmed_maps(self) -> Notes:
        """The digests of each map's files, as of its last complete warm here."""
        return Notes(self._local("maps"))

    def map_digests(self, package: str) -> list[str]:
        return sorted(self.sources.of(self.project.name_of(file)) for file in self.source.map_files(package))

    def save_indexes(self, after_bytes: int = 0) -> None:
        self.sources.save(after_bytes)
        self.packages.save(after_bytes)

    def save_cache(self) -> None:
        new = not self.source.file.exists()
        self.writer.save()
        self.changed[self.source.file] = None
        if new:
            self.working_copy.add([self.source.file])
