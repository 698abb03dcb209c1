"""Having the editor write a streaming generation log, which says which World Partition cell holds each actor."""

import unreal

from usd_cache_persistence.engine import registry, runtime
from usd_cache_persistence.engine.game import running


def write(map: str) -> None:
    """Write a log for a map. The engine does that only for the open map, and a user's open map is never replaced."""
    if running.is_playing():
        return
    is_open = running.open_map().lower() == map.lower()
    if not is_open and runtime.is_commandlet():
        # World Partition learns of a map's actors from the asset registry.
        registry.complete()
        is_open = running.load_map(map)
    if is_open:
        unreal.SystemLibrary.execute_console_command(None, "wp.Editor.DumpStreamingGenerationLog")
