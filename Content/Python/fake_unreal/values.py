"""The engine's value types: names, containers, structs and enums."""

from __future__ import annotations

import dataclasses
import enum
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from fake_unreal.core.guard import Exposed

T = TypeVar("T")
K = TypeVar("K")


class _Words(Exposed):
    """Not a `str`, as in the engine: code that forgets `str()` must fail here too."""

    _also_accepts = (str,)
    _text: str

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f'{type(self).__name__}("{self._text}")'

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (str, _Words)) and str(other).lower() == self._text.lower()

    def __hash__(self) -> int:
        return hash((type(self), self._text.lower()))


class Name(_Words):
    def __init__(self, value: Name | str = "None") -> None:
        self._text = str(value) or "None"


class Text(_Words):
    def __init__(self, value: Text | str = "") -> None:
        self._text = str(value)


class Array(Sequence[T]):
    """Neither a list nor a buffer."""

    def __init__(self, type: type) -> None:
        self._items: Sequence[T] = []

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class Map(Mapping[K, T]):
    def __init__(self, key: type, value: type) -> None:
        self._items: dict[K, T] = {}

    def __getitem__(self, key: K) -> T:
        return self._items[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def items(self) -> Any:
        return self._items.items()


def array(items: Iterable[T]) -> Array[T]:
    result: Array[T] = Array(object)
    result._items = items if isinstance(items, bytes) else list(items)  # type: ignore[assignment]
    return result


def mapping(items: dict[K, T]) -> Map[K, T]:
    result: Map[K, T] = Map(object, object)
    result._items = items
    return result


@dataclass
class StructBase(Exposed):
    def get_editor_property(self, name: Name | str) -> Any:
        if str(name) not in vars(self):
            raise Exception(f"{type(self).__name__}: Failed to find property '{name}'")
        return vars(self)[str(name)]

    def export_text(self) -> str:
        return "(" + ",".join(f"{name}={value}" for name, value in vars(self).items()) + ")"

    def import_text(self, content: str) -> bool:
        for name, text in re.findall(r"(\w+)=([^,)]*)", content):
            kind = type(vars(self)[name])
            setattr(self, name, text == "True" if kind is bool else kind(text))
        return True


def copy_of(value: T) -> T:
    return dataclasses.replace(value) if isinstance(value, StructBase) else value


@dataclass
class Vector(StructBase):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@dataclass
class Rotator(StructBase):
    roll: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0


class SoftObjectPath(StructBase):
    """Has no string accessor but `export_text`."""

    def __init__(self, path_string: str = "") -> None:
        self._path = path_string

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SoftObjectPath) and other._path.lower() == self._path.lower()

    def __repr__(self) -> str:
        return "<Struct 'SoftObjectPath' {}>"

    def export_text(self) -> str:
        return self._path or "None"


@dataclass
class TopLevelAssetPath(StructBase):
    package_name: Name | str = ""
    asset_name: Name | str = ""

    def __post_init__(self) -> None:
        self.package_name, self.asset_name = Name(self.package_name), Name(self.asset_name)


@dataclass
class DirectoryPath(StructBase):
    path: str = ""


@dataclass
class FilePath(StructBase):
    file_path: str = ""


@dataclass
class UsdMetadataImportOptions(StructBase):
    collect_metadata: bool = True
    collect_from_entire_subtrees: bool = False
    collect_on_components: bool = False
    invert_filters: bool = False


class EnumBase(enum.Enum):
    pass


class UsdStageState(EnumBase):
    CLOSED = 0
    OPENED = 1
    OPENED_AND_LOADED = 2


class UsdInitialLoadSet(EnumBase):
    LOAD_ALL = 0
    LOAD_NONE = 1


class UsdInterpolationType(EnumBase):
    HELD = 0
    LINEAR = 1


class PropertyAccessChangeNotifyMode(EnumBase):
    DEFAULT = 0
    NEVER = 1
    ALWAYS = 2


def to_stored(value: Any) -> Any:
    """A property value as JSON, for a package file."""
    if isinstance(value, EnumBase):
        return {"type": type(value).__name__, "member": value.name}
    if isinstance(value, Name):
        return {"type": "Name", "fields": {"value": str(value)}}
    if isinstance(value, StructBase):
        return {"type": type(value).__name__, "fields": vars(value)}
    return value


def from_stored(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kind = globals()[value["type"]]
    return kind[value["member"]] if "member" in value else kind(**value["fields"])
