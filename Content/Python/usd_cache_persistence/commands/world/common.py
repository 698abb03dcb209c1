"""What the world verbs share."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import some, table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag
from usd_cache_persistence.world.admission import Today
from usd_cache_persistence.world.project_files import ProjectFiles
from usd_cache_persistence.world.renames import core_redirects
from usd_cache_persistence.world.settings import SettingsFile
from usd_cache_persistence.world.store import Snapshot, Store

if TYPE_CHECKING:
    from usd_cache_persistence.engine.game.actors import ActorOutcome


def name_flag() -> Any:
    return flag("NAME", "the snapshot")


def actors_flag() -> Any:
    return flag("ACTOR", "by name, label or path (default: the selection)", lambda names: names or None, nargs="*")


def name_or_file(text: str) -> str:
    """At the sender, since the editor has another working directory. A bare word stays a name."""
    return os.path.abspath(text) if os.path.splitext(text)[1] and os.path.isfile(text) else text


def store_of(context: Context) -> Store:
    return Store(context.project, context.working_copy())


def today(context: Context) -> Today:
    project, editor, files = context.project, context.editor, ProjectFiles(context.content())
    settings = (editor and editor.running_settings()) or SettingsFile(project).settings
    version = editor.version() if editor else project.version
    return Today(settings, editor.classes() if editor else files, files, core_redirects(project), version)


def differing(unmatched: Sequence[str], not_taken: Sequence[str]) -> Iterator[str]:
    if unmatched:
        yield f"Matched nothing, and so was not restored: {some(unmatched, 10)}. `world migrate` can rename them."
    if not_taken:
        yield f"Did not take, or is not from the snapshot: {some(not_taken, 10)}."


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
    unmatched: Sequence[str] = ()
    not_taken: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.snapshot.name

    def _data(self) -> dict[str, Any]:
        lists = {"unmatched": list(self.unmatched), "not_taken": list(self.not_taken)}
        about = {**snapshot_json(self.snapshot), **(lists if self.verb in ("Resumed", "Restored") else {})}
        return {**about, **({"previous": self.previous} if self.previous else {})}

    def _lines(self) -> Iterable[str]:
        header = self.snapshot.header
        verb = f"Only partly {self.verb.lower()}" if self.unmatched or self.not_taken else self.verb
        yield f'{verb} "{header.name}" ({header.map}, {format_size(header.bytes)}).'
        yield from differing(self.unmatched, self.not_taken)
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
