"""What happens when the editor starts. Whatever is costly to import waits for a later tick."""

from __future__ import annotations

import unreal

from usd_cache_persistence.editor import menus
from usd_cache_persistence.project import editors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from usd_cache_persistence.editor.hooks import Hooks
    from usd_cache_persistence.editor.inbox import Inbox

FIRST_SECONDS = 1.0
# Kept in the module's globals across a reload, so that the old callback can be taken off.
_handles: list[object] = globals().get("_handles", [])


class _Poll:
    def __init__(self, editor: str) -> None:
        self._editor, self._elapsed = editor, 0.0
        self._parts: list[Hooks | Inbox] = []

    def tick(self, seconds: float) -> None:
        self._elapsed += seconds
        if not self._parts and self._elapsed >= FIRST_SECONDS:
            from usd_cache_persistence.editor import hooks, inbox

            self._parts, seconds = [hooks.Hooks(), inbox.Inbox(self._editor)], self._elapsed
        for part in self._parts:
            part.tick(seconds)


def stop() -> None:
    while _handles:
        unreal.unregister_slate_post_tick_callback(_handles.pop())


def _shut_down() -> None:
    _handles.clear()
    editors.withdraw_editor()


def announce(role: str = editors.BATCH) -> str:
    name = editors.announce_editor(unreal.Paths.convert_relative_path_to_full(unreal.Paths.project_saved_dir()), role)
    unreal.register_python_shutdown_callback(_shut_down)
    return name


def start() -> None:
    """Safe to call again."""
    line = unreal.SystemLibrary.get_command_line().lower()
    # Our own jobs hold a lock on their cache instead, so that two caches can be worked on at once.
    # Standalone Game runs start-up scripts too, and has none of the editor's subsystems.
    if "ucp_commandlet" in line or not unreal.is_editor():
        return
    if any(word.strip('"').startswith("-run=") for word in line.split()):
        announce()
        return
    stop()
    menus.register()
    _handles.append(unreal.register_slate_post_tick_callback(_Poll(announce(editors.LISTENING)).tick))
