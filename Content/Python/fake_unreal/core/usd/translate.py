"""From a USD stage to what the engine would generate: a recipe for each asset.

The hashes are the headless engine's own, but each covers what the engine's hash covers. Stored projects depend on
them, so the bytes that go into one must not change. USD is slow to import, so import this module only when a stage is
translated.
"""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, field, replace
from typing import Any

from pxr import Ar, Sdf, Usd, UsdGeom, UsdShade

from fake_unreal.core.base import class_paths
from fake_unreal.core.usd.recipe import Recipe

# The bits of `purposes_to_load`. A prim with the default purpose is always loaded.
_PURPOSE_BITS = {"proxy": 1, "render": 2, "guide": 4}
_UDIM = "<UDIM>"
_UDIM_TILES = range(1001, 1101)
# The size in bytes of an asset that has no content.
_EMPTY_SIZES = {"StaticMesh": 3000, "MaterialInstanceConstant": 6000, "Texture2D": 2000, "AnimSequence": 2000}
# The material of a mesh that has a displayColor and no binding.
_DISPLAY_COLOR = Recipe("!DisplayColor_0_0", class_paths.MATERIAL_INSTANCE, "DisplayColor", 6000)


@dataclass
class Translation:
    """The assets of a stage, by prim path. Those that appear only as another's `needs` are linked to no prim."""

    # What the actor links to each prim. The first is the prim's own asset, and a material's textures follow it.
    linked: dict[str, list[Recipe]] = field(default_factory=dict)
    # The mesh on each prim's component. The component's materials are that recipe's `needs`.
    component_meshes: dict[str, Recipe] = field(default_factory=dict)


def _contents(value: Any) -> bytes:
    """Return what a hash covers of an attribute's value."""
    # Of a texture, a material's hash covers the absolute path and not the bytes (USDShadeConversion.cpp).
    if isinstance(value, Sdf.AssetPath):
        return value.resolvedPath.encode()
    try:
        return bytes(memoryview(value))
    except (TypeError, BufferError):
        return str(value).encode()


def _value_of(attribute: Any, time: float | None = None) -> Any:
    """Return an attribute's value. USD leaves a UDIM template unresolved, so it is anchored to its layer here."""
    value = attribute.Get() if time is None else attribute.Get(time)
    if isinstance(value, Sdf.AssetPath) and _UDIM in value.path and not value.resolvedPath:
        layer_folder = os.path.dirname(attribute.GetPropertyStack(0)[0].layer.realPath)
        return Sdf.AssetPath(value.path, os.path.normpath(os.path.join(layer_folder, value.path)))
    return value


def _texture_bytes(resolved_path: str) -> bytes:
    """Return what a texture's hash covers: its file, or the first tile of a UDIM set. A missing one has nothing."""
    if _UDIM in resolved_path:
        tiles = (resolved_path.replace(_UDIM, str(tile)) for tile in _UDIM_TILES)
        first_tile = next(filter(os.path.isfile, tiles), None)
        return _texture_bytes(first_tile) if first_tile else b""
    if os.path.isfile(resolved_path):
        with open(resolved_path, "rb") as stream:
            return stream.read()
    if Ar.IsPackageRelativePath(resolved_path):
        archive, path_inside = Ar.SplitPackageRelativePathOuter(resolved_path)
        return path_inside.encode() + _texture_bytes(archive)
    return b""


def _subtree(prim: Any) -> Any:
    return Usd.PrimRange(prim, Usd.TraverseInstanceProxies())


class Translator:
    """Translates one stage. `options` are a stage actor's `props`, and `version` is the engine's."""

    def __init__(self, stage: Any, options: dict[str, Any], version: str) -> None:
        self._stage = stage
        self._options = options
        self._version = version
        self._materials: dict[str, Recipe] = {}

    def translate(self) -> Translation:
        """Return a recipe for each mesh, material, texture and skeletal animation. Nothing is collapsed."""
        translation = Translation()
        for prim in self._stage.Traverse(Usd.TraverseInstanceProxies()):
            path = str(prim.GetPath())
            if prim.IsA(UsdShade.Material):
                material = self._material(prim)
                translation.linked[path] = [material, *material.needs]
            elif prim.IsA(UsdGeom.Mesh) and self._has_loaded_purpose(prim):
                mesh = self._mesh(prim)
                translation.linked[self._link_of_mesh(prim)] = [mesh]
                translation.component_meshes[path] = mesh
            elif prim.GetTypeName() == "SkelAnimation":
                translation.linked[path] = [self._recipe("AnimSequence", prim.GetName(), self._hashed_values(prim))]
        return translation

    def _has_loaded_purpose(self, prim: Any) -> bool:
        bit = _PURPOSE_BITS.get(UsdGeom.Imageable(prim).ComputePurpose())
        return bit is None or bool(bit & self._options["purposestoload"])

    def _link_of_mesh(self, prim: Any) -> str:
        """From 5.5 an instanced mesh is linked only to its prototype (USDGeomMeshTranslator.cpp)."""
        if prim.IsInstanceProxy() and self._version != "5.4":
            return str(prim.GetPrimInPrototype().GetPath())
        return str(prim.GetPath())

    def _recipe(self, class_name: str, name: str, parts: list[bytes], needs: tuple[Recipe, ...] = ()) -> Recipe:
        # The version is hashed too, since the engine's hashes may change with it.
        hashed = b"\0".join([self._version.encode(), class_name.encode(), *parts])
        size = _EMPTY_SIZES[class_name] + sum(map(len, parts))
        return Recipe(hashlib.sha1(hashed).hexdigest().upper(), f"/Script/Engine.{class_name}", name, size, needs)

    def _hashed_values(self, prim: Any, *option_keys: str) -> list[bytes]:
        """Return what a hash covers of a prim: its attributes but for its transform, and those options."""
        parts = []
        for attribute in prim.GetAuthoredAttributes():
            name = attribute.GetName()
            if not name.startswith("xformOp"):
                parts.append(name.encode() + _contents(_value_of(attribute, self._options["time"])))
        parts += [str(self._options[option]).encode() for option in option_keys]
        # The option was renamed in 5.5.
        is_shared = self._options.get("shareassetsforidenticalprims", self._options.get("reuseidenticalassets"))
        if not is_shared:
            parts.append(str(prim.GetPath()).encode())
        return parts

    def _mesh(self, prim: Any) -> Recipe:
        """A mesh's hash does not cover its materials, so a mesh that is reused keeps its first ones."""
        subsets = [child for child in _subtree(prim) if child.IsA(UsdGeom.Subset)]
        parts = self._hashed_values(prim, "subdivisionlevel", "nanitetrianglethreshold", "materialpurpose")
        for subset in subsets:
            parts += self._hashed_values(subset)
        materials = self._bound_materials([prim, *subsets])
        if not materials and UsdGeom.Mesh(prim).GetDisplayColorAttr().HasAuthoredValue():
            materials = (_DISPLAY_COLOR,)
        return self._recipe("StaticMesh", prim.GetName(), parts, materials)

    def _bound_materials(self, prims: list[Any]) -> tuple[Recipe, ...]:
        bound = (UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0] for prim in prims)
        return tuple(dict.fromkeys(self._material(material.GetPrim()) for material in bound if material))

    def _material(self, prim: Any) -> Recipe:
        path = str(prim.GetPath())
        if path not in self._materials:
            self._materials[path] = self._translate_material(prim)
        return self._materials[path]

    def _translate_material(self, prim: Any) -> Recipe:
        parts = []
        textures = []
        has_udim_set = False
        for shader in _subtree(prim):
            parts += [hashlib.sha1(value).digest() for value in self._hashed_values(shader, "rendercontext")]
            for value in map(_value_of, shader.GetAuthoredAttributes()):
                if isinstance(value, Sdf.AssetPath) and (data := _texture_bytes(value.resolvedPath)):
                    name = os.path.basename(value.path).partition(".")[0]
                    textures.append(self._recipe("Texture2D", name, [data]))
                    has_udim_set = has_udim_set or _UDIM in value.path
        material = self._recipe("MaterialInstanceConstant", prim.GetName(), parts, tuple(dict.fromkeys(textures)))
        return replace(material, needs_virtual_textures=has_udim_set)
