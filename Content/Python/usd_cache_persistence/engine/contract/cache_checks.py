"""Checks of how the two cache classes behave."""

from __future__ import annotations

import unreal

from usd_cache_persistence.base import storage
from usd_cache_persistence.engine import packages, registry, runtime
from usd_cache_persistence.engine.cache import caches, refresh_log
from usd_cache_persistence.engine.cache.budgeted_assets import PERSISTENT, BudgetedAssets
from usd_cache_persistence.engine.cache.budgeted_writer import LiveBudgetedWriter
from usd_cache_persistence.engine.cache.remover import LiveRemover
from usd_cache_persistence.engine.contract.bench import BUDGETED, DIRECTORY, Bench
from usd_cache_persistence.engine.contract.checks import check, expect, only_if
from usd_cache_persistence.engine.ticks import Steps
from usd_cache_persistence.formats.names import package_of, short_name


@check("Budgeted: hashes and paths come in one order, and listing moves nothing")
def listing_is_aligned(bench: Bench) -> None:
    cache, _, assets = bench.opened(BUDGETED)
    paths = caches.wrap(cache).paths()
    for asset in assets.values():
        expect(
            paths[cache.get_hash_for_asset(asset)] == asset.get_path_name(),
            "the hashes and the paths are in different orders",
        )
    expect(list(paths) == list(cache.get_all_asset_hashes()), "the order moved")


@check("Budgeted: getting an entry moves it to the front")
def get_touches(bench: Bench) -> None:
    cache, _ = bench.saved(BUDGETED)
    last = cache.get_all_asset_hashes()[-1]
    cache.get_cached_asset(last)
    expect(cache.get_all_asset_hashes()[0] == last, "it did not move")


@check("Budgeted: an entry with a referencer or a consumer cannot be removed")
def removal_is_guarded(bench: Bench) -> None:
    cache, probe, assets = bench.opened(BUDGETED)
    mesh = cache.get_hash_for_asset(assets["mesh"])
    material = cache.get_hash_for_asset(assets["material"])
    expect(not cache.can_remove_asset(mesh), "the mesh of an open stage can be removed")
    probe.close()
    expect(
        cache.can_remove_asset(mesh) and not cache.can_remove_asset(material),
        "the engine's answer ignores the assets that use an entry",
    )


@check("Budgeted: a refresh logs each entry's size and storage")
def refresh_is_logged(bench: Bench) -> None:
    cache, hashes = bench.saved(BUDGETED)
    lines = refresh_log.refresh(cache)
    for hash in hashes.values():
        expect(hash in lines and lines[hash].persistent, f"the log has {len(lines)} entries")


@check("Budgeted: a referencer keeps an entry in memory, but does not make it persistent")
def referencer_does_not_persist(bench: Bench) -> None:
    cache, _, assets = bench.opened(BUDGETED)
    cache.set_editor_property(PERSISTENT, 0.0)
    line = refresh_log.refresh(cache).get(cache.get_hash_for_asset(assets["mesh"]))
    expect(line and line.referencers and not line.persistent, f"the log says {line}")


@check("Budgeted: a package file that is put back brings its entries back")
def package_can_be_restored(bench: Bench) -> None:
    cache, hashes = bench.saved(BUDGETED)
    bench.close_stages()
    writer = LiveBudgetedWriter(BudgetedAssets(cache))
    package = cache.get_outermost().get_name()
    file = packages.file_of(package)
    del cache
    storage.copy(file, bench.files / "copy.uasset")
    expect(LiveRemover().evict_entries(package, [hashes["mesh"]]), "the mesh could not be removed")
    writer.save()
    LiveRemover().put_back_packages({package: (bench.files / "copy.uasset", file)})
    expect(hashes["mesh"] in writer.assets.paths(), "the entry is not back")


def _saved_directory_cache(bench: Bench) -> tuple[unreal.UsdAssetCache, dict[str, str], dict[str, str]]:
    """Return a saved cache, and the hashes and the paths of its "mesh", "material" and "texture"."""
    cache, hashes = bench.saved(DIRECTORY)
    paths = caches.wrap(cache).paths()
    return cache, hashes, {name: paths[hash] for name, hash in hashes.items()}


@check("Directory: tracked paths read as text, and each has a file in the cache's folder")
def paths_have_files(bench: Bench) -> None:
    cache, _, paths = _saved_directory_cache(bench)
    folder = cache.get_editor_property("asset_directory").path
    expect(all(path.startswith(f"{folder}/") for path in paths.values()), f"the paths are {list(paths.values())}")
    expect(all(packages.file_of(package_of(path)).is_file() for path in paths.values()), "a file is not where expected")


@check("Directory: the registry gives each asset's class and path")
def registry_lists_assets(bench: Bench) -> None:
    _, _, paths = _saved_directory_cache(bench)
    found = registry.classes_under(bench.folder).get(paths["mesh"])
    expect(found == "StaticMesh", f"it has {found} for {short_name(paths['mesh'])}")


@check("Directory: the registry lists the cache as a referencer of its assets", assumed=True)
def cache_is_a_referencer(bench: Bench) -> None:
    cache, _, paths = _saved_directory_cache(bench)
    users = registry.References().to(package_of(paths["mesh"]))
    expect(package_of(cache.get_path_name()) in users, f"the referencers are {users}")


@check("Directory: the registry knows which assets use an asset")
def consumers_are_referencers(bench: Bench) -> None:
    _, _, paths = _saved_directory_cache(bench)
    users = registry.References().to(package_of(paths["texture"]))
    expect(package_of(paths["material"]) in users, f"the texture's referencers are {users}")


@check("Directory: the engine's own clean-up leaves saved assets alone")
def cleanup_skips_saved(bench: Bench) -> None:
    cache, hashes, _ = _saved_directory_cache(bench)
    cache.delete_unreferenced_assets(False)
    expect(set(hashes.values()) <= caches.wrap(cache).paths().keys(), "it deleted a saved asset")


@check("Directory: a rescan adopts an untracked asset again")
def rescan_adopts(bench: Bench) -> None:
    cache, hashes, paths = _saved_directory_cache(bench)
    cache.stop_tracking_asset(hashes["mesh"])
    cache.rescan_asset_directory()
    expect(caches.wrap(cache).paths().get(hashes["mesh"]) == paths["mesh"], "it was not adopted")


@check("Directory: deleting an asset removes its file")
def delete_removes_file(bench: Bench) -> None:
    cache, hashes, paths = _saved_directory_cache(bench)
    cache.stop_tracking_asset(hashes["mesh"])
    unreal.get_editor_subsystem(unreal.EditorAssetSubsystem).delete_loaded_assets([unreal.load_asset(paths["mesh"])])
    expect(not packages.file_of(package_of(paths["mesh"])).exists(), "the file is still there")


@check("Directory: a file that was deleted behind the editor's back leaves the registry when it is scanned again")
def deleted_files_leave_the_registry(bench: Bench) -> None:
    _, _, paths = _saved_directory_cache(bench)
    package = package_of(paths["mesh"])
    packages.unload([package])
    file = packages.file_of(package)
    file.unlink()
    registry.scan_files([file])
    expect(not registry.class_of(package), "the registry still lists its asset")


@check("Directory: a saved asset that is unloaded at once does not count as changed a tick later", assumed=True)
def unloaded_stays_clean(bench: Bench) -> Steps[None]:
    only_if(not runtime.is_commandlet(), "a commandlet does not tick")
    _, _, paths = _saved_directory_cache(bench)
    names = [package_of(path) for path in paths.values()]
    packages.unload(names)
    yield None
    expect(not set(names) & set(packages.unsaved()), "it is marked as changed")
