"""From a stage actor's root layer to an open USD stage (USDStageActor.cpp, UnrealUSDWrapper.cpp).

USD is slow to import, and many runs open no stage, so it is imported where it is used.
"""

from __future__ import annotations

import os
from typing import Any

from fake_unreal.core.base.launch import Launch

# A root layer that starts with this is given to USD as it is. It is how a URI, or a layer in memory, is named.
IDENTIFIER_PREFIX = "@identifier:"
# These narrow a path to ASCII on its way to USD. 5.8 does not, and the source of 5.6 was not read.
_ASCII_ONLY_VERSIONS = ("5.4", "5.5")


def identifier_of(root_layer: str, launch: Launch) -> str:
    """Return what the engine asks USD to open.

    Whatever is not an absolute path is taken as relative to the project's folder. So is a bare URI such as
    `ayon://shot/set.usd`, which therefore never reaches a resolver.
    """
    if root_layer.startswith(IDENTIFIER_PREFIX):
        return root_layer.removeprefix(IDENTIFIER_PREFIX)
    return os.path.normpath(launch.root / root_layer)


def find_or_open_layer(identifier: str, launch: Launch) -> Any:
    """Return a root layer, or None if there is none. One that does not parse raises `Tf.ErrorException`."""
    from pxr import Sdf

    if launch.version in _ASCII_ONLY_VERSIONS and not identifier.isascii():
        return None
    # What is not a file is only looked for among the layers that are open already.
    if launch.version == "5.4" and not os.path.isfile(identifier):
        return Sdf.Layer.Find(identifier)
    return Sdf.Layer.FindOrOpen(identifier)


def shared_stage(root_layer: Any, loads_payloads: bool) -> Any:
    """Open a stage through USD's global cache. One that is already open is used as it is."""
    from pxr import Usd, UsdUtils

    if stage := UsdUtils.StageCache.Get().FindOneMatching(root_layer):
        return stage
    stage = Usd.Stage.Open(root_layer, Usd.Stage.LoadAll if loads_payloads else Usd.Stage.LoadNone)
    # The engine also composes this layer if it lies beside the root layer (USDLayerUtils.cpp).
    stem, extension = os.path.splitext(root_layer.realPath)
    state_layer = f"{stem}-UE-persistent-state{extension}"
    if os.path.isfile(state_layer):
        stage.GetSessionLayer().subLayerPaths.append(state_layer)
    UsdUtils.StageCache.Get().Insert(stage)
    return stage
