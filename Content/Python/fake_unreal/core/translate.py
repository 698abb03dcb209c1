"""From a USD stage to what the engine would generate: a content-hashed recipe per asset."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from typing import Any

from pxr import Ar, Sdf, Usd, UsdGeom, UsdShade

from fake_unreal.core.objects import Obj

PURPOSE_BITS = {"proxy": 1, "render": 2, "guide": 4}


@dataclass(frozen=True)
class Recipe:
    hash: str
    class_path: str
    name: str
    size: int
    needs: tuple[Recipe, ...] = ()

    def fill(self, asset: Obj, needs: list[Obj]) -> None:
        asset.props.update({"#size": self.size, "#content": self.hash})
        asset.refs = needs


def _contents(value: Any) -> bytes:
    if isinstance(value, Sdf.AssetPath):
        return _read(value)
    try:
        return bytes(memoryview(value))
    except (TypeError, BufferError):
        return str(value).encode()


def _read(path: Any) -> bytes:
    """A texture's bytes, all UDIM tiles together; nothing if it is missing."""
    name = path.resolvedPath
    if "<UDIM>" in name:
        tiles = (name.replace("<UDIM>", str(tile)) for tile in range(1001, 1101))
        return b"".join(_read(Sdf.AssetPath(tile, tile)) for tile in tiles if os.path.isfile(tile))
    if os.path.isfile(name):
        with open(name, "rb") as stream:
            return stream.read()
    if Ar.IsPackageRelativePath(name):
        package, inner = Ar.SplitPackageRelativePathOuter(name)
        return inner.encode() + _read(Sdf.AssetPath(package, package))
    return b""


class Translator:
    def __init__(self, stage: Any, options: dict[str, Any], salt: str) -> None:
        self._stage = stage
        self._options = options
        self._salt = salt
        self._materials: dict[str, Recipe] = {}

    def recipes(self) -> dict[str, list[Recipe]]:
        """By prim path. As in the engine, textures hang off the Material prim."""
        found: dict[str, list[Recipe]] = {}
        for prim in self._stage.Traverse(Usd.TraverseInstanceProxies()):
            path = str(prim.GetPath())
            if prim.IsA(UsdShade.Material):
                found[path] = [self._material(prim), *self._material(prim).needs]
            elif prim.IsA(UsdGeom.Mesh) and self._is_loaded(prim):
                found[path] = [self._mesh(prim)]
            elif prim.GetTypeName() == "SkelAnimation":
                found[path] = [self._recipe("AnimSequence", prim.GetName(), self._values(prim), 2000)]
        return found

    def _is_loaded(self, prim: Any) -> bool:
        bit = PURPOSE_BITS.get(UsdGeom.Imageable(prim).ComputePurpose())
        return bit is None or bool(bit & self._options["purposestoload"])

    def _recipe(self, kind: str, name: str, parts: list[bytes], base: int, needs: tuple[Recipe, ...] = ()) -> Recipe:
        data = b"\0".join([self._salt.encode(), kind.encode(), *parts, *(need.hash.encode() for need in needs)])
        size = base + sum(map(len, parts))
        return Recipe(hashlib.sha1(data).hexdigest().upper(), f"/Script/Engine.{kind}", name, size, needs)

    def _values(self, prim: Any, *options: str) -> list[bytes]:
        attributes = [a for a in prim.GetAuthoredAttributes() if not a.GetName().startswith("xformOp")]
        values = [a.GetName().encode() + _contents(a.Get(Usd.TimeCode.EarliestTime())) for a in attributes]
        shared = self._options.get("shareassetsforidenticalprims", self._options.get("reuseidenticalassets"))
        settings = [str(self._options[name]) for name in options] + ([] if shared else [str(prim.GetPath())])
        return values + [text.encode() for text in settings]

    def _mesh(self, prim: Any) -> Recipe:
        parts = self._values(prim, "subdivisionlevel", "nanitetrianglethreshold", "materialpurpose")
        subsets = [child for child in Usd.PrimRange(prim, Usd.TraverseInstanceProxies()) if child.IsA(UsdGeom.Subset)]
        parts += [value for subset in subsets for value in self._values(subset)]
        bound = (UsdShade.MaterialBindingAPI(part).ComputeBoundMaterial()[0] for part in (prim, *subsets))
        materials = tuple(dict.fromkeys(self._material(material.GetPrim()) for material in bound if material))
        return self._recipe("StaticMesh", prim.GetName(), parts, 3000, materials)

    def _material(self, prim: Any) -> Recipe:
        path = str(prim.GetPath())
        if path not in self._materials:
            parts, textures = [], []
            for shader in Usd.PrimRange(prim, Usd.TraverseInstanceProxies()):
                parts += [hashlib.sha1(value).digest() for value in self._values(shader, "rendercontext")]
                for value in (attribute.Get() for attribute in shader.GetAuthoredAttributes()):
                    if isinstance(value, Sdf.AssetPath) and (data := _read(value)):
                        name = os.path.basename(value.path).split(".")[0]
                        textures.append(self._recipe("Texture2D", name, [data], 2000))
            self._materials[path] = self._recipe(
                "MaterialInstanceConstant", prim.GetName(), parts, 6000, tuple(dict.fromkeys(textures))
            )
        return self._materials[path]
