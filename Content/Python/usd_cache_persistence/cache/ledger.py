"""The ledger: one file per stage and option set, with what it depends on and what it produced."""

from __future__ import annotations

import contextlib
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


_SHAPE = {name: type(value) for name, value in vars(Record("", {})).items()}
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


def _parse(file: str) -> Record:
    document = {"places": [], "outdated": [], "thorough": False, **FORMAT.read(file)}
    with contextlib.suppress(KeyError, ValueError, TypeError, AttributeError):
        if _is_sound(record := Record(*[document[name] for name in _SHAPE])):
            return record
    raise DamagedError(f"{file} is not a ledger record.")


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

    def file_of(self, stage: str, options: Options) -> Path:
        return self.folder / _file_name(stage, options)

    def write(self, record: Record) -> Path:
        file = self.file_of(record.stage, record.options)
        FORMAT.write(file, vars(record))
        self.damaged.pop(file, None)
        others = [other for other in self.by_stage.get(record.stage, ()) if other.options != record.options]
        self.by_stage[record.stage] = [*others, record]
        return file
