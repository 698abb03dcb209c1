import os
import shutil

import pytest
from pxr import Sdf, UsdUtils

import usd_cache_persistence as ucp
from studio import CACHE, both_caches, budgeted, directory, outcomes, tree

LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


def test_a_warm_creates_the_cache_shares_entries_and_survives_a_restart(studio):
    result = studio.warm("a", "b", look="wood")
    assert [(stage.created, stage.reused) for stage in result.stages] == [(3, 0), (1, 2)]
    assert result.notes == [f"Created the cache {CACHE}."]
    assert studio.editor.content / "UsdAssetCache.uasset" in result.changed_files
    studio.editor.restart()
    before = tree(studio.editor.content)
    again = studio.cache.warm("USD/*.usda")
    assert outcomes(again) == {"a": "unchanged", "b": "unchanged"}
    assert (studio.editor.stages_opened, again.changed_files, tree(studio.editor.content)) == (0, [], before)
    assert outcomes(studio.cache.warm("USD/a.usda", force=True)) == {"a": "warmed"}


@both_caches
def test_only_the_stage_whose_texture_changed_is_warmed_even_if_size_and_time_are_kept(studio):
    studio.warm("a", "b")
    texture = studio.root / "USD/tex/a.png"
    status = texture.stat()
    texture.write_bytes(texture.read_bytes()[::-1])
    os.utime(texture, ns=(status.st_atime_ns, status.st_mtime_ns))
    os.utime(studio.root / "USD/b.usda")
    seen = "outdated" if studio.is_budgeted else "warmed"
    assert outcomes(studio.cache.warm("USD/*.usda")) == {"a": seen, "b": "unchanged"}


@both_caches
def test_other_default_options_or_a_lost_entry_warm_again(studio):
    studio.warm("a")
    studio.write(
        "Config/DefaultUSDImporter.ini", "[/Script/USDStage.UsdStageActor]\nSubdivisionLevel=2\nStageState=Closed\n"
    )
    studio.editor.restart()
    assert studio.cache.warm("USD/a.usda").stages[0].created == 1
    cache = studio.cache
    for entry in cache.list(class_name="StaticMesh"):
        cache.assets.remove(entry.hash) if studio.is_budgeted else studio.file_of(entry).unlink()
    assert outcomes(cache.warm("USD/a.usda")) == {"a": "warmed"}


@both_caches
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        ("", "empty"),
        ("#usda 1.0\ndef {", "USD cannot read"),
        (LFS, "Git LFS"),
        ("hello", "USD"),
    ],
)
def test_a_bad_stage_is_reported_and_does_not_stop_the_rest(studio, content, cause):
    if content is not None:
        studio.write("USD/bad.usda", content)
    result = studio.cache.warm("USD/bad.usda", studio.stage("a"), "USD/none*.usd")
    assert outcomes(result) == {"bad": "failed", "a": "warmed", "none*": "failed"}
    assert not result.ok
    assert cause in str(result)
    assert "no stage matches" in str(result)


@directory
def test_a_broken_sublayer_fails_the_stage_until_it_is_mended(studio):
    studio.write("USD/part.usda", "#usda 1.0\ndef {")
    stage = studio.stage("a", extra='def "P" (references = @./part.usda@</P>) {}')
    assert "part.usda" in studio.cache.warm(stage).stages[0].error
    studio.write("USD/part.usda", '#usda 1.0\ndef Cube "P" {}')
    assert studio.cache.warm(stage).stages[0].created == 5


@directory
@pytest.mark.parametrize("authored", ["./tex/late.png", "tex/late.png"])
def test_a_missing_texture_is_listed_and_its_arrival_is_noticed(studio, authored):
    result = studio.warm("a", texture=authored)
    assert result.stages[0].missing == ["USD/tex/late.png"]
    assert studio.cache.warm("USD/a.usda").to_json()["stages"][0]["missing"] == ["USD/tex/late.png"]
    assert not studio.cache.check(strict=True).ok
    studio.write("USD/tex/late.png", "pixels")
    (stage,) = studio.cache.warm("USD/a.usda").stages
    assert (stage.outcome, stage.missing) == ("warmed", [])


CLIPS = """def "C" (clips = {dictionary default = {string templateAssetPath = "./clip.###.usda"
double templateStartTime = 1
double templateEndTime = 3
double templateStride = 1
string primPath = "/C"}}) {}"""
MATERIALX = '<materialx fileprefix="tex/"><image><input type="filename" value="x.png"/></image></materialx>'


@directory
@pytest.mark.parametrize(
    ("options", "before", "later"),
    [
        ({"texture": "./tex/t.<UDIM>.png"}, {"tex/t.1001.png": "1"}, "tex/t.1002.png"),
        ({"texture": "tex/t.<UDIM>.png"}, {"tex/t.1001.png": "1"}, "tex/t.1204.png"),
        ({"texture": "./tex/t.<UDIM>.png"}, {}, "tex/t.1001.png"),
        ({"extra": CLIPS}, {"clip.001.usda": "#usda 1.0"}, "clip.002.usda"),
        ({"texture": "./look.mtlx"}, {"look.mtlx": MATERIALX, "tex/x.png": "1"}, "tex/x.png"),
    ],
)
def test_a_change_that_usd_does_not_list_is_noticed(studio, options, before, later):
    for name, content in before.items():
        studio.write(f"USD/{name}", content)
    studio.warm("a", **options)
    assert outcomes(studio.cache.warm("USD/a.usda")) == {"a": "unchanged"}
    studio.write(f"USD/{later}", "#usda 1.0\n")
    assert outcomes(studio.cache.warm("USD/a.usda")) == {"a": "warmed"}


@directory
def test_a_usdz_is_one_file(studio):
    UsdUtils.CreateNewUsdzPackage(str(studio.root / studio.stage("a")), str(studio.root / "USD/packed.usdz"))
    (stage,) = studio.cache.warm("USD/packed.usdz").stages
    assert (stage.created, stage.missing) == (3, [])
    assert outcomes(studio.cache.warm("USD/packed.usdz")) == {"packed": "unchanged"}


@directory
def test_a_stage_with_a_resolver_identifier_is_never_taken_for_unchanged(studio):
    studio.warm("a", texture="studio://textures/a.png")
    assert outcomes(studio.cache.warm("USD/a.usda")) == {"a": "warmed"}


@directory
def test_a_layer_that_is_open_is_read_from_disk_unless_it_has_unsaved_edits(studio):
    studio.warm("a")
    layer = Sdf.Layer.FindOrOpen(str(studio.root / "USD/a.usda"))
    assert studio.warm("a", look="other", revision=1).stages[0].created == 3
    studio.write("USD/tex/other.png", "changed")
    Sdf.CreatePrimInLayer(layer, "/Unsaved")
    assert "unsaved edits" in studio.cache.warm("USD/a.usda").stages[0].error
    assert layer.GetPrimAtPath("/Unsaved")


@both_caches
def test_odd_names_other_letter_case_and_backslashes_are_one_stage(studio, tmp_path):
    # 5.4 cannot open a path that is not ASCII.
    size = "[large] #1" if studio.is_budgeted else "[groß] №1"
    stage = studio.stage("a", file=f"Hafen {size}")
    assert studio.cache.warm(stage).ok
    for spelling in (f"usd\\HAFEN {size}.USDA", studio.root / stage, "./USD/../USD/**/Hafen*"):
        assert [(each.stage, each.outcome) for each in studio.cache.warm(spelling).stages] == [(stage, "unchanged")]
    outside = shutil.copytree(studio.root / "USD", tmp_path / "share")
    assert studio.cache.warm(f"{outside}/*.usda").stages[0].stage == (outside / f"Hafen {size}.usda").as_posix()


def test_the_open_level_and_the_selection_are_left_as_they_were(studio):
    studio.editor.create_map("/Game/Level", [studio.stage_actor("Set", studio.stage("set"))])
    studio.editor.open_map("/Game/Level")
    studio.editor.select(actors=studio.editor.actors())
    studio.warm("a")
    studio.editor.tick()
    actors = studio.unreal.get_editor_subsystem(studio.unreal.EditorActorSubsystem)
    assert [actor.get_name() for actor in (*studio.editor.actors(), *actors.get_selected_level_actors())] == ["Set"] * 2
    assert not studio.unreal.EditorLoadingAndSavingUtils.get_dirty_map_packages()


@both_caches
def test_a_cancel_keeps_what_was_warmed(studio):
    stages = [studio.stage(name) for name in "abc"]
    studio.editor.cancel_after(1)
    result = studio.cache.warm(stages)
    assert (result.cancelled, result.ok) == (True, False)
    studio.editor.restart()
    assert outcomes(studio.cache.warm(stages)) == {"a": "unchanged", "b": "warmed", "c": "warmed"}


@both_caches
def test_a_long_warm_saves_as_it_goes(studio):
    names = [f"s{number}" for number in range(52)]
    studio.warm(*names, look="wood")
    assert studio.cache.status().unknown_sizes == 0
    studio.editor.restart()
    assert set(outcomes(studio.cache.warm("USD/*.usda")).values()) == {"unchanged"}


@both_caches
def test_what_is_not_a_cache_is_named(studio):
    studio.editor.create_asset("/Game/Rock")
    with pytest.raises(ucp.UsageError, match="is a StaticMesh, not a USD asset cache"):
        ucp.open_cache("/Game/Rock")
    with pytest.raises(ucp.UsageError, match="no cache /Game/Typo"):
        ucp.open_cache("/Game/Typo").status()
    with pytest.raises(ucp.UsageError, match="Nothing to warm"):
        studio.cache.warm()
    assert len(studio.cache.list()) == 0


@both_caches
def test_the_projects_default_cache_is_used(studio):
    settings = "[/Script/USDClasses.UsdProjectSettings]\r\nDefaultAssetCache=/Game/USD/Main.Main\r\n"
    studio.write("Config/DefaultUSDImporter.ini", settings.encode("utf-16"))
    studio.warm("a")
    assert len(ucp.open_cache(studio.unreal.load_asset("/Game/USD/Main")).list()) == 3


@budgeted
def test_an_entry_that_cannot_be_saved_does_not_make_its_stage_stale(studio):
    sky = 'def DomeLight "Sky" {\nasset inputs:texture:file = @./tex/a.png@\n}'
    assert studio.warm("a", extra=sky).stages[0].created == 4
    studio.editor.restart()
    assert len(studio.hashes()) == 3
    assert outcomes(studio.cache.warm("USD/a.usda")) == {"a": "unchanged"}


@directory
def test_a_second_process_is_told_so(studio, monkeypatch):
    from usd_cache_persistence.base.locks import Lock

    studio.warm("a")
    monkeypatch.setenv("UCP_LOCK_WAIT", "0")
    (file,) = studio.root.glob("Saved/USDCachePersistence/locks/usdassetcache*")
    with Lock(file, "it"), pytest.raises(ucp.RefusedError, match=f"Another process is working on {CACHE}"):
        studio.warm("b")
