import pytest

from payloads import by_hand
from usd_cache_persistence.formats.payload import read_payload


@pytest.mark.parametrize(("version", "tail"), [(1, b""), (2, b""), (3, b""), (4, bytes(8)), (5, bytes(13))])
def test_the_reader_follows_the_documented_layout(version, tail):
    payload = read_payload(by_hand(version, tail))
    assert payload.problem is None
    found = {prop.name: prop.value for prop in payload.levels[0].objects["L.A"].properties}
    assert found == {"Speed": 1.5, "Slots[2]": -7, "Mood": "EMood::Calm", "Blob": None, "Plain": None, "Open": True}
