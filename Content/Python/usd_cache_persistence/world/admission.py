"""Whether a snapshot may reach `initialize_from`, which itself checks next to nothing, and what of it would be lost."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from usd_cache_persistence.base.findings import Finding, error, note, warning
from usd_cache_persistence.base.versions import version_numbers
from usd_cache_persistence.base.wording import count, quoted, some
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.document import Document, LevelData, Record
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.values import read_tagged
from usd_cache_persistence.world import places
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.project_files import ProjectFiles
from usd_cache_persistence.world.renames import Renames, Rule
from usd_cache_persistence.world.rewriting import Rewriting, mended
from usd_cache_persistence.world.settings import Classes, Settings
from usd_cache_persistence.world.snapshot_file import Header

REFUSED = "will-not-load"


@dataclass(frozen=True)
class Today:
    """The project as it is now."""

    settings: Settings
    classes: Classes
    files: ProjectFiles
    redirects: list[Rule]
    # Empty if it is not known.
    engine: str = ""

    def renames(self, first: list[Rule] | None = None) -> Renames:
        return Renames([*(first or ()), *self.redirects], self.files.redirected, self.classes.descends)


def check_map(name: str, map: str, open_map: str) -> None:
    if map.lower() != open_map.lower():
        raise RefusedError(f'Snapshot "{name}" is from {map}, but {open_map} is open. Open that map and resume again.')


class Admission:
    """`document` and `map` are the snapshot's after the project's redirects. `resume` and `check` go by `findings`.

    With `actors`, placed actors are looked for in the levels' files.
    """

    def __init__(
        self, header: Header, source: Document, today: Today, force: bool = False, actors: bool = False
    ) -> None:
        self._header, self._today, self._force, self._actors = header, today, force, actors
        self._name, renames = f'Snapshot "{header.name}"', today.renames()
        # What cannot be read to its end cannot be written, and so goes to the engine as it is.
        rewriting = Rewriting(source, header.map, None, None if source.problem else renames)
        self.document, self.map = rewriting.document, rewriting.map
        self._fatal: dict[str, None] = {}
        self._lost: dict[tuple[str, str], str] = {}
        self._unknown: dict[str, None] = {}
        self._restored = False
        self._weigh_record = functools.cache(self._weigh_names)
        emptied = 0 if source.problem else mended(self.document)
        for level in self.document.levels:
            self._weigh(level)
        self.findings = [error(REFUSED, header.name, text) for text in self._refusals()][:1]
        self.findings += [error(code, header.name, text) for (code, _), text in self._lost.items()]
        self.findings += self._remarks(renames, rewriting, emptied)

    def require(self) -> list[str]:
        """Refuse what would crash the editor or restore nothing. Returns what there is to say of the rest."""
        for finding in self.findings:
            if finding.code == REFUSED:
                raise RefusedError(finding.message)
        return [finding.message for finding in self.findings]

    def _refusals(self) -> Iterator[str]:
        header, document, name, engine = self._header, self.document, self._name, self._today.engine
        unchecked = header.foreign and not self._force
        if engine and version_numbers(header.engine) > version_numbers(engine):
            yield f"{name} is from engine {header.engine}, and this is {engine}. Resume it with that one."
        if document.problem and unchecked:
            yield f"{name} was imported and is {document.problem}. It could crash the editor; force it to try."
        if unchecked and self._has_other_tags():
            tags = "the tags of 5.3, or in others that 5.8 would misread"
            yield f"{name} has values in {tags}. It could crash the editor; force it to try."
        if self._fatal:
            yield (
                f"{name} would crash the editor: {some(self._fatal, 10)} no longer resolve. "
                f"Add a redirect, or run `world migrate {quoted(header.name)}` with --rename or --drop."
            )
        if unchecked and (strangers := self._strangers()):
            yield (
                f"{name} was imported for {self.map}, but holds {some(strangers)}. "
                "Import it again with the right --map, or force it if the game streams those in by itself."
            )
        if not document.levels and not document.problem:
            yield f"{name} holds no level, so nothing would be restored. `world lint` may say why."
        if self._lost and not self._restored and not document.problem:
            causes = [text.partition(" `world migrate`")[0] for text in self._lost.values()]
            yield f"{name} would restore nothing. {' '.join(causes[:3])} `world check` has all, with the remedies."

    def _has_other_tags(self) -> bool:
        data = {record.data for level in self.document.levels for record in level.records() if not record.public}
        return 0 < self.document.bag_version < 3 or any(read_tagged(each, False) is None for each in data if each)

    def _strangers(self) -> list[str]:
        keys = [level.path for level in self.document.levels]
        packages = [places.plain(*places.split(key)[:2], self.map) for key in keys]
        known = places.fits(keys, "", self.map) or any(self._today.files.uses(self.map, each) for each in packages)
        return [] if known else packages

    def _remarks(self, renames: Renames, rewriting: Rewriting, emptied: int) -> Iterator[Finding]:
        name = self._header.name
        if used := [f"{rule.subject} is now {rule.new}" for rule in renames.used]:
            text = f"Redirects are applied in memory: {some(used, 10)}. The game itself would not apply them"
            yield warning("redirected", name, f"{text}, so `world migrate {quoted(name)}` writes a copy that has them.")
        if used and rewriting.carried:
            yield warning("unreadable-payload", name, carried_note(rewriting))
        if emptied:
            text = (
                f"{count(emptied, 'private record')} with data and no names would crash the editor, and so is emptied"
            )
            yield warning("unreadable-payload", name, f"{text} in memory. `world migrate {quoted(name)}` writes that.")
        if self.document.problem:
            text = f"It is {self.document.problem}, so its classes could not all be checked."
            yield warning("unreadable-payload", name, text)
        if self._unknown:
            yield note("needs-editor", name, f"Only --live can tell whether these resolve: {some(self._unknown, 10)}.")

    def _lose(self, code: str, what: str, why: str) -> None:
        self._lost[code, what] = f"{why} `world migrate` takes --rename {what}=NEW, or --drop {what}." if what else why

    def _sure(self, answer: bool | None, about: str) -> bool:
        """What cannot be told is taken to be well, and is listed."""
        if answer is None:
            self._unknown[about] = None
        return answer is not False

    def _weigh_names(self, owner: str, names: tuple[str, ...], public: bool, counts: bool) -> bool:
        """Whether any of a record's values is restored. One that does not count can still crash the editor."""
        classes, restored = self._today.classes, False
        exists = self._sure(classes.exists(owner), owner)
        resolved = [
            name for name in names if exists and self._sure(classes.has_property(owner, name), f"{owner}:{name}")
        ]
        if not public and not resolved:
            self._fatal.update(dict.fromkeys([f"{owner}:{name}" for name in names] if exists else [owner]))
        if counts and not exists:
            self._lose("missing-class", owner, f"{owner} no longer exists, and its values are dropped.")
        for name, path in ((name, f"{owner}:{name}") for name in names if counts and exists):
            if name not in resolved:
                self._lose("missing-property", path, f"{path} no longer exists, and is dropped.")
            elif self._sure(self._today.settings.persists(classes, owner, name, public), path):
                restored = True
            else:
                access = "public" if public else "private"
                self._lose(
                    "not-persisted", path, f"{path} is no longer a {access} entry of Properties, and is dropped."
                )
        return restored

    def _weigh_values(self, record: Record, counts: bool) -> None:
        if record.names:
            self._restored |= self._weigh_record(record.class_path, record.names, record.public, counts)

    def _weigh(self, level: LevelData) -> None:
        settings, classes, files = self._today.settings, self._today.classes, self._today.files
        package, world, _ = places.split(level.path)
        package = self.map if places.cell_of(package, world, self.map) else places.plain(package, world, self.map)
        has_state = bool(level.removed or level.spawned) or any(record.names for record in level.records())
        persistent = places.plain(*places.split(level.path)[:2], self.map).lower() == self.map.lower()
        if persistent and not settings.includes_persistent_level:
            if has_state:
                why = f"The persistent level is dropped, because {keys.INCLUDE_PERSISTENT} is off."
                self._lose("not-persisted", "", why)
            return
        there = files.has_level(package) is not False
        if has_state and not there:
            code = "missing-map" if package.lower() == self.map.lower() else "missing-level"
            self._lose(code, package, f"The level {package} no longer exists, so nothing in it is restored.")
        placed = files.actors(package) if self._actors and has_state else None
        removed = {name.lower() for name in level.removed}
        for path, record in level.placed():
            actor = places.split(path)[2][len(places.LEVEL) + 1 :].partition(".")[0]
            gone = record.names and placed is not None and actor.lower() not in placed and actor.lower() not in removed
            if gone:
                self._lose("missing-actor", f"{package}:{actor}", f"{package} no longer has the actor {actor}.")
            restored = self._restored
            self._weigh_values(record, True)
            self._restored = restored if gone or not there else self._restored
        for spawn in level.spawned:
            path = spawn.class_path
            respawns = self._sure(classes.exists(path), path) and self._sure(settings.respawns(classes, path), path)
            self._restored |= respawns and there
            if not respawns:
                code = "missing-class" if classes.exists(path) is False else "not-persisted"
                self._lose(code, path, f"{path} is gone or not in {keys.RESPAWNED}, and does not respawn.")
            for part in spawn.parts:
                self._weigh_values(part.private, respawns)
                self._weigh_values(part.public, respawns)
        remembered = settings.remembers_all_destruction or bool(settings.allow_list)
        self._restored |= bool(level.removed) and remembered and there
        if level.removed and not remembered:
            back = f"{count(len(level.removed), 'removed actor')} will be back in {short_name(package)}"
            self._lost["not-persisted", package] = f"{back}: no destruction persists."
        for name in level.removed if placed is not None else ():
            if name.lower() not in (placed or ()):
                self._lose("missing-actor", f"{package}:{name}", f"{package} no longer has the removed actor {name}.")


def carried_note(rewriting: Rewriting) -> str:
    return f"These could not be decoded, so any name or path in them is as it was: {some(rewriting.carried, 10)}."
