"""A resume gives the actors in World Partition cells their values before `BeginPlay`, and says what did not take."""

import pytest

from bay import BAY, CRATE, DOOR, FAR, FAR_AWAY, NEAR, entry
from fake_unreal import Placed, Typed
from studio import latest

pytestmark = latest


def restores(bay):
    return bay.editor.calls["LevelStreamingPersistenceManager.initialize_from"]


def is_a_source(bay):
    return bay.unreal.GameplayStatics.get_player_controller(bay.game, 0).enable_streaming_source


def pawn_location(bay):
    return bay.unreal.GameplayStatics.get_player_pawn(bay.game, 0).get_actor_location()


def crates(bay):
    return [actor for actor in bay.editor.actors() if actor.get_class().get_path_name() == CRATE]


def save_an_open_door_and_a_spawned_crate(bay):
    bay.editor.start_play()
    bay.set("Door", "Open", True)
    bay.editor.spawn(CRATE, NEAR)
    bay.world.save("save")
    bay.editor.stop_play()


def test_a_door_in_a_cell_is_open_at_its_begin_play(bay):
    save_an_open_door_and_a_spawned_crate(bay)
    resumed = bay.resume("save")
    assert (resumed.ok, resumed.to_json()["notes"]) == (True, [])
    assert bay.editor.value_at_begin_play("Door", "Open") is True
    assert (restores(bay), len(crates(bay)), is_a_source(bay), pawn_location(bay).z) == (1, 2, True, 0)
    bay.editor.stop_play()
    assert bay.editor.leaks == []


def test_the_actors_that_were_still_restored_late_are_named(bay):
    bay.build(actors=[Placed("Gate", DOOR), Placed("ShutGate", DOOR)])
    bay.editor.start_play()
    bay.set("Gate", "Open", True)
    bay.set("Door", "Open", True)
    bay.world.save("save")
    (note,) = bay.resume("save").to_json()["notes"]
    assert note.startswith("These were restored after BeginPlay: Gate. ")
    assert (bay.editor.value_at_begin_play("Gate", "Open"), bay.get("Gate", "Open")) == (False, True)


def test_a_resume_ends_only_when_every_cell_around_the_player_is_visible(bay):
    far = {f"MainGrid_L0_X9_Y{y}": [Placed(f"Far{y}", DOOR, location=FAR_AWAY)] for y in range(10)}
    bay.build({NEAR: [Placed("Door", DOOR)], **far})
    bay.editor.start_play()
    bay.walk(FAR_AWAY[0])
    bay.set("Far9", "Open", True)
    bay.world.save("save")
    assert bay.resume("save").ok
    assert bay.editor.value_at_begin_play("Far9", "Open") is True
    assert (pawn_location(bay).x, pawn_location(bay).z) == (FAR_AWAY[0], 3.0)


def test_a_cell_that_loads_after_the_player_is_placed_is_compared_too(bay):
    bay.save_both_doors_open()
    bay.build(
        {NEAR: [Placed("Door", DOOR), Placed("Crate", CRATE)], FAR: [Placed("FarCrate", CRATE, location=FAR_AWAY)]}
    )
    (unmatched,) = bay.resume("save").to_json()["unmatched"]
    assert unmatched.endswith(":FarDoor")


def until_the_source_is_off(bay):
    pending = bay.world.resume("save")
    while not bay.editor.playing or is_a_source(bay):
        bay.editor.tick()
    return pending


def test_the_source_is_switched_on_again_when_the_resume_is_cancelled(bay):
    bay.save_with(Open=True)
    until_the_source_is_off(bay).cancel()
    assert (is_a_source(bay), restores(bay)) == (True, 0)


def test_the_source_is_switched_on_again_when_the_restore_fails_and_it_is_not_tried_twice(bay, mocker):
    bay.save_with(Open=True)
    failing = mocker.patch.object(bay.unreal.LevelStreamingPersistenceManager, "initialize_from", return_value=False)
    assert "rejected the snapshot" in str(bay.resume("save"))
    assert (is_a_source(bay), failing.call_count) == (True, 1)


def test_stopping_the_game_meanwhile_ends_the_resume(bay):
    bay.save_with(Open=True)
    pending = until_the_source_is_off(bay)
    bay.editor.stop_play()
    assert "No game is running" in str(bay.finish(pending))


def test_a_cell_that_stays_in_memory_gets_a_late_restore_that_loses_nothing(bay):
    save_an_open_door_and_a_spawned_crate(bay)
    pending = until_the_source_is_off(bay)
    held = bay.editor.actor("Door")
    said = str(bay.finish(pending))
    assert ("keeps 1 of them in memory" in said, "after BeginPlay" in said, pending.ok) == (True, True, True)
    assert (held.get_editor_property("Open"), len(crates(bay)), restores(bay), is_a_source(bay)) == (True, 2, 1, True)


def test_cells_stay_loaded_if_a_public_reference_to_one_of_their_actors_would_be_lost(bay):
    bay.editor.define_class(DOOR, {"Key": None})
    bay.persist(entry(f"{DOOR}:Key", public=True))
    bay.build()
    bay.editor.start_play()
    bay.set("Door", "Key", bay.editor.actor("Crate"))
    bay.world.save("save")
    resumed = bay.resume("save")
    assert (resumed.ok, "would have been lost: Door.Key" in str(resumed)) == (True, True)
    assert bay.get("Door", "Key") == bay.editor.actor("Crate")


def test_an_unchanged_actor_of_a_reloaded_cell_is_still_saved_later(bay):
    bay.build({NEAR: [Placed("Door", DOOR), Placed("Other", DOOR)]})
    bay.save_with(Open=True)
    bay.resume("save")
    bay.set("Other", "Open", True)
    bay.world.save("later")
    assert "Other (BP_Door_C): Open = true" in str(bay.world.show("later"))


def test_a_cell_that_never_loads_again_is_saved_as_the_snapshot_had_it(bay):
    near = [Placed("Door", DOOR), Placed("Other", DOOR), Placed("Crate", CRATE)]
    bay.build(
        {NEAR: near, FAR: [Placed("FarDoor", DOOR, location=FAR_AWAY), Placed("FarCrate", CRATE, location=FAR_AWAY)]}
    )
    bay.save_both_doors_open()
    bay.resume("save")
    assert bay.world.save("later").notes == []
    assert bay.world.diff("save", "later").changes == []


@pytest.mark.parametrize("public", [False, True])
def test_a_class_that_a_value_refers_to_is_loaded_first(bay, public):
    loot = "/Game/Props/BP_Loot.BP_Loot_C"
    bay.editor.define_class(loot, {})
    bay.editor.define_class(DOOR, {"Loot": Typed("class", None, "/Script/Engine.Actor")})
    bay.persist(entry(f"{DOOR}:Loot", public))
    bay.build()
    bay.save_with(Loot=bay.unreal.load_class(None, loot))
    bay.restart()
    assert bay.unreal.find_object(None, loot) is None
    assert bay.resume("save").ok
    assert bay.get("Door", "Loot").get_path_name() == loot

    bay.editor.stop_play()
    bay.editor.delete_class(loot)
    bay.restart()
    played = bay.finish(bay.world.play(BAY, "save", seconds=0))
    assert (played.ok, f"Door.Loot: {loot} is not loaded" in played.to_json()["not_taken"]) == (False, True)


def test_play_fails_after_a_partial_resume_and_names_the_value(bay):
    bay.editor.define_class(DOOR, {"Open": False, "Keys": 0})
    bay.persist(entry(f"{DOOR}:Open"), entry(f"{DOOR}:Keys"))
    bay.build()
    bay.save_with(Open=True, Keys=3)
    assert bay.finish(bay.world.play(BAY, "save", seconds=0)).ok
    bay.persist(entry(f"{DOOR}:Open"))
    bay.restart()
    played = bay.finish(bay.world.play(BAY, "save", seconds=0))
    assert (played.ok, played.to_json()["not_taken"]) == (False, ["Door.Keys: 3 -> 0"])
    assert "only partly resumed" in str(played)


def test_a_loss_in_a_cell_that_is_not_loaded_makes_the_resume_partial(bay):
    bay.save_both_doors_open()
    bay.build(
        {
            NEAR: [Placed("Crate", CRATE)],
            FAR: [Placed("FarDoor", DOOR, location=FAR_AWAY), Placed("FarCrate", CRATE, location=FAR_AWAY)],
        }
    )
    resumed = bay.resume("save")
    assert (resumed.ok, str(resumed).startswith("Only partly resumed")) == (False, True)
    assert "no longer has the actor Door" in str(resumed)


def test_a_spawned_actor_that_does_not_come_back_is_named(bay):
    save_an_open_door_and_a_spawned_crate(bay)
    bay.editor.fail_next_respawn()
    assert bay.resume("save").to_json()["not_taken"] == ["1 spawned actor of BP_Crate_C"]


def test_what_matched_nothing_is_shown_with_its_cells_readable_name(bay):
    bay.save_both_doors_open()
    bay.build({FAR: [Placed("FarGate", DOOR, location=FAR_AWAY), Placed("FarCrate", CRATE, location=FAR_AWAY)]})
    resumed = bay.resume("save")
    (unmatched,) = resumed.to_json()["unmatched"]
    label = unmatched.replace(":", f" (Bay_{FAR}):")
    assert f"was not restored: {label}." in str(resumed)
    bay.world.save("later")
    assert f"did not restore them: {label}." in str(bay.offline.diff("save", "later"))
