"""Pointing packages at current revisions, and never losing anything in them."""

import pytest

import usd_cache_persistence as ucp
from scene import LEVEL, MATERIAL, bare_mesh, package
from studio import CACHE, budgeted, directory, latest
from usd_cache_persistence.cache.levels import rewriting
from usd_cache_persistence.engine.cache import maps

every_directory_cache = pytest.mark.parametrize("unreal_version", ["5.5", "5.6", "5.8"])


@pytest.fixture
def old(scene):
    scene.publish()
    return scene.mesh


def relinked(scene, *patterns):
    result = scene.cache.relink(*patterns, apply=True)
    assert result.ok, result
    return result


def skipped(result):
    return {row.package: row.reason for row in result.skipped}


@every_directory_cache
@pytest.mark.parametrize("order", ["geometry material paint", "paint material geometry", "material geometry paint"])
def test_a_level_follows_three_publishes_and_keeps_its_tuning(scene, old, order):
    scene.editor.place_mesh(LEVEL, old)
    scene.tune(scene.material, Roughness=0.3)
    for change in order.split():
        before = (scene.mesh, scene.material, scene.texture)
        if change == "paint":
            scene.repaint("wood", "second paint")
        scene.publish(**{"geometry": {"shape": 2}, "material": {"metallic": 1}, "paint": {}}[change])
        assert not scene.files.check(strict=True).ok
        relinked(scene)
        assert scene.cache.prune(apply=True).ok
        mesh, material, texture = scene.mesh, scene.material, scene.texture
        assert (mesh, material, texture) != before
        assert scene.shown() == [(mesh, material)]
        assert package(texture) in scene.references(material)
        assert scene.scalar(material, "Roughness") == 0.3
        assert scene.scalar(material, "Metallic") == scene.values["metallic"]
        assert scene.files.check(strict=True).ok, scene.files.check()
    assert not (scene.editor.content / "UsdAssets" / f"{old.rpartition('.')[2]}.uasset").exists()


@directory
@pytest.mark.parametrize("external", [False, True])
@pytest.mark.parametrize("kind", ["component", "instanced", "foliage", "blueprint", "blueprint actor"])
def test_every_kind_of_placed_mesh_is_relinked_and_undone_byte_for_byte(scene, old, kind, external):
    editor = scene.editor
    if kind == "foliage":
        editor.place_foliage(LEVEL, editor.create_foliage_type("/Game/Foliage/FT_Crate", old), external=external)
    elif kind == "blueprint":
        editor.place_blueprint(LEVEL, editor.create_blueprint("/Game/BP_Crate", old), external=external)
    elif kind == "blueprint actor":
        editor.place_blueprint(LEVEL, editor.create_blueprint("/Game/BP_Any"), mesh=old, external=external)
    else:
        editor.place_mesh(LEVEL, old, instanced=kind == "instanced", external=external)
    scene.publish(shape=2)
    editor.restart()
    before = scene.contents()
    plan = scene.files.relink()
    assert scene.contents() == before
    result = relinked(scene)
    assert result.relink == plan.relink
    assert result.skipped == []
    changed = {name for name, content in scene.contents().items() if before[name] != content}
    assert len(changed) == len({row.package for row in result.relink}) == len(result.changed_files)
    assert scene.codes() == []
    assert [row.path for row in scene.files.prune().remove] == [old]
    assert scene.cache.undo().ok
    assert scene.contents() == before


@directory
def test_overrides_overlays_and_users_own_instances_follow_the_material(scene, old):
    unreal = scene.unreal
    material, texture = scene.material, scene.texture
    mine = scene.editor.create_asset("/Game/Props/MI_Mine", MATERIAL)
    scene.set(mine, parent=unreal.load_asset(material))
    instance = unreal.load_asset(mine)
    unreal.MaterialEditingLibrary.set_material_instance_texture_parameter_value(
        instance, "EmissiveColorTexture", unreal.load_asset(texture)
    )
    scene.save(instance)
    del instance
    scene.editor.place_mesh(LEVEL, old, materials=[material], overlay=material)
    scene.repaint("wood", "second paint")
    scene.publish()
    relinked(scene)
    new = {package(scene.material), package(scene.texture)}
    assert new <= scene.references(mine)
    assert not {package(material), package(texture)} & (scene.references(mine) | scene.references(LEVEL))
    assert scene.codes() == []


@directory
def test_when_only_the_material_changes_the_component_gets_an_override_and_the_mesh_is_left_alone(scene, old):
    own = scene.editor.create_asset("/Game/Props/MI_Mine", MATERIAL)
    scene.editor.place_mesh(LEVEL, old)
    scene.editor.place_mesh("/Game/Maps/Painted", old, materials=[own])
    mesh_file = scene.package_file(old).read_bytes()
    scene.publish(metallic=1)
    assert [finding.subject for finding in scene.files.check().findings] == [LEVEL]
    relinked(scene)
    assert [placed.overrides for placed in scene.placed(LEVEL)] == [[package(scene.material)]]
    assert scene.shown("/Game/Maps/Painted") == [(old, own)]
    assert scene.package_file(old).read_bytes() == mesh_file
    assert scene.codes() == []


@directory
def test_a_mesh_and_then_its_material_changing_takes_one_relink(scene, old):
    scene.editor.place_mesh(LEVEL, old)
    scene.publish(shape=2)
    scene.publish(metallic=1)
    relinked(scene)
    assert scene.shown() == [(scene.mesh, scene.material)]
    assert scene.codes() == []


@directory
def test_patterns_choose_the_packages_and_a_map_stands_for_its_actors(scene, old):
    scene.editor.place_mesh(LEVEL, old, external=True)
    scene.editor.place_mesh("/Game/Other/Yard", old)
    scene.publish(shape=2)
    (row,) = relinked(scene, LEVEL.lower()).relink
    assert "__ExternalActors__/Maps/Bay/" in row.package
    assert [row.package for row in scene.files.relink("/Game/Oth*").relink] == ["/Game/Other/Yard"]
    with pytest.raises(ucp.UsageError, match="no package or folder /Game/Maps/Bai"):
        scene.files.relink("/Game/Maps/Bai")


@directory
def test_foliage_is_not_relinked_without_its_type(scene, old):
    scene.editor.place_foliage(LEVEL, scene.editor.create_foliage_type("/Game/FT_Crate", old))
    scene.publish(shape=2)
    assert "its foliage type FT_Crate" in skipped(scene.files.relink(LEVEL))[LEVEL]


@directory
def test_a_package_that_imports_a_missing_package_is_never_saved(scene, old):
    scene.editor.place_mesh(LEVEL, old)
    scene.editor.place_mesh(LEVEL, scene.editor.create_asset("/Game/Props/SM_Unsynced"))
    scene.publish(shape=2)
    scene.package_file("/Game/Props/SM_Unsynced").unlink()
    scene.editor.restart()
    before = scene.contents()
    assert "/Game/Props/SM_Unsynced" in skipped(scene.files.relink())[LEVEL]
    assert not scene.cache.relink(apply=True).ok
    assert scene.contents() == before


@directory
def test_a_package_whose_only_missing_import_is_the_earlier_revision_is_relinked(scene, old):
    scene.editor.place_mesh(LEVEL, old)
    scene.publish(shape=2)
    scene.package_file(old).unlink()
    scene.editor.restart()
    relinked(scene)
    assert scene.shown() == [(scene.mesh, scene.material)]


@directory
@pytest.mark.parametrize("loss", ["export", "reference", "root layer"])
def test_a_save_that_loses_something_is_put_back_and_stops_no_other(scene, old, loss):
    editor = scene.editor
    other = editor.create_asset("/Game/Props/SM_Other")
    editor.create_map(LEVEL, [scene.stage_actor("Set", scene.file, CACHE)])
    editor.place_mesh(LEVEL, old)
    editor.place_mesh(LEVEL, other, name="Other")
    editor.place_mesh("/Game/Maps/Yard", old)
    scene.publish(shape=2)
    before = scene.package_file(LEVEL).read_bytes()
    if loss == "export":
        editor.lose_export_on_save(LEVEL, "Other")
    elif loss == "reference":
        editor.lose_reference_on_save(LEVEL, other)
    else:
        editor.lose_root_layer_on_save(LEVEL)
    result = scene.cache.relink(apply=True)
    assert not result.ok
    assert loss in skipped(result)[LEVEL]
    assert scene.package_file(LEVEL).read_bytes() == before
    assert [row.package for row in result.relink] == ["/Game/Maps/Yard"]
    scene.save_all()
    assert scene.package_file(LEVEL).read_bytes() == before


@latest
def test_the_open_level_is_closed_for_a_relink_and_for_its_undo_so_a_missing_stage_keeps_its_path(scene, old):
    scene.editor.create_map(LEVEL, [scene.stage_actor("Set", "USD/unsynced.usda", CACHE)])
    scene.editor.place_mesh(LEVEL, old)
    scene.publish(shape=2)
    before = scene.package_file(LEVEL).read_bytes()
    scene.editor.open_map(LEVEL)
    relinked(scene)
    assert maps.open_levels() == [LEVEL]
    assert [actor.root_layer for actor in scene.files.status().stage_actors] == ["USD/unsynced.usda"]
    assert scene.cache.undo().ok
    assert maps.open_levels() == [LEVEL]
    assert scene.package_file(LEVEL).read_bytes() == before
    components = scene.unreal.ObjectIterator(scene.unreal.StaticMeshComponent)
    (component,) = (each for each in components if each.get_path_name().startswith(LEVEL))
    assert component.get_editor_property("static_mesh").get_path_name() == old


@directory
@pytest.mark.parametrize("external", [False, True])
def test_unsaved_changes_are_never_saved_or_discarded(scene, old, external):
    unreal = scene.unreal
    scene.editor.place_mesh(LEVEL, old, external=external)
    scene.publish(shape=2)
    scene.editor.open_map(LEVEL)
    actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    actor = actors.spawn_actor_from_class(unreal.StaticMeshActor, unreal.Vector())
    before = scene.contents()
    result = scene.cache.relink(apply=True)
    assert not result.ok
    assert "unsaved changes" in result.skipped[0].reason
    assert scene.contents() == before
    assert actor in actors.get_all_level_actors()


@directory
def test_a_file_that_someone_else_has_checked_out_is_skipped_and_the_others_are_checked_out(scene, old):
    for level in (LEVEL, "/Game/Maps/Yard"):
        scene.editor.place_mesh(level, old)
    scene.publish(shape=2)
    perforce = scene.editor.use_perforce()
    perforce.submit(*scene.editor.content.rglob("*.u*"))
    perforce.locks[scene.package_file(LEVEL)] = "ana"
    result = scene.cache.relink(apply=True)
    assert not result.ok
    assert "ana" in skipped(result)[LEVEL]
    assert list(perforce.opened) == [scene.package_file("/Game/Maps/Yard")]


@directory
def test_a_level_that_was_changed_since_is_not_undone(scene, old):
    scene.editor.place_mesh(LEVEL, old)
    scene.publish(shape=2)
    relinked(scene)
    scene.editor.place_mesh(LEVEL, scene.mesh)
    before = scene.contents()
    assert not scene.cache.undo().ok
    assert scene.contents() == before


@directory
def test_a_component_with_overrides_stays_on_a_mesh_whose_successor_has_other_slots(scene, old):
    own = scene.editor.create_asset("/Game/Props/MI_Mine", MATERIAL)
    scene.editor.place_mesh(LEVEL, old, name="Plain")
    scene.editor.place_mesh(LEVEL, old, name="Painted", materials=[own])
    subset = """over "Crate" {
        def GeomSubset "Lid" (prepend apiSchemas = ["MaterialBindingAPI"]) {
            uniform token familyName = "materialBind"
            int[] indices = [0]
            rel material:binding = </Tin>
        }
    }
    def Material "Tin" {}"""
    scene.write("USD/lid.usda", f"#usda 1.0\n{subset}\n")
    text = (scene.root / scene.file).read_text().replace("[3]", "[3, 3]").replace("[0, 1, 2]", "[0, 1, 2, 0, 2, 1]")
    scene.write(scene.file, text.replace("#usda 1.0", "#usda 1.0\n(subLayers = [@./lid.usda@])"))
    scene.cache.warm()
    assert "different material slots" in skipped(scene.files.relink())[LEVEL]
    relinked(scene)
    meshes = {placed.name.partition(".")[0]: placed.mesh for placed in scene.placed(LEVEL)}
    assert meshes == {"Plain": package(scene.mesh), "Painted": package(old)}
    assert scene.files.relink().relink == []
    assert scene.files.prune().remove == []


@directory
def test_nothing_is_relinked_away_from_a_pinned_asset(scene, old):
    scene.editor.place_mesh(LEVEL, old)
    scene.cache.pin(old)
    scene.publish(shape=2)
    assert skipped(relinked(scene)) == {LEVEL: "it is pinned"}
    assert package(old) in scene.references(LEVEL)
    assert scene.codes() == []


@directory
def test_what_python_cannot_reach_is_listed_stays_protected_and_is_not_tried_again(scene, old):
    scene.editor.place_mesh(LEVEL, old)
    scene.editor.use_in_level_blueprint(LEVEL, old)
    scene.editor.create_blueprint("/Game/BP_Spawner", uses=[old])
    scene.editor.create_asset("/Game/SK_Mine", "SkeletalMesh", uses=[old])
    scene.publish(shape=2)
    blueprint = scene.package_file("/Game/BP_Spawner").stat().st_mtime_ns
    result = relinked(scene)
    assert [row.package for row in result.relink] == [LEVEL]
    assert "graph pin" in skipped(result)[LEVEL]
    assert "graph pin" in skipped(result)["/Game/BP_Spawner"]
    assert "references of a SkeletalMesh" in skipped(result)["/Game/SK_Mine"]
    assert scene.package_file("/Game/BP_Spawner").stat().st_mtime_ns == blueprint
    assert scene.files.prune().remove == []
    again = scene.files.relink(apply=True)
    assert (again.relink, skipped(again)) == ([], skipped(result))


@directory
def test_baked_lighting_that_needs_a_rebuild_is_named(scene, old):
    for level in (LEVEL, "/Game/Maps/Unlit"):
        scene.editor.place_mesh(level, old)
    scene.editor.bake_lighting(LEVEL)
    scene.publish(shape=2)
    assert scene.files.relink().notes == [f"The baked lighting of {LEVEL} will need a rebuild."]


@directory
def test_only_the_packages_that_change_are_loaded_a_few_at_a_time(scene, old, monkeypatch, mocker):
    monkeypatch.setattr(rewriting, "MOST_PACKAGES", 3)
    for _ in range(7):
        scene.editor.place_mesh(LEVEL, old, external=True)
    scene.editor.place_mesh(LEVEL, scene.editor.create_asset("/Game/Props/SM_Other"), external=True)
    scene.publish(shape=2)
    scene.editor.restart()
    in_memory = []
    save = rewriting.Rewriter._save

    def counting(*arguments):
        names = [each.get_name() for each in scene.unreal.ObjectIterator(scene.unreal.Package)]
        in_memory.append(len([name for name in names if "__ExternalActors__" in name]))
        save(*arguments)

    mocker.patch.object(rewriting.Rewriter, "_save", counting)
    assert len(relinked(scene).relink) == 7
    assert in_memory == [3, 3, 1]
    assert scene.editor.assets_in_memory == 1
    assert scene.cache.undo().ok
    assert len(scene.files.relink().relink) == 7


@directory
def test_every_cache_is_relinked(scene):
    other = ucp.open_cache("/Game/Other")
    for shape in (1, 2):
        other.warm(scene.write("USD/rock.usda", "#usda 1.0\n" + bare_mesh("Rock", shape)))
        if shape == 1:
            scene.editor.place_mesh(LEVEL, other.list(class_name="StaticMesh").entries[0].path)
    assert len(relinked(scene).relink) == 1


@budgeted
def test_a_budgeted_cache_is_refused_with_the_reason(scene):
    scene.publish()
    with pytest.raises(ucp.UnsupportedError, match="inside its own package"):
        scene.cache.relink()


@latest
def test_the_menu_shows_the_plan_of_the_open_level_and_applies_it(scene, old):
    from usd_cache_persistence.editor import cache_actions

    for level in (LEVEL, "/Game/Maps/Yard"):
        scene.editor.place_mesh(level, old)
    scene.publish(shape=2)
    scene.editor.open_map(LEVEL)
    scene.editor.answer(False)
    assert cache_actions.update_level() is None
    assert package(old) in scene.references(LEVEL)
    scene.editor.answer(True)
    assert [row.package for row in cache_actions.update_level().relink] == [LEVEL]
    assert "Would relink 1 package" in scene.editor.dialogs[-1].message
    assert package(old) in scene.references("/Game/Maps/Yard")
