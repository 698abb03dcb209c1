"""Selecting variants in a session layer, and finding the selections that lead on from one."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from pxr import Pcp, Sdf, UsdUtils

from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.stages.selections import ALL, Step, followed_by, steps_of

# In a path such as /Car{body=van}Wheel{size=large}, the names of the sets.
_SET_IN_PATH = re.compile(r"\{([^=}]+)=")


class SetOnPrim(NamedTuple):
    """One variant set on one prim."""

    prim_path: str
    name: str


def _variant_sets(stage: Any) -> dict[SetOnPrim, Any]:
    """Return each set with its prim. Those inside an instance are left out, since they cannot be selected."""
    prims = (prim for prim in stage.TraverseAll() if prim.IsActive() and prim.HasVariantSets())
    return {SetOnPrim(str(prim.GetPath()), name): prim for prim in prims for name in prim.GetVariantSets().GetNames()}


def select(stage: Any, selection: str) -> set[SetOnPrim]:
    """Make a selection in the stage's session layer. Returns the sets that the stage had before its last step."""
    before: set[SetOnPrim] = set()
    for step in steps_of(selection):
        before = set(_variant_sets(stage))
        with Sdf.ChangeBlock():
            for path in step.prims:
                Sdf.CreatePrimInLayer(stage.GetSessionLayer(), path).variantSelections[step.set] = step.variant
    return before


def next_selections(stage: Any, names: Collection[str], selection: str, before: set[SetOnPrim]) -> list[str]:
    """Return the selections that switch one more set than `selection`, which the stage has now.

    `names` are the sets that the user asked for, and `before` is what `select` returned.
    """
    sets = _variant_sets(stage)
    steps = steps_of(selection)
    wanted = _uncovered_by(steps, sets, before) if steps else _named(names, sets)
    selections = []
    for group in _switched_together(wanted, sets):
        name = group[0].name
        paths = [member.prim_path for member in group]
        selected_now = {sets[member].GetVariantSet(name).GetVariantSelection() for member in group}
        for variant in _variant_names(sets[group[0]], name):
            if selected_now != {variant}:
                selections.append(followed_by(selection, Step(name, variant, paths)))
    return selections


def _named(names: Collection[str], sets: dict[SetOnPrim, Any]) -> list[SetOnPrim]:
    """Return the sets that were asked for, and those that are declared inside their variants."""
    if ALL in names:
        return list(sets)
    return [key for key, prim in sets.items() if key.name in names or _enclosing_sets(prim, key.name) & set(names)]


def _uncovered_by(steps: list[Step], sets: dict[SetOnPrim, Any], before: set[SetOnPrim]) -> list[SetOnPrim]:
    """Return the sets that the last step brought into the stage, or that its variant declares anew."""
    switched = {SetOnPrim(path, step.set) for step in steps for path in step.prims}
    last = steps[-1]

    def is_inside_last_step(key: SetOnPrim) -> bool:
        is_below = any(Sdf.Path(key.prim_path).HasPrefix(Sdf.Path(path)) for path in last.prims)
        return is_below and last.set in _enclosing_sets(sets[key], key.name)

    return [key for key in sets if key not in switched and (key not in before or is_inside_last_step(key))]


def _switched_together(wanted: list[SetOnPrim], sets: dict[SetOnPrim, Any]) -> list[list[SetOnPrim]]:
    """Group the sets that have one name and the same variants, unless one lies below another."""
    groups: dict[tuple[str, tuple[str, ...], int], list[SetOnPrim]] = {}
    for key in wanted:
        ancestors = Sdf.Path(key.prim_path).GetPrefixes()
        depth = sum(SetOnPrim(str(ancestor), key.name) in sets for ancestor in ancestors)
        groups.setdefault((key.name, _variant_names(sets[key], key.name), depth), []).append(key)
    return list(groups.values())


def _variant_names(prim: Any, set_name: str) -> tuple[str, ...]:
    return tuple(sorted(prim.GetVariantSet(set_name).GetVariantNames()))


def _enclosing_sets(prim: Any, set_name: str) -> set[str]:
    """Return the names of the sets inside whose variants this set is declared."""
    found: set[str] = set()
    pending: list[tuple[Any, list[str]]] = [(prim.GetPrimIndex().rootNode, [])]
    while pending:
        node, outer_names = pending.pop()
        names = _SET_IN_PATH.findall(str(node.path))
        if node.arcType == Pcp.ArcTypeVariant and str(node.path).endswith("}") and names[-1] == set_name:
            found.update(outer_names, names[:-1])
        pending += [(child, outer_names + names) for child in node.children]
    return found


@contextlib.contextmanager
def offered(stage: Any) -> Iterator[None]:
    """Put a stage in USD's stage cache, from which an actor on that root layer takes it, session layer and all."""
    cache = UsdUtils.StageCache.Get()
    if cache.FindAllMatching(stage.GetRootLayer()):
        raise UcpError("it is open in this editor, so its variants cannot be selected. Close it, and warm again.")
    identity = cache.Insert(stage)
    try:
        yield
    finally:
        cache.Erase(identity)
