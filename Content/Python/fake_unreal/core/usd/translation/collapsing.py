"""Which subtrees the engine merges into one mesh (USDGeomXformableTranslator.cpp, USDInfoCache.cpp)."""

from __future__ import annotations

from typing import Any

from pxr import Kind, Usd

from fake_unreal.core.usd.plan import Options
from fake_unreal.core.usd.translation import prims
from fake_unreal.core.usd.translation.prims import Role

# The console variable USD.MaxNumVerticesCollapsedMesh.
MAX_VERTICES = 5_000_000
# The bits of `kinds_to_collapse`.
_KIND_BITS = {"model": 1, "component": 2, "group": 4, "assembly": 8, "subcomponent": 16}
_PREFERENCES = {"allow": True, "never": False}


class Collapsing:
    """Answers for the prims of one stage. The limit on vertices is left to whoever has read the meshes."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._can_be_merged: dict[Any, bool] = {}

    def collapses_children(self, prim: Any) -> bool:
        """Return whether a prim would merge all that is under it, unless a prim above it does so first."""
        if prims.role_of(prim) is not Role.XFORM or not self._is_willing(prim, without_kinds=False):
            return False
        return self._subtree_can_be_merged(prim)

    def _subtree_can_be_merged(self, prim: Any) -> bool:
        """The search starts at the prim itself. It does not enter a Scope, whose meshes are merged all the same."""
        path = prim.GetPath()
        if path not in self._can_be_merged:
            children = prim.GetFilteredChildren(prims.WITH_INSTANCES)
            xformables = (child for child in children if prims.role_of(child).is_xformable)
            can_be_merged = self._prim_can_be_merged(prim) and all(map(self._subtree_can_be_merged, xformables))
            self._can_be_merged[path] = can_be_merged
        return self._can_be_merged[path]

    def _prim_can_be_merged(self, prim: Any) -> bool:
        role = prims.role_of(prim)
        if role not in (Role.XFORM, Role.MESH, Role.SHAPE) or prims.has_api(prim, "LiveLinkAPI"):
            return False
        if role is Role.MESH and prims.has_collision(prim):
            return False
        is_animated = any(attribute.GetNumTimeSamples() for attribute in prim.GetAuthoredAttributes())
        return not is_animated and self._is_willing(prim, without_kinds=True)

    def _is_willing(self, prim: Any, without_kinds: bool) -> bool:
        """Return whether a prim's preference, or else its kind, lets it take part. `without_kinds` is the default."""
        if self._options.version != "5.4" and prims.has_api(prim, "CollapsingAPI"):
            preference = prims.value_of(prim, "unreal:collapsing")
            if preference in _PREFERENCES:
                return _PREFERENCES[preference]
        if not self._options.collapses_by_kind:
            return without_kinds
        kind = Usd.ModelAPI(prim).GetKind()
        if kind == "prop":
            return True
        bits = sum(bit for base, bit in _KIND_BITS.items() if kind and Kind.Registry.IsA(kind, base))
        wanted = self._options.kinds_to_collapse
        # A prim with no kind, or with one that USD does not know, goes along unless nothing is to collapse.
        return bool(bits & wanted) if bits else bool(wanted)
