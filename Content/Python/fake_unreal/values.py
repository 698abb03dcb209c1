"""The engine's value types: names, containers, structs and enums."""

from __future__ import annotations

import copy
import dataclasses
import enum
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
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
        self._type = type
        self._items: Any = []

    def append(self, value: T) -> None:
        self._items.append(Name(value) if self._type is Name and isinstance(value, str) else value)

    def extend(self, values: Iterable[T]) -> None:
        for value in values:
            self.append(value)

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


class Set(AbstractSet[T]):
    def __init__(self, type: type) -> None:
        self._items: list[T] = []

    def __contains__(self, item: object) -> bool:
        return item in self._items

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


def array(items: Iterable[T]) -> Array[T]:
    result: Array[T] = Array(object)
    result._items = items if isinstance(items, bytes) else list(items)
    return result


def mapping(items: dict[K, T]) -> Map[K, T]:
    result: Map[K, T] = Map(object, object)
    result._items = items
    return result


@dataclass
class StructBase(Exposed):
    def get_editor_property(self, name: Name | str) -> Any:
        return vars(self)[self._member(name)]

    def set_editor_property(self, name: Name | str, value: object, notify_mode: object = None) -> None:
        vars(self)[self._member(name)] = value

    def _member(self, name: Name | str) -> str:
        """By its Python name, or by its C++ name."""
        wanted = {str(name).replace("_", "").lower(), re.sub(r"^b(?=[A-Z])", "", str(name)).lower()}
        for member in vars(self):
            if member.replace("_", "").lower() in wanted:
                return member
        raise Exception(f"{type(self).__name__}: Failed to find property '{name}'")

    def export_text(self) -> str:
        return "(" + ",".join(f"{name}={value}" for name, value in vars(self).items()) + ")"

    def import_text(self, content: str) -> bool:
        for name, text in re.findall(r"(\w+)=([^,)]*)", content):
            kind = type(vars(self)[name])
            setattr(self, name, text == "True" if kind is bool else kind(text))
        return True


def copy_of(value: T) -> T:
    return copy.deepcopy(value) if isinstance(value, (StructBase, list, set, dict)) else value


def floats(value: T) -> T:
    """A copy of a vector or a rotator, whose members a script may have given as whole numbers."""
    return type(value)(*map(float, vars(value).values()))


@dataclass
class Vector(StructBase):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0

    def __add__(self, other: Vector) -> Vector:
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vector) -> Vector:
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, other: Vector | float) -> Vector:
        by = other if isinstance(other, Vector) else Vector(other, other, other)
        return Vector(self.x * by.x, self.y * by.y, self.z * by.z)


@dataclass
class Rotator(StructBase):
    roll: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0

    def quaternion(self) -> Quat:
        (sr, cr), (sp, cp), (sy, cy) = (
            (math.sin(a), math.cos(a)) for a in (math.radians(d) / 2 for d in vars(self).values())
        )
        return Quat(
            cr * sp * sy - sr * cp * cy,
            -cr * sp * cy - sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        )


@dataclass
class Quat(StructBase):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 0.0

    def rotator(self) -> Rotator:
        x, y, z, w = self.x, self.y, self.z, self.w
        roll, yaw = (
            math.atan2(-2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
            math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
        )
        pitch = math.asin(max(-1.0, min(1.0, 2 * (z * x - w * y))))
        return Rotator(*(round(math.degrees(angle), 9) + 0.0 for angle in (roll, pitch, yaw)))


@dataclass(init=False)
class Transform(StructBase):
    rotation: Quat
    translation: Vector
    scale3d: Vector

    def __init__(
        self, location: Vector | None = None, rotation: Rotator | None = None, scale: Vector | None = None
    ) -> None:
        self.rotation = Rotator.quaternion.__wrapped__(rotation or Rotator())  # type: ignore[attr-defined]
        self.translation, self.scale3d = copy_of(location or Vector()), copy_of(scale or Vector(1.0, 1.0, 1.0))


@dataclass
class LinearColor(StructBase):
    r: float = 0.0
    g: float = 0.0
    b: float = 0.0
    a: float = 0.0


@dataclass(init=False)
class Guid(StructBase):
    a: int
    b: int
    c: int
    d: int

    def __init__(self) -> None:
        self.a = self.b = self.c = self.d = 0


@dataclass(init=False)
class GameplayTag(StructBase):
    """A test sets `tag_name` with `import_text`, as a script must."""

    tag_name: Name

    def __init__(self, value: GameplayTag | None = None) -> None:
        self.tag_name = value.tag_name if value else Name()

    def import_text(self, content: str) -> bool:
        self.tag_name = Name(re.sub(r'^\(TagName=|["()]', "", content))
        return True


@dataclass
class GameplayTagContainer(StructBase):
    gameplay_tags: list[GameplayTag] = dataclasses.field(default_factory=list)


class Struct(StructBase):
    """A test control: a value of one of the game's own structs, such as "/Game/Dir/S_Cargo.S_Cargo"."""

    def __init__(self, path: str = "", **members: Any) -> None:
        vars(self).update(members, _path=path)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Struct) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"Struct{self.export_text()}"


@dataclass
class Maybe:
    """A test control: declares an optional property of the type of `example`. Python sees its value, or None."""

    example: Any
    value: Any = None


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


class SoftClassPath(SoftObjectPath):
    pass


@dataclass
class LevelStreamingPersistentProperty(StructBase):
    path: str = ""
    is_public: bool = False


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


class ComponentMobility(EnumBase):
    STATIC = 0
    STATIONARY = 1
    MOVABLE = 2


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
    if isinstance(value, _Words):
        return {"type": type(value).__name__, "fields": {"value": str(value)}}
    if isinstance(value, (StructBase, Maybe)):
        return {"type": type(value).__name__, "fields": {name: to_stored(each) for name, each in vars(value).items()}}
    if isinstance(value, (set, dict)):
        items = value.items() if isinstance(value, dict) else sorted(value, key=str)
        return {"type": type(value).__name__, "items": to_stored(list(items))}
    return [*map(to_stored, value)] if isinstance(value, (list, tuple)) else value


def from_stored(value: Any) -> Any:
    if not isinstance(value, dict):
        return [*map(from_stored, value)] if isinstance(value, list) else value
    if "items" in value:
        return (dict if value["type"] == "dict" else set)(from_stored(value["items"]))
    kind = globals()[value["type"]]
    if "member" in value or issubclass(kind, _Words):
        return kind[value["member"]] if "member" in value else kind(**value["fields"])
    made = object.__new__(kind)
    vars(made).update({name: from_stored(each) for name, each in value["fields"].items()})
    return made
