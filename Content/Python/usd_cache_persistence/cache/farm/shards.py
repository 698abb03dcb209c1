"""A farm's shards. Each has a cache and a folder of its own inside the real cache's folder, until they are merged."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.locks import Lock
from usd_cache_persistence.cache.workspace import folder_name
from usd_cache_persistence.project.paths import Project

# The format of a job's plan.
FORMAT = storage.Format(1)
PREFIX = "Shard_"
# Ends the name of the shard that holds what the others share.
SHARED = "_shared"
CACHE_NAME = "ShardCache"


def home(project: Project, cache: str) -> Path:
    """Return the folder that holds a job's plan, and a folder for each of its shards."""
    return project.store / "shards" / folder_name(cache)


class Shard(NamedTuple):
    """One worker's part of a job."""

    # Holds its ledger records and its marks. It is made before any asset is.
    state: Path
    # The content folder of its assets.
    directory: str

    @classmethod
    def named(cls, project: Project, cache: str, directory: str, name: str) -> Shard:
        return cls(home(project, cache) / name, f"{directory}/{name}")

    @property
    def cache(self) -> str:
        return f"{self.directory}/{CACHE_NAME}"

    @property
    def is_shared(self) -> bool:
        return self.state.name.endswith(SHARED)

    @property
    def finished(self) -> bool:
        """Whether all of its stages have been warmed and saved."""
        return (self.state / "finished").exists()

    def finish(self) -> None:
        storage.write_bytes(self.state / "finished", b"")

    @property
    def merged(self) -> bool:
        """Whether its entries and records have been taken, so that only its leftover files are still to go."""
        return (self.state / "merged").exists()

    def mark_as_merged(self) -> None:
        storage.write_bytes(self.state / "merged", b"")

    def lock(self) -> Lock:
        """Return the lock that is held while the shard is being warmed or merged."""
        return Lock(self.state.with_suffix(".lock"), self.cache)


def shards_of(project: Project, cache: str, directory: str) -> list[Shard]:
    """Return the shards that have been started. Those that hold what is shared come first."""
    folders = (each for each in home(project, cache).glob(f"{PREFIX}*") if each.is_dir())
    shards = [Shard.named(project, cache, directory, folder.name) for folder in folders]
    return sorted(shards, key=lambda shard: (not shard.is_shared, shard.state.name))
