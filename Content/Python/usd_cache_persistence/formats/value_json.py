"""Tagged values as JSON that people can edit, and back. A wrong value is an error that names its place."""

from __future__ import annotations

import contextlib
import math
import re
import struct
from typing import Any, TypeVar

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.values import DEEPEST, NATIVE, NUMBERS, ROWS, TEXTS, Changes, Field, Type, Undecoded

T = TypeVar("T")
_WORDS = {str: "a text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}


def wrong(place: str, wanted: str, value: object) -> UsageError:
    return UsageError(f"{place} must be {wanted}, not {'null' if value is None else repr(value)[:60]}.")


def typed(value: object, kind: type[T], place: str) -> T:
    if type(value) is not kind:
        raise wrong(place, _WORDS[kind], value)
    return value


def from_hex(value: object, place: str, size: int | None = None) -> bytes:
    with contextlib.suppress(ValueError):
        if (data := bytes.fromhex(typed(value, str, place))) is not None and size in (None, len(data)):
            return data
    raise wrong(place, f"{2 * size} hex digits" if size else "hex digits", value)


def only(given: object, place: str, *names: str) -> dict[str, Any]:
    for name in typed(given, dict, place).keys() - set(names):
        raise UsageError(f"{place} has the unknown key {name[:60]!r}. It may have {', '.join(names)}.")
    return typed(given, dict, place)


def field_json(field: Field) -> dict[str, Any]:
    """With "hex" in place of "value" wherever the value would not give the same bytes."""
    usual = _usual_flags(field.type)
    about: dict[str, Any] = {"name": str(field.name), "type": str(field.type)}
    optional = {"extra": field.extra.hex(), "ended": field.ended}
    about |= {name: value for name, value in optional.items() if value}
    if field.is_exact():
        flags = field.flags & ~0x10 if field.shape == "bool" else field.flags
        plain = {**about, **({"flags": flags} if flags != usual else {}), "value": _json(field.value)}
        with contextlib.suppress(UsageError):
            if field.shape == "members" or field_of(plain, "").encoded() == field.raw:
                return plain
    return {**about, "flags": field.flags, "hex": (field.raw or b"").hex()}


def _usual_flags(kind: Type) -> int:
    return NATIVE * (kind.name == "StructProperty" and kind.shape() != "members")


def _json(value: Any) -> Any:
    if isinstance(value, Field):
        return field_json(value)
    if isinstance(value, Changes):
        return {"removed": _json(value.removed), "items": _json(value.items)}
    if isinstance(value, (list, tuple)):
        return [*map(_json, value)]
    if isinstance(value, dict):
        return {name: _json(item) for name, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value.hex() if isinstance(value, bytes) else "".join(value) if isinstance(value, str) else value


def _type_of(text: str, place: str) -> Type:
    stack: list[tuple[str, list[Type]]] = [("", [])]
    with contextlib.suppress(IndexError):
        for name, mark in re.findall(r"([^(),]*)([(),]|$)", text):
            if mark == "(":
                stack.append((name, []))
                continue
            stack[-1][1].extend([Type(name)] * bool(name))
            if mark == ")":
                outer, parts = stack.pop()
                stack[-1][1].append(Type(outer, tuple(parts)))
        if len(stack) == len(stack[0][1]) == 1 and text.count("(") <= 4 * DEEPEST:
            return stack[0][1][0]
    raise wrong(place, "a type such as ArrayProperty(IntProperty)", text)


def field_of(given: object, owner: str) -> Field:
    found = only(given, f"A value of {owner}", "name", "type", "flags", "extra", "ended", "value", "hex")
    name = typed(found.get("name"), str, f"A value's name in {owner}")
    place = f"{owner}.{name}"
    if name == "None":
        raise wrong(f"A value's name in {owner}", "another name", name)
    kind = _type_of(typed(found.get("type"), str, f"The type of {place}"), f"The type of {place}")
    flags = _number("<B", found.get("flags", _usual_flags(kind)), f"The flags of {place}")
    field = Field(name, kind, int(flags), from_hex(found.get("extra", ""), place), None, ended=bool(found.get("ended")))
    hex = "hex" in found
    field.value = (
        Undecoded(from_hex(found["hex"], place)) if hex else _value(kind, field.shape, found.get("value"), place)
    )
    return field


def _number(layout: str, value: object, place: str) -> float:
    whole = layout[-1] not in "fd"
    number = float(value) if not whole and value in ("nan", "inf", "-inf") else value
    with contextlib.suppress(struct.error, OverflowError):
        if type(number) in ((int,) if whole else (int, float)) and struct.pack(layout, number):
            return number  # type: ignore[return-value]
    kind, sign = "a whole number" if whole else "a number", ", and not negative" * layout[-1].isupper()
    raise wrong(place, f"{kind} that fits in {8 * struct.calcsize(layout)} bits{sign}", value)


def row_of(layout: str, value: object, place: str) -> Any:
    codes = "".join(code * int(count or 1) for count, code in re.findall(r"(\d*)(\w)", layout))
    if len(codes) == 1:
        return _number(layout, value, place)
    if type(value) is not list or len(value) != len(codes):
        raise wrong(place, f"a list of {len(codes)} numbers", value)
    return tuple(_number(f"<{code}", item, f"{place}[{i}]") for i, (code, item) in enumerate(zip(codes, value)))


def _value(kind: Type, shape: str, value: Any, place: str) -> Any:
    def inner(item: object, where: str, index: int = 0) -> Any:
        return _value(kind.of[index], kind.of[index].shape(), item, where)

    def each(items: object, where: str) -> list[tuple[Any, str]]:
        return [(item, f"{where}[{index}]") for index, item in enumerate(typed(items, list, where))]

    if shape in ("word", "hard", "soft", "bool"):
        return typed(value, bool, place) if shape == "bool" else typed(value, str, place)
    if shape in ("number", "row"):
        return row_of(NUMBERS.get(kind.name) or ROWS[kind.label], value, place)
    if shape in ("guid", "bytes"):
        return from_hex(value, place) if shape == "bytes" else from_hex(value, place, 16).hex()
    if shape == "tags":
        return [typed(item, str, where) for item, where in each(value, place)]
    if shape == "members":
        return [field_of(item, place) for item, _ in each(value, place)]
    if shape == "array":
        return [inner(*item) for item in each(value, place)]
    if shape == "optional":
        return None if value is None else inner(value, place)
    if shape == "text":
        names = TEXTS[11 if "table" in typed(value, dict, place) else 0 if "key" in value else -1]
        names = names if len(only(value, place, "flags", *names)) > ("flags" in value) else ()
        words = {name: typed(value.get(name), str, f"{place}.{name}") for name in names}
        return {"flags": _number("<I", value.get("flags", 0), f"{place}.flags"), **words}
    if shape not in ("set", "map"):
        raise UsageError(f'{place} is a {kind}, which can be given only as "hex".')
    removed, items = only(value, place, "removed", "items").get("removed", []), each(value.get("items"), place)
    for item, where in items if shape == "map" else ():
        if len(typed(item, list, where)) != 2:
            raise wrong(where, "a key and a value", item)
    rows = [inner(item, at) if shape == "set" else [inner(item[0], at), inner(item[1], at, 1)] for item, at in items]
    return Changes(None if removed is None else [inner(*item) for item in each(removed, f"{place}.removed")], rows)
