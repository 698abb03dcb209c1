"""Saves from other builds: retargeting, migration, checking, editing and sharing."""

import json
import re
import shlex

import pytest

import fake_unreal
import usd_cache_persistence as ucp
from fake_unreal import Maybe, Placed, Struct
from harbour import BARREL, DOCKS, GATE, MAP, SECTION, WINCH, YARD, Harbour
from payloads import field, level, number, payload, record, save_game, text
from studio import latest, run_json, run_ucp
from usd_cache_persistence.cli import main as cli

pytestmark = latest
BAY, PIER, CRATE = "/Game/Maps/Bay", "/Game/Maps/Pier", "/Game/Props/BP_Crate.BP_Crate_C"
BARRELS = [Placed("Barrel1", BARREL), Placed("Barrel2", BARREL)]
HOME = "/Game/Maps/UEDPIE_0_Docks.Docks:PersistentLevel"


def codes(result):
    return sorted(finding.code for finding in result.findings if finding.severity != "note")


def imported(harbour, data, name="x"):
    return harbour.world.import_file(harbour.write(f"{name}.raw", data), MAP, name)


def every_type(unreal, changed):
    def tag(name):
        (made := unreal.GameplayTag()).import_text(name)
        return made

    (guid := unreal.Guid()).set_editor_property("a", 7 * changed)
    return {
        "Pose": unreal.Transform(unreal.Vector(float(changed), 0.0, 0.0)),
        "Cargo": Struct("/Game/S_Cargo.S_Cargo", Count=3 * changed, Names=["a", "b"][: 1 + changed]),
        "Keys": {"red", "blue" if changed else "green"},
        "Stock": {"fish": 1 + changed, **({} if changed else {"salt": 1})},
        "Mode": unreal.ComponentMobility(2 * changed),
        "Sign": unreal.Text("open" * changed),
        "Id": guid,
        "State": tag("Door.Open" if changed else "None"),
        "States": unreal.GameplayTagContainer([tag("A.B")] * changed),
        "Turn": unreal.Rotator(1.0 * changed, 2.0, 3.0),
        "Tint": unreal.LinearColor(0.5 * changed, 0.0, 0.0, 1.0),
    }


def test_a_testers_save_outlives_three_renames(studio):
    unreal, editor, values = studio.unreal, studio.editor, every_type(studio.unreal, True)
    defaults = {**every_type(unreal, False), "Friend": None, "Home": unreal.SoftObjectPath(), "Limit": Maybe(0)}

    def build(crate, weight, pier):
        editor.restart()
        editor.define_class(crate, {**defaults, weight: 1.0})
        editor.define_class(WINCH, {weight: 1.0})
        editor.create_map(pier, [Placed("Winch", WINCH)])
        cells = {
            "X1": [Placed("Near", crate), Placed("Next", crate)],
            "X2": [Placed("Far", WINCH, location=(9e4, 0, 0))],
        }
        editor.create_map(BAY, streaming=[pier], cells=cells)
        rules = [f'+Properties=(Path="{crate}:{name}",bIsPublic=True)' for name in defaults if name != "Friend"]
        rules += [f'+Properties=(Path="{path}")' for path in (f"{crate}:Friend", f"{WINCH}:{weight}")]
        studio.write("Config/DefaultEngine.ini", "\n".join((SECTION, *rules, f"+RuntimeRespawnedActorClasses={crate}")))
        editor.restart()
        editor.open_map(BAY)

    def walk(x):
        game = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_game_world()
        pawn = unreal.GameplayStatics.get_player_pawn(game, 0)
        pawn.set_actor_location_and_rotation(unreal.Vector(x, 0.0, 0.0), unreal.Rotator(), False, True)
        editor.tick()

    build(CRATE, "Weight", PIER)
    editor.configure_play(way="cooked")
    editor.start_play()
    next_path = editor.actor("Next").get_path_name()
    assert next_path == f"{BAY}/_Generated_/X1.Bay:PersistentLevel.Next"
    for name, value in {
        **values,
        "Friend": editor.actor("Next"),
        "Home": unreal.SoftObjectPath(next_path),
        "Limit": 4,
    }.items():
        editor.actor("Near").set_editor_property(name, value)
    editor.actor("Winch").set_editor_property("Weight", 2.0)
    editor.spawn(CRATE, PIER).set_editor_property("Limit", 9)
    walk(9e4)
    editor.actor("Far").set_editor_property("Weight", 3.0)
    state = bytes(
        Harbour.manager.fget(type("H", (), {"unreal": unreal, "game": Harbour.game.fget(studio)})).serialize_to(True)
    )
    others = {"/Game/Maps/Other": payload(level("/Game/Maps/Other.Other:PersistentLevel"))}
    sav = studio.write("Tester.sav", save_game({**others, BAY: state}))
    del value
    editor.stop_play()

    box, quay = "/Game/Props/BP_Box.BP_Box_C", "/Game/Maps/Quay"
    editor.delete_class(CRATE)
    (editor.content / "Maps/Pier.umap").unlink()
    build(box, "Mass", quay)
    files = ucp.open_snapshots(studio.root)
    assert [each["map"] for each in files.show(sav).payloads] == ["/Game/Maps/Other", BAY]
    files.import_file(sav, BAY, "tester")
    for checked in (files.check(), ucp.open_world().check("tester")):
        assert not checked.ok
        assert all(name in str(checked) for name in (CRATE, f"{WINCH}:Weight", PIER))
    renames = [f"{CRATE}={box}", f"{WINCH}:Weight=Mass", f"{PIER}={quay}"]
    assert (len(files.migrate("tester", "today", renames).changes), len(files.list())) == (3, 1)
    assert files.migrate("tester", "today", renames, apply=True).notes == []
    assert codes(files.check("today")) == []
    (unchecked,) = ucp.open_world().check("today").findings
    assert unchecked.message.endswith(f"does not describe them: {box}:Limit.")

    pending = ucp.open_world().resume("today")
    editor.tick(3)
    assert str(pending).startswith("Resumed")
    # Only cells are loaded afresh, and the winch is in a sublevel.
    (restored_late,) = pending.to_json()["notes"]
    assert restored_late.startswith("These were restored after BeginPlay: Winch. ")
    near = editor.actor("Near").get_editor_property
    assert {name: near(name) for name in values} == values
    assert (near("Friend"), near("Limit")) == (editor.actor("Next"), 4)
    assert near("Home").export_text() == "/Memory/UEDPIE_0_Bay_X1.Bay:PersistentLevel.Next"
    assert [actor.get_editor_property("Limit") for actor in editor.actors(quay)[1:]] == [9]
    walk(9e4)
    assert [editor.actor(name).get_editor_property("Mass") for name in ("Winch", "Far")] == [2.0, 3.0]
    ucp.open_world().save("again")
    assert files.diff("today", "again").changes == []

    files.export("today", studio.root / "Fixed.sav", into=sav)
    assert (studio.root / "Fixed.sav").read_bytes() == save_game({**others, BAY: files.store.load("today")[1]})
    files.export("again", studio.root / "Again.sav", into=sav)
    assert b"UEDPIE" not in (studio.root / "Again.sav").read_bytes()
    assert files.diff(studio.root / "Again.sav", "today").changes == []


@pytest.mark.parametrize("play", [{"instance": 2}, {"way": "game"}, {"client": True, "server": True}])
def test_a_snapshot_of_another_way_of_running_resumes(harbour, play):
    harbour.editor.configure_play(**play)
    harbour.editor.start_play()
    harbour.set("Winch", "RopeLength", 7.5)
    harbour.world.save("docks")
    harbour.editor.stop_play()
    harbour.editor.configure_play()
    assert harbour.resume().ok
    assert harbour.editor.actor("Winch").get_editor_property("RopeLength") == 7.5


def test_resume_applies_the_projects_and_its_plugins_redirects_in_memory(harbour):
    harbour.saved()
    crane = "/Script/Rigging.Crane"
    harbour.editor.delete_class(WINCH)
    harbour.editor.define_class(crane, {"Rope": 1.0})
    harbour.editor.create_map(DOCKS, [Placed("Winch", crane), *BARRELS])
    harbour.write("Plugins/Rig/Rig.uplugin", "{}")
    harbour.write(
        "Plugins/Rig/Config/DefaultRig.ini", f'[CoreRedirects]\n+ClassRedirects=(OldName="{WINCH}",NewName="{crane}")'
    )
    redirect = '+PropertyRedirects=(OldName="Crane.RopeLength",NewName="Rope")'
    harbour.settings(f'+Properties=(Path="{crane}:Rope")', "[CoreRedirects]", redirect, without=["rope"])
    harbour.restart()
    assert (codes(harbour.world.check()), harbour.world.check(strict=True).ok) == (["redirected"], False)
    assert f"{WINCH} is now {crane}" in str(harbour.resume())
    assert harbour.editor.actor("Winch").get_editor_property("Rope") == 7.5
    harbour.world.migrate("docks", "new", apply=True)
    assert harbour.world.check("new", strict=True).ok


def test_a_renamed_actor_is_reported_and_migrated(harbour):
    harbour.saved()
    harbour.editor.create_map(DOCKS, [Placed("Hoist", WINCH), *BARRELS])
    harbour.restart()
    assert codes(ucp.open_snapshots(harbour.root).check()) == ["missing-actor"]
    resumed = harbour.resume()
    assert (str(resumed)[:19], resumed.to_json()["unmatched"]) == ("Only partly resumed", [f"{DOCKS}:Winch"])
    with pytest.raises(ucp.UsageError, match="matches no actor"):
        harbour.world.migrate("docks", "new", f"{DOCKS}:Wench=Hoist")
    harbour.world.migrate("docks", "new", f"{DOCKS}:Winch=Hoist", apply=True)
    assert str(harbour.resume("new")).startswith("Resumed")
    assert harbour.editor.actor("Hoist").get_editor_property("RopeLength") == 7.5


def test_what_matched_nothing_is_kept_and_reported_apart_but_an_unloaded_level_is_not(harbour):
    harbour.saved()
    harbour.editor.create_map(MAP, [Placed("Gate", GATE)])
    (harbour.editor.content / "Maps/Docks.umap").unlink()
    harbour.restart()
    assert harbour.resume().to_json()["unmatched"] == [DOCKS]
    harbour.world.save("later")
    found = run_json("world", "diff", "docks", "later", "--exit-code", cwd=harbour.root, code=1)
    assert (found["changes"], found["unmatched"], YARD in str(harbour.world.show("later"))) == ([], [DOCKS], True)
    assert run_ucp("world", "diff", "docks", "docks", "--exit-code", cwd=harbour.root).returncode == 0


def test_a_game_that_restores_its_own_save_is_a_mixed_state(harbour):
    harbour.editor.start_play()
    harbour.world.save("start")
    harbour.editor.stop_play()
    own = harbour.world.store.load(harbour.saved().name)[1]
    harbour.editor.start_play()
    harbour.manager.initialize_from(own)
    restored = harbour.world.restore("start")
    assert ("removed Barrel1" in restored.not_taken, "a save of its own" in str(restored)) == (True, True)


def test_the_command_named_for_actors_that_grow_clears_them(unreal_editor):
    harbour = Harbour(unreal_editor, begin_play=[Placed("", BARREL)])
    harbour.editor.start_play()
    harbour.world.save("docks")
    said = str(harbour.resume())
    assert "so 1 grew to 2" in said
    words = shlex.split(re.search(r"`ucp (world migrate .*?)`", said)[1])
    assert cli.execute([*words, "--project", str(harbour.root)]).exit_code == 0
    harbour.resume("docks-clean")
    assert [actor.get_class().get_path_name() for actor in harbour.editor.actors(MAP)].count(BARREL) == 1


def test_what_would_crash_the_editor_is_emptied_or_needs_force(harbour):
    rope = field("RopeLength", "DoubleProperty", bytes(8))
    data = payload(level(HOME, {"Winch": record(WINCH, rope)}, spawned=[(BARREL, record(BARREL, rope, names=[]))]))
    imported(harbour, data)
    assert "A resume leaves that data out" in str(harbour.resume("x"))
    with pytest.raises(fake_unreal.EngineCrash):
        harbour.manager.initialize_from(data)
    old = text("RopeLength") + text("DoubleProperty") + number(8) + number(0) + bytes(9) + text("None")
    imported(
        harbour,
        payload(level(HOME, {"Winch": text(WINCH) + number(len(old)) + old + number(1) + text("RopeLength")})),
        "old",
    )
    assert codes(ucp.open_snapshots(harbour.root).check("old")) == ["will-not-load"]
    with pytest.raises(ucp.RefusedError, match=r"format of Unreal 5\.3"):
        harbour.world.resume("old")
    harbour.editor.tick(3)
    assert harbour.editor.playing


def test_save_and_lint_warn_of_private_values_that_the_engine_loses(harbour):
    unreal = harbour.unreal
    harbour.editor.define_class(WINCH, {"RopeLength": 1.0, "Pose": unreal.Transform()})
    harbour.editor.create_map(DOCKS, [Placed("Winch", WINCH, {"RopeLength": 5.0})])
    harbour.settings(f'+Properties=(Path="{WINCH}:Pose")')
    harbour.restart()
    assert "saves its Transform empty" in str(harbour.world.lint())
    harbour.editor.start_play()
    harbour.set("Winch", "Pose", unreal.Transform(unreal.Vector(1.0, 0.0, 0.0)))
    harbour.set("Winch", "RopeLength", 1.0)
    said = str(harbour.world.save("docks"))
    assert (f"are lost: {WINCH}:Pose" in said, "own values: Winch:RopeLength" in said) == (True, True)
    assert not ucp.open_snapshots(harbour.root).lint(strict=True).ok
    harbour.resume()
    assert harbour.editor.actor("Winch").get_editor_property("RopeLength") == 5.0
    harbour.settings()
    assert "restart-needed" in codes(harbour.world.lint())


def test_json_round_trips_and_takes_edits(harbour):
    first = harbour.saved().snapshot.header
    file = harbour.root / "docks.json"
    harbour.world.export("docks", file)
    assert harbour.world.import_file(file, name="same").snapshot.header.sha256 == first.sha256
    content = json.loads(file.read_text())
    docks = next(each for each in content["levels"] if "Docks" in each["path"])
    (rope,) = next(each for each in docks["private"] if each["path"].endswith("Winch"))["values"]
    rope["value"] = "long"
    with pytest.raises(ucp.UsageError, match=r"Winch\.RopeLength must be a number.*not 'long'"):
        harbour.world.import_file(harbour.write("bad.json", json.dumps(content)))
    rope["value"], docks["removed_actors"] = 3, []
    harbour.world.import_file(harbour.write("edited.json", json.dumps(content).encode("utf-16")), name="edited")
    assert str(harbour.resume("edited")).startswith("Resumed")
    assert (harbour.editor.actor("Winch").get_editor_property("RopeLength"), bool(harbour.editor.actor("Barrel1"))) == (
        3.0,
        True,
    )


def test_snapshots_are_shared_and_travel_whole(harbour):
    harbour.policy("[World]", "SnapshotDirectory=Team")
    saved = harbour.saved().snapshot
    harbour.editor.start_play()
    harbour.resume()
    assert [file.parent.name for file in (each.file for each in harbour.world.list())] == ["Team", "snapshots"]
    harbour.world.export("docks", harbour.root / "x.ucpsnap")
    harbour.world.plan_forget("docks").apply()
    assert (list((harbour.root / "Team").iterdir()), len(list(harbour.world.store.forgotten.iterdir()))) == ([], 1)
    assert (
        run_json("world", "show", "x.ucpsnap", "--sizes", cwd=harbour.root)["sizes"]["properties"][
            f"{WINCH}:RopeLength"
        ]
        > 8
    )
    run_json("world", "import", "x.ucpsnap", cwd=harbour.root)
    assert harbour.world.store.load("docks")[0].header == saved.header
    sav = harbour.write("Game.sav", save_game({"/Game/Maps/Other": payload()}))
    with pytest.raises(ucp.RefusedError, match="left alone"):
        harbour.world.export("docks", sav, overwrite=True)
    assert "seem to be of /Game/Maps/Other" in str(harbour.world.import_file(sav, MAP))
