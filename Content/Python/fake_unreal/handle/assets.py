"""Controls for assets, the asset registry, USD and source control."""

from __future__ import annotations

import random
from collections.abc import Iterable

from fake_unreal.core.base import hidden
from fake_unreal.core.base.perforce import Perforce
from fake_unreal.core.objects.obj import Obj
from fake_unreal.handle.life import LifeControls


class AssetControls(LifeControls):
    """What a user does to assets, and what has been loaded."""

    @property
    def loads(self) -> int:
        """How many assets were read from disk."""
        return self._session.packages.loads

    @property
    def assets_in_memory(self) -> int:
        """How many packages under `/Game` are loaded."""
        return sum(1 for name in self._session.runtime.objects.packages if name.startswith("/game/"))

    @property
    def stages_opened(self) -> int:
        """How often a stage actor has tried to open a stage."""
        return self._session.usd.stages_opened

    def use_perforce(self, on: bool = True) -> Perforce:
        """Connect to a new and empty Perforce server, and return it. With `on` false, disconnect."""
        perforce = Perforce()
        self._session.packages.files.perforce = perforce if on else None
        return perforce

    def hide_links(self, share: float, seed: int = 0) -> None:
        """Have stage actors leave a random share of their links out, anew at each load, as unread translators may."""
        dice = random.Random(seed)
        self._session.usd.hides_link = lambda prim, obj: dice.random() < share

    def restart_registry_scan(self) -> None:
        """Put the asset registry back to the start of its first scan."""
        self._session.packages.registry.restart_search()

    def _asset(self, path: str) -> Obj:
        asset = self._session.packages.load(path)
        if asset is None:
            raise LookupError(f"There is no asset {path}.")
        return asset

    def edit_asset(self, path: str, save: bool = True) -> None:
        """Change an asset by hand."""
        asset = self._asset(path)
        asset.props[hidden.EDITS] = asset.props.get(hidden.EDITS, 0) + 1
        asset.modify()
        if save:
            self._session.packages.save(asset)

    def create_asset(
        self, path: str, class_name: str = "StaticMesh", uses: Iterable[str] = (), save: bool = True
    ) -> str:
        """Make a user's own asset, which refers to the assets in `uses`, and return its object path."""
        asset = self._session.packages.create(path, f"/Script/Engine.{class_name}")
        asset.refs = [self._asset(used) for used in uses]
        self.edit_asset(path, save)
        return asset.path
