"""A record's values as people read them. This is a view: nothing is written from it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from usd_cache_persistence.formats.document import Record
from usd_cache_persistence.formats.values import Changes, Field, Type, Undecoded, read_tagged

_BLUEPRINT_MEMBER = re.compile(r"_\d+_[0-9A-F]{32}$")


@dataclass(frozen=True)
class Property:
    """Where only the size can be told, `value` is None, and `digest` still shows a change."""

    name: str
    public: bool
    type: str = ""
    value: Any = None
    size: int = 0
    digest: str = ""


class Size(str):
    """Stands for a value inside another that could not be decoded."""


class Members(dict[str, Any]):
    """A struct."""


class Elements(list[Any]):
    """A set."""


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def size_of(size: int, digest: str) -> Size:
    return Size(f"<{size} bytes, {digest[:6]}>")


def _plain(kind: Type, shape: str, value: Any) -> Any:
    def inner(item: Any, index: int = 0) -> Any:
        return _plain(kind.of[index], kind.of[index].shape(), item)

    if isinstance(value, Undecoded) or (shape == "bytes" and len(value) > 64):
        data = value.data if isinstance(value, Undecoded) else value
        return size_of(len(data), _digest(data))
    if shape == "members":
        members = Members({_BLUEPRINT_MEMBER.sub("", f.label): _plain(f.type, f.shape, f.value) for f in value})
        return members["TagName"] if kind.label == "GameplayTag" and "TagName" in members else members
    if isinstance(value, Changes):
        items = (
            Elements(map(inner, value.items))
            if shape == "set"
            else {shown(inner(k)): inner(v, 1) for k, v in value.items}
        )
        return Members(added=items, removed=Elements(map(inner, value.removed))) if value.removed else items
    if shape == "text":
        return value.get("text", f"{value['table']}:{value['key']}" if "table" in value else "")
    if shape in ("array", "optional"):
        return None if value is None else [*map(inner, value)] if shape == "array" else inner(value)
    if kind.label == "Color":
        return (*value[2::-1], value[3])
    return Elements(value) if shape == "tags" else list(value) if shape == "bytes" else value


def _property(field: Field, public: bool) -> Property:
    kind, size = field.type.label.removesuffix("Property"), len(field.raw or b"")
    if isinstance(field.value, Undecoded):
        return Property(field.label, public, kind, None, size, _digest(field.value.data))
    return Property(field.label, public, kind, _plain(field.type, field.shape, field.value), size)


def properties_of(record: Record) -> list[Property]:
    """The tag layout changed between engine versions. A layout that is not ours costs only the values."""
    if not record.names:
        return []
    tagged = read_tagged(record.data, record.public)
    if tagged is None:
        return [
            Property(name, record.public, size=len(record.data), digest=_digest(record.data)) for name in record.names
        ]
    wanted = {name.lower(): name for name in record.names}
    found = [_property(field, record.public) for field in tagged[1] if field.name.lower() in wanted]
    # A value that equals its class's default gets no tag.
    untagged = wanted.keys() - {field.name.lower() for field in tagged[1]}
    return found + [Property(name, record.public, "Default") for key, name in wanted.items() if key in untagged]


def shown(value: object) -> str:
    if isinstance(value, Members):
        return f"({', '.join(f'{name}={shown(member)}' for name, member in value.items())})"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {shown(item)}' for key, item in value.items())}}}"
    if isinstance(value, (tuple, list)):
        ends = "()" if isinstance(value, tuple) else "{}" if isinstance(value, Elements) else "[]"
        return f"{ends[0]}{', '.join(map(shown, value))}{ends[1]}"
    if isinstance(value, float):
        return repr(value + 0.0).removesuffix(".0")
    if isinstance(value, str):
        return value if isinstance(value, Size) else f'"{value}"'
    return "unset" if value is None else str(value).lower()


def value_of(prop: Property) -> str:
    if prop.type == "Default":
        return "class default"
    return size_of(prop.size, prop.digest) if prop.digest else shown(prop.value)


def differences(name: str, before: Any, after: Any) -> Iterator[tuple[str, str, str]]:
    """Each member or element that differs, with both values."""
    if type(before) is not type(after) or not isinstance(before, (list, dict)):
        yield from [(name, shown(before), shown(after))] * (shown(before) != shown(after))
        return
    old, new = (_by_place(name, each) for each in (before, after))
    for place in {**old, **new}:
        if place in old and place in new:
            yield from differences(place, old[place], new[place])
        else:
            yield place, *(shown(side[place]) if place in side else "absent" for side in (old, new))  # type: ignore[misc]


def _by_place(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return {
            f"{name}.{key}" if isinstance(value, Members) else f"{name}[{key}]": each for key, each in value.items()
        }
    return {f"{name}[{shown(each) if isinstance(value, Elements) else i}]": each for i, each in enumerate(value)}
