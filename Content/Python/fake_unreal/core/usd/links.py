"""What a stage actor can tell of its loaded stage: which objects belong to which prims (USDPrimLinkCache.cpp)."""

from __future__ import annotations

from typing import Callable

from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.usd.generation import Generation
from fake_unreal.core.usd.plan import Plan


class Links:
    """The links of one load. Those that `is_hidden` says so of are left out, although their objects stay in use."""

    def __init__(self, generation: Generation, plan: Plan, is_hidden: Callable[[str, Obj], bool]) -> None:
        self._collapsed_into = plan.collapsed_into
        self._assets: dict[str, list[Obj]] = {}
        self._components: dict[str, Obj] = {}
        # The first prim that each asset or component is linked to.
        self._prims: dict[Obj, str] = {}
        self.in_use = list(generation.components.values())
        for prim, assets in generation.links.items():
            self.in_use += assets
            self._assets[prim] = [asset for asset in assets if not is_hidden(prim, asset)]
            for asset in self._assets[prim]:
                self._prims.setdefault(asset, prim)
        for prim, component in generation.components.items():
            if not is_hidden(prim, component):
                self._components[prim] = component
                self._prims[component] = prim

    def assets_of(self, prim: str) -> list[Obj]:
        """Return a prim's assets. One that has none and is collapsed gives those of its root."""
        return self._assets.get(prim) or self._assets.get(self._collapsed_into.get(prim, ""), [])

    def component_of(self, prim: str) -> Obj | None:
        """Return the component of a prim, or of the root that it is collapsed into."""
        return self._components.get(self._collapsed_into.get(prim, prim))

    def prim_of(self, obj: Obj) -> str:
        """Return the first prim of an asset or a component, or an empty text if it has none."""
        return self._prims.get(obj, "")
