"""Foliage components, which take their mesh and materials from their foliage type (InstancedFoliage.cpp)."""

from __future__ import annotations

from fake_unreal.core.base import hidden
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.objects.table import ObjectTable


def follow_type(component: Obj) -> None:
    """Update a component whose foliage type has been edited since it last did. Nothing is marked as unsaved."""
    foliage_type = component.props.get(hidden.FOLIAGE_TYPE)
    if foliage_type is None:
        return
    edits = foliage_type.props.get(hidden.FOLIAGE_EDITS, 0)
    if component.props.get(hidden.FOLIAGE_EDITS) != edits:
        component.props[hidden.FOLIAGE_EDITS] = edits
        component.props["staticmesh"] = foliage_type.props["mesh"]
        component.props["overridematerials"] = list(foliage_type.props["overridematerials"])


def type_edited(objects: ObjectTable, foliage_type: Obj) -> None:
    """Update the components of the levels that are loaded. Only another mesh marks a level as unsaved."""
    foliage_type.props[hidden.FOLIAGE_EDITS] = foliage_type.props.get(hidden.FOLIAGE_EDITS, 0) + 1
    for obj in objects.all:
        if obj.valid and obj.props.get(hidden.FOLIAGE_TYPE) is foliage_type:
            if obj.props["staticmesh"] is not foliage_type.props["mesh"]:
                obj.modify()
            follow_type(obj)
