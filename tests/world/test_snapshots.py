import hashlib
import json
import os
import random
import time
import tracemalloc
from datetime import datetime, timedelta, timezone

import pytest

import usd_cache_persistence as ucp
from harbour import BARREL, DOCKS, GATE, MAP
from payloads import by_hand, number, text
from studio import latest, run_json
from usd_cache_persistence.formats import payload_files
from usd_cache_persistence.formats.payload import BAG_GUID, MANAGER_GUID, read_payload
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.diff import diff
from usd_cache_persistence.world.snapshot_file import Header


@pytest.fixture
def snapshots(project):
    return ucp.open_snapshots(project.root)


def store(snapshots, name, payload=b"payload", **fields):
    header = Header(name, fields.pop("map", MAP), fields.pop("created", "2026-01-01T12:00:00+00:00"), **fields)
    return snapshots.store.save(header, payload)


@latest
def test_show_and_diff_need_no_engine_and_reach_the_property(harbour):
    unreal = harbour.unreal
    kinds = {"IsRaised": False, "Count": 0, "Key": unreal.Name("a"), "At": unreal.Vector(), "Steps": [1]}
    harbour.editor.define_class(GATE, kinds)
    harbour.settings(*(f'+Properties=(Path="{GATE}:{name}",bIsPublic=True)' for name in list(kinds)[1:]))
    harbour.restart()
    harbour.play_a_little()
    harbour.world.save("one")
    for name, value in {"Count": -3, "Key": "Blue", "At": unreal.Vector(1.0, 2.5, 3.0), "Steps": [2]}.items():
        harbour.set("Gate", name, value)
    harbour.editor.actors(DOCKS)[-1].set_editor_property("Fill", 4)
    harbour.editor.actor("Barrel2").destroy_actor()
    harbour.editor.spawn(BARREL, DOCKS, (900, 0, 0))
    harbour.world.save("two")

    docks = next(
        level for level in run_json("world", "show", "two", cwd=harbour.root)["levels"] if "Docks" in level["path"]
    )
    assert docks["removed_actors"] == ["Barrel1", "Barrel2"]
    assert [actor["class"] for actor in docks["spawned_actors"]] == [BARREL] * 2
    assert [each["properties"] for each in docks["objects"] if each["path"].endswith("Winch")] == [["RopeLength"]]
    lines = [line.strip() for line in str(ucp.open_snapshots(harbour.root).diff("one", "two")).splitlines()]
    assert {
        "Gate.Count: 0 -> -3",
        'Gate.Key: "a" -> "Blue"',
        "Gate.At: (0, 0, 0) -> (1, 2.5, 3)",
        "removed Barrel2",
        "BP_Barrel_C at (10, 20, 30).Fill: not saved (its starting value applies) -> 4",
        "spawned BP_Barrel_C at (900, 0, 0)",
        '7 changes from "one" to "two".',
    } < set(lines)
    assert "Gate.Steps[0]: 1 -> 2" in lines


@latest
@pytest.mark.parametrize("kind", ["raw", "engine", "sav"])
def test_exported_bytes_equal_the_imported_ones(harbour, kind):
    payload = harbour.world.store.load(harbour.saved().name)[1]
    engine = number(len(payload)) + payload
    header = b"GVAS" + bytes(9) + number(2) + BAG_GUID + number(5) + MANAGER_GUID + number(1) + text("/Script/G.Save")
    data = {"raw": payload, "engine": engine, "sav": header + text("State") + engine + text("None")}[kind]
    assert harbour.world.import_file(harbour.write("in.dat", data), MAP, "in").snapshot.header.origin == kind
    for format, expected in {"raw": payload, "engine": engine}.items():
        run_json("world", "export", "in", f"out.{format}", "--format", format, cwd=harbour.root)
        assert (harbour.root / f"out.{format}").read_bytes() == expected
    with pytest.raises(ucp.RefusedError, match="exists"):
        harbour.world.export("in", harbour.root / "out.raw", "engine")
    assert harbour.resume("in").ok


def test_a_payload_that_cannot_be_followed_is_kept_and_shown_as_unreadable(snapshots, project):
    data = by_hand()[:60]
    assert "unreadable at offset" in str(snapshots.import_file(project.write("cut.raw", data), MAP, "cut"))
    assert 0 < snapshots.show("cut").to_json()["unreadable"]["offset"] <= 60
    snapshots.export("cut", project.root / "out")
    assert (project.root / "out").read_bytes() == data
    for name, content, message in (("odd.sav", b"GVAS" + bytes(99), "damaged"), ("none.bin", b"", "empty")):
        with pytest.raises(ucp.UsageError, match=message):
            snapshots.import_file(project.write(name, content), MAP, "x")


def test_every_truncation_and_every_flipped_byte_is_detected(snapshots):
    file = store(snapshots, "victim", by_hand()).file
    store(snapshots, "other", by_hand())
    whole = file.read_bytes()
    flipped = (
        whole[:i] + bytes([whole[i] ^ bit]) + whole[i + 1 :] for i in range(len(whole)) for bit in (1, 0x80, 0xFF)
    )
    for damaged in (*flipped, whole + b"\0", *(whole[:length] for length in range(len(whole))), b""):
        file.write_bytes(damaged)
        with pytest.raises(ucp.DamagedError):
            snapshot_file.read(file)
    listed = snapshots.list()
    assert ([snapshot.name for snapshot in listed], list(listed.unreadable)) == (["other"], [file])
    assert not snapshots.verify().ok
    snapshots.plan_forget("victim").apply()
    assert snapshots.verify().ok


@pytest.mark.parametrize("size", [0, 1, 2**20 - 1, 2**20, 2**20 + 1, 3 * 2**20])
@pytest.mark.parametrize("make", [bytes, random.Random(1).randbytes])
def test_the_payload_comes_back_byte_for_byte(snapshots, size, make):
    payload = make(size)
    assert snapshot_file.read(store(snapshots, "x", payload).file)[1] == payload


def test_false_sizes_are_refused_without_allocating(snapshots, monkeypatch):
    bomb, small = store(snapshots, "bomb", bytes(50_000_000)).file, store(snapshots, "small", bytes(10)).file
    bomb.write_bytes(split(small)[0] + split(bomb)[1])
    tracemalloc.start()
    with pytest.raises(ucp.DamagedError, match="larger than its header says"):
        snapshot_file.read(bomb)
    assert "a count of 2147483647" in str(read_payload(number(0) + number(1) + number(2**31 - 1)).problem)
    assert tracemalloc.get_traced_memory()[1] < 2_000_000
    tracemalloc.stop()
    monkeypatch.setattr(snapshot_file, "MAX_PAYLOAD", 5)
    with pytest.raises(ucp.UsageError, match="limit for a payload"):
        store(snapshots, "large")


def split(file):
    data = file.read_bytes()
    end = 16 + int.from_bytes(data[12:16], "little") + 32
    return data[:end], data[end:]


def test_no_name_escapes_the_folder_or_collides(snapshots):
    names = [
        "../x",
        "..",
        "CON",
        "con.txt",
        "a:b",
        "a/b",
        "a_b",
        "Boss",
        "boss",
        "C:\\x",
        "<b>",
        "ボス",
        "-rf",
        "x" * 120,
    ]
    files = [store(snapshots, name, name.encode()).file for name in names]
    assert {file.parent for file in files} == {snapshots.store.folder}
    assert len({file.name.lower() for file in files}) == len(names)
    assert [snapshots.store.load(name)[1].decode() for name in names] == names
    assert snapshots.store.load(" A:B ")[0].name == "a:b"
    for name in ("", "a\nb", "x" * 121):
        with pytest.raises(ucp.UsageError, match="cannot name a snapshot"):
            snapshots.show(name)


def test_a_failed_write_leaves_the_earlier_snapshot_whole(snapshots, project, mocker):
    store(snapshots, "x", b"first")
    mocker.patch(
        "os.fsync", side_effect=[None] * (1 if os.name == "nt" else 2) + [OSError(28, "No space left on device")]
    )
    with pytest.raises(ucp.UcpError, match="No space left"):
        snapshots.import_file(project.write("new.raw", b"second"), MAP, "x", overwrite=True)
    assert snapshots.store.load("x")[1] == b"first"
    assert len(list(snapshots.store.folder.iterdir())) == 1


def test_forget_follows_the_retention_per_map_and_spares_names(snapshots, project):
    project.policy("[World]", "KeepLast=2", "KeepDaily=3")
    start = datetime(2026, 1, 1, 12).astimezone(timezone.utc)
    store(snapshots, "named", created=start.isoformat())
    store(snapshots, "elsewhere", map=DOCKS, created=start.isoformat(), origin="autosave")
    for day, minute in ((day, minute) for day in range(4) for minute in range(3)):
        store(
            snapshots,
            f"{day}.{minute}",
            created=(start + timedelta(day, minutes=minute)).isoformat(),
            origin="autosave",
        )
    plan = snapshots.plan_forget()
    assert len(snapshots.list()) == 14
    plan.apply()
    assert {snapshot.name for snapshot in snapshots.list()} == {"named", "elsewhere", "1.2", "2.2", "3.1", "3.2"}
    assert len(list(snapshots.store.forgotten.iterdir())) == 8


def test_forget_leaves_a_snapshot_that_was_saved_again_since_the_plan(snapshots, project):
    store(snapshots, "x")
    plan = snapshots.plan_forget("x")
    snapshots.import_file(project.write("new.raw", b"second"), MAP, "x", overwrite=True)
    assert (plan.apply().remove, len(snapshots.list())) == ([], 1)


@latest
@pytest.mark.slow
def test_fuzzed_payloads_and_containers_give_only_our_own_errors(harbour):
    seeds, dice = [harbour.world.store.load(harbour.saved().name)[1], by_hand()], random.Random(7)
    original, unreadable = read_payload(seeds[0]), 0
    for round in range(3000):
        data = bytearray(dice.choice(seeds))
        for _ in range(dice.randint(1, 4)):
            at = dice.randrange(len(data))
            data[at : at + dice.choice([0, 1, 4, 4])] = dice.choice(
                [dice.randbytes(1), number(-1), number(2**31 - 1), number(-(2**31)), b""]
            )
        payload = read_payload(bytes(data))
        unreadable += payload.problem is not None
        diff(original, payload)
        assert all(found.data in data for found in payload_files.payloads_in(bytes(data), "x.bin").payloads)
        if round % 30 == 0:
            harbour.world.import_file(harbour.write("f.raw", bytes(data)), MAP, "f", overwrite=True)
            shown = harbour.world.show("f")
            assert str(shown)
            json.dumps(shown.to_json(), allow_nan=False)
    assert 1000 < unreadable < 3000


WRONG = [
    *((name, value) for name in ("name", "map", "created", "engine", "origin", "session") for value in (5, None, [])),
    *(("created", value) for value in ("yesterday", "0001-01-01T00:00:00+23:00")),
    *(("instance", value) for value in ("0", 0.5, True)),
    *(("bytes", value) for value in ("7", 7.0, None, -1, 10**9 + 1)),
    *(("player", value) for value in (5, "here", [], {}, {"location": [0, 0, 0]})),
    *(("player", dict.fromkeys(("location", "rotation", "view"), value)) for value in (1, [1], "abc", [1, 2, None])),
    ("sha256", 5),
]


@pytest.mark.parametrize(("field", "value"), WRONG)
def test_a_header_with_a_true_checksum_over_a_wrong_value_is_named_as_damaged(snapshots, field, value):
    snapshot = store(snapshots, "x")
    body = split(snapshot.file)[1]

    def write(**changes):
        content = json.dumps({**vars(snapshot.header), **changes}).encode()
        start = snapshot_file.MAGIC + number(1) + number(len(content)) + content
        snapshot.file.write_bytes(start + hashlib.sha256(start).digest() + body)

    write()
    assert snapshots.show("x").snapshot == snapshot
    write(**{field: value})
    with pytest.raises(ucp.DamagedError, match="its header is not valid"):
        snapshots.show("x")
    assert list(snapshots.list().unreadable) == [snapshot.file]


def test_the_trash_is_emptied_by_the_time_spent_in_it(snapshots, project):
    def age(files, days):
        for file in files:
            os.utime(file, (time.time() - days * 86400,) * 2)

    def in_the_trash():
        return sorted(snapshot_file.read_header(file).name for file in snapshots.store.forgotten.iterdir())

    project.policy("TrashMaxAge=3d")
    age([store(snapshots, name).file for name in ("old", "recent", "replaced")], 400)
    snapshots.plan_forget("old").apply()
    age(snapshots.store.forgotten.iterdir(), 2.9)
    snapshots.import_file(project.write("new.raw", b"second"), MAP, "replaced", overwrite=True)
    snapshots.plan_forget("recent").apply()
    snapshots.plan_forget().apply()
    assert in_the_trash() == ["old", "recent", "replaced"]
    age(snapshots.store.forgotten.glob("old-*"), 3.1)
    snapshots.plan_forget()
    assert len(in_the_trash()) == 3
    snapshots.plan_forget().apply()
    assert in_the_trash() == ["recent", "replaced"]


@pytest.mark.parametrize("way", ["forgotten", "overwritten"])
@pytest.mark.parametrize("witness", ["snapshot", "project"])
def test_time_in_the_trash_under_a_clock_that_was_behind_counts_from_when_it_is_right(
    snapshots, project, mocker, way, witness
):
    def trash_on_day(day):
        mocker.patch("usd_cache_persistence.base.clock.now", return_value=start + timedelta(days=day))
        snapshots.forget(apply=True)
        return [snapshot_file.read_header(file).name for file in snapshots.store.forgotten.iterdir()]

    # The machine's clock stands for the wrong one. By the right one, a file was last written on day 1,000.
    start = datetime.now(timezone.utc)
    project.policy("TrashMaxAge=3d")
    files = {"snapshot": store(snapshots, "x").file, "project": snapshots.project.file}
    os.utime(files[witness], ((start + timedelta(days=1000)).timestamp(),) * 2)
    if way == "forgotten":
        snapshots.forget("x", apply=True)
    else:
        snapshots.import_file(project.write("new.raw", b"second"), MAP, "x", overwrite=True)
    assert [trash_on_day(day) for day in (1, 1400, 1402, 1404)] == [["x"], ["x"], ["x"], []]


def test_a_file_that_is_dated_far_ahead_does_not_keep_the_trash_for_ever(snapshots, project, mocker):
    start = datetime.now(timezone.utc)
    project.policy("TrashMaxAge=3d")
    os.utime(store(snapshots, "x").file, ((start + timedelta(days=1000)).timestamp(),) * 2)
    snapshots.forget("x", apply=True)
    mocker.patch("usd_cache_persistence.base.clock.now", return_value=start + timedelta(days=4))
    snapshots.forget(apply=True)
    assert list(snapshots.store.forgotten.iterdir()) == []
