"""The headless engine misbehaves where the real one does. These go around the plugin."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pxr import Ar

from fake_unreal import EngineCrash, EnsureFailed
from harbour import BARREL, DOCKS, WINCH
from studio import CACHE, both_caches, budgeted, directory, latest


def opened(studio, name="a", **options):
    actor = studio.open_stage(studio.stage(name, **options))
    return actor, studio.unreal.load_asset(CACHE)


@budgeted
def test_reading_a_budgeted_cache_through_get_loads_everything_and_reorders_it(studio):
    opened(studio)
    studio.save_all()
    studio.editor.restart()
    cache = studio.unreal.load_asset(CACHE)
    order, loads = list(cache.get_all_asset_hashes()), studio.editor.loads
    assert all(map(cache.get_cached_asset, order))
    assert (list(cache.get_all_asset_hashes()), studio.editor.loads) == (order[::-1], loads + 3)
    cache.refresh_storage()
    assert cache.remove_asset(next(filter(cache.can_remove_asset, order))) is None
    assert cache.get_num_assets() == 2


@budgeted
def test_the_budgeted_cache_fails_silently_and_does_not_refuse_a_removal(studio):
    actor, cache = opened(studio)
    (mesh,) = actor.get_generated_assets("/a")
    hash = cache.get_hash_for_asset(mesh)
    cache.cache_asset("other", mesh)
    cache.cache_asset(hash, studio.unreal.StaticMesh())
    cache.cache_asset("null", None)
    assert (cache.get_num_assets(), cache.get_cached_asset(hash)) == (3, mesh)
    assert [line.split(": ")[1] for line in studio.editor.log[-3:]] == ["Warning", "Error", "Warning"]
    with pytest.raises(EnsureFailed):
        cache.remove_asset(hash)


@budgeted
def test_a_referencer_is_not_saved_and_a_later_smaller_entry_still_fits(studio):
    _, cache = opened(studio, "small")
    opened(studio, "large", size=2_000_000)
    cache.set_editor_property("persistent_asset_storage_size_mb", 0.6)
    assert cache.get_num_assets() == 6
    studio.save_all()
    studio.editor.restart()
    assert all("small" in path for path in studio.unreal.load_asset(CACHE).get_all_cached_asset_paths())
    assert studio.unreal.load_asset(CACHE).get_num_assets() == 3


@directory
def test_closing_a_stage_deletes_its_unsaved_assets_unless_python_holds_them(studio):
    actor, cache = opened(studio)
    assert [
        package.get_name() for package in studio.unreal.EditorLoadingAndSavingUtils.get_dirty_content_packages()
    ] == [CACHE]
    texture = actor.get_generated_assets("/aLook")[1]
    cache.set_editor_property("clean_up_unreferenced_assets", True)
    actor.set_root_layer("")
    assert cache.get_num_assets() == 3
    studio.editor.tick()
    assert [path.export_text() for path in cache.get_all_tracked_assets().values()] == [texture.get_path_name()]


@both_caches
def test_the_engine_is_strict_about_types_threads_and_play(studio):
    unreal = studio.unreal
    actor, cache = opened(studio)
    for wrong in (
        lambda: cache.get_cached_asset(1),
        lambda: actor.set_editor_property("subdivision_level", "2"),
        lambda: cache.get_hash_for_asset("/Game/A"),
        lambda: memoryview(actor.get_generated_assets("/a")),
    ):
        with pytest.raises(TypeError):
            wrong()
    with ThreadPoolExecutor() as pool, pytest.raises(EngineCrash, match="off the game thread"):
        pool.submit(cache.get_num_assets).result()
    studio.editor.start_play()
    assert not unreal.get_editor_subsystem(unreal.EditorAssetSubsystem).does_asset_exist(CACHE)


@directory
def test_in_a_commandlet_everything_looks_unreferenced_until_the_scan_and_delete_checks_nothing(studio):
    used = studio.editor.create_asset("/Game/Used")
    studio.editor.create_asset("/Game/User", uses=[used])
    studio.editor.restart(commandlet=True)
    unreal = studio.unreal
    registry = unreal.AssetRegistryHelpers.get_asset_registry()
    options = unreal.AssetRegistryDependencyOptions(True, True)
    assert registry.get_referencers("/Game/Used", options) is None
    registry.search_all_assets(True)
    assert registry.get_referencers("/Game/Used", options) == ["/Game/User"]
    assert unreal.get_editor_subsystem(unreal.EditorAssetSubsystem).delete_asset(used)
    with pytest.raises(EngineCrash):
        unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).is_in_play_in_editor()


@latest
def test_the_manager_is_stale_without_force_merges_and_duplicates(harbour):
    harbour.play_a_little()
    assert b"RopeLength" not in bytes(harbour.manager.serialize_to())
    payload = bytes(harbour.manager.serialize_to(True))
    assert b"RopeLength" in payload
    harbour.editor.actor("Barrel2").destroy_actor()
    assert harbour.manager.initialize_from(payload)
    names = [actor.get_name() for actor in harbour.editor.actors(DOCKS)]
    assert ("Barrel2" in names, sum(name.startswith("BP_Barrel") for name in names)) == (False, 2)
    harbour.editor.stop_play()
    harbour.editor.start_play()
    fresh = harbour.state()
    assert harbour.manager.initialize_from(payload.replace(b"UEDPIE_0", b"UEDPIE_7"))
    assert harbour.state() == fresh


@latest
def test_a_renamed_property_crashes_the_manager(harbour):
    payload = harbour.world.store.load(harbour.saved().name)[1]
    harbour.editor.define_class(WINCH, {"Rope": 1.0})
    harbour.restart()
    harbour.editor.start_play()
    with pytest.raises(EngineCrash):
        harbour.manager.initialize_from(payload)


@latest
def test_an_actor_moved_to_an_untracked_level_is_in_no_payload_and_dead_managers_linger(harbour):
    harbour.settings(without=("persistent",))
    harbour.editor.start_play()
    assert harbour.manager.recreate_actor_in_persistent_level(harbour.editor.spawn(BARREL, DOCKS))
    assert b"Harbour:PersistentLevel" not in bytes(harbour.manager.serialize_to(True))
    harbour.editor.stop_play()
    harbour.editor.start_play()
    assert len(list(harbour.unreal.ObjectIterator(harbour.unreal.LevelStreamingPersistenceManager))) == 3


def test_the_resolvers_search_path_is_set_at_the_start_only(studio, monkeypatch):
    def found():
        return [name for name in ("listed.usda", "from_variable.usda") if Ar.GetResolver().Resolve(name)]

    library = studio.write("My, (Library)/listed.usda", "#usda 1.0").parent
    monkeypatch.setenv("PXR_AR_DEFAULT_SEARCH_PATH", str(studio.write("More/from_variable.usda", "#usda 1.0").parent))
    setting = '+DefaultResolverSearchPath=(Path="{}")'.format(str(library).replace("\\", "\\\\"))
    name = "DefaultUSDImporter.ini" if studio.is_budgeted else "DefaultUSDCore.ini"
    config = studio.write(f"Config/{name}", f"[/Script/USDClasses.UsdProjectSettings]\n{setting}\n")
    assert found() == []
    studio.editor.restart()
    assert found() == ["listed.usda", "from_variable.usda"]
    config.unlink()
    monkeypatch.delenv("PXR_AR_DEFAULT_SEARCH_PATH")
    studio.editor.restart()
    assert found() == []


@latest
def test_the_engines_clock_has_moved_by_the_whole_tick_when_callbacks_run(unreal_editor):
    unreal, seen = unreal_editor.unreal, []
    unreal.register_slate_post_tick_callback(lambda _: seen.append(unreal.GameplayStatics.get_accurate_real_time()))
    unreal_editor.tick(2, seconds=1.25)
    assert seen == [(1, 0.25), (2, 0.5)]


@latest
def test_a_tick_callback_is_never_told_of_more_than_an_eighth_of_a_second(unreal_editor):
    deltas = []
    unreal_editor.unreal.register_slate_post_tick_callback(deltas.append)
    unreal_editor.tick(seconds=0.1)
    unreal_editor.tick(seconds=2)
    assert deltas == [0.1, 0.125]


def test_enter_confirms_only_a_message_box_and_only_on_5_8(unreal_editor):
    unreal = unreal_editor.unreal
    unreal_editor.press_enter()
    given = unreal.EditorDialog.show_message("Delete", "Sure?", unreal.AppMsgType.YES_NO, unreal.AppReturnType.NO)
    assert (given is unreal.AppReturnType.YES) == (unreal_editor.version == "5.8")

    @unreal.uclass()
    class Form(unreal.Object):
        plan = unreal.uproperty(str, meta={"MultiLine": True})

    form, options = Form(), unreal.EditorDialogLibraryObjectDetailsViewOptions(min_width=800)
    form.plan = "Delete 3 files."
    unreal_editor.press_enter()
    assert not unreal.EditorDialog.show_object_details_view("Prune", form, options)
    assert (unreal_editor.dialogs[-1].message, unreal_editor.dialogs[-1].options) == ("Delete 3 files.", options)
    unreal_editor.press_enter()
    unreal_editor.answer(True)
    assert unreal.EditorDialog.show_object_details_view("Prune", form)
