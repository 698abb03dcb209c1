"""The ledger: one file per stage and option set, with what it depends on and what it produced."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
import os
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.source import Options
from usd_cache_persistence.errors import DamagedError

FORMAT = storage.Format(1)
# Among a record's options, its variant selection.
SELECTION = "variants"
# The seal of a record that only another warm can make whole.
UNSEALED = "none"
# By hash: "path", "class", "prims", and where they apply "bytes", "needs", "digest", "volatile", "way",
# "place" and "images".
# They stay JSON objects because a large cache has a hundred thousand of them.
Produced = dict[str, dict[str, Any]]


@dataclass(eq=False)
class Record:
    stage: str
    options: Options
    engine: str = ""
    files: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    # Missing files that an earlier warm had.
    lost: list[str] = field(default_factory=list)
    sequences: dict[str, list[str]] = field(default_factory=dict)
    opaque: list[str] = field(default_factory=list)
    entries: Produced = field(default_factory=dict)
    earlier: Produced = field(default_factory=dict)
    maps: list[str] = field(default_factory=list)
    used: str = ""
    # The workspaces that this revision is warm in, if its materials depend on where that is.
    places: list[str] = field(default_factory=list)
    # Images that have changed since an entry was made from them.
    outdated: list[str] = field(default_factory=list)
    # False in a record of release 0.1, which lacks the reused entries that hang off no prim.
    thorough: bool = False
    # How long the last warm took that made anything.
    seconds: float = 0.0
    # The variant sets that are warmed, and the selections that they give here. Each has a record of its own.
    variants: list[str] = field(default_factory=list)
    selections: list[str] = field(default_factory=list)
    moved_from: list[str] = field(default_factory=list)
    # It stays only for the digests of its `earlier` entries.
    forgotten: bool = False
    # Ties the files to the entries, so that a record which a merge has put together from two is noticed.
    seal: str = ""

    @property
    def selection(self) -> str:
        """Empty for the stage as it opens."""
        return self.options.get(SELECTION, "")

    def true_seal(self) -> str:
        return hashlib.sha256("".join(sorted((*self.files.values(), *self.entries))).encode()).hexdigest()[:16]


_SHAPE = {name: type(value) for name, value in vars(Record("", {})).items()}
# Keys that an earlier release did not write.
_LATER = list(_SHAPE)[list(_SHAPE).index("places") :]
_DETAILS = dict.fromkeys(("path", "class", "digest", "way", "place"), str)
_DETAILS |= {"prims": list, "needs": list, "bytes": int, "volatile": bool, "images": dict}  # type: ignore[dict-item]


def _is_sound(record: Record) -> bool:
    produced = (*record.entries.values(), *record.earlier.values())
    lists = [*(value for value in vars(record).values() if type(value) is list), *record.sequences.values()]
    # Entries are many and their shapes few.
    shapes = {(tuple(details), tuple(map(type, details.values()))) for details in produced}
    needs = (need for details in produced if "needs" in details for need in details["needs"])
    return (
        list(map(type, vars(record).values())) == list(_SHAPE.values())
        and all(_DETAILS.get(name, kind) is kind for shape in shapes for name, kind in zip(*shape))
        and {*map(type, itertools.chain(*lists, record.files.values(), needs))} == {str}
        and record.stage in record.files
        and bool(not record.used or date.fromisoformat(record.used))
    )


def record_of(document: dict[str, Any]) -> Record | None:
    with contextlib.suppress(KeyError, ValueError, TypeError, AttributeError):
        values = [document[name] if name in document or name not in _LATER else kind() for name, kind in _SHAPE.items()]
        if _is_sound(record := Record(*values)) and type(record.selection) is str:
            return record
    return None


def _parse(file: str) -> Record:
    if record := record_of(FORMAT.read(file)):
        return record
    raise DamagedError(f"{file} is not a ledger record.")


def selecting(options: Options, selection: str) -> Options:
    """With another selection, or with none."""
    plain = {name: value for name, value in options.items() if name != SELECTION}
    return {**plain, SELECTION: selection} if selection else plain


def _file_name(stage: str, options: Options) -> str:
    stem = os.path.splitext(stage.rpartition("/")[2])[0]
    return f"{storage.file_name(stem, json.dumps([stage, options], sort_keys=True))}.json"


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.by_stage: dict[str, list[Record]] = {}
        self.damaged: dict[Path, str] = {}
        prefix = os.path.join(folder, "")
        for name in sorted(os.listdir(folder)) if folder.is_dir() else ():
            if name.endswith(".json") and not name.startswith("."):
                try:
                    record = _parse(prefix + name)
                except (DamagedError, OSError) as error:
                    self.damaged[folder / name] = f"{error} Warm its stage again, or delete the file."
                    continue
                own = _file_name(record.stage, record.options)
                if name.lower() == own.lower():
                    self.by_stage.setdefault(record.stage, []).append(record)
                else:
                    self.damaged[folder / name] = f"{folder / name} is a stray copy of the record {own}. Delete it."

    @property
    def records(self) -> list[Record]:
        return [record for records in self.by_stage.values() for record in records]

    def find(self, stage: str, options: Options) -> Record | None:
        return next((record for record in self.by_stage.get(stage, ()) if record.options == options), None)

    def family(self, record: Record) -> list[Record]:
        """It and the records of its selections, nested ones included."""
        found = [record]
        by_selection = {
            other.selection: other
            for other in (self.by_stage[record.stage] if record.selections else ())
            if other.selection and selecting(other.options, record.selection) == record.options
        }
        for each in found:
            found += [by_selection.pop(selection) for selection in each.selections if selection in by_selection]
        return found

    def drop(self, record: Record) -> None:
        self.by_stage[record.stage].remove(record)
        if not self.by_stage[record.stage]:
            del self.by_stage[record.stage]

    def file_of(self, stage: str, options: Options) -> Path:
        return self.folder / _file_name(stage, options)

    def write(self, record: Record) -> Path:
        file = self.file_of(record.stage, record.options)
        FORMAT.write(file, {name: value for name, value in vars(record).items() if value or name not in _LATER})
        self.damaged.pop(file, None)
        others = [other for other in self.by_stage.get(record.stage, ()) if other.options != record.options]
        self.by_stage[record.stage] = [*others, record]
        return file
