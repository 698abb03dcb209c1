"""Questions for the composed stage, which alone knows which opinions of its layers count."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pxr import Pcp, Sdf, Usd, UsdUtils

from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.stages import variants
from usd_cache_persistence.stages.arcs import Arcs
from usd_cache_persistence.stages.authored import ARCS, Authored, Use
from usd_cache_persistence.stages.patterns import state_layer

_EVERY_PRIM = Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)
_ASSET_TYPE = Sdf.ValueTypeNames.Asset
_FILE_ERRORS = (Pcp.ErrorInvalidAssetPathBase, Pcp.ErrorInvalidSublayerPath)

# A layer's identifier, and the path of a spec in it.
SpecKey = tuple[str, Any]


class Need(enum.Enum):
    """What an authored path means to the composed stage."""

    NEEDED = enum.auto()
    # Only another variant, an unloaded payload or a prim that nothing refers to has it.
    NOT_SELECTED = enum.auto()
    # A stronger opinion deletes or replaces it wherever it is used.
    REPLACED = enum.auto()


def require_not_altered(file: Path, load_payloads: bool) -> None:
    """Refuse a stage that is open with changes: our actor would get that one, and not what the files say."""
    root = Sdf.Layer.Find(str(file))
    if not root:
        return
    for stage in UsdUtils.StageCache.Get().FindAllMatching(root):
        if changes := _alterations(stage, Sdf.Layer.Find(state_layer(str(file))), load_payloads):
            raise UcpError(f"it is open in this editor with {' and '.join(changes)}. Close it, and warm again.")


def _alterations(stage: Any, state: Any, load_payloads: bool) -> list[str]:
    own_layers = stage.GetLayerStack(includeSessionLayers=False)
    session_layers = [layer for layer in stage.GetLayerStack() if layer not in own_layers]
    expected_payloads = stage.FindLoadable() if load_payloads else ()
    changes = []
    # The state layer is composed into the session by the engine itself, and is a file like any other once saved.
    if any(layer.rootPrims for layer in session_layers if layer != state or layer.dirty):
        changes.append("variants or other edits in its session layer")
    if stage.GetMutedLayers():
        changes.append("muted layers")
    if set(stage.GetLoadSet()) != set(expected_payloads):
        changes.append("other payloads loaded")
    return changes


class Composed:
    """A stage, composed as a stage actor would compose it."""

    def __init__(self, root: Any, state: Any, load_payloads: bool, selection: str = "") -> None:
        session = Sdf.Layer.CreateAnonymous()
        if state:
            session.subLayerPaths.append(state.identifier)
        self._load_payloads = load_payloads
        self._value_sources: dict[str, set[SpecKey]] = {}
        self.stage = Usd.Stage.Open(root, session, Usd.Stage.LoadAll if load_payloads else Usd.Stage.LoadNone)
        self.sets_before_last_step = variants.select(self.stage, selection)
        self.prims = list(self.stage.Traverse(_EVERY_PRIM))

    def errors(self) -> Iterator[str]:
        """Yield USD's composition errors, apart from those about a file that it cannot open."""
        for prim in self.prims:
            errors = prim.GetPrimIndex().localErrors if prim.IsActive() else ()
            yield from (str(error) for error in errors if not isinstance(error, _FILE_ERRORS))

    def need_of(self, layer: Any, item: Authored) -> Need:
        """Say whether the stage needs a path that `layer` holds."""
        if item.use is Use.VALUE and _key_of_holder(layer, item) in self._sources_of(item.name):
            return Need.NEEDED
        if not self.selects(layer, item):
            return Need.NOT_SELECTED
        if item.use is Use.VALUE or self._is_replaced_everywhere(layer, item):
            return Need.REPLACED
        return Need.NEEDED

    def selects(self, layer: Any, item: Authored) -> bool:
        """Whether the spec that holds a path is part of the stage, however weak its opinion is."""
        if item.prim_path is None:
            return layer in self.stage.GetUsedLayers()
        if item.use is Use.PAYLOAD and not self._load_payloads:
            return False
        if item.use in ARCS:
            return self._arcs.is_read(layer, item)
        return _key_of_holder(layer, item) in self._uses_of_specs

    def plays_clip(self, layer: Any, item: Authored, file: str) -> bool:
        """Whether a file that fits a clip template is within the template's range of frames."""
        for prim, _ in self._uses_of_specs.get(_key_of_holder(layer, item), ()):
            for clip in Usd.ClipsAPI(prim).ComputeClipAssetPaths(item.name):
                if os.path.basename(clip.resolvedPath) == os.path.basename(file):
                    return True
        return False

    @cached_property
    def _arcs(self) -> Arcs:
        return Arcs(self.prims)

    @cached_property
    def _uses_of_specs(self) -> dict[SpecKey, list[tuple[Any, list[Any]]]]:
        """For each prim spec, the prims that it contributes to, each with the specs that are stronger there."""
        uses: dict[SpecKey, list[tuple[Any, list[Any]]]] = {}
        for prim in self.prims:
            if prim.IsActive():
                stack = prim.GetPrimStack()
                for rank, spec in enumerate(stack):
                    uses.setdefault(_key(spec), []).append((prim, stack[:rank]))
        return uses

    def _is_replaced_everywhere(self, layer: Any, item: Authored) -> bool:
        if item.prim_path is None:
            return False
        if item.use in ARCS:
            return self._arcs.is_replaced_everywhere(layer, item)
        uses = self._uses_of_specs[_key_of_holder(layer, item)]
        return all(any(_replaces_clips(spec, item) for spec in stronger) for _, stronger in uses)

    def _sources_of(self, attribute_name: str) -> set[SpecKey]:
        """Return the prim specs, in layers and in clips, that give an attribute of this name its value at some time."""
        if attribute_name not in self._value_sources:
            sources = self._value_sources[attribute_name] = set()
            for prim in self.prims:
                if prim.IsActive() and (attribute := prim.GetAttribute(attribute_name)):
                    for time in attribute.GetTimeSamples() or [0.0]:
                        if spec := strongest_opinion(attribute, Usd.TimeCode(time)):
                            sources.add(_key(spec.owner))
        return self._value_sources[attribute_name]

    def material_images(self) -> Iterator[tuple[str, Any]]:
        """Yield each Material prim's path with each asset-valued attribute of its shading network."""
        for prim in self.prims:
            if prim.GetTypeName() == "Material":
                material = str(prim.GetPath())
                for attribute in self._network_attributes(prim):
                    if attribute.GetTypeName() == _ASSET_TYPE:
                        yield material, attribute

    def _network_attributes(self, material: Any) -> Iterator[Any]:
        """A network is what lies below the material, and whatever that is connected to elsewhere."""
        pending = list(Usd.PrimRange(material, _EVERY_PRIM))
        seen = set()
        while pending:
            prim = pending.pop()
            if not prim or (prim_path := prim.GetPath()) in seen:
                continue
            seen.add(prim_path)
            for attribute in prim.GetAuthoredAttributes():
                pending += [self.stage.GetPrimAtPath(path.GetPrimPath()) for path in attribute.GetConnections()]
                yield attribute


def strongest_opinion(attribute: Any, time: Any) -> Any:
    """Return the attribute spec that gives the value at a time, or None. At a real time, samples and clips count."""
    for spec in attribute.GetPropertyStack(time):
        if spec.HasDefaultValue():
            return spec
        if not time.IsDefault() and spec.layer.GetNumTimeSamplesForPath(spec.path):
            return spec
    return None


def _key(prim_spec: Any) -> SpecKey:
    return prim_spec.layer.identifier, prim_spec.path


def _key_of_holder(layer: Any, item: Authored) -> SpecKey:
    """Return the key of the prim spec that holds an asset path."""
    return layer.identifier, item.prim_path


def _replaces_clips(stronger: Any, item: Authored) -> bool:
    """Whether a stronger prim spec does away with the clips that `item` names."""
    return stronger.HasInfo("clips") and item.use.value in stronger.GetInfo("clips").get(item.name, ())
