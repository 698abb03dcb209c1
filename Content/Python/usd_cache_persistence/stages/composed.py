"""Questions for the composed stage, which alone knows what of its layers counts."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pxr import Sdf, Usd, UsdUtils

from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.stages import variants
from usd_cache_persistence.stages.authored import Authored, Use
from usd_cache_persistence.stages.patterns import state_layer

_EVERY_PRIM = Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)


def require_not_altered(file: Path, load_payloads: bool) -> None:
    """An actor gets the stage that is already open on a root layer, with all that the user has done to it."""
    root, state = Sdf.Layer.Find(str(file)), Sdf.Layer.Find(state_layer(str(file)))
    for stage in UsdUtils.StageCache.Get().FindAllMatching(root) if root else ():
        own = stage.GetLayerStack(includeSessionLayers=False)
        session = [layer for layer in stage.GetLayerStack() if layer not in own and (layer != state or layer.dirty)]
        changes = {
            "variants or other edits in its session layer": any(layer.rootPrims for layer in session),
            "muted layers": stage.GetMutedLayers(),
            "other payloads loaded": set(stage.GetLoadSet()) != set(stage.FindLoadable() if load_payloads else ()),
        }
        if found := [change for change, made in changes.items() if made]:
            raise UcpError(f"it is open in this editor with {' and '.join(found)}. Close it, and warm again.")


class Composed:
    def __init__(self, root: Any, state: Any, load_payloads: bool, selection: str = "") -> None:
        session = Sdf.Layer.CreateAnonymous()
        if state:
            session.subLayerPaths.append(state.identifier)
        self._load_payloads = load_payloads
        self.stage = Usd.Stage.Open(root, session, Usd.Stage.LoadAll if load_payloads else Usd.Stage.LoadNone)
        self.sets_before = variants.select(self.stage, selection)
        self.prims = list(self.stage.Traverse(_EVERY_PRIM))

    @cached_property
    def _stronger(self) -> dict[tuple[str, Any], list[list[Any]]]:
        """For each prim spec that counts, the specs above it, at each place where it does."""
        found: dict[tuple[str, Any], list[list[Any]]] = {}
        for prim in self.prims:
            stack = prim.GetPrimStack() if prim.IsActive() else []
            for rank, spec in enumerate(stack):
                found.setdefault((spec.layer.identifier, spec.path), []).append(stack[:rank])
        return found

    def selects(self, layer: Any, item: Authored) -> bool:
        """False for what only another variant, an unloaded payload or an unreferenced prim has."""
        if item.prim is None:
            return layer in self.stage.GetUsedLayers()
        if item.use is Use.PAYLOAD and not self._load_payloads:
            return False
        return (layer.identifier, item.prim.path) in self._stronger

    def overrides(self, layer: Any, item: Authored) -> bool:
        """Whether a stronger layer deletes the arc or replaces the value, wherever it is used."""
        places = self._stronger.get((layer.identifier, item.prim.path), []) if item.prim is not None else []
        return bool(places) and all(any(_overrides(spec, layer, item) for spec in above) for above in places)

    def material_images(self) -> Iterator[tuple[str, Any]]:
        """Each Material prim's path, with each asset-valued attribute of its network."""
        for material in (prim for prim in self.prims if prim.GetTypeName() == "Material"):
            pending, seen = list(Usd.PrimRange(material, _EVERY_PRIM)), set()
            while pending:
                prim = pending.pop()
                for attribute in prim.GetAuthoredAttributes() if prim and prim.GetPath() not in seen else ():
                    seen.add(prim.GetPath())
                    pending += [self.stage.GetPrimAtPath(path.GetPrimPath()) for path in attribute.GetConnections()]
                    if attribute.GetTypeName() == Sdf.ValueTypeNames.Asset:
                        yield str(material.GetPath()), attribute


def _overrides(spec: Any, layer: Any, item: Authored) -> bool:
    if item.use is Use.VALUE:
        return item.attribute in spec.attributes and spec.attributes[item.attribute].HasDefaultValue()
    if item.use not in (Use.REFERENCE, Use.PAYLOAD) or spec.path != item.prim.path or not spec.HasInfo(item.use.value):
        return False
    arcs, anchored = spec.GetInfo(item.use.value), Sdf.ComputeAssetPathRelativeToLayer
    deleted = (anchored(spec.layer, arc.assetPath) for arc in arcs.deletedItems if arc.assetPath)
    return arcs.isExplicit or anchored(layer, item.path) in deleted
