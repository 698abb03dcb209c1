"""What happens when the editor starts. Whatever is costly to import waits for a later tick."""

import unreal

from usd_cache_persistence.editor import menus
from usd_cache_persistence.project import editors

POLL_SECONDS = 2.0
# Kept in the module's globals across a reload, so that the old callback can be taken off.
_handles: list[object] = globals().get("_handles", [])


class _Poll:
    def __init__(self) -> None:
        self._elapsed = 0.0
        self._hooks: object = None

    def tick(self, seconds: float) -> None:
        self._elapsed += seconds
        if self._elapsed >= POLL_SECONDS:
            from usd_cache_persistence.editor.hooks import Hooks

            elapsed, self._elapsed = self._elapsed, 0.0
            hooks = self._hooks = self._hooks if isinstance(self._hooks, Hooks) else Hooks()
            hooks.poll(elapsed)


def stop() -> None:
    while _handles:
        unreal.unregister_slate_post_tick_callback(_handles.pop())


def _shut_down() -> None:
    _handles.clear()
    editors.withdraw_editor()


def announce() -> None:
    editors.announce_editor(unreal.Paths.convert_relative_path_to_full(unreal.Paths.project_saved_dir()))
    unreal.register_python_shutdown_callback(_shut_down)


def start() -> None:
    """Safe to call again."""
    line = unreal.SystemLibrary.get_command_line().lower()
    # Our own jobs hold a lock on their cache instead, so that two caches can be worked on at once.
    # Standalone Game runs start-up scripts too, and has none of the editor's subsystems.
    if "ucp_commandlet" in line or not unreal.is_editor():
        return
    if not any(word.strip('"').startswith("-run=") for word in line.split()):
        stop()
        menus.register()
        _handles.append(unreal.register_slate_post_tick_callback(_Poll().tick))
    announce()
