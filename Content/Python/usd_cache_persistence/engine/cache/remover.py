"""The engine calls that delete or replace something. A transaction has made copies before it comes here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Callable

import unreal

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.source.reader import Budgets
from usd_cache_persistence.engine import packages, registry, runtime, source_control
from usd_cache_persistence.engine.cache import maps
from usd_cache_persistence.engine.cache.budgeted_assets import BudgetedAssets, take_out
from usd_cache_persistence.engine.cache.directory_assets import DirectoryAssets
from usd_cache_persistence.engine.cache.directory_writer import LiveDirectoryWriter, batches
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.names import package_of


def _load(cache: str) -> unreal.Object:
    asset = unreal.load_asset(cache)
    if asset is None:
        raise UcpError(f"{cache} no longer exists.")
    return asset


class LiveRemover:
    """The editor's `Remover`."""

    def delete_entries(
        self,
        cache: str,
        entries: Mapping[str, str],
        files: Mapping[str, Path],
        after_batch: Callable[[list[str]], None],
    ) -> None:
        writer = LiveDirectoryWriter(DirectoryAssets(_load(cache)))
        for batch in batches(entries):
            # An untracked file stands under its path.
            tracked = {hash: path for hash, path in batch.items() if hash != path}
            doomed = {hash: files[hash] for hash in batch if hash in files}
            # Before the deletion, which may clear the cache's own references to what it deletes.
            writer.untrack(tracked)
            try:
                self.delete_packages({package_of(batch[hash]): file for hash, file in doomed.items()})
            finally:
                survivors = [hash for hash in tracked if hash in doomed and doomed[hash].exists()]
                writer.track({hash: tracked[hash] for hash in survivors}, [])
            after_batch(list(batch))

    def delete_packages(self, files: Mapping[str, Path]) -> None:
        """A package that is not in memory is deleted as a file. The engine's own delete would first load it."""
        # The engine unloads nothing that is marked as changed, as a cache is after every load of a stage.
        packages.reload(*files.keys() & packages.unsaved())
        packages.unload(files)
        in_memory = [package for package in files if packages.is_loaded(package)]
        if in_memory and not _force_delete(in_memory):
            raise UcpError(
                f"The editor could not delete {some(in_memory)}, because something still uses it. Close whatever "
                "has it open and try again, or run `ucp cache undo`."
            )
        source_control.working_copy().delete(list(files.values()))
        if files:
            registry.scan_files(files.values())
        if stuck := [str(file) for file in files.values() if file.exists()]:
            raise UcpError(f"{some(stuck)} could not be deleted. Close whatever has it open, and try again.")

    def evict_entries(self, cache: str, hashes: Sequence[str]) -> list[str]:
        engine_cache = BudgetedAssets(_load(cache)).cache
        removed = []
        while hashes:
            blocked = []
            for hash in hashes:
                # remove_asset itself does not refuse an entry that is in use.
                if engine_cache.can_remove_asset(hash):
                    take_out(engine_cache, hash)
                    removed.append(hash)
                else:
                    blocked.append(hash)
            if len(blocked) == len(hashes):
                break
            # A consumer that the plan did not know of may have gone in this round.
            hashes = blocked
        return removed

    def set_budgets(self, cache: str, budgets: Budgets) -> None:
        BudgetedAssets(_load(cache)).set_budgets(budgets)

    def put_back_packages(self, copies: Mapping[str, tuple[Path, Path]]) -> None:
        with maps.level_closed(copies):
            # First, because Windows cannot replace a file that the engine has open.
            packages.unload(copies)
            for copy, file in copies.values():
                storage.copy(copy, file)
            registry.scan_files(file for _, file in copies.values())
            # One that is still in memory would overwrite the file at its next save.
            for package, (_, file) in copies.items():
                if error := packages.reload(package):
                    raise UcpError(
                        f"{file} is back, but was not reloaded ({error}). Restart the editor without saving it."
                    )

    def save_packages(self, names: Sequence[str]) -> None:
        loaded = [package for package in map(unreal.find_package, names) if package]
        # Not only the dirty ones, since some changes that we make do not mark a package.
        unreal.EditorLoadingAndSavingUtils.save_packages(loaded, False)
        # The registry learns of a save only on a later tick, and until then a prune would go by the old references.
        registry.scan_files(packages.file_of(name, ".umap" if maps.is_map(name) else ".uasset") for name in names)


def _force_delete(package_names: Sequence[str]) -> bool:
    """Delete packages that something in the editor still holds, and tell whether that was done."""
    if runtime.is_commandlet():
        # If a reference survives the delete, Unreal 5.5 asks the undo buffer about it. A commandlet has no such
        # buffer, and crashes.
        return False
    assets = []
    for name in package_names:
        assets += [data.get_asset() for data in registry.get().get_assets_by_package_name(name) or ()]
    subsystem = unreal.get_editor_subsystem(unreal.EditorAssetSubsystem)
    return subsystem.delete_loaded_assets([asset for asset in assets if asset is not None])
