"""What we know of the current play session. It holds no game object."""

from __future__ import annotations

import uuid
from dataclasses import dataclass, field
from typing import Callable

import unreal


@dataclass
class PlaySession:
    # The game world's path, since travelling to another map makes a new manager within one session.
    world: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    # The snapshot that was restored into it.
    restored: str = ""
    # Objects that the engine stopped tracking at that restore, and keys that matched nothing.
    untracked: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)


class _Watch:
    def __init__(self) -> None:
        self.session: PlaySession | None = None
        # The snapshot that a resume is on its way to.
        self.resuming = ""
        # Set by whoever plays for its own ends, so that no autosave is made of it.
        self.quiet = False
        self.cancel_resume: Callable[[], None] = lambda: None
        self.before_end: dict[str, Callable[[], None]] = {}
        # The engine drops a Python callable along with the wrapper that it was bound through.
        self._subsystem = unreal.get_editor_subsystem(unreal.EditorUtilitySubsystem)
        self._subsystem.on_end_pie.add_callable(_ended)
        unreal.register_python_shutdown_callback(_watches.clear)


_watches: list[_Watch] = []


def _ended(is_simulating: bool) -> None:
    # The manager is still alive at this event.
    try:
        for callback in list(watch().before_end.values()):
            callback()
    finally:
        watch().session = None


def watch() -> _Watch:
    if not _watches:
        _watches.append(_Watch())
    return _watches[0]


def current(world: str) -> PlaySession:
    state = watch()
    if state.session is None or state.session.world != world:
        state.session = PlaySession(world)
    return state.session
