"""Putting what a save has for each actor into the World Partition cell that holds that actor today."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import Level, Payload
from usd_cache_persistence.world import level_names
from usd_cache_persistence.world.cells.catalogue import CellLayout
from usd_cache_persistence.world.level_names import LEVEL_SUFFIX, Standalone
from usd_cache_persistence.world.rewriting import rewrite_references


class Move(NamedTuple):
    """An actor whose level has changed. Both levels are packages, as `-game` names them."""

    actor: str
    old: str
    new: str


def follow_actors(payload: Payload, map: str, layout: CellLayout) -> tuple[Payload, list[Move]]:
    """Return the payload with each actor's records, its removal and the references to it in its present level."""
    mover = _Mover(payload, map, layout)
    moved = replace(payload, levels=mover.levels())
    return rewrite_references(moved, map, mover.reference), list(mover.moves)


class _Mover:
    def __init__(self, payload: Payload, map: str, layout: CellLayout) -> None:
        self._payload = payload
        self._map = map
        self._layout = layout
        way = level_names.way_of(payload.level_paths, map)
        self._way = Standalone.COOKED if way is None else way
        # Used as a set that keeps its order.
        self.moves: dict[Move, None] = {}
        self._levels = {level.path.lower(): Level(level.path, spawned=level.spawned) for level in payload.levels}
        # The paths of the objects that have a private record, and of those that have a public one.
        self._recorded = {
            (path.lower(), record.public)
            for level in payload.levels
            for path, record in level.placed_records()
            if record.names
        }

    def _move_of(self, level_path: str, actor: str) -> Move | None:
        old = level_names.level_package(level_path, self._map)
        if old.lower() != self._map.lower() and not level_names.is_cell(level_path, self._map):
            return None
        new = self._layout.package_of(actor)
        return Move(actor, old, new) if new and new.lower() != old.lower() else None

    def _level_path(self, move: Move) -> str:
        world = short_name(self._map)
        return f"{level_names.package_for(self._way, move.new, world, self._map)}.{world}{LEVEL_SUFFIX}"

    def _destination(self, level: Level, actor: str) -> Level:
        move = self._move_of(level.path, actor)
        if move is None:
            return self._levels[level.path.lower()]
        self.moves[move] = None
        path = self._level_path(move)
        return self._levels.setdefault(path.lower(), Level(path))

    def levels(self) -> list[Level]:
        for level in self._payload.levels:
            self._move_records(level)
            for actor in level.removed:
                destination = self._destination(level, actor)
                if actor not in destination.removed:
                    destination.removed.append(actor)
        return list(self._levels.values())

    def _move_records(self, level: Level) -> None:
        for path, record in level.placed_records():
            actor = level_names.actor_name(path)
            if not record.names and self._move_of(level.path, actor):
                continue
            destination = self._destination(level, actor)
            if destination.path != level.path:
                path = f"{destination.path}.{level_names.object_name(path)}"
                if (path.lower(), record.public) in self._recorded:
                    # The game was played on after the actor had moved, and so has newer values for it there.
                    continue
            records = destination.public if record.public else destination.private
            records.append((path, record))

    def reference(self, path: str, is_soft: bool) -> str:
        """Return where a reference to a placed actor or to one of its components must point."""
        level_path, found, name = path.partition(f"{LEVEL_SUFFIX}.")
        level_path += LEVEL_SUFFIX
        # A soft reference may name any actor through its map, and the engine then finds the cell by itself.
        if not found or (is_soft and not level_names.is_cell(level_path, self._map)):
            return path
        move = self._move_of(level_path, level_names.actor_name(path))
        if move is None:
            return path
        self.moves[move] = None
        return f"{self._level_path(move)}.{name}"
