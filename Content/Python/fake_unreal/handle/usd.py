"""Controls for what a stage actor does to stages and to the meshes that it reuses."""

from __future__ import annotations

import os
from typing import Any

from fake_unreal.core.base import hidden
from fake_unreal.handle.assets import AssetControls


class UsdControls(AssetControls):
    """Faults of the USD plugin, and the hand edits that it can undo."""

    def restart(self, **changes: Any) -> None:
        """Quit without saving and start again, optionally with another `version`, `commandlet` or `plugins`."""
        unopenable = self._session.usd.unopenable
        super().restart(**changes)
        self._session.usd.unopenable = unopenable

    def fail_to_open(self, root_layer: str | os.PathLike[str], fails: bool = True) -> None:
        """Have stage actors fail on a root layer that `pxr` reads, even after a restart. `fails=False` ends that."""
        file = os.path.normpath(self.project / root_layer)
        if fails:
            self._session.usd.unopenable.add(file)
        else:
            self._session.usd.unopenable.discard(file)

    def tune_collision(self, mesh: str, save: bool = True) -> None:
        """Set up a static mesh's collision by hand."""
        self._asset(mesh).props[hidden.TUNED_COLLISION] = True
        self.edit_asset(mesh, save)

    def has_tuned_collision(self, mesh: str) -> bool:
        """Return whether a static mesh, as it is in memory, still has the collision that `tune_collision` gave it."""
        return bool(self._asset(mesh).props.get(hidden.TUNED_COLLISION))
