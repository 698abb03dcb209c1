"""The exports of a Blueprint that a test has defined, and those that mark a World Partition map."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats.binary import counted, int32
from fake_unreal.core.formats.layout import Layout
from fake_unreal.core.formats.properties import HAS_NATIVE_LAYOUT, TypeName

# As EPinContainerType numbers them.
CONTAINERS = {"ArrayProperty": 1, "SetProperty": 2, "MapProperty": 3}
# A cell's readable name without the map's, such as MainGrid_L0_X-1_Y2. A data layer adds a suffix.
GRID_CELL = re.compile(r"(?P<grid>.+)_L\d+_X-?\d+_Y-?\d+.*")

_ENGINE = (TypeName("/Script/Engine"),)
_DESCRIPTIONS = TypeName("ArrayProperty", (TypeName("StructProperty", (TypeName("BPVariableDescription", _ENGINE),)),))
_PIN_TYPE = TypeName("StructProperty", (TypeName("EdGraphPinType", _ENGINE),))


def variable_tags(layout: Layout, variables: Sequence[Any]) -> bytes:
    """Return the tag NewVariables. Each variable is a name, the number of its container, and one pin type or two."""
    # An earlier release stored only the names.
    described = [variable for variable in variables if not isinstance(variable, str)]
    if not described:
        return b""
    descriptions = [
        layout.tag("VarName", "NameProperty", layout.name(name))
        + layout.encode_tag("VarType", _PIN_TYPE, _pin_type(layout, container, pins), HAS_NATIVE_LAYOUT)
        + layout.name("None")
        for name, container, pins in described
    ]
    return layout.encode_tag("NewVariables", _DESCRIPTIONS, counted(descriptions))


def _pin_type(layout: Layout, container: int, pins: Sequence[Sequence[str]]) -> bytes:
    """Encode an FEdGraphPinType. A pin is a category, a subcategory, and the path of a struct, an enum or a class."""
    first, *map_value = [
        layout.name(category) + layout.name(subcategory) + int32(layout.imported(path) if path else 0)
        for category, subcategory, path in pins
    ]
    # A map's value is neither const, weak nor wrapped. Nor is the whole, which is no reference and no delegate either.
    value_type = b"".join(pin + int32(False, False, False) for pin in map_value)
    member_reference = int32(0) + layout.name("None") + bytes(16)
    return first + bytes([container]) + value_type + int32(False, False) + member_reference + int32(False, False, False)


def add_components(layout: Layout, name: str, added: Mapping[str, str], native: Mapping[str, str]) -> None:
    """Add a template for each component that a Blueprint adds, and its class's default object with the others."""
    generated_class = layout.export("/Script/Engine.BlueprintGeneratedClass", f"{name}_C")
    for component, class_path in added.items():
        layout.export(class_path, f"{component}_GEN_VARIABLE", generated_class)
    default_object = layout.export(class_paths.OBJECT, f"Default__{name}_C")
    for component, class_path in native.items():
        layout.export(class_path, component, default_object)


def add_world_partition(layout: Layout, cells: Iterable[str]) -> None:
    """Add a map's World Partition, with each grid that one of its cells is named for."""
    partition = layout.export("/Script/Engine.WorldPartition", "WorldPartition_0", outer=1)
    grids = dict.fromkeys(match["grid"] for match in map(GRID_CELL.fullmatch, cells) if match)
    for number, grid in enumerate(grids):
        tags = layout.tag("Name", "NameProperty", layout.name(grid))
        layout.export("/Script/Engine.RuntimePartitionLHGrid", f"RuntimePartitionLHGrid_{number}", partition, tags)
