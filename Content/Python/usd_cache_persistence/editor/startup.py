"""What happens when the editor starts. Whatever is costly to import waits for a later tick."""

from __future__ import annotations

import unreal

from usd_cache_persistence.editor import menus, validator
from usd_cache_persistence.project import editors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from usd_cache_persistence.editor.hooks import Hooks
    from usd_cache_persistence.editor.inbox import Inbox

# How long after start-up the rest of the plugin is imported.
FIRST_SECONDS = 1.0
# Kept in the module's globals across a reload, so that the old callback can be taken off.
_handles: list[object] = globals().get("_handles", [])


class _Ticker:
    """The plugin's one standing tick callback. It tells its parts how much time has really passed."""

    def __init__(self, editor_name: str) -> None:
        self._editor_name = editor_name
        self._last_time = _engine_time()
        self._parts: list[Hooks | Inbox] = []

    def tick(self, capped_seconds: float) -> None:
        now = _engine_time()
        seconds = now - self._last_time
        if not self._parts:
            if seconds < FIRST_SECONDS:
                return
            from usd_cache_persistence.editor import hooks, inbox

            self._parts = [hooks.Hooks(), inbox.Inbox(self._editor_name)]
        self._last_time = now
        for part in self._parts:
            part.tick(seconds)


def _engine_time() -> float:
    """The clock of `engine.ticks.Stopwatch`, whose module is too costly to import at start-up."""
    return sum(unreal.GameplayStatics.get_accurate_real_time())


def stop() -> None:
    """Take the tick callback off."""
    while _handles:
        unreal.unregister_slate_post_tick_callback(_handles.pop())


def _shut_down() -> None:
    _handles.clear()
    editors.withdraw_editor()


def announce(role: str = editors.BATCH) -> str:
    """Let other processes see this editor until it quits. Returns the name that they know it by."""
    saved = unreal.Paths.convert_relative_path_to_full(unreal.Paths.project_saved_dir())
    name = editors.announce_editor(saved, role)
    unreal.register_python_shutdown_callback(_shut_down)
    return name


def start() -> None:
    """Start the plugin, as far as this kind of process needs it. It is safe to call again."""
    # Standalone Game runs start-up scripts too, and has none of the editor's subsystems.
    if not unreal.is_editor():
        return
    line = unreal.SystemLibrary.get_command_line().lower()
    # Our own jobs hold a lock on their cache instead, so that two caches can be worked on at once.
    if "ucp_commandlet" in line:
        return
    # Before the test for a commandlet, since one of them validates a project's assets.
    validator.register()
    is_commandlet = any(word.strip('"').startswith("-run=") for word in line.split())
    if is_commandlet:
        announce(editors.BATCH)
        return
    stop()
    menus.register()
    ticker = _Ticker(announce(editors.LISTENING))
    _handles.append(unreal.register_slate_post_tick_callback(ticker.tick))
