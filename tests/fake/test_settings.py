"""The settings of materials, textures and meshes: their traps, and the tags that they are saved as."""

import json
import struct

import pytest

from fake_unreal.core.formats import own_package
from studio import latest
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.registry_data import read_assets

LOOK, BASE, WOOD, ROCK = "/Game/MI_Look", "/Game/M_Base", "/Game/T_Wood", "/Game/SM_Rock"


@pytest.fixture
def look(engine):
    engine.editor.create_texture(WOOD, "C:\\Art\\wood.png")
    engine.editor.create_material(BASE, parameters={"Roughness": 0.5, "Wet": True})
    engine.editor.create_material_instance(LOOK, BASE, {"Map": WOOD})
    return engine.load(LOOK)


@pytest.fixture
def library(engine):
    return engine.unreal.MaterialEditingLibrary


def test_a_setter_returns_false_checks_no_name_and_dirties_only_after_5_5(engine, look, library):
    assert library.set_material_instance_scalar_parameter_value(look, "Misspelt", 0.25) is False
    assert library.get_material_instance_scalar_parameter_value(look, "misspelt") == 0.25
    assert library.get_scalar_parameter_names(look) == ["Roughness"]
    assert engine.unsaved() == ([] if engine.editor.version in ("5.4", "5.5") else [LOOK])
    library.update_material_instance(look)
    assert engine.unsaved() == [LOOK]


@latest
def test_getters_include_inherited_values_and_the_arrays_do_not(engine, look, library):
    child = engine.load(engine.editor.create_material_instance("/Game/MI_Child", LOOK))
    assert library.get_material_instance_scalar_parameter_value(child, "Roughness") == 0.5
    assert library.get_material_instance_static_switch_parameter_value(child, "Wet")
    assert library.get_material_instance_texture_parameter_value(child, "Map") == engine.load(WOOD)
    assert library.get_material_instance_vector_parameter_value(child, "No") == engine.unreal.LinearColor(0, 0, 0, 1)
    assert (child.scalar_parameter_values, child.texture_parameter_values) == ([], [])
    with pytest.raises(Exception, match="protected"):
        child.get_editor_property("static_parameters_runtime")


def test_parameters_are_saved_in_single_precision_and_none_takes_no_texture_away(engine, look, library):
    library.set_material_instance_scalar_parameter_value(look, "Roughness", 0.3)
    library.set_material_instance_vector_parameter_value(look, "Tint", engine.unreal.LinearColor(1, 0.5, 0, 1))
    library.set_material_instance_static_switch_parameter_value(look, "Wet", False)
    library.set_material_instance_texture_parameter_value(look, "Map", None)
    assert engine.save(look)
    engine.editor.restart()
    look = engine.load(LOOK)
    (roughness,) = look.scalar_parameter_values
    assert (roughness.parameter_info.name, roughness.parameter_value) == ("Roughness", 0.30000001192092896)
    assert look.vector_parameter_values[0].parameter_value.g == 0.5
    assert not library.get_material_instance_static_switch_parameter_value(look, "Wet")
    assert look.texture_parameter_values[0].parameter_value == engine.load(WOOD)
    _, tags = engine.exports(LOOK)[f"{LOOK}.MI_Look"]
    arrays = {f"{kind}ParameterValues" for kind in ("Scalar", "Vector", "Texture")}
    assert tags.keys() == {"Parent", "StaticParametersRuntime", *arrays}
    assert struct.pack("<4f", 1, 0.5, 0, 1) in tags["VectorParameterValues"].value
    assert engine.imports(LOOK) == [BASE, WOOD]


@latest
def test_an_array_is_live_and_its_items_are_copies(engine, look):
    values = look.get_editor_property("texture_parameter_values")
    item = values[0]
    item.parameter_value = None
    assert values[0].parameter_value == engine.load(WOOD)
    values[0] = item
    look.set_editor_property("texture_parameter_values", values)
    assert (look.texture_parameter_values[0].parameter_value, engine.unsaved()) == (None, [])


@latest
def test_a_struct_is_live_so_assigning_it_back_is_no_change(engine):
    mesh = engine.load(engine.editor.create_mesh(ROCK))
    settings = mesh.get_editor_property("nanite_settings")
    before = settings.copy()
    settings.enabled = True
    mesh.set_editor_property("nanite_settings", settings)
    assert (mesh.get_editor_property("nanite_settings").enabled, before.enabled, engine.unsaved()) == (True, False, [])
    mesh.set_editor_property("nanite_settings", before)
    assert (settings.enabled, engine.unsaved()) == (False, [ROCK])
    engine.save(mesh)
    settings.set_editor_property("enabled", True)
    assert (settings.enabled, engine.unsaved()) == (True, [ROCK])


@latest
def test_a_lod_group_overwrites_the_resolution_and_defaults_have_no_tags(engine, look):
    mesh = engine.load(engine.editor.create_mesh(ROCK, [BASE]))
    assert list(engine.exports(ROCK)[mesh.get_path_name()][1]) == ["StaticMaterials"]
    mesh.set_editor_property("light_map_resolution", 256)
    mesh.set_editor_property("lod_group", "SmallProp")
    mesh.set_editor_property("nanite_settings", engine.unreal.MeshNaniteSettings(True))
    mesh.set_material(0, look)
    mesh.set_material(1, look)
    assert mesh.get_editor_property("light_map_resolution") == 64
    assert [(slot.material_slot_name, slot.material_interface) for slot in mesh.static_materials] == [("0", look)]
    engine.save(mesh)
    _, tags = engine.exports(ROCK)[mesh.get_path_name()]
    assert tags.keys() == {"LODGroup", "NaniteSettings", "StaticMaterials", "LightMapResolution"}
    assert engine.imports(ROCK) == [LOOK]


@latest
def test_compression_and_some_groups_overwrite_srgb(engine, look):
    unreal, texture = engine.unreal, engine.load(WOOD)
    texture.set_editor_property("compression_settings", unreal.TextureCompressionSettings.TC_NORMALMAP)
    texture.set_editor_property("srgb", True)
    assert not texture.srgb
    texture.set_editor_property("lod_group", unreal.TextureGroup.TEXTUREGROUP_16_BIT_DATA)
    texture.set_editor_properties({"lod_bias": 2, "virtual_texture_streaming": True})
    assert texture.compression_settings is unreal.TextureCompressionSettings.TC_HDR
    engine.save(texture)
    _, tags = engine.exports(WOOD)[texture.get_path_name()]
    assert tags.keys() >= {"CompressionSettings", "SRGB", "LODBias", "LODGroup", "VirtualTextureStreaming"}
    assert {"TC_HDR", "TEXTUREGROUP_16BitData"} <= set(read_package(engine.file(WOOD), lambda file: file.names))


@latest
def test_a_texture_names_its_source_to_python_and_to_the_registry(engine, look):
    engine.editor.restart()
    assert engine.load(WOOD).get_editor_property("asset_import_data").get_first_filename() == "C:/Art/wood.png"
    (asset,) = read_package(engine.file(WOOD), lambda package: read_assets(package.summary))
    assert json.loads(asset.tags["AssetImportData"])[0]["RelativeFilename"] == "C:/Art/wood.png"


@latest
def test_a_value_of_the_wrong_type_is_refused(engine, look):
    for name, value in (("parent", engine.load(WOOD)), ("scalar_parameter_values", [0.5]), ("parent", BASE)):
        with pytest.raises(TypeError):
            look.set_editor_property(name, value)


@latest
def test_a_mesh_of_an_earlier_release_gets_a_slot_for_each_of_its_references(engine, look):
    header = own_package.Header(ROCK, f"{ROCK}.SM_Rock", "/Script/Engine.StaticMesh", [LOOK], [])
    with engine.file(ROCK).open("wb") as stream:
        own_package.write(stream, "5.8", header, {"props": {"#content": "A"}, "refs": [LOOK], "state": None})
    assert engine.load(ROCK).get_material(0) == look
