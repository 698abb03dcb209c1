"""Property values as tagged serialization writes them in a save, and the engine's way of reading bytes."""

from __future__ import annotations

import copy
import hashlib
import io
import struct
from collections.abc import Iterable
from typing import Any, Callable

from fake_unreal import values
from fake_unreal.core.guard import EngineCrash
from fake_unreal.core.layout import counted, int32, string
from fake_unreal.core.objects import Obj
from fake_unreal.values import EnumBase, Maybe, Name, SoftObjectPath, Struct, StructBase, Text

CORE = "/Script/CoreUObject"
# A type is its name and its parameters.
Kind = tuple[str, tuple[Any, ...]]
SIMPLE: dict[type, str] = {bool: "Bool", int: "Int", float: "Double", Name: "Name", str: "Str", Text: "Text"}
NUMBERS = {"BoolProperty": "<?", "IntProperty": "<i", "DoubleProperty": "<d"}
NATIVE = {
    "Vector": ("<3d", "x y z"),
    "Rotator": ("<3d", "pitch yaw roll"),
    "Quat": ("<4d", "x y z w"),
    "LinearColor": ("<4f", "r g b a"),
    "Guid": ("<4i", "a b c d"),
}
CONTAINERS: dict[type, str] = {list: "ArrayProperty", set: "SetProperty", dict: "MapProperty"}
Find = Callable[[str], "Obj | None"]


def _named(path: str) -> Kind:
    package, _, name = path.partition(".")
    return name, ((package, ()),)


def kind_of(value: Any, default: Any = None) -> Kind:
    """An empty container has the elements of its `default`, or else whole numbers."""
    if type(value) in SIMPLE:
        return f"{SIMPLE[type(value)]}Property", ()
    if type(value) in CONTAINERS:
        sample = value or default or ({0: 0} if isinstance(value, dict) else [0])
        first = next(iter(sample.items())) if isinstance(sample, dict) else [next(iter(sample))]
        return CONTAINERS[type(value)], tuple(map(kind_of, first))
    if isinstance(value, Maybe):
        return "OptionalProperty", (kind_of(value.example),)
    if isinstance(value, EnumBase):
        return "EnumProperty", (_named(f"/Script/Engine.E{type(value).__name__}"), ("ByteProperty", ()))
    if isinstance(value, SoftObjectPath):
        return "SoftObjectProperty", ()
    if isinstance(value, StructBase):
        name = type(value).__name__
        usual = f"{'/Script/GameplayTags' if name.startswith('Gameplay') else CORE}.{name}"
        return "StructProperty", (_named(vars(value).get("_path", usual)),)
    return "ObjectProperty", ()


def _members(value: StructBase) -> dict[str, str]:
    """The attribute behind each member's name. A Blueprint struct's names end in a number and a GUID."""
    names = [name for name in vars(value) if name != "_path"]
    if isinstance(value, Struct) and not vars(value)["_path"].startswith("/Script/"):
        return {f"{n}_{2 + i}_{hashlib.md5(n.encode()).hexdigest().upper()}": n for i, n in enumerate(names)}
    return {name if isinstance(value, Struct) else name.title().replace("_", ""): name for name in names}


def _kind_bytes(kind: Kind) -> bytes:
    return string(kind[0]) + counted([*map(_kind_bytes, kind[1])])


def tag(name: str, value: Any, default: Any, private: bool) -> bytes:
    """A private set or map is a difference from the `default`, and a private tagged struct has no members."""
    kind = kind_of(value, default)
    data = b"" if isinstance(value, bool) else _value(value, private, default if private else None)
    native = kind[0] == "StructProperty" and kind[1][0][0] in (*NATIVE, "GameplayTagContainer")
    return string(name) + _kind_bytes(kind) + int32(len(data)) + bytes([0x10 * (value is True) | 8 * native]) + data


def _value(value: Any, private: bool, base: Any = None) -> bytes:
    def inner(item: Any) -> bytes:
        return _value(item, private)

    name = type(value).__name__
    if type(value) in (bool, int, float):
        return struct.pack(NUMBERS[kind_of(value)[0]], value)
    if isinstance(value, Text):
        return struct.pack("<Ibi", 2, -1, 1) + string(str(value))
    if isinstance(value, (str, Name, EnumBase)):
        return string(f"E{name}::{value.name.title().replace('_', '')}" if isinstance(value, EnumBase) else str(value))
    if isinstance(value, list):
        return counted([*map(inner, value)])
    if isinstance(value, set):
        return b"".join(
            counted([*map(inner, sorted(side, key=str))]) for side in ((base or set()) - value, value - (base or set()))
        )
    if isinstance(value, dict):
        changed = [
            inner(key) + inner(item) for key, item in value.items() if key not in (base or {}) or base[key] != item
        ]
        return counted([inner(key) for key in base or () if key not in value]) + counted(changed)
    if isinstance(value, Maybe):
        return int32(0) if value.value is None else int32(1) + inner(value.value)
    if isinstance(value, SoftObjectPath):
        top, _, sub = value._path.partition(":")
        return b"".join(string(each or "None") for each in top.partition(".")[::2]) + counted(
            [*(bytes([b]) for b in sub.encode())]
        )
    if name in NATIVE:
        return struct.pack(NATIVE[name][0], *(getattr(value, member) for member in NATIVE[name][1].split()))
    if isinstance(value, values.GameplayTagContainer):
        return counted([string(str(each.tag_name)) for each in value.gameplay_tags])
    if isinstance(value, StructBase):
        members = {} if private else _members(value)
        return b"".join(tag(member, vars(value)[own], None, False) for member, own in members.items()) + string("None")
    return string(value.path if value else "")


class Archive:
    """Reads as the engine does: past the end everything is zero, and nonsense is a crash."""

    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data)

    def take(self, size: int) -> bytes:
        if not 0 <= size < 2**28:
            raise EngineCrash(f"Assertion failed while reading a payload: a size of {size}.")
        return self._stream.read(size).ljust(size, b"\0")

    def unpack(self, layout: str) -> Any:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def number(self) -> int:
        return int(self.unpack("<i")[0])

    def each(self) -> Iterable[int]:
        count = self.number()
        if not 0 <= count < 2**20:
            raise EngineCrash(f"Assertion failed while reading a payload: a count of {count}.")
        return range(count)

    def text(self) -> str:
        size = self.number()
        return self.take(size if size >= 0 else -2 * size).decode("latin-1" if size >= 0 else "utf-16-le", "replace")[
            :-1
        ]

    def _kind(self) -> Kind:
        return self.text(), tuple(self._kind() for _ in self.each())

    def tags(self) -> dict[str, tuple[Kind, int, bytes]]:
        found = {}
        while (name := self.text()) not in ("None", ""):
            kind, size, flags = self._kind(), self.number(), self.take(1)[0]
            self.take(4 * (flags & 1) + 8 * (flags & 2))
            found[name] = kind, flags, self.take(size)
        return found

    def value(self, kind: Kind, old: Any, base: Any, find: Find) -> Any:
        """`old` is what the property holds, which a struct's tags overwrite. A set or a map starts from `base`."""

        def inner(index: int = 0) -> Any:
            sample = (
                next(iter(old.items()), (None, None))[index] if isinstance(old, dict) else next(iter(old or [None]))
            )
            return self.value(kind[1][index], _blank(kind[1][index], sample), None, find)

        name = kind[0]
        if name in NUMBERS:
            return self.unpack(NUMBERS[name])[0]
        if name in ("StrProperty", "NameProperty", "ObjectProperty"):
            return {"StrProperty": str, "NameProperty": Name, "ObjectProperty": find}[name](self.text())  # type: ignore[operator]
        if name == "EnumProperty":
            word, members = self.text().rpartition(":")[2].lower(), getattr(values, kind[1][0][0][1:])
            return next((each for each in members if each.name.replace("_", "").lower() == word), old)
        if name == "TextProperty":
            history = self.unpack("<Ib")[1]
            return Text(["", *(self.text() for _ in range(3 if history == 0 else self.number()))][-1])
        if name == "ArrayProperty":
            return [inner() for _ in self.each()]
        if name == "SetProperty":
            return (set(base or ()) - {inner() for _ in self.each()}) | {inner() for _ in self.each()}
        if name == "MapProperty":
            gone = [inner() for _ in self.each()]
            return {
                **{k: v for k, v in (base or {}).items() if k not in gone},
                **{inner(): inner(1) for _ in self.each()},
            }
        if name == "OptionalProperty":
            return Maybe(
                old.example, self.value(kind[1][0], copy.deepcopy(old.example), None, find) if self.number() else None
            )
        if name == "SoftObjectProperty":
            top, sub = (
                f"{self.text()}.{self.text()}".replace("None.None", ""),
                self.take(self.number()).decode().rstrip("\0"),
            )
            return SoftObjectPath(f"{top}:{sub}" if sub else top)
        return self._struct(kind[1][0][0], copy.deepcopy(old), find) if name == "StructProperty" else old

    def _struct(self, name: str, made: Any, find: Find) -> Any:
        if name in NATIVE:
            vars(made).update(zip(NATIVE[name][1].split(), self.unpack(NATIVE[name][0])))
        elif name == "GameplayTagContainer":
            made.gameplay_tags = [
                values.from_stored({"type": "GameplayTag", "fields": {"tag_name": Name(self.text())}})
                for _ in self.each()
            ]
        else:
            members = _members(made)
            for member, found in self.tags().items():
                if member in members:
                    vars(made)[members[member]] = loaded(found, vars(made)[members[member]], None, find)
        return made


def _blank(kind: Kind, sample: Any) -> Any:
    """A new element of a container."""
    if kind[0] != "StructProperty":
        return sample
    if not isinstance(sample, Struct):
        return getattr(values, kind[1][0][0], Struct)()
    made = Struct(vars(sample)["_path"])
    vars(made).update(
        {name: type(each)() if each is not None else None for name, each in vars(sample).items() if name != "_path"}
    )
    return made


def loaded(found: tuple[Kind, int, bytes], old: Any, base: Any, find: Find) -> Any:
    """A tag of another type than the property's is passed over."""
    kind, flags, data = found
    if kind[0] != kind_of(old)[0]:
        return old
    return (
        bool(flags & 0x10)
        if kind[0] == "BoolProperty"
        else Archive(data).value(kind, base if old in ([], {}) and base else old, base, find)
    )
