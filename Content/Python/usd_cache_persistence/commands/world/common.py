"""What the world verbs share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import flag
from usd_cache_persistence.world.store import Snapshot

if TYPE_CHECKING:
    from usd_cache_persistence.engine.game.actors import ActorOutcome


def name_flag() -> Any:
    return flag("NAME", "the snapshot")


def snapshot_json(snapshot: Snapshot) -> dict[str, Any]:
    header = snapshot.header
    public = {name: getattr(header, name) for name in ("name", "map", "created", "bytes", "engine", "origin", "sha256")}
    return {**public, "file": str(snapshot.file)}


class Saved(Result):
    verb: str
    snapshot: Snapshot
    notes: Sequence[str] = ()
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


class ActorResults(Result):
    actors: list[ActorOutcome]
    snapshot: str = ""

    @property
    def ok(self) -> bool:
        return all(actor.outcome in ("ejected", "moved") for actor in self.actors)

    def _data(self) -> dict[str, Any]:
        return {**super()._data(), "snapshot": self.snapshot or None}

    def _lines(self) -> Iterable[str]:
        yield from table(("Actor", "Outcome", "Detail"), self.actors)
        if self.snapshot:
            yield f'The world as it was before is saved as "{self.snapshot}".'
