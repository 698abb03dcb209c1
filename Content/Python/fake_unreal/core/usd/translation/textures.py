"""Textures, from the images that materials and dome lights name (USDShadeConversion.cpp)."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from pxr import Ar, Sdf

from fake_unreal.core.base import hidden
from fake_unreal.core.usd.plan import Options
from fake_unreal.core.usd.recipe import Recipe
from fake_unreal.core.usd.translation import hashes
from fake_unreal.values.assets import TextureCompressionSettings, TextureGroup

UDIM = "<UDIM>"
_UDIM_TILES = range(1001, 1101)
# The size in bytes of a texture, before its image.
_TEXTURE_SIZE = 2000


@dataclass(frozen=True)
class Sampling:
    """How a material reads an image. One image that is read in two ways gives two textures."""

    group: TextureGroup = TextureGroup.TEXTUREGROUP_WORLD
    srgb: bool = True
    wrapping: tuple[str, str] = ("repeat", "repeat")


def resolved_path(attribute: Any) -> str:
    """Return the absolute path of an attribute's image. USD leaves a UDIM template unresolved, so it is anchored."""
    value = attribute.Get()
    if not isinstance(value, Sdf.AssetPath):
        return ""
    if UDIM in value.path and not value.resolvedPath:
        layer_folder = os.path.dirname(attribute.GetPropertyStack(0)[0].layer.realPath)
        return os.path.normpath(os.path.join(layer_folder, value.path))
    return value.resolvedPath


def _first_tile(path: str) -> str:
    """Return the file that stands for a UDIM set. Any other path is returned as it is."""
    if UDIM not in path:
        return path
    tiles = (path.replace(UDIM, str(tile)) for tile in _UDIM_TILES)
    return next(filter(os.path.isfile, tiles), "")


def _image_bytes(path: str) -> bytes:
    """Return an image, which may lie inside a .usdz. One that is missing has no bytes."""
    if os.path.isfile(path):
        with open(path, "rb") as stream:
            return stream.read()
    if Ar.IsPackageRelativePath(path):
        archive, path_inside = Ar.SplitPackageRelativePathOuter(path)
        return path_inside.encode() + _image_bytes(archive)
    return b""


def texture(prim: Any, options: Options, path: str, sampling: Sampling, class_name: str = "Texture2D") -> Recipe | None:
    """Return the recipe for an image that a prim names, or None if the image is missing or empty."""
    file = _first_tile(path)
    image = _image_bytes(file)
    if not image:
        return None
    compression = TextureCompressionSettings.TC_DEFAULT
    if sampling.group is TextureGroup.TEXTUREGROUP_WORLD_NORMAL_MAP:
        compression = TextureCompressionSettings.TC_NORMALMAP
    settings = f"{class_name} {sampling.srgb} {compression.name} {sampling.wrapping}"
    props = {
        hidden.SOURCE_FILE: file.replace("\\", "/"),
        "srgb": sampling.srgb,
        "compressionsettings": compression,
        "lodgroup": sampling.group,
        "virtualtexturestreaming": UDIM in path,
    }
    # Inside a package the path ends in `.usdz[0/wood.png]`.
    name = os.path.splitext(os.path.basename(file.rpartition(".usdz[")[2]))[0]
    hash = hashes.of_image(prim, options, [image, settings.encode()])
    return Recipe(hash, f"/Script/Engine.{class_name}", name, _TEXTURE_SIZE + len(image), props)


def dome_texture(light: Any, options: Options) -> Recipe | None:
    """Return the recipe for a dome light's image (USDLuxLightTranslator.cpp)."""
    path = resolved_path(light.GetAttribute("inputs:texture:file"))
    return texture(light, options, path, Sampling(TextureGroup.TEXTUREGROUP_SKYBOX), "TextureCube")
