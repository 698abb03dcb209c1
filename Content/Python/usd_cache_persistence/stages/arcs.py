"""Which references and payloads in a stage's layers USD really follows.

USD works out a prim's arcs separately in each layer stack, which is a layer with its sublayers. A stronger layer of
that stack can delete or replace an arc. A layer that only refers to the stack cannot.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from pxr import Sdf

from usd_cache_persistence.stages.authored import Authored

# Strongest first.
LayerStack = tuple[Any, ...]


class Arcs:
    """The places from which a composed stage takes arcs. Each method is given an arc and the layer that holds it."""

    def __init__(self, prims: Iterable[Any]) -> None:
        # For each path of a prim spec, the layer stacks in which USD reads the arcs at that path.
        self._stacks: dict[Any, set[LayerStack]] = {}
        for prim in filter(_has_arcs, prims):
            self._add_own_places(prim)
            self._add_places_above_targets(prim)

    def _add_own_places(self, prim: Any) -> None:
        for node in _nodes_from(prim.GetPrimIndex().rootNode):
            # USD ignores what a layer says of the inside of an instance.
            if node.CanContributeSpecs():
                self._add(node, [node.path])

    def _add_places_above_targets(self, prim: Any) -> None:
        """A reference to </Set/Chair> also gets whatever the arcs of </Set> bring to that chair."""
        # The usual index leaves out a place that gives the prim no opinion. A broken arc may be why it gives none,
        # so the expanded index is needed.
        index = prim.ComputeExpandedPrimIndex()
        for target in filter(_is_target_of_own_arc, _nodes_from(index.rootNode)):
            for node in _nodes_from(target):
                self._add(node, node.path.GetPrefixes()[:-1])

    def _add(self, node: Any, paths: Iterable[Any]) -> None:
        for path in paths:
            self._stacks.setdefault(path, set()).add(tuple(node.layerStack.layers))

    def is_read(self, layer: Any, arc: Authored) -> bool:
        """Tell whether USD reads the arc, even if a stronger layer then does away with it."""
        return bool(self._stacks_with(layer, arc))

    def is_replaced_everywhere(self, layer: Any, arc: Authored) -> bool:
        """Tell whether a stronger layer deletes or replaces the arc in every layer stack where it is read."""
        return all(_is_replaced_in(stack, layer, arc) for stack in self._stacks_with(layer, arc))

    def _stacks_with(self, layer: Any, arc: Authored) -> list[LayerStack]:
        return [stack for stack in self._stacks.get(arc.prim_path, ()) if layer in stack]


def _has_arcs(prim: Any) -> bool:
    if not prim.IsActive():
        return False
    has_arcs_to_files = prim.HasAuthoredReferences() or prim.HasAuthoredPayloads()
    return has_arcs_to_files or prim.HasAuthoredInherits() or prim.HasAuthoredSpecializes()


def _is_target_of_own_arc(node: Any) -> bool:
    return not node.IsRootNode() and not node.IsDueToAncestor()


def _nodes_from(root: Any) -> Iterator[Any]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += node.children


def _is_replaced_in(stack: LayerStack, layer: Any, arc: Authored) -> bool:
    deleted = []
    for stronger in stack[: stack.index(layer)]:
        edits = _list_edits(stronger, arc)
        if edits is None:
            continue
        if edits.isExplicit:
            return True
        deleted += [_identity(stronger, each) for each in edits.deletedItems if each.assetPath]
    # One prim can have several arcs to the same file.
    added = [each for each in _list_edits(layer, arc).ApplyOperations([]) if each.assetPath == arc.path]
    return all(_identity(layer, each) in deleted for each in added)


def _list_edits(layer: Any, arc: Authored) -> Any:
    """Return what a layer says of the references, or the payloads, of the arc's prim. None if it says nothing."""
    spec = layer.GetPrimAtPath(arc.prim_path)
    return spec.GetInfo(arc.use.value) if spec and spec.HasInfo(arc.use.value) else None


def _identity(layer: Any, reference_or_payload: Any) -> tuple[Any, ...]:
    """Return all that must be equal for a deletion to apply to an arc."""
    file = Sdf.ComputeAssetPathRelativeToLayer(layer, reference_or_payload.assetPath)
    # A reference has custom data, and a payload does not.
    custom_data = getattr(reference_or_payload, "customData", None)
    return file, reference_or_payload.primPath, reference_or_payload.layerOffset, custom_data
