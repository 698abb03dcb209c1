"""Will this save load? The one verdict that `check`, `resume` and `migrate` go by.

The engine's `initialize_from` checks next to nothing. It drops in silence what it cannot match, and some payloads
crash it. So a save is judged here before it gets there.
"""

from __future__ import annotations

from dataclasses import dataclass

from usd_cache_persistence.base.findings import Finding, error, note, warning
from usd_cache_persistence.base.shell import quoted
from usd_cache_persistence.base.versions import version_numbers
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.payload import Payload
from usd_cache_persistence.formats.records import BAG_META_CLASS, Record
from usd_cache_persistence.world import level_names
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.forecast import Forecast, forecast_restore
from usd_cache_persistence.world.private_records import empty_broken_records
from usd_cache_persistence.world.project_files import ProjectFiles
from usd_cache_persistence.world.rewriting import rewrite
from usd_cache_persistence.world.snapshot_file import Header

# The code of the finding about a save that is refused.
REFUSED = "will-not-load"
_FORCE_REMEDY = "It could crash the editor. To try anyway, force it with --force."


@dataclass(frozen=True)
class Verdict:
    """What would come of resuming a save in today's project."""

    name: str
    # What would go to the engine: the save's map and payload, after the project's redirects.
    map: str
    payload: Payload
    # Why it must not go there, or nothing. It names the save.
    refusal: str
    forecast: Forecast
    # About what we changed in the payload, or could not read.
    warnings: list[Finding]

    @property
    def findings(self) -> list[Finding]:
        """All that there is to say, the gravest first."""
        findings = []
        if self.refusal:
            findings.append(error(REFUSED, self.name, self.refusal))
        findings += [error(loss.code, self.name, loss.message) for loss in self.forecast.losses]
        findings += self.warnings
        if self.forecast.unchecked:
            names = some(self.forecast.unchecked, 10)
            text = (
                f"The project's files cannot tell whether these still exist and persist: {names}. Add --live to check."
            )
            findings.append(note("needs-editor", self.name, text))
        return findings

    def require_loadable(self) -> list[str]:
        """Raise RefusedError if the save must not be loaded. Otherwise return what to tell the user about it."""
        if self.refusal:
            raise RefusedError(self.refusal)
        return [finding.message for finding in self.findings]


def check_load(
    header: Header, payload: Payload, project: CurrentProject, *, force: bool = False, look_for_actors: bool = False
) -> Verdict:
    """Judge a save.

    `force` lets in an imported payload that cannot be checked, but never one that is known to crash the editor.
    `look_for_actors` reads the levels' files, for a caller that has no running game to compare with afterwards.
    """
    map, payload, warnings = _bring_up_to_date(header, payload, project)
    forecast = forecast_restore(payload, map, project, look_for_actors)
    is_trusted = force or not header.foreign
    # The first reason is the one that is given.
    reason = _from_a_newer_engine(header, project.engine)
    if not is_trusted:
        reason = reason or _cannot_be_checked(payload)
    reason = reason or _would_crash(header, forecast)
    if not is_trusted:
        reason = reason or _from_another_map(payload, map, project.files)
    reason = reason or _would_restore_nothing(payload, forecast)
    refusal = f'Snapshot "{header.name}" {reason}' if reason else ""
    return Verdict(header.name, map, payload, refusal, forecast, warnings)


def require_open_map(name: str, map: str, open_map: str) -> None:
    """Refuse a snapshot of another map than the open one."""
    if map.lower() != open_map.lower():
        raise RefusedError(f'Snapshot "{name}" is from {map}, but {open_map} is open. Open {map} and resume again.')


def _bring_up_to_date(header: Header, payload: Payload, project: CurrentProject) -> tuple[str, Payload, list[Finding]]:
    """Apply the project's redirects, and empty the records that would crash. Return map, payload and warnings."""
    name = header.name
    if payload.problem:
        # What cannot be read to its end cannot be written, and so goes to the engine as it is.
        text = f"The payload is {payload.problem}, so its classes could not all be checked."
        return header.map, payload, [warning("unreadable-payload", name, text)]

    renames = project.renames()
    rewritten = rewrite(payload, header.map, renames=renames)
    payload, emptied = empty_broken_records(rewritten.payload)
    migrate = f"`world migrate {quoted(name)}`"
    warnings = []
    if renames.used:
        redirects = some([f"{rule.subject} is now {rule.new}" for rule in renames.used], 10)
        text = (
            f"Redirects are applied in memory: {redirects}. The game itself would not apply them. "
            f"Run {migrate} to write a copy that has the new names."
        )
        warnings.append(warning("redirected", name, text))
        warnings += [warning("unreadable-payload", name, text) for text in rewritten.carried_notes()]
    if emptied:
        text = (
            f"{count(emptied, 'private record')} with data and no names would crash the editor, so each is emptied "
            f"in memory. Run {migrate} to write a copy that is mended."
        )
        warnings.append(warning("unreadable-payload", name, text))
    return rewritten.map, payload, warnings


# Each of these returns a reason to refuse, which completes 'Snapshot "name" ...', or nothing.


def _from_a_newer_engine(header: Header, engine: str) -> str:
    if engine and version_numbers(header.engine) > version_numbers(engine):
        return f"is from engine {header.engine}, and this is {engine}. Resume it in Unreal {header.engine}."
    return ""


def _cannot_be_checked(payload: Payload) -> str:
    if payload.problem:
        return f"was imported, and is {payload.problem}. {_FORCE_REMEDY}"
    if _has_old_tags(payload):
        return f"has values in the tags of 5.3, or in others that 5.8 would misread. {_FORCE_REMEDY}"
    return ""


def _has_old_tags(payload: Payload) -> bool:
    """A payload does not say which engine wrote its tags, and the engine reads them all as its own."""
    # That version of the property bag came with 5.4, as today's tags did.
    if 0 < payload.bag_version < BAG_META_CLASS:
        return True
    private_data = {record.data for level in payload.levels for record in level.all_records() if not record.public}
    return any(Record("", False, data).decode() is None for data in private_data if data)


def _would_crash(header: Header, forecast: Forecast) -> str:
    if not forecast.crashes:
        return ""
    verb = "exists" if len(forecast.crashes) == 1 else "exist"
    return (
        f"would crash the editor: {some(forecast.crashes, 10)} no longer {verb}. "
        f"Add a redirect, or run `world migrate {quoted(header.name)}` with --rename or --drop."
    )


def _from_another_map(payload: Payload, map: str, files: ProjectFiles) -> str:
    packages = [level_names.level_package(path, map) for path in payload.level_paths]
    if not packages or level_names.belongs_to_map(payload.level_paths, map):
        return ""
    if any(files.uses(map, package) for package in packages):
        return ""
    return (
        f"was imported for {map}, but holds {some(packages)}. Import it again with the right --map. "
        "If the game streams those levels in by itself, force it with --force."
    )


def _would_restore_nothing(payload: Payload, forecast: Forecast) -> str:
    if payload.problem:
        # The part that cannot be read may restore something.
        return ""
    if not payload.levels:
        return "holds no level, so nothing would be restored. `world lint` may say why."
    if forecast.losses and not forecast.restores_anything:
        causes = " ".join(loss.cause for loss in forecast.losses[:3])
        return f"would restore nothing. {causes} Run `world check` for every cause and its remedy."
    return ""
