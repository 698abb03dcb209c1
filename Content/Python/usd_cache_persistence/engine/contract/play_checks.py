"""Play and the persistence manager. These use the open level and the project's own settings."""

from dataclasses import replace

import unreal

from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.contract.bench import Bench
from usd_cache_persistence.engine.contract.checks import check, expect, only_if
from usd_cache_persistence.engine.game import play_session, resuming, running, settings
from usd_cache_persistence.engine.game.classes import LiveClasses
from usd_cache_persistence.engine.game.running import Game
from usd_cache_persistence.engine.ticks import Steps
from usd_cache_persistence.formats.document import read_document, write_document
from usd_cache_persistence.formats.payload import Payload, read_payload
from usd_cache_persistence.world import restoring


def _playing() -> Steps[None]:
    only_if(not runtime.is_commandlet(), "a commandlet cannot play")
    only_if(running.has_manager_api(), "the persistence manager has no Python API here")
    if not running.is_playing():
        yield from resuming.start_unattended()


def _payload() -> Payload:
    return read_payload(Game().capture())


@check("Play starts on request, and its world has exactly one manager")
def manager_is_found(bench: Bench) -> Steps[None]:
    yield from _playing()
    expect(len(running.managers(Game().world)) == 1, "it has several")


@check("The game world's path holds its PIE instance")
def pie_prefix(bench: Bench) -> Steps[None]:
    yield from _playing()
    expect(Game().instance is not None, f"its path is {Game().path}")


@check("During play, the editor's subsystems refuse")
def subsystems_refuse(bench: Bench) -> Steps[None]:
    yield from _playing()
    expect(
        not unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_editor_world(), "the editor world came back"
    )


@check("A payload has the layout that the plugin reads")
def payload_layout(bench: Bench) -> Steps[None]:
    yield from _playing()
    problem = _payload().problem
    expect(problem is None, f"it is {problem}")


@check("Property bag versions 4 and 5 add flags and a key type to each descriptor", assumed=True)
def property_bag_layout(bench: Bench) -> Steps[None]:
    yield from _playing()
    payload = _payload()
    only_if(payload.bag_version >= 4, "no object in the open level has a public persistent property")
    public = [p for level in payload.levels for record in level.records() for p in record.properties if p.public]
    expect(not payload.problem and all(p.type for p in public), f"bag version {payload.bag_version} did not read")


@check("The player's pawn can be put in a place")
def player_can_be_placed(bench: Bench) -> Steps[None]:
    yield from _playing()
    player = Game().player()
    only_if(player, "the game has no player pawn")
    assert player
    wanted = [*player["location"][:2], player["location"][2] + 1000]
    Game().place_player({**player, "location": wanted})
    moved = (Game().player() or player)["location"]
    expect(abs(moved[2] - wanted[2]) < 1, f"it is at {moved}, not at {wanted}")


@check("The persistence settings can be read from their default object")
def settings_are_readable(bench: Bench) -> None:
    only_if(running.has_manager_api(), "the persistence manager has no Python API here")
    expect(settings.running(), "their class was not found")


@check("A private record that lists a property and has no tag keeps its object tracked")
def empty_records_track(bench: Bench) -> Steps[None]:
    yield from _playing()
    game = Game()
    game.flush_streaming()
    fresh = read_document(game.capture())
    tracked = {path for level in fresh.levels for path, _ in level.private}
    only_if(tracked, "no object in the open level has a private persistent property")
    levels = [replace(level, spawned=[]) for level in fresh.levels]
    visible = {level.path.lower() for level in levels}
    sent = restoring.completed(replace(fresh, levels=levels), fresh, visible, settings.current(), LiveClasses())
    game.initialize(write_document(sent))
    now = {path for level in read_document(game.capture()).levels for path, _ in level.private}
    expect(tracked <= now, f"{len(tracked - now)} objects are no longer tracked")


@check("The manager takes its own payload back, and respawns every recorded actor again")
def restore_merges(bench: Bench) -> Steps[None]:
    yield from _playing()
    before = sum(len(level.spawned) for level in _payload().levels)
    Game().initialize(Game().capture())
    after = sum(len(level.spawned) for level in _payload().levels)
    expect(after == 2 * before, f"{before} spawned actors became {after}")


@check("The end of play is announced while the manager is still alive")
def end_event_has_manager(bench: Bench) -> Steps[None]:
    yield from _playing()
    alive: list[bool] = []
    play_session.watch().before_end["selftest"] = lambda: alive.append(running.is_ready())
    try:
        yield from resuming.stop_playing()
    finally:
        del play_session.watch().before_end["selftest"]
    expect(alive == [True], "the manager was gone" if alive else "no event came")
