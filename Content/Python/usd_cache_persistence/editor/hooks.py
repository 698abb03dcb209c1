"""What the editor does for us every couple of seconds: note open stages, list snapshots, and autosave."""

from __future__ import annotations

import contextlib
import functools
from datetime import date
from pathlib import Path
from typing import Callable

from usd_cache_persistence.base import clock
from usd_cache_persistence.cache.ledger.usage import Usage
from usd_cache_persistence.editor import menus
from usd_cache_persistence.editor.autosave import Autosave
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.cache import stage_actors
from usd_cache_persistence.engine.game import running
from usd_cache_persistence.stages.patterns import StageFinder
from usd_cache_persistence.world.store import Store

POLL_SECONDS = 2.0
# How many snapshots of each kind the menu offers to resume.
MOST_NAMED = 20
MOST_AUTOMATIC = 5


def refresh_snapshot_menu() -> None:
    """Give the menu an entry for each of the open map's newest snapshots."""
    open_map = running.open_map().lower()
    snapshots, _ = Store(runtime.project()).scan()
    headers = [snapshot.header for snapshot in reversed(snapshots) if snapshot.header.map.lower() == open_map]
    named = [header.name for header in headers if not header.automatic]
    automatic = [header.name for header in headers if header.automatic]
    menus.list_snapshots(named[:MOST_NAMED] + automatic[:MOST_AUTOMATIC])


class Hooks:
    """The periodic work. A failure in one part is logged once, and does not stop the others."""

    def __init__(self) -> None:
        self._project = runtime.project()
        self._elapsed = 0.0
        # The day on which each root layer was last noted as used.
        self._noted: dict[str, date] = {}
        # The map, and the state of the snapshot folders, that the menu was last filled for.
        self._listed: tuple[str, int] | None = None
        self._failures: set[str] = set()
        self._autosave = Autosave(self._project) if running.has_manager_api() else None

    def tick(self, seconds: float) -> None:
        self._elapsed += seconds
        if self._elapsed >= POLL_SECONDS:
            elapsed = self._elapsed
            self._elapsed = 0.0
            self.poll(elapsed)

    def poll(self, seconds: float) -> None:
        hooks: list[Callable[[], None]] = [self._note_open_stages, self._follow_snapshots]
        if self._autosave:
            hooks.append(functools.partial(self._autosave.poll, seconds))
        for hook in hooks:
            try:
                hook()
            except Exception as error:
                # An exception from a tick callback would be logged again at every poll.
                if str(error) not in self._failures:
                    self._failures.add(str(error))
                    runtime.warn(str(error))

    def _note_open_stages(self) -> None:
        """Note each open stage as used, once a day, in a local file. The next warm carries that into the ledger."""
        if not runtime.has_usd() or running.is_playing():
            return
        today = clock.now().date()
        layers = map(stage_actors.root_layer, stage_actors.in_the_level())
        if new := [layer for layer in layers if self._noted.get(layer) != today]:
            self._noted.update(dict.fromkeys(new, today))
            finder = StageFinder(self._project)
            Usage(self._project).note([stage for layer in new for stage in finder.expand(layer)], today)

    @functools.cached_property
    def _snapshot_folders(self) -> list[Path]:
        return Store(self._project).folders

    def _follow_snapshots(self) -> None:
        """Refill the menu when another map is opened, or a snapshot is written or removed."""
        folder_times = 0
        with contextlib.suppress(FileNotFoundError):
            folder_times = sum(folder.stat().st_mtime_ns for folder in self._snapshot_folders if folder.exists())
        state = (running.open_map(), folder_times)
        if state != self._listed:
            self._listed = state
            refresh_snapshot_menu()
