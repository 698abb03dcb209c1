"""From a USD stage to what the engine would generate: a content-hashed recipe per asset."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, field, replace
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
    # A material with a UDIM set switches all of its textures to virtual streaming.
    virtual: bool = False

    def fill(self, asset: Obj, needs: list[Obj]) -> None:
        asset.props.update({"#size": self.size, "#content": self.hash})
        asset.refs = needs
        for texture in needs if self.virtual else ():
            if not texture.props["virtualtexturestreaming"]:
                texture.props["virtualtexturestreaming"] = True
                texture.modify()


@dataclass
class Translation:
    """By prim path: what the actor links to a prim, and what is on its component. The rest hangs off nothing."""

    linked: dict[str, list[Recipe]] = field(default_factory=dict)
    components: dict[str, tuple[Recipe, tuple[Recipe, ...]]] = field(default_factory=dict)


def _contents(value: Any) -> bytes:
    # What a material's hash covers of a texture is its absolute path.
    if isinstance(value, Sdf.AssetPath):
        return value.resolvedPath.encode()
    try:
        return bytes(memoryview(value))
    except (TypeError, BufferError):
        return str(value).encode()


def _anchored(attribute: Any, time: Any = None) -> Any:
    """USD leaves a UDIM template unresolved."""
    value = attribute.Get() if time is None else attribute.Get(time)
    if isinstance(value, Sdf.AssetPath) and "<UDIM>" in value.path and not value.resolvedPath:
        layer = attribute.GetPropertyStack(0)[0].layer
        return Sdf.AssetPath(value.path, os.path.normpath(os.path.join(os.path.dirname(layer.realPath), value.path)))
    return value


def _read(path: Any) -> bytes:
    """A texture's bytes, or those of the first tile of a UDIM set; nothing if it is missing."""
    name = path.resolvedPath
    if "<UDIM>" in name:
        tiles = (name.replace("<UDIM>", str(tile)) for tile in range(1001, 1101))
        return next((_read(Sdf.AssetPath(tile, tile)) for tile in tiles if os.path.isfile(tile)), b"")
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

    def translate(self) -> Translation:
        """As in the engine, textures hang off the Material prim, and from 5.5 an instanced mesh off its prototype."""
        found = Translation()
        for prim in self._stage.Traverse(Usd.TraverseInstanceProxies()):
            path = str(prim.GetPath())
            if prim.IsA(UsdShade.Material):
                material = self._material(prim)
                found.linked[path] = [material, *material.needs]
            elif prim.IsA(UsdGeom.Mesh) and self._is_loaded(prim):
                mesh = self._mesh(prim)
                owner = prim.GetPrimInPrototype() if prim.IsInstanceProxy() and self._salt != "5.4" else prim
                found.linked[str(owner.GetPath())] = [mesh]
                found.components[path] = mesh, mesh.needs
            elif prim.GetTypeName() == "SkelAnimation":
                found.linked[path] = [self._recipe("AnimSequence", prim.GetName(), self._values(prim), 2000)]
        return found

    def _is_loaded(self, prim: Any) -> bool:
        bit = PURPOSE_BITS.get(UsdGeom.Imageable(prim).ComputePurpose())
        return bit is None or bool(bit & self._options["purposestoload"])

    def _recipe(self, kind: str, name: str, parts: list[bytes], base: int, needs: tuple[Recipe, ...] = ()) -> Recipe:
        data = b"\0".join([self._salt.encode(), kind.encode(), *parts])
        size = base + sum(map(len, parts))
        return Recipe(hashlib.sha1(data).hexdigest().upper(), f"/Script/Engine.{kind}", name, size, needs)

    def _values(self, prim: Any, *options: str) -> list[bytes]:
        attributes = [a for a in prim.GetAuthoredAttributes() if not a.GetName().startswith("xformOp")]
        values = [a.GetName().encode() + _contents(_anchored(a, self._options["time"])) for a in attributes]
        shared = self._options.get("shareassetsforidenticalprims", self._options.get("reuseidenticalassets"))
        settings = [str(self._options[name]) for name in options] + ([] if shared else [str(prim.GetPath())])
        return values + [text.encode() for text in settings]

    def _mesh(self, prim: Any) -> Recipe:
        parts = self._values(prim, "subdivisionlevel", "nanitetrianglethreshold", "materialpurpose")
        subsets = [child for child in Usd.PrimRange(prim, Usd.TraverseInstanceProxies()) if child.IsA(UsdGeom.Subset)]
        parts += [value for subset in subsets for value in self._values(subset)]
        bound = (UsdShade.MaterialBindingAPI(part).ComputeBoundMaterial()[0] for part in (prim, *subsets))
        materials = tuple(dict.fromkeys(self._material(material.GetPrim()) for material in bound if material))
        if not materials and UsdGeom.Mesh(prim).GetDisplayColorAttr().HasAuthoredValue():
            materials = (Recipe("!DisplayColor_0_0", "/Script/Engine.MaterialInstanceConstant", "DisplayColor", 6000),)
        # The hash does not cover the materials: a mesh that is reused keeps its first ones.
        return self._recipe("StaticMesh", prim.GetName(), parts, 3000, materials)

    def _material(self, prim: Any) -> Recipe:
        path = str(prim.GetPath())
        if path not in self._materials:
            parts, textures, virtual = [], [], False
            for shader in Usd.PrimRange(prim, Usd.TraverseInstanceProxies()):
                parts += [hashlib.sha1(value).digest() for value in self._values(shader, "rendercontext")]
                for value in map(_anchored, shader.GetAuthoredAttributes()):
                    if isinstance(value, Sdf.AssetPath) and (data := _read(value)):
                        name = os.path.basename(value.path).split(".")[0]
                        textures.append(self._recipe("Texture2D", name, [data], 2000))
                        virtual |= "<UDIM>" in value.path
            made = self._recipe("MaterialInstanceConstant", prim.GetName(), parts, 6000, tuple(dict.fromkeys(textures)))
            self._materials[path] = replace(made, virtual=virtual)
        return self._materials[path]
