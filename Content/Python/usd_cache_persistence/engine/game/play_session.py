"""What we know of the current play session. It holds no game object, since one must not outlive the session."""

from __future__ import annotations

import functools
import uuid
from dataclasses import dataclass, field
from typing import Callable

import unreal

from usd_cache_persistence.world.late_restore import Traces


@dataclass
class PlaySession:
    """One run of one map, from Play to Stop."""

    # The game world's path, since travelling to another map makes a new manager without stopping play.
    world: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    # The name of the snapshot that was restored into it.
    restored: str = ""
    # The objects that the engine stopped tracking at that restore.
    untracked: list[str] = field(default_factory=list)
    # The objects and levels of that snapshot that matched nothing.
    unmatched: list[str] = field(default_factory=list)
    # What that restore left in the manager, and a save must leave out.
    traces: Traces = field(default_factory=Traces)


class PlayWatch:
    """Listens for the end of play, and holds what resuming, autosave and the self-test must know of each other."""

    def __init__(self) -> None:
        self.session: PlaySession | None = None
        # The name of the snapshot that a resume is on its way to, and how to call that resume off.
        self.resuming = ""
        self.cancel_resume: Callable[[], None] = lambda: None
        # Set by whoever plays for its own ends, so that no autosave is made of that game.
        self.quiet = False
        # What to call as play ends, by the name of who asked.
        self.before_end: dict[str, Callable[[], None]] = {}
        # The engine drops a Python callable along with the wrapper that it was bound through, so that is kept.
        self._subsystem = unreal.get_editor_subsystem(unreal.EditorUtilitySubsystem)
        self._subsystem.on_end_pie.add_callable(_on_end_of_play)
        unreal.register_python_shutdown_callback(watch.cache_clear)


@functools.cache
def watch() -> PlayWatch:
    """Return this editor's one PlayWatch."""
    return PlayWatch()


def _on_end_of_play(is_simulating: bool) -> None:
    # The manager is still alive at this event, so a callback can save.
    try:
        for callback in list(watch().before_end.values()):
            callback()
    finally:
        watch().session = None


def current(world: str) -> PlaySession:
    """Return the session of the game world with this path, which starts when it is first asked for."""
    play_watch = watch()
    if play_watch.session is None or play_watch.session.world != world:
        play_watch.session = PlaySession(world)
    return play_watch.session
