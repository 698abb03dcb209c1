"""The API of world state: snapshots of Level Streaming Persistence."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Callable

from usd_cache_persistence.api.context import File, live_editor
from usd_cache_persistence.commands.result import Findings, Message, Pending
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.commands.world import check as check_saves
from usd_cache_persistence.commands.world import (
    diff,
    eject,
    export,
    forget,
    import_,
    lint,
    migrate,
    move,
    play,
    restore,
    resume,
    save,
    show,
    verify,
)
from usd_cache_persistence.commands.world import list as list_snapshots
from usd_cache_persistence.commands.world.common import ActorResults, Saved
from usd_cache_persistence.commands.world.forget import ForgetPlan
from usd_cache_persistence.project.paths import Project, find_project
from usd_cache_persistence.world.store import Store


def open_world() -> World:
    """Open the world state of the project in the open editor."""
    return World()


def open_snapshots(project: File | None = None) -> Snapshots:
    """Open a project's snapshots, from any Python. By default the project is found from the working directory."""
    return Snapshots(Project.at(find_project(os.fspath(project) if project else None, Path.cwd())))


def _warn(message: str) -> None:
    live_editor().warn(message)


class Snapshots:
    """A project's snapshots. None of this needs an engine."""

    def __init__(self, project: Project, headless: str = "") -> None:
        self.project = project
        self.store = Store(project)
        self._run = Context(lambda: project, headless=headless).run

    def __repr__(self) -> str:
        return f"<world state of {self.project.file.stem}>"

    def list(self, map: str | None = None) -> list_snapshots.SnapshotList:
        """List the snapshots, or those of one map, oldest first."""
        return self._run(list_snapshots.Request.of(map=map))

    def show(
        self, name: File, sizes: bool = False, map: str | None = None, filter: str | None = None
    ) -> show.Contents | show.Payloads:
        """Show the levels, objects and values in a snapshot or a file, and a save game's other fields.

        `sizes` shows what makes it large instead. A `.sav` with several payloads lists them, unless `map` chooses one.
        With a `filter`, only the actors, classes, properties and fields that match are shown.
        """
        return self._run(show.Request.of(name=name, sizes=sizes, map=map, filter=filter))

    def diff(self, first: File, second: File, map: str | None = None, filter: str | None = None) -> diff.Difference:
        """Compare two snapshots or files, down to each member of a struct. Without `map`, all of a `.sav` counts."""
        return self._run(diff.Request.of(first=first, second=second, map=map, filter=filter))

    def check(self, *saves: File, strict: bool = False) -> Findings:
        """Tell whether snapshots or files would load, and what would be lost. By default, every named snapshot."""
        return self._run(check_saves.Request.of(saves=saves, strict=strict))

    def migrate(
        self,
        snapshot: File | Sequence[File],
        name: str | None = None,
        rename: str | Iterable[str] | dict[str, str] = (),
        drop: str | Iterable[str] = (),
        apply: bool = False,
        map: str | None = None,
        rules: File | None = None,
        out: File | None = None,
    ) -> migrate.Migration | migrate.Migrations:
        """Copy saves, with these renames and drops and the project's redirects. Without `apply`, only plan.

        `rules` is a file of more renames and drops. Each copy is a new snapshot or, with the folder `out`, a file
        there that has the name and the format of its original.
        """
        first, *more = [snapshot] if isinstance(snapshot, (str, os.PathLike)) else list(snapshot) or [""]
        request = migrate.Request.of(
            snapshot=first, more=more, name=name, rename=rename, drop=drop, apply=apply, map=map, rules=rules, out=out
        )
        return self._run(request)

    def verify(self) -> Findings:
        """Check every snapshot against its checksums."""
        return self._run(verify.Request())

    def forget(self, name: str | None = None, apply: bool = False) -> ForgetPlan:
        """Move a snapshot to the trash, or with no name, the autosaves that are too old. A plan, without `apply`."""
        return self._run(forget.Request.of(name=name, apply=apply))

    def plan_forget(self, name: str | None = None) -> ForgetPlan:
        """The earlier spelling of `forget` without `apply`."""
        return self.forget(name)

    def import_file(
        self, file: File, map: str | None = None, name: str | None = None, overwrite: bool = False
    ) -> Saved:
        """Make a snapshot from the engine's `.bin`, a raw payload, a `.sav`, a snapshot file or its JSON."""
        return self._run(import_.Request.of(file=file, map=map, name=name, overwrite=overwrite))

    def export(
        self,
        name: str,
        file: File,
        format: str | None = None,
        overwrite: bool = False,
        way: str | None = None,
        into: File | None = None,
    ) -> Message:
        """Write a snapshot to a file, in the format "raw", "engine", "json" or "snapshot".

        With `into`, the file is a copy of that `.sav` with this snapshot in it. `way` rewrites the names of its
        levels for "pie", "game" or "cooked".
        """
        return self._run(
            export.Request.of(name=name, file=file, format=format, overwrite=overwrite, way=way, into=into)
        )

    def lint(self, strict: bool = False) -> Findings:
        """Find mistakes in the persistence settings. In the editor, classes and properties are resolved too."""
        return self._run(lint.Request(strict))


class World(Snapshots):
    """The open project's world state. It holds no engine object."""

    def __init__(self) -> None:
        context = Context.inside(live_editor())
        super().__init__(context.project)
        self._run = context.run

    def save(self, name: str | None = None, overwrite: bool = False) -> Saved:
        """Snapshot the running game and its player. Without a name, the map and the time make one."""
        return self._run(save.Request(name, overwrite))

    def resume(self, name: str, force: bool = False, *, on_waiting: Callable[[str], None] = _warn) -> Pending:
        """Start a fresh play session from a snapshot. A running game is saved first, then restarted.

        It finishes over the next ticks. `force` lets in an imported payload that cannot be checked.
        `on_waiting` is told if play does not start by itself.
        """
        return self._run(resume.Request(name, force, on_waiting))

    def restore(self, name: str, force: bool = False) -> Saved:
        """Merge a snapshot into the running game. The engine cannot rewind, so this works once a play session."""
        return self._run(restore.Request(name, force))

    def play(
        self,
        map: str,
        start_from: str | None = None,
        seconds: float = 5.0,
        save: str | None = None,
        overwrite: bool = False,
        force: bool = False,
    ) -> Pending:
        """Open a map, play it unattended for so many seconds of game time, and stop. It finishes over the next ticks.

        `start_from` names a snapshot to resume first, and `save` the snapshot to make of the end state.
        """
        request = play.Request.of(
            map=map, start_from=start_from, seconds=seconds, save=save, overwrite=overwrite, force=force
        )
        return self._run(request)

    def eject(self, actors: Any = None) -> ActorResults:
        """Make placed actors into spawned ones, which their level will not bring back. By default, the selection."""
        return self._run(eject.Request(actors))

    def move(self, actors: Any = None, level: Any = None) -> ActorResults:
        """Recreate actors in a level, by default the persistent one. A snapshot is saved first."""
        return self._run(move.Request(actors, level))
