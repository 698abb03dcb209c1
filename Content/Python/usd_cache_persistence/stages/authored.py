"""The asset paths that one layer holds, as it spells them."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from typing import Any, NamedTuple

from pxr import Sdf

_ASSETS = (Sdf.ValueTypeNames.Asset, Sdf.ValueTypeNames.AssetArray)


class Use(enum.Enum):
    SUBLAYER = "subLayers"
    REFERENCE = "references"
    PAYLOAD = "payload"
    CLIP = "clip"
    CLIP_TEMPLATE = "clip template"
    VALUE = "value"


class Authored(NamedTuple):
    use: Use
    path: str
    # The prim spec that holds it, and the attribute. A sublayer has neither.
    prim: Any = None
    attribute: str = ""


def added(arcs: Any) -> list[Any]:
    return arcs.ApplyOperations([]) or []


def authored(layer: Any) -> Iterator[Authored]:
    yield from (Authored(Use.SUBLAYER, path) for path in layer.subLayerPaths)
    prims = list(layer.rootPrims)
    while prims:
        prim = prims.pop()
        prims += prim.nameChildren
        keys = prim.ListInfoKeys()
        if prim.variantSets:
            prims += [variant.primSpec for choice in prim.variantSets.values() for variant in choice.variants.values()]
        for use in (Use.REFERENCE, Use.PAYLOAD):
            if use.value in keys:
                yield from (Authored(use, arc.assetPath, prim) for arc in added(prim.GetInfo(use.value)))
        for clips in prim.GetInfo("clips").values() if "clips" in keys else ():
            files = (*clips.get("assetPaths", ()), clips.get("manifestAssetPath"))
            yield from (Authored(Use.CLIP, file.path, prim) for file in files if isinstance(file, Sdf.AssetPath))
            if "#" in str(clips.get("templateAssetPath", "")):
                yield Authored(Use.CLIP_TEMPLATE, str(clips["templateAssetPath"]), prim)
        for attribute in prim.attributes:
            if attribute.typeName in _ASSETS:
                times = layer.ListTimeSamplesForPath(attribute.path)
                for value in (attribute.default, *(layer.QueryTimeSample(attribute.path, time) for time in times)):
                    for each in value if isinstance(value, Sdf.AssetPathArray) else [value]:
                        if isinstance(each, Sdf.AssetPath):
                            yield Authored(Use.VALUE, each.path, prim, attribute.name)
