"""Tagged values as JSON that people can edit, and back."""

from __future__ import annotations

import math
import re
from typing import Any

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.archive import GUID_SIZE
from usd_cache_persistence.formats.json_input import (
    expect,
    expect_hex,
    expect_number,
    expect_numbers,
    expect_object,
    wrong_value,
)
from usd_cache_persistence.formats.tags import IS_NATIVE, IS_TRUE, MAX_DEPTH, PropertyType, Tag
from usd_cache_persistence.formats.values import (
    CONTAINERS,
    TEXT_STRINGS,
    Delta,
    Encoding,
    Field,
    Undecoded,
    encoding_of,
    number_layout,
    text_kind,
)

# In a type such as MapProperty(NameProperty,IntProperty): a name, which may be empty, and the mark after it.
_NAME_AND_MARK = re.compile(r"([^(),]*)([(),]|$)")
_MOST_PARENTHESES = 4 * MAX_DEPTH


def field_to_json(field: Field) -> dict[str, Any]:
    """Return a field as JSON. It has "hex" in place of "value" wherever the value would not give the same bytes."""
    tag = field.tag
    header: dict[str, Any] = {"name": str(tag.name), "type": str(tag.type)}
    if tag.extras:
        header["extra"] = tag.extras.hex()
    if field.nul_ended:
        header["ended"] = True
    if field.is_exact():
        editable = dict(header)
        flags = tag.flags & ~IS_TRUE if field.encoding is Encoding.BOOL else tag.flags
        if flags != _usual_flags(tag.type):
            editable["flags"] = flags
        editable["value"] = _value_to_json(field.value)
        # Each member of a struct has been through this test by itself.
        if field.encoding is Encoding.TAGGED_STRUCT or _gives_back(editable, tag.data):
            return editable
    return {**header, "flags": tag.flags, "hex": tag.data.hex()}


def _gives_back(editable: dict[str, Any], data: bytes) -> bool:
    try:
        return field_from_json(editable, "").tag.data == data
    except UsageError:
        return False


def _usual_flags(property_type: PropertyType) -> int:
    """Return the flags that a tag of this type has if the JSON gives none."""
    is_struct = property_type.name == "StructProperty"
    return IS_NATIVE if is_struct and encoding_of(property_type) is not Encoding.TAGGED_STRUCT else 0


def _value_to_json(value: Any) -> Any:
    if isinstance(value, Field):
        return field_to_json(value)
    if isinstance(value, Delta):
        return {"removed": _value_to_json(value.removed), "items": _value_to_json(value.items)}
    if isinstance(value, (list, tuple)):
        return list(map(_value_to_json, value))
    if isinstance(value, dict):
        return {name: _value_to_json(item) for name, item in value.items()}
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, str) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    return value


def field_from_json(given: object, owner: str) -> Field:
    """Return the field that JSON describes. `owner` is the place of its record or struct, for error messages."""
    members = expect_object(given, f"A value of {owner}", "name", "type", "flags", "extra", "ended", "value", "hex")
    name = expect(members.get("name"), str, f"A value's name in {owner}")
    if name == "None":
        # That name ends a list of tags.
        raise wrong_value(f"A value's name in {owner}", "another name", name)
    place = f"{owner}.{name}"
    property_type = _parse_type(members.get("type"), f"The type of {place}")
    flags = expect_number(members.get("flags", _usual_flags(property_type)), "B", f"The flags of {place}")
    extras = expect_hex(members.get("extra", ""), place)
    encoding = encoding_of(property_type, flags)
    if "hex" in members:
        value = Undecoded(expect_hex(members["hex"], place))
    else:
        value = _value_from_json(property_type, encoding, members.get("value"), place)
    empty = Field(Tag(name, property_type, flags, extras, b""), encoding, None, bool(members.get("ended")))
    return empty.with_value(value)


def _parse_type(given: object, place: str) -> PropertyType:
    text = expect(given, str, place)
    malformed = wrong_value(place, "a type such as ArrayProperty(IntProperty)", text)
    if text.count("(") > _MOST_PARENTHESES:
        raise malformed
    # The types in the innermost open parenthesis, and for each one around it, its name and the types before it.
    types: list[PropertyType] = []
    enclosing: list[tuple[str, list[PropertyType]]] = []
    for name, mark in _NAME_AND_MARK.findall(text):
        if mark == "(":
            enclosing.append((name, types))
            types = []
            continue
        if name:
            types.append(PropertyType(name))
        if mark == ")":
            if not enclosing:
                raise malformed
            outer_name, earlier = enclosing.pop()
            types = [*earlier, PropertyType(outer_name, tuple(types))]
    if enclosing or len(types) != 1:
        raise malformed
    return types[0]


def _value_from_json(property_type: PropertyType, encoding: Encoding, value: object, place: str) -> Any:
    if encoding in CONTAINERS:
        return _container_from_json(property_type, encoding, value, place)
    if encoding is Encoding.TAGGED_STRUCT:
        return [field_from_json(member, place) for member in expect(value, list, place)]
    if encoding is Encoding.UNKNOWN:
        raise UsageError(f'{place} is a {property_type}, which can be given only as "hex".')
    return _simple_value_from_json(property_type, encoding, value, place)


def _simple_value_from_json(property_type: PropertyType, encoding: Encoding, value: object, place: str) -> Any:
    if encoding is Encoding.BOOL:
        return expect(value, bool, place)
    if encoding is Encoding.NUMBERS:
        codes = number_layout(property_type).format.removeprefix("<")
        return expect_number(value, codes, place) if len(codes) == 1 else expect_numbers(value, codes, place)
    if encoding is Encoding.GUID:
        return expect_hex(value, place, GUID_SIZE).hex()
    if encoding is Encoding.BYTES:
        return expect_hex(value, place)
    if encoding is Encoding.GAMEPLAY_TAGS:
        return [expect(name, str, where) for name, where in _with_places(value, place)]
    if encoding is Encoding.TEXT:
        return _text_from_json(value, place)
    return expect(value, str, place)


def _text_from_json(value: object, place: str) -> dict[str, Any]:
    names = TEXT_STRINGS[text_kind(expect(value, dict, place))]
    members = expect_object(value, place, "flags", *names)
    text = {}
    is_empty = members.keys() <= {"flags"}
    if not is_empty:
        text = {name: expect(members.get(name), str, f"{place}.{name}") for name in names}
    return {"flags": expect_number(members.get("flags", 0), "I", f"{place}.flags"), **text}


def _with_places(items: object, place: str) -> list[tuple[Any, str]]:
    """Return each item of a list, with its own place."""
    return [(item, f"{place}[{index}]") for index, item in enumerate(expect(items, list, place))]


def _element_from_json(element_type: PropertyType, value: object, place: str) -> Any:
    return _value_from_json(element_type, encoding_of(element_type), value, place)


def _elements_from_json(element_type: PropertyType, items: object, place: str) -> list[Any]:
    return [_element_from_json(element_type, item, where) for item, where in _with_places(items, place)]


def _container_from_json(property_type: PropertyType, encoding: Encoding, value: object, place: str) -> Any:
    element_type = property_type.parameters[0]
    if encoding is Encoding.ARRAY:
        return _elements_from_json(element_type, value, place)
    if encoding is Encoding.OPTIONAL:
        return None if value is None else _element_from_json(element_type, value, place)
    members = expect_object(value, place, "removed", "items")
    if encoding is Encoding.SET:
        items = _elements_from_json(element_type, members.get("items"), place)
    else:
        entries = _with_places(members.get("items"), place)
        items = [_map_entry_from_json(property_type, entry, where) for entry, where in entries]
    removed = members.get("removed", [])
    if removed is not None:
        removed = _elements_from_json(element_type, removed, f"{place}.removed")
    return Delta(removed, items)


def _map_entry_from_json(map_type: PropertyType, entry: object, place: str) -> list[Any]:
    pair = expect(entry, list, place)
    if len(pair) != 2:
        raise wrong_value(place, "a key and a value", entry)
    key_type, value_type = map_type.parameters
    return [_element_from_json(key_type, pair[0], place), _element_from_json(value_type, pair[1], place)]
