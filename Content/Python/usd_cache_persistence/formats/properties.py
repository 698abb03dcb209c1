"""A record's values as people read them, for `show` and `diff`. Nothing is ever written back from these."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from usd_cache_persistence.formats.records import Record
from usd_cache_persistence.formats.tags import PropertyType
from usd_cache_persistence.formats.values import CONTAINERS, Delta, Encoding, Field, Undecoded, encoding_of

# The type of a property that is listed and has no tag, because its value is its class's default.
DEFAULT = "Default"
# A longer array of bytes is shown as a size.
MOST_BYTES_SHOWN = 64

# The engine appends this to each member of a struct that was made in the editor.
_BLUEPRINT_MEMBER_SUFFIX = re.compile(r"_\d+_[0-9A-F]{32}$")


@dataclass(frozen=True)
class Property:
    """One saved value. If it cannot be decoded, `value` is None, and `digest` still shows whether it has changed."""

    name: str
    public: bool
    type: str = ""
    value: Any = None
    size: int = 0
    digest: str = ""


class Size(str):
    """Stands for a value inside another that could not be decoded."""


class Members(dict[str, Any]):
    """A struct, as opposed to a map."""


class Elements(list[Any]):
    """A set, as opposed to an array."""


def properties_of(record: Record) -> list[Property]:
    """Return the properties that a record restores. With tags that we cannot read, each has only a name and a size."""
    if not record.names:
        return []
    decoded = record.decode()
    if decoded is None:
        digest = _digest(record.data)
        return [Property(name, record.public, size=len(record.data), digest=digest) for name in record.names]
    listed = {name.lower(): name for name in record.names}
    tagged = set()
    properties = []
    for field in decoded.fields:
        key = field.tag.name.lower()
        if key in listed:
            tagged.add(key)
            properties.append(property_of(field, record.public, len(field.tag.data)))
    for key, name in listed.items():
        if key not in tagged:
            properties.append(Property(name, record.public, DEFAULT))
    return properties


def property_of(field: Field, public: bool, size: int) -> Property:
    tag = field.tag
    type_name = tag.type.label.removesuffix("Property")
    if isinstance(field.value, Undecoded):
        return Property(tag.label, public, type_name, None, size, _digest(tag.data))
    return Property(tag.label, public, type_name, _readable(tag.type, field.encoding, field.value), size)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _size(size: int, digest: str) -> Size:
    return Size(f"<{size} bytes, {digest[:6]}>")


def _readable(property_type: PropertyType, encoding: Encoding, value: Any) -> Any:
    """Return a decoded value without the details that only matter for writing it."""
    if isinstance(value, Undecoded):
        return _size(len(value.data), _digest(value.data))
    if encoding in CONTAINERS:
        return _readable_container(property_type, encoding, value)
    if encoding is Encoding.NUMBERS and property_type.label == "Color":
        blue, green, red, alpha = value
        return (red, green, blue, alpha)
    if encoding is Encoding.TAGGED_STRUCT:
        return _readable_struct(property_type, value)
    if encoding is Encoding.TEXT:
        return f"{value['table']}:{value['key']}" if "table" in value else value.get("text", "")
    if encoding is Encoding.GAMEPLAY_TAGS:
        return Elements(value)
    if isinstance(value, bytes):
        return list(value) if len(value) <= MOST_BYTES_SHOWN else _size(len(value), _digest(value))
    return value


def _readable_struct(property_type: PropertyType, fields: list[Field]) -> Any:
    members = Members()
    for field in fields:
        name = _BLUEPRINT_MEMBER_SUFFIX.sub("", field.tag.label)
        members[name] = _readable(field.tag.type, field.encoding, field.value)
    if property_type.label == "GameplayTag" and "TagName" in members:
        return members["TagName"]
    return members


def _readable_element(element_type: PropertyType, value: Any) -> Any:
    return _readable(element_type, encoding_of(element_type), value)


def _readable_container(property_type: PropertyType, encoding: Encoding, value: Any) -> Any:
    element_type = property_type.parameters[0]
    if encoding is Encoding.ARRAY:
        return [_readable_element(element_type, element) for element in value]
    if encoding is Encoding.OPTIONAL:
        return None if value is None else _readable_element(element_type, value)
    return _readable_delta(property_type, encoding, value)


def _readable_delta(property_type: PropertyType, encoding: Encoding, delta: Delta) -> Any:
    key_type = property_type.parameters[0]
    added: Elements | dict[str, Any]
    if encoding is Encoding.SET:
        added = Elements(_readable_element(key_type, element) for element in delta.items)
    else:
        value_type = property_type.parameters[1]
        added = {
            format_value(_readable_element(key_type, key)): _readable_element(value_type, value)
            for key, value in delta.items
        }
    if not delta.removed:
        return added
    return Members(added=added, removed=Elements(_readable_element(key_type, key) for key in delta.removed))


def format_value(value: object) -> str:
    """Return a property's value, or a part of it, as one line of text."""
    if value is None:
        return "unset"
    if isinstance(value, Size):
        return value
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, float):
        # Adding zero turns -0.0 into 0.0.
        return repr(value + 0.0).removesuffix(".0")
    if isinstance(value, (dict, list, tuple)):
        return _format_collection(value)
    return str(value).lower()


def _format_collection(value: dict[str, Any] | list[Any] | tuple[Any, ...]) -> str:
    if isinstance(value, Members):
        return "(" + ", ".join(f"{name}={format_value(member)}" for name, member in value.items()) + ")"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {format_value(item)}" for key, item in value.items()) + "}"
    elements = ", ".join(map(format_value, value))
    if isinstance(value, Elements):
        return "{" + elements + "}"
    return f"({elements})" if isinstance(value, tuple) else f"[{elements}]"


def format_property(prop: Property) -> str:
    """Return a property's value as one line of text, also if it has no tag or cannot be decoded."""
    if prop.type == DEFAULT:
        return "class default"
    return _size(prop.size, prop.digest) if prop.digest else format_value(prop.value)
