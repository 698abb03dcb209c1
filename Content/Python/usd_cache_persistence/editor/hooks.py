"""What the editor does for us every couple of seconds."""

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
MOST_NAMED, MOST_AUTOMATIC = 20, 5


def refresh_snapshot_menu() -> None:
    level = running.open_map().lower()
    headers = [s.header for s in reversed(Store(runtime.project()).scan()[0]) if s.header.map.lower() == level]
    named = [header.name for header in headers if not header.automatic]
    automatic = [header.name for header in headers if header.automatic]
    menus.list_snapshots(named[:MOST_NAMED] + automatic[:MOST_AUTOMATIC])


class Hooks:
    def __init__(self) -> None:
        self._project = runtime.project()
        self._elapsed = 0.0
        self._noted: dict[str, date] = {}
        self._listed: tuple[str, int] | None = None
        self._failures: set[str] = set()
        self._autosave = Autosave(self._project) if running.has_manager_api() else None

    def tick(self, seconds: float) -> None:
        self._elapsed += seconds
        if self._elapsed >= POLL_SECONDS:
            elapsed, self._elapsed = self._elapsed, 0.0
            self.poll(elapsed)

    def poll(self, seconds: float) -> None:
        autosave: list[Callable[[], None]] = [functools.partial(self._autosave.poll, seconds)] if self._autosave else []
        for hook in (self._note_open_stages, self._follow_snapshots, *autosave):
            try:
                hook()
            except Exception as error:
                # An exception from a tick callback would be logged again at every poll.
                if str(error) not in self._failures:
                    self._failures.add(str(error))
                    runtime.warn(str(error))

    def _note_open_stages(self) -> None:
        """One small local file, once a day for each stage. The next warm carries it into the ledger."""
        today = clock.now().date()
        editing = runtime.has_usd() and not running.is_playing()
        layers = map(stage_actors.root_layer, stage_actors.in_the_level()) if editing else ()
        if new := [layer for layer in layers if self._noted.get(layer) != today]:
            self._noted.update(dict.fromkeys(new, today))
            finder = StageFinder(self._project)
            Usage(self._project).note([stage for layer in new for stage in finder.expand(layer)], today)

    @functools.cached_property
    def _snapshot_folders(self) -> list[Path]:
        return Store(self._project).folders

    def _follow_snapshots(self) -> None:
        changed = 0
        with contextlib.suppress(FileNotFoundError):
            changed = sum(each.stat().st_mtime_ns for each in self._snapshot_folders if each.exists())
        if (running.open_map(), changed) != self._listed:
            self._listed = (running.open_map(), changed)
            refresh_snapshot_menu()
