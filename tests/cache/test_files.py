"""What the project's files show, and cleaning up after it."""

import gc
import shutil

import pytest

import usd_cache_persistence as ucp
from studio import (
    CACHE,
    both_caches,
    budgeted,
    directory,
    from_a_later_engine,
    latest,
    looks,
    reasons,
    run_json,
    run_ucp,
    tree,
)
from usd_cache_persistence.base import collector
from usd_cache_persistence.cache.ledger.store import Ledger

LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
SETTING = "[/Script/USDClasses.UsdProjectSettings]\nDefaultAssetCache={0}.Cache\n"
LEVEL = "/Game/Maps/Set"


def copy_of(studio, source, target):
    """As a merge, or a cache that was not saved, leaves it. The engine's registry sees it at the next start."""
    folder = studio.editor.content / "UsdAssets"
    studio.write(folder / f"{target}.uasset", (folder / f"{source}.uasset").read_bytes())
    studio.editor.restart(commandlet=True)


def test_files_and_editor_agree_and_each_says_which_it_is(studio):
    studio.superseded(look="other")
    studio.warm("b")
    studio.cache.pin("USD/b.usda")
    studio.use_by_hand(studio.stage("unknown"))
    assert looks(studio.files) == looks(studio.cache)
    asset = studio.entry("b").path
    assert studio.files.why(asset).to_json() == {
        **studio.cache.why(asset).to_json(),
        "source": "files",
        "headless": False,
    }
    assert studio.cache.status().to_json()["source"] == "editor"
    assert "from the project's files" in str(studio.files.status())


@both_caches
def test_a_command_lets_go_of_the_ledger_without_the_cycle_collector(studio):
    def ledgers():
        return sum(type(each) is Ledger for each in gc.get_objects())

    studio.superseded()
    gc.collect()
    with collector.paused():
        before = ledgers()
        for cache in (studio.cache, studio.files):
            for command in (cache.status, cache.check, cache.list, cache.stages, cache.plan_prune, cache.report):
                command()
                assert ledgers() == before, command
        assert [stage.outcome for stage in studio.cache.warm("USD/a.usda").stages] == ["unchanged"]
        assert ledgers() == before


@both_caches
def test_outside_an_editor_what_would_change_the_cache_says_that_it_needs_one(studio):
    studio.superseded()
    before = tree(studio.root)
    for change in (
        studio.files.plan_prune().apply,
        lambda: studio.files.warm("USD/a.usda"),
        lambda: studio.files.assets,
    ):
        with pytest.raises(ucp.EngineError, match="needs the Unreal Editor"):
            change()
    assert tree(studio.root) == before


@directory
def test_status_lists_every_cache_and_every_stage_actor(studio):
    studio.warm("a")
    ucp.open_cache("/Game/Shots/UsdAssetCache2").warm(studio.stage("b"))
    shots = studio.stage_actor("Far", "D:/art/far.usd", "/Game/Shots/UsdAssetCache2", external=True)
    studio.editor.create_map(LEVEL, [studio.stage_actor("A", "USD/a.usda", CACHE), shots])
    studio.editor.create_map("/Game/Instance", [studio.stage_actor("Idle", "")])
    status = studio.files.status().to_json()
    assert status["caches"] == [
        {"path": "/Game/Shots/UsdAssetCache2", "kind": "directory", "entries": 3, "default": False},
        {"path": CACHE, "kind": "directory", "entries": 3, "default": True},
    ]
    assert [tuple(actor.values()) for actor in status["stage_actors"]] == [
        ("/Game/Instance", None, None),
        (LEVEL, "D:/art/far.usd", "/Game/Shots/UsdAssetCache2"),
        (LEVEL, "USD/a.usda", CACHE),
    ]
    with pytest.raises(ucp.UsageError, match="The project has /Game/Shots/UsdAssetCache2, "):
        ucp.open_cache("/Game/Typo", project=studio.root).status()


@directory
def test_a_root_layer_that_is_missing_or_outside_and_an_asset_that_is_gone_are_named(studio, tmp_path):
    studio.warm("a")
    outside = shutil.copy(studio.root / "USD/a.usda", tmp_path / "outside.usda")
    studio.editor.create_map(LEVEL, [studio.stage_actor("A", "C:/gone.usd"), studio.stage_actor("B", str(outside))])
    studio.editor.create_asset("/Game/Mine", uses=[studio.entry("a").path])
    studio.file_of(studio.entry("a")).unlink()
    said = str(studio.files.check())
    assert f"{LEVEL} opens C:/gone.usd, which is not on this machine" in said
    assert f"{LEVEL} opens {outside.as_posix()}, outside the project" in said
    assert "1 generated asset (SM_a), still referred to by /Game/Mine" in said
    assert "Get the missing files from source control. If they are not there either" in said


@both_caches
def test_a_cache_that_no_level_uses_is_told_with_the_command_that_frees_it(studio):
    studio.use_by_hand(studio.stage("a"))
    studio.policy("MaxSize=1GB")
    (note,) = (note for note in studio.files.status().notes if "No stage actor in any level" in note)
    assert "`ucp cache prune --also unknown --max-size 0`" in note
    assert len(studio.cache.plan_prune(0, also="unknown").apply().remove) == 3
    assert "No stage actor in any level" not in str(studio.files.status())


@pytest.mark.parametrize(("unreal_version", "default"), [("5.4", "/Game/Old"), ("5.8", "/Game/New")])
def test_the_default_cache_is_in_the_file_that_the_engine_reads(studio, default):
    studio.write("Project.uproject", f'{{"EngineAssociation": "{studio.editor.version}"}}')
    studio.write("Config/DefaultUSDImporter.ini", SETTING.format("/Game/Old"))
    studio.write("Config/DefaultUSDCore.ini", SETTING.format("/Game/New").encode("utf-16"))
    assert studio.cache.path == studio.files.path == default


@latest
def test_a_prune_does_not_turn_to_another_default_unasked(studio):
    studio.superseded()
    ucp.open_cache("/Game/New/Cache").warm(studio.stage("b"))
    shutil.rmtree(next(studio.root.glob("Saved/USDCachePersistence/ledger/cache-*")))
    studio.write("Saved/Config/WindowsEditor/USDCore.ini", SETTING.format("/Game/New/Cache"))
    plan = studio.cache.plan_prune(also="unknown")
    with pytest.raises(ucp.UsageError, match=f"only {CACHE} has been warmed.*--cache"):
        plan.apply()
    assert len(ucp.open_cache("/Game/New/Cache").plan_prune(also="unknown").apply().remove) == 3


@directory
def test_a_projects_only_cache_is_shown_unasked_but_never_changed_unasked(studio):
    ucp.open_cache("/Game/Only").warm(studio.stage("a"))
    plan = run_json("cache", "prune", "--max-size", "0", cwd=studio.root)
    assert (plan["cache"], len(plan["remove"]), "--cache /Game/Only" in plan["notes"][0]) == ("/Game/Only", 3, True)
    applied = run_json("cache", "prune", "--max-size", "0", "--apply", cwd=studio.root)
    assert (applied["cache"], applied["remove"]) == (CACHE, [])


@directory
def test_an_entry_under_the_transient_package_is_dangling_and_goes(studio):
    studio.warm("a")
    cache, mesh = studio.unreal.load_asset(CACHE), studio.unreal.StaticMesh(name="Lost")
    cache.cache_asset("LOST", studio.unreal.SoftObjectPath(mesh.get_path_name()))
    studio.save_all()
    assert not studio.cache.plan_prune().remove
    studio.editor.restart()
    assert reasons(studio.files.plan_prune()) == reasons(studio.cache.plan_prune().apply()) == ["dangling"]
    assert studio.files.check().ok
    undone = studio.cache.undo()
    assert (undone.ok, "in memory only" in str(undone), len(studio.hashes())) == (True, True, 3)


@directory
def test_a_mismatched_entry_fails_the_check_and_loses_its_mapping_but_not_its_file(studio):
    studio.warm("a", "b")
    studio.policy("+Stages=USD/a.usda")
    wrong, right = studio.entry("a"), studio.entry("b")
    studio.write(studio.file_of(wrong), studio.file_of(right).read_bytes().replace(b"SM_b", b"SM_a"))
    studio.editor.restart()
    assert [entry.hash for entry in studio.files.list(kind="mismatched")] == [wrong.hash]
    assert (studio.files.check().ok, looks(studio.files)) == (False, looks(studio.cache))
    files = tree(studio.editor.content / "UsdAssets")
    plan = studio.cache.plan_prune(also="mismatched")
    assert "mismatched (its file stays)" in str(plan)
    assert (reasons(plan.apply()), tree(studio.editor.content / "UsdAssets")) == (["mismatched"], files)
    assert studio.cache.undo().ok
    assert (studio.entry("a").path, tree(studio.editor.content / "UsdAssets")) == (wrong.path, files)
    studio.cache.plan_prune(also="mismatched").apply()
    assert studio.cache.warm().stages[0].created == 1
    assert studio.files.check().ok


@directory
def test_an_instance_with_its_parents_hash_or_an_asset_mapped_by_hand_is_not_mismatched(studio):
    studio.warm("a", "b")
    parent, by_hand, other = studio.entry("a", "Material"), studio.entry("a"), studio.entry("b")
    cache, path = studio.unreal.load_asset(CACHE), studio.unreal.SoftObjectPath
    instance = studio.editor.create_asset("/Game/UsdAssets/MI_Uv", "MaterialInstanceConstant", [parent.path])
    cache.cache_asset(parent.hash, path(instance))
    studio.editor.edit_asset(instance)
    cache.cache_asset(parent.hash, path(parent.path))
    cache.cache_asset("UV", path(instance))
    cache.cache_asset(by_hand.hash, path(other.path))
    studio.save_all()
    studio.editor.restart()
    assert (len(studio.files.list()), len(studio.files.list(kind="mismatched"))) == (7, 0)
    assert other.path not in [row.path for row in studio.cache.plan_prune(0, also="edited,adopted").remove]


@directory
def test_untracked_files_go_only_if_generated_unused_and_directly_in_the_folder_and_come_back_untracked(studio):
    studio.warm("a")
    for name in ("T_copy", "T_used", "T_pinned", "Below/T_deep"):
        copy_of(studio, "T_a", name)
    studio.editor.restart()
    studio.editor.create_asset("/Game/Mine", uses=["/Game/UsdAssets/T_used"])
    studio.editor.create_asset("/Game/UsdAssets/Handmade")
    studio.policy("+PinnedAssets=/Game/UsdAssets/T_pin*")
    listed = studio.files.list(kind="untracked")
    assert (len(listed), set(listed.duplicates.values())) == (5, {studio.entry("a", "Texture").path})
    before, hashes = tree(studio.editor.content / "UsdAssets"), studio.hashes()
    plan = studio.cache.plan_prune(also="untracked")
    assert plan.remove == studio.files.plan_prune(also="untracked").remove
    assert [row.path.partition(".")[0] for row in plan.remove] == ["/Game/UsdAssets/T_copy"]
    assert "untracked (may hold edits)" in str(plan)
    assert plan.to_json()["remove"][0]["note"] == "may hold edits"
    done = plan.apply()
    assert (done.size_after, len(tree(studio.editor.content / "UsdAssets"))) == (done.size_before, len(before) - 1)
    assert studio.cache.undo().ok
    assert (tree(studio.editor.content / "UsdAssets"), studio.hashes()) == (before, hashes)


@directory
def test_an_untracked_file_that_a_stage_needs_or_another_cache_tracks_stays(studio):
    studio.warm("a")
    studio.cache.assets.remove(studio.entry("a").hash)
    studio.save_all()
    assert studio.files.plan_prune(also="untracked").kept.keys() == {
        "untracked, but a stage uses it",
        "within the limits",
    }
    studio.policy("[Cache /Game/Second]", "AssetDirectory=/Game/UsdAssets")
    ucp.open_cache("/Game/Second").warm(studio.stage("b"))
    assert "is also the folder of /Game/Second" in str(studio.files.status())
    assert not len(studio.files.list(kind="untracked"))
    before = tree(studio.editor.content / "UsdAssets")
    assert not studio.cache.plan_prune(0, also="untracked,unknown,adopted").apply().remove
    assert tree(studio.editor.content / "UsdAssets") == before


@directory
def test_the_files_keep_an_entry_that_the_registry_does_not_know_to_be_used(studio, tmp_path):
    old = studio.superseded()
    studio.editor.create_asset("/Game/Mine", uses=[old.path])
    (studio.editor.content / "Mine.uasset").rename(tmp_path / "aside")
    studio.editor.restart()
    (tmp_path / "aside").rename(studio.editor.content / "Mine.uasset")
    assert [row.reason for row in studio.cache.plan_prune().apply().skipped] == ["referenced by /Game/Mine"]


@pytest.mark.parametrize("kind", ["untracked", "mismatched"])
def test_the_policy_cannot_ask_for_the_kinds_that_need_a_reader(project, kind):
    project.policy(f"+PruneAlso=adopted,{kind}")
    with pytest.raises(ucp.UsageError, match=f":2: PruneAlso: {kind} entries are never pruned unasked"):
        project.files.status()


@both_caches
@pytest.mark.parametrize("options", [{}, {"subdivision_level": 2}])
def test_unknown_entries_stay_while_a_level_that_is_here_is_not_warm(studio, options):
    studio.use_by_hand(studio.stage("old"))
    studio.editor.create_map(LEVEL, [studio.stage_actor("A", studio.stage("a"), CACHE, **options)])
    for cache in (studio.cache, studio.files):
        for kind in ("unknown", "untracked"):
            with pytest.raises(ucp.RefusedError, match=f"{LEVEL} opens USD/a.usda, which is not warm"):
                cache.plan_prune(also=kind)
    studio.warm("a")
    if options:
        with pytest.raises(ucp.RefusedError, match="not warm"):
            studio.files.plan_prune(also="unknown")
        studio.cache.warm(maps=LEVEL)
    assert (
        reasons(studio.files.plan_prune(also="unknown"))
        == reasons(studio.cache.plan_prune(also="unknown"))
        == ["unknown"] * 3
    )


@both_caches
def test_where_a_root_layer_is_not_here_the_plan_says_so_first_and_only_an_explicit_also_goes_on(studio):
    studio.use_by_hand(studio.stage("old"))
    studio.editor.create_map(LEVEL, [studio.stage_actor("A", "C:/Users/them/set.usd", CACHE)])
    studio.policy("+PruneAlso=unknown")
    standing = studio.cache.plan_prune().apply()
    assert (standing.remove, "+PruneAlso=unknown is not followed" in str(standing)) == ([], True)
    plan = studio.cache.plan_prune(also="unknown")
    assert str(plan).startswith(f"Note: {LEVEL} opens C:/Users/them/set.usd, which is not on this machine")
    assert (str(plan).count(LEVEL), LEVEL in plan.notes[0]) == (1, True)
    assert reasons(plan.apply()) == ["unknown"] * 3


@directory
@pytest.mark.parametrize(
    ("change", "cause", "remedy"),
    [
        (lambda data: LFS.encode(), "run `git lfs pull`", "Fetch it"),
        (from_a_later_engine, "newer engine", "Upgrade USDCachePersistence"),
        (lambda data: data[:12] + bytes(12) + data[24:], "cooked", "the uncooked file"),
        (lambda data: data[data.index(b"FAKE-UNREAL") :], "release 0.1", "delete Saved/Headless"),
        (lambda data: data[:40], "damaged", "Restore it"),
    ],
)
def test_each_kind_of_unreadable_package_has_its_own_remedy(studio, change, cause, remedy):
    studio.warm("a")
    content = studio.editor.content
    (content / "X.uasset").write_bytes(change((content / "UsdAssets/SM_a.uasset").read_bytes()))
    (said,) = [found.message for found in studio.files.check().findings if found.code == "unreadable-package"]
    assert (cause in said, remedy in said) == (True, True)


@directory
def test_a_file_is_kept_for_another_cache_that_only_the_editor_can_read(studio):
    studio.policy("[Cache /Game/Other]", "AssetDirectory=/Game/UsdAssets")
    studio.warm("a")
    studio.stage("b")
    ucp.open_cache("/Game/Other").warm("USD/b.usda")
    other = studio.editor.content / "Other.uasset"
    other.write_bytes(from_a_later_engine(other.read_bytes()))
    studio.editor.restart()
    before, plan = tree(studio.editor.content), studio.files.plan_prune(also="untracked")
    assert reasons(plan) == ["untracked"] * 3
    assert studio.cache.plan_prune(also="untracked").apply().remove == []
    assert tree(studio.editor.content) == before


@directory
def test_while_a_package_is_an_lfs_pointer_no_file_is_deleted(studio):
    studio.superseded()
    pointer = studio.write("Content/Maps/Big.umap", LFS)
    broken = studio.write("Content/Broken.uasset", "?")
    said = str(studio.files.plan_prune())
    assert "1 package cannot be read (/Game/Maps/Big): a Git LFS pointer: run `git lfs pull`" in said
    assert "(/Game/Broken): damaged, or not a package. Such a package may use any cached asset, so no asset" in said
    before = tree(studio.root)
    with pytest.raises(ucp.RefusedError, match=r"/Game/Maps/Big.*git lfs pull"):
        studio.cache.plan_prune().apply()
    assert tree(studio.root) == before
    pointer.unlink()
    broken.unlink()
    assert reasons(studio.cache.plan_prune().apply()) == ["superseded"]


@directory
@pytest.mark.parametrize(("content", "said", "code"), [(LFS, "git lfs pull", 1), ("junk", "is damaged", 3)])
def test_a_cache_that_cannot_be_read_is_named_for_what_it_is(studio, content, said, code):
    studio.write("Content/UsdAssetCache.uasset", content)
    process = run_ucp("cache", "status", cwd=studio.root)
    assert (process.returncode, said in process.stderr) == (code, True)
    with pytest.raises(ucp.UcpError, match=said):
        studio.cache.status()


@budgeted
def test_a_budgeted_caches_file_gives_its_budgets_and_what_unknown_entries_need(studio):
    studio.cache.budget(persistent="7MB", unreferenced="unlimited")
    studio.use_by_hand(studio.stage("a"))
    assert studio.files.status().budgets == ucp.Budgets(7, -1)
    studio.cache.pin("/Game/UsdAssetCache.UsdAssetCache:aLook")
    for cache in (studio.files, studio.cache):
        assert [row.bytes for row in cache.plan_prune(also="unknown").remove] == [3046]


@directory
def test_init_writes_the_projects_caches_and_maps_and_never_replaces_a_file(studio):
    ucp.open_cache("/Game/Shots/Cache").warm(studio.stage("b"))
    studio.editor.create_map(LEVEL, [studio.stage_actor("A", studio.stage("a"))])
    studio.editor.create_map("/Game/Shot", [studio.stage_actor("B", "USD/b.usda", "/Game/Shots/Cache", True)])
    studio.editor.create_map("/Game/Far", [studio.stage_actor("C", "C:/far\n[Cache x].usd")])
    file = studio.root / run_json("init", cwd=studio.root)["file"]
    lines = [line for line in file.read_text().splitlines() if line and not line.startswith(";")]
    assert lines == ["[Cache]", f"+Maps={LEVEL}", "[Cache /Game/Shots/Cache]", "+Maps=/Game/Shot", "[World]"]
    assert ";+Maps=/Game/Far" in file.read_text()
    assert studio.cache.warm().ok
    file.write_text("; mine")
    assert ("exists" in run_json("init", cwd=studio.root, code=1)["error"], file.read_text()) == (True, "; mine")


@latest
def test_the_headless_sandbox_says_that_a_real_cache_is_there(studio):
    ucp.open_cache("/Game/Real").warm(studio.stage("a"))
    for words in (["status"], ["warm", "USD/a.usda"]):
        assert "the project's real /Game/Real" in run_ucp("--headless", "5.8", "cache", *words, cwd=studio.root).stdout
