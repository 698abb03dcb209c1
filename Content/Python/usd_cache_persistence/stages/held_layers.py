"""Layers that something else in the editor holds open, such as a stage actor or a script.

USD has one copy of each layer in a process, and gives it to whoever asks, whatever has become of its file. We cannot
close such a layer. So it is reloaded, and if that is impossible, a stage that needs it is refused.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from pxr import Sdf

from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.stages import usdz
from usd_cache_persistence.stages.locating import comparable


def reload(layer: Any) -> bool:
    """Read an open layer from its file again. If that fails, USD may raise, or may only return False."""
    if layer.dirty:
        raise UcpError(f"{layer.identifier} is open with unsaved edits. Save or reload that layer, and warm again.")
    # Without force, USD goes by the file's time, and misses an edit that keeps it.
    return layer.Reload(force=True)


def open_among(places: Collection[str]) -> set[str]:
    """Return those of these places from which a layer is open. For an archive, any layer inside it counts."""
    if not places:
        return set()
    open_places = set()
    for layer in Sdf.Layer.GetLoadedLayers():
        if place := layer.realPath:
            open_places.update([comparable(place), comparable(usdz.file_on_disk(place))])
    return {place for place in places if comparable(place) in open_places}
