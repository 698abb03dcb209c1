"""Shapes: what the `unreal` module has in each version of the engine, and with plugins off."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fake_unreal import api
from fake_unreal.api import common, editor, play
from fake_unreal.api.common.actors import MapBuildDataRegistry
from fake_unreal.api.common.objects import ObjectRedirector
from fake_unreal.api.editor.usd_stage import stage_properties
from fake_unreal.core.base import class_paths, missing_names
from fake_unreal.core.base.launch import Launch

VERSIONS = ("5.4", "5.5", "5.6", "5.8")
# The engine's plugins that can be switched off, each with what its names start with.
_PREFIXES = {"USDImporter": "Usd", "LevelStreamingPersistence": "LevelStreamingPersist"}
PLUGINS = tuple(_PREFIXES)
# Every name that the module has in any shape.
ALL_NAMES = {name: getattr(api, name) for name in sorted([*common.__all__, *editor.__all__, *play.__all__])}


@dataclass(frozen=True)
class VersionedMember:
    """A method or a property that a class has in only some versions."""

    owner: type
    name: str
    member: Any
    versions: tuple[str, ...]


# Collected before any shape has taken one away.
VERSIONED_MEMBERS = [
    VersionedMember(face, name, vars(face)[name], versions)
    for face in ALL_NAMES.values()
    if isinstance(face, type)
    for name, versions in vars(face).get("_only_in", {}).items()
]


@dataclass(frozen=True)
class Shape:
    """What one run of the editor has."""

    # What Python sees in the module.
    names: dict[str, Any]
    # The Python type of each of the engine's classes, by class path. Python need not have a name for it.
    classes: dict[str, type]


def nearest_version(version: str) -> str:
    """Return the shape that is nearest to a version of the engine. Of two that are as near, it is the earlier one."""
    major, minor = version_numbers(version)

    def distance(shape: str) -> int:
        shape_major, shape_minor = version_numbers(shape)
        return abs((shape_major - major) * 100 + shape_minor - minor)

    return min(VERSIONS, key=distance)


def version_numbers(version: str) -> tuple[int, int]:
    """Return the major and the minor number of a version such as "5.5" or "5.5.4"."""
    match = re.fullmatch(r"(\d+)\.(\d+)(\.\d+)?", version)
    if not match:
        raise ValueError(f"{version!r} is not a version of the engine. Write it like '5.5'.")
    return int(match[1]), int(match[2])


def apply_shape(launch: Launch) -> Shape:
    """Give the classes of `api` the members of a version, and return the shape. The process has one at a time."""
    _set_members(launch.version)
    names = dict(ALL_NAMES)
    if launch.version == "5.4":
        names["UsdAssetCache"] = names.pop("UsdAssetCache2")
    if launch.version in ("5.4", "5.5"):
        del names["collect_garbage"]
    for plugin, prefix in _PREFIXES.items():
        if plugin not in launch.plugins:
            names = _without(names, prefix)
    classes = _classes_by_path(names.values())
    # Earlier versions have the persistence manager too, but only for C++ and the console.
    if launch.version != "5.8":
        names = _without(names, _PREFIXES["LevelStreamingPersistence"])
    missing_names.left_out = _left_out(names, launch)
    return Shape(names, classes)


def _set_members(version: str) -> None:
    for each in VERSIONED_MEMBERS:
        if version in each.versions:
            setattr(each.owner, each.name, each.member)
        elif each.name in vars(each.owner):
            delattr(each.owner, each.name)
    api.UsdStageActor._properties = stage_properties(version)


def _without(names: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {name: value for name, value in names.items() if not name.startswith(prefix)}


def _classes_by_path(values: Iterable[Any]) -> dict[str, type]:
    faces = [value for value in values if isinstance(value, type) and issubclass(value, api.Object)]
    classes: dict[str, type] = {f"/Script/{face._module}.{face.__name__}": face for face in faces}
    classes[class_paths.REDIRECTOR] = ObjectRedirector
    classes[class_paths.BUILT_DATA] = MapBuildDataRegistry
    return classes


def _left_out(names: dict[str, Any], launch: Launch) -> set[str]:
    """Return the names that a real engine of this shape lacks too, so that no error calls them unimplemented."""
    lacking = ALL_NAMES.keys() - names.keys()
    if "USDImporter" not in launch.plugins:
        engine_names = missing_names.engine_names()[missing_names.MODULE]
        lacking.update(name for name in engine_names if name.startswith(_PREFIXES["USDImporter"]))
    members = {f"{each.owner.__name__}.{each.name}" for each in VERSIONED_MEMBERS}
    return members | {f"{missing_names.MODULE}.{name}" for name in lacking}
