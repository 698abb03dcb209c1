"""Editing packages that real editors wrote. These skip without them."""

import json
import shutil

import pytest

import fake_unreal
from fake_unreal.core.formats import properties, real_package
from fake_unreal.core.formats.real_package import PackageReader
from studio import SHARED

pytestmark = pytest.mark.parametrize("unreal_version", ["5.6"])


@pytest.fixture
def bring(engine):
    """Copies one of the licensed packages into the project, and returns its name."""

    def copy(name):
        found = sorted((SHARED / "packages/licensed").rglob(f"{name}.u*"))
        if not found:
            pytest.skip("the real packages are not at hand")
        engine.content.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(found[0], engine.content / found[0].name)
        return f"/Game/{name}"

    return copy


def read(file):
    return real_package.read_whole("/Game/Any", file)


def changed_exports(old, new):
    assert [export.name for export in old.exports] == [export.name for export in new.exports]
    return [was.name for was, now in zip(old.exports, new.exports) if old.data_of(was) != new.data_of(now)]


def test_a_material_is_read_and_keeps_the_members_that_are_not_modelled(engine, bring):
    name = bring("MI_Als_Pistol")
    old, library = read(engine.file(name)), engine.unreal.MaterialEditingLibrary
    material = engine.load(name)
    assert library.get_material_instance_vector_parameter_value(material, "Color").g == pytest.approx(0.68)
    library.set_material_instance_vector_parameter_value(material, "Color", engine.unreal.LinearColor(0, 0.5, 0, 1))
    library.set_material_instance_scalar_parameter_value(material, "Added", 2)
    assert engine.save(material)
    engine.editor.restart()
    material = engine.load(name)
    assert material.vector_parameter_values[0].parameter_value.g == 0.5
    assert [each.parameter_info.name for each in material.scalar_parameter_values] == ["RefractionDepthBias", "Added"]
    new = read(engine.file(name))
    assert bytes.fromhex("f9ca9568e6c290499bdca27b65036643") in new.data, "the colour's ExpressionGUID"
    assert (changed_exports(old, new), new.hard_references()) == (["MI_Als_Pistol"], old.hard_references())


def test_a_texture_and_a_mesh_are_read(engine, bring):
    texture = engine.load(bring("T_Als_Footprint_M"))
    assert (texture.compression_settings, texture.srgb) == (engine.unreal.TextureCompressionSettings.TC_MASKS, False)
    mesh = engine.load(bring("treeHighRound_treeHighRound"))
    assert [slot.material_slot_name for slot in mesh.static_materials] == ["wood", "foliage"]
    assert mesh.get_editor_property("nanite_settings").enabled
    assert mesh.get_editor_property("light_map_resolution") == 64


def tag_types(package, tags):
    """Return the type and the flags of each tag and of the members of its structs, by their names."""
    found = {}
    for tag in tags.values():
        found[tag.name] = (tag.type, tag.flags & properties.HAS_NATIVE_LAYOUT)
        if "Struct" in str(tag.type) and not tag.flags & properties.HAS_NATIVE_LAYOUT:
            reader = PackageReader(package, tag.value, 4 if tag.type.name == "ArrayProperty" else 0)
            found.update(tag_types(package, properties.read_tags(reader).tags))
    return found


@pytest.mark.parametrize(("name", "count"), [("T_Als_Footprint_M", 2), ("treeHighRound_treeHighRound", 6)])
def test_the_tags_of_an_own_package_have_the_types_of_a_real_ones(engine, bring, name, count):
    real = engine.load(bring(name))
    assert engine.save(engine.unreal.EditorAssetLibrary.duplicate_loaded_asset(real, "/Game/Own"))
    types = []
    for package_name in (f"/Game/{name}", "/Game/Own"):
        package = real_package.RealPackage(package_name, engine.file(package_name).read_bytes())
        _, tags = engine.exports(package_name)[package.main_asset.path]
        wanted = engine.exports("/Game/Own")["/Game/Own.Own"][1]
        types.append(tag_types(package, {each: tags[each] for each in wanted}))
    theirs, ours = types
    assert (ours, len(ours)) == ({each: theirs[each] for each in ours}, count)


def test_a_component_of_a_map_is_pointed_at_other_assets_and_the_old_imports_go(engine, bring):
    name = bring("WanderLevel")
    old = read(engine.file(name))
    material = engine.editor.create_material_instance("/Game/MI_New")
    mesh = engine.editor.create_mesh("/Game/SM_New", [material])
    component = engine.load(f"{name}.WanderLevel:PersistentLevel.Floor.StaticMeshComponent0")
    assert component.get_material(0).get_name() == "MI_ProcGrid"
    component.set_editor_properties({"static_mesh": engine.load(mesh), "override_materials": [engine.load(material)]})
    assert engine.save(component)
    new = read(engine.file(name))
    assert changed_exports(old, new) == ["StaticMeshComponent0"]
    assert set(new.hard_references()) ^ set(old.hard_references()) == {
        "/Engine/MapTemplates/SM_Template_Map_Floor",
        "/Engine/OpenWorldTemplate/LandscapeMaterial/MI_ProcGrid",
        "/Game/MI_New",
        "/Game/SM_New",
    }


@pytest.mark.parametrize("name", ["partitioned-5.5", "leftovers-5.6", "dangling-5.7"])
@pytest.mark.parametrize("cache_is_gone", [False, True])
def test_a_projects_stage_actor_and_entries_move_to_another_cache(engine, copy_of_shared, name, cache_is_gone):
    root = copy_of_shared(f"projects/{name}")
    (saved_actor,) = json.loads((SHARED / "packages/projects/expected.json").read_text())[name]["stage_actors"]
    package = saved_actor["package"]
    (root / "Content/Moved").mkdir()
    take = shutil.move if cache_is_gone else shutil.copyfile
    take(root / "Content/UsdAssetCache.uasset", root / "Content/Moved/UsdAssetCache.uasset")
    engine.editor = fake_unreal.install("5.6", root, sandbox=False)
    engine.content, unreal = engine.editor.content, engine.unreal
    old = read(engine.file(package))
    cache = engine.load("/Game/Moved/UsdAssetCache")
    hash, path = next(iter(cache.get_all_tracked_assets().items()))
    cache.set_editor_property("hash_to_asset_paths", {hash: path})
    unreal.load_package(package)
    (actor,) = [each for each in unreal.ObjectIterator(unreal.UsdStageActor) if "Default__" not in each.get_name()]
    actor.set_editor_property("asset_cache", cache, unreal.PropertyAccessChangeNotifyMode.NEVER)
    assert engine.utils.save_packages([actor.get_package(), cache.get_package()], False)
    assert changed_exports(old, read(engine.file(package))) == [actor.get_name()]
    assert [each for each in engine.imports(package) if "UsdAssetCache" in each] == ["/Game/Moved/UsdAssetCache"]
    assert engine.dependencies("/Game/Moved/UsdAssetCache") == [path.export_text().partition(".")[0]]
    engine.editor.close()


def test_a_parameter_is_set_on_a_material_whose_data_was_blanked(engine, copy_of_shared):
    editor = fake_unreal.install("5.6", copy_of_shared("projects/partitioned-5.5"), sandbox=False)
    library = engine.unreal.MaterialEditingLibrary
    path = next(path for path in engine.tracked().values() if "/MI_" in path)
    library.set_material_instance_scalar_parameter_value(engine.load(path), "Roughness", 0.25)
    assert engine.save(engine.load(path))
    editor.restart()
    assert library.get_material_instance_scalar_parameter_value(engine.load(path), "Roughness") == 0.25
    editor.close()
