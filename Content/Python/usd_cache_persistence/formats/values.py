"""Tagged values as a save writes them, with names as text. What does not end exactly at its size stays bytes."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

from usd_cache_persistence.formats import strings
from usd_cache_persistence.formats.archive import Cursor, UnreadableError
from usd_cache_persistence.formats.strings import counted, int32
from usd_cache_persistence.formats.tags import HAS_EXTENSIONS, HAS_GUID, HAS_INDEX, IS_TRUE, OVERRIDABLE

NATIVE, SKIPPED = 0x08, 0x20
DEEPEST = 32
_NUMBERS = "Int8 Byte Int16 UInt16 Int UInt32 Int64 UInt64 Float Double"
NUMBERS = {f"{name}Property": f"<{code}" for name, code in zip(_NUMBERS.split(), "bBhHiIqQfd")}
_ROWS = """Vector:3d Rotator:3d Vector2D:2d Vector4:4d Plane:4d Quat:4d Vector3f:3f Vector2f:2f Vector4f:4f Quat4f:4f
    Rotator3f:3f IntPoint:2i IntVector:3i LinearColor:4f Color:4B Box:6dB DateTime:q Timespan:q Vector_NetQuantize:3d"""
# Structs that write themselves as a row of numbers.
ROWS = {name: f"<{layout}" for name, _, layout in (row.partition(":") for row in _ROWS.split())}
_HARD = ("ObjectProperty", "ClassProperty", "WeakObjectProperty", "InterfaceProperty")
_SOFT = ("SoftObjectProperty", "SoftClassProperty", "SoftObjectPath", "SoftClassPath")
# The strings of a text, by its kind.
TEXTS = {-1: ("text",), 0: ("namespace", "key", "text"), 11: ("table", "key")}


class Type(NamedTuple):
    name: str
    of: tuple[Type, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}({','.join(map(str, self.of))})" if self.of else self.name

    @property
    def label(self) -> str:
        """A struct's own name, or else the kind of property."""
        return self.of[0].name if self.name == "StructProperty" and self.of else self.name

    def shape(self, native: bool | None = None) -> str:
        """How its value is written. In a container, nothing says whether a struct is `native`."""
        name, label, parts = self.name, self.label, len(self.of)
        if name == "StructProperty":
            known = "row" if label in ROWS else "soft" if label in _SOFT else _STRUCTS.get(label, "")
            return "members" if native is False or not (known or native) else known
        if name in ("NameProperty", "StrProperty", "EnumProperty") or (name == "ByteProperty" and parts):
            return "word"
        if name == "ArrayProperty" and self.of == (Type("ByteProperty"),):
            return "bytes"
        wanted, shape = _CONTAINERS.get(name, (parts, _SIMPLE.get(name, "")))
        return shape if parts == wanted else ""


_STRUCTS = {"Guid": "guid", "GameplayTagContainer": "tags"}
_CONTAINERS = {f"{n}Property": (1 + (n == "Map"), n.lower()) for n in ("Array", "Set", "Map", "Optional")}
_SIMPLE = {"BoolProperty": "bool", "TextProperty": "text"}
_SIMPLE |= dict.fromkeys(NUMBERS, "number") | dict.fromkeys(_HARD, "hard") | dict.fromkeys(_SOFT, "soft")


class Path(str):
    """A reference to an object."""


class Undecoded(NamedTuple):
    data: bytes


class Changes(NamedTuple):
    """A set or a map: what to take from the class's default, or None to replace that, and what to add."""

    removed: list[Any] | None
    items: list[Any]


@dataclass
class Field:
    """One tag. A tagged struct's value is a list of these."""

    name: str
    type: Type
    flags: int
    # Its index, GUID and extensions.
    extra: bytes
    value: Any
    # The value as it was read. None once the value has been changed.
    raw: bytes | None = None
    # Whether its soft paths end their sub-path with a NUL, as older engines do.
    ended: bool = False

    @property
    def label(self) -> str:
        index = int.from_bytes(self.extra[:4], "little", signed=True) if self.flags & HAS_INDEX else 0
        return f"{self.name}[{index}]" if index else self.name

    @property
    def shape(self) -> str:
        return "" if self.flags & SKIPPED else self.type.shape(bool(self.flags & NATIVE))

    def encoded(self) -> bytes:
        if isinstance(self.value, Undecoded):
            return self.value.data
        return b"" if self.shape == "bool" else _Writer(self.ended).value(self.type, self.shape, self.value)

    def is_exact(self) -> bool:
        """Whether it can be changed without changing more than is meant."""
        return not isinstance(self.value, Undecoded) and self.encoded() == self.raw


def read_fields(cursor: Cursor, depth: int = 0, notes: bool = False) -> list[Field]:
    """`notes` is for a save game of an editor build, whose texts have a fourth string."""
    fields = []
    while (name := strings.read(cursor)) != "None":
        kind, size, flags, start = _type(cursor, depth), cursor.integer(), cursor.byte(), cursor.offset
        cursor.skip(4 * bool(flags & HAS_INDEX) + 16 * bool(flags & HAS_GUID))
        if flags & HAS_EXTENSIONS and cursor.byte() & OVERRIDABLE:
            cursor.skip(5)
        extra, reader = cursor.data[start : cursor.offset], _Reader(cursor.part(size), depth + 1, notes)
        field = Field(name, kind, flags, extra, None, reader.cursor.rest())
        try:
            field.value = bool(flags & IS_TRUE) if field.shape == "bool" else reader.value(kind, field.shape)
            whole, field.ended = not reader.cursor.remaining, reader.ended
        except UnreadableError:
            whole = False
        field.value = field.value if whole else Undecoded(field.raw or b"")
        fields.append(field)
    return fields


def write_fields(fields: list[Field]) -> bytes:
    parts = []
    for field in fields:
        data, flags = field.encoded() if field.raw is None else field.raw, field.flags
        flags = flags & ~IS_TRUE | IS_TRUE * field.value if type(field.value) is bool and not data else flags
        parts += [
            strings.write(field.name),
            _type_bytes(field.type),
            int32(len(data)),
            bytes([flags]),
            field.extra,
            data,
        ]
    return b"".join([*parts, strings.write("None")])


def read_tagged(data: bytes, public: bool) -> tuple[bytes, list[Field]] | None:
    """A record's control bytes and its tags. None if they are in another layout, as those of 5.3 are."""
    cursor = Cursor(data)
    try:
        cursor.skip(not public and bool(cursor.byte() & OVERRIDABLE))
        found = data[: cursor.offset], read_fields(cursor)
    except UnreadableError:
        return None
    return None if cursor.remaining else found


def _type(cursor: Cursor, depth: int) -> Type:
    if depth > DEEPEST:
        raise UnreadableError(cursor.offset, f"values are nested more than {DEEPEST} deep")
    return Type(strings.read(cursor), tuple([_type(cursor, depth + 1) for _ in cursor.items(8)]))


def _type_bytes(kind: Type) -> bytes:
    return strings.write(kind.name) + counted([*map(_type_bytes, kind.of)])


class _Reader:
    def __init__(self, cursor: Cursor, depth: int, notes: bool) -> None:
        self.cursor, self._depth, self._notes, self.ended = cursor, depth, notes, False

    def _inner(self, kind: Type) -> Any:
        return self.value(kind, kind.shape())

    def value(self, kind: Type, shape: str) -> Any:
        cursor = self.cursor
        if shape in ("word", "hard"):
            return Path(strings.read(cursor)) if shape == "hard" else strings.read(cursor)
        if shape in ("number", "row"):
            row = cursor.unpack(NUMBERS.get(kind.name) or ROWS[kind.label])
            return row if len(row) > 1 else row[0]
        if shape == "bool":
            return bool(cursor.byte())
        if shape == "guid":
            return "".join(f"{part:08X}" for part in cursor.unpack("<4I"))
        if shape == "tags":
            return [strings.read(cursor) for _ in cursor.items()]
        if shape == "bytes":
            return cursor.part(cursor.integer()).rest()
        if shape == "members":
            return read_fields(cursor, self._depth, self._notes)
        if shape == "array":
            return [self._inner(kind.of[0]) for _ in cursor.items(1)]
        if shape == "optional":
            return self._inner(kind.of[0]) if cursor.boolean() else None
        if shape in ("set", "map"):
            return self._changes(kind)
        if shape in ("soft", "text"):
            return self._soft_path() if shape == "soft" else self._text()
        raise UnreadableError(cursor.offset, f"{kind} is not known")

    def _changes(self, kind: Type) -> Changes:
        cursor, removed = self.cursor, None
        if cursor.integer() != -1:
            cursor.offset -= 4
            removed = [self._inner(kind.of[0]) for _ in cursor.items(1)]
        rows = [[self._inner(each) for each in kind.of] for _ in cursor.items(1)]
        return Changes(removed, rows if len(kind.of) == 2 else [row[0] for row in rows])

    def _soft_path(self) -> Path:
        cursor = self.cursor
        top = ".".join(name for name in (strings.read(cursor), strings.read(cursor)) if name != "None")
        (count,) = cursor.unpack("<i")
        sub = (
            cursor.part(count if count >= 0 else -2 * count)
            .rest()
            .decode("utf-16-le" if count < 0 else "utf-8", "replace")
        )
        self.ended |= sub.endswith("\0")
        return Path(f"{top}:{sub}".removesuffix("\0") if sub else top)

    def _text(self) -> dict[str, Any]:
        flags, kind = self.cursor.unpack("<Ib")
        if kind not in TEXTS:
            raise UnreadableError(self.cursor.offset, "a formatted text")
        names = (
            () if kind == -1 and not self.cursor.boolean() else TEXTS[kind] + ("notes",) * (self._notes and not kind)
        )
        return {"flags": flags, **{name: strings.read(self.cursor) for name in names}}


class _Writer:
    def __init__(self, ended: bool) -> None:
        self._ended = ended

    def _inner(self, kind: Type, value: Any) -> bytes:
        return self.value(kind, kind.shape(), value)

    def value(self, kind: Type, shape: str, value: Any) -> bytes:
        if shape in ("word", "hard"):
            return strings.write(value)
        if shape in ("number", "row"):
            return struct.pack(
                NUMBERS.get(kind.name) or ROWS[kind.label], *(value if type(value) is tuple else [value])
            )
        if shape == "bool":
            return bytes([value])
        if shape == "guid":
            return struct.pack("<4I", *struct.unpack(">4I", bytes.fromhex(value)))
        if shape == "tags":
            return counted([*map(strings.write, value)])
        if shape == "bytes":
            return int32(len(value)) + value
        if shape == "members":
            return write_fields(value)
        if shape == "array":
            return counted([self._inner(kind.of[0], item) for item in value])
        if shape == "optional":
            return int32(0) if value is None else int32(1) + self._inner(kind.of[0], value)
        if shape in ("set", "map"):
            removed, items = value
            rows = [b"".join(map(self._inner, kind.of, item if shape == "map" else [item])) for item in items]
            return (int32(-1) if removed is None else counted([self._inner(kind.of[0], k) for k in removed])) + counted(
                rows
            )
        return self._soft_path(value) if shape == "soft" else self._text(value)

    def _soft_path(self, path: str) -> bytes:
        top, _, sub = path.partition(":")
        package, _, asset = top.partition(".")
        bare = sub.encode("utf-8", "replace")
        end = strings.write(sub) if self._ended else int32(len(bare)) + bare
        return strings.write(package or "None") + strings.write(asset or "None") + end

    def _text(self, text: dict[str, Any]) -> bytes:
        kind = 11 if "table" in text else 0 if "key" in text else -1
        words = b"".join(strings.write(text[name]) for name in (*TEXTS[kind], "notes") if name in text)
        return struct.pack("<Ib", text["flags"], kind) + (int32("text" in text) if kind == -1 else b"") + words
