"""What is in a cache, found without loading an asset or moving the eviction order."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from usd_cache_persistence.cache.ledger import Produced, Record
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.formats.names import AssetPatterns
from usd_cache_persistence.formats.usd_exports import Stored

# The refresh log rounds to a kilobyte, so a smaller entry shows as nothing.
SMALLEST = 1000


class Inventory:
    """Each part is worked out when first asked for. Take a new inventory after a change."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.source = workspace.source
        self.paths = self.source.tracked()

    @cached_property
    def by_package(self) -> dict[str, str]:
        """Hashes by the name of their package, in lower case."""
        return {path.partition(".")[0].lower(): hash for hash, path in self.paths.items()}

    @cached_property
    def files(self) -> dict[str, str]:
        return self.source.files(self.paths)

    @cached_property
    def fileless(self) -> set[str]:
        """Entries of a directory cache that have no file. One listing a folder is quicker than a stat each."""
        present: set[str] = set()
        for folder in {file.rpartition("/")[0] for file in self.files.values() if file}:
            try:
                present.update([f"{folder}/{name}" for name in os.listdir(folder)])
            except (FileNotFoundError, NotADirectoryError):
                continue
        return {hash for hash, file in self.files.items() if file not in present and not os.path.exists(file)}

    @cached_property
    def dangling(self) -> set[str]:
        return {hash for hash in self.fileless if not self.source.in_memory(self.paths[hash])}

    @cached_property
    def usable(self) -> set[str]:
        """What a stage would find in the cache after a restart, as far as can be seen."""
        return self.paths.keys() - self.fileless

    def holds(self, record: Record) -> bool:
        usable, entries = self.usable, record.entries
        return usable.issuperset(entries) or not any(self.is_due(entries[hash]) for hash in entries.keys() - usable)

    def is_inside(self, path: str) -> bool:
        return path.lower().startswith(f"{self.source.directory.lower()}/")

    def is_due(self, details: dict[str, Any]) -> bool:
        """Whether a warm here would leave such an entry in the cache."""
        return not details.get("volatile") and details.get("place") in (None, self.workspace.place)

    @cached_property
    def recorded(self) -> Produced:
        """What the ledger says of each entry, from any one record that has it."""
        records = self.workspace.ledger.records
        merged: Produced = {}
        for produced in (*(record.earlier for record in records), *(record.entries for record in records)):
            merged.update(produced)
        return merged

    @cached_property
    def producers(self) -> dict[str, list[Record]]:
        found: dict[str, list[Record]] = {}
        for record in self.workspace.ledger.records:
            for hash in (*record.entries, *record.earlier):
                found.setdefault(hash, []).append(record)
        return found

    def noted(self, hash: str, detail: str) -> set[str]:
        """All that the ledger says of one detail. An entry that was created twice has two digests."""
        noted = (record.entries.get(hash) or record.earlier[hash] for record in self.producers.get(hash, ()))
        return {details[detail] for details in noted if detail in details}

    @cached_property
    def stored(self) -> dict[str, Stored]:
        return self.source.stored()

    @cached_property
    def estimated(self) -> bool:
        """Whether a budgeted cache has entries that are not in its file, which only the refresh log can measure."""
        return self.source.budgeted and not self.paths.keys() <= self.stored.keys()

    def needs(self, hash: str) -> Sequence[str]:
        return self.stored[hash].needs if hash in self.stored else self.details(hash).get("needs", ())

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Entries whose size is unknown are left out."""
        if self.source.budgeted and not self.estimated:
            return {hash: self.stored[hash].bytes for hash in self.paths}
        if self.source.budgeted:
            sizes = {hash: details["bytes"] for hash, details in self.recorded.items() if "bytes" in details}
            sizes.update({hash: noted[0] for hash, noted in self.workspace.measured.table.items()})
            logged = {hash: max(sizes[hash], SMALLEST) for hash in self.paths if hash in sizes}
            return logged | {hash: self.stored[hash].bytes for hash in self.paths if hash in self.stored}
        sizes, stat, marks = {}, os.stat, self.source.marks()
        self.workspace.packages.marks = marks
        for hash, file in self.files.items():
            try:
                sizes[hash] = marks[file][0] if file in marks else stat(file).st_size
            except (FileNotFoundError, NotADirectoryError):
                continue
        vars(self).setdefault("fileless", self.files.keys() - sizes.keys())
        return sizes

    @cached_property
    def loaded(self) -> Produced:
        """A budgeted cache's loaded entries, which can be asked what the ledger may not know."""
        return self.source.loaded()

    def details(self, hash: str) -> dict[str, Any]:
        return self.recorded.get(hash) or self.loaded.get(hash) or {}

    @cached_property
    def registered(self) -> dict[str, str]:
        """The class of every asset in a directory cache's folder."""
        return self.source.classes()

    def class_of(self, hash: str) -> str | None:
        if hash in self.stored:
            return self.stored[hash].class_name
        noted = self.workspace.measured.table.get(hash)
        return self.details(hash).get("class") or (noted[1] if noted else self.registered.get(self.paths[hash]))

    def with_needs(self, hashes: Iterable[str]) -> list[str]:
        """The entries and all that they depend on, each after its dependencies."""
        return list(self._after_needs(hashes, set()))

    def _after_needs(self, hashes: Iterable[str], seen: set[str]) -> Iterator[str]:
        for hash in hashes:
            if hash not in seen:
                seen.add(hash)
                yield from self._after_needs(self.needs(hash), seen)
                yield hash

    @cached_property
    def pinned_stages(self) -> set[str]:
        workspace = self.workspace
        pins, records = workspace.protected.pinned_stages, workspace.ledger.records
        named = workspace.finder.matching(pins, {name for r in records for name in (r.stage, *r.moved_from)})
        return {r.stage for r in records if not r.forgotten and not named.isdisjoint((r.stage, *r.moved_from))}

    @cached_property
    def pinned_records(self) -> set[Record]:
        """A pin covers the option sets that are in use, and not one that an earlier default left behind."""
        ledger, pinned = self.workspace.ledger, set[Record]()
        for stage in self.pinned_stages:
            default = self.workspace.default_record(stage)
            for record in ledger.by_stage[stage]:
                pinned.update(ledger.family(record) if record.maps or default in (record, None) else ())
        return pinned

    @cached_property
    def asset_pins(self) -> AssetPatterns:
        return AssetPatterns(self.workspace.protected.pinned_assets)

    def pinned_assets(self, record: Record) -> list[str]:
        entries = record.entries.items() if self.workspace.protected.pinned_assets else ()
        return [hash for hash, details in entries if self.asset_pins.match(details.get("path", ""))]

    @cached_property
    def pinned(self) -> set[str]:
        """Includes pinned entries that are no longer in the cache."""
        workspace = self.workspace
        pinned: set[str] = set()
        for record in workspace.ledger.records:
            pinned.update(record.entries if record in self.pinned_records else self.pinned_assets(record))
        if workspace.protected.pinned_assets:
            fits = self.asset_pins.match
            pinned.update(hash for hash, path in self.paths.items() if fits(path))
        return pinned

    @cached_property
    def front(self) -> list[str]:
        """What must come first in a budgeted cache: the pins that it holds and can save, and their needs."""
        wanted = self.with_needs(sorted(self.pinned)) if self.source.budgeted else ()
        return [hash for hash in wanted if hash in self.paths and not self.details(hash).get("volatile")]

    @property
    def pins_come_first(self) -> bool:
        front = set(self.front)
        others = (hash for hash in self.paths if not self.details(hash).get("volatile"))
        return all(hash in front for _, hash in zip(front, others))
