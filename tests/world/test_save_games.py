"""A `.sav` is shown and compared whole: its fields, and the payloads of all its maps."""

import math
import zlib

import pytest

import usd_cache_persistence as ucp
from payloads import by_hand, epic_save_game, field, level, number, payload, record, text, travel_data
from studio import run_json, run_ucp
from usd_cache_persistence.world.cells.hashes import cell_hash

BAY, PIER = "/Game/Maps/Bay", "/Game/Maps/Pier"
DOOR, CHEST = "/Game/Doors/BP_Door.BP_Door_C", "/Game/Doors/BP_Chest.BP_Chest_C"
CELL = cell_hash("Bay_MainGrid_L1_X-2_Y5")
LABEL = f"{BAY}/{CELL} (Bay_MainGrid_L1_X-2_Y5)"


def values(class_path, **numbers):
    return record(class_path, *(field(name, "IntProperty", number(value)) for name, value in numbers.items()))


def bay(keys=1, gold=2, cell=f"{BAY}/_Generated_/{CELL}"):
    records = {"Gate": values(DOOR, Keys=keys, Age=9), "Box": values(CHEST, Gold=gold)}
    return payload(
        level(f"{cell}.Bay:PersistentLevel", records, removed=["Rock"], spawned=[(CHEST, values(CHEST, Gold=7))])
    )


def pier(keys=1):
    return payload(level(f"{PIER}.Pier:PersistentLevel", {"Hatch": values(DOOR, Keys=keys)}))


@pytest.fixture
def saves(project):
    return ucp.open_snapshots(project.root)


def sav(project, name, payloads, **fields):
    return project.write(f"{name}.sav", epic_save_game(payloads, **fields))


def test_two_saves_that_differ_only_in_a_field_are_not_equal(project):
    sav(project, "a", {BAY: bay()}, coins=5)
    sav(project, "b", {BAY: bay()}, coins=9)
    found = run_json("world", "diff", "a.sav", "b.sav", "--exit-code", cwd=project.root, code=1)
    assert [(each["property"], each["before"], each["after"]) for each in found["changes"]] == [("Coins", "5", "9")]
    assert found["identical"] is False


def test_fields_are_shown_and_weighed_without_the_payloads_in_them(project, saves):
    file = sav(project, "a", {BAY: bay()}, coins=5)
    shown = saves.show(file)
    assert "Coins = 5" in str(shown)
    assert "StreamingLevelData=<payload>" in str(shown)
    sizes = {name: each["bytes"] for name, each in shown.to_json()["fields"].items()}
    assert sizes["Coins"] == len(field("Coins", "IntProperty", number(5)))
    assert sizes == {
        name: each["bytes"] for name, each in saves.show(sav(project, "b", {BAY: pier()})).to_json()["fields"].items()
    }
    assert "SavedStatePerMap" in str(saves.show(file, sizes=True))


def test_diff_covers_every_map_unless_one_is_chosen(project, saves):
    first = sav(project, "a", {BAY: bay(), PIER: pier()})
    second = sav(project, "b", {PIER: pier(keys=2), BAY: bay(keys=3)}, coins=1)
    assert [change.object for change in saves.diff(first, second).changes] == ["", "Gate", "Hatch"]
    chosen = run_ucp("world", "diff", "a.sav", "b.sav", "--map", PIER, cwd=project.root).stdout
    assert ("Hatch.Keys: 1 -> 2" in chosen, "Gate" in chosen, "not the rest of the save game" in chosen) == (
        True,
        False,
        True,
    )
    assert "only in the first" in str(saves.diff(first, sav(project, "c", {BAY: bay()})))


def test_bytes_after_the_fields_count_as_a_difference(project):
    project.write("a.sav", epic_save_game({}) + b"one")
    project.write("b.sav", epic_save_game({}) + b"two")
    assert run_ucp("world", "diff", "a.sav", "b.sav", "--exit-code", cwd=project.root).returncode == 1


@pytest.mark.parametrize(
    ("pattern", "shown"),
    [
        ("gate", {"Keys", "Age", "Gate"}),
        ("BP_Door*", {"Keys", "Age", "Gate", "Hatch"}),
        ("Door", {"Keys", "Age", "Gate", "Hatch"}),
        ("Gold", {"Box", "spawned"}),
        ("Gate.Age", {"Gate", "Age"}),
        ("R?ck", {"Rock"}),
        ("coins", {"Coins"}),
        ("nothing", set()),
    ],
)
def test_show_filters_by_actor_class_property_or_field_in_every_map(project, saves, pattern, shown):
    said = str(saves.show(sav(project, "a", {BAY: bay(), PIER: pier()}), filter=pattern))
    words = {"Gate", "Hatch", "Box", "Keys", "Age", "Rock", "spawned", "Coins"}
    assert {word for word in words if word in said} == shown
    assert ("Nothing in it matches" in said) == (not shown)


@pytest.mark.parametrize(("pattern", "changed"), [("BP_Chest*", ["Gold"]), ("keys", ["Keys"]), ("Coins", ["Coins"])])
def test_diff_filters_likewise(project, saves, pattern, changed):
    files = sav(project, "a", {BAY: bay()}), sav(project, "b", {BAY: bay(keys=5, gold=5)}, coins=5)
    assert [change.property for change in saves.diff(*files, filter=pattern).changes] == changed


@pytest.mark.parametrize("cell", [f"{BAY}/_Generated_/{CELL}", f"{BAY}/{CELL}", f"/Memory/UEDPIE_0_Bay_{CELL}"])
def test_a_cell_is_spelt_one_way_with_its_readable_name(project, saves, cell):
    file = sav(project, "a", {BAY: bay(cell=cell)})
    for result in (saves.show(file), saves.show(file, sizes=True), saves.diff(file, sav(project, "b", {BAY: bay(2)}))):
        assert any(line.startswith(LABEL) for line in str(result).splitlines())
    assert saves.migrate(file, drop=LABEL).changes[0].old == f"{BAY}/{CELL}"
    assert saves.migrate(file, drop=f"{BAY}/Bay_MainGrid_L1_X-2_Y5").changes[0].old == f"{BAY}/{CELL}"


def test_import_takes_the_player_for_the_map_that_the_game_was_in(project, saves):
    quarter_turn = (0.0, 0.0, math.sqrt(0.5), math.sqrt(0.5))
    travel = travel_data(BAY, (1.0, 2.0, 3.0), quarter_turn, control_rotation=(-10.0, 80.0, 0.0))
    file = sav(project, "a", {"/Game/Maps/UEDPIE_0_Bay": bay(), PIER: pier()}, travel=travel)
    player = saves.import_file(file, BAY, "bay").snapshot.header.player
    assert player == {"location": [1, 2, 3], "rotation": pytest.approx([0, 0, 90]), "view": [0, -10, 80]}
    assert saves.import_file(file, PIER, "pier").snapshot.header.player is None
    unset = sav(project, "b", {BAY: bay()}, travel=travel_data(BAY, (1.0, 2.0, 3.0), quarter_turn, has_transform=False))
    assert saves.import_file(unset).snapshot.header.player is None


@pytest.mark.parametrize("angles", [(10, 20, 30), (-100, -45, 170), (0, 90, 40), (0, -90, -40)])
def test_the_players_rotation_is_the_engines_for_that_quaternion(project, saves, angles):
    (sr, cr), (sp, cp), (sy, cy) = ((math.sin(math.radians(a / 2)), math.cos(math.radians(a / 2))) for a in angles)
    x, y = cr * sp * sy - sr * cp * cy, -cr * sp * cy - sr * cp * sy
    z, w = cr * cp * sy - sr * sp * cy, cr * cp * cy + sr * sp * sy
    file = sav(project, "a", {BAY: bay()}, travel=travel_data(BAY, (0.0, 0.0, 0.0), (x, y, z, w)))
    assert saves.import_file(file).snapshot.header.player["rotation"] == pytest.approx(list(angles))


PLAIN = epic_save_game({}, coins=3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN, "is a plain save game"),
        (epic_save_game({BAY: zlib.compress(bay())}), "are compressed"),
        (PLAIN[:-30], "damaged or cut short"),
        (PLAIN.replace(number(1018), number(1009)), "from before Unreal 5.4"),
        (text("secret") * 9, "may encrypt it"),
    ],
    ids=["plain", "compressed", "cut", "old", "encrypted"],
)
def test_the_real_cause_of_a_missing_payload_is_named(project, saves, content, cause):
    file = project.write("a.sav", content)
    with pytest.raises(ucp.UsageError, match=cause):
        saves.import_file(file, BAY)
    checked = saves.check(file)
    assert (checked.ok, cause in str(checked)) == (False, True)


def test_a_save_with_no_payload_still_shows_its_fields(project, saves):
    said = str(saves.show(project.write("a.sav", PLAIN)))
    assert ("Coins = 3" in said, "no payload" in said) == (True, True)


def test_a_save_game_is_not_shown_with_a_time_that_it_does_not_have(project, saves):
    first_line = str(saves.show(sav(project, "a", {PIER: pier()}))).splitlines()[0]
    assert first_line == f'"a": {PIER}, {len(pier())} B'


def test_two_files_of_one_name_are_told_apart_by_their_paths(project, saves):
    old = sav(project, "Old/a", {PIER: pier()})
    new = sav(project, "New/a", {PIER: pier(keys=2)})
    assert f'1 change from "{old}" to "{new}".' in str(saves.diff(old, new))


@pytest.mark.parametrize("given", ["Gone.sav", "Saves/*.sav"])
def test_a_file_that_is_not_there_fails_the_check(project, given):
    failed = run_json("world", "check", given, cwd=project.root, code=1)
    assert f"There is no file {given}." in failed["error"]


def test_values_in_the_format_of_5_3_are_not_put_into_a_later_save_game(project, saves):
    saves.import_file(project.write("old.payload", by_hand(bag_version=2)), PIER)
    with pytest.raises(ucp.RefusedError, match=r"format of Unreal 5\.3"):
        saves.export("old", project.root / "b.sav", into=sav(project, "a", {PIER: pier()}))
    assert not (project.root / "b.sav").exists()
