"""The safe wrapper."""

import inspect
import re

import pytest

import usd_cache_persistence as ucp
from fake_unreal.api import UsdAssetCache2
from studio import CACHE, REPOSITORY, both_caches, budgeted, directory


@pytest.fixture
def assets(studio):
    studio.warm("a")
    return studio.cache.assets


def new_mesh(studio, name="Mine"):
    if studio.is_budgeted:
        return studio.unreal.StaticMesh(name=name)
    return studio.unreal.load_asset(studio.editor.create_asset(f"/Game/{name}"))


@both_caches
def test_what_the_engine_fails_at_silently_raises(studio, assets):
    mesh, taken = new_mesh(studio), studio.entry("a").hash
    assets.add("mine", mesh)
    assets.add("mine", mesh)
    assert (assets.hash_of(mesh), assets.owns(mesh.get_path_name()), len(assets)) == ("mine", True, 4)
    with pytest.raises(ucp.RefusedError, match="already cached under hash mine"):
        assets.add("other", mesh)
    with pytest.raises(ucp.RefusedError, match="is taken"):
        assets.add(taken, new_mesh(studio, "Second"))
    with pytest.raises(ucp.RefusedError, match="in use"):
        assets.add(studio.entry("a", "Texture").hash, new_mesh(studio, "Third"), replace=True)
    with pytest.raises(ucp.UsageError, match="both a hash and an asset"):
        assets.add("null", None)
    assets.add(taken, replacement := new_mesh(studio, "Fourth"), replace=True)
    assert assets.get(taken) == replacement


@both_caches
def test_removal_refuses_what_is_in_use_and_works_on_what_is_not_loaded(studio, assets):
    mesh, material = studio.entry("a").hash, studio.entry("a", "Material").hash
    studio.open_stage("USD/a.usda")
    with pytest.raises(ucp.RefusedError, match="in use"):
        assets.remove(mesh)
    studio.editor.restart()
    assert not assets.can_remove(material)
    assert assets.remove(mesh) is None
    assert mesh not in assets.hashes()
    with pytest.raises(ucp.UsageError, match="no entry"):
        assets.remove(mesh)


@budgeted
def test_a_removed_asset_leaves_the_caches_package(studio, assets):
    assets.add("mine", new_mesh(studio))
    assert assets.remove("mine").get_outer().get_name() == "/Engine/Transient"
    with pytest.raises(ucp.UsageError, match="only transient assets"):
        assets.add("saved", studio.unreal.load_asset(studio.editor.create_asset("/Game/Saved")))


@both_caches
def test_a_hold_lets_go_on_error_and_only_of_its_own_reference(studio, assets):
    mesh = studio.entry("a").hash
    with assets.hold(assets.get(mesh)) as outer:
        with pytest.raises(ZeroDivisionError), assets.hold(assets.get(mesh)):
            raise ZeroDivisionError
        assert not assets.can_remove(mesh)
        assert not studio.cache.plan_prune(max_size=0).remove
        outer.release(assets.get(mesh))
        assert assets.can_remove(mesh)


@budgeted
def test_a_batch_refreshes_once(studio, assets):
    before = studio.editor.calls["UsdAssetCache2.refresh_storage"]
    with assets.batch():
        for name in "xyz":
            assets.add(name, new_mesh(studio, name))
        assets.remove("y")
        assets.refresh()
        assets.touch(assets.get("x"))
    assert studio.editor.calls["UsdAssetCache2.refresh_storage"] == before + 1
    assert assets.hashes()[0] == "x"
    assert assets.storage() == assets.loaded()


@budgeted
def test_budgets_are_set_in_the_order_that_evicts_least(assets):
    for budgets in (ucp.Budgets(500, 0), ucp.Budgets(0, 500), ucp.Budgets(-1, 0)):
        assets.set_budgets(budgets)
        assert (len(assets), assets.budgets()) == (3, budgets)


@budgeted
def test_reset_needs_force_while_anything_is_in_use(studio, assets):
    with assets.hold(assets.get(studio.entry("a", "Texture").hash)):
        with pytest.raises(ucp.RefusedError, match="1 entry in use"):
            assets.reset()
        assets.reset(force=True)
    studio.warm("a")
    assets.reset()
    assert len(assets) == 0


@directory
@pytest.mark.parametrize(("method", "arguments"), [("touch", [None]), ("refresh", []), ("reset", []), ("budgets", [])])
def test_the_directory_cache_says_what_it_cannot_do(assets, method, arguments):
    with pytest.raises(ucp.UnsupportedError, match=f"directory cache, which has no {method}"):
        getattr(assets, method)(*arguments)


@directory
def test_the_old_class_on_a_new_engine_is_told_by_what_it_can_do(studio):
    cache = ucp.open_cache(studio.unreal.UsdAssetCache2())
    assert cache.assets.kind == "budgeted"
    with pytest.raises(ucp.UnsupportedError, match="transient cache"):
        cache.status()


@budgeted
def test_sizes_are_exact_from_the_file_and_for_unsaved_entries_unknown_until_a_refresh_log(studio):
    studio.use_by_hand(studio.stage("a", size=50_000))
    listed = studio.cache.list()
    assert (sorted(entry.bytes for entry in listed), listed.estimated) == ([3046, 6040, 52_000], False)
    studio.open_stage(studio.stage("b", size=20_123))
    listed = studio.cache.list()
    assert ([entry.bytes for entry in listed].count(None), listed.estimated) == (3, True)
    assert f"{CACHE}: 6 entries, at least 61.1 kB" in str(listed)


def test_every_method_of_the_budgeted_cache_is_reachable():
    methods = [name for name, member in vars(UsdAssetCache2).items() if inspect.isfunction(member) and name[0] != "_"]
    folder = REPOSITORY / "Content/Python/usd_cache_persistence/engine/cache"
    source = (folder / "assets.py").read_text() + (folder / "budgeted_assets.py").read_text()
    assert len(methods) == 16
    assert [name for name in methods if not re.search(rf"(cache|engine_cache\(\))\.{name}\(", source)] == []
