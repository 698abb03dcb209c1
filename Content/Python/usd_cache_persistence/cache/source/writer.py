"""Adding to a cache. Only the engine writes packages, so only a live editor provides these interfaces."""

import enum
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, Union, runtime_checkable

from usd_cache_persistence.cache.source.reader import Options, RootLayer


class Way(str, enum.Enum):
    """How we saw that an entry belongs to a stage. No one lookup of the engine's finds them all. Surest first."""

    # The stage actor lists it for a prim.
    PRIM = "prim"
    # Another of the stage's assets refers to it.
    NEED = "need"
    # One of the stage's components shows it.
    COMPONENT = "component"
    # The stage actor can name the prim that it came from.
    SOURCE = "source"
    # Nothing links it to the stage, but the load asked the cache for it.
    LOAD = "load"
    # The load created it, and no more is known. No later load can show that it is unused.
    NEW = "new"


@dataclass
class StageAsset:
    """An entry that an open stage uses."""

    path: str
    class_name: str
    # It is of a class, or in a place, that the engine never saves.
    volatile: bool
    prims: list[str] = field(default_factory=list)
    # The hashes of the entries that it refers to.
    needs: list[str] = field(default_factory=list)
    way: Way = Way.PRIM
    # It had a file, and the load changed it in memory in a way that has to be saved.
    altered: bool = False
    # Of a mesh, the hash of each slot's material. It is empty for a material that is not an entry.
    slots: list[str] = field(default_factory=list)
    # Of a material, the hashes of its textures by parameter.
    textures: dict[str, str] = field(default_factory=dict)
    # Of a material that comes from a Material prim, each slot of the stage's components that shows it.
    shown_in: list[str] = field(default_factory=list)

    @property
    def is_material(self) -> bool:
        return "Material" in self.class_name


class OpenStage(NamedTuple):
    """What the engine generated, or found in the cache, for a stage."""

    assets: dict[str, StageAsset]
    # Entries with no link to the stage, of which it cannot be said whether the load asked for them.
    unsure: Collection[str] = ()


class Measured(NamedTuple):
    """One line of a budgeted cache's refresh log."""

    size: int
    class_name: str
    persistent: bool
    referencers: int


class Generator(Protocol):
    """A stage actor of our own, for the length of a warm."""

    def opened(self, file: RootLayer, options: Options, prims: Sequence[str]) -> AbstractContextManager[OpenStage]:
        """Open a stage until the block ends. The engine may then delete those of its assets that are not saved."""

    def save(self, hashes: Sequence[str]) -> None:
        """Save entries of the open stage to their own files."""

    def repainted_among(self, materials: Collection[str]) -> list[str]:
        """Return those of the open stage's materials that would get other textures if they were generated today."""

    def checkpoint(self, pins: Sequence[str]) -> dict[str, Measured]:
        """Let go of what was generated, and put the pins first. Returns the sizes that a refresh logged."""


class Writer(Protocol):
    """What both classes of cache can do."""

    def generator(self, pins: Sequence[str]) -> AbstractContextManager[Generator]:
        """Spawn a stage actor on this cache, until the block ends. It must not evict the `pins`."""

    def save(self) -> None:
        """Save the cache's own package."""


@runtime_checkable
class DirectoryWriter(Writer, Protocol):
    """Changes a directory cache's map from hashes to assets. No asset's file is touched."""

    def rescan(self) -> None:
        """Have the engine adopt the untracked assets in the cache's folder, as it does before each stage."""

    def track(self, entries: Mapping[str, str], files: Sequence[Path]) -> None:
        """Map these hashes to these object paths. `files` have arrived without the editor's knowledge."""

    def untrack(self, hashes: Collection[str]) -> None:
        """Drop these mappings."""

    def regenerating(self, paths: Collection[str], materials: Collection[str]) -> AbstractContextManager[None]:
        """Until the block ends, steer new assets towards these free paths, and hide these materials from the engine.

        The engine generates a texture only along with a material. What is generated and not saved is discarded.
        """


@runtime_checkable
class BudgetedWriter(Writer, Protocol):
    """Changes the order in which a budgeted cache evicts."""

    def touch(self, hashes: Sequence[str]) -> None:
        """Make these the most recently used."""

    def refresh(self) -> dict[str, Measured]:
        """Have the engine apply its budgets. Returns what it logged about each entry."""


AnyWriter = Union[DirectoryWriter, BudgetedWriter]
