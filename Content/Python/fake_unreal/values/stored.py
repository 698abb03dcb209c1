"""Property values as JSON, which is how the headless engine keeps them in its own packages."""

from __future__ import annotations

from typing import Any, Callable

from fake_unreal.values import assets, enums, gameplay, geometry, structs, text, usd
from fake_unreal.values.enums import EnumBase
from fake_unreal.values.gameplay import Maybe
from fake_unreal.values.structs import StructBase
from fake_unreal.values.text import Name, Text

_TYPES: dict[str, Any] = {
    name: value
    for module in (assets, enums, gameplay, geometry, structs, text, usd)
    for name, value in vars(module).items()
    if isinstance(value, type)
}


def type_named(name: str) -> Any:
    """Return the value type of that name, or None if there is none."""
    return _TYPES.get(name)


def _unchanged(value: Any) -> Any:
    return value


def to_stored(value: Any, store_reference: Callable[[Any], Any] = _unchanged) -> Any:
    """Return a value as JSON. Numbers, texts and lists are themselves, and all else is a dict that names its type.

    What is no value at all refers to an object, and goes to `store_reference`, which returns a dict with no "type".
    """
    if value is None or isinstance(value, (str, int, float)):
        return value
    type_name = type(value).__name__
    if isinstance(value, EnumBase):
        return {"type": type_name, "member": value.name}
    if isinstance(value, (Name, Text)):
        return {"type": type_name, "fields": {"value": str(value)}}
    if isinstance(value, (StructBase, Maybe)):
        fields = {name: to_stored(member, store_reference) for name, member in vars(value).items()}
        return {"type": type_name, "fields": fields}
    return _container_to_stored(value, store_reference)


def _container_to_stored(value: Any, store_reference: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {"type": type(value).__name__, "items": to_stored(list(value.items()), store_reference)}
    if isinstance(value, set):
        return {"type": type(value).__name__, "items": to_stored(sorted(value, key=str), store_reference)}
    if isinstance(value, (list, tuple)):
        return [to_stored(item, store_reference) for item in value]
    return store_reference(value)


def from_stored(stored: Any, load_reference: Callable[[Any], Any] = _unchanged) -> Any:
    """Return the value that `to_stored` made this of."""
    if isinstance(stored, list):
        return [from_stored(item, load_reference) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if "type" not in stored:
        return load_reference(stored)
    if "items" in stored:
        items = from_stored(stored["items"], load_reference)
        return dict(items) if stored["type"] == "dict" else set(items)
    kind = _TYPES[stored["type"]]
    if "member" in stored:
        return kind[stored["member"]]
    if kind in (Name, Text):
        return kind(stored["fields"]["value"])
    # The constructors of some structs do not take their members.
    struct = object.__new__(kind)
    vars(struct).update({name: from_stored(member, load_reference) for name, member in stored["fields"].items()})
    return struct
