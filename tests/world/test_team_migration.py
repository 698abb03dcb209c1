"""Migrating many saves by a file of rules, and through the renaming of a World Partition map."""

import pytest

import usd_cache_persistence as ucp
from bay import BAY, CRATE, DOOR, FAR, FAR_AWAY, NEAR, codes, entry, run_remedy
from fake_unreal import Placed
from fake_unreal.values import SoftObjectPath
from payloads import epic_save_game, field, level, number, payload, record
from studio import latest, run_json, run_ucp
from usd_cache_persistence.base.findings import Remedy
from usd_cache_persistence.world.cells import hashes

COVE, PIER = "/Game/Maps/Cove", "/Game/Maps/Pier"
IN_A_DATA_LAYER = "MainGrid_L0_X0_Y0_d1A2B3C4D"


def test_the_hash_is_that_of_a_shipped_games_cell():
    assert hashes.cell_hash("Persistent_Level_MainGrid_L6_X0_Y0") == "CLWMOZIO3TRH9C4JQFD3Q3UWG"


@pytest.mark.parametrize("place", ["L0_X-9_Y8", "L2_X3_Y-4_Z-1", "L20_X0_Y-1"])
@pytest.mark.parametrize("map", ["Bay", "Förde"])
def test_a_name_is_recovered_from_its_hash(map, place):
    name = f"{map}_MainGrid_{place}"
    cell = hashes.cell_hash(name)
    assert hashes.recover([cell], hashes.candidates(map, ["MainGrid"])) == {cell: name}


def test_no_candidate_is_tried_twice():
    names = [batch.name(ending) for batch in hashes.candidates("B", ["G"]) for ending in batch.endings]
    assert len(names) == len(set(names))
    assert {"B_G_L0_X255_Y-256", "B_G_L3_X31_Y-32", "B_G_L0_X-64_Y63_Z3"} <= set(names)


def rename_the_map(bay, cells=None, keep_logs=False):
    bay.build(cells, map=COVE)
    (bay.editor.content / "Maps/Bay.umap").unlink()
    if not keep_logs:
        for log in bay.logs():
            log.unlink()
    bay.restart()


@latest
def test_cells_follow_their_map_without_any_log_and_their_names_are_remembered(bay, mocker):
    bay.save_both_doors_open()
    rename_the_map(bay)
    plan = bay.offline.migrate("save", "cove", f"{BAY}=/Game/Maps/cove")
    assert [step.kind for step in plan.changes] == ["package", "cell"]
    search = mocker.spy(hashes, "candidates")
    bay.offline.migrate("save", "cove", f"{BAY}={COVE}", apply=True)
    assert [call for call in search.call_args_list if call.args[0] == "Bay"] == []
    assert bay.resume("cove").ok
    assert bay.get("FarDoor", "Open")
    bay.walk(0.0)
    assert (bay.get("Door", "Open"), [actor.get_name() for actor in bay.editor.actors(NEAR)]) == (True, ["Door"])


@latest
def test_a_redirected_map_resumes_with_its_cells(bay):
    bay.save_with(Open=True)
    rename_the_map(bay)
    bay.persist(entry(f"{DOOR}:Open"), "[CoreRedirects]", f'+PackageRedirects=(OldName="{BAY}",NewName="{COVE}")')
    assert bay.resume("save").ok
    assert bay.get("Door", "Open")


@latest
def test_the_projects_own_grid_is_searched(bay):
    cells = {"Interiors_L0_X1_Y1": [Placed("Door", DOOR)]}
    bay.build(cells)
    bay.save_with(Open=True)
    rename_the_map(bay, cells)
    bay.offline.migrate("save", "cove", f"{BAY}={COVE}", apply=True)
    assert hashes.cell_hash("Cove_Interiors_L0_X1_Y1").encode() in bay.world.store.load("cove")[1]


@latest
@pytest.mark.parametrize("log_of", [BAY, COVE, None])
def test_a_cell_that_cannot_be_guessed_needs_a_log_or_must_be_dropped(bay, log_of, mocker):
    mocker.patch.object(hashes, "REACHES", hashes.REACHES[:1])
    cells = {IN_A_DATA_LAYER: [Placed("Door", DOOR)]}
    bay.build(cells)
    bay.editor.start_play()
    bay.editor.spawn(CRATE, IN_A_DATA_LAYER)
    bay.world.save("save")
    rename_the_map(bay, cells, keep_logs=log_of == BAY)
    if log_of == COVE:
        bay.write_log()
    if log_of:
        bay.offline.migrate("save", "cove", f"{BAY}={COVE}", apply=True)
        assert bay.resume("cove").ok
        assert len(bay.editor.actors(IN_A_DATA_LAYER)) == 2
        return
    cell = f"{BAY}/{hashes.cell_hash(f'Bay_{IN_A_DATA_LAYER}')}"
    with pytest.raises(ucp.RefusedError, match=cell):
        bay.offline.migrate("save", "cove", f"{BAY}={COVE}", apply=True)
    assert bay.offline.migrate("save", "cove", f"{BAY}={COVE}", drop=cell, apply=True).applied


@latest
def test_with_a_log_records_removals_and_references_follow_their_actors(bay):
    bay.editor.define_class(DOOR, {"Open": False, "Twin": SoftObjectPath()})
    bay.persist(entry(f"{DOOR}:Open"), entry(f"{DOOR}:Twin", public=True))
    bay.build(actors=[Placed("Gate", DOOR)])
    bay.editor.start_play()
    bay.set("Gate", "Twin", SoftObjectPath(bay.editor.actor("Door").get_path_name()))
    for name in ("Door", "Gate"):
        bay.set(name, "Open", True)
    bay.editor.actor("Crate").destroy_actor()
    bay.world.save("save")
    bay.build({"MainGrid_L1_X0_Y0": [Placed("Gate", DOOR), Placed("Crate", CRATE)]}, actors=[Placed("Door", DOOR)])
    assert bay.offline.migrate("save", "unmoved").changes == []
    moved = bay.world.migrate("save", "moved", apply=True)
    assert (sorted(step.old.rpartition(":")[2] for step in moved.changes), moved.notes) == (
        ["Crate", "Door", "Gate"],
        [],
    )
    assert bay.resume("moved").ok
    assert (bay.get("Door", "Open"), bay.get("Gate", "Open"), len(bay.editor.actors("MainGrid_L1_X0_Y0"))) == (
        True,
        True,
        1,
    )
    assert bay.get("Gate", "Twin").export_text() == bay.editor.actor("Door").get_path_name()


@latest
def test_a_save_game_that_files_a_renamed_map_under_its_old_name_is_warned_about(bay):
    bay.editor.configure_play(way="cooked")
    bay.save_with(Open=True)
    file = bay.write("Slot.sav", epic_save_game({BAY: bay.world.store.load("save")[1]}))
    rename_the_map(bay, {NEAR: [Placed("Door", DOOR)], FAR: [Placed("FarDoor", DOOR, location=FAR_AWAY)]})
    assert f"under the old name {BAY}" in str(
        bay.offline.migrate(file, rename=f"{BAY}={COVE}", out=bay.root / "Out", apply=True)
    )
    assert codes(bay.world.check(bay.root / "Out/Slot.sav")) == ["redirected"]


def state(map, actor="Winch", name="Weight"):
    own = record("/Script/G.Winch", field(name, "IntProperty", number(3)))
    return payload(level(f"{map}.{map.rpartition('/')[2]}:PersistentLevel", {actor: own}))


RULES = f"""# Sprint 12
rename /Script/G.Winch:Weight = Kilograms   # it was renamed

; This is in none of the saves.
drop /Game/BP_Gone.BP_Gone_C
RENAME {PIER}:Winch=Hoist
"""


@pytest.fixture
def team(project):
    """Saves of every format in the folder Saves, and a file of rules."""
    project.write("rules.txt", RULES)
    project.write("Saves/two.sav", epic_save_game({BAY: state(BAY), PIER: state(PIER)}, coins=7))
    saves = ucp.open_snapshots(project.root)
    saves.import_file(project.write("Saves/one.raw", state(BAY)), BAY, "one")
    for name, format in {"one.bin": "engine", "one.json": "json", "one.ucpsnap": "snapshot"}.items():
        saves.export("one", project.root / "Saves" / name, format)
    return saves


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_many_files_are_migrated_each_to_its_own_name_and_format(project, team):
    project.write("Saves/bad.sav", b"GVAS and no more")
    before = contents(project.root / "Saves")
    command = ("world", "migrate", "Saves/*.*", "--rules", "rules.txt", "--out", "Out")
    assert len(run_json(*command, cwd=project.root, code=1)["saves"]) == 5
    assert not (project.root / "Out").exists()
    found = run_json(*command, "--apply", cwd=project.root, code=1)
    assert [failure["from"][-7:] for failure in found["failed"]] == ["bad.sav"]
    copies = contents(project.root / "Out")
    new = state(BAY, name="Kilograms")
    assert copies["two.sav"] == epic_save_game({BAY: new, PIER: state(PIER, "Hoist", "Kilograms")}, coins=7)
    assert (copies["one.raw"], copies["one.bin"]) == (new, number(len(new)) + new)
    for name in ("one.json", "one.ucpsnap"):
        assert copies[name][:8] == before[name][:8]
        assert team.diff(project.root / "Out" / name, project.root / "Out/one.raw").changes == []
    assert contents(project.root / "Saves") == before


def test_no_input_and_no_other_file_is_overwritten(project, team):
    saves, out, rules = project.root / "Saves", project.root / "Out", project.root / "rules.txt"
    namesake = project.write("More/one.raw", state(PIER))
    project.write("Out/two.sav", b"someone's own")
    before = contents(saves)
    in_place = team.migrate(sorted(saves.iterdir()), rules=rules, out=saves, apply=True)
    assert (in_place.ok, in_place.saves, contents(saves)) == (False, [], before)
    result = team.migrate([saves / "one.raw", namesake, saves / "two.sav"], rules=rules, out=out, apply=True)
    assert list(result.failed) == [str(namesake), str(saves / "two.sav")]
    assert contents(out) == {"one.raw": state(BAY, name="Kilograms"), "two.sav": b"someone's own"}
    assert team.migrate(saves / "one.raw", rules=rules, out=out, apply=True).ok


def test_every_map_of_a_save_game_is_migrated_unless_one_is_chosen(project, team):
    file, rules = project.root / "Saves/two.sav", project.root / "rules.txt"
    assert [save.name for save in team.migrate(file, rules=rules, apply=True).saves] == [
        "two-migrated-Bay",
        "two-migrated-Pier",
    ]
    assert team.migrate(file, "pier", rules=rules, map=PIER, apply=True).saved.header.map == PIER
    team.migrate(file, rules=rules, map=PIER, out=project.root / "Out", apply=True)
    expected = epic_save_game({BAY: state(BAY), PIER: state(PIER, "Hoist", "Kilograms")}, coins=7)
    assert contents(project.root / "Out") == {"two.sav": expected}


def test_a_typed_rule_must_match_in_some_save_before_anything_is_written(project, team):
    files = [project.root / "Saves/one.raw", project.root / "Saves/two.sav"]
    with pytest.raises(ucp.UsageError, match="matches no actor in any of these saves"):
        team.migrate(files, rename=f"{PIER}:Wench=Hoist", out=project.root / "Out", apply=True)
    assert not (project.root / "Out").exists()
    assert team.migrate(files, rename=f"{PIER}:Winch=Hoist", out=project.root / "Out", apply=True).ok


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_rules_file_reads_the_same_as_windows_saves_it(project, team, encoding):
    saved = project.write("Windows/rules.txt", RULES.replace("\n", " \r\n\t").encode(encoding))
    assert (
        team.migrate("one", rules=saved).changes == team.migrate("one", rules=project.root / "rules.txt").changes != []
    )


@pytest.mark.parametrize(
    "line", ["remove /Game/A", "rename /Game/A", "drop", "drop /Game/A=/Game/B", "drop /Game/A /Game/B"]
)
def test_a_line_that_is_no_rule_is_named(project, team, line):
    project.write("rules.txt", f"# Ours\n{line}\n")
    result = run_ucp("world", "migrate", "one", "--rules", "rules.txt", cwd=project.root)
    assert (result.returncode, "rules.txt:2" in result.stderr) == (2, True)


def test_a_missing_rules_file_is_not_taken_for_an_empty_one(project, team):
    with pytest.raises(ucp.UsageError, match="Check --rules"):
        team.migrate("one", rules=project.root / "rulez.txt")


@latest
def test_the_remedy_for_what_a_written_copy_still_loses_can_be_run(bay):
    bay.save_both_doors_open()
    file = bay.root / "save.bin"
    bay.offline.export("save", file)
    bay.build({NEAR: [Placed("Door", DOOR)], FAR: [Placed("FarDoor", DOOR, location=FAR_AWAY)]})
    bay.write_log()
    (copy,) = bay.offline.migrate(file, drop=f"{BAY}:Crate", out=bay.root / "Out", apply=True).saves
    words = ("world", "migrate", copy.name, "--out", str(bay.root / "Out/migrated"), "--drop", f"{BAY}:FarCrate")
    remedy = Remedy(((*words, "--apply"),))
    assert str(remedy) in str(copy)
    run_remedy(remedy, bay.root)
    assert "1 save would load whole" in str(bay.offline.check(bay.root / "Out/migrated/save.bin"))


@latest
def test_a_missing_map_is_not_offered_to_be_dropped(bay):
    bay.save_with(Open=True)
    rename_the_map(bay)
    (finding,) = [finding for finding in bay.offline.check().findings if finding.code == "missing-map"]
    assert (finding.remedy.commands, "--rename" in finding.message, "--drop" in finding.message) == ((), True, False)
