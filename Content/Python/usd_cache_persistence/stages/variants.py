"""Selecting variants in a session layer, and finding the selections that lead on from one."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator
from typing import Any

from pxr import Pcp, Sdf, UsdUtils

from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.stages.selections import ALL, Step, followed_by, steps_of

# A prim's path, and the name of a set on it.
Key = tuple[str, str]


def _sets(stage: Any) -> dict[Key, Any]:
    """Nothing inside an instance can be selected from outside it."""
    prims = (prim for prim in stage.TraverseAll() if prim.IsActive() and prim.HasVariantSets())
    return {(str(prim.GetPath()), name): prim for prim in prims for name in prim.GetVariantSets().GetNames()}


def select(stage: Any, selection: str) -> set[Key]:
    """Returns the sets that were there before the last step."""
    before: set[Key] = set()
    for step in steps_of(selection):
        before = set(_sets(stage))
        with Sdf.ChangeBlock():
            for path in step.prims:
                Sdf.CreatePrimInLayer(stage.GetSessionLayer(), path).variantSelections[step.set] = step.variant
    return before


def _around(prim: Any, name: str) -> set[str]:
    """The sets inside whose variants this one is declared."""
    found: set[str] = set()
    pending: list[tuple[Any, list[str]]] = [(prim.GetPrimIndex().rootNode, [])]
    while pending:
        node, outer = pending.pop()
        names = re.findall(r"\{([^=}]+)=", str(node.path))
        if node.arcType == Pcp.ArcTypeVariant and str(node.path).endswith("}") and names[-1] == name:
            found.update(outer, names[:-1])
        pending += [(child, outer + names) for child in node.children]
    return found


def further(stage: Any, names: Collection[str], selection: str, before: set[Key]) -> list[str]:
    """One set at a time. Sets with one name and the same variants are switched together, unless one is in another."""
    steps, sets = steps_of(selection), _sets(stage)
    taken = {(path, step.set) for step in steps for path in step.prims}

    def is_wanted(key: Key) -> bool:
        if not steps:
            return ALL in names or key[1] in names or not _around(sets[key], key[1]).isdisjoint(names)
        below = any(Sdf.Path(key[0]).HasPrefix(Sdf.Path(path)) for path in steps[-1].prims)
        return key not in taken and (key not in before or (below and steps[-1].set in _around(sets[key], key[1])))

    groups: dict[tuple[str, tuple[str, ...], int], list[str]] = {}
    for path, name in filter(is_wanted, sets):
        depth = sum((str(above), name) in sets for above in Sdf.Path(path).GetPrefixes())
        variants = tuple(sorted(sets[path, name].GetVariantSet(name).GetVariantNames()))
        groups.setdefault((name, variants, depth), []).append(path)
    return [
        followed_by(selection, Step(name, variant, paths))
        for (name, variants, _), paths in groups.items()
        for variant in variants
        if any(sets[path, name].GetVariantSet(name).GetVariantSelection() != variant for path in paths)
    ]


@contextlib.contextmanager
def offered(stage: Any) -> Iterator[None]:
    """An actor takes the stage that the stage cache has for its root layer, session layer and all."""
    cache = UsdUtils.StageCache.Get()
    if cache.FindAllMatching(stage.GetRootLayer()):
        raise UcpError("it is open in this editor, so its variants cannot be selected. Close it, and warm again.")
    identity = cache.Insert(stage)
    try:
        yield
    finally:
        cache.Erase(identity)
