"""What a stage asks a cache for, and what either cache offers a stage."""

from __future__ import annotations

import abc
import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Callable, Optional

from fake_unreal.core.base import hidden
from fake_unreal.core.objects import asset_settings
from fake_unreal.core.objects.obj import Obj, State
from fake_unreal.values import copy_of

# The assets that a new asset refers to. None stands for one that could not be had.
Needs = list[Optional[Obj]]


@dataclass(frozen=True)
class Recipe:
    """An asset that a stage needs: its hash, and what to make if the cache does not have it."""

    hash: str
    class_path: str
    name: str
    size: int
    # The values that a new asset gets, by their keys in `Obj.props`.
    props: Mapping[str, Any] = field(default_factory=dict)

    def fill(self, asset: Obj, needs: Needs) -> None:
        """Give a new asset its content."""
        asset.props[hidden.SIZE] = self.size
        asset.props[hidden.CONTENT] = self.hash
        for name, value in self.props.items():
            asset.props[name] = copy_of(value)
        self._refer_to(asset, needs)

    def _refer_to(self, asset: Obj, needs: Needs) -> None:
        asset.refs = [need for need in needs if need]


@dataclass(frozen=True)
class MaterialRecipe(Recipe):
    """A material instance. Its needs are its parent, and then the asset for each of its `textures`."""

    # The object path of its parent, unless that is generated too.
    parent: str = ""
    # Numbers, colours and textures that exist, by the name of their parameter.
    parameters: Mapping[str, Any] = field(default_factory=dict)
    # None stands for an image that is missing.
    textures: Mapping[str, Recipe | None] = field(default_factory=dict)
    # The primvar with which each texture is sampled, by the name of its channel.
    primvars: Mapping[str, str] = field(default_factory=dict)

    @property
    def uv_sets(self) -> list[str]:
        """The primvar that the material expects in each UV set."""
        return sorted(set(self.primvars.values()))

    def _refer_to(self, asset: Obj, needs: Needs) -> None:
        parent, *textures = needs
        asset.props["parent"] = parent
        for name, value in (*self.parameters.items(), *zip(self.textures, textures)):
            asset_settings.set_parameter(asset, name, value)
        _make_all_virtual_if_one_is([texture for texture in textures if texture])


def _make_all_virtual_if_one_is(textures: list[Obj]) -> None:
    """A material with a UDIM set switches all of its textures to virtual streaming, even those that are saved."""
    others = [texture for texture in textures if not texture.props["virtualtexturestreaming"]]
    if len(others) < len(textures):
        for texture in others:
            texture.props["virtualtexturestreaming"] = True
            texture.modify()


@dataclass(frozen=True)
class MaterialXRecipe:
    """One material of a MaterialX document. The engine can only import the whole document."""

    material: MaterialRecipe
    # Every material of the document, this one too.
    document: tuple[MaterialRecipe, ...]
    # What the engine makes of the prim instead, if the import does not give it the material.
    fallback: MaterialRecipe


class SlotKind(enum.Enum):
    """Where the material of a slot comes from."""

    MATERIAL_PRIM = enum.auto()
    PROJECT_MATERIAL = enum.auto()
    DISPLAY_COLOR = enum.auto()
    TRANSLUCENT_DISPLAY_COLOR = enum.auto()


@dataclass(frozen=True)
class Slot:
    """What one material slot of a mesh asks for."""

    kind: SlotKind
    is_two_sided: bool
    # The path of a Material prim, or of a material in the project.
    source: str = ""


@dataclass(frozen=True)
class MeshRecipe(Recipe):
    """A static mesh. Its needs are the material for each of its `slots`, which its hash does not cover."""

    slots: tuple[Slot, ...] = ()
    # The primvar in each UV set.
    uv_sets: tuple[str, ...] = ()
    # What the hashes of its displayColor materials start with.
    hash_prefix: str = ""

    def _refer_to(self, asset: Obj, needs: Needs) -> None:
        asset_settings.set_materials(asset, needs)


@dataclass(frozen=True)
class SkeletalMeshRecipe(MeshRecipe):
    """Its needs are its skeleton, its physics asset, and then its materials."""

    def _refer_to(self, asset: Obj, needs: Needs) -> None:
        skeleton, physics_asset, *materials = needs
        asset.props["skeleton"] = skeleton
        asset.props["physicsasset"] = physics_asset
        asset.refs = [material for material in materials if material]


class AssetCache(State, abc.ABC):
    """What a stage's load asks of a cache."""

    def before_stage(self) -> None:
        """Prepare for a stage that is about to be translated."""

    @abc.abstractmethod
    def provide(self, recipe: Recipe, make_needs: Callable[[], Needs], actor: Obj) -> tuple[Obj, bool]:
        """Return the asset for a recipe, with the actor as a referencer, and whether it had to be made.

        Its needs are made only if it is. So a texture that is repainted never reaches a material that is cached.
        """

    @abc.abstractmethod
    def use(self, asset: Obj, actor: Obj) -> str:
        """Make the actor a referencer of an asset, and return the asset's hash. That is empty if it is not tracked."""

    def blocks_import(self, hash: str) -> bool:
        """Return whether an asset that MaterialX has imported stays outside the cache, because its hash is tracked."""
        return False

    def get(self, hash: str) -> Obj | None:
        """Return the asset of a hash, if the cache can serve it."""
        return None

    def after_stage(self) -> None:
        """Settle after a stage has been translated."""

    def stage_closed(self, actor: Obj) -> None:
        """Drop an actor as a referencer."""
