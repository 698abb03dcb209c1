"""Controls for assets, the asset registry, USD and source control."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping
from typing import Any

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.base.perforce import Perforce
from fake_unreal.core.objects import asset_settings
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
        self._session.packages.files.configured_perforce = perforce if on else None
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

    def hold_asset(self, path: str, held: bool = True) -> None:
        """Have native code keep an asset. It is then neither unloaded nor deleted, and deleting it can crash."""
        self._asset(path).is_held_natively = held

    def create_asset(
        self, path: str, class_name: str = "StaticMesh", uses: Iterable[str] = (), save: bool = True
    ) -> str:
        """Make a user's own asset, and return its object path.

        It refers to the assets in `uses` in a way that Python cannot reach, as a pin in a graph does.
        """
        asset = self._session.packages.create(path, f"/Script/Engine.{class_name}")
        asset.refs = [self._asset(used) for used in uses]
        self.edit_asset(path, save)
        return asset.path

    def _save_new(self, asset: Obj) -> str:
        self._session.packages.save(asset)
        return asset.path

    def create_mesh(self, path: str, materials: Iterable[str] = ()) -> str:
        """Save a static mesh with one slot for each material, and return its object path."""
        mesh = self._session.packages.create(path, class_paths.STATIC_MESH)
        asset_settings.set_materials(mesh, map(self._asset, materials))
        return self._save_new(mesh)

    def create_texture(self, path: str, source_file: str = "") -> str:
        """Save a texture, and return its object path."""
        texture = self._session.packages.create(path, "/Script/Engine.Texture2D")
        if source_file:
            asset_settings.set_source_file(texture, source_file)
        return self._save_new(texture)

    def create_material(
        self, path: str, textures: Iterable[str] = (), parameters: Mapping[str, Any] | None = None
    ) -> str:
        """Save a base material with an expression for each texture, and return its object path.

        `parameters` has the defaults of those that it declares: numbers, colours, and bools for static switches.
        """
        material = self._session.packages.create(path, class_paths.MATERIAL)
        for texture in textures:
            expression = self._session.runtime.new("/Script/Engine.MaterialExpressionTextureSample", material)
            expression.props["texture"] = self._asset(texture)
        material.props[hidden.PARAMETERS] = dict(parameters or {})
        return self._save_new(material)

    def create_material_instance(self, path: str, parent: str = "", parameters: Mapping[str, Any] | None = None) -> str:
        """Save a material instance, and return its object path. A text among the `parameters` is a texture's path."""
        instance = self._session.packages.create(path, class_paths.MATERIAL_INSTANCE)
        instance.props["parent"] = self._asset(parent) if parent else None
        for name, value in (parameters or {}).items():
            asset_settings.set_parameter(instance, name, self._asset(value) if isinstance(value, str) else value)
        return self._save_new(instance)
