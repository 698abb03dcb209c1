"""A payload's property values, from tagged serialization and from property bags."""

import contextlib
import hashlib
from dataclasses import dataclass
from typing import Any

from usd_cache_persistence.formats.archive import Cursor, UnreadableError
from usd_cache_persistence.formats.tags import read_tags, skip_control

NEWEST_BAG = 5
_NUMBERS = "Int8 Byte Int16 UInt16 Int UInt32 Int64 UInt64 Float Double"
NUMBERS = {f"{name}Property": f"<{code}" for name, code in zip(_NUMBERS.split(), "bBhHiIqQfd")}
STRUCTS = {"Vector": "<3d", "Rotator": "<3d", "Vector2D": "<2d", "Vector4": "<4d", "Quat": "<4d", "Vector3f": "<3f"}
WORDS = ("NameProperty", "StrProperty", "EnumProperty", "ByteProperty", "ObjectProperty")


@dataclass(frozen=True)
class Property:
    """`value` is None where only the size can be told. `digest` then still shows a change."""

    name: str
    public: bool
    type: str = ""
    value: Any = None
    size: int = 0
    digest: str = ""


def _value(types: list[str], true: bool, data: Cursor) -> Any:
    if types[0] == "BoolProperty":
        return true
    layout = STRUCTS.get(types[-1]) if types[0] == "StructProperty" else NUMBERS.get(types[0])
    for read in (lambda cursor: cursor.unpack(layout) if layout else None, Cursor.text if types[0] in WORDS else None):
        cursor = Cursor(data.rest())
        with contextlib.suppress(UnreadableError):
            value = read(cursor) if read else None
            if value is not None and not cursor.remaining:
                return value[0] if types[0] in NUMBERS and isinstance(value, tuple) else value
    return None


def _tags(cursor: Cursor, public: bool) -> dict[str, Property]:
    found = {}
    for name, types, index, true, data in read_tags(cursor):
        size, value = data.remaining, _value(types[:2], true, data)
        digest = hashlib.sha256(data.rest()).hexdigest()[:16] if value is None else ""
        kind = types[1] if types[0] == "StructProperty" and len(types) > 1 else types[0]
        label = f"{name}[{index}]" if index else name
        found[label] = Property(label, public, kind.removesuffix("Property"), value, size, digest)
    return found


def _listed(names: list[str], data: Cursor, public: bool) -> list[Property]:
    """The tag layout changed between engine versions. A layout that is not ours costs only the values."""
    whole = data.rest()
    try:
        if not public:
            skip_control(data)
        tags = _tags(data, public)
    except UnreadableError:
        digest = hashlib.sha256(whole).hexdigest()[:16]
        return [Property(name, public, size=len(whole), digest=digest) for name in names]
    wanted = {name.lower(): name for name in names}
    found = [tag for label, tag in tags.items() if label.partition("[")[0].lower() in wanted]
    tagged = {tag.name.partition("[")[0].lower() for tag in found}
    # A value that equals its class's default gets no tag.
    return found + [Property(name, public, "Default") for key, name in wanted.items() if key not in tagged]


def read_private(cursor: Cursor) -> tuple[str, list[Property]]:
    class_path, start, data = cursor.text(), cursor.offset, cursor.part(cursor.integer())
    names = [cursor.text() for _ in cursor.items()]
    if bool(names) != bool(data.remaining):
        raise UnreadableError(start, "a private record has data without names, or names without data")
    return class_path, _listed(names, data, public=False) if names else []


def read_public(cursor: Cursor, bag_version: int) -> tuple[str, list[Property]]:
    class_path, data = cursor.text(), Cursor(b"")
    if cursor.boolean():
        if not 0 < bag_version <= NEWEST_BAG:
            raise UnreadableError(cursor.offset, f"property bag version {bag_version} is not known")
        for _ in cursor.items(30):
            _skip_descriptor(cursor, bag_version)
        data = cursor.part(cursor.integer())
    names = [cursor.text() for _ in cursor.items()]
    return class_path, _listed(names, data, public=True) if names else []


def _skip_descriptor(cursor: Cursor, version: int) -> None:
    cursor.text()
    cursor.part(16)
    cursor.text()
    cursor.byte()
    containers = cursor.byte()
    cursor.part(containers if version >= 2 else 0)
    if cursor.boolean():
        for _ in cursor.items(8):
            cursor.text()
            cursor.text()
        if version >= 3:
            cursor.text()
    # Versions 4 and 5 are assumed, from third-party readers. The self-test probes them.
    cursor.part(8 if version >= 4 else 0)
    if version >= 5:
        cursor.byte()
        cursor.text()
