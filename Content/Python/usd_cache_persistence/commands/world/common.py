"""What the world verbs share: some flags, the store and the project that they work on, and some results."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import some, table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag
from usd_cache_persistence.world.core_redirects import core_redirects
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.project_files import ProjectFiles
from usd_cache_persistence.world.settings import SettingsFile
from usd_cache_persistence.world.store import Snapshot, Store

if TYPE_CHECKING:
    from usd_cache_persistence.engine.game.actors import ActorOutcome
    from usd_cache_persistence.engine.game.restore import RestoreOutcome


def name_flag() -> Any:
    return flag("NAME", "the snapshot")


def actors_flag() -> Any:
    return flag("ACTOR", "by name, label or path (default: the selection)", lambda names: names or None, nargs="*")


def name_or_file(text: str) -> str:
    """Make a file's path absolute, in the terminal, since the editor has another working directory.

    A word with no suffix stays a snapshot's name.
    """
    _, suffix = os.path.splitext(text)
    return os.path.abspath(text) if suffix and os.path.isfile(text) else text


def store_of(context: Context) -> Store:
    """Return the store for a verb that writes, which must go through source control."""
    return Store(context.project, context.working_copy())


def current_project(context: Context) -> CurrentProject:
    """Return the project as the editor knows it if there is one, and otherwise as its files have it."""
    project = context.project
    editor = context.editor
    files = ProjectFiles(context.content())
    redirects = core_redirects(project)
    if editor is None:
        return CurrentProject(SettingsFile(project).settings, files, files, redirects, project.version)
    settings = editor.running_settings() or SettingsFile(project).settings
    return CurrentProject(settings, editor.classes(), files, redirects, editor.version())


def partial_restore_lines(unmatched: Sequence[str], not_taken: Sequence[str]) -> Iterator[str]:
    if unmatched:
        yield (
            f"These matched nothing in the game, and so were not restored: {some(unmatched, 10)}. "
            "`world migrate` can rename them."
        )
    if not_taken:
        yield f"These did not take, or are not from the snapshot: {some(not_taken, 10)}."


def snapshot_json(snapshot: Snapshot) -> dict[str, Any]:
    header = snapshot.header
    return {
        "name": header.name,
        "map": header.map,
        "created": header.created,
        "bytes": header.bytes,
        "engine": header.engine,
        "origin": header.origin,
        "sha256": header.sha256,
        "file": str(snapshot.file),
    }


class Saved(Result):
    """A snapshot that was saved, imported, restored or resumed."""

    # Which of those, as the first word of the message.
    verb: str
    snapshot: Snapshot
    notes: Sequence[str] = ()
    # For a resume: the name under which the game that it ended was saved.
    previous: str | None = None
    # For a restore or a resume: what matched nothing in the game, and how the game differs otherwise.
    unmatched: Sequence[str] = ()
    not_taken: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.snapshot.name

    def _data(self) -> dict[str, Any]:
        return snapshot_json(self.snapshot)

    def _lines(self) -> Iterable[str]:
        header = self.snapshot.header
        verb = f"Only partly {self.verb.lower()}" if self.unmatched or self.not_taken else self.verb
        yield f'{verb} "{header.name}" ({header.map}, {format_size(header.bytes)}).'
        yield from partial_restore_lines(self.unmatched, self.not_taken)
        if self.previous:
            yield f'The game that was running is saved as "{self.previous}".'


class Restored(Saved):
    """A snapshot that was restored or resumed, whose JSON also says how much of it the game took."""

    def _data(self) -> dict[str, Any]:
        data = {**super()._data(), "unmatched": list(self.unmatched), "not_taken": list(self.not_taken)}
        if self.previous:
            data["previous"] = self.previous
        return data


def restored(verb: str, outcome: RestoreOutcome) -> Restored:
    return Restored(verb, outcome.snapshot, outcome.notes, outcome.previous, outcome.unmatched, outcome.not_taken)


class ActorResults(Result):
    """What became of each actor that was to be ejected or moved."""

    actors: list[ActorOutcome]
    # The name of the snapshot that was saved before a move.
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
