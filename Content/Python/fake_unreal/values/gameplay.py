"""Values that a game's own classes hold, and that Level Streaming Persistence saves."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from fake_unreal.values.structs import SoftClassPath, StructBase
from fake_unreal.values.text import Name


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
    gameplay_tags: list[GameplayTag] = field(default_factory=list)


class Struct(StructBase):
    """A test control: a value of one of the game's own structs, such as "/Game/Dir/S_Cargo.S_Cargo"."""

    def __init__(self, path: str = "", **members: Any) -> None:
        vars(self).update(members)
        self._path = path

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Struct) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"Struct{self.export_text()}"


@dataclass
class Maybe:
    """A test control: declares an optional property of the type of `example`. Python sees its value, or None."""

    example: Any
    value: Any = None


@dataclass
class Choice(StructBase):
    """A test control: a value of an enum that was made in the editor, such as "/Game/Dir/E_Mood.E_Mood"."""

    path: str = ""
    value: str = ""
    # All the values that the enum has.
    options: list[str] = field(default_factory=list)

    def saved_name(self, value: str) -> str:
        return f"{self.path.rpartition('.')[2]}::{value}"


@dataclass(frozen=True)
class Typed:
    """A test control: declares a property whose default does not show its type.

    `kind` is "byte", "int64" or "float", or for a reference "object" or "class", which is limited to `class_path`.
    """

    kind: str
    default: Any = None
    class_path: str = ""


@dataclass
class LevelStreamingPersistentProperty(StructBase):
    """One line of the settings that say which properties persist."""

    path: str = ""
    is_public: bool = False
    object_class_filter: list[SoftClassPath] = field(default_factory=list)
    outer_class_filter: list[SoftClassPath] = field(default_factory=list)
