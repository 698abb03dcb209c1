"""The asset paths that one layer holds, as it spells them."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from pxr import Sdf

_ASSET_TYPES = (Sdf.ValueTypeNames.Asset, Sdf.ValueTypeNames.AssetArray)


class Use(enum.Enum):
    """What a layer uses a path for. The value is the name of the field in USD."""

    SUBLAYER = "subLayers"
    REFERENCE = "references"
    PAYLOAD = "payload"
    CLIP = "assetPaths"
    CLIP_MANIFEST = "manifestAssetPath"
    CLIP_TEMPLATE = "templateAssetPath"
    VALUE = "value"


ARCS = (Use.REFERENCE, Use.PAYLOAD)
CLIPS = (Use.CLIP, Use.CLIP_MANIFEST, Use.CLIP_TEMPLATE)


class Authored(NamedTuple):
    """One asset path, and where in its layer it stands."""

    use: Use
    path: str
    # The `Sdf.Path` of the prim spec that holds it. A sublayer has none.
    prim_path: Any = None
    # The name of the attribute, or of the clip set.
    name: str = ""


def authored_paths(layer: Any) -> Iterator[Authored]:
    """Yield every asset path in a layer, in all of its variants."""
    for path in _listed(layer.subLayerPaths):
        yield Authored(Use.SUBLAYER, path)
    for prim in _prim_specs(layer):
        fields = prim.ListInfoKeys()
        for use in ARCS:
            if use.value in fields:
                yield from _arcs(prim, use)
        if "clips" in fields:
            yield from _clips(prim)
        for attribute in _listed(prim.attributes):
            if attribute.typeName in _ASSET_TYPES:
                yield from _values(layer, prim, attribute)


def _listed(view: Any) -> list[Any]:
    """Return `list(view)`, several times as quickly. USD ends each iteration by throwing a C++ exception."""
    length = len(view)
    return list(itertools.islice(view, length)) if length else []


def _prim_specs(layer: Any) -> Iterator[Any]:
    pending = _listed(layer.rootPrims)
    while pending:
        prim = pending.pop()
        yield prim
        pending += _listed(prim.nameChildren)
        if prim.variantSets:
            for variant_set in prim.variantSets.values():
                pending += [variant.primSpec for variant in variant_set.variants.values()]


def _arcs(prim: Any, use: Use) -> Iterator[Authored]:
    # Applying the list edits to an empty list leaves what they add, and not what they delete.
    for arc in prim.GetInfo(use.value).ApplyOperations([]) or ():
        yield Authored(use, arc.assetPath, prim.path)


def _clips(prim: Any) -> Iterator[Authored]:
    for set_name, clip_set in prim.GetInfo("clips").items():
        if not isinstance(clip_set, dict):
            continue
        for use in (Use.CLIP, Use.CLIP_MANIFEST):
            for path in _paths_in(clip_set.get(use.value)):
                yield Authored(use, path, prim.path, set_name)
        template = str(clip_set.get(Use.CLIP_TEMPLATE.value, ""))
        if "#" in template:
            yield Authored(Use.CLIP_TEMPLATE, template, prim.path, set_name)


def _values(layer: Any, prim: Any, attribute: Any) -> Iterator[Authored]:
    spec_path = attribute.path
    samples = [layer.QueryTimeSample(spec_path, time) for time in layer.ListTimeSamplesForPath(spec_path)]
    for value in (attribute.default, *samples):
        for path in _paths_in(value):
            yield Authored(Use.VALUE, path, prim.path, attribute.name)


def _paths_in(value: Any) -> list[str]:
    """A value may be one asset path, an array of them, a block, or absent."""
    if isinstance(value, Sdf.AssetPathArray):
        return [item.path for item in value]
    if isinstance(value, Sdf.AssetPath):
        return [value.path]
    return []
