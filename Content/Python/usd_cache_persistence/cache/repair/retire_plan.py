"""Planning to retire a cache, from the project's files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.levels.rewriting import import_obstacle
from usd_cache_persistence.cache.survey.project import has_dropped_budgeted_caches, upgrade_advice
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.project.content import Saved


class RetirePlan(NamedTuple):
    """What retiring one cache into another takes."""

    # The object paths of the sound entries that move, by hash.
    moves: dict[str, str]
    # The target's own unsound entries that are in their way.
    displaced: list[str]
    # Why each other entry stays behind, by hash. Its file, if it has one, stays where it is.
    left: dict[str, str]
    # The packages whose stage actors are pointed at the target.
    levels: list[Saved]
    # A sentence for each thing that stops it.
    obstacles: list[str]


def plan_retirement(old: Survey, into: Survey) -> RetirePlan:
    """`old` need not exist. Then its stage actors are only pointed at the target."""
    _require_a_sensible_pair(old, into)
    moves, left = _sort_entries(old, into)
    by_path = {path.lower() for path in moves.values()}
    displaced = [hash for hash, path in into.entries.paths.items() if hash in moves or path.lower() in by_path]
    referrers = list(filter(None, map(old.content.get, old.content.referencers(old.workspace.path))))
    obstacles = [obstacle for saved in referrers for obstacle in _obstacles_in(old, saved)]
    return RetirePlan(moves, displaced, left, [saved for saved in referrers if saved.map and saved.actors], obstacles)


def _require_a_sensible_pair(old: Survey, into: Survey) -> None:
    name, target = old.workspace.path, into.workspace.path
    source, target_source = old.workspace.source, into.workspace.source
    default = old.workspace.policy_file.default_cache.lower()
    if name.lower() == default:
        raise RefusedError(
            f"{name} is the project's default cache, and the engine would only create another in its place. "
            "Choose another default in the project's USD settings first."
        )
    if name.lower() == target.lower():
        raise UsageError(f"{name} cannot be retired into itself. Name another cache with --into.")
    if not target_source.exists and target.lower() != default:
        raise UsageError(f"There is no cache {target} to retire {name} into.")
    if target_source.budgeted and has_dropped_budgeted_caches(target_source.engine):
        raise RefusedError(upgrade_advice(target))
    if target_source.budgeted and source.directory:
        raise UsageError(f"{target} is a budgeted cache, and cannot take the entries of a directory cache.")
    is_known = old.content.referencers(name) or name.lower() in map(str.lower, old.workspace.policy_file.caches)
    if not source.exists and not is_known and not old.workspace.ledger.by_stage:
        raise UsageError(f"There is no cache {name}, and nothing refers to one. Check the path.")


def _flaw_of(survey: Survey, hash: str) -> str:
    if hash in survey.entries.fileless or not survey.entries.files.get(hash):
        return "dangling"
    if hash in survey.damaged_entries:
        return "damaged"
    return "mismatched" if survey.origins.is_mismatched(hash) else ""


def _sort_entries(old: Survey, into: Survey) -> tuple[dict[str, str], dict[str, str]]:
    if old.workspace.source.budgeted:
        return {}, dict.fromkeys(old.entries.paths, "inside a budgeted cache")
    sound = {hash for hash in into.entries.paths if not _flaw_of(into, hash)}
    sound_paths = {into.entries.paths[hash].lower() for hash in sound}
    moves = {}
    left = {}
    for hash, path in old.entries.paths.items():
        if hash in sound or path.lower() in sound_paths:
            left[hash] = "the target has it"
        elif flaw := _flaw_of(old, hash):
            left[hash] = flaw
        else:
            moves[hash] = path
    return moves, left


def _obstacles_in(old: Survey, saved: Saved) -> Iterator[str]:
    cache = old.workspace.path
    if not (saved.map and saved.actors):
        kind = "level" if saved.map else saved.class_name or "package"
        yield (
            f"{saved.package} is a {kind} that refers to {cache}, and only a stage actor can be pointed at another "
            "cache. Change that reference in the editor."
        )
    elif inner := _assets_used_inside(saved, cache):
        yield f"{saved.package} uses assets inside {cache} ({some(inner)}), which would be removed with that cache."
    if reason := import_obstacle(old, saved, [cache.lower()]):
        yield f"{saved.package} cannot be saved, because {reason}."


def _assets_used_inside(saved: Saved, cache: str) -> list[str]:
    """A budgeted cache's assets are inside its package, and a level may have been given one of them."""
    if saved.problem:
        return []
    imported = read_package(saved.file, lambda package: package.imports.objects_from(package_of(cache)))
    return sorted(name for name in imported if name.lower() != short_name(cache).lower())
