"""What a real engine does to a warm: stages that fail in silence, loads that dirty assets, and MaterialX."""

import shutil

import pytest

from stage_text import materialx_document, materialx_prims
from studio import CACHE, SHARED, directory, outcomes, reasons
from usd_cache_persistence.engine import packages
from usd_cache_persistence.engine.cache import materialx
from usd_cache_persistence.formats.package import Package, read_package

KIT = SHARED / "stages" / "car-kit"
on_5_5 = pytest.mark.parametrize("unreal_version", ["5.5"])


def test_a_stage_that_the_engine_cannot_open_fails_and_keeps_its_entries(studio):
    studio.policy("+Stages=USD/a.usda")
    studio.warm("a")
    studio.stage("a", revision=1)
    studio.editor.fail_to_open("USD/a.usda")
    assert outcomes(studio.cache.warm()) == {"a": "failed"}
    assert studio.cache.prune().remove == []
    (finding,) = studio.files.check().findings
    assert finding.code == "warm-failed"
    assert "The last warm of USD/a.usda failed: the engine could not open it" in finding.message


@on_5_5
def test_a_path_that_is_not_ascii_is_named_as_the_cause(studio):
    (stage,) = studio.cache.warm(studio.stage("a", file="stühle")).stages
    assert "letters that are not ASCII" in stage.error


@directory
def test_a_stage_that_now_generates_nothing_says_so_and_its_entries_go_only_when_asked(studio):
    studio.policy("+Stages=USD/a.usda")
    studio.warm("a")
    studio.write("USD/a.usda", "#usda 1.0\n")
    for outcome in ("warmed", "unchanged"):
        result = studio.cache.warm()
        assert outcomes(result) == {"a": outcome}
        assert "It now generates nothing" in str(result)
    assert studio.cache.prune().remove == []
    assert reasons(studio.cache.prune(also="orphaned")) == ["orphaned"] * 3


@directory
def test_an_empty_new_version_does_not_replace_the_last_one(studio):
    studio.policy("+LatestStages=USD/a_v*.usda")
    studio.stage("a", file="a_v1")
    studio.cache.warm()
    studio.write("USD/a_v2.usda", "#usda 1.0\n")
    studio.cache.warm()
    assert studio.cache.prune().remove == []


@on_5_5
@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_warm_discards_what_its_load_did_to_a_reused_mesh(studio, is_loaded):
    studio.warm("a")
    mesh = studio.entry("a")
    studio.editor.tune_collision(mesh.path)
    studio.editor.restart()
    if is_loaded:
        studio.unreal.load_asset(mesh.path)
    before = studio.file_of(mesh).read_bytes()
    studio.warm("a", file="b")
    assert set(packages.unsaved()) <= {CACHE}
    studio.save_all()
    assert studio.file_of(mesh).read_bytes() == before
    assert studio.editor.has_tuned_collision(mesh.path)


@on_5_5
def test_a_warm_leaves_alone_what_was_unsaved_before(studio):
    studio.warm("a")
    mesh = studio.entry("a")
    studio.editor.edit_asset(mesh.path, save=False)
    before = studio.file_of(mesh).read_bytes()
    studio.warm("a", file="b")
    assert mesh.path.partition(".")[0] in packages.unsaved()
    assert studio.file_of(mesh).read_bytes() == before


@on_5_5
def test_a_repaint_is_rebuilt_by_itself_after_a_second_stage_has_reused_the_meshes(studio):
    studio.warm("a")
    studio.warm("a", file="b")
    studio.repaint("a")
    result = studio.cache.warm("USD/*.usda")
    assert result.ok, result
    assert all(stage.rebuilt for stage in result.stages)
    assert not len(studio.cache.list(kind="edited"))


@pytest.fixture
def with_materialx(studio):
    """A warmed level whose stage has a MaterialX material."""
    studio.write("USD/wood.png", "wood")
    studio.write("USD/wood.mtlx", materialx_document())
    studio.write("USD/a.usda", f"#usda 1.0\n{materialx_prims()}\n")
    studio.editor.create_map(
        "/Game/Set", [studio.stage_actor("Set", "USD/a.usda", render_context=studio.unreal.Name("mtlx"))]
    )
    studio.policy("+Maps=/Game/Set")
    assert studio.cache.warm().ok
    return studio


def imports_of_assets(studio):
    files = studio.editor.content.glob("UsdAssets/*.uasset")
    return {
        file.stem: {name for name in read_package(file, Package.hard_references) if "/T_" in name} for file in files
    }


@pytest.mark.parametrize("unreal_version", ["5.5", "5.8"])
@pytest.mark.parametrize("change", ["document", "rebuild", "material deleted", "texture deleted too"])
def test_a_materialx_material_that_is_generated_again_gets_the_caches_own_texture(with_materialx, change):
    studio = with_materialx
    if change == "rebuild":
        studio.editor.create_asset("/Game/Mine", uses=["/Game/UsdAssets/T_wood"])
        result = studio.cache.warm("USD/a.usda", rebuild=True, apply=True)
    else:
        if change == "document":
            studio.write("USD/wood.mtlx", materialx_document(roughness=1))
        for name in {"material deleted": ["MI_Wood"], "texture deleted too": ["MI_Wood", "T_wood"]}.get(change, ()):
            (studio.editor.content / f"UsdAssets/{name}.uasset").unlink()
        studio.editor.restart()
        result = studio.cache.warm()
    assert result.ok, result
    materials = {name: textures for name, textures in imports_of_assets(studio).items() if name.startswith("MI_")}
    assert list(materials.values()) == [{"/Game/UsdAssets/T_wood"}] * (2 if change == "document" else 1)


@directory
def test_a_material_that_keeps_a_temporary_texture_anyway_is_taken_back(with_materialx, mocker):
    studio = with_materialx
    mocker.patch.object(materialx, "use_cached_textures")
    studio.write("USD/wood.mtlx", materialx_document(roughness=1))
    before = imports_of_assets(studio)
    (stage,) = studio.cache.warm().stages
    assert "a reference to a temporary asset" in stage.error
    assert imports_of_assets(studio) == before


@pytest.mark.skipif(not KIT.is_dir(), reason="the USD Mini Car Kit is not at hand")
@pytest.mark.slow
@on_5_5
def test_the_car_kit_on_5_5(studio):
    shutil.copytree(KIT, studio.root / "kit", copy_function=shutil.copyfile)
    sedan = "kit/assets/vehicles/sedan/asset/sedanFullAsset.usda"
    studio.write("street.usda", f'#usda 1.0\ndef Scope "Street" {{\ndef "Car" (references = @./{sedan}@) {{}}\n}}\n')
    studio.policy("+Stages=kit/**/*FullAsset.usda", "+Stages=street.usda")
    assert studio.cache.warm("kit/**/*FullAsset.usda").ok
    assert studio.cache.warm("street.usda").stages[0].reused
    for image in studio.root.glob("kit/**/*.jpg"):
        image.write_bytes(image.read_bytes() + b"repainted")
    result = studio.cache.warm()
    assert result.ok, result
    assert any(stage.rebuilt for stage in result.stages)
    assert not len(studio.cache.list(kind="edited"))
    studio.cache.prune(apply=True)

    studio.write(sedan, (studio.root / sedan).read_text() + "\n")
    studio.editor.fail_to_open(sedan)
    assert outcomes(studio.cache.warm())["sedanFullAsset"] == "failed"
    assert studio.cache.prune(apply=True).remove == []
