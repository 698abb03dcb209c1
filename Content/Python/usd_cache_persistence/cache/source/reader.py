"""The questions that can be asked about a cache. Both the project's files and a live editor answer them."""

from __future__ import annotations

import abc
import enum
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Union

from usd_cache_persistence.base.units import MB
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.summary import PackageError
from usd_cache_persistence.formats.usd_exports import SavedCache, Stored, read_cache, read_cache_directory
from usd_cache_persistence.project.paths import BY_IDENTIFIER, is_stage_uri

# A stage actor's settings by property name, as JSON values.
Options = dict[str, Any]
# A file, or the URI of a layer that a resolver does not keep in a file.
RootLayer = Union[Path, str]


class CacheClass(str, enum.Enum):
    """The engine's two kinds of cache."""

    # Unreal 5.2 to 5.4: the assets are inside the cache's own package, within two size budgets.
    BUDGETED = "budgeted"
    # From Unreal 5.5: each asset is a package of its own, in the cache's folder.
    DIRECTORY = "directory"


@dataclass(frozen=True)
class Budgets:
    """A budgeted cache's limits, in MB of 1,000,000 bytes. Negative is unlimited, and 0 turns that storage off."""

    persistent_mb: float
    unreferenced_mb: float

    @property
    def persistent_bytes(self) -> float:
        """The persistent budget, rounded as the engine rounds it."""
        return math.inf if self.persistent_mb < 0 else int(self.persistent_mb + 0.5) * MB


class StageUse(NamedTuple):
    """What one stage actor opens. `cache` is empty if the actor takes the project's default."""

    stage: str
    options: Options
    cache: str


class MapContents(NamedTuple):
    """The stage actors of one map."""

    uses: list[StageUse]
    # How many more World Partition keeps unloaded.
    unloaded: int
    has_file: bool
    unsaved: bool


class LoadedAsset(NamedTuple):
    """What a budgeted cache's asset tells while it is in memory."""

    class_name: str
    # The hashes of the entries that it refers to.
    needs: Sequence[str]


def names_a_stage(root_layer: str) -> bool:
    """Tell whether a stage actor's root layer is a file or a URI, and not a stage that exists only in memory."""
    return bool(root_layer) and (not root_layer.startswith(BY_IDENTIFIER) or is_stage_uri(root_layer))


def saved_cache(file: Path | str) -> SavedCache | None:
    """Read a cache's package file. Returns None if it cannot be read."""
    try:
        return read_package(file, read_cache)
    except (PackageError, OSError):
        return None


def default_directory(cache: str) -> str:
    """Return the folder that the engine gives a directory cache which names none."""
    return cache.rpartition("/")[0] + "/UsdAssets"


def directory_of(cache: str, saved: SavedCache) -> str:
    """Return the content folder of a saved cache. A budgeted cache has none."""
    if saved.budgets:
        return ""
    return saved.directory or default_directory(cache)


def saved_directory(cache: str, file: Path | str) -> str:
    """Read only a cache's content folder from its file. It is empty for a budgeted or an unreadable cache."""
    try:
        directory = read_package(file, read_cache_directory)
    except (PackageError, OSError):
        return ""
    return "" if directory is None else directory or default_directory(cache)


class Source(abc.ABC):
    """Reads one cache and the project around it, without loading an asset or changing anything.

    The defaults are the answers for a cache that does not exist yet. None means "unknown", and never "none".
    """

    path: str
    file: Path
    # For a cache that does not exist yet, the class that it would have.
    cache_class: CacheClass
    # The engine's version, if it is known.
    engine: str | None
    is_live = False
    exists = False
    budgeted = False
    # The content folder of a directory cache.
    directory = ""

    def tracked(self) -> dict[str, str]:
        """Return the object path of each entry, by hash. A budgeted cache lists the most recently used first."""
        return {}

    def saved_paths(self) -> dict[str, str] | None:
        """Return what `tracked` would after a restart, by reading the cache's file."""
        saved = saved_cache(self.file)
        return saved.paths if saved else None

    def files(self, tracked: dict[str, str]) -> dict[str, str]:
        """Return where each entry's package file is, or would be. It is empty for a path in no content folder."""
        return {}

    def marks(self) -> dict[str, tuple[int, int, int]]:
        """Return the size and times of the files that this source has already looked at, to spare a second look."""
        return {}

    def in_memory(self, path: str) -> bool:
        """Tell whether an asset is new, and has no file yet."""
        return False

    def classes(self) -> dict[str, str]:
        """Return the class of every asset in the cache's folder, by object path."""
        return {}

    def referencers(self, path: str) -> list[str]:
        """Return the saved packages that refer to an asset."""
        return []

    def editor_can_read(self, package: str) -> bool:
        """Tell whether an editor's asset registry knows the package, and so knows what it refers to."""
        return False

    def budgets(self) -> Budgets | None:
        """Return a budgeted cache's limits, or None for any other cache."""
        return None

    def loaded(self) -> dict[str, LoadedAsset]:
        """Return those entries of a budgeted cache that are in memory."""
        return {}

    def stored(self) -> dict[str, Stored]:
        """Return the entries in a budgeted cache's file."""
        return {}

    def is_blocked(self, hash: str) -> bool | None:
        """Tell whether the engine would refuse to remove a budgeted cache's entry, because something uses it."""
        return None

    @abc.abstractmethod
    def in_use(self) -> dict[str, str] | None:
        """Return the open stage, or the hold, that uses each entry, by hash."""

    @abc.abstractmethod
    def unsaved(self) -> list[str] | None:
        """Return the packages that have unsaved changes."""

    @abc.abstractmethod
    def default_options(self) -> Options | None:
        """Return the options of a new stage actor."""

    @abc.abstractmethod
    def maps_using(self) -> list[str]:
        """Return the maps that refer to the cache, themselves or through an actor's package."""

    @abc.abstractmethod
    def map_files(self, package: str) -> Collection[Path]:
        """Return the files that say which stages a map opens."""

    @abc.abstractmethod
    def read_map(self, package: str, digests: list[str]) -> MapContents:
        """Return a map's stage actors. `digests` are those of its `map_files`."""
