"""The values inside the tags of a save, decoded and encoded again.

A value that does not end exactly where its tag ends is left as bytes, so a type that we misread is never changed.
"""

from __future__ import annotations

import enum
import functools
import struct
from collections.abc import Iterable, Iterator
from typing import Any, Callable, NamedTuple

from usd_cache_persistence.formats.archive import Cursor, UnreadableError, pack_array, pack_bytes, pack_int32, pack_text
from usd_cache_persistence.formats.tags import IS_NATIVE, IS_SKIPPED, IS_TRUE, PropertyType, Tag, read_tags, write_tags


class Encoding(str, enum.Enum):
    """How a value is stored. Each comment says what the value is in Python."""

    BOOL = "bool"
    # A number, or a tuple of them for a struct such as a vector.
    NUMBERS = "numbers"
    # A str: a string, a name or an enum's value.
    STRING = "string"
    # An ObjectPath, and a SoftPath.
    HARD_REFERENCE = "hard reference"
    SOFT_REFERENCE = "soft reference"
    # A str of 32 hex digits.
    GUID = "guid"
    # A list of str.
    GAMEPLAY_TAGS = "gameplay tags"
    # A dict of "flags" and the strings of its kind, as in TEXT_STRINGS.
    TEXT = "text"
    BYTES = "bytes"
    # A list of Field.
    TAGGED_STRUCT = "tagged struct"
    # A list.
    ARRAY = "array"
    # The value inside, or None.
    OPTIONAL = "optional"
    # A Delta, both.
    SET = "set"
    MAP = "map"
    # An Undecoded.
    UNKNOWN = "unknown"


_NUMBER_TYPES = {
    "Int8Property": struct.Struct("<b"),
    "ByteProperty": struct.Struct("<B"),
    "Int16Property": struct.Struct("<h"),
    "UInt16Property": struct.Struct("<H"),
    "IntProperty": struct.Struct("<i"),
    "UInt32Property": struct.Struct("<I"),
    "Int64Property": struct.Struct("<q"),
    "UInt64Property": struct.Struct("<Q"),
    "FloatProperty": struct.Struct("<f"),
    "DoubleProperty": struct.Struct("<d"),
}
# Structs that write themselves as a row of numbers.
_NUMBER_STRUCTS = {
    "Vector": struct.Struct("<ddd"),
    "Vector_NetQuantize": struct.Struct("<ddd"),
    "Rotator": struct.Struct("<ddd"),
    "Vector2D": struct.Struct("<dd"),
    "Vector4": struct.Struct("<dddd"),
    "Plane": struct.Struct("<dddd"),
    "Quat": struct.Struct("<dddd"),
    "Vector3f": struct.Struct("<fff"),
    "Rotator3f": struct.Struct("<fff"),
    "Vector2f": struct.Struct("<ff"),
    "Vector4f": struct.Struct("<ffff"),
    "Quat4f": struct.Struct("<ffff"),
    "IntPoint": struct.Struct("<ii"),
    "IntVector": struct.Struct("<iii"),
    "LinearColor": struct.Struct("<ffff"),
    "Color": struct.Struct("<BBBB"),
    "Box": struct.Struct("<ddddddB"),
    "DateTime": struct.Struct("<q"),
    "Timespan": struct.Struct("<q"),
}
# The structs that we know to write themselves, and not as a list of tags.
NATIVE_STRUCTS = {
    **dict.fromkeys(_NUMBER_STRUCTS, Encoding.NUMBERS),
    "Guid": Encoding.GUID,
    "GameplayTagContainer": Encoding.GAMEPLAY_TAGS,
    "SoftObjectPath": Encoding.SOFT_REFERENCE,
    "SoftClassPath": Encoding.SOFT_REFERENCE,
}
_SIMPLE_TYPES = {
    **dict.fromkeys(_NUMBER_TYPES, Encoding.NUMBERS),
    "BoolProperty": Encoding.BOOL,
    "NameProperty": Encoding.STRING,
    "StrProperty": Encoding.STRING,
    "EnumProperty": Encoding.STRING,
    "TextProperty": Encoding.TEXT,
    "ObjectProperty": Encoding.HARD_REFERENCE,
    "ClassProperty": Encoding.HARD_REFERENCE,
    "WeakObjectProperty": Encoding.HARD_REFERENCE,
    "InterfaceProperty": Encoding.HARD_REFERENCE,
    "SoftObjectProperty": Encoding.SOFT_REFERENCE,
    "SoftClassProperty": Encoding.SOFT_REFERENCE,
}
# By the type's name and its number of parameters.
_CONTAINER_TYPES = {
    ("ArrayProperty", 1): Encoding.ARRAY,
    ("OptionalProperty", 1): Encoding.OPTIONAL,
    ("SetProperty", 1): Encoding.SET,
    ("MapProperty", 2): Encoding.MAP,
}
CONTAINERS = frozenset(_CONTAINER_TYPES.values())
_BYTE_ARRAY = PropertyType("ArrayProperty", (PropertyType("ByteProperty"),))

# The kinds of text that we decode, by the engine's number, and the strings that each has.
_LITERAL_TEXT = -1
_LOCALIZED_TEXT = 0
_STRING_TABLE_TEXT = 11
TEXT_STRINGS = {
    _LITERAL_TEXT: ("text",),
    _LOCALIZED_TEXT: ("namespace", "key", "text"),
    _STRING_TABLE_TEXT: ("table", "key"),
}
_TEXT_FLAGS_AND_KIND = struct.Struct("<Ib")

_GUID = struct.Struct("<4I")
_GUID_AS_WRITTEN = struct.Struct(">4I")
# In place of the count of keys to remove from a set or a map.
_REPLACE_WHOLE = -1


@functools.lru_cache(maxsize=1024)
def encoding_of(property_type: PropertyType, flags: int | None = None) -> Encoding:
    """Return how a value of a type is stored. `flags` are those of its tag: a value in a container has none."""
    if flags is not None and flags & IS_SKIPPED:
        return Encoding.UNKNOWN
    name, parameters = property_type
    if name == "StructProperty":
        if flags is None:
            return NATIVE_STRUCTS.get(property_type.label, Encoding.TAGGED_STRUCT)
        if flags & IS_NATIVE:
            return NATIVE_STRUCTS.get(property_type.label, Encoding.UNKNOWN)
        return Encoding.TAGGED_STRUCT
    if name == "ByteProperty" and parameters:
        # The parameter is an enum, whose values are stored by name.
        return Encoding.STRING
    if property_type == _BYTE_ARRAY:
        return Encoding.BYTES
    if name in _SIMPLE_TYPES:
        return _SIMPLE_TYPES[name]
    return _CONTAINER_TYPES.get((name, len(parameters)), Encoding.UNKNOWN)


def number_layout(property_type: PropertyType) -> struct.Struct:
    """Return the layout of a type whose encoding is NUMBERS. It has one letter for each number."""
    return _NUMBER_TYPES.get(property_type.name) or _NUMBER_STRUCTS[property_type.label]


def text_kind(text: dict[str, Any]) -> int:
    """Return the key of TEXT_STRINGS that a decoded text belongs to."""
    if "table" in text:
        return _STRING_TABLE_TEXT
    return _LOCALIZED_TEXT if "key" in text else _LITERAL_TEXT


class ObjectPath(str):
    """A reference to an object, as opposed to a string that happens to look like a path."""


class SoftPath(ObjectPath):
    """A soft reference. It stays a path, where a hard one must find its object at the moment that it is loaded."""


class Undecoded(NamedTuple):
    """A value that we cannot decode."""

    data: bytes


class Delta(NamedTuple):
    """A set or a map, which is stored as its difference from the class's default."""

    # The keys to take out of the default. None if the default is replaced whole.
    removed: list[Any] | None
    # A set's elements, or a map's entries, each a list of a key and a value.
    items: list[Any]


class Field(NamedTuple):
    """A tag together with its decoded value."""

    tag: Tag
    encoding: Encoding
    value: Any
    # Whether the soft references in it end their sub-path with a NUL, as older engines write them.
    nul_ended: bool = False

    def is_exact(self) -> bool:
        """Whether encoding its value gives its bytes again. Only then can a part of it be changed safely."""
        return not isinstance(self.value, Undecoded) and self._encode(self.value) == self.tag.data

    def with_value(self, value: Any) -> Field:
        """Return a copy that holds another value, with its tag's bytes to match."""
        name, property_type, flags, extras, _ = self.tag
        if self.encoding is Encoding.BOOL and not isinstance(value, Undecoded):
            flags = flags | IS_TRUE if value else flags & ~IS_TRUE
        tag = Tag(name, property_type, flags, extras, self._encode(value))
        return Field(tag, self.encoding, value, self.nul_ended)

    def _encode(self, value: Any) -> bytes:
        if isinstance(value, Undecoded):
            return value.data
        if self.encoding is Encoding.BOOL:
            return b""
        return _Encoder(self.nul_ended).encode(self.tag.type, self.encoding, value)


def read_fields(cursor: Cursor, depth: int = 0, text_notes: bool = False) -> list[Field]:
    """Read a list of tags, and decode each.

    `text_notes` is for a save game from an editor build, where a localized text has developer notes as well.
    """
    return [decode_tag(tag, depth, text_notes) for tag in read_tags(cursor, depth=depth)]


def hard_references(value: Any) -> Iterator[str]:
    """Yield the path in each hard reference of a field or a decoded value, at any depth, unless it is null."""
    if type(value) is ObjectPath and value:
        yield value
    elif isinstance(value, Field):
        yield from hard_references(value.value)
    elif isinstance(value, Delta):
        yield from hard_references(value.items)
    elif isinstance(value, list):
        for item in value:
            yield from hard_references(item)


def elements_by_type(property_type: PropertyType, value: Any) -> list[list[Any]] | None:
    """Return what a container holds, as a list for each parameter of its type. None if it is no decoded container."""
    encoding = encoding_of(property_type)
    if isinstance(value, Undecoded):
        return None
    if encoding in (Encoding.ARRAY, Encoding.BYTES):
        return [list(value)]
    if encoding is Encoding.OPTIONAL:
        return [[] if value is None else [value]]
    if encoding is Encoding.SET:
        return [value.items]
    if encoding is Encoding.MAP:
        return [[key for key, _ in value.items], [item for _, item in value.items]]
    return None


def write_fields(fields: Iterable[Field]) -> bytes:
    return write_tags([field.tag for field in fields])


def decode_tag(tag: Tag, depth: int = 0, text_notes: bool = False) -> Field:
    encoding = encoding_of(tag.type, tag.flags)
    if encoding is Encoding.BOOL:
        return Field(tag, encoding, Undecoded(tag.data) if tag.data else bool(tag.flags & IS_TRUE))
    decoder = _Decoder(tag.data, depth + 1, text_notes)
    try:
        value = _DECODERS[encoding](decoder, tag.type)
    except UnreadableError:
        return Field(tag, encoding, Undecoded(tag.data))
    if decoder.cursor.remaining:
        value = Undecoded(tag.data)
    return Field(tag, encoding, value, decoder.nul_ended)


class _Decoder:
    """Decodes the bytes of one tag, with a method for each encoding."""

    def __init__(self, data: bytes, depth: int, text_notes: bool) -> None:
        self.cursor = Cursor(data)
        self.nul_ended = False
        self._depth = depth
        self._text_notes = text_notes

    def _element(self, element_type: PropertyType) -> Any:
        return _DECODERS[encoding_of(element_type)](self, element_type)

    def _elements(self, element_type: PropertyType) -> list[Any]:
        return [self._element(element_type) for _ in self.cursor.items(1)]

    def boolean(self, _: PropertyType) -> bool:
        """Read a boolean in a container. One that has a tag of its own is in that tag's flags."""
        return self.cursor.byte() != 0

    def numbers(self, property_type: PropertyType) -> Any:
        numbers = self.cursor.unpack(number_layout(property_type))
        return numbers if len(numbers) > 1 else numbers[0]

    def string(self, _: PropertyType) -> str:
        return self.cursor.exact_text()

    def hard_reference(self, _: PropertyType) -> ObjectPath:
        return ObjectPath(self.cursor.exact_text())

    def soft_reference(self, _: PropertyType) -> SoftPath:
        package = self.cursor.exact_text()
        asset = self.cursor.exact_text()
        path = ".".join([name for name in (package, asset) if name != "None"])
        length = self.cursor.integer()
        if length >= 0:
            sub_path = self.cursor.take(length).decode("utf-8", "replace")
        else:
            sub_path = self.cursor.take(-2 * length).decode("utf-16-le", "replace")
        if sub_path.endswith("\0"):
            self.nul_ended = True
        if sub_path:
            path += ":" + sub_path.removesuffix("\0")
        return SoftPath(path)

    def guid(self, _: PropertyType) -> str:
        return _GUID_AS_WRITTEN.pack(*self.cursor.unpack(_GUID)).hex().upper()

    def gameplay_tags(self, _: PropertyType) -> list[str]:
        return [self.cursor.exact_text() for _ in self.cursor.items()]

    def text(self, _: PropertyType) -> dict[str, Any]:
        flags, kind = self.cursor.unpack(_TEXT_FLAGS_AND_KIND)
        if kind not in TEXT_STRINGS:
            raise UnreadableError(self.cursor.offset, "a formatted text")
        text = {"flags": flags}
        if kind == _LITERAL_TEXT:
            has_string = self.cursor.boolean()
            if not has_string:
                return text
        for name in TEXT_STRINGS[kind]:
            text[name] = self.cursor.exact_text()
        if kind == _LOCALIZED_TEXT and self._text_notes:
            text["notes"] = self.cursor.exact_text()
        return text

    def byte_array(self, _: PropertyType) -> bytes:
        return self.cursor.take(self.cursor.integer())

    def tagged_struct(self, _: PropertyType) -> list[Field]:
        return read_fields(self.cursor, self._depth, self._text_notes)

    def array(self, property_type: PropertyType) -> list[Any]:
        return self._elements(property_type.parameters[0])

    def optional(self, property_type: PropertyType) -> Any:
        is_set = self.cursor.boolean()
        return self._element(property_type.parameters[0]) if is_set else None

    def set(self, property_type: PropertyType) -> Delta:
        (element_type,) = property_type.parameters
        removed = self._removed_keys(element_type)
        return Delta(removed, self._elements(element_type))

    def map(self, property_type: PropertyType) -> Delta:
        key_type, value_type = property_type.parameters
        removed = self._removed_keys(key_type)
        return Delta(removed, [[self._element(key_type), self._element(value_type)] for _ in self.cursor.items(1)])

    def _removed_keys(self, key_type: PropertyType) -> list[Any] | None:
        start = self.cursor.offset
        if self.cursor.integer() == _REPLACE_WHOLE:
            return None
        self.cursor.offset = start
        return self._elements(key_type)

    def unknown(self, property_type: PropertyType) -> Any:
        raise UnreadableError(self.cursor.offset, f"{property_type} is not known")


_DECODERS: dict[Encoding, Callable[[_Decoder, PropertyType], Any]] = {
    Encoding.BOOL: _Decoder.boolean,
    Encoding.NUMBERS: _Decoder.numbers,
    Encoding.STRING: _Decoder.string,
    Encoding.HARD_REFERENCE: _Decoder.hard_reference,
    Encoding.SOFT_REFERENCE: _Decoder.soft_reference,
    Encoding.GUID: _Decoder.guid,
    Encoding.GAMEPLAY_TAGS: _Decoder.gameplay_tags,
    Encoding.TEXT: _Decoder.text,
    Encoding.BYTES: _Decoder.byte_array,
    Encoding.TAGGED_STRUCT: _Decoder.tagged_struct,
    Encoding.ARRAY: _Decoder.array,
    Encoding.OPTIONAL: _Decoder.optional,
    Encoding.SET: _Decoder.set,
    Encoding.MAP: _Decoder.map,
    Encoding.UNKNOWN: _Decoder.unknown,
}


class _Encoder:
    """The reverse of _Decoder."""

    def __init__(self, nul_ended: bool) -> None:
        self._nul_ended = nul_ended

    def encode(self, property_type: PropertyType, encoding: Encoding, value: Any) -> bytes:
        return _ENCODERS[encoding](self, property_type, value)

    def _element(self, element_type: PropertyType, value: Any) -> bytes:
        return self.encode(element_type, encoding_of(element_type), value)

    def _elements(self, element_type: PropertyType, values: list[Any]) -> bytes:
        return pack_array([self._element(element_type, value) for value in values])

    def boolean(self, _: PropertyType, value: bool) -> bytes:
        return bytes([value])

    def numbers(self, property_type: PropertyType, value: Any) -> bytes:
        numbers = value if isinstance(value, tuple) else (value,)
        return number_layout(property_type).pack(*numbers)

    def string(self, _: PropertyType, value: str) -> bytes:
        return pack_text(value)

    def soft_reference(self, _: PropertyType, path: str) -> bytes:
        asset_path, _colon, sub_path = path.partition(":")
        package, _dot, asset = asset_path.partition(".")
        packed = pack_text(package or "None") + pack_text(asset or "None")
        if self._nul_ended:
            return packed + pack_text(sub_path)
        return packed + pack_bytes(sub_path.encode("utf-8", "replace"))

    def guid(self, _: PropertyType, digits: str) -> bytes:
        return _GUID.pack(*_GUID_AS_WRITTEN.unpack(bytes.fromhex(digits)))

    def gameplay_tags(self, _: PropertyType, names: list[str]) -> bytes:
        return pack_array([pack_text(name) for name in names])

    def text(self, _: PropertyType, text: dict[str, Any]) -> bytes:
        kind = text_kind(text)
        packed = _TEXT_FLAGS_AND_KIND.pack(text["flags"], kind)
        if kind == _LITERAL_TEXT:
            packed += pack_int32("text" in text)
        for name in (*TEXT_STRINGS[kind], "notes"):
            if name in text:
                packed += pack_text(text[name])
        return packed

    def byte_array(self, _: PropertyType, data: bytes) -> bytes:
        return pack_bytes(data)

    def tagged_struct(self, _: PropertyType, members: list[Field]) -> bytes:
        return write_fields(members)

    def array(self, property_type: PropertyType, values: list[Any]) -> bytes:
        return self._elements(property_type.parameters[0], values)

    def optional(self, property_type: PropertyType, value: Any) -> bytes:
        if value is None:
            return pack_int32(False)
        return pack_int32(True) + self._element(property_type.parameters[0], value)

    def set(self, property_type: PropertyType, delta: Delta) -> bytes:
        (element_type,) = property_type.parameters
        return self._removed_keys(element_type, delta) + self._elements(element_type, delta.items)

    def map(self, property_type: PropertyType, delta: Delta) -> bytes:
        key_type, value_type = property_type.parameters
        entries = [self._element(key_type, key) + self._element(value_type, value) for key, value in delta.items]
        return self._removed_keys(key_type, delta) + pack_array(entries)

    def _removed_keys(self, key_type: PropertyType, delta: Delta) -> bytes:
        if delta.removed is None:
            return pack_int32(_REPLACE_WHOLE)
        return self._elements(key_type, delta.removed)


_ENCODERS: dict[Encoding, Callable[[_Encoder, PropertyType, Any], bytes]] = {
    Encoding.BOOL: _Encoder.boolean,
    Encoding.NUMBERS: _Encoder.numbers,
    Encoding.STRING: _Encoder.string,
    Encoding.HARD_REFERENCE: _Encoder.string,
    Encoding.SOFT_REFERENCE: _Encoder.soft_reference,
    Encoding.GUID: _Encoder.guid,
    Encoding.GAMEPLAY_TAGS: _Encoder.gameplay_tags,
    Encoding.TEXT: _Encoder.text,
    Encoding.BYTES: _Encoder.byte_array,
    Encoding.TAGGED_STRUCT: _Encoder.tagged_struct,
    Encoding.ARRAY: _Encoder.array,
    Encoding.OPTIONAL: _Encoder.optional,
    Encoding.SET: _Encoder.set,
    Encoding.MAP: _Encoder.map,
}
