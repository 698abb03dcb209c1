"""What the world verbs share: some flags, the store and the project that they work on, and some results."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from usd_cache_persistence.base.findings import Finding, Remedy, error
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import some, table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.world.cells.catalogue import CellCatalogue
from usd_cache_persistence.world.core_redirects import core_redirects
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.filtering import NameFilter
from usd_cache_persistence.world.project_files import ProjectFiles
from usd_cache_persistence.world.settings import SettingsFile
from usd_cache_persistence.world.store import Snapshot, Store

if TYPE_CHECKING:
    from usd_cache_persistence.engine.game.actors import ActorOutcome
    from usd_cache_persistence.engine.game.restore import RestoreOutcome


def name_flag() -> Any:
    return flag("NAME", "the name of the snapshot")


def actors_flag() -> Any:
    help = "the actors, by name, label or path (default: those that are selected)"
    return flag("ACTOR", help, lambda names: names or None, nargs="*")


def force_flag() -> Any:
    return switch("--force", "resume an imported save even if it cannot be checked, which may crash the editor")


def map_flag() -> Any:
    return flag("--map", "use only this map, if a .sav file holds several", parse_package, new=True)


def filter_flag() -> Any:
    help = "show only the actors, classes, properties or fields whose names match; * and ? are wildcards"
    return flag("--filter", help, NameFilter, metavar="PATTERN", new=True)


def name_or_file(text: str) -> str:
    """Make the path of a file, or a pattern for several, absolute in the terminal.

    The editor has another working directory. A word with no suffix stays a snapshot's name.
    """
    _, suffix = os.path.splitext(text)
    return os.path.abspath(text) if suffix and (os.path.isfile(text) or _files_matching(text)) else text


def expanded(names_or_files: Iterable[str]) -> list[str]:
    """Replace each pattern such as Saves/*.sav with its files, which the shells of Windows do not do."""
    return list(dict.fromkeys(each for given in names_or_files for each in _files_matching(given) or [given]))


def _files_matching(pattern: str) -> list[str]:
    if not re.search(r"[*?].*\.", pattern) or os.path.exists(pattern):
        return []
    # Brackets are letters here.
    return sorted(filter(os.path.isfile, glob.glob(pattern.replace("[", "[[]"))))


def store_of(context: Context) -> Store:
    """Return the store for a verb that writes, which must go through source control."""
    return Store(context.project, context.working_copy())


def current_project(context: Context, may_write_log: bool = True) -> CurrentProject:
    """Return the project as the editor knows it if there is one, and otherwise as its files have it.

    With `may_write_log`, an editor is asked for a streaming generation log when one is needed and out of date.
    """
    project = context.project
    editor = context.editor
    redirects = core_redirects(project)
    if editor is None:
        files = ProjectFiles(context.content())
        cells = CellCatalogue(project, files)
        return CurrentProject(SettingsFile(project).settings, files, files, cells, redirects, project.version)
    files = ProjectFiles(context.content(), editor.unsaved_packages())
    cells = (
        CellCatalogue(project, files, editor.write_streaming_log) if may_write_log else CellCatalogue(project, files)
    )
    settings = editor.running_settings() or SettingsFile(project).settings
    return CurrentProject(settings, editor.classes(), files, cells, redirects, editor.version())


def cell_catalogue(context: Context) -> CellCatalogue:
    """Return what gives cells their readable names, for a verb that judges nothing."""
    return CellCatalogue(context.project, ProjectFiles(context.content()))


def damaged_snapshot(subject: object, file: Path, message: str) -> Finding:
    """Return the finding about a stored snapshot that cannot be read. Unless there is a backup, it can only go."""
    return error("damaged-snapshot", subject, message, Remedy((("world", "forget", file.name, "--apply"),)))


def partial_restore_lines(unmatched: Sequence[str], not_taken: Sequence[str]) -> Iterator[str]:
    if unmatched:
        yield (
            f"The game has nothing by these names, so their state was not restored: {some(unmatched, 10)}. "
            "If they were renamed, `ucp world migrate --rename` writes a copy of the snapshot with the new names."
        )
    if not_taken:
        yield f"After the restore, the game still differs from the snapshot in these: {some(not_taken, 10)}."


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
    # False if anything is in those two, or if the notes name a loss.
    _is_whole: bool = True
    # `unmatched` as it is shown.
    _unmatched_labels: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.snapshot.name

    @property
    def ok(self) -> bool:
        return self._is_whole

    def _data(self) -> dict[str, Any]:
        return snapshot_json(self.snapshot)

    def _lines(self) -> Iterable[str]:
        header = self.snapshot.header
        verb = self.verb if self._is_whole else f"Only partly {self.verb.lower()}"
        yield f'{verb} "{header.name}" ({header.map}, {format_size(header.bytes)}).'
        yield from partial_restore_lines(self._unmatched_labels, self.not_taken)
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
    return Restored(
        verb,
        outcome.snapshot,
        outcome.notes,
        outcome.previous,
        outcome.unmatched,
        outcome.not_taken,
        outcome.is_whole,
        outcome.unmatched_labels,
    )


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
