"""What this machine remembers about the packages that use a cache's assets."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from functools import cached_property

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.change_time import clock_step_ns
from usd_cache_persistence.cache.source.notes import Notes
from usd_cache_persistence.cache.workspace import Workspace, local_folder
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.placed_meshes import PlacedMesh, placed_meshes
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.project.content import Saved


class Placements:
    """The meshes that each package places. A large level takes long to read, so each is read once for each save."""

    def __init__(self, workspace: Workspace) -> None:
        self._file = local_folder(workspace.project, workspace.path) / "placed.index"
        self._read: dict[str, list[object]] = {}

    @cached_property
    def _notes(self) -> Notes:
        return Notes(self._file)

    def of(self, saved: Saved) -> list[PlacedMesh]:
        """A package that cannot be read places nothing here. It is a finding of its own."""
        try:
            status = os.stat(saved.file)
            mark = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            mark_then, rows = self._notes.table.get(saved.package, (None, ()))
            if mark_then != mark:
                rows = read_package(saved.file, placed_meshes)
            placed = [PlacedMesh(*row) for row in rows]
        except (PackageError, OSError):
            return []
        # A file that is very new may be written again without its times changing.
        if mark_then != mark and abs(time.time_ns() - status.st_mtime_ns) >= clock_step_ns(status.st_mtime_ns):
            self._read[saved.package] = [mark, [list(each) for each in placed]]
        return placed

    def remember(self) -> None:
        """Keep what has been read, for the next command."""
        if self._read:
            self._notes.update(self._read)


class Unreachable:
    """The references that an editor has tried to relink and could not, so that no editor is started for them again."""

    def __init__(self, workspace: Workspace) -> None:
        self._notes = Notes(local_folder(workspace.project, workspace.path) / "unreachable.json")

    def reason(self, saved: Saved, old: str, new: str) -> str:
        """Return why it failed, if the package is as it was then."""
        digest, reasons = self._notes.table.get(saved.package, ("", {}))
        reason = reasons.get(f"{old} {new}", "")
        return reason if reason and digest == storage.digest_of(saved.file) else ""

    def note(self, failures: Iterable[tuple[Saved, str, str, str]]) -> None:
        """Remember each failure: the package, the paths of the old and the new asset, and the reason."""
        table = dict(self._notes.table)
        for saved, old, new, reason in failures:
            digest = storage.digest_of(saved.file)
            digest_then, reasons = table.get(saved.package, ("", {}))
            kept = reasons if digest == digest_then else {}
            table[saved.package] = [digest, {**kept, f"{old} {new}": reason}]
        self._notes.replace(table)
