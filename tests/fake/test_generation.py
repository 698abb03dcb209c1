"""Which assets a stage generates, what they are called, what their hashes cover, and which prims they are linked to."""

import pytest

from fake_unreal.core.usd.translation import collapsing
from stage_text import TEXTURED, Loaded, character, material, mesh, prim, xform
from studio import latest

pytestmark = latest
SEPARATE = ["SM_A", "SM_B"]
COLLAPSING_API = 'prepend apiSchemas = ["CollapsingAPI"]'
ORDER = 'uniform token[] xformOpOrder = ["xformOp:translate"]'
ANIMATED = f"double3 xformOp:translate.timeSamples = {{0: (0, 0, 0)}}\n{ORDER}"
MOVED = f"double3 xformOp:translate = (5, 0, 0)\n{ORDER}"
TWO_SIDED = "uniform bool doubleSided = true"


@pytest.fixture
def load(studio):
    return lambda *prims, **options: Loaded(studio, "\n".join(prims), **options)


def two_meshes(*more, about=""):
    return xform("Root", mesh("A"), mesh("B", size=2), *more, about=about)


# Collapsing.


@pytest.mark.parametrize(
    ("kind", "options", "meshes"),
    [
        ("", {}, ["SM_Root"]),
        ("component", {}, ["SM_Root"]),
        ("subcomponent", {}, ["SM_Root"]),
        ("prop", {}, ["SM_Root"]),
        ("madeUp", {}, ["SM_Root"]),
        ("group", {}, SEPARATE),
        ("assembly", {}, SEPARATE),
        ("assembly", {"kinds_to_collapse": 4}, ["SM_Root"]),
        ("component", {"kinds_to_collapse": 16}, SEPARATE),
        ("", {"kinds_to_collapse": 0}, SEPARATE),
        ("component", {"use_prim_kinds_for_collapsing": False}, SEPARATE),
    ],
)
def test_an_xform_collapses_by_its_kind(load, kind, options, meshes):
    assert load(two_meshes(about=f'kind = "{kind}"' if kind else ""), **options).names("SM_") == meshes


@pytest.mark.parametrize(
    "obstacle",
    [
        xform("Moving", ANIMATED),
        xform("Group", about='kind = "group"'),
        xform("Alone", 'token unreal:collapsing = "never"', about=COLLAPSING_API),
        *(prim(kind, "Other") for kind in ("SphereLight", "Camera", "Volume", "SkelRoot", "SpatialAudio")),
        prim("PointInstancer", "Other"),
        prim("Mesh", "Solid", about='prepend apiSchemas = ["PhysicsCollisionAPI"]'),
    ],
)
def test_one_descendant_keeps_a_subtree_apart_unless_it_is_in_a_scope(load, obstacle):
    assert load(two_meshes(xform("Deep", obstacle))).names("SM_") == SEPARATE
    assert load(two_meshes(prim("Scope", "Aside", obstacle))).names("SM_") == ["SM_Root"]


def test_an_animated_root_does_not_collapse(load):
    assert load(two_meshes(ANIMATED)).names("SM_") == SEPARATE


def test_the_collapsing_attribute_overrides_the_kind_only_with_its_schema(load):
    allow = 'token unreal:collapsing = "allow"'
    assert load(two_meshes(allow, about='kind = "group"')).names("SM_") == SEPARATE
    assert load(two_meshes(allow, about=f'kind = "group"; {COLLAPSING_API}')).names("SM_") == ["SM_Root"]


def test_too_many_vertices_leave_the_collapsing_to_smaller_subtrees(load, monkeypatch):
    monkeypatch.setattr(collapsing, "MAX_VERTICES", 6)
    assert load(xform("Big", two_meshes(), mesh("C", size=3))).names("SM_") == ["SM_C", "SM_Root"]


def test_scopes_and_meshes_do_not_collapse_their_children(load):
    assert load(prim("Scope", "Root", mesh("A", mesh("B", size=2)))).names("SM_") == SEPARATE


def test_the_topmost_root_owns_the_mesh_and_answers_for_all_under_it(load):
    stage = load(xform("Top", two_meshes()))
    assert stage.linked("/Top") == stage.linked("/Top/Root/B") == ["SM_Top"]
    assert stage.component("/Top/Root/B") == stage.component("/Top")
    assert (stage.source_prim("SM_Top"), stage.prim_paths("SM_Top")) == ("/Top", ["/Top"])
    assert stage.linked("/Top/Nothing") == []


# What a mesh's hash covers.


@pytest.mark.parametrize(
    ("first", "second", "is_shared"),
    [
        (mesh("A"), mesh("B", MOVED, TWO_SIDED, 'custom string note = "new"'), True),
        (mesh("A"), mesh("B", size=2), False),
        (mesh("A"), mesh("B", "color3f[] primvars:displayColor = [(1, 0, 0)]"), False),
        (mesh("A"), mesh("B", 'token unrealNanite = "enable"'), False),
        (xform("A", mesh("Part")), xform("B", MOVED, mesh("Renamed")), True),
        (xform("A", mesh("Part")), xform("B", mesh("Part", MOVED)), False),
        (xform("A", mesh("Part")), xform("B", mesh("Part"), mesh("Off", 'token visibility = "invisible"')), True),
        (xform("A", mesh("Part")), xform("B", mesh("Part"), mesh("Aid", 'uniform token purpose = "guide"')), True),
        (prim("Cube", "A"), prim("Cube", "B", "double size = 7"), True),
        (prim("Cube", "A"), prim("Sphere", "B"), False),
        (xform("A", prim("Cube", "Part")), xform("B", prim("Cube", "Part", "double size = 7")), False),
    ],
)
def test_two_prims_share_a_mesh_if_their_geometry_is_the_same(load, first, second, is_shared):
    stage = load(first, second)
    assert stage.names("SM_") == (["SM_A"] if is_shared else SEPARATE)
    assert stage.prim_paths("SM_A") == (["/A", "/B"] if is_shared else ["/A"])


def test_nothing_is_shared_if_the_option_says_so(load):
    names = load(mesh("A"), mesh("B"), share_assets_for_identical_prims=False).names()
    assert names == ["MI_DisplayColor", "MI_DisplayColor1", *SEPARATE]


def test_the_nanite_threshold_changes_a_hash_only_if_it_switches_nanite(load):
    usual = load(mesh("A")).hash("SM_A")
    assert load(mesh("A"), nanite_triangle_threshold=2).hash("SM_A") == usual
    stage = load(mesh("A"), nanite_triangle_threshold=1)
    assert stage.hash("SM_A") != usual
    assert stage.asset("SM_A").get_editor_property("nanite_settings").enabled


@pytest.mark.parametrize("shape", ["Cube", "Sphere", "Cone", "Cylinder", "Capsule", "Plane"])
def test_each_simple_shape_gives_a_mesh(load, shape):
    assert load(prim(shape, "Thing")).linked("/Thing") == ["SM_Thing"]


def test_a_mesh_with_no_points_gives_nothing(load):
    assert load(prim("Mesh", "Empty")).names() == []


# Materials.


def test_only_a_material_that_is_bound_and_has_a_surface_is_generated(load):
    for_mdl = prim("Material", "Mdl", "token outputs:mdl:surface.connect = </Red/Surface.outputs:surface>")
    stage = load(
        mesh("A", binding="/Red"), mesh("B", binding="/Mdl", size=2), material("Red"), material("Spare"), for_mdl
    )
    assert stage.names("MI_") == ["MI_DisplayColor", "MI_Red"]


def test_a_preview_surface_gets_the_engines_parameters(load, studio):
    image = studio.write("USD/wood.v2.png", "wood")
    stage = load(mesh("A", binding="/Wood"), TEXTURED)
    assert stage.linked("/Wood") == ["MI_Wood", "T_wood_v2", "T_wood_v3"]
    assert stage.parameters("MI_Wood", "scalar") == {
        "UseBaseColorTexture": 1,
        "BaseColorRotation": 0,
        "UseEmissiveColorTexture": 0,
        "UseMetallicTexture": 1,
        "MetallicRotation": 0,
        "Roughness": 0.25,
        "UseRoughnessTexture": 0,
    }
    assert stage.parameters("MI_Wood", "vector")["EmissiveColor"] == studio.unreal.LinearColor(0.5, 0, 0, 1)
    assert stage.asset("MI_Wood").parent.get_path_name() == "/USDCore/Materials/UsdPreviewSurface.UsdPreviewSurface"
    textures = stage.parameters("MI_Wood", "texture")
    assert {name: texture.srgb for name, texture in textures.items()} == {
        "BaseColorTexture": True,
        "MetallicTexture": False,
    }
    assert (
        textures["BaseColorTexture"].get_editor_property("asset_import_data").get_first_filename() == image.as_posix()
    )
    assert stage.prim_paths("T_wood_v2") == ["/Wood"]


def test_shaders_that_are_not_wired_up_give_parameters_that_outlive_a_restart(studio):
    studio.use_by_hand(studio.stage("a", tint=0.5))
    look = studio.unreal.load_asset("/Game/UsdAssets/MI_aLook")
    library = studio.unreal.MaterialEditingLibrary
    assert library.get_material_instance_scalar_parameter_value(look, "Tint") == 0.5
    assert library.get_material_instance_scalar_parameter_value(look, "Refraction") == 1.5
    assert library.get_material_instance_texture_parameter_value(look, "BaseColorTexture").get_name() == "T_a"


def test_a_materials_hash_covers_its_connected_inputs_and_no_name(load):
    red = load(mesh("A", binding="/Red"), material("Red")).hash("MI_Red")
    unconnected = prim("Shader", "Spare", "float inputs:scale = 2")
    assert load(mesh("A", binding="/Other"), material("Other", more=unconnected)).hash("MI_Other") == red
    assert load(mesh("A", binding="/Red"), material("Red", roughness=0.75)).hash("MI_Red") != red


def test_a_reused_mesh_keeps_its_first_material_and_the_component_overrides_it(load):
    stage = load(mesh("A", binding="/Red"), mesh("B", binding="/Blue"), material("Red"), material("Blue", 0.75))
    assert stage.slots("SM_A") == [("0", "MI_Red")]
    assert list(stage.component("/A").get_editor_property("override_materials")) == []
    assert list(stage.component("/B").get_editor_property("override_materials")) == [stage.asset("MI_Blue")]


@pytest.mark.parametrize(
    ("merges", "materials"), [(True, ["MI_Red", "MI_DisplayColor"]), (False, ["MI_Red", "MI_DisplayColor", "MI_Red"])]
)
def test_a_collapsed_mesh_merges_equal_slots_if_asked(load, merges, materials):
    parts = xform("Root", mesh("A", binding="/Red"), mesh("B"), mesh("C", binding="/Red"))
    stage = load(parts, material("Red"), merge_identical_material_slots=merges)
    assert stage.slots("SM_Root") == [(str(number), name) for number, name in enumerate(materials)]


@pytest.mark.parametrize(("faces", "materials"), [("[0]", ["MI_Red"]), ("[]", ["MI_Red", "MI_DisplayColor"])])
def test_a_subset_has_a_slot_and_faces_that_are_left_over_have_another(load, faces, materials):
    lines = ('uniform token familyName = "materialBind"', f"int[] indices = {faces}", "rel material:binding = </Red>")
    subset = prim("GeomSubset", "Part", *lines, about='prepend apiSchemas = ["MaterialBindingAPI"]')
    assert [name for _, name in load(mesh("A", subset), material("Red")).slots("SM_A")] == materials


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        ([], "MI_DisplayColor"),
        ([TWO_SIDED], "MI_DisplayColor_TwoSided"),
        (["float[] primvars:displayOpacity = [1]"], "MI_DisplayColor"),
        (["float[] primvars:displayOpacity = [1, 0.5]", TWO_SIDED], "MI_DisplayColor_Translucent_TwoSided"),
    ],
)
def test_a_mesh_with_no_binding_gets_a_material_that_belongs_to_no_prim(load, lines, name):
    stage = load(mesh("A", *lines))
    assert (stage.slots("SM_A"), stage.source_prim(name), stage.prim_paths(name)) == ([("0", name)], "", [])


def test_a_double_sided_mesh_gets_a_twin_of_its_material(load):
    stage = load(mesh("A", TWO_SIDED, binding="/Red"), material("Red"))
    assert stage.linked("/Red") == ["MI_Red", "MI_Red_TwoSided"]
    assert stage.hash("MI_Red_TwoSided") == stage.hash("MI_Red") + "_TwoSided"
    assert (stage.slots("SM_A"), stage.prim_paths("MI_Red_TwoSided")) == ([("0", "MI_Red_TwoSided")], ["/Red"])
    assert stage.asset("MI_Red_TwoSided").parent.get_name() == "UsdPreviewSurfaceTwoSided"


def test_a_twin_copies_the_tuning_of_its_original_once(load, studio):
    tune = studio.unreal.MaterialEditingLibrary.set_material_instance_scalar_parameter_value
    first = load(mesh("A", binding="/Red"), material("Red"))
    tune(first.asset("MI_Red"), "Roughness", 0.125)
    second = load(mesh("A", TWO_SIDED, binding="/Red"), material("Red"), cache=first.cache)
    tune(first.asset("MI_Red"), "Roughness", 1.0)
    copied = second.parameters("MI_Red_TwoSided", "scalar")
    assert (copied["Roughness"], copied["Refraction"]) == (0.125, 1.5)


def test_a_mesh_without_the_materials_uv_set_gets_an_instance_that_names_its_parents_hash(load, studio):
    studio.write("USD/wood.v2.png", "wood")
    reader = prim(
        "Shader", "Reader", 'uniform token info:id = "UsdPrimvarReader_float2"', 'string inputs:varname = "st"'
    )
    connection = "float2 inputs:st.connect = </Wood/Reader.outputs:result>"
    wood = TEXTURED.replace("asset inputs:file", f"{connection}\nasset inputs:file")
    wood = wood.replace('def Shader "Image"', f'{reader[:-1]}float2 outputs:result\n}}\ndef Shader "Image"')
    with_uvs = mesh("A", "texCoord2f[] primvars:st = [(0, 0)]", binding="/Wood")
    stage = load(with_uvs, mesh("B", binding="/Wood"), wood)
    assert (stage.slots("SM_A"), stage.slots("SM_B")) == ([("0", "MI_Wood")], [("0", "MI_Wood1")])
    assert stage.asset("MI_Wood1").parent == stage.asset("MI_Wood")
    assert stage.parameters("MI_Wood1", "scalar") == {"UseBaseColorTexture": 0, "UseMetallicTexture": 0}
    assert stage.original_hash("MI_Wood1") == stage.hash("MI_Wood") != stage.hash("MI_Wood1")


def test_a_material_of_the_project_is_used_as_it_is(load, studio):
    mine = studio.editor.create_material("/Game/M_Mine")
    source = ('uniform token info:implementationSource = "sourceAsset"', f"asset info:unreal:sourceAsset = @{mine}@")
    shader = prim("Shader", "Mine", *source, "token outputs:out")
    red = material("Red", more=f"token outputs:unreal:surface.connect = </Red/Mine.outputs:out>\n{shader}")
    stage = load(mesh("A", binding="/Red"), red)
    assert (stage.names(), stage.slots("SM_A")) == (["SM_A"], [("0", "M_Mine")])
    assert load(mesh("A", binding="/Red"), red, render_context="universal").slots("SM_A") == [("0", "MI_Red")]


# Other prims.


def test_a_dome_light_gives_a_cube_texture_that_follows_its_bytes(load, studio):
    light = prim("DomeLight", "Sky", "asset inputs:texture:file = @./noon.hdr@")
    studio.write("USD/noon.hdr", "clear")
    stage = load(light)
    assert isinstance(stage.asset("T_noon"), studio.unreal.TextureCube)
    assert (stage.linked("/Sky"), stage.prim_paths("T_noon")) == (["T_noon"], ["/Sky"])
    studio.write("USD/noon.hdr", "cloudy")
    assert load(light, cache=stage.cache).linked("/Sky") == ["T_noon1"]


INSTANCES = [
    prim("Xform", "Source", mesh("Part"), specifier="class"),
    *(xform(name, about="instanceable = true; references = </Source>") for name in ("First", "Second")),
]


@pytest.mark.parametrize(("options", "first"), [({}, "/First"), ({"kinds_to_collapse": 0}, "/First/Part")])
def test_instances_share_a_mesh_that_is_linked_only_to_their_prototype(load, options, first):
    stage = load(*INSTANCES, **options)
    name = f"SM_{first.rpartition('/')[2]}"
    assert (stage.names("SM_"), stage.prim_paths(name), stage.linked(first)) == ([name], [first], [])
    assert stage.source_prim(name).startswith("/__Prototype_")
    assert stage.component("/Second/Part").static_mesh == stage.asset(name)


def test_a_point_instancer_has_a_mesh_for_each_prototype(load):
    stage = load(
        prim("PointInstancer", "Field", "rel prototypes = [</Field/A>, </Field/Root>]", mesh("A"), two_meshes())
    )
    assert (stage.linked("/Field"), stage.prim_paths("SM_Root")) == (["SM_A", "SM_Root"], ["/Field/Root"])


def test_all_the_assets_of_a_character_are_linked_to_its_skeleton(load):
    stage = load(character())
    assert sorted(stage.linked("/Hero/Bones")) == ["AS_Walk", "PHYS_Hero", "SKEL_Bones", "SK_Hero"]
    assert (stage.names("SM_"), stage.linked("/Hero/Walk")) == ([], [])
    assert [stage.prim_paths(name) for name in ("AS_Walk", "PHYS_Hero", "SK_Hero")] == [
        ["/Hero/Walk"],
        [],
        ["/Hero/Bones"],
    ]
    assert stage.hash("SKEL_Bones") == stage.hash("SK_Hero") + "_Skeleton"
