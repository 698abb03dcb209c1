"""A farm's shards: each has a cache and a folder of its own inside the real cache's, until they are merged."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.locks import Lock
from usd_cache_persistence.base.wording import count, entries
from usd_cache_persistence.cache import merging
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.ledger import Ledger, Produced
from usd_cache_persistence.cache.recording import share
from usd_cache_persistence.cache.source import saved_cache
from usd_cache_persistence.cache.workspace import Workspace, folder_name
from usd_cache_persistence.cache.writer import DirectoryWriter
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project

FORMAT = storage.Format(1)
# Ends the name of a shard that holds what the others share.
SHARED = "_shared"


def home(project: Project, cache: str) -> Path:
    return project.store / "shards" / folder_name(cache)


class Shard(NamedTuple):
    # Holds its ledger records, and the mark that it has finished. It is made before any asset.
    state: Path
    directory: str

    @classmethod
    def named(cls, project: Project, cache: str, directory: str, name: str) -> Shard:
        return cls(home(project, cache) / name, f"{directory}/{name}")

    @property
    def cache(self) -> str:
        return f"{self.directory}/ShardCache"

    @property
    def finished(self) -> bool:
        return (self.state / "finished").exists()

    def finish(self) -> None:
        storage.write_bytes(self.state / "finished", b"")

    def lock(self) -> Lock:
        return Lock(self.state.with_suffix(".lock"), self.cache)


def shards_of(project: Project, cache: str, directory: str) -> list[Shard]:
    """Those that hold what is shared come first."""
    names = [each.name for each in home(project, cache).glob("Shard_*") if each.is_dir()]
    return [Shard.named(project, cache, directory, n) for n in sorted(names, key=lambda n: (not n.endswith(SHARED), n))]


def sweep(content: Content, shards: Collection[Shard], keep: Collection[str]) -> list[Path]:
    """Delete the shards' packages, but for those to `keep` and whatever some package that stays refers to."""
    doomed = {s.package.lower(): s for shard in shards for s in content.under(shard.directory)}
    doomed = {name: saved for name, saved in doomed.items() if name not in keep}

    def is_used(name: str) -> bool:
        return any(
            user.lower() not in doomed and not user.endswith("/ShardCache") for user in content.referencers(name)
        )

    while used := list(filter(is_used, doomed)):
        doomed = {name: saved for name, saved in doomed.items() if name not in used}
    files = [Path(saved.file) for saved in doomed.values()]
    for file in files:
        file.unlink(missing_ok=True)
    return files


def tracked_by(content: Content, cache: str) -> set[str]:
    saved = saved_cache(found.file) if (found := content.get(cache)) else None
    return {package_of(path).lower() for path in saved.paths.values()} if saved else set()


def _choose(inventory: Inventory, shards: list[Shard]) -> dict[str, str]:
    """The first asset of each hash, unless it refers to one that is not taken."""
    content, chosen = inventory.workspace.content, {hash: inventory.paths[hash] for hash in inventory.usable}
    inside = f"{inventory.source.directory}/Shard_".lower()
    for shard in shards:
        saved = saved_cache(found.file) if (found := content.get(shard.cache)) else None
        own = {h: p for h, p in (saved.paths if saved else {}).items() if p.startswith(f"{shard.directory}/")}
        taken = {h: file for h, p in own.items() if h not in chosen and (file := content.get(package_of(p)))}
        before = {package_of(path).lower() for path in chosen.values()}
        while True:
            there = before | {file.package.lower() for file in taken.values()}
            needs = {h: {name.lower() for name in file.references} - there for h, file in taken.items()}
            if not (broken := [h for h, names in needs.items() if any(name.startswith(inside) for name in names)]):
                break
            taken = {hash: file for hash, file in taken.items() if hash not in broken}
        chosen.update({hash: own[hash] for hash in taken})
    return chosen


@contextlib.contextmanager
def _not_running(shards: list[Shard]) -> Iterator[list[Shard]]:
    locks = {shard: shard.lock() for shard in shards}
    try:
        yield [shard for shard, lock in locks.items() if lock.try_acquire()]
    finally:
        for lock in locks.values():
            lock.release()


def merge(workspace: Workspace, writer: DirectoryWriter) -> str:
    """Each step can be repeated. What is not taken leaves its stages cold, for the warm that follows."""
    project, inventory = workspace.project, Inventory(workspace)
    with _not_running(shards_of(project, workspace.path, workspace.source.directory)) as shards:
        finished = [shard for shard in shards if shard.finished]
        chosen, records = _choose(inventory, finished), [r for shard in finished for r in Ledger(shard.state).records]
        new = {hash: path for hash, path in chosen.items() if hash not in inventory.usable}
        workspace.working_copy.claim([workspace.source.file])
        workspace.claim_records((record.stage, record.options) for record in records)
        keep = {package_of(path).lower() for path in chosen.values()}
        deleted = sweep(workspace.content, shards, keep | {shard.cache.lower() for shard in finished})
        files = list(map(Path, workspace.source.files(new).values()))
        writer.restore(new, files + deleted)
        workspace.working_copy.add(files)
        workspace.changed.update(dict.fromkeys(files))
        workspace.save_cache()
        assets: Produced = {hash: inventory.recorded[hash] for hash in chosen.keys() & inventory.recorded.keys()}
        births = {}
        for record in records:
            for hash, details in record.entries.items():
                if "digest" in details and details["path"] == chosen.get(hash) and hash not in births:
                    assets[hash], births[hash] = details, [record.stage, record.options, details]
            if old := workspace.ledger.find(record.stage, record.options):
                known = {**old.earlier, **old.entries}
                record.earlier.update({h: known[h] for h in known if h in chosen and h not in record.entries})
            workspace.write_record(record)
        share(workspace, {h: assets[h] for record in records for h in record.entries if h in assets})
        merging.write_births(workspace, {hash: birth for hash, birth in births.items() if hash in new})
        for shard in shards:
            Path(workspace.content.place_of(shard.directory), "ShardCache.uasset").unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                Path(workspace.content.place_of(shard.directory)).rmdir()
            storage.remove_tree(project.store / "index" / folder_name(shard.cache))
            storage.remove_tree(shard.state)
    for shard in shards:
        Path(shard.lock().file).unlink(missing_ok=True)
    left_out = f", and removed {count(len(deleted), 'file')} that were copies or unfinished" * bool(deleted)
    return f"Took {entries(len(new))} from {count(len(finished), 'shard')}{left_out}."
