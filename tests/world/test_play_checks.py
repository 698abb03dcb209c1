"""The self-test's checks of a payload never hold on one that shows nothing."""

import pytest

from fake_unreal import Placed
from harbour import MAP, SETTINGS, WINCH
from payloads import field, level, payload, record
from studio import latest

pytestmark = latest
PAYLOAD_CHECKS = ["payload_layout", "property_bag_layout", "empty_records_track", "restore_merges"]


def outcome(harbour, name):
    from usd_cache_persistence.engine.contract import play_checks
    from usd_cache_persistence.engine.contract.checks import DiffersError, SkipError

    harbour.editor.start_play()
    try:
        list(getattr(play_checks, name)(bench=None))
    except SkipError:
        return "skipped"
    except DiffersError as error:
        return f"differs: {error}"
    return "held"


def break_manager(mocker, harbour, method, result):
    mocker.patch.object(harbour.unreal.LevelStreamingPersistenceManager, method, return_value=result)


@pytest.mark.parametrize("name", PAYLOAD_CHECKS)
def test_a_check_holds_in_a_game_that_spawns_nothing_by_itself(harbour, name):
    assert outcome(harbour, name) == "held"


@pytest.mark.parametrize("name", PAYLOAD_CHECKS)
def test_a_check_differs_if_the_engine_gives_an_empty_payload(harbour, mocker, name):
    break_manager(mocker, harbour, "serialize_to", payload())
    assert outcome(harbour, name).startswith("differs: the payload lacks /Game/Maps/")


@pytest.mark.parametrize("name", PAYLOAD_CHECKS)
def test_a_check_is_skipped_if_the_project_persists_nothing(harbour, name):
    harbour.settings(without=SETTINGS)
    harbour.restart()
    assert outcome(harbour, name) == "skipped"


def test_a_restore_that_does_nothing_differs_in_a_game_that_spawns_nothing_by_itself(harbour, mocker):
    break_manager(mocker, harbour, "initialize_from", True)
    assert outcome(harbour, "restore_merges") == "differs: 1 spawned actor became 1"


@pytest.mark.parametrize(("name", "public"), [("payload_layout", False), ("property_bag_layout", True)])
def test_tags_in_another_layout_differ(harbour, mocker, name, public):
    harbour.editor.create_map(MAP, [Placed("Winch", WINCH)])
    harbour.restart()
    records = {"Winch": record(WINCH, field("RopeLength", "DoubleProperty", bytes(8))[:-3], public=public)}
    sides = ((), records) if public else (records, ())
    data = payload(level("/Game/Maps/UEDPIE_0_Harbour.Harbour:PersistentLevel", *sides))
    break_manager(mocker, harbour, "serialize_to", data)
    assert outcome(harbour, name).endswith("cannot be read")
