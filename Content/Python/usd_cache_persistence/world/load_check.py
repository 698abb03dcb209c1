"""Will this save load? The one verdict that `check`, `resume`, `migrate` and `export` go by.

The engine's `initialize_from` checks next to nothing. It drops in silence what it cannot match, and some payloads
crash it. So a save is judged here before it gets there.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from usd_cache_persistence.base.findings import Finding, Remedy, error, note, warning
from usd_cache_persistence.base.versions import version_numbers
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.payload import Payload
from usd_cache_persistence.formats.records import BAG_META_CLASS
from usd_cache_persistence.world import level_names
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.forecast.levels import Forecast, Forecaster
from usd_cache_persistence.world.forecast.remarks import Outlook, Remark
from usd_cache_persistence.world.private_records import empty_broken_records
from usd_cache_persistence.world.project_files import ProjectFiles
from usd_cache_persistence.world.rewriting import cells_with_state, rewrite
from usd_cache_persistence.world.settings import PROPERTIES
from usd_cache_persistence.world.snapshot_file import Header

# The code of the finding about a save that is refused.
REFUSED = "will-not-load"
_FORCE_REMEDY = "It could crash the editor. To resume it anyway, add --force."
# How many names a message lists.
_MOST_NAMES = 10


@dataclass(frozen=True)
class Verdict:
    """What would come of resuming a save in today's project."""

    name: str
    # What would go to the engine: the save's map and payload, after the project's redirects.
    map: str
    payload: Payload
    # Why it must not go there, if it must not. The message names the save.
    refusal: Finding | None
    # Whether that is because it is known to crash the engine or to corrupt its memory.
    is_dangerous: bool
    # Whether it has values in a layout that engines from 5.4 on misread.
    has_old_tags: bool
    # What the engine would drop.
    losses: list[Finding]
    # About what we changed in the payload, what we could not read, and what the engine never saved.
    warnings: list[Finding]
    # About what could not be checked.
    notes: list[Finding]

    @property
    def findings(self) -> list[Finding]:
        """All that there is to say, the gravest first."""
        refusals = [self.refusal] if self.refusal else []
        return [*refusals, *self.losses, *self.warnings, *self.notes]

    def require_loadable(self) -> list[str]:
        """Raise RefusedError if the save must not be loaded. Otherwise return what would be lost or is changed."""
        if self.refusal:
            raise RefusedError(self.refusal.message)
        return [finding.message for finding in (*self.losses, *self.warnings)]


class MigrateCommands:
    """The `world migrate` commands for one save. `naming` are the words that name the save and its copy."""

    def __init__(self, naming: Sequence[str]) -> None:
        self._naming = naming

    def plain(self, *more: str) -> Remedy:
        return Remedy((("world", "migrate", *self._naming, *more, "--apply"),))

    def dropping(self, *subjects: str) -> Remedy:
        return self.plain(*(word for subject in subjects for word in ("--drop", subject)))

    def renaming(self, subject: str) -> Remedy:
        """Only for messages, since the user must put the new name in."""
        return self.plain("--rename", f"{subject}=NEW")


class LoadCheck:
    """Judges saves against the project as it is now. Use one for many saves, since it remembers what it looks up."""

    def __init__(self, project: CurrentProject) -> None:
        self._project = project
        self._forecaster = functools.cache(lambda map: Forecaster(map, project))

    def judge(self, header: Header, payload: Payload, *, force: bool = False, naming: Sequence[str] = ()) -> Verdict:
        """Judge a save. `naming` is as for MigrateCommands, and is needed unless it is a stored snapshot.

        `force` lets in an imported payload that cannot be checked, but never one that is known to crash the editor.
        """
        name = header.name
        migrate = MigrateCommands(naming or [name])
        map = header.map
        payload, findings = _mended(name, payload, migrate)
        forecast = self._forecaster(map).forecast(payload)
        if forecast.has(Outlook.REDIRECTED) and not payload.problem:
            map, payload, more = self._redirected(name, map, payload, migrate)
            findings += more
            forecast = self._forecaster(map).forecast(payload)
        findings += [_loss(name, remark, migrate) for remark in forecast.remarks(Outlook.LOST)]
        for remark in forecast.remarks(Outlook.NEVER_SAVED):
            advice = f"Set bIsPublic=True in its +{PROPERTIES} line, and save again."
            findings.append(warning(remark.code, name, f"{remark.cause} {advice}"))

        danger = _danger(name, forecast, migrate)
        return Verdict(
            name,
            map,
            payload,
            refusal=self._refusal(header, map, payload, forecast, danger, force),
            is_dangerous=danger is not None,
            has_old_tags=_has_old_tags(payload, forecast),
            losses=[finding for finding in findings if finding.severity == "error"],
            warnings=[finding for finding in findings if finding.severity == "warning"],
            notes=self._unchecked(name, map, forecast, naming[:1] or [name]),
        )

    def _redirected(
        self, name: str, map: str, payload: Payload, migrate: MigrateCommands
    ) -> tuple[str, Payload, list[Finding]]:
        """Apply the project's redirects. Return the map, the payload, and what there is to say of that."""
        renames = self._project.renames()
        rewritten = rewrite(payload, map, renames=renames)
        redirects = some([f"{rule.subject} is now {rule.new}" for rule in renames.used], _MOST_NAMES)
        remedy = migrate.plain()
        text = (
            f"The save has old names that the project redirects: {redirects}. A resume follows those redirects, but "
            f"a game that loads the save by itself does not. Run {remedy} to write a copy that has the new names."
        )
        findings = [warning("redirected", name, text, remedy)]
        findings += [warning("unreadable-payload", name, text) for text in rewritten.carried_notes()]
        for cell in cells_with_state(rewritten.payload, rewritten.map, rewritten.unnamed_cells):
            cause = (
                f"Renaming the map has renamed the cell {map}/{cell}, and we cannot work out the cell's new name, "
                "so nothing in it is restored."
            )
            loss = Remark(Outlook.LOST, f"{map}/{cell}", "missing-level", cause, can_drop=True)
            findings.append(_loss(name, loss, migrate))
        return rewritten.map, rewritten.payload, findings

    def _refusal(
        self, header: Header, map: str, payload: Payload, forecast: Forecast, danger: Finding | None, force: bool
    ) -> Finding | None:
        """Return the first reason not to load a save, if there is any."""
        if danger:
            return danger
        reason = _from_a_newer_engine(header, self._project.engine)
        if header.foreign and not force:
            reason = reason or _cannot_be_checked(payload, forecast)
            reason = reason or _from_another_map(payload, map, self._project.files)
        reason = reason or _would_restore_nothing(payload, forecast)
        return error(REFUSED, header.name, f'The save "{header.name}" {reason}') if reason else None

    def _unchecked(self, name: str, map: str, forecast: Forecast, save: Sequence[str]) -> list[Finding]:
        notes = []
        live = Remedy((("world", "check", *save, "--live"),))
        if unchecked := some(forecast.subjects(Outlook.UNCHECKED), _MOST_NAMES):
            if self._project.has_editor:
                text = f"These were not checked, because the editor's Python does not describe them: {unchecked}."
                notes.append(note("unchecked", name, text))
            else:
                text = (
                    f"These were not checked, because the project's files do not describe them: {unchecked}. "
                    f"Run {live} to check them in an editor."
                )
                notes.append(note("needs-editor", name, text, live))
        if questions := forecast.subjects(Outlook.NEEDS_A_GAME):
            text = f"It was not checked {some(questions, _MOST_NAMES)}. Only a running game can tell that."
            notes.append(note("unchecked", name, text))
        if cells := forecast.subjects(Outlook.CELL_UNCHECKED):
            # Only the names that are shown are searched for.
            labels = self._project.cells.labels(map, cells[:_MOST_NAMES])
            names = some([labels.get(cell, cell) for cell in cells], _MOST_NAMES)
            text = (
                f"It was not checked whether these World Partition cells still hold the same actors: {names}. That "
                "needs a streaming generation log which is newer than the map's packages. The engine writes one when "
                f"you play the map. So does {live}, if the editor is closed or has the map open and saved."
            )
            notes.append(note("unchecked-cells", name, text, live))
        return notes


def require_open_map(name: str, map: str, open_map: str) -> None:
    """Refuse a snapshot of another map than the open one."""
    if map.lower() != open_map.lower():
        raise RefusedError(f'Snapshot "{name}" is from {map}, but {open_map} is open. Open {map} and resume again.')


def _mended(name: str, payload: Payload, migrate: MigrateCommands) -> tuple[Payload, list[Finding]]:
    """Empty the records that would crash the engine. Return the payload, and warnings."""
    if payload.problem:
        # What cannot be read to its end cannot be written, and so goes to the engine as it is.
        text = f"The payload is {payload.problem}, so the rest of it could not be checked."
        return payload, [warning("unreadable-payload", name, text)]
    payload, emptied = empty_broken_records(payload)
    if not emptied:
        return payload, []
    remedy = migrate.plain()
    text = (
        f"The save has {count(emptied, 'private record')} with data and no property names, which the engine crashes "
        f"on. A resume leaves that data out. Run {remedy} to write a copy without it."
    )
    return payload, [warning("unreadable-payload", name, text, remedy)]


def _loss(name: str, loss: Remark, migrate: MigrateCommands) -> Finding:
    if loss.can_move:
        remedy = migrate.plain()
        return error(loss.code, name, f"{loss.cause} Run {remedy} to write a copy that follows the actor.", remedy)
    sentences = [loss.cause]
    if loss.can_rename:
        sentences.append(f"If it has a new name, run {migrate.renaming(loss.subject)}.")
    remedy = Remedy()
    if loss.can_drop:
        remedy = migrate.dropping(loss.subject)
        sentences.append(f"To write a copy without {'it' if loss.can_rename else loss.subject}, run {remedy}.")
    return error(loss.code, name, " ".join(sentences), remedy)


def _danger(name: str, forecast: Forecast, migrate: MigrateCommands) -> Finding | None:
    """Return the refusal of a save that would crash the engine or corrupt its memory."""
    crashes = forecast.subjects(Outlook.CRASHES)
    corruptions = forecast.remarks(Outlook.CORRUPTS)
    if not crashes and not corruptions:
        return None
    causes = [remark.cause for remark in corruptions[:_MOST_NAMES]]
    if crashes:
        causes.insert(0, f"{some(crashes, _MOST_NAMES)} no longer {'exists' if len(crashes) == 1 else 'exist'}")
    remedy = migrate.dropping(*crashes, *(remark.subject for remark in corruptions))
    text = (
        f'The save "{name}" would crash the engine, because {"; ".join(causes)}. If something only has a new name, '
        f"add a redirect or run `ucp world migrate` with --rename. To write a copy without those values, run {remedy}."
    )
    return error(REFUSED, name, text, remedy)


def _has_old_tags(payload: Payload, forecast: Forecast) -> bool:
    # A payload does not say which engine wrote its tags, and the engine reads them all as its own. That version of
    # the property bag came with 5.4, as today's tags did.
    return 0 < payload.bag_version < BAG_META_CLASS or forecast.has(Outlook.OLD_TAGS)


# Each of these returns a reason to refuse, which completes 'The save "name" ...', or nothing.


def _from_a_newer_engine(header: Header, engine: str) -> str:
    if engine and version_numbers(header.engine) > version_numbers(engine):
        return f"is from engine {header.engine}, and this is {engine}. Resume it in Unreal {header.engine}."
    return ""


def _cannot_be_checked(payload: Payload, forecast: Forecast) -> str:
    if payload.problem:
        return f"was imported, and its payload is {payload.problem}. {_FORCE_REMEDY}"
    if _has_old_tags(payload, forecast):
        return f"has values in the format of Unreal 5.3, or in another that later engines misread. {_FORCE_REMEDY}"
    return ""


def _from_another_map(payload: Payload, map: str, files: ProjectFiles) -> str:
    if not payload.levels or level_names.belongs_to_map(payload.level_paths, map):
        return ""
    packages = [level_names.level_package(path, map) for path in payload.level_paths]
    if any(files.uses(map, package) for package in packages):
        return ""
    return (
        f"was imported for {map}, but holds {some(packages)}. Import it again with the right --map. "
        "If the game streams those levels in by itself, resume it with --force."
    )


def _would_restore_nothing(payload: Payload, forecast: Forecast) -> str:
    if payload.problem:
        # The part that cannot be read may restore something.
        return ""
    if not payload.levels:
        return "holds no level, so nothing would be restored. Run `ucp world lint` to check the settings."
    losses = forecast.remarks(Outlook.LOST)
    if losses and not forecast.has(Outlook.RESTORED):
        causes = " ".join(loss.cause for loss in losses[:3])
        return f"would restore nothing. {causes} To rename or drop such things, use `ucp world migrate`."
    return ""
