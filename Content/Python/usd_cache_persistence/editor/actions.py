"""What every menu entry runs: the function of its name in `cache_actions` or `world_actions`."""

from typing import Any

from usd_cache_persistence.commands.runner import working
from usd_cache_persistence.editor import cache_actions, dialogs, menus, world_actions

_CACHE_ACTIONS = {action for rows in menus.CACHE.values() for action, _, _ in rows}


def run(action: str, *arguments: Any) -> None:
    """Run an action, and show what it returns or why it failed."""
    if action in _CACHE_ACTIONS:
        function = getattr(cache_actions, action)
        title = dialogs.CACHE
    else:
        function = getattr(world_actions, action)
        title = dialogs.WORLD
    try:
        with working():
            result = function(*arguments)
    except Exception as error:
        result = dialogs.explained(error)
    if result is not None:
        dialogs.show(title, result)
