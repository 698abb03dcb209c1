"""One command that makes a check pass, as far as that takes no decision."""

import shutil

import pytest

import usd_cache_persistence as ucp
from fake_unreal.standin import create_engine
from scene import LEVEL, bare_mesh, package
from studio import CACHE, both_caches, directory, run_json, tree
from usd_cache_persistence.engine import packages

OTHER = "/Game/Other"


def fixed(studio):
    result = studio.cache.fix(apply=True)
    assert result.ok, result
    return result


def codes(result):
    return sorted(finding.code for finding in result.findings)


@both_caches
def test_every_cache_is_warmed_and_pruned_and_one_undo_takes_the_removals_back(studio):
    studio.policy("+Stages=USD/a.usda", f"[Cache {OTHER}]", "+Stages=USD/b.usda")
    for revision in (0, 1):
        studio.stage("a", revision)
        studio.stage("b", revision)
        before = tree(studio.root)
        assert "Would warm 1 stage: USD/b.usda" in str(studio.files.fix())
        assert tree(studio.root) == before
        result = fixed(studio)
    assert [len(each.prune.remove) for each in result.caches] == [1, 1]
    assert studio.cache.check(strict=True).ok
    assert len(studio.cache.undo().undone.restored) == 2


@directory
@pytest.mark.parametrize("relink", ["+Relink=/Game/Maps", ""])
def test_only_what_the_policy_names_is_relinked_and_the_rest_is_listed(scene, relink):
    scene.policy("+Stages=USD/crate.usda", relink)
    scene.publish()
    old = scene.mesh
    for level in (LEVEL, "/Game/Cinematics/Intro"):
        scene.editor.place_mesh(level, old)
    scene.write_prop(shape=2)
    result = fixed(scene)
    assert [finding.subject for finding in result.findings] == ["/Game/Cinematics/Intro", LEVEL][: 1 if relink else 2]
    assert not any(finding.remedy.automatic for finding in result.findings)
    assert "What is left needs a person" in str(result)


@directory
def test_one_undo_takes_back_the_relinks_the_carried_settings_and_the_removals(scene):
    scene.policy("+Stages=USD/crate.usda", "+Relink=/Game/*")
    scene.publish()
    scene.editor.place_mesh(LEVEL, scene.mesh)
    scene.tune(scene.material, Roughness=0.3)
    scene.publish(shape=2, metallic=1)
    before = scene.contents()
    (steps,) = fixed(scene).caches
    assert (len(steps.relink.relink), len(steps.relink.carry), len(steps.prune.remove)) == (1, 1, 1)
    assert scene.files.check(strict=True).ok
    assert scene.cache.undo().ok
    assert scene.contents() == before


@directory
def test_unknown_untracked_and_edited_assets_stay(studio):
    studio.policy("+Stages=USD/a.usda", "MaxSize=1B")
    studio.use_by_hand(studio.stage("b"))
    studio.warm("a")
    studio.editor.edit_asset(studio.entry("a").path)
    studio.warm("a", revision=1)
    studio.editor.create_asset("/Game/UsdAssets/Sub/Mine")
    before = set(tree(studio.editor.content))
    studio.cache.fix(apply=True)
    assert set(tree(studio.editor.content)) == before


@directory
def test_after_a_failed_warm_nothing_is_pruned_and_other_caches_are_still_fixed(studio):
    studio.policy("+Stages=USD/a.usda", "+Stages=USD/bad.usda", f"[Cache {OTHER}]", f"+Stages={studio.stage('b')}")
    studio.superseded()
    studio.write("USD/bad.usda", "#usda 1.0\ndef {")
    result = studio.cache.fix(apply=True)
    assert (result.ok, codes(result)) == (False, ["warm-failed"])
    assert len(studio.cache.list(kind="superseded")) == 1


@pytest.mark.parametrize("unreal_version", ["5.5", "5.8"])
@pytest.mark.parametrize("fate", ["emptied", "deleted"])
@pytest.mark.parametrize("assets", ["mesh", "material", "texture", "mesh material texture"])
def test_a_lost_file_is_generated_again_under_its_name_even_if_an_earlier_name_is_free(scene, fate, assets):
    scene.publish()
    scene.repaint("wood", "second paint")
    scene.publish(shape=2, metallic=1)
    scene.cache.prune(apply=True)
    paths = {"mesh": scene.mesh, "material": scene.material, "texture": scene.texture}
    assert all(path.endswith("1") for path in paths.values())
    scene.editor.place_mesh(LEVEL, paths["mesh"])
    before = scene.contents()
    for name in assets.split():
        file = scene.package_file(paths[name])
        file.write_bytes(b"") if fate == "emptied" else file.unlink()
    scene.editor.restart()
    assert fixed(scene).findings == []
    assert packages.unsaved() == []
    assert scene.contents().keys() == before.keys()
    assert scene.shown() == [(paths["mesh"], paths["material"])]
    assert package(paths["texture"]) in scene.references(paths["material"])
    assert len(scene.cache.list(kind="current")) == len(scene.cache.list()) == 3


@directory
def test_an_empty_file_that_no_stage_generates_is_dropped_and_another_empty_file_does_not_stop_that(studio):
    studio.use_by_hand(studio.write("USD/rock.usda", "#usda 1.0\n" + bare_mesh("Rock", 1)).as_posix())
    studio.write("Content/UsdAssets/SM_Rock.uasset", b"")
    studio.write("Content/Props/Unsynced.uasset", b"")
    studio.editor.restart()
    assert "damaged-entry" not in codes(fixed(studio))
    assert (studio.editor.content / "Props/Unsynced.uasset").exists()


@directory
def test_a_missing_cache_is_neither_created_nor_retired(studio):
    studio.policy(f"[Cache {OTHER}]", "+Stages=USD/a.usda")
    ucp.open_cache(OTHER).warm(studio.stage("a"))
    studio.editor.create_map(LEVEL, [studio.stage_actor("Set", "USD/a.usda", OTHER)])
    (studio.editor.content / "Other.uasset").unlink()
    studio.editor.restart()
    before = tree(studio.editor.content)
    result = studio.cache.fix(apply=True)
    assert (result.ok, "missing-cache" in codes(result)) == (False, True)
    assert tree(studio.editor.content) == before


@directory
def test_a_mismatched_mapping_is_dropped_its_file_stays_and_undo_maps_it_again(studio):
    studio.use_by_hand(studio.stage("a"))
    studio.use_by_hand(studio.stage("b"))
    shutil.copy(studio.editor.content / "UsdAssets/SM_b.uasset", studio.editor.content / "UsdAssets/SM_a.uasset")
    studio.editor.restart()
    paths, files = studio.cache.assets.paths(), set(tree(studio.editor.content))
    assert fixed(studio).caches[0].dropped == 1
    assert set(tree(studio.editor.content)) == files
    assert studio.cache.undo().ok
    assert studio.cache.assets.paths() == paths


@pytest.mark.slow
def test_from_the_terminal_it_starts_one_editor_and_none_when_there_is_nothing_to_do(project, tmp_path):
    environment = {"UCP_ENGINE": str(create_engine(tmp_path / "UE", "5.8"))}
    project.policy(f"+Stages={project.stage('a')}", f"[Cache {OTHER}]", f"+Stages={project.stage('b')}")
    run_json("install", cwd=project.root, env=environment)
    starts = tmp_path / "starts"
    project.write("Content/Python/init_unreal.py", f"open({str(starts)!r}, 'a').write('.')")
    for source in ("editor", "files"):
        result = run_json("cache", "fix", "--apply", cwd=project.root, env=environment)
        assert (result["source"], result["caches"], result["findings"]) == (source, [CACHE, OTHER], [])
        assert starts.read_text() == "."


@directory
def test_undo_brings_back_even_a_mapping_to_the_transient_package(studio):
    studio.use_by_hand(studio.stage("a"))
    lost = studio.unreal.StaticMesh(name="Lost")
    studio.unreal.load_asset(CACHE).cache_asset("LOST", studio.unreal.SoftObjectPath(lost.get_path_name()))
    studio.save_all()
    studio.editor.restart()
    before = (studio.editor.content / "UsdAssetCache.uasset").read_bytes()
    assert fixed(studio).caches[0].dropped == 1
    assert studio.cache.undo().ok
    assert (studio.editor.content / "UsdAssetCache.uasset").read_bytes() == before
