"""The headless engine registers, loads, saves and deletes packages that are in a real editor's layout."""

import json
import random

import pytest

import fake_unreal
from studio import tree

pytestmark = pytest.mark.parametrize("unreal_version", ["5.6"])
MESH, MATERIAL = "/Script/Engine.StaticMesh", "/Script/Engine.MaterialInstanceConstant"
ROCK, CACHE = "/Game/UsdAssets/SM_Rock.SM_Rock", "/Game/UsdAssetCache.UsdAssetCache"
STAGE = "/Game/Set.Set:PersistentLevel.Stage"


@pytest.fixture
def rock(engine, real_file):
    return real_file("/Game/UsdAssets/SM_Rock").generated(MESH, "ROCK").save(engine.content)


def test_each_version_is_registered_and_loaded_with_its_references(engine, real_file, package_version):
    real_file("/Game/MI_Stone", package_version).generated(MATERIAL, "STONE", "Stone_0").save(engine.content)
    mesh = real_file("/Game/SM_Rock", package_version).generated(MESH, "ROCK", prims=("/A", "/B"))
    mesh.imported("/Game/MI_Stone.Stone_0", MATERIAL)
    mesh.imported("/Game/Missing.Missing", MATERIAL)
    mesh.soft_path("/Game/Soft.Soft")
    mesh.save(engine.content)
    engine.editor.restart()
    names = [data.get_export_text_name() for data in engine.registry.get_all_assets()]
    assert names == [f"{MATERIAL}'/Game/MI_Stone.Stone_0'", f"{MESH}'/Game/SM_Rock.SM_Rock'"]
    assert engine.dependencies("/Game/SM_Rock", soft=False) == ["/Game/MI_Stone", "/Game/Missing"]
    assert engine.dependencies("/Game/SM_Rock", hard=False) == ["/Game/Soft"]
    loaded = engine.load("/Game/SM_Rock")
    assert [slot.material_interface.get_name() for slot in loaded.static_materials] == ["Stone_0"]
    assert (loaded._obj.props["#hash"], loaded._obj.props["#prims"]) == ("ROCK", ["/A", "/B"])


def test_an_asset_that_is_not_named_after_its_package_is_unloaded_and_deleted(engine, real_file):
    file = real_file("/Game/T_Wood").generated("/Script/Engine.TextureCube", "WOOD", "Wood_0").save(engine.content)
    engine.editor.restart()
    assert engine.load("/Game/T_Wood") is None
    texture = engine.load("/Game/T_Wood.Wood_0")
    assert (isinstance(texture, engine.unreal.Texture), texture.get_class().get_name()) == (True, "TextureCube")
    del texture
    engine.unreal.EditorLoadingAndSavingUtils.unload_packages([engine.unreal.find_package("/Game/T_Wood")])
    engine.unreal.SystemLibrary.execute_console_command(None, "obj gc")
    assert engine.unreal.find_package("/Game/T_Wood") is None
    assert engine.unreal.EditorAssetLibrary.delete_asset("/Game/T_Wood.Wood_0")
    assert (file.exists(), engine.dependencies("/Game/T_Wood")) == (False, None)


def test_a_long_chain_of_imports_that_ends_in_a_circle_loads(engine, real_file):
    for index in range(400):
        file = real_file(f"/Game/A{index}")
        file.asset("/Script/Game.Unmodelled")
        file.imported(f"/Game/A{(index + 1) % 400}.A{(index + 1) % 400}")
        file.save(engine.content)
    assert engine.load("/Game/A0").get_class().get_path_name() == "/Script/Game.Unmodelled"
    assert engine.editor.loads == 400


def test_a_directory_cache_adopts_by_user_data_and_saves_only_its_own_file(engine, real_file, rock):
    entries = {"LOST": "/Game/UsdAssets/SM_Lost.SM_Lost", "TEMP": "/Engine/Transient/T_Temp.T_Temp"}
    stale = [("LOST", "/Game/Earlier.Earlier")]
    file = real_file("/Game/UsdAssetCache").directory_cache(entries, stale).save(engine.content)
    engine.editor.restart()
    before, cache = tree(engine.content), engine.load(CACHE)
    assert (engine.tracked(), cache.get_cached_asset("TEMP")) == (entries, None)
    assert engine.save(cache)
    assert file.read_bytes() == before[file.name][1]
    engine.editor.tick()
    cache.stop_tracking_asset("LOST")
    assert engine.unreal.EditorLoadingAndSavingUtils.save_dirty_packages(True, True)
    assert [name for name, now in tree(engine.content).items() if now != before[name]] == [file.name]
    assert real_file.NATIVE_DATA in file.read_bytes()
    engine.editor.restart()
    assert engine.tracked() == {"TEMP": entries["TEMP"], "ROCK": ROCK}
    assert engine.dependencies("/Game/UsdAssetCache") == [
        "/Engine/Transient/T_Temp",
        "/Game/Earlier",
        "/Game/UsdAssets/SM_Rock",
    ]


@pytest.mark.parametrize("package_version", [1013, 1018])
def test_an_empty_directory_cache_is_filled_and_emptied_again(engine, real_file, package_version):
    real_file("/Game/UsdAssetCache", package_version).directory_cache({}).save(engine.content)
    paths = {f"HASH{index}": f"/Game/Größe/SM_{index}.SM_{index}" for index in range(40)}
    cache = engine.load(CACHE)
    cache.set_editor_property("asset_directory", engine.unreal.DirectoryPath("/Game/Größe"))
    cache.set_editor_property("clean_up_unreferenced_assets", True)
    for hash, path in paths.items():
        cache.cache_asset(hash, engine.unreal.SoftObjectPath(path))
    assert engine.save(cache)
    engine.editor.restart()
    cache = engine.load(CACHE)
    assert (engine.tracked(), len(engine.dependencies("/Game/UsdAssetCache"))) == (paths, 40)
    assert cache.get_editor_property("asset_directory").path == "/Game/Größe"
    assert cache.get_editor_property("clean_up_unreferenced_assets")
    for hash in paths:
        cache.stop_tracking_asset(hash)
    assert engine.save(cache)
    engine.editor.restart()
    assert (engine.tracked(), engine.dependencies("/Game/UsdAssetCache")) == ({}, [])


def test_a_budgeted_cache_keeps_the_bulk_data_of_the_entries_that_stay(engine, real_file):
    textures = {"First": b"first pixels", "Second": b"second pixels", "Third": b"third pixels"}
    file = real_file("/Game/UsdAssetCache", 1009).budgeted_cache(textures).save(engine.content)
    engine.editor.restart(version="5.4")
    cache = engine.load(CACHE)
    assert cache.get_cached_asset("Third").get_path_name() == f"{CACHE}:Third"
    cache.remove_asset("Second")
    cache.set_editor_property("persistent_asset_storage_size_mb", 7.0)
    assert engine.save(cache)
    assert file.read_bytes()[:-4].endswith(b"third pixelsfirst pixels")
    engine.editor.restart()
    cache = engine.load(CACHE)
    assert list(cache.get_all_asset_hashes()) == ["Third", "First"]
    assert cache.get_editor_property("persistent_asset_storage_size_mb") == 7


def test_a_map_opens_with_its_actors_and_its_sublevels(engine, real_file, rock, package_version):
    real_file("/Game/UsdAssetCache").directory_cache({}).save(engine.content)
    sublevel = real_file("/Game/Rocks", package_version)
    sublevel.mesh_actor(sublevel.level(), "Rock", ROCK)
    sublevel.save(engine.content, ".umap")
    world = real_file("/Game/Set", package_version)
    level = world.level()
    world.stage_actor(level, "USD/a.usda", CACHE)
    world.export("/Script/Engine.Model", "NotAnActor", level)
    streamed = world.tag("WorldAsset", "SoftObjectProperty", world.soft_path("/Game/Rocks.Rocks"))
    world.export("/Script/Engine.LevelStreamingDynamic", "Streaming", 1, streamed)
    world.save(engine.content, ".umap")
    (engine.editor.project / "USD").mkdir()
    (engine.editor.project / "USD/a.usda").write_text('#usda 1.0\ndef Cube "A" {}\n')
    engine.editor.open_map("/Game/Set")
    stage, placed = engine.editor.actors()
    assert (stage.root_layer.file_path, stage.subdivision_level, stage.get_actor_label()) == ("USD/a.usda", 2, "Set")
    # The stage's own mesh and material, and the sublevel's mesh, which is adopted since it lies in the folder.
    assert (stage.asset_cache, len(engine.tracked())) == (engine.load(CACHE), 3)
    assert placed.static_mesh_component.static_mesh == engine.load(ROCK)


def test_changing_a_mesh_rewrites_that_reference_and_keeps_the_rest(engine, real_file, rock, package_version):
    world = real_file("/Game/Set", package_version)
    level = world.level()
    world.mesh_actor(level, "A", ROCK)
    world.mesh_actor(level, "B", ROCK)
    world.mesh_actor(level, "C", "/Game/Missing.Missing")
    world.stage_actor(level, "C:/a.usd")
    file = world.save(engine.content, ".umap")
    new = engine.editor.create_asset("/Game/SM_New_2")
    still_used = {"A": ["/Game/UsdAssets/SM_Rock"], "B": []}
    for name, rest in still_used.items():
        path = f"/Game/Set.Set:PersistentLevel.{name}.StaticMeshComponent0"
        engine.load(path).set_editor_property("static_mesh", engine.load(new))
        assert engine.save(engine.load(path))
        engine.editor.restart()
        assert engine.load(path).static_mesh == engine.load(new)
        assert engine.dependencies("/Game/Set") == ["/Game/SM_New_2", *rest]
    assert file.read_bytes().count(real_file.NATIVE_DATA) == len(world.exports)
    assert engine.load(STAGE).root_layer.file_path == "C:/a.usd"


def test_overrides_are_written_and_engine_content_is_kept(engine, real_file, package_version):
    world = real_file("/Game/Set", package_version)
    world.mesh_actor(world.level(), "A", "/Engine/BasicShapes/Cube.Cube")
    world.save(engine.content, ".umap")
    path = "/Game/Set.Set:PersistentLevel.A.StaticMeshComponent0"
    for name in ("/Game/MI_Blue", "/Game/MI_Red"):
        material = engine.editor.create_material_instance(name)
        engine.load(path).set_editor_property("override_materials", [engine.load(material)])
        assert engine.save(engine.load(path))
        engine.editor.restart()
        assert engine.load(path).get_materials() == [engine.load(material)]
        assert engine.imports("/Game/Set") == ["/Engine/BasicShapes/Cube", name]


@pytest.mark.parametrize("old_cache", ["", "/Game/Gone.Gone", "/Game/Other.Other"])
def test_a_stage_actor_is_given_another_cache_whatever_it_named(engine, real_file, old_cache):
    for name in ("/Game/UsdAssetCache", "/Game/Other"):
        real_file(name).directory_cache({}).save(engine.content)
    world = real_file("/Game/Set")
    world.stage_actor(world.level(), "C:/a.usd", old_cache)
    world.save(engine.content, ".umap")
    never = engine.unreal.PropertyAccessChangeNotifyMode.NEVER
    engine.load(STAGE).set_editor_property("asset_cache", engine.load(CACHE), never)
    assert engine.save(engine.load(STAGE))
    engine.editor.restart()
    assert (engine.load(STAGE).asset_cache, engine.imports("/Game/Set")) == (
        engine.load(CACHE),
        ["/Game/UsdAssetCache"],
    )


def test_a_blueprints_template_is_inherited_and_can_be_pointed_at_another_mesh(engine, real_file, rock):
    component_class = "/Script/Engine.StaticMeshComponent"
    blueprint = real_file("/Game/BP_Rock")
    blueprint.asset("/Script/Engine.Blueprint")
    parent = blueprint.imported("/Script/Engine.Actor")
    generated = blueprint.asset("/Script/Engine.BlueprintGeneratedClass", "BP_Rock_C", parent=parent)
    mesh_tag = blueprint.object_tag("StaticMesh", blueprint.imported(ROCK, MESH))
    blueprint.export(component_class, "Mesh_GEN_VARIABLE", generated, mesh_tag)
    blueprint.save(engine.content)
    world = real_file("/Game/Set")
    world.export(component_class, "Mesh", world.export("/Game/BP_Rock.BP_Rock_C", "Rock", world.level()))
    world.save(engine.content, ".umap")
    instance = engine.load("/Game/Set.Set:PersistentLevel.Rock.Mesh")
    assert instance.static_mesh == engine.load(ROCK)
    template = engine.load("/Game/BP_Rock.BP_Rock_C:Mesh_GEN_VARIABLE")
    template.set_editor_property("static_mesh", engine.load(engine.editor.create_mesh("/Game/SM_New")))
    assert engine.save(template)
    assert engine.save(instance)
    assert instance.static_mesh == template.static_mesh
    assert (engine.imports("/Game/BP_Rock"), engine.imports("/Game/Set")) == (["/Game/SM_New"], ["/Game/BP_Rock"])


def test_an_import_that_undecoded_data_may_use_is_kept(engine, real_file, rock):
    world = real_file("/Game/Set")
    level = world.level()
    world.mesh_actor(level, "A", ROCK)
    pin = world.imported(ROCK).to_bytes(4, "little", signed=True)
    world.export("/Script/BlueprintGraph.K2Node_CallFunction", "Node", level, after=pin)
    world.save(engine.content, ".umap")
    component = engine.load("/Game/Set.Set:PersistentLevel.A.StaticMeshComponent0")
    component.set_editor_property("static_mesh", None)
    assert engine.save(component)
    assert engine.imports("/Game/Set") == ["/Game/UsdAssets/SM_Rock"]


def test_parameters_are_written_into_a_material(engine, real_file, package_version):
    real_file("/Game/MI_Stone", package_version).generated(MATERIAL, "STONE").save(engine.content)
    library = engine.unreal.MaterialEditingLibrary
    for value, name in ((0.25, "/Game/T_Old"), (0.75, "/Game/T_New")):
        material, texture = engine.load("/Game/MI_Stone"), engine.load(engine.editor.create_texture(name))
        library.set_material_instance_scalar_parameter_value(material, "Roughness", value)
        library.set_material_instance_static_switch_parameter_value(material, "Wet", True)
        library.set_material_instance_texture_parameter_value(material, "Map", texture)
        assert engine.save(material)
        engine.editor.restart()
        material = engine.load("/Game/MI_Stone")
        assert [each.parameter_value for each in material.scalar_parameter_values] == [value]
        assert library.get_material_instance_static_switch_parameter_value(material, "Wet")
        assert engine.imports("/Game/MI_Stone") == [name]


def test_an_actor_with_a_package_of_its_own_is_loaded_into_its_map_and_saved_alone(engine, real_file):
    blueprint = real_file("/Game/BP_Stage")
    blueprint.asset("/Script/Engine.Blueprint")
    parent = blueprint.imported("/Script/USDStage.UsdStageActor")
    blueprint.asset("/Script/Engine.BlueprintGeneratedClass", "BP_Stage_C", parent=parent)
    blueprint.save(engine.content)
    world = real_file("/Game/Set")
    world.level()
    world.save(engine.content, ".umap")
    external = real_file("/Game/__ExternalActors__/Set/0/AB/CDEF")
    level = external.imported("/Game/Set.Set:PersistentLevel", "/Script/Engine.Level")
    external.stage_actor(level, "C:/a.usd", class_path="/Game/BP_Stage.BP_Stage_C", listed={})
    external.save(engine.content)
    real_file("/Game/UsdAssetCache").directory_cache({}).save(engine.content)
    engine.editor.restart()
    before, unreal = tree(engine.content), engine.unreal
    stage_actors = unreal.TopLevelAssetPath("/Script/USDStage", "UsdStageActor")
    (data,) = engine.registry.get_assets_by_class(stage_actors, True)
    assert engine.load(STAGE) is None
    actor = data.get_asset()
    assert (actor.get_path_name(), actor.get_package().get_name()) == (STAGE, external.package)
    actor.set_editor_property("asset_cache", engine.load(CACHE), unreal.PropertyAccessChangeNotifyMode.NEVER)
    assert engine.save(actor)
    changed = [name for name, now in tree(engine.content).items() if now != before[name]]
    assert changed == ["__ExternalActors__/Set/0/AB/CDEF.uasset"]
    assert engine.dependencies(external.package) == ["/Game/BP_Stage", "/Game/Set", "/Game/UsdAssetCache"]
    del actor
    assert unreal.EditorLoadingAndSavingUtils.unload_packages([unreal.find_package("/Game/Set")])[0]
    assert unreal.find_object(None, STAGE) is None
    assert data.get_asset().asset_cache == engine.load(CACHE)


@pytest.mark.parametrize("change", ["spawn", "destroy", "move", "rename", "replace"])
def test_a_change_that_cannot_be_written_fails_and_leaves_the_file_alone(engine, real_file, rock, change):
    world = real_file("/Game/Set")
    world.mesh_actor(world.level(), "A", ROCK)
    world.save(engine.content, ".umap")
    engine.editor.restart()
    before, unreal = tree(engine.content), engine.unreal
    engine.editor.open_map("/Game/Set")
    changes = {
        "spawn": lambda: unreal.EditorLevelLibrary.spawn_actor_from_class(unreal.Actor, unreal.Vector()),
        "destroy": lambda: engine.editor.actor("A").destroy_actor(),
        "move": lambda: engine.editor.actor("A").set_actor_location(unreal.Vector(1, 2, 3), False, False),
    }
    if change == "rename":
        assert not unreal.EditorAssetLibrary.rename_asset(ROCK, "/Game/SM_Stone")
    elif change == "replace":
        assert not unreal.EditorLoadingAndSavingUtils.save_map(
            unreal.EditorLoadingAndSavingUtils.new_blank_map(False), "/Game/Set"
        )
    else:
        changes[change]()
        assert not unreal.EditorLevelLibrary.save_current_level()
    assert tree(engine.content) == before
    assert [line for line in engine.editor.log if "Error" in line and "real" in line]


def test_an_edit_by_hand_changes_a_real_file(engine, rock):
    before = rock.read_bytes()
    engine.editor.edit_asset(ROCK)
    assert (rock.read_bytes() != before, len(rock.read_bytes())) == (True, len(before))


def test_a_redirector_is_followed_by_a_load_and_by_an_import(engine, real_file, rock):
    redirector = real_file("/Game/Old")
    redirector.imported(ROCK, MESH)
    redirector.asset("/Script/CoreUObject.ObjectRedirector", listed={"DestinationObject": f"{MESH}'{ROCK}'"})
    redirector.save(engine.content)
    world = real_file("/Game/Set")
    world.mesh_actor(world.level(), "A", "/Game/Old.Old")
    world.save(engine.content, ".umap")
    engine.editor.restart()
    assert engine.unreal.EditorAssetLibrary.find_asset_data("/Game/Old").is_redirector()
    mesh = engine.load("/Game/Set.Set:PersistentLevel.A").static_mesh_component.static_mesh
    assert (mesh.get_path_name(), engine.load("/Game/Old")) == (ROCK, mesh)


@pytest.mark.parametrize(
    ("damage", "is_registered"),
    [
        (lambda data: b"", False),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", False),
        (lambda data: data[:400], False),
        (lambda data: data[:16] + (1019).to_bytes(4, "little") + data[20:], False),
        # The registry reads only the header. It is the loader that looks for the tag at the end.
        (lambda data: data[:-10], True),
    ],
    ids=["empty", "lfs pointer", "cut in the header", "newer", "cut after the header"],
)
def test_a_damaged_package_does_not_load(engine, rock, damage, is_registered):
    rock.write_bytes(damage(rock.read_bytes()))
    engine.editor.restart()
    assert engine.unreal.EditorAssetLibrary.does_asset_exist(ROCK) == is_registered
    assert engine.load(ROCK) is None
    assert "SM_Rock cannot be loaded, because" in engine.editor.log[-1]


def test_no_damage_raises_out_of_a_scan_or_a_load(engine, real_file, rock):
    world = real_file("/Game/Set")
    level = world.level()
    world.mesh_actor(level, "A", ROCK)
    world.stage_actor(level, "C:/a.usd", CACHE)
    files = [
        world.save(engine.content, ".umap"),
        real_file("/Game/UsdAssetCache").directory_cache({"ROCK": ROCK}).save(engine.content),
        real_file("/Game/Budgeted", 1009).budgeted_cache({"A": b"pixels"}).save(engine.content),
        rock,
    ]
    whole, dice, outcomes = {file: file.read_bytes() for file in files}, random.Random(1), set()
    for _ in range(150):
        for file, data in whole.items():
            at = dice.randrange(len(data))
            file.write_bytes(data[:at] + bytes([dice.choice((0, 1, 46, 127, 255))]) + data[at + 1 :])
        engine.editor.restart()
        outcomes.update(data.get_asset() is None for data in engine.registry.get_all_assets())
    assert outcomes == {True, False}


def add_plugin(folder, real_file, **descriptor):
    folder.mkdir(parents=True)
    (folder / f"{folder.name}.uplugin").write_text(json.dumps({"CanContainContent": True, **descriptor}))
    user = real_file(f"/{folder.name}/User")
    user.asset(MESH)
    user.imported(ROCK, MESH)
    return user.save(folder / "Content")


def test_content_is_mounted_wherever_the_engine_finds_an_enabled_plugin(engine, real_file, rock, tmp_path, monkeypatch):
    root = engine.editor.project
    places = ["Plugins/Art/A", "Mods/B", "Platforms/Linux/Plugins/C", "Restricted/NoRedist/Plugins/D", "../Extra/E"]
    for place in (*places, "../FromEnvironment/F", "Plugins/Off", "Plugins/Art/A/Nested", "Elsewhere/Unsearched"):
        add_plugin(root / place, real_file)
    add_plugin(root / "Plugins/G", real_file, Plugins=[{"Name": "H", "Enabled": True}])
    add_plugin(root / "Plugins/H", real_file, EnabledByDefault=False)
    add_plugin(root / "Plugins/I", real_file, ExplicitlyLoaded=True, BuiltInInitialFeatureState="Active")
    add_plugin(root / "Plugins/Optional", real_file, EnabledByDefault=False)
    add_plugin(root / "Plugins/Waiting", real_file, ExplicitlyLoaded=True)
    add_plugin(root / "Plugins/CodeOnly", real_file, CanContainContent=False)
    project = {"Plugins": [{"Name": "Off", "Enabled": False}], "AdditionalPluginDirectories": ["../Extra"]}
    (root / "Project.uproject").write_text(json.dumps(project), encoding="utf-16")
    monkeypatch.setenv("UE_ADDITIONAL_PLUGIN_PATHS", str(tmp_path / "FromEnvironment"))
    engine.editor.restart()
    assets = engine.unreal.EditorAssetLibrary
    assert assets.find_package_referencers_for_asset(ROCK) == [f"/{name}/User" for name in "ABCDEFGHI"]
    assert engine.load("/B/User").get_path_name() == "/B/User.User"
    engine.editor.create_asset("/B/Made")
    assert (root / "Mods/B/Content/Made.uasset").exists()


def test_the_sandbox_sees_none_of_the_projects_packages_and_writes_none(engine, real_file, rock):
    root = engine.editor.project
    add_plugin(root / "Plugins/Art", real_file)
    before = tree(root)
    sandbox = fake_unreal.install("5.6", root)
    assert (engine.load(ROCK), engine.load("/Art/User")) == (None, None)
    sandbox.create_asset("/Art/Made")
    sandbox.create_asset("/Game/UsdAssets/SM_Rock")
    sandbox.close()
    assert {name: file for name, file in tree(root).items() if not name.startswith("Saved/Headless/")} == before
