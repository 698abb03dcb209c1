"""The materials in the USD plugin's own content, which are the parents of those that it generates.

The names are the engine's (USDProjectSettings.h). They have no files here, and their default values are a guess.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.packages import Packages
from fake_unreal.values import LinearColor
from fake_unreal.values.assets import TextureGroup

_PREVIEW_SURFACE = "UsdPreviewSurface"
_TWO_SIDED = "TwoSided"


@dataclass(frozen=True)
class Channel:
    """An input of UsdPreviewSurface, and the parameter that it becomes (USDShadeConversion.cpp)."""

    input: str
    parameter: str
    default: float | LinearColor
    texture_group: TextureGroup = TextureGroup.TEXTUREGROUP_WORLD_SPECULAR


CHANNELS = (
    Channel("diffuseColor", "BaseColor", LinearColor(0.0, 0.0, 0.0, 1.0), TextureGroup.TEXTUREGROUP_WORLD),
    Channel("emissiveColor", "EmissiveColor", LinearColor(0.0, 0.0, 0.0, 1.0), TextureGroup.TEXTUREGROUP_WORLD),
    Channel("metallic", "Metallic", 0.0),
    Channel("roughness", "Roughness", 1.0),
    Channel("opacity", "Opacity", 1.0),
    Channel("normal", "Normal", LinearColor(0.0, 0.0, 1.0, 1.0), TextureGroup.TEXTUREGROUP_WORLD_NORMAL_MAP),
    Channel("ior", "Refraction", 1.5),
    Channel("occlusion", "AmbientOcclusion", 1.0),
)


def _path(version: str, name: str) -> str:
    plugin = "USDImporter" if version == "5.4" else "USDCore"
    return f"/{plugin}/Materials/{name}.{name}"


def _word(is_wanted: bool, word: str) -> str:
    return word if is_wanted else ""


def preview_surface(version: str, translucent: bool = False, two_sided: bool = False, virtual: bool = False) -> str:
    """Return the object path of the parent for a UsdPreviewSurface material."""
    variety = _word(translucent, "Translucent") + _word(two_sided, _TWO_SIDED) + _word(virtual, "VT")
    return _path(version, _PREVIEW_SURFACE + variety)


def display_color(version: str, translucent: bool, two_sided: bool) -> str:
    """Return the object path of the parent for a displayColor material."""
    return _path(version, "DisplayColor" + _word(translucent, "AndOpacity") + _word(two_sided, _TWO_SIDED))


def two_sided_version(version: str, parent: Obj | None) -> str:
    """Return the path of a preview surface parent's two-sided version. It is empty for any other material."""
    for translucent, virtual in itertools.product((False, True), repeat=2):
        if parent and parent.path == preview_surface(version, translucent, virtual=virtual):
            return preview_surface(version, translucent, two_sided=True, virtual=virtual)
    return ""


def _declared_parameters() -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for channel in CHANNELS:
        parameters[channel.parameter] = channel.default
        parameters[f"{channel.parameter}Texture"] = None
        parameters[f"Use{channel.parameter}Texture"] = 0.0
    return parameters


def load_all(packages: Packages) -> None:
    """Put every one of them into memory, where whatever imports one will find it."""
    version = packages.runtime.launch.version
    parameters = _declared_parameters()
    for variety in itertools.product((False, True), repeat=3):
        package = preview_surface(version, *variety).partition(".")[0]
        packages.create(package, class_paths.MATERIAL).props[hidden.PARAMETERS] = parameters
    for variety in itertools.product((False, True), repeat=2):
        packages.create(display_color(version, *variety).partition(".")[0], class_paths.MATERIAL)
