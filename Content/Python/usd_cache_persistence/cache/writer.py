"""Changing a cache. Only the engine writes packages, so only a live editor provides these."""

import enum
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, NamedTuple, Protocol, Union, runtime_checkable

from usd_cache_persistence.cache.source import Budgets, Options


class Way(str, enum.Enum):
    """How an entry was seen to belong to a stage, the surest first."""

    PRIM = "prim"
    NEED = "need"
    COMPONENT = "component"
    SOURCE = "source"
    # Nothing links it to the stage, but the load asked the cache for it.
    LOAD = "load"
    # The load created it, and no more is known. No later load can show that it is unused.
    NEW = "new"


@dataclass
class Made:
    """An entry that an open stage uses."""

    path: str
    class_name: str
    # Of a class, or in a place, that the engine never saves.
    volatile: bool
    prims: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    way: Way = Way.PRIM
    # It had a file, and the load changed it in memory.
    altered: bool = False


class Generated(NamedTuple):
    made: dict[str, Made]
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

    def generate(self, file: Path, options: Options, prims: Sequence[str]) -> Generated:
        """Open the stage, keep what it uses from being lost, and close it."""

    def save(self, hashes: Sequence[str]) -> None:
        """Save entries of the last stage that its load altered."""

    def checkpoint(self, pins: Sequence[str]) -> dict[str, Measured]:
        """Let go of what was generated, and put the pins first. Returns the sizes that a refresh logged."""


class Writer(Protocol):
    def generator(self, pins: Sequence[str]) -> AbstractContextManager[Generator]: ...

    def save(self) -> None: ...


@runtime_checkable
class DirectoryWriter(Writer, Protocol):
    def rescan(self) -> None: ...

    def remove(self, entries: dict[str, str], files: dict[str, Path], after_batch: Callable[[list[str]], None]) -> None:
        """Untrack in the order given, and delete those `files`. What cannot be deleted stays tracked, and raises."""

    def restore(self, entries: dict[str, str], files: Sequence[Path]) -> None: ...


@runtime_checkable
class BudgetedWriter(Writer, Protocol):
    def set_budgets(self, budgets: Budgets) -> None: ...

    def remove(self, hashes: Sequence[str]) -> list[str]:
        """Remove those that nothing uses, in the order given, and return them."""

    def touch(self, hashes: Sequence[str]) -> None: ...

    def refresh(self) -> dict[str, Measured]: ...

    def replace_file(self, source: Path) -> None:
        """Put another package file in the place of the cache's own, and load it."""


AnyWriter = Union[DirectoryWriter, BudgetedWriter]
