"""Every value is read, and whatever parses is written back as it was."""

import json
import random
import struct

import pytest

import usd_cache_persistence as ucp
from payloads import by_hand, field, level, many, number, payload, record, save_game, struct_of, text
from usd_cache_persistence.formats import payload_files
from usd_cache_persistence.formats.payload import read_payload, write_payload
from usd_cache_persistence.formats.payload_json import from_json, to_json
from usd_cache_persistence.formats.properties import format_property
from usd_cache_persistence.world.diff import describe, diff
from usd_cache_persistence.world.rewriting import rewrite

MAP, NONE = "/Game/Maps/Bay", text("None")
HOME, CELL = "/Game/Maps/UEDPIE_0_Bay.Bay:PersistentLevel", "/Memory/UEDPIE_0_Bay_X7.Bay:PersistentLevel"
INTS, MEMBER = ("ArrayProperty", "IntProperty"), f"Count_2_{'A' * 32}"


def soft(path, ended=False):
    top, _, sub = path.partition(":")
    return b"".join(map(text, top.split("."))) + (text(sub) if ended else number(len(sub)) + sub.encode())


VALUES = {
    "[1, 2]": (INTS, many(number(1), number(2)), 0),
    '{"a"}': (("SetProperty", "NameProperty"), many() + many(text("a")), 0),
    "(added={1: true}, removed={2})": (
        ("MapProperty", "IntProperty", "BoolProperty"),
        many(number(2)) + many(number(1) + b"\1"),
        0,
    ),
    '"EMood::Calm|EMood::Shy"': (
        ("EnumProperty", ("EMood", "/Script/G"), "ByteProperty"),
        text("EMood::Calm|EMood::Shy"),
        0,
    ),
    '"Hello"': ("TextProperty", struct.pack("<Ib", 0, 0) + text("ns") + text("key") + text("Hello"), 0),
    '"Signs:Open"': ("TextProperty", struct.pack("<Ib", 0, 11) + text("Signs") + text("Open"), 0),
    "unset": (("OptionalProperty", "IntProperty"), number(0), 0),
    "1.5": (("OptionalProperty", "FloatProperty"), number(1) + struct.pack("<f", 1.5), 0),
    '"00000001000000020000000300000004"': (struct_of("Guid"), struct.pack("<4I", 1, 2, 3, 4), 8),
    '"Door.Open"': (struct_of("GameplayTag"), field("TagName", "NameProperty", text("Door.Open")) + NONE, 0),
    '{"A.B", "C"}': (struct_of("GameplayTagContainer"), many(text("A.B"), text("C")), 8),
    "(3, 2, 1, 4)": (struct_of("Color"), bytes([1, 2, 3, 4]), 8),
    "[(Count=5)]": (("ArrayProperty", struct_of("S_Cargo")), many(field(MEMBER, "IntProperty", number(5)) + NONE), 0),
    f'"{CELL}.A"': ("ObjectProperty", text(f"{CELL}.A"), 0),
    f'"{HOME}.B"': ("SoftObjectProperty", soft(f"{HOME}.B"), 0),
    f'["{HOME}.C"]': (("ArrayProperty", struct_of("SoftObjectPath")), many(soft(f"{HOME}.C", ended=True)), 0),
    "<5 bytes": ("IntProperty", bytes(5), 0),
    "<13 bytes": (INTS, many(number(1), number(2)) + b"?", 0),
    "<9 bytes": ("TextProperty", struct.pack("<Ibi", 0, 3, 0), 0),
    "<4 bytes": (struct_of("Unheard"), b"/Gam", 8),
}


def holding(*tags):
    return payload(level(HOME, {"A": record("/Script/G.A", *tags)}))


@pytest.mark.parametrize("shown", VALUES)
def test_each_type_is_decoded_or_shown_as_a_size(shown):
    (prop,) = read_payload(holding(field("V", *VALUES[shown]))).levels[0].objects[f"{HOME}.A"].properties
    assert format_property(prop) == shown or (shown[0] == "<" and format_property(prop).startswith(shown))


def test_diff_reaches_the_member_and_the_element():
    def cargo(count, *steps):
        members = field(MEMBER, "IntProperty", number(count)) + field("Steps", INTS, many(*map(number, steps))) + NONE
        return read_payload(holding(field("Cargo", struct_of("S_Cargo"), members)))

    changes = map(describe, diff(cargo(1, 5, 6), cargo(2, 5, 7, 8)))
    assert list(changes) == ["A.Cargo.Count: 1 -> 2", "A.Cargo.Steps[1]: 6 -> 7", "A.Cargo.Steps[2]: absent -> 8"]


def random_payload(dice):
    odd = [number(1) + b"\0", number(-2) + "a\0".encode("utf-16-le"), number(2) + b"\xe9\0", number(-2) + b"\0\xd8\0\0"]
    numbers = [
        ("DoubleProperty", dice.randbytes(8), 0),
        ("FloatProperty", b"\1\0\x80\x7f", 0),
        ("BoolProperty", b"", 16),
    ]
    choices = [*VALUES.values(), *numbers, *(("StrProperty", each, 0) for each in odd), ("New", dice.randbytes(3), 0)]

    def tags(depth=0):
        own = [field(f"P{n}", *dice.choice(choices)) for n in range(dice.randrange(4))]
        return own + [
            field("S", struct_of("S"), b"".join(tags(depth + 1)) + NONE) for _ in range(dice.randrange(2 - depth // 2))
        ]

    def records(public):
        return {f"A{n}": record("/Game/BP.BP_C", *tags(), public=public) for n in range(dice.randrange(3))}

    paths = dice.sample([HOME, CELL, "/Game/Maps/Bay/UEDPIE_0_Sub.Sub:PersistentLevel"], dice.randrange(1, 4))
    spawned = [("/Game/BP.BP_C", each) for each in records(False).values()]
    return payload(*(level(path, records(False), records(True), ["Gone"], spawned) for path in paths))


def through_json(parsed):
    return write_payload(from_json(json.loads(json.dumps(to_json(parsed), allow_nan=False))))


@pytest.mark.parametrize("seed", range(40))
def test_bytes_json_and_a_retarget_there_and_back_each_round_trip(seed):
    data = random_payload(random.Random(seed))
    parsed = read_payload(data)
    assert (parsed.problem, write_payload(parsed), through_json(parsed)) == (None, data, data)
    for way in ("cooked", "game", 3):
        there = write_payload(rewrite(parsed, MAP, way).payload)
        assert b"UEDPIE_0" not in there
        assert write_payload(rewrite(read_payload(there), MAP, 0).payload) == data


@pytest.mark.slow
def test_mutated_bytes_give_no_traceback_and_what_parses_is_written_back():
    dice, readable = random.Random(1), 0
    for number_ in range(1500):
        data = bytearray(by_hand() if number_ % 9 == 0 else random_payload(random.Random(number_ % 50)))
        for _ in range(dice.randrange(1, 4)):
            data[dice.randrange(len(data))] = dice.choice((0, 1, 255, 47, dice.randrange(256)))
        parsed = read_payload(bytes(data))
        [format_property(prop) for each in parsed.levels for state in each.records() for prop in state.properties]
        if not parsed.problem:
            readable += 1
            assert write_payload(parsed) == through_json(parsed) == data
            write_payload(rewrite(parsed, MAP, "cooked").payload)
    assert readable > 500


def test_values_nested_past_the_limit_are_a_size():
    data = NONE
    for _ in range(2000):
        data = field("S", struct_of("S"), data) + NONE
    (prop,) = read_payload(holding(data[: -len(NONE)])).levels[0].objects[f"{HOME}.A"].properties
    assert "bytes" in format_property(prop)


@pytest.mark.parametrize("notes", [False, True])
def test_a_save_game_is_read_by_its_tags_and_one_payload_replaced(notes):
    payloads = {f"/Game/M{n}": payload(level(f"/Game/Sub{n}.Sub{n}:PersistentLevel")) for n in range(100)}
    kind, found, read = payload_files.payloads_in(save_game(payloads, notes), "x")
    assert (kind, [each.data for each in found], found[70].place) == (
        "sav",
        [*payloads.values()],
        "Maps[/Game/M70].Data",
    )
    assert read.with_bytes({found[70].route: b"new"}) == save_game({**payloads, "/Game/M70": b"new"}, notes)


@pytest.mark.parametrize("start", [b"PK\3\4", b"\x1f\x8b\x08", b"\x78\x9c", b"\xc1\x83\x2a\x9e"])
def test_a_compressed_file_is_refused_as_such(start):
    with pytest.raises(ucp.UsageError, match="compressed or zipped"):
        payload_files.payloads_in(start + bytes(50), "x.dat")
