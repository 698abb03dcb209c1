"""One record of the ledger: a stage under one set of options, what it depends on and what it generated."""

from __future__ import annotations

import hashlib
import itertools
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from usd_cache_persistence.cache.ledger.entry import Entries, LedgerEntry, entries_from_json, entries_to_json
from usd_cache_persistence.cache.source.reader import Options

# The option that holds a record's variant selection.
SELECTION = "variants"
# The seal of a record that only another warm can make whole.
UNSEALED = "none"


@dataclass(eq=False)
class Record:
    """What one warm of one stage found. Records are compared by identity, so that they can be keys."""

    stage: str
    options: Options
    engine: str = ""
    # The digest of each file that the stage depends on.
    files: dict[str, str] = field(default_factory=dict)
    # Files that it asks for in vain, and those of them that an earlier warm had.
    missing: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    # UDIM and clip templates, with the files that fit each.
    sequences: dict[str, list[str]] = field(default_factory=dict)
    # Identifiers of a custom resolver, which are not files and cannot be checked for changes.
    opaque: list[str] = field(default_factory=list)
    # For each of those that led nowhere, the reason.
    unresolved: dict[str, str] = field(default_factory=dict)
    # What USD could not compose although the files are there, such as a reference to a prim that is gone.
    errors: list[str] = field(default_factory=list)
    # What the latest warm used, and what only earlier warms did.
    entries: Entries = field(default_factory=dict)
    earlier: Entries = field(default_factory=dict)
    maps: list[str] = field(default_factory=list)
    # The day of last use.
    used: str = ""
    # The project folders that the stage is warm in, if its materials depend on the folder.
    places: list[str] = field(default_factory=list)
    # The day on which each folder that has entries here last warmed the stage.
    place_days: dict[str, str] = field(default_factory=dict)
    # Images that have changed since a material was generated from them.
    outdated: list[str] = field(default_factory=list)
    # False in a record of release 0.1, which lacks the reused entries that belong to no prim.
    thorough: bool = False
    # How long the last warm took that generated anything.
    seconds: float = 0.0
    # The variant sets that are warmed, and the selections that they give here. Each has a record of its own.
    variants: list[str] = field(default_factory=list)
    selections: list[str] = field(default_factory=list)
    moved_from: list[str] = field(default_factory=list)
    # The stage is no longer looked after. The record stays for the digests of its `earlier` entries.
    forgotten: bool = False
    # Ties the files to the entries, so that a record which a merge has put together from two is noticed.
    seal: str = ""

    @property
    def selection(self) -> str:
        """The variant selection. It is empty for the stage as it opens."""
        return self.options.get(SELECTION, "")

    @property
    def all_entries(self) -> Entries:
        """What the latest warm and the earlier ones used."""
        return {**self.earlier, **self.entries}

    @property
    def is_emptied(self) -> bool:
        """Whether the stage once generated something, and now generates nothing. That is seldom what was meant."""
        return bool(self.earlier) and not self.entries and not self.forgotten

    @property
    def uses_materialx(self) -> bool:
        return any(name.lower().endswith(".mtlx") for name in self.files)

    def entry(self, hash: str) -> LedgerEntry:
        """Return an entry of the latest warm, or else of an earlier one."""
        return self.entries.get(hash) or self.earlier[hash]

    def expected_seal(self) -> str:
        """Return the seal that fits the record's files and entries as they are now."""
        parts = sorted((*self.files.values(), *self.entries))
        return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]

    def reseal(self) -> None:
        """Seal the record again after a change of our own, unless it is waiting for a warm."""
        if self.seal != UNSEALED:
            self.seal = self.expected_seal()

    def to_json(self) -> dict[str, Any]:
        document = {name: value for name, value in vars(self).items() if value or name in _REQUIRED}
        document["entries"] = entries_to_json(self.entries)
        document["earlier"] = entries_to_json(self.earlier)
        return document

    @classmethod
    def from_json(cls, document: Any) -> Record:
        """Check and convert a stored record. Raises ValueError if any part has the wrong shape."""
        if not isinstance(document, dict) or not document.keys() >= _REQUIRED:
            raise ValueError("A key is missing.")
        values = {name: document[name] for name in document.keys() & _TYPES.keys()}
        if any(type(value) is not _TYPES[name] for name, value in values.items()):
            raise ValueError("A value has the wrong type.")
        values["entries"] = entries_from_json(values["entries"])
        values["earlier"] = entries_from_json(values["earlier"])
        record = cls(**values)
        _check_contents(record)
        return record


_TYPES = {name: type(value) for name, value in vars(Record("", {})).items()}
_LISTS = [name for name, kind in _TYPES.items() if kind is list]
# The keys that every release has written. The others are left out while they are empty.
_REQUIRED = set("stage options engine files missing lost sequences opaque entries earlier maps used".split())


def _check_contents(record: Record) -> None:
    if any(type(members) is not list for members in record.sequences.values()):
        raise ValueError("A sequence has no list of files.")
    lists = [getattr(record, name) for name in _LISTS]
    tables = (record.files.values(), record.unresolved.values(), record.place_days.values())
    texts = itertools.chain(*lists, *record.sequences.values(), *tables, [record.selection])
    if set(map(type, texts)) != {str}:
        raise ValueError("A name or a digest is not text.")
    if record.stage not in record.files:
        raise ValueError("The stage's own file is not listed.")
    for day in filter(None, (record.used, *record.place_days.values())):
        date.fromisoformat(day)


def with_selection(options: Options, selection: str) -> Options:
    """Return the options with another variant selection, or with none if `selection` is empty."""
    changed = {name: value for name, value in options.items() if name != SELECTION}
    if selection:
        changed[SELECTION] = selection
    return changed
