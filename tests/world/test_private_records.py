"""The engine saves a tagged struct in a private record with no members, alone or in any container."""

import pytest

from payloads import field, level, many, number, payload, record, struct_of, text
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.world.private_records import emptied_structs

POSE, NO_MEMBERS = struct_of("Transform"), text("None")


def emptied(kind, data, public=False):
    records = {"A": record("/Script/G.A", field("Pose", kind, data), public=public)}
    sides = ((), records) if public else (records, ())
    return emptied_structs(read_payload(payload(level("/Game/L.L:PersistentLevel", *sides))))


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (POSE, NO_MEMBERS),
        (("ArrayProperty", POSE), many(NO_MEMBERS)),
        (("SetProperty", POSE), many() + many(NO_MEMBERS)),
        (("MapProperty", "IntProperty", POSE), many() + many(number(1) + NO_MEMBERS)),
        (("OptionalProperty", POSE), number(1) + NO_MEMBERS),
    ],
)
def test_a_struct_that_was_saved_empty_is_named_unless_it_is_public(kind, data):
    assert emptied(kind, data) == {"/Script/G.A:Pose": "Transform"}
    assert emptied(kind, data, public=True) == {}


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (("ArrayProperty", POSE), many()),
        (("OptionalProperty", POSE), number(0)),
        (("ArrayProperty", struct_of("Vector")), many(bytes(24))),
    ],
)
def test_an_empty_container_and_a_native_struct_lose_nothing(kind, data):
    assert emptied(kind, data) == {}
