"""Bringing one save up to date: the user's rules, the project's redirects, renamed cells, and moved actors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.payload import Payload
from usd_cache_persistence.world import level_names
from usd_cache_persistence.world.cells.moves import follow_actors
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.private_records import empty_broken_records
from usd_cache_persistence.world.rewriting import Rewritten, cells_with_state, rewrite
from usd_cache_persistence.world.rules import Rule
from usd_cache_persistence.world.save_files import Save
from usd_cache_persistence.world.snapshot_file import Header


class Step(NamedTuple):
    """One rename, move or drop that a migration makes."""

    kind: str
    old: str
    # None for a drop.
    new: str | None
    # The flag, line, redirect, redirector or log that asks for it.
    by: str


@dataclass(frozen=True)
class Migrated:
    original: Save
    # The original's, with today's name of its map.
    header: Header
    payload: Payload
    steps: list[Step]
    # The rules that matched something.
    used: list[Rule]
    notes: list[str]


def migrate(save: Save, rules: Sequence[Rule], project: CurrentProject) -> Migrated:
    """Return a save under today's names. Raises RefusedError if a part of it would be lost that no rule drops."""
    original = save.header
    if save.payload.problem:
        raise RefusedError(f'The payload of "{original.name}" is {save.payload.problem}, so it cannot be rewritten.')
    renames = project.renames(rules)
    rewritten = rewrite(save.payload, original.map, renames=renames)
    steps = [Step(rule.kind.value, rule.subject, rule.new or None, rule.source) for rule in renames.used]
    if rewritten.renamed_cells:
        cells = count(rewritten.renamed_cells, "cell")
        steps.append(Step("cell", f"{cells} of {original.map}", f"{cells} of {rewritten.map}", "the map's new name"))

    payload, moves = _in_todays_cells(rewritten, project)
    steps += moves
    _require_all_cells_named(original, cells_with_state(payload, rewritten.map, rewritten.unnamed_cells))
    payload, emptied = empty_broken_records(payload)
    if emptied:
        steps.append(Step("record", f"{emptied:,} with data and no names", None, "the engine would crash"))
    header = replace(original, map=rewritten.map, unmatched=())
    return Migrated(save, header, payload, steps, renames.used, rewritten.carried_notes() if steps else [])


def _in_todays_cells(rewritten: Rewritten, project: CurrentProject) -> tuple[Payload, list[Step]]:
    """Move each record to the cell that now holds its actor, if there is a log that says which."""
    payload, map = rewritten.payload, rewritten.map
    has_cells = any(level_names.is_cell(path, map) for path in payload.level_paths)
    layout = project.cells.layout(map) if has_cells or project.files.is_partitioned(map) else None
    if layout is None:
        return payload, []
    payload, moves = follow_actors(payload, map, layout)
    labels = project.cells.labels(map, {package for move in moves for package in (move.old, move.new)})
    steps = [Step("move", f"{labels[old]}:{actor}", labels[new], layout.log.path.name) for actor, old, new in moves]
    return payload, steps


def _require_all_cells_named(original: Header, unnamed: list[str]) -> None:
    if not unnamed:
        return
    cells = some([f"{original.map}/{cell}" for cell in unnamed], 10)
    raise RefusedError(
        f"Renaming {original.map} renames all of its cells, and the new names of {count(len(unnamed), 'cell')} in "
        f'"{original.name}" cannot be worked out: {cells}. They may belong to a data layer, or to a grid that the map '
        "no longer has. Play the map once, so that the engine logs its cells, and try again. Or give up what is saved "
        "in each of them, with --drop and its name."
    )
