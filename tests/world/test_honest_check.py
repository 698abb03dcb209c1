"""`world check` names what a resume would lose, and says "would load whole" only when it has looked at everything."""

import os
import time

import pytest

import fake_unreal
import usd_cache_persistence as ucp
from bay import BAY, CRATE, DOOR, FAR, FAR_AWAY, NEAR, codes, entry, run_remedy
from fake_unreal import Choice, Placed, Struct, Typed
from fake_unreal.values import Name, Rotator, SoftObjectPath, Text, Vector
from payloads import payload, save_game
from studio import latest, run_ucp
from usd_cache_persistence.world.cells.hashes import cell_hash

pytestmark = latest
NATIVE_DOOR = "/Script/Bay.Door"
SCENE = "/Script/Engine.SceneComponent"
MESH = "/Script/Engine.StaticMesh"


def declare(bay, default, public, door=DOOR, name="Value"):
    bay.editor.define_class(door, {name: default})
    bay.persist(entry(f"{door}:{name}", public))
    bay.build({NEAR: [Placed("Door", door)]})
    bay.write_log()


def give_the_engine(bay, name="save"):
    """Restore a save with no check in between, as a game does."""
    bay.editor.start_play()
    bay.manager.initialize_from(bay.world.store.load(name)[1])


def test_an_unchanged_game_loads_whole_and_the_age_of_its_log_is_given(bay):
    bay.save_both_doors_open()
    (log,) = bay.logs()
    for file in [log, *bay.root.rglob("*.u[am]*")]:
        os.utime(file, (time.time() - 3 * 3600, time.time() - 3 * 3600 - (file != log)))
    checked = bay.offline.check(strict=True)
    assert (checked.findings, checked.ok) == ([], True)
    assert "1 save would load whole." in str(checked)
    assert "a streaming generation log from 3.0 h ago" in str(checked)


# The old default, a saved value, the new default, and what a private and a public property then hold.
LOST = object()
CONVERSIONS = {
    "float to double": (Typed("float", 0.0), 1.5, 0.0, 1.5, 1.5),
    "integer to double": (0, 3, 0.0, 3.0, LOST),
    "whole double to integer": (0.0, 3.0, 0, 3, LOST),
    "double to integer": (0.0, 3.5, 0, LOST, LOST),
    "wider integer": (0, 3, Typed("int64", 0), 3, LOST),
    "narrower integer": (Typed("int64", 0), 2**40 + 1, 0, LOST, LOST),
    "large byte to integer": (Typed("byte", 0), 200, 0, LOST, LOST),
    "flag to integer": (False, True, 0, 1, LOST),
    "integer to flag": (0, 1, False, True, LOST),
    "string to text": ("", "a", Text(""), Text("a"), LOST),
    "text to name": (Text(""), Text("a"), Name(), Name("a"), LOST),
    "name to string": (Name(), Name("a"), "", LOST, LOST),
    "unrelated": (0, 3, "", LOST, LOST),
    "single to array": (0, 3, [0], LOST, LOST),
    "elements": ([0], [3], [0.0], [3.0], LOST),
}


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("change", CONVERSIONS)
def test_a_changed_type_is_a_loss_exactly_when_the_engine_loses_the_value(bay, change, public):
    old, value, new, *outcomes = CONVERSIONS[change]
    declare(bay, old, public)
    bay.save_with(Value=value)
    declare(bay, new, public)
    is_lost = outcomes[public] is LOST
    assert ("changed-type" in codes(bay.offline.check())) == is_lost
    assert ("would load whole" in str(bay.offline.check())) != is_lost
    give_the_engine(bay)
    assert bay.get("Door", "Value") != value if is_lost else bay.get("Door", "Value") == outcomes[public]


@pytest.mark.parametrize(("new", "found"), [(0, []), (Typed("int64", 0), ["changed-type", "will-not-load"])])
def test_only_an_editor_knows_the_type_of_a_native_property(bay, new, found):
    declare(bay, 0, True, NATIVE_DOOR, "KeyCount")
    bay.save_with(KeyCount=3)
    declare(bay, new, True, NATIVE_DOOR, "KeyCount")
    offline = bay.offline.check(strict=True)
    assert (codes(offline), offline.ok, "would load whole" in str(offline)) == (["needs-editor"], True, False)
    assert f"{NATIVE_DOOR}:KeyCount" in str(offline)
    assert codes(bay.world.check()) == found


def test_a_public_struct_that_became_another_is_refused_by_every_verb(bay):
    declare(bay, Vector(), True)
    bay.save_with(Value=Vector(1.0, 2.0, 3.0))
    declare(bay, Rotator(), True)
    sav = bay.write("Game.sav", save_game({BAY: payload()}))
    refusal = bay.offline.check().findings[0]
    assert (refusal.code, "saved as Vector, and is now Rotator" in refusal.message) == ("will-not-load", True)
    with pytest.raises(ucp.RefusedError, match="would crash"):
        bay.world.resume("save", force=True)
    with pytest.raises(ucp.RefusedError, match="would crash"):
        bay.offline.export("save", bay.root / "Out.sav", into=sav)
    assert "would crash" in bay.offline.migrate("save", out=bay.root / "Out", apply=True).failed["save"]
    assert not list(bay.root.glob("Out*"))
    run_remedy(refusal.remedy, bay.root)
    assert bay.offline.check("save-migrated").ok
    with pytest.raises(fake_unreal.EngineCrash):
        give_the_engine(bay)


def test_a_struct_and_an_enum_that_were_only_renamed_are_followed(bay):
    def defaults(folder, suffix):
        mood = Choice(f"{folder}/E_Mood{suffix}.E_Mood{suffix}", "Calm", ["Calm", "Angry"])
        return Struct(f"{folder}/S_Lock{suffix}.S_Lock{suffix}", Pins=0, Mood=mood)

    declare(bay, defaults("/Game", ""), True)
    value = defaults("/Game", "")
    value.Pins, value.Mood.value = 3, "Angry"
    bay.save_with(Value=value)
    declare(bay, defaults("/Game/Types", "2"), True)
    assert "will-not-load" in codes(bay.offline.check())
    renames = ["/Game/S_Lock=/Game/Types/S_Lock2", "/Game/E_Mood=/Game/Types/E_Mood2"]
    bay.offline.migrate("save", "new", renames, apply=True)
    assert bay.offline.check("new").findings == []
    assert b"E_Mood2::Angry" in bay.world.store.load("new")[1]
    assert b"/Game/S_Lock" not in bay.world.store.load("new")[1]
    assert bay.resume("new").ok
    assert (bay.get("Door", "Value").Pins, bay.get("Door", "Value").Mood.value) == (3, "Angry")


@pytest.mark.parametrize(
    ("members", "said"),
    [({"Pins": 0, "Other": 0}, "no longer has the member Code"), ({"Pins": 0, "Code": 0}, "the changed member Code")],
)
def test_a_member_that_a_blueprint_struct_has_lost_or_changed_is_named(bay, members, said):
    declare(bay, Struct("/Game/S_Lock.S_Lock", Pins=0, Code=""), True)
    bay.save_with(Value=Struct("/Game/S_Lock.S_Lock", Pins=3, Code="x"))
    declare(bay, Struct("/Game/S_Lock.S_Lock", **members), True)
    assert said in str(bay.offline.check())


def test_a_value_that_a_blueprint_enum_has_lost_is_named(bay):
    declare(bay, Choice("/Game/E_Mood.E_Mood", "Calm", ["Calm", "Angry"]), False)
    bay.save_with(Value=Choice("/Game/E_Mood.E_Mood", "Angry", ["Calm", "Angry"]))
    assert bay.offline.check().findings == []
    declare(bay, Choice("/Game/E_Mood.E_Mood", "Calm", ["Calm", "Sad"]), False)
    assert "holds E_Mood::Angry, which its enum no longer has" in str(bay.offline.check())


def test_a_name_that_only_occurs_in_the_package_is_no_variable(bay):
    declare(bay, False, False, name="Root")
    bay.save_with(Root=True)
    # Every Blueprint here has a component of that name.
    bay.editor.define_class(DOOR, {"Other": False})
    assert codes(bay.offline.check()) == ["missing-property", "will-not-load"]
    assert f"{DOOR} has no variable Root" in str(bay.offline.lint())


def test_a_variable_is_inherited_from_a_parent_blueprint(bay):
    gate = "/Game/Props/BP_Gate.BP_Gate_C"
    bay.editor.define_class(gate, {}, parent=DOOR)
    bay.build({NEAR: [Placed("Door", gate)]})
    bay.save_with(Open=True)
    assert bay.offline.check().findings == []


def test_pythons_name_for_a_property_does_not_get_past_the_crash_guard(bay):
    declare(bay, False, False, NATIVE_DOOR, "Open")
    bay.save_with(Open=True)
    declare(bay, False, False, NATIVE_DOOR, "bOpen")
    default_object = bay.unreal.get_default_object(bay.unreal.load_class(None, NATIVE_DOOR))
    assert default_object.get_editor_property("Open") is False
    with pytest.raises(ucp.RefusedError, match=f"crash the engine, because {NATIVE_DOOR}:Open"):
        bay.world.resume("save")
    with pytest.raises(fake_unreal.EngineCrash):
        give_the_engine(bay)


@pytest.mark.parametrize(
    ("lines", "is_admitted"),
    [
        ([{"ObjectClassFilter": [CRATE]}], False),
        ([{"ObjectClassFilter": [CRATE, "/Script/Engine.Actor"]}], True),
        ([{"ObjectClassFilter": [DOOR.removesuffix("_C")]}], False),
        ([{"OuterClassFilter": [DOOR]}], False),
        ([{"OuterClassFilter": ["/Script/Engine.Level"]}], True),
        ([{"ObjectClassFilter": [CRATE]}, {}], False),
        ([{"ObjectClassFilter": [CRATE]}, {"ObjectClassFilter": [DOOR]}], True),
    ],
)
def test_filters_are_pooled_and_applied_as_the_engine_does(bay, lines, is_admitted):
    bay.save_with(Open=True)
    bay.persist(*(entry(f"{DOOR}:Open", **filters) for filters in lines))
    bay.restart()
    for checked in (bay.offline.check(), bay.world.check()):
        assert checked.ok == is_admitted
        assert ("no longer admits" in str(checked)) != is_admitted
    give_the_engine(bay)
    assert bay.get("Door", "Open") == is_admitted


def with_a_moved_hinge(bay, components, outer=DOOR):
    bay.editor.define_class(DOOR, {"Open": False}, components=components)
    bay.persist(entry(f"{SCENE}:RelativeLocation", OuterClassFilter=[outer]))
    bay.build()


def save_a_moved_hinge(bay):
    with_a_moved_hinge(bay, {"Hinge": SCENE})
    bay.editor.start_play()
    hinge = bay.unreal.find_object(bay.editor.actor("Door"), "Hinge")
    hinge.set_editor_property("relative_location", Vector(1.0, 0.0, 0.0))
    del hinge
    bay.world.save("save")
    bay.editor.stop_play()


def test_a_components_outer_filter_goes_by_its_actor(bay):
    save_a_moved_hinge(bay)
    assert bay.world.check().findings == []
    with_a_moved_hinge(bay, {"Hinge": SCENE}, outer=CRATE)
    assert f"OuterClassFilter of {SCENE}:RelativeLocation no longer admits {DOOR}" in str(bay.offline.check())


def test_a_renamed_component_is_found_though_the_map_was_not_saved_since_and_can_be_migrated(bay):
    save_a_moved_hinge(bay)
    bay.editor.define_class(DOOR, {"Open": False}, components={"Pivot": SCENE})
    bay.restart()
    assert "missing-component" in codes(bay.offline.check())
    bay.offline.migrate("save", "new", f"{BAY}:Door.Hinge=Pivot", apply=True)
    assert bay.resume("new").ok
    assert bay.unreal.find_object(bay.editor.actor("Door"), "Pivot").get_editor_property("relative_location").x == 1


def test_an_actor_that_was_replaced_by_one_of_another_class_is_a_loss(bay):
    bay.save_with(Open=True)
    bay.build({NEAR: [Placed("Door", CRATE)]})
    assert "Bay:Door was saved as a BP_Door_C and is now a BP_Crate_C" in str(bay.offline.check())


def test_removed_actors_are_counted_over_all_cells_and_by_their_class(bay):
    bay.save_both_doors_open()
    settings = bay.root / "Config/DefaultEngine.ini"
    allowed = f"+PersistedActorDestructionAllowList={CRATE}"
    text = settings.read_text()
    settings.write_text(text.replace(allowed, ""))
    assert "2 removed actors will be back in Bay, because neither" in str(bay.offline.check())
    settings.write_text(text.replace(allowed, f"+PersistedActorDestructionAllowList={DOOR}"))
    assert f"2 removed actors will be back in Bay, because {CRATE} is not in" in str(bay.offline.check())


@pytest.mark.parametrize("soft", [False, True])
def test_a_deleted_asset_that_a_value_refers_to_is_a_loss_that_its_remedy_clears(bay, soft):
    rock = bay.editor.create_asset("/Game/Rock")
    declare(bay, SoftObjectPath() if soft else Typed("object", None, MESH), True)
    bay.save_with(Value=SoftObjectPath(rock) if soft else bay.unreal.load_asset(rock))
    assert bay.offline.check().findings == []
    (bay.editor.content / "Rock.uasset").unlink()
    bay.restart()
    (loss,) = bay.offline.check().findings
    assert (loss.code, codes(bay.world.check())) == ("missing-asset", ["missing-asset"])
    run_remedy(loss.remedy, bay.root)
    assert bay.offline.check("save-migrated").findings == []


def test_an_asset_that_became_one_of_another_class_is_a_loss(bay):
    rock = bay.editor.create_asset("/Game/Rock")
    declare(bay, Typed("object", None, MESH), False)
    bay.save_with(Value=bay.unreal.load_asset(rock))
    (bay.editor.content / "Rock.uasset").unlink()
    bay.restart()
    bay.editor.create_asset("/Game/Rock", "Texture2D")
    assert "holds a StaticMesh, but refers to /Game/Rock, which is now a Texture2D" in str(bay.offline.check())


def test_a_reference_to_an_actor_that_is_gone_is_a_loss(bay):
    bay.editor.define_class(DOOR, {"Key": None})
    bay.persist(entry(f"{DOOR}:Key"))
    bay.build()
    bay.editor.start_play()
    bay.set("Door", "Key", bay.editor.actor("Crate"))
    bay.world.save("save")
    assert bay.offline.check().findings == []
    bay.build({NEAR: [Placed("Door", DOOR)]})
    assert f"{DOOR}:Key refers to Crate. {BAY} no longer has the actor Crate," in str(bay.offline.check())


def move_the_door_far_away(bay):
    far = [
        Placed(name, kind, location=FAR_AWAY) for name, kind in (("Door", DOOR), ("FarDoor", DOOR), ("FarCrate", CRATE))
    ]
    bay.build({NEAR: [Placed("Crate", CRATE)], FAR: far})


def test_a_log_that_is_older_than_an_actors_package_counts_as_none(bay):
    bay.save_both_doors_open()
    actor_file = next(bay.root.rglob("FarDoor.uasset"))
    os.utime(actor_file, (time.time() + 5, time.time() + 5))
    checked = bay.offline.check(strict=True)
    assert (codes(checked), checked.ok, "would load whole" in str(checked)) == (["unchecked-cells"], True, False)
    for cell in (NEAR, FAR):
        assert f"{BAY}/{cell_hash(f'Bay_{cell}')} (Bay_{cell})" in str(checked)


def test_an_editor_logs_the_open_map_and_finds_a_moved_actor(bay):
    bay.save_both_doors_open()
    move_the_door_far_away(bay)
    assert codes(bay.offline.check()) == ["unchecked-cells"]
    (moved,) = bay.world.check().findings
    assert (moved.code, f"(Bay_{NEAR}) to" in moved.message) == ("moved-actor", True)
    assert codes(bay.offline.check()) == ["moved-actor"]
    assert not bay.resume("save").ok
    bay.editor.stop_play()
    run_remedy(moved.remedy, bay.root)
    assert bay.resume("save-migrated").ok
    assert bay.get("Door", "Open")


def test_only_a_commandlet_opens_another_map_for_its_log(bay):
    bay.save_both_doors_open()
    move_the_door_far_away(bay)
    bay.editor.create_map("/Game/Maps/Hub")
    bay.editor.open_map("/Game/Maps/Hub")
    assert codes(bay.world.check()) == ["unchecked-cells"]
    open_world = bay.unreal.get_editor_subsystem(bay.unreal.UnrealEditorSubsystem).get_editor_world()
    assert open_world.get_name() == "Hub"
    bay.editor.restart(commandlet=True)
    assert codes(bay.world.check()) == ["moved-actor"]


def test_the_log_of_a_namesake_in_another_folder_is_not_used(bay):
    bay.save_both_doors_open()
    bay.build(map="/Game/Old/Bay")
    bay.write_log()
    assert codes(bay.offline.check()) == ["unchecked-cells"]


def test_spawned_actors_in_a_cell_that_is_gone_are_a_loss(bay):
    bay.editor.start_play()
    bay.editor.spawn(CRATE, NEAR)
    bay.world.save("save")
    bay.build({FAR: [Placed("Door", DOOR)]})
    assert "no longer has the cell" in str(bay.world.check())


def test_an_actor_that_is_not_saved_yet_is_not_taken_for_a_missing_one(harbour):
    gate = harbour.unreal.load_class(None, "/Game/Props/BP_Gate.BP_Gate_C")
    actors = harbour.unreal.get_editor_subsystem(harbour.unreal.EditorActorSubsystem)
    name = actors.spawn_actor_from_class(gate, Vector()).get_name()
    harbour.editor.start_play()
    harbour.set(name, "IsRaised", True)
    harbour.world.save("docks")
    assert harbour.resume().ok
    assert harbour.editor.actor(name).get_editor_property("IsRaised")


def test_a_save_after_a_resume_has_no_record_of_the_players_pawn(bay):
    bay.persist(entry(f"{SCENE}:RelativeLocation", public=True), entry(f"{DOOR}:Open"))
    bay.build(actors=[Placed("Gate", DOOR)])
    bay.save_with(Open=True)
    assert bay.resume("save").ok
    assert b".Pawn_" in bytes(bay.manager.serialize_to(True))
    bay.world.save("again")
    assert bay.world.check("again").findings == []
    assert bay.offline.diff("save", "again").changes == []


def test_checking_nothing_is_not_a_pass(bay):
    empty = run_ucp("world", "check", cwd=bay.root)
    assert (empty.returncode, "nothing was checked" in empty.stdout, "load whole" in empty.stdout) == (1, True, False)
    bay.save_with(Open=True)
    bay.policy("[World]", "SnapshotDirectory=Snapshts")
    assert codes(bay.offline.check()) == ["no-saves"]
    assert "Snapshts does not exist" in str(bay.offline.check())


def test_an_ignored_loss_passes_but_is_not_called_whole(bay):
    bay.save_both_doors_open()
    bay.persist()
    bay.policy("[Check]", "+Ignore=not-persisted")
    checked = bay.offline.check(strict=True)
    assert (checked.ok, "would load whole" in str(checked)) == (True, False)


def test_a_private_value_that_the_engine_never_saved_is_a_warning(bay):
    bay.build({NEAR: [Placed("Door", DOOR, {"Open": True})]})
    bay.save_with(Open=False)
    assert (bay.offline.check().ok, bay.offline.check(strict=True).ok) == (True, False)
    assert "gone back to its class's default" in str(bay.offline.check())


def test_lint_without_an_editor_names_a_blueprint_that_does_not_exist(bay):
    assert bay.offline.lint().findings == []
    bay.persist(entry("/Game/Props/BP_Dor.BP_Dor_C:Open"), entry(f"{NATIVE_DOOR}:Anything"))
    (finding,) = bay.offline.lint().findings
    assert (finding.line, "BP_Dor_C does not exist" in finding.message) == (5, True)


@pytest.mark.parametrize("kept_bytes", [20, -1], ids=["header", "payload"])
def test_the_remedy_for_a_damaged_snapshot_clears_it(bay, kept_bytes):
    bay.save_with("sound", Open=True)
    bay.save_with("damaged", Open=True)
    file = bay.offline.store.locate("damaged")
    file.write_bytes(file.read_bytes()[:kept_bytes])
    (finding,) = bay.offline.check().findings
    assert bay.offline.verify().findings[0].remedy == finding.remedy
    run_remedy(finding.remedy, bay.root)
    assert "1 save would load whole" in str(bay.offline.check())


def test_the_remedy_for_a_plugin_that_is_off_enables_only_this_half(bay):
    descriptor = bay.write("Project.uproject", "{}")
    (finding,) = bay.offline.lint().findings
    run_remedy(finding.remedy, bay.root)
    assert codes(bay.offline.lint()) == []
    assert "USDImporter" not in descriptor.read_text()
