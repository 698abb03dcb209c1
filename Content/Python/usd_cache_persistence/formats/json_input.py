"""Checks on JSON that a person has edited. Each takes the value's place in the file, which its error names."""

from __future__ import annotations

import struct
from typing import Any, TypeVar

from usd_cache_persistence.errors import UsageError

T = TypeVar("T")

_TYPE_NAMES = {str: "a text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}
# JSON has no such numbers, so they are written as text.
_NOT_FINITE = ("nan", "inf", "-inf")


def wrong_value(place: str, wanted: str, value: object) -> UsageError:
    found = "null" if value is None else repr(value)[:60]
    return UsageError(f"{place} must be {wanted}, not {found}.")


def expect(value: object, kind: type[T], place: str) -> T:
    """Return the value if it is of exactly that type, so that true does not pass for a number."""
    if type(value) is not kind:
        raise wrong_value(place, _TYPE_NAMES[kind], value)
    return value


def expect_object(value: object, place: str, *keys: str) -> dict[str, Any]:
    """Return an object that has no other keys than these. A misspelt key must not be passed over in silence."""
    members = expect(value, dict, place)
    unknown = [key for key in members if key not in keys]
    if unknown:
        raise UsageError(f"{place} has the unknown key {unknown[0][:60]!r}. It may have {', '.join(keys)}.")
    return members


def expect_hex(value: object, place: str, size: int | None = None) -> bytes:
    """Return the bytes that hex digits stand for, which must be `size` bytes if that is given."""
    wanted = f"{2 * size} hex digits" if size else "hex digits"
    try:
        data = bytes.fromhex(expect(value, str, place))
    except ValueError:
        raise wrong_value(place, wanted, value) from None
    if size is not None and len(data) != size:
        raise wrong_value(place, wanted, value)
    return data


def expect_number(value: object, code: str, place: str) -> Any:
    """Return a number that fits one of `struct`'s format letters."""
    is_float = code in "fd"
    number = float(value) if is_float and value in _NOT_FINITE else value
    is_number = type(number) is int or (is_float and type(number) is float)
    if is_number and _fits(number, code):
        return number
    wanted = "a number" if is_float else "a whole number"
    wanted += f" that fits in {8 * struct.calcsize('<' + code)} bits"
    if code.isupper():
        wanted += ", and not negative"
    raise wrong_value(place, wanted, value)


def _fits(number: object, code: str) -> bool:
    try:
        struct.pack(f"<{code}", number)
    except (struct.error, OverflowError):
        return False
    return True


def expect_numbers(value: object, codes: str, place: str) -> tuple[Any, ...]:
    """Return a list of numbers, one for each of `struct`'s format letters."""
    if type(value) is not list or len(value) != len(codes):
        raise wrong_value(place, f"a list of {len(codes)} numbers", value)
    return tuple(expect_number(value[index], code, f"{place}[{index}]") for index, code in enumerate(codes))
