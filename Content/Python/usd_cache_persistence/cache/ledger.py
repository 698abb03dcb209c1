"""The ledger: one file per stage and option set, with what it depends on and what it produced."""

from __future__ import annotations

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
# By hash: "path", "class", "prims", and where they apply "bytes", "needs", "digest" and "volatile".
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


_SHAPE = {name: type(value) for name, value in vars(Record("", {})).items()}


def _parse(file: str) -> Record:
    document = FORMAT.read(file)
    try:
        record = Record(*[document[name] for name in _SHAPE])
        sound = (
            list(map(type, vars(record).values())) == list(_SHAPE.values())
            and {*map(type, record.entries.values()), *map(type, record.earlier.values())} <= {dict}
            and record.stage in record.files
            and (not record.used or date.fromisoformat(record.used))
        )
    except (KeyError, ValueError):
        sound = False
    if not sound:
        raise DamagedError(f"{file} is not a ledger record.")
    return record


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
                    self.damaged[folder / name] = str(error)
                else:
                    self.by_stage.setdefault(record.stage, []).append(record)

    @property
    def records(self) -> list[Record]:
        return [record for records in self.by_stage.values() for record in records]

    def find(self, stage: str, options: Options) -> Record | None:
        return next((record for record in self.by_stage.get(stage, ()) if record.options == options), None)

    def file_of(self, stage: str, options: Options) -> Path:
        identity = json.dumps([stage, options], sort_keys=True)
        return self.folder / f"{storage.file_name(Path(stage).stem, identity)}.json"

    def write(self, record: Record) -> Path:
        file = self.file_of(record.stage, record.options)
        FORMAT.write(file, vars(record))
        self.damaged.pop(file, None)
        others = [other for other in self.by_stage.get(record.stage, ()) if other.options != record.options]
        self.by_stage[record.stage] = [*others, record]
        return file
