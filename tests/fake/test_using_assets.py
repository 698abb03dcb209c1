"""Levels, Blueprints and foliage that use assets, and the traps in pointing them at others."""

import pytest

from fake_unreal import Placed
from studio import tree

pytestmark = pytest.mark.parametrize("unreal_version", ["5.5"])
MAP, BLUEPRINT = "/Game/Dock", "/Game/BP_Crate"
OLD, NEW, RED, BLUE = "/Game/SM_Old", "/Game/SM_New", "/Game/MI_Red", "/Game/MI_Blue"
EXTERNAL = "/Game/__ExternalActors__/Dock/0/Rock"


@pytest.fixture
def editor(unreal_editor):
    """It has an old mesh with two slots, and a new one with one."""
    for material in (RED, BLUE):
        unreal_editor.create_material_instance(material)
    unreal_editor.create_mesh(OLD, [RED, RED])
    unreal_editor.create_mesh(NEW, [RED])
    return unreal_editor


def components_in(engine, package):
    found = engine.unreal.ObjectIterator(engine.unreal.MeshComponent)
    return [component for component in found if component.get_package().get_name() == package]


def changed_since(engine, before):
    return [name for name, now in tree(engine.content).items() if now != before.get(name)]


def test_a_mesh_is_placed_with_the_engines_calls_and_saved_as_an_export_inside_its_actor(engine, editor):
    unreal = engine.unreal
    actor = unreal.EditorLevelLibrary.spawn_actor_from_object(engine.load(OLD), unreal.Vector())
    component = actor.static_mesh_component
    component.set_material(1, engine.load(BLUE))
    component.set_overlay_material(engine.load(RED))
    assert component.get_materials() == [engine.load(RED), engine.load(BLUE)]
    assert engine.utils.save_map(unreal.EditorLevelLibrary.get_editor_world(), MAP)
    class_path, tags = engine.exports(MAP)[f"{actor.get_path_name()}.StaticMeshComponent0"]
    assert class_path == "/Script/Engine.StaticMeshComponent"
    assert tags.keys() == {"StaticMesh", "OverrideMaterials", "OverlayMaterial"}
    assert engine.imports(MAP) == engine.dependencies(MAP) == [BLUE, RED, OLD]


@pytest.mark.parametrize("instanced", [False, True])
def test_another_mesh_drops_the_overrides_that_it_has_no_slot_for(engine, editor, instanced):
    path = editor.place_mesh(MAP, OLD, materials=[None, BLUE], instanced=instanced)
    package = engine.unreal.load_package(MAP)
    (component,) = components_in(engine, MAP)
    assert component.get_path_name() == path
    component.set_editor_property("static_mesh", engine.load(NEW))
    assert component.get_editor_property("override_materials") == [None]
    component.set_editor_property("override_materials", [engine.load(RED), engine.load(BLUE)])
    assert engine.utils.save_packages([package], True)
    assert engine.imports(MAP) == [RED, NEW]


def test_setters_and_the_mode_never_neither_drop_overrides_nor_dirty(engine, editor):
    component = engine.load(editor.place_mesh(MAP, OLD, materials=[None, BLUE]))
    component.set_editor_property("static_mesh", None, engine.unreal.PropertyAccessChangeNotifyMode.NEVER)
    component.set_static_mesh(engine.load(NEW))
    assert (len(component.get_editor_property("override_materials")), engine.unsaved()) == (2, [])


def test_a_skeletal_mesh_that_is_set_without_notification_reads_back_but_is_not_saved(engine, editor):
    old, new = (editor.create_asset(f"/Game/SK_{name}", "SkeletalMesh") for name in ("Old", "New"))
    component = engine.load(editor.place_mesh(MAP, old))
    modes = engine.unreal.PropertyAccessChangeNotifyMode
    for mode, saved in ((modes.NEVER, "/Game/SK_Old"), (modes.ALWAYS, "/Game/SK_New")):
        component.set_editor_property("skeletal_mesh_asset", engine.load(new), mode)
        engine.save(component)
        assert (component.skeletal_mesh_asset, engine.imports(MAP)) == (engine.load(new), [saved])
    assert engine.exports(MAP)[component.get_path_name()][1].keys() == {"SkeletalMesh", "SkinnedAsset"}


def test_a_missing_import_loads_as_none_and_a_save_makes_that_permanent(engine, editor):
    path = editor.place_mesh(MAP, OLD, materials=[BLUE])
    editor.create_blueprint(BLUEPRINT, NEW)
    editor.place_blueprint(MAP, BLUEPRINT, name="Crate")
    engine.file(BLUE).unlink()
    engine.file(BLUEPRINT).unlink()
    editor.restart()
    assert engine.imports(MAP) == [BLUEPRINT, BLUE, OLD]
    assert engine.load(path).get_editor_property("override_materials") == [None]
    assert engine.save(engine.load(path))
    assert engine.imports(MAP) == [OLD]
    assert f"{MAP}.Dock:PersistentLevel.Crate" not in engine.exports(MAP)


def test_a_reference_that_python_cannot_reach_stays_in_the_file(engine, editor):
    component = engine.load(editor.place_mesh(MAP, OLD))
    editor.use_in_level_blueprint(MAP, OLD)
    component.set_editor_property("static_mesh", engine.load(NEW))
    engine.save(component)
    assert engine.imports(MAP) == [NEW, OLD]


def test_a_template_is_found_by_the_iterator_and_passes_its_edit_to_the_instances_that_inherit(engine, editor):
    editor.create_blueprint(BLUEPRINT, OLD)
    inheriting = editor.place_blueprint(MAP, BLUEPRINT)
    overriding = editor.place_blueprint(MAP, BLUEPRINT, mesh=editor.create_mesh("/Game/SM_Other"))
    assert engine.imports(MAP) == [BLUEPRINT, "/Game/SM_Other"]
    editor.restart()
    engine.unreal.load_package(MAP)
    (template,) = components_in(engine, BLUEPRINT)
    assert template.get_path_name() == f"{BLUEPRINT}.BP_Crate_C:Mesh_GEN_VARIABLE"
    template.set_editor_property("static_mesh", engine.load(NEW))
    engine.unreal.BlueprintEditorLibrary.compile_blueprint(engine.load(BLUEPRINT))
    assert [engine.load(path).static_mesh.get_name() for path in (inheriting, overriding)] == ["SM_New", "SM_Other"]
    assert engine.unsaved() == [BLUEPRINT]
    engine.save(template)
    assert engine.imports(BLUEPRINT) == [NEW]


def test_the_iterator_yields_the_default_object_of_each_subclass(engine):
    names = {each.get_name() for each in engine.unreal.ObjectIterator(engine.unreal.StaticMeshComponent)}
    assert names >= {"Default__StaticMeshComponent", "Default__InstancedStaticMeshComponent"}


def test_an_edit_replaces_a_blueprints_component_and_a_later_edit_through_the_old_wrapper_is_lost(engine, editor):
    editor.create_blueprint(BLUEPRINT, OLD)
    path = editor.place_blueprint(MAP, BLUEPRINT)
    stale = engine.load(path)
    stale.set_editor_property("static_mesh", engine.load(NEW))
    stale.set_editor_property("overlay_material", engine.load(BLUE))
    assert stale.get_name().startswith("TRASH_")
    assert len(components_in(engine, MAP)) == 2
    engine.save(stale)
    assert (engine.load(path).overlay_material, engine.imports(MAP)) == (None, [BLUEPRINT, NEW])


def test_a_construction_script_takes_an_edit_back(engine, editor):
    editor.create_blueprint(BLUEPRINT, scripted_mesh=OLD)
    path = editor.place_blueprint(MAP, BLUEPRINT)
    engine.load(path).set_editor_property("static_mesh", engine.load(NEW))
    engine.save(engine.load(path))
    assert (engine.imports(MAP), engine.imports(BLUEPRINT)) == ([BLUEPRINT, OLD], [OLD])


def test_foliage_follows_its_type_when_its_level_is_loaded_and_the_file_only_when_it_is_saved(engine, editor):
    foliage_type = editor.create_foliage_type("/Game/FT_Grass", OLD)
    loaded = engine.load(editor.place_foliage(MAP, foliage_type))
    later = editor.place_foliage("/Game/Field", foliage_type)
    engine.load(foliage_type).set_editor_property("mesh", engine.load(NEW))
    assert loaded.static_mesh == engine.load(later).static_mesh == engine.load(NEW)
    assert engine.unsaved() == [MAP, "/Game/FT_Grass"]
    assert engine.utils.save_dirty_packages(True, True)
    assert (engine.imports(MAP)[-1], engine.imports("/Game/Field")[-1]) == (NEW, OLD)


def test_a_materials_expression_is_an_export_whose_texture_can_be_set(engine, editor):
    old, new = (editor.create_texture(f"/Game/T_{name}") for name in ("Old", "New"))
    editor.create_material("/Game/M_Mine", [old])
    editor.restart()
    package = engine.unreal.load_package("/Game/M_Mine")
    engine.unreal.SystemLibrary.execute_console_command(None, "obj gc")
    expressions = engine.unreal.ObjectIterator(engine.unreal.MaterialExpressionTextureBase)
    (expression,) = [each for each in expressions if each.get_package() == package]
    expression.set_editor_property("texture", engine.load(new))
    assert engine.utils.save_packages([package], True)
    assert engine.imports("/Game/M_Mine") == ["/Game/T_New"]


def test_an_external_actor_loads_its_map_and_is_saved_alone(engine, editor):
    path = editor.place_mesh(MAP, OLD, name="Rock", external=True)
    assert (engine.imports(MAP), engine.imports(EXTERNAL)) == ([], [MAP, OLD])
    editor.restart()
    before = tree(engine.content)
    engine.unreal.load_package(EXTERNAL)
    (component,) = components_in(engine, EXTERNAL)
    component.set_editor_property("static_mesh", engine.load(NEW))
    assert (component.get_path_name(), engine.unsaved()) == (path, [EXTERNAL])
    assert engine.save(component)
    assert changed_since(engine, before) == ["__ExternalActors__/Dock/0/Rock.uasset"]
    assert engine.exports(EXTERNAL)[path][0] == "/Script/Engine.StaticMeshComponent"
    assert engine.imports(EXTERNAL) == [MAP, NEW]


def test_saving_a_map_saves_its_unsaved_external_actors_and_built_data(engine, editor):
    path = editor.place_mesh(MAP, OLD, name="Rock", external=True)
    editor.place_mesh(MAP, OLD, name="Untouched", external=True)
    built_data = editor.bake_lighting(MAP)
    assert (built_data, engine.imports(MAP)) == (f"{MAP}_BuiltData", [built_data])
    for name in (EXTERNAL, EXTERNAL.replace("Rock", "Untouched")):
        engine.unreal.load_package(name)
    engine.load(path).set_editor_property("static_mesh", engine.load(NEW))
    editor.edit_asset(built_data, save=False)
    before = tree(engine.content)
    assert engine.save(engine.load(MAP))
    saved = {"Dock.umap", "Dock_BuiltData.uasset", "__ExternalActors__/Dock/0/Rock.uasset"}
    assert set(changed_since(engine, before)) == saved


@pytest.mark.parametrize("holds_the_actor", [True, False])
def test_saving_the_package_of_a_collected_actor_deletes_its_file(engine, editor, holds_the_actor):
    path = editor.place_mesh(MAP, OLD, name="Rock", external=True)
    package = engine.unreal.load_package(EXTERNAL)
    held = [engine.load(path)] if holds_the_actor else []
    engine.unreal.SystemLibrary.execute_console_command(None, "obj gc")
    assert engine.utils.save_packages([package], False)
    assert engine.file(EXTERNAL).exists() == bool(held)


def test_in_a_partitioned_level_each_spawned_actor_gets_a_package_and_loses_it_when_destroyed(engine, editor):
    unreal = engine.unreal
    levels = unreal.get_editor_subsystem(unreal.LevelEditorSubsystem)
    folder = engine.content / "__ExternalActors__"
    assert levels.new_level(MAP, True)
    for count in (1, 2):
        editor.restart()
        editor.open_map(MAP)
        actor = unreal.EditorLevelLibrary.spawn_actor_from_object(engine.load(OLD), unreal.Vector())
        assert engine.utils.save_current_level()
        assert (len(tree(folder)), engine.imports(MAP)) == (count, [])
    actor.destroy_actor()
    assert engine.utils.save_current_level()
    assert len(tree(folder)) == 1


def test_a_copy_of_a_partitioned_map_has_copies_of_its_actors(engine, editor):
    editor.place_mesh(MAP, OLD, name="Rock", external=True)
    assert engine.utils.save_map(engine.load(MAP), "/Game/Copy")
    assert engine.imports(EXTERNAL.replace("Dock", "Copy")) == ["/Game/Copy", OLD]


def test_a_renamed_map_has_its_external_actors_and_a_renamed_blueprint_its_template(engine, editor):
    editor.place_mesh(MAP, OLD, name="Rock", external=True)
    editor.create_blueprint(BLUEPRINT, NEW)
    assert engine.unreal.EditorAssetLibrary.rename_asset(MAP, "/Game/Quay")
    assert engine.unreal.EditorAssetLibrary.rename_asset(BLUEPRINT, "/Game/BP_Box")
    editor.restart()
    assert engine.imports(EXTERNAL.replace("Dock", "Quay")) == ["/Game/Quay", OLD]
    assert engine.load("/Game/BP_Box.BP_Box_C:Mesh_GEN_VARIABLE").static_mesh == engine.load(NEW)


def test_a_mesh_inside_a_budgeted_cache_is_imported_from_that_cache(engine, editor):
    editor.restart(version="5.4")
    unreal = engine.unreal
    cache = unreal.AssetToolsHelpers.get_asset_tools().create_asset("Cache", "/Game", unreal.UsdAssetCache, None)
    mesh = unreal.StaticMesh()
    cache.cache_asset("HASH", mesh)
    editor.place_mesh(MAP, mesh.get_path_name())
    assert engine.imports(MAP) == ["/Game/Cache"]


def test_a_wrapper_keeps_its_asset_loaded_and_an_unsaved_package_is_not_unloaded(engine, editor):
    unreal = engine.unreal
    held = engine.load(OLD)
    editor.edit_asset(BLUE, save=False)
    packages = [unreal.find_package(name) for name in (OLD, NEW, BLUE)]
    answer, message = engine.utils.unload_packages(packages)
    assert (answer, BLUE in str(message), held.get_name()) == (True, True, "SM_Old")
    assert [bool(unreal.find_asset(name)) for name in (OLD, NEW, BLUE)] == [True, False, True]
    assert unreal.find_package(NEW)
    del packages
    unreal.SystemLibrary.execute_console_command(None, "obj gc")
    assert unreal.find_package(NEW) is None


def test_a_blueprint_stays_while_a_loaded_level_uses_it(engine, editor):
    editor.create_blueprint(BLUEPRINT, OLD)
    engine.load(editor.place_blueprint(MAP, BLUEPRINT))
    engine.utils.unload_packages([engine.unreal.find_package(BLUEPRINT)])
    assert engine.unreal.find_asset(BLUEPRINT)
    engine.utils.unload_packages([engine.unreal.find_package(name) for name in (BLUEPRINT, MAP)])
    assert engine.unreal.find_asset(BLUEPRINT) is None


def test_reloading_the_open_map_opens_it_again_and_unloading_it_opens_a_new_one(engine, editor):
    unreal = engine.unreal
    path = editor.place_mesh(MAP, OLD)
    engine.utils.load_map(MAP)
    engine.load(path).set_editor_property("static_mesh", engine.load(NEW))
    engine.utils.reload_packages([unreal.find_package(MAP)], unreal.ReloadPackagesInteractionMode.ASSUME_POSITIVE)
    assert [actor.static_mesh_component.static_mesh for actor in editor.actors()] == [engine.load(OLD)]
    engine.utils.unload_packages([unreal.find_package(MAP)])
    assert unreal.EditorLevelLibrary.get_editor_world().get_name() == "Untitled"


def test_a_save_can_be_made_to_lose_an_export_a_reference_or_a_root_layer(engine, editor):
    layer = {"root_layer": engine.unreal.FilePath("a.usda")}
    editor.create_map(MAP, [Placed("Stage", "/Script/USDStage.UsdStageActor", layer)])
    editor.place_mesh(MAP, OLD, name="Rock", materials=[BLUE])
    level = f"{MAP}.Dock:PersistentLevel"
    editor.lose_reference_on_save(MAP, BLUE)
    assert engine.save(engine.load(MAP))
    assert (engine.imports(MAP), "RootLayer" in engine.exports(MAP)[f"{level}.Stage"][1]) == ([OLD], True)
    editor.lose_root_layer_on_save(MAP)
    assert engine.save(engine.load(MAP))
    assert "RootLayer" not in engine.exports(MAP)[f"{level}.Stage"][1]
    assert f"{level}.Rock" in engine.exports(MAP)
    editor.lose_export_on_save(MAP, "Rock")
    assert engine.save(engine.load(MAP))
    assert f"{level}.Rock" not in engine.exports(MAP)
