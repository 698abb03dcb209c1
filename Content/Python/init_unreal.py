"""Run by the editor at start-up, which it must never fail."""

import unreal

try:
    from usd_cache_persistence.editor import startup

    startup.start()
except Exception as error:
    # A warning, since a logged error would fail every commandlet of the project.
    unreal.log_warning(f"USDCachePersistence did not start: {error!r}")
