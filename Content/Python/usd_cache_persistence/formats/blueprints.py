"""The variables and the components that a Blueprint declares. Those that it inherits are in its parent's package."""

from __future__ import annotations

from usd_cache_persistence.formats.package import Export, Package, PackageCursor
from usd_cache_persistence.formats.value_types import ValueType

# The kind of property that the Blueprint compiler makes for each category of pin (KismetCompilerMisc.cpp).
_KINDS_BY_CATEGORY = {
    "bool": "Bool",
    "byte": "Byte",
    "enum": "Enum",
    "int": "Int",
    "int64": "Int64",
    # Before Unreal 5.0. The editor upgrades such a variable as it loads it.
    "float": "Double",
    "double": "Double",
    "real": "Double",
    "name": "Name",
    "string": "Str",
    "text": "Text",
    "struct": "Struct",
    "object": "Object",
    "class": "Class",
    "interface": "Interface",
    "softobject": "SoftObject",
    "softclass": "SoftClass",
}
# By the engine's EPinContainerType.
_ARRAY, _SET, _MAP = 1, 2, 3
_TEMPLATE_SUFFIX = "_GEN_VARIABLE"


def variables(package: Package, blueprint: Export) -> dict[str, ValueType | None]:
    """Return the type of each variable by its name in lower case. It is None for a kind that no save holds."""
    tags, _ = package.properties(blueprint)
    if "NewVariables" not in tags:
        return {}
    found = {}
    for description in package.cursor(tags["NewVariables"].data).struct_array():
        name = package.cursor(description["VarName"].data).name()
        found[name.lower()] = _read_pin_type(package.cursor(description["VarType"].data))
    return found


def _read_pin_type(cursor: PackageCursor) -> ValueType | None:
    """Read the start of an FEdGraphPinType."""
    element = _read_single_type(cursor)
    container = cursor.byte()
    if element is None:
        return None
    if container == _MAP:
        value = _read_single_type(cursor)
        return ValueType("Map", elements=(element, value)) if value else None
    if container in (_ARRAY, _SET):
        return ValueType("Array" if container == _ARRAY else "Set", elements=(element,))
    return element


def _read_single_type(cursor: PackageCursor) -> ValueType | None:
    category = cursor.name().lower()
    subcategory = cursor.name().lower()
    path = cursor.package.imports.path_of(cursor.integer())
    if category == "real" and subcategory == "float":
        return ValueType("Float")
    if category == "byte" and path:
        return ValueType("Enum", path)
    kind = _KINDS_BY_CATEGORY.get(category)
    return ValueType(kind, path) if kind else None


def added_components(package: Package) -> dict[str, str]:
    """Return the class of each component that the Blueprint adds to its actors, by its name in lower case."""
    return {
        export.name.removesuffix(_TEMPLATE_SUFFIX).lower(): package.imports.path_of(export.class_reference)
        for export in package.exports
        if export.name.endswith(_TEMPLATE_SUFFIX)
    }


def native_components(package: Package) -> dict[str, str]:
    """Return the same for those that its C++ parent makes, which are stored inside the class's default object."""
    exports = package.exports
    defaults = {number for number, export in enumerate(exports, start=1) if export.name.startswith("Default__")}
    return {
        export.name.lower(): package.imports.path_of(export.class_reference)
        for export in exports
        if export.outer in defaults
    }
