"""What is known of a project's cells: their readable names, and which of them holds each actor today."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Callable

from usd_cache_persistence.base import clock, storage
from usd_cache_persistence.base.units import format_seconds
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.streaming_log import PERSISTENT_LEVEL
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world.cells import hashes
from usd_cache_persistence.world.cells.logs import LogFile, logs_of
from usd_cache_persistence.world.project_files import ProjectFiles

_FORMAT = storage.Format(1)
# Each session of play leaves a log, and one of a large map has many megabytes.
MOST_LOGS_READ = 5


@dataclass(frozen=True)
class CellLayout:
    """The cells that a map has today, by a log that is newer than all of its packages."""

    map: str
    log: LogFile
    # The readable name of each cell, by its own name in upper case.
    cells: dict[str, str]
    # The cell of each actor, by the actor's name in lower case. It is empty for one in the persistent level.
    homes: dict[str, str]

    def package_of(self, actor: str) -> str | None:
        """Return the level that holds an actor, as `-game` names it, or None if the log does not list the actor."""
        cell = self.homes.get(actor.lower())
        if cell is None:
            return None
        return f"{self.map}/{cell}" if cell else self.map

    def describe(self) -> str:
        age = format_seconds(max(clock.now().timestamp() - self.log.written, 0))
        return f"The cells of {self.map} were checked against a streaming generation log from {age} ago."


class CellCatalogue:
    """It reads each log only once, so it lives for one command.

    `write_log` has an editor write a new log for a map, if it can do that without disturbing its user.
    """

    def __init__(
        self, project: Project, files: ProjectFiles, write_log: Callable[[str], None] = lambda map: None
    ) -> None:
        self._project = project
        self._files = files
        self._write_log = write_log
        self._read = functools.cache(LogFile.read)
        self._layouts: dict[str, CellLayout | None] = {}
        self._memory_file = project.store / "index" / "cell-names.json"

    # Which cell holds an actor.

    def layout(self, map: str) -> CellLayout | None:
        """Return a map's cells, or None if no log is up to date. Cells are never computed from the actors' bounds."""
        if map not in self._layouts:
            layout = self._layout_in_logs(map)
            if layout is None and self._files.has_level(map):
                self._write_log(map)
                layout = self._layout_in_logs(map)
            self._layouts[map] = layout
        return self._layouts[map]

    @property
    def layouts_used(self) -> list[CellLayout]:
        return [layout for layout in self._layouts.values() if layout]

    def _layout_in_logs(self, map: str) -> CellLayout | None:
        last_change = self._files.last_change(map)
        if last_change is None:
            return None
        for file in logs_of(self._project, map):
            if file.written < last_change:
                break
            log = self._read(file)
            if homes := log.actors.get(map.lower()):
                # The log leaves out the few actors that the map's own package holds, which are always loaded.
                homes = {**dict.fromkeys(self._files.actors_inside(map), PERSISTENT_LEVEL), **homes}
                return CellLayout(map, file, {cell.upper(): name for cell, name in log.cells.items()}, homes)
        return None

    # Readable names.

    def readable_names(self, map: str, cells: Collection[str], also_in: str = "") -> dict[str, str]:
        """Return the readable name of each of a map's cells for which one can be found.

        `also_in` is the map's new name, if it has one. Its logs and its grids then serve too.
        """
        hashed = [cell for cell in cells if hashes.is_hash(cell)]
        unknown = [cell for cell in hashed if cell not in self._remembered]
        if unknown:
            self._search(map, unknown, also_in)
        return {cell: self._remembered[cell] for cell in hashed if cell in self._remembered}

    def renamed(self, old_map: str, new_map: str, cells: Collection[str]) -> dict[str, str]:
        """Return the name that each cell has once its map is renamed. One whose name is not found is left out."""
        new_start = short_name(self._files.spelling(new_map))
        old_length = len(short_name(old_map))
        readable = self.readable_names(old_map, cells, also_in=new_map)
        new_names = {cell: hashes.cell_hash(new_start + name[old_length:]) for cell, name in readable.items()}
        return {**new_names, **{cell: cell for cell in cells if not hashes.is_hash(cell)}}

    def labels(self, map: str, packages: Collection[str]) -> dict[str, str]:
        """Return what to call each level. `packages` are as `-game` names them, and a cell gains its readable name."""
        cells = {package: short_name(package) for package in packages if package.lower().startswith(f"{map.lower()}/")}
        readable = self.readable_names(map, cells.values())
        labels = {package: package for package in packages}
        for package, cell in cells.items():
            if cell in readable:
                labels[package] = f"{package} ({readable[cell]})"
        return labels

    def object_labels(self, map: str, names: Collection[str]) -> list[str]:
        """Return what to call each of these, which are levels or LEVEL:OBJECT."""
        parts = [name.partition(":") for name in names]
        labels = self.labels(map, [level for level, _, _ in parts])
        return [f"{labels[level]}{colon}{name}" for level, colon, name in parts]

    @functools.cached_property
    def _remembered(self) -> dict[str, str]:
        names = _FORMAT.read_table(self._memory_file, "names")
        return {cell: name for cell, name in names.items() if isinstance(name, str)}

    @functools.cached_property
    def _searched_in_vain(self) -> dict[str, str]:
        """For each cell whose name was not found: the map and the grids that were tried."""
        return _FORMAT.read_table(self._memory_file, "not_found")

    def _search(self, map: str, cells: list[str], also_in: str) -> None:
        maps = [map, also_in] if also_in else [map]
        map_name = short_name(map)
        found = hashes.recover(cells, self._names_in_logs(map_name, maps))
        own_grids = [grid for each in maps for grid in self._files.grids(each)]
        grids = list(dict.fromkeys([*own_grids, *hashes.DEFAULT_GRIDS]))
        attempt = " ".join([map_name, *sorted(grids)])
        untried = [cell for cell in cells if cell not in found and self._searched_in_vain.get(cell) != attempt]
        found.update(hashes.recover(untried, hashes.candidates(map_name, grids)))
        if not found and not untried:
            return
        self._remembered.update(found)
        self._searched_in_vain.update({cell: attempt for cell in untried if cell not in found})
        # A project that cannot be written to is only slower.
        with contextlib.suppress(OSError):
            document = {"names": self._remembered, "not_found": self._searched_in_vain}
            _FORMAT.write(self._memory_file, document, readable=False)

    def _names_in_logs(self, map_name: str, maps: list[str]) -> Iterator[hashes.Batch]:
        """Yield the cells of each log, named as if their map were called `map_name`. An old log serves too."""
        for map in maps:
            for file in logs_of(self._project, map)[:MOST_LOGS_READ]:
                for name in self._read(file).cells.values():
                    yield hashes.Batch(map_name + name[len(short_name(map)) :])
