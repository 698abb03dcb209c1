"""Results of the world commands."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Callable, NamedTuple

from usd_cache_persistence.commands.views.base import Result, table
from usd_cache_persistence.config.asset_paths import package_of, short_name
from usd_cache_persistence.config.units import format_size
from usd_cache_persistence.wording import count
from usd_cache_persistence.world.diff import Change, object_name, shown, value_of
from usd_cache_persistence.world.payload import Level, ObjectState, Payload, without_pie
from usd_cache_persistence.world.store import Snapshot


def snapshot_json(snapshot: Snapshot) -> dict[str, Any]:
    header = snapshot.header
    public = {name: getattr(header, name) for name in ("name", "map", "created", "bytes", "engine", "origin", "sha256")}
    return {**public, "file": str(snapshot.file)}


def local_time(created: str) -> str:
    return datetime.fromisoformat(created).astimezone().strftime("%Y-%m-%d %H:%M:%S")


@dataclass(repr=False)
class SnapshotList(Result):
    snapshots: list[Snapshot]
    unreadable: dict[Path, str]

    def __iter__(self) -> Iterator[Snapshot]:
        return iter(self.snapshots)

    def __len__(self) -> int:
        return len(self.snapshots)

    def _data(self) -> dict[str, Any]:
        unreadable = [{"file": str(file), "message": text} for file, text in self.unreadable.items()]
        return {"snapshots": list(map(snapshot_json, self.snapshots)), "unreadable": unreadable}

    def _lines(self) -> Iterable[str]:
        headers = (snapshot.header for snapshot in self.snapshots)
        rows = ((h.name, h.map, local_time(h.created), format_size(h.bytes), h.origin) for h in headers)
        yield from table(("Name", "Map", "Created", ">Size", "Origin"), rows) or ["There are no snapshots."]
        yield from (f"Warning: {text}" for text in self.unreadable.values())


@dataclass(repr=False)
class Saved(Result):
    verb: str
    snapshot: Snapshot
    # For a resume: the snapshot of the game that it ended.
    previous: str | None = None

    @property
    def name(self) -> str:
        return self.snapshot.name

    def _data(self) -> dict[str, Any]:
        return {**snapshot_json(self.snapshot), **({"previous": self.previous} if self.previous else {})}

    def _lines(self) -> Iterable[str]:
        header = self.snapshot.header
        yield f'{self.verb} "{header.name}" ({header.map}, {format_size(header.bytes)}).'
        if self.previous:
            yield f'The game that was running is saved as "{self.previous}".'


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, tuple):
        return list(map(_finite, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _object_json(record: ObjectState) -> dict[str, Any]:
    values = {
        p.name: {"type": p.type, "value": _finite(p.value), "bytes": p.size, "public": p.public}
        for p in record.properties
    }
    return {"path": record.path, "class": record.class_path, "properties": list(values), "values": values}


def _level_json(level: Level) -> dict[str, Any]:
    spawned = [
        {
            **_object_json(actor.parts[0]),
            "class": actor.class_path,
            "location": _finite(actor.location),
            "components": list(map(_object_json, actor.parts[1:])),
        }
        for actor in level.spawned
    ]
    objects = list(map(_object_json, level.objects.values()))
    return {"path": level.path, "objects": objects, "removed_actors": level.removed, "spawned_actors": spawned}


def _values(records: Iterable[ObjectState], named: bool = False) -> str:
    pairs = ((f"{r.path}." if named and r.path else "", prop) for r in records for prop in r.properties)
    return ", ".join(f"{owner}{prop.name} = {value_of(prop)}" for owner, prop in pairs)


@dataclass(repr=False)
class Contents(Result):
    snapshot: Snapshot
    payload: Payload

    def _data(self) -> dict[str, Any]:
        problem = self.payload.problem
        return {
            **snapshot_json(self.snapshot),
            "player": self.snapshot.header.player,
            "levels": list(map(_level_json, self.payload.levels)),
            "unreadable": {"offset": problem.offset, "message": str(problem)} if problem else None,
        }

    def _lines(self) -> Iterable[str]:
        header = self.snapshot.header
        yield f'"{header.name}": {header.map}, {local_time(header.created)}, {format_size(header.bytes)}'
        if header.player:
            yield f"Player at {shown(tuple(header.player['location']))}"
        for level in self.payload.levels:
            yield package_of(without_pie(level.path))
            changed = [record for record in level.objects.values() if record.properties]
            yield from (f"  {object_name(r.path)} ({short_name(r.class_path)}): {_values([r])}" for r in changed)
            yield from (f"  removed {name}" for name in level.removed)
            for actor in level.spawned:
                text = (
                    f"  spawned {short_name(actor.class_path)} at {shown(actor.location)}: {_values(actor.parts, True)}"
                )
                yield text.rstrip(": ")
            if len(changed) < len(level.objects):
                yield f"  {count(len(level.objects) - len(changed), 'object')} unchanged"
        if self.payload.problem:
            yield f"The payload is {self.payload.problem}. It is stored whole, and can be exported."


def describe(change: Change) -> str:
    if change.kind == "property":
        return f"{change.object}.{change.property}: {change.before or 'unchanged'} -> {change.after or 'unchanged'}"
    if change.kind == "level":
        return f"only in the {'first' if change.before else 'second'}"
    return f"{'no longer removed' if change.kind == 'restored' else change.kind} {change.object}"


@dataclass(repr=False)
class Difference(Result):
    first: str
    second: str
    changes: list[Change]
    identical: bool

    def _data(self) -> dict[str, Any]:
        return {
            "first": self.first,
            "second": self.second,
            "identical": self.identical,
            "changes": list(map(asdict, self.changes)),
        }

    def _lines(self) -> Iterable[str]:
        level = None
        for change in self.changes:
            if change.level != level:
                level = change.level
                yield package_of(level)
            yield f"  {describe(change)}"
        unread = "" if self.identical or self.changes or not self.notes else " that can be read"
        yield f'{count(len(self.changes), "change")}{unread} from "{self.first}" to "{self.second}".'


class Forgotten(NamedTuple):
    name: str
    file: str
    reason: str
    # Tells the snapshot that was shown from one saved under its name since.
    created: str


@dataclass(repr=False)
class ForgetPlan(Result):
    remove: list[Forgotten]
    trash: Path
    _apply: Callable[[ForgetPlan], ForgetPlan]
    applied: bool = False

    def apply(self) -> ForgetPlan:
        """Move at most what this plan shows to the trash."""
        return self._apply(self)

    def _data(self) -> dict[str, Any]:
        return {"remove": [row._asdict() for row in self.remove], "applied": self.applied, "trash": str(self.trash)}

    def _lines(self) -> Iterable[str]:
        yield from table(("Name", "Reason"), ((row.name, row.reason) for row in self.remove))
        what = count(len(self.remove), "snapshot")
        if not self.remove:
            yield "Nothing to forget."
        elif self.applied:
            yield f"Moved {what} to {self.trash}. `world import` takes one back."
        else:
            yield f"Would forget {what}. This is only a plan: nothing changes until it is applied."


class ActorOutcome(NamedTuple):
    actor: str
    # "ejected", "moved", "refused" or "lost".
    outcome: str
    detail: str = ""


@dataclass(repr=False)
class ActorResults(Result):
    actors: list[ActorOutcome]
    snapshot: str = ""

    @property
    def ok(self) -> bool:
        return all(actor.outcome in ("ejected", "moved") for actor in self.actors)

    def _data(self) -> dict[str, Any]:
        return {"actors": [actor._asdict() for actor in self.actors], "snapshot": self.snapshot or None}

    def _lines(self) -> Iterable[str]:
        yield from table(("Actor", "Outcome", "Detail"), self.actors)
        if self.snapshot:
            yield f'The world as it was before is saved as "{self.snapshot}".'
