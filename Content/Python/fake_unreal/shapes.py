"""What differs between engine versions, and with plugins off."""

from __future__ import annotations

from typing import Any

from fake_unreal import api
from fake_unreal.api import assets, usd
from fake_unreal.core import lacking
from fake_unreal.core.class_paths import REDIRECTOR
from fake_unreal.core.session import Launch

VERSIONS = ("5.4", "5.6", "5.8")
PLUGINS = ("USDImporter", "LevelStreamingPersistence")

_MEMBERS = {
    (owner, name): (vars(owner)[name], versions)
    for owner, name, versions in (
        (api.UsdStageActor, "set_asset_cache", ("5.4",)),
        (api.UsdStageActor, "set_usd_asset_cache", ("5.6", "5.8")),
        (api.LevelEditorSubsystem, "editor_request_begin_play", ("5.6", "5.8")),
        (api.EditorUtilitySubsystem, "on_begin_pie", ("5.6", "5.8")),
        (api.EditorUtilitySubsystem, "on_end_pie", ("5.6", "5.8")),
    )
}


def shape(launch: Launch) -> tuple[dict[str, Any], dict[str, type]]:
    """The names that Python sees, and the engine's classes by path."""
    old = launch.version == "5.4"
    for (owner, name), (member, versions) in _MEMBERS.items():
        if launch.version in versions:
            setattr(owner, name, member)
        elif name in vars(owner):
            delattr(owner, name)
    api.UsdStageActor._properties = {**usd.STAGE_PROPERTIES, **(usd.BEFORE_5_5 if old else usd.FROM_5_5)}

    names = {name: getattr(api, name) for name in api.__all__}
    if old:
        names["UsdAssetCache"] = names.pop("UsdAssetCache2")
    if "USDImporter" not in launch.plugins:
        names = {name: value for name, value in names.items() if not name.startswith("Usd")}
    if "LevelStreamingPersistence" not in launch.plugins:
        names = {name: value for name, value in names.items() if not name.startswith("LevelStreamingPersist")}
    classes: dict[str, type] = {
        f"/Script/{face._module}.{face.__name__}": face
        for face in names.values()
        if isinstance(face, type) and issubclass(face, api.Object)
    }
    classes[REDIRECTOR] = assets.ObjectRedirector
    if launch.version != "5.8":
        names = {name: value for name, value in names.items() if not name.startswith("LevelStreamingPersist")}
    without = () if "USDImporter" in launch.plugins else lacking.engine_names()[lacking.MODULE]
    absent = {*api.__all__, *(name for name in without if name.startswith("Usd"))} - names.keys()
    lacking.absent = {f"{lacking.MODULE}.{name}" for name in absent}
    lacking.absent.update(f"{owner.__name__}.{name}" for owner, name in _MEMBERS)
    return names, classes
