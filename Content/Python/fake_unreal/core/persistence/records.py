"""What the manager remembers of a level."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.persistence.archive import Archive, SavedProperty
from fake_unreal.values import Vector

# Private data is written as an object's is, with this byte before its tags. Public data is a property bag's.
PRIVATE_CONTROL_BYTE = b"\0"
# Among the parts of a spawned actor, the name of the actor itself.
ACTOR_PART = ""


@dataclass
class Record:
    """The private or the public properties of one object."""

    class_path: str = ""
    # The properties that it is about. One may be listed and have no tag.
    names: list[str] = field(default_factory=list)
    data: bytes = b""
    # The object's values when its level was loaded, which a private record is compared with. It is never serialized.
    baseline: dict[str, Any] | None = None
    # Of a public record from a payload: the objects that its references found when it was loaded, by path.
    resolved_objects: dict[str, Obj | None] | None = None

    def properties(self, public: bool) -> dict[str, SavedProperty]:
        """Return the tags in its data, by name."""
        return Archive(self.data if public else self.data[len(PRIVATE_CONTROL_BYTE) :]).properties()


@dataclass(frozen=True)
class RecordPair:
    """Both records of a spawned actor, or of one of its components."""

    private: Record
    public: Record


@dataclass(frozen=True)
class Spawn:
    """An actor that was spawned during play, and is spawned again when its level comes back."""

    class_path: str
    location: Vector
    # By the name of the component, and under ACTOR_PART for the actor.
    parts: dict[str, RecordPair]


@dataclass
class LevelRecords:
    """All that is remembered of one level. Records are keyed by the full path of their object."""

    private: dict[str, Record] = field(default_factory=dict)
    public: dict[str, Record] = field(default_factory=dict)
    # The names of placed actors that were destroyed.
    removed: list[str] = field(default_factory=list)
    spawned: list[Spawn] = field(default_factory=list)
    # Whether the level's objects have been looked through for those that persist.
    is_indexed: bool = False
    # The level that its actors were last spawned in. If that very level is shown again, they are still in it.
    last_known_level: Obj | None = None

    def table(self, public: bool) -> dict[str, Record]:
        """Return the public or the private records."""
        return self.public if public else self.private
