"""What a menu entry runs."""

from typing import Any

from usd_cache_persistence.commands.runner import working
from usd_cache_persistence.editor import cache_actions, dialogs, menus, world_actions

_CACHE = {row[0] for rows in menus.CACHE.values() for row in rows}


def run(action: str, *arguments: Any) -> None:
    home, title = (cache_actions, dialogs.CACHE) if action in _CACHE else (world_actions, dialogs.WORLD)
    try:
        with working():
            result = getattr(home, action)(*arguments)
    except Exception as error:
        result = dialogs.explained(error)
    if result is not None:
        dialogs.show(title, result)
