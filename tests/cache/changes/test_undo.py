"""Which transaction an undo takes back, and what it does with files that are not entries."""

import shutil

import pytest

import usd_cache_persistence as ucp
from studio import CACHE, REPOSITORY, both_caches, budgeted, directory, latest, reasons, tree
from transactions import transaction
from usd_cache_persistence.cache.changes.change import Change, ProjectFile
from usd_cache_persistence.cache.prune.apply import apply_plan
from usd_cache_persistence.cache.prune.rules import Limits

OTHER = "/Game/Other"


def superseded_in(studio, cache, name):
    opened = ucp.open_cache(cache)
    opened.warm(studio.stage(name))
    (old,) = opened.list(stage=f"USD/{name}.usda", class_name="StaticMesh")
    opened.warm(studio.stage(name, revision=1))
    return old


def restored(result):
    assert result.ok, result
    return [row["hash"] or row["path"] for row in result.to_json()["restored"]]


def prune_in(running, survey):
    shown = {row.hash: row.path for row in ucp.open_cache(survey.workspace.path).prune().remove}
    return apply_plan(running, survey.workspace, Limits(), (), shown, lambda *step: None).removed


def point_at(studio, running, survey, package, asset):
    """Have the engine overwrite a package, so that it uses another asset."""
    file = studio.editor.content / f"{package[len('/Game/') :]}.uasset"
    with running.step(survey, Change(rewrites=[ProjectFile(file, package)])):
        studio.editor.create_asset("/Game/Scratch/New", uses=[asset.path])
        scratch = studio.editor.content / "Scratch/New.uasset"
        file.write_bytes(scratch.read_bytes().replace(b"/Game/Scratch/New", package.encode()).replace(b".New", b".Set"))
        scratch.unlink()
    studio.editor.restart()
    return file


@both_caches
def test_undo_takes_the_projects_latest_transaction_and_with_a_cache_that_caches_latest(studio):
    olds = []
    for cache, name in ((CACHE, "a"), (OTHER, "b"), ("/Game/Third", "c")):
        olds.append(superseded_in(studio, cache, name))
        ucp.open_cache(cache).prune(apply=True)
    assert restored(ucp.open_cache(OTHER).undo()) == [olds[1].hash]
    with pytest.raises(ucp.UcpError, match="no change to /Game/Other"):
        ucp.open_cache(OTHER).undo()
    assert restored(studio.cache.undo()) == [olds[2].hash]
    assert restored(studio.cache.undo()) == [olds[0].hash]


@directory
def test_the_order_of_transactions_does_not_depend_on_the_clock(studio, days_pass):
    superseded_in(studio, CACHE, "a")
    studio.cache.prune(apply=True)
    days_pass(-400)
    later = superseded_in(studio, OTHER, "b")
    ucp.open_cache(OTHER).prune(apply=True)
    assert restored(studio.cache.undo()) == [later.hash]


@directory
def test_a_prune_under_a_slow_clock_keeps_its_trash_for_the_full_time(studio, days_pass):
    studio.superseded()
    days_pass(-4000)
    studio.cache.prune(apply=True)
    days_pass(4001)
    assert "for good" not in str(studio.cache.prune())
    assert studio.cache.prune(apply=True).trash_bytes
    days_pass(6)
    assert studio.cache.prune(apply=True).trash_bytes
    days_pass(2)
    assert not studio.cache.prune(apply=True).trash_bytes


@both_caches
def test_a_prune_is_undone_even_if_its_cache_is_gone(studio):
    old = superseded_in(studio, OTHER, "a")
    everything = {entry.hash for entry in ucp.open_cache(OTHER).list()}
    ucp.open_cache(OTHER).prune(apply=True)
    (studio.editor.content / "Other.uasset").unlink()
    studio.editor.restart()
    assert restored(studio.cache.undo()) == [old.hash]
    studio.editor.restart()
    assert {entry.hash for entry in ucp.open_cache(OTHER).list()} == everything
    assert ucp.open_cache(OTHER).check().ok


@latest
def test_the_trash_of_an_earlier_release_is_undone_even_if_nothing_else_names_its_cache(studio):
    shutil.copytree(REPOSITORY / "tests/samples/release-0.2/directory", studio.root, dirs_exist_ok=True)
    (studio.editor.content / "UsdAssetCache.uasset").unlink()
    setting = "[/Script/USDClasses.UsdProjectSettings]\nDefaultAssetCache=/Game/New.New\n"
    studio.write("Config/DefaultUSDCore.ini", setting)
    studio.policy("LedgerDirectory=Ledger")
    studio.editor.restart()
    assert len(restored(studio.cache.undo())) == 3
    assert len(ucp.open_cache(CACHE).list()) == 3


@directory
def test_one_undo_takes_back_a_transaction_over_two_caches_a_package_and_ini_files(studio):
    old, other_old = superseded_in(studio, CACHE, "a"), superseded_in(studio, OTHER, "b")
    studio.editor.create_asset("/Game/Scratch/Set", uses=[old.path])
    policy, settings = studio.policy("; ours"), studio.root / "Config/DefaultUSDCore.ini"
    before = {name: content for name, (_, content) in tree(studio.root).items() if "Saved" not in name}
    with transaction() as (running, survey):
        point_at(studio, running, survey(), "/Game/Scratch/Set", studio.cache.why("SM_a1").entry)
        running.write_files(survey(), {policy: b"[Cache]\n", settings: b"; new\n"})
        assert prune_in(running, survey()) + prune_in(running, survey(OTHER)) == [old.hash, other_old.hash]
    files = ["Config/DefaultUSDCachePersistence.ini", "Config/DefaultUSDCore.ini", "/Game/Scratch/Set"]
    assert restored(ucp.open_cache(OTHER).undo()) == [other_old.hash, old.hash, *files]
    after = {name: content for name, (_, content) in tree(studio.root).items() if "Saved" not in name}
    assert after.keys() == before.keys()
    assert {name for name in before if before[name] != after[name]} <= {
        "Content/UsdAssetCache.uasset",
        "Content/Other.uasset",
    }
    with pytest.raises(ucp.UcpError, match="nothing to undo"):
        studio.cache.undo()


@directory
@pytest.mark.parametrize("fate", ["its trash expired", "another asset took its name"])
def test_a_package_is_not_put_back_if_an_asset_that_it_used_cannot_be(studio, fate):
    old = studio.superseded()
    studio.editor.create_asset("/Game/Scratch/Set", uses=[old.path])
    with transaction() as (running, survey):
        file = point_at(studio, running, survey(), "/Game/Scratch/Set", studio.cache.why("SM_a1").entry)
    studio.cache.prune(apply=True)
    if "expired" in fate:
        shutil.rmtree(max(studio.root.glob("Saved/USDCachePersistence/trash/*/*")))
    else:
        studio.warm("a", revision=2)
        assert not studio.cache.undo().ok
    relinked = file.read_bytes()
    result = studio.cache.undo()
    assert "/Game/Scratch/Set (it needs /Game/UsdAssets/SM_a, which cannot be put back)" in str(result)
    assert (result.ok, file.read_bytes()) == (False, relinked)


@directory
def test_a_file_that_someone_has_changed_since_stays_and_its_copy_is_kept(studio):
    studio.warm("a")
    policy, other = studio.policy("; first"), studio.write("Config/Other.ini", "; first")
    with transaction() as (running, survey):
        running.write_files(survey(), {policy: b"; second", other: b"; second"})
    policy.write_bytes(b"; third")
    result = studio.cache.undo()
    assert "it has been changed since" in str(result)
    assert (result.ok, policy.read_bytes(), other.read_bytes()) == (False, b"; third", b"; first")
    other.write_bytes(b"; second")
    policy.write_bytes(b"; second")
    assert restored(studio.cache.undo()) == ["Config/DefaultUSDCachePersistence.ini"]
    assert (b"; first" in policy.read_bytes(), other.read_bytes()) == (True, b"; second")


@directory
def test_a_package_with_unsaved_changes_is_neither_overwritten_nor_put_back(studio):
    old = studio.superseded()
    mine = studio.editor.create_asset("/Game/Scratch/Set", uses=[old.path])
    with transaction() as (running, survey):
        point_at(studio, running, survey(), "/Game/Scratch/Set", studio.cache.why("SM_a1").entry)
        studio.editor.edit_asset(mine, save=False)
        with pytest.raises(ucp.RefusedError, match="unsaved changes in /Game/Scratch/Set"):
            point_at(studio, running, survey(), "/Game/Scratch/Set", old)
    with pytest.raises(ucp.RefusedError, match="unsaved changes in /Game/Scratch/Set"):
        studio.cache.undo()


@directory
def test_a_step_cannot_write_a_file_that_it_has_not_copied(studio):
    studio.warm("a")
    policy = studio.policy("; ours")
    with transaction() as (running, survey), running.step(survey(), Change()) as step:  # noqa: SIM117
        with pytest.raises(AssertionError, match="not copied to the trash"):
            step.write_files({policy: b""})
    assert "; ours" in policy.read_text()


@directory
def test_what_an_undo_replaces_goes_to_the_trash_too(studio):
    studio.warm("a")
    studio.repaint("a")
    studio.cache.warm("USD/a.usda")
    replacement = studio.file_of(studio.entry("a", "Material")).read_bytes()
    assert studio.cache.undo().ok
    assert replacement in [file.read_bytes() for file in studio.root.glob("Saved/USDCachePersistence/trash/*/*/*")]


@directory
def test_a_damaged_journal_stops_the_undo_when_its_turn_comes_and_not_before(studio):
    olds = []
    for name in "abc":
        olds.append(studio.superseded(name))
        studio.cache.prune(apply=True)
    next(studio.root.glob("Saved/USDCachePersistence/trash/*/000002/journal.json")).write_text("{")
    assert restored(studio.cache.undo()) == [olds[2].hash]
    with pytest.raises(ucp.DamagedError, match="000002"):
        studio.cache.undo()


@budgeted
def test_a_budgeted_prune_that_can_never_be_undone_does_not_block_other_caches(studio):
    first = superseded_in(studio, OTHER, "b")
    ucp.open_cache(OTHER).prune(apply=True)
    studio.superseded()
    studio.cache.prune(apply=True)
    studio.warm("c")
    with pytest.raises(ucp.RefusedError, match="has changed since the prune"):
        studio.cache.undo()
    assert [row["hash"] for row in studio.cache.undo().to_json()["restored"]] == [first.hash]


@budgeted
def test_an_upgrade_whose_warm_fails_leaves_the_default_and_the_pins_alone(studio):
    studio.warm("a", "b")
    pinned = studio.entry("a").path
    policy = studio.policy("+Stages=USD/*.usda", f"+PinnedAssets={pinned}")
    before = policy.read_bytes()
    studio.write("USD/b.usda", "#usda 1.0\ndef {")
    studio.editor.restart(version="5.8")
    failed = studio.cache.upgrade(apply=True)
    assert (failed.ok, "The upgrade stopped" in str(failed)) == (False, True)
    assert (policy.read_bytes(), studio.cache.path) == (before, CACHE)

    studio.stage("b")
    assert studio.cache.upgrade(apply=True).ok
    assert studio.cache.path != CACHE
    assert [entry.path for entry in ucp.open_cache(CACHE).list(pinned=True)] == [pinned]
    assert (len(studio.cache.list(pinned=True)), studio.cache.check(strict=True).ok) == (1, True)
    assert studio.cache.undo().ok
    assert (policy.read_bytes(), studio.cache.path) == (before, CACHE)


@directory
def test_a_ledger_entry_without_its_keys_is_a_damaged_record(studio):
    studio.superseded()
    (file,) = studio.root.glob("Saved/USDCachePersistence/ledger/*/*.json")
    file.write_text(file.read_text().replace('"entries": {', '"entries": {"EMPTY": {},'))
    assert studio.cache.check().findings[0].code == "damaged-record"
    assert reasons(studio.cache.prune()) == []
