"""Checks of play and the persistence manager. They use the open level and the project's own settings.

An empty payload agrees with any claim about its contents. So a check that finds nothing to look at is skipped, and
says what the project lacks. It differs if the settings say that something must be there.
"""

from dataclasses import replace

import unreal

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.contract.bench import Bench
from usd_cache_persistence.engine.contract.checks import check, expect, only_if
from usd_cache_persistence.engine.game import play_session, resuming, running, settings, streaming
from usd_cache_persistence.engine.game.classes import LiveClasses
from usd_cache_persistence.engine.game.running import Game
from usd_cache_persistence.engine.ticks import Steps
from usd_cache_persistence.formats.payload import Payload, write_payload
from usd_cache_persistence.formats.records import BAG_PROPERTY_FLAGS, Record
from usd_cache_persistence.world import level_names
from usd_cache_persistence.world.cells import hashes, logs
from usd_cache_persistence.world.late_restore import keep_objects_tracked

_NO_API = "the persistence manager has no Python API here"


def _playing() -> Steps[None]:
    """Start play, unless an earlier check has."""
    only_if(not runtime.is_commandlet(), "a commandlet cannot play")
    only_if(running.has_manager_api(), _NO_API)
    if not running.is_playing():
        yield from resuming.start_unattended()


def _expect_whole_payload(game: Game) -> Payload:
    """Check that the game's payload parses, and has each visible level that the settings cover. Return it."""
    game.flush_streaming()
    payload = game.read_state()
    expect(payload.problem is None, f"the payload is {payload.problem}")
    persistent_level, *streamed_levels = [level.get_path_name() for level in game.levels()]
    covered = streamed_levels
    if settings.current().includes_persistent_level:
        covered = [persistent_level, *streamed_levels]
    present = {path.lower() for path in payload.level_paths}
    missing = [path for path in covered if path.lower() not in present]
    expect(not missing, f"the payload lacks {some(missing)}")
    return payload


def _records_with_values(payload: Payload) -> list[Record]:
    return [record for level in payload.levels for record in level.all_records() if record.names]


@check("Play starts on request, and its world has exactly one manager")
def manager_is_found(bench: Bench) -> Steps[None]:
    yield from _playing()
    expect(len(running.managers(Game().world)) == 1, "the world has several managers")


@check("The game world's path holds its PIE instance")
def pie_prefix(bench: Bench) -> Steps[None]:
    yield from _playing()
    game = Game()
    expect(game.instance is not None, f"its path is {game.path}")


@check("During play, the editor's subsystems refuse")
def subsystems_refuse(bench: Bench) -> Steps[None]:
    yield from _playing()
    editor_world = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_editor_world()
    expect(not editor_world, "the editor world came back")


@check("A payload has the layout that the plugin reads")
def payload_layout(bench: Bench) -> Steps[None]:
    yield from _playing()
    payload = _expect_whole_payload(Game())
    has_records = any(level.placed_records() or level.spawned for level in payload.levels)
    only_if(has_records, "no object in the open level has a persistent property")
    for record in _records_with_values(payload):
        expect(record.decode(), f"the tags of {record.class_path} cannot be read")


@check("Property bag versions 4 and 5 add flags and a key type to each descriptor", assumed=True)
def property_bag_layout(bench: Bench) -> Steps[None]:
    yield from _playing()
    payload = _expect_whole_payload(Game())
    records = [record for record in _records_with_values(payload) if record.public]
    only_if(records, "no object in the open level has a public persistent property")
    only_if(payload.bag_version >= BAG_PROPERTY_FLAGS, f"this engine has bag version {payload.bag_version}")
    for record in records:
        # A descriptor of another size would shift the names of those after it, and the tags.
        described = {descriptor.name.lower() for descriptor in record.descriptors or ()}
        is_read = described.issuperset(name.lower() for name in record.names) and record.decode()
        expect(is_read, f"a bag of version {payload.bag_version}, for {record.class_path}, cannot be read")


def _visible_cells() -> set[str]:
    game = Game()
    game.flush_streaming()
    paths = [level.get_path_name() for level in game.levels()]
    return {path.lower() for path in paths if level_names.is_cell(path, game.map)}


@check("Without the player as a source, World Partition's cells unload and are collected, and then load again")
def cells_reload(bench: Bench) -> Steps[None]:
    yield from _playing()
    only_if(_visible_cells(), "the open level has no World Partition cell near the player")
    only_if(streaming.player_is_a_source(), "the player is not a streaming source")
    player = Game().player()
    yield from streaming.load(player)
    cells = _visible_cells()
    with streaming.source_off():
        kept_in_memory = yield from streaming.unload(cells, player)
        stayed = cells & _visible_cells()
    is_loaded = yield from streaming.load(player)
    expect(stayed != cells, "no cell was unloaded. Another streaming source may keep them")
    expect(not kept_in_memory, f"{count(len(kept_in_memory), 'cell')} stayed in memory")
    expect(is_loaded, "streaming never completed")
    missing = cells - _visible_cells()
    expect(not missing, f"streaming was complete without {count(len(missing), 'cell')}")


@check("Play logs the map's cells, and a cell's name is the hash of its readable name")
def cells_are_logged(bench: Bench) -> Steps[None]:
    yield from _playing()
    cells = _visible_cells()
    only_if(cells, "the open level has no World Partition cell near the player")
    map = Game().map
    files = logs.logs_of(runtime.project(), map)
    only_if(files, "the editor is set to write no streaming generation log for play")
    log = files[0].read()
    expect(log.actors.get(map.lower()), f"no actor can be read from {files[0].path.name}")
    logged = {f"{map}/{cell}".lower() for cell in log.cells}
    missing = {level_names.level_package(path, map).lower() for path in cells} - logged
    expect(not missing, f"the log lacks {some(missing)}")
    wrong = [name for cell, name in log.cells.items() if hashes.cell_hash(name) != cell]
    expect(not wrong, f"the names of {some(wrong)} have another hash")


@check("A field path resolves a property by its real name, and not by its name in Python")
def field_paths_are_exact(bench: Bench) -> None:
    only_if(running.has_manager_api(), _NO_API)
    classes = LiveClasses()
    controller = "/Script/Engine.PlayerController"
    expect(classes.has_property(controller, "bEnableStreamingSource"), "the real name was not found")
    expect(not classes.has_property(controller, "EnableStreamingSource"), "the name without its b was found")


@check("The docstring of a Python type has the exact types of its properties")
def docstrings_have_types(bench: Bench) -> None:
    only_if(running.has_manager_api(), _NO_API)
    found = LiveClasses().type_of("/Script/Engine.SceneComponent", "RelativeLocation")
    expect(found and found.path == "/Script/CoreUObject.Vector", f"a component's location is described as {found}")


@check("The player's pawn can be put in a place")
def player_can_be_placed(bench: Bench) -> Steps[None]:
    yield from _playing()
    game = Game()
    before = game.player()
    only_if(before, "the game has no player pawn")
    assert before
    x, y, z = before["location"]
    wanted = [x, y, z + 1000]
    game.place_player({**before, "location": wanted})
    reached = (game.player() or before)["location"]
    expect(abs(reached[2] - wanted[2]) < 1, f"it is at {reached}, not at {wanted}")


@check("The persistence settings can be read from their default object")
def settings_are_readable(bench: Bench) -> None:
    only_if(running.has_manager_api(), _NO_API)
    expect(settings.running(), "their class was not found")


def _privately_tracked(payload: Payload) -> set[str]:
    return {path for level in payload.levels for path, _ in level.private}


@check("A private record that lists a property and has no tag keeps its object tracked")
def empty_records_track(bench: Bench) -> Steps[None]:
    yield from _playing()
    game = Game()
    fresh = _expect_whole_payload(game)
    tracked = _privately_tracked(fresh)
    only_if(tracked, "no object in the open level has a private persistent property")
    # With its spawned actors, the restore would double them.
    placed_only = replace(fresh, levels=[replace(level, spawned=[]) for level in fresh.levels])
    game.initialize(write_payload(keep_objects_tracked(placed_only, fresh, settings.current(), LiveClasses())))
    lost = tracked - _privately_tracked(game.read_state())
    expect(not lost, f"the engine stopped tracking {count(len(lost), 'object')}")


def _recorded_actors(game: Game) -> int:
    """Return how many actors of the visible levels the manager would respawn."""
    visible = game.visible_level_paths()
    return sum(len(level.spawned) for level in game.read_state().levels if level.path.lower() in visible)


def _eject_one_actor(game: Game) -> None:
    """Have the manager record a placed actor as a spawned one, if the settings allow that for any."""
    current = settings.current()
    classes = LiveClasses()
    for actor in game.actors():
        class_path = actor.get_class().get_path_name()
        is_eligible = current.respawns(classes, class_path) and current.remembers_destruction(classes, class_path)
        if is_eligible and game.manager.eject_placed_actor(actor):
            return


@check("The manager takes its own payload back, and respawns every recorded actor again")
def restore_merges(bench: Bench) -> Steps[None]:
    yield from _playing()
    game = Game()
    _expect_whole_payload(game)
    if not _recorded_actors(game):
        # Few games spawn anything in their first moment, and Python cannot spawn an actor during play.
        _eject_one_actor(game)
    recorded = _recorded_actors(game)
    only_if(recorded, "the open level has no actor that respawns, and none that can be ejected")
    # The first restore replaces an ejected actor with a spawned one, so only the second is sure to double them all.
    game.initialize(game.capture())
    after_one = _recorded_actors(game)
    expect(after_one >= recorded, f"{count(recorded, 'spawned actor')} became {after_one}")
    game.initialize(game.capture())
    after_two = _recorded_actors(game)
    expect(after_two == 2 * after_one, f"{count(after_one, 'spawned actor')} became {after_two}")


@check("The end of play is announced while the manager is still alive")
def end_event_has_manager(bench: Bench) -> Steps[None]:
    yield from _playing()
    # An entry for each event that comes.
    had_manager: list[bool] = []
    callbacks = play_session.watch().before_end
    callbacks["selftest"] = lambda: had_manager.append(running.is_ready())
    try:
        yield from resuming.stop_playing()
    finally:
        del callbacks["selftest"]
    expect(len(had_manager) == 1, f"{count(len(had_manager), 'event')} came")
    expect(had_manager[0], "the manager was gone")
