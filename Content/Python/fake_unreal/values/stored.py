"""Property values as JSON, which is how the headless engine keeps them in its own packages."""

from __future__ import annotations

from typing import Any

from fake_unreal.values import enums, gameplay, geometry, structs, text, usd
from fake_unreal.values.enums import EnumBase
from fake_unreal.values.gameplay import Maybe
from fake_unreal.values.structs import StructBase
from fake_unreal.values.text import Name, Text

_TYPES: dict[str, Any] = {
    name: value
    for module in (enums, gameplay, geometry, structs, text, usd)
    for name, value in vars(module).items()
    if isinstance(value, type)
}


def type_named(name: str) -> Any:
    """Return the value type of that name, or None if there is none."""
    return _TYPES.get(name)


def to_stored(value: Any) -> Any:
    """Return a value as JSON. Numbers, texts and lists are themselves, and all else is a dict that names its type."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    type_name = type(value).__name__
    if isinstance(value, EnumBase):
        return {"type": type_name, "member": value.name}
    if isinstance(value, (Name, Text)):
        return {"type": type_name, "fields": {"value": str(value)}}
    if isinstance(value, (StructBase, Maybe)):
        return {"type": type_name, "fields": {name: to_stored(member) for name, member in vars(value).items()}}
    return _container_to_stored(value)


def _container_to_stored(value: Any) -> Any:
    if isinstance(value, dict):
        return {"type": type(value).__name__, "items": to_stored(list(value.items()))}
    if isinstance(value, set):
        return {"type": type(value).__name__, "items": to_stored(sorted(value, key=str))}
    if isinstance(value, (list, tuple)):
        return [to_stored(item) for item in value]
    return value


def from_stored(stored: Any) -> Any:
    """Return the value that `to_stored` made this of."""
    if isinstance(stored, list):
        return [from_stored(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if "items" in stored:
        items = from_stored(stored["items"])
        return dict(items) if stored["type"] == "dict" else set(items)
    kind = _TYPES[stored["type"]]
    if "member" in stored:
        return kind[stored["member"]]
    if kind in (Name, Text):
        return kind(stored["fields"]["value"])
    # The constructors of some structs do not take their members.
    struct = object.__new__(kind)
    vars(struct).update({name: from_stored(member) for name, member in stored["fields"].items()})
    return struct
