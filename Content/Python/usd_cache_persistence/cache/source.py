"""Where facts about a cache come from. A source only looks."""

from __future__ import annotations

import abc
import enum
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.formats.usd_exports import SavedCache, Stored, read_cache

# A stage actor's settings by property name, as JSON values.
Options = dict[str, Any]


class CacheClass(str, enum.Enum):
    BUDGETED = "budgeted"
    DIRECTORY = "directory"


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
    has_file: bool
    unsaved: bool


def saved_cache(file: Path | str) -> SavedCache | None:
    """None if it cannot be read."""
    try:
        return read_package(file, read_cache)
    except (PackageError, OSError):
        return None


class Source(abc.ABC):
    """One cache and the project around it. The defaults are those of a cache that does not exist yet.

    An answer of None means "unknown", which is never to be read as "none".
    """

    path: str
    file: Path
    # For a cache that does not exist yet, what it would be.
    cache_class: CacheClass
    engine: str | None
    exists = False
    budgeted = False
    # The content folder of a directory cache.
    directory = ""

    def tracked(self) -> dict[str, str]:
        """Object paths by hash. A budgeted cache lists the most recently used first."""
        return {}

    def saved_paths(self) -> dict[str, str] | None:
        """As `tracked`, by the cache's file."""
        saved = saved_cache(self.file)
        return saved.paths if saved else None

    def files(self, tracked: dict[str, str]) -> dict[str, str]:
        """Where each package of a directory cache is, or would be. Empty for a path outside any content folder."""
        return {}

    def marks(self) -> dict[str, tuple[int, int, int]]:
        """The size and times of those files that it has looked at anyway."""
        return {}

    def in_memory(self, path: str) -> bool:
        """Whether the asset is new, and has no file yet."""
        return False

    def classes(self) -> dict[str, str]:
        """The class of every asset in the directory, by object path."""
        return {}

    def referencers(self, path: str) -> list[str]:
        return []

    def budgets(self) -> Budgets | None:
        """None for a cache that has no budgets."""
        return None

    def loaded(self) -> dict[str, dict[str, Any]]:
        """The "class" and the "needs" of a budgeted cache's loaded entries."""
        return {}

    def stored(self) -> dict[str, Stored]:
        """The entries in a budgeted cache's file."""
        return {}

    def is_blocked(self, hash: str) -> bool | None:
        """Whether a budgeted cache's entry has a referencer or a consumer."""
        return None

    @abc.abstractmethod
    def in_use(self) -> dict[str, str] | None:
        """The open stage, or the hold, that uses an entry, by hash."""

    @abc.abstractmethod
    def unsaved(self) -> list[str] | None:
        """The packages that have unsaved changes."""

    @abc.abstractmethod
    def default_options(self) -> Options | None:
        """Those of a new stage actor."""

    @abc.abstractmethod
    def maps_using(self) -> list[str]: ...

    @abc.abstractmethod
    def map_files(self, package: str) -> Collection[Path]:
        """The files that say which stages a map uses."""

    @abc.abstractmethod
    def read_map(self, package: str, digests: list[str]) -> MapContents:
        """`digests` are those of its `map_files`."""
