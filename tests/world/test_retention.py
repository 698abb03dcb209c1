from datetime import datetime
from pathlib import Path

import pytest

from usd_cache_persistence.project.policy import WorldPolicy
from usd_cache_persistence.world.retention import expired
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Snapshot

NOW = datetime(2026, 1, 5).astimezone()


def snapshot(name, origin="autosave", map="/Game/A", sequence=0):
    """The name is the day and the minute."""
    day, minute = int(name[0]), int(name[1])
    created = datetime(2026, 1, day, 12, minute).astimezone().isoformat()
    return Snapshot(Header(name, map, created, "", origin, sequence=sequence), Path())


def gone(snapshots, last, daily, spare=()):
    return " ".join(each.name for each in expired(snapshots, WorldPolicy(None, last, daily), NOW, spare))


@pytest.mark.parametrize(
    ("last", "daily", "names"),
    [(0, 0, "11 12 21 22 31"), (1, 0, "11 12 21 22 31"), (3, 0, "11 12 21"), (1, 2, "11 12 21 31"), (3, 3, "11 21")],
)
def test_the_last_few_and_the_newest_of_each_recent_day_stay(last, daily, names):
    assert gone([snapshot(name) for name in ("11", "12", "21", "22", "31", "32")], last, daily) == names


def test_each_map_and_origin_is_counted_apart_and_names_and_the_one_in_use_stay():
    others = [snapshot("11", "saved"), snapshot("12", "raw"), snapshot("13", "safety"), snapshot("14", map="/Game/B")]
    ours = [snapshot("15"), snapshot("16", map="/GAME/a"), snapshot("17")]
    assert gone([*others, *ours], 1, 1, spare=["15"]) == "16"


def test_after_the_clock_is_set_back_the_order_of_writing_decides_and_the_future_takes_no_day():
    written = [snapshot(name, sequence=number) for number, name in enumerate(("31", "41", "81", "91", "11", "12"))]
    assert gone(written, 1, 0) == "31 41 11"
    assert gone(written, 1, 2) == "31 11"
