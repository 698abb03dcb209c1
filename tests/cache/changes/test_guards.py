"""What stops a transaction. Each test fails if its guard is taken out."""

import os

import pytest

import usd_cache_persistence as ucp
from studio import CACHE, both_caches, budgeted, directory, from_a_later_engine, reasons, tree
from usd_cache_persistence.base import storage
from usd_cache_persistence.base.locks import Lock

LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n"


def another_editor(studio):
    lock = Lock(studio.root / "Saved/USDCachePersistence/editors/4242-00.lock", "it")
    assert lock.try_acquire()
    return lock


def truncated_user_of(studio, asset):
    studio.editor.create_asset("/Game/Props/Mine", uses=[asset.path])
    file = studio.editor.content / "Props/Mine.uasset"
    file.write_bytes(file.read_bytes()[:100])
    studio.editor.restart()
    return file


@directory
def test_a_truncated_package_stops_the_deletion_and_is_named(studio):
    old = studio.superseded()
    truncated_user_of(studio, old)
    before = tree(studio.editor.content)
    with pytest.raises(ucp.RefusedError, match="/Game/Props/Mine is damaged"):
        studio.cache.prune(apply=True)
    assert tree(studio.editor.content) == before


@directory
def test_a_package_that_was_truncated_after_the_editor_scanned_it_stops_the_deletion_too(studio):
    studio.superseded()
    studio.editor.create_asset("/Game/Props/Mine")
    studio.write("Content/Props/Mine.uasset", "?")
    with pytest.raises(ucp.RefusedError, match="/Game/Props/Mine"):
        studio.cache.prune(apply=True)


@directory
def test_a_folder_that_cannot_be_listed_stops_the_deletion(studio, mocker):
    studio.superseded()
    studio.editor.create_asset("/Game/Locked/Mine")

    def refusing(function):
        def call(path, *more, **keywords):
            if str(path).endswith("Locked"):
                raise PermissionError(13, "Permission denied")
            return function(path, *more, **keywords)

        return call

    # Windows lists a folder by its path. Other systems open it first.
    mocker.patch("os.scandir", refusing(os.scandir))
    mocker.patch("os.open", refusing(os.open))
    with pytest.raises(ucp.RefusedError, match="/Game/Locked"):
        studio.cache.prune(apply=True)


@directory
@pytest.mark.parametrize(
    ("subject", "is_waived"), [("/Game/Props/Mine", True), ("/Game/Props/Other", False), ("", False), ("*", False)]
)
def test_only_an_ignore_that_names_the_package_waives_it(studio, subject, is_waived):
    truncated_user_of(studio, studio.superseded())
    studio.policy("[Check]", f"+Ignore=unreadable-package {subject}")
    if is_waived:
        assert reasons(studio.cache.prune(apply=True)) == ["superseded"]
    else:
        with pytest.raises(ucp.RefusedError, match="cannot be read"):
            studio.cache.prune(apply=True)


@directory
def test_waiving_one_unreadable_package_hides_no_other(studio):
    studio.superseded()
    for name in "AB":
        studio.write(f"Content/{name}.uasset", "?")
    studio.policy("[Check]", "+Ignore=unreadable-package /Game/A")
    assert [finding.subject for finding in studio.files.check().findings] == ["/Game/B"]
    with pytest.raises(ucp.RefusedError, match="/Game/B is damaged"):
        studio.cache.prune(apply=True)


@directory
def test_an_unreadable_package_does_not_stop_the_removal_of_a_mapping_or_of_itself(studio):
    gone, damaged = studio.superseded("a"), studio.superseded("b")
    studio.file_of(gone).unlink()
    studio.file_of(damaged).write_bytes(b"?")
    studio.editor.restart()
    assert reasons(studio.cache.prune(apply=True)) == ["dangling"]
    assert reasons(studio.cache.prune(also="edited", apply=True)) == ["superseded"]


@directory
def test_a_git_lfs_pointer_stops_a_rebuild(studio):
    studio.warm("a")
    studio.write("Content/Maps/Big.umap", LFS)
    before = tree(studio.editor.content)
    with pytest.raises(ucp.RefusedError, match="git lfs pull"):
        studio.cache.warm("USD/a.usda", rebuild=True, apply=True)
    studio.repaint("a")
    assert "git lfs pull" in studio.cache.warm("USD/a.usda").stages[0].error
    assert tree(studio.editor.content) == before


@directory
def test_a_hash_that_was_mapped_to_another_asset_since_the_plan_is_kept(studio):
    studio.use_by_hand(studio.stage("a"))
    plan = studio.cache.prune(also="unknown")
    mesh = studio.cache.why("SM_a").entry
    mine = studio.editor.create_asset("/Game/UsdAssets/Mine")
    studio.map_by_hand(mesh.hash, mine)
    done = plan.apply()
    assert (mesh.hash, "changed since the plan was made") in [(row.hash, row.reason) for row in done.skipped]
    assert (studio.editor.content / "UsdAssets/Mine.uasset").exists()


@directory
@pytest.mark.parametrize("folder", ["Art", "UsdAssetsByHand"])
def test_an_asset_outside_the_caches_directory_is_kept(studio, folder):
    studio.use_by_hand(studio.stage("a"))
    mine = studio.editor.create_asset(f"/Game/{folder}/Mine")
    studio.map_by_hand("BYHAND", mine)
    assert len(studio.cache.prune(also="unknown", apply=True).remove) == 3
    assert studio.cache.why("Mine").reason == "outside the cache's directory"
    assert (studio.editor.content / f"{folder}/Mine.uasset").exists()


@directory
def test_a_copy_that_does_not_read_back_stops_the_transaction(studio, mocker):
    old = studio.superseded()
    copy = storage.copy

    def spoiling(source, target):
        digest = copy(source, target)
        if "SM_a" in target.name:
            target.write_bytes(b"what a failing disk gives back")
        return digest

    mocker.patch.object(storage, "copy", spoiling)
    with pytest.raises(ucp.DamagedError, match="differs from it"):
        studio.cache.prune(apply=True)
    assert (studio.file_of(old).exists(), studio.cache.status().trash_bytes) == (True, 0)


@directory
def test_a_commandlet_never_forces_the_deletion_of_an_asset_that_is_still_in_use(studio, mocker):
    old = studio.superseded()
    studio.editor.restart(commandlet=True)
    studio.unreal.load_asset(old.path)
    mocker.patch.object(studio.unreal.EditorLoadingAndSavingUtils, "unload_packages")
    with pytest.raises(ucp.UcpError, match="something still uses it"):
        studio.cache.prune(apply=True)
    assert (studio.file_of(old).exists(), old.hash in studio.hashes()) == (True, True)


@budgeted
@pytest.mark.parametrize("size", [0, "1MB"])
def test_lowering_a_budget_can_be_undone_even_down_to_nothing(studio, size):
    studio.warm("a", size=2_000_000)
    everything = studio.hashes()
    assert studio.cache.budget(persistent=size).evicted == 3
    studio.editor.restart()
    assert studio.hashes() == set()
    assert len(studio.cache.undo().undone.restored) == 3
    studio.editor.restart()
    assert (studio.hashes(), studio.cache.budget().budgets.persistent_mb) == (everything, 500)


@budgeted
def test_another_editor_stops_a_lower_budget_and_not_a_higher_one(studio):
    studio.warm("a")
    with_it_open = another_editor(studio)
    with pytest.raises(ucp.RefusedError, match="Another editor"):
        studio.cache.budget(persistent=0)
    assert studio.cache.budget(persistent="600MB").budgets.persistent_mb == 600
    with_it_open.release()
    assert studio.cache.status().trash_bytes == 0


@pytest.mark.parametrize("unreal_version", ["5.4", "5.8"])
@pytest.mark.parametrize("obstacle", ["second editor", "play", "read-only", "damaged copy"])
def test_an_undo_is_refused_and_changes_nothing(studio, obstacle):
    studio.superseded()
    studio.cache.prune(apply=True)
    lock = None
    if obstacle == "second editor":
        lock, message = another_editor(studio), "Another editor"
    elif obstacle == "play":
        message = "while a game is running"
        studio.editor.start_play()
    elif obstacle == "read-only":
        message = "read-only"
        (studio.editor.content / "UsdAssetCache.uasset").chmod(0o444)
    else:
        message = "missing or damaged"
        for copy in studio.root.glob("Saved/USDCachePersistence/trash/*/*/*.uasset"):
            copy.write_bytes(copy.read_bytes() + b"?")
    before = tree(studio.editor.content)
    with pytest.raises(ucp.UcpError, match=message):
        studio.cache.undo()
    assert tree(studio.editor.content) == before
    if lock:
        lock.release()


@budgeted
@pytest.mark.parametrize("obstacle", ["an open stage is using it", "unsaved changes", "has changed since"])
def test_a_budgeted_cache_is_not_put_back_over_anything_newer(studio, obstacle):
    studio.superseded()
    studio.cache.prune(apply=True)
    if "open" in obstacle:
        studio.open_stage("USD/a.usda")
    else:
        studio.unreal.load_asset(CACHE).set_editor_property("unreferenced_asset_storage_size_mb", 7.0)
    if "since" in obstacle:
        studio.save_all()
    before = tree(studio.editor.content)
    with pytest.raises(ucp.RefusedError, match=obstacle):
        studio.cache.undo()
    assert tree(studio.editor.content) == before


@directory
@pytest.mark.parametrize(
    "obstacle", ["which may use cached assets", "matches no file", "cannot be read", "missing or damaged"]
)
def test_undoing_a_rebuild_deletes_no_replacement_under_what_would_stop_a_prune(studio, obstacle):
    studio.warm("a")
    studio.repaint("a")
    studio.cache.warm("USD/a.usda")
    if obstacle == "which may use cached assets":
        studio.editor.edit_asset(studio.editor.create_asset("/Game/Mine"), save=False)
    elif obstacle == "matches no file":
        studio.policy("+PinnedAssets=/Game/UsdAssets/SM_misspelt")
    elif obstacle == "cannot be read":
        studio.write("Content/Broken.uasset", "?")
    else:
        next(studio.root.glob("Saved/USDCachePersistence/trash/*/*/*SM_a.uasset")).write_bytes(b"?")
    before = tree(studio.editor.content)
    with pytest.raises(ucp.UcpError, match=obstacle):
        studio.cache.undo()
    assert tree(studio.editor.content) == before


@budgeted
def test_the_copy_of_a_budgeted_cache_has_the_entries_that_were_only_in_memory(studio):
    studio.superseded()
    actor = studio.open_stage(studio.stage("unsaved"))
    actor.set_root_layer("")
    everything = studio.hashes()
    assert len(studio.cache.prune(apply=True).remove) == 1
    assert studio.cache.undo().ok
    studio.editor.restart()
    assert studio.hashes() == everything


@both_caches
@pytest.mark.parametrize("pin", ["+PinnedStages=USD/misspelt.usda", f"+PinnedAssets={CACHE}.UsdAssetCache:Misspelt"])
def test_a_pin_that_matches_nothing_stops_a_prune(studio, pin):
    studio.superseded()
    studio.policy(pin)
    with pytest.raises(ucp.RefusedError, match="matches no file"):
        studio.cache.prune(apply=True)


@directory
def test_another_editor_stops_a_relink_and_a_retirement(scene):
    scene.publish()
    scene.editor.place_mesh("/Game/Set", scene.mesh)
    scene.publish(shape=2)
    ucp.open_cache("/Game/Old").warm(scene.file)
    before = scene.contents()
    lock = another_editor(scene)
    for command in (lambda: scene.cache.relink(apply=True), lambda: scene.cache.retire("/Game/Old", apply=True)):
        with pytest.raises(ucp.RefusedError, match="Another editor"):
            command()
    lock.release()
    assert scene.contents() == before


@directory
def test_a_reference_that_was_synced_after_the_editors_scan_keeps_its_asset(studio):
    old = studio.superseded()
    studio.editor.create_asset("/Game/Props/Mine", uses=[old.path])
    file = studio.editor.content / "Props/Mine.uasset"
    content = file.read_bytes()
    file.unlink()
    studio.editor.restart()
    plan = studio.cache.prune()
    assert reasons(plan) == ["superseded"]
    file.write_bytes(content)
    assert [row.reason for row in plan.apply().skipped] == ["referenced by /Game/Props/Mine"]
    assert studio.file_of(old).exists()


@directory
def test_a_package_from_a_newer_engine_stops_the_deletion_if_the_editor_cannot_read_it_either(studio):
    old = studio.superseded()
    studio.editor.create_asset("/Game/Props/Mine", uses=[old.path])
    file = studio.editor.content / "Props/Mine.uasset"
    # The headless engine would read its own part of the file, whatever the header says.
    content = file.read_bytes().partition(b"FAKE-UNREAL")[0]
    file.write_bytes(from_a_later_engine(content))
    studio.editor.restart()
    with pytest.raises(ucp.RefusedError, match=r"/Game/Props/Mine .*newer engine"):
        studio.cache.prune(apply=True)
