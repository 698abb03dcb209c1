"""What the cache's policy needs from an engine. `engine/` provides it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, NamedTuple, Protocol

from usd_cache_persistence.working_copy import WorkingCopy

# A stage actor's settings by property name, as JSON values.
Options = dict[str, Any]


@dataclass
class Made:
    """An entry that an open stage uses."""

    path: str
    class_name: str
    # Of a class, or in a place, that the engine never saves.
    volatile: bool
    prims: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)


class Measured(NamedTuple):
    """One line of a budgeted cache's refresh log."""

    size: int
    class_name: str
    persistent: bool
    referencers: int


@dataclass(frozen=True)
class Budgets:
    """In the engine's MB of 1,000,000 bytes. Negative is unlimited, and 0 turns that storage off."""

    persistent_mb: float
    unreferenced_mb: float


@dataclass(frozen=True)
class StageUse:
    """What one stage actor asks for. `cache` is empty for the project's default."""

    stage: str
    options: Options
    cache: str


@dataclass(frozen=True)
class MapContents:
    uses: list[StageUse]
    unloaded: int


class Generator(Protocol):
    """A stage actor of our own, for the length of a warm."""

    def generate(self, file: Path, options: Options, prims: Sequence[str]) -> dict[str, Made]:
        """Open the stage, keep what it uses from being lost, and close it."""

    def checkpoint(self, pins: Sequence[str]) -> dict[str, Measured]:
        """Let go of what was generated, and put the pins first. Returns the sizes that a refresh logged."""


class Backend(Protocol):
    """What both cache classes offer."""

    path: str
    file: Path

    def tracked(self) -> dict[str, str]:
        """Object paths by hash. A budgeted cache lists the most recently used first."""

    def in_use(self) -> dict[str, str]:
        """The open stage, or the hold, that uses an entry, by hash."""

    def generator(self, pins: Sequence[str]) -> AbstractContextManager[Generator]: ...

    def save(self) -> None: ...


class DirectoryBackend(Backend, Protocol):
    directory: str

    def files(self, tracked: dict[str, str]) -> dict[str, str]:
        """Where each entry's package is, or would be. Empty for a path outside any content folder."""

    def in_memory(self, path: str) -> bool: ...

    def classes(self) -> dict[str, str]:
        """The class of every asset in the directory, by object path."""

    def referencers(self, path: str) -> list[str]: ...

    def sharing_caches(self) -> list[str]: ...

    def rescan(self) -> None: ...

    def remove(self, entries: dict[str, str], after_batch: Callable[[list[str]], None]) -> None:
        """Untrack and delete, in the order given. What cannot be deleted stays tracked, and raises."""

    def restore(self, entries: dict[str, str], files: Sequence[Path]) -> None: ...


class BudgetedBackend(Backend, Protocol):
    def budgets(self) -> Budgets: ...

    def set_budgets(self, budgets: Budgets) -> None: ...

    def loaded(self) -> dict[str, Made]: ...

    def blocked(self, hashes: Iterable[str]) -> set[str]:
        """Those with a referencer or a consumer."""

    def remove(self, hashes: Sequence[str]) -> list[str]:
        """Remove those that nothing uses, in the order given, and return them."""

    def touch(self, hashes: Sequence[str]) -> None: ...

    def refresh(self) -> dict[str, Measured]: ...

    def replace_file(self, source: Path) -> None:
        """Put another package file in the place of the cache's own, and load it."""


class Editor(Protocol):
    """The engine, apart from any one cache."""

    version: str
    working_copy: WorkingCopy

    def default_options(self) -> Options: ...

    def unsaved_packages(self) -> list[str]: ...

    def maps_using(self, cache: str) -> list[str]: ...

    def map_files(self, package: str) -> Collection[Path]:
        """The files that say which stages a map uses."""
