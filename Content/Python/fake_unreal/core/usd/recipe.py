"""What a stage asks a cache for, and what either cache offers a stage."""

from __future__ import annotations

import abc
from dataclasses import dataclass

from fake_unreal.core.base import hidden
from fake_unreal.core.objects import asset_settings
from fake_unreal.core.objects.obj import Obj, State


@dataclass(frozen=True)
class Recipe:
    """An asset that a stage needs: its hash, and what to make if the cache does not have it."""

    hash: str
    class_path: str
    name: str
    size: int
    # A mesh's materials, or a material's textures.
    needs: tuple[Recipe, ...] = ()
    # A material with a UDIM set switches all of its textures to virtual streaming, even those that are saved.
    needs_virtual_textures: bool = False

    def fill(self, asset: Obj, needs: list[Obj]) -> None:
        """Give a new asset its content. `needs` are the assets of this recipe's `needs`."""
        asset.props[hidden.SIZE] = self.size
        asset.props[hidden.CONTENT] = self.hash
        asset_settings.set_used_assets(asset, needs)
        if not self.needs_virtual_textures:
            return
        for texture in needs:
            if not texture.props["virtualtexturestreaming"]:
                texture.props["virtualtexturestreaming"] = True
                texture.modify()


class AssetCache(State, abc.ABC):
    """What a stage actor asks of either cache."""

    def before_stage(self) -> None:
        """Prepare for a stage that is about to be translated."""

    @abc.abstractmethod
    def has(self, hash: str) -> bool:
        """Return whether the cache can serve that hash."""

    @abc.abstractmethod
    def provide(self, recipe: Recipe, needs: list[Obj], actor: Obj) -> Obj | None:
        """Return the asset for a recipe, made now if it is not cached, with the actor as a referencer."""

    def after_stage(self) -> None:
        """Settle after a stage has been translated."""

    @abc.abstractmethod
    def stage_closed(self, actor: Obj) -> None:
        """Drop an actor as a referencer."""
