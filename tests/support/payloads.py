"""Payload bytes, written from the documented layout and not by the headless engine."""

import struct

from usd_cache_persistence.formats.payload import BAG_GUID


def text(value):
    return struct.pack("<i", len(value) + 1) + value.encode() + b"\0" if value else bytes(4)


def number(value):
    return struct.pack("<i", value)


def tag(name, types, data, flags=0, extra=b""):
    nodes = b"".join(text(kind) + number(index + 1 < len(types)) for index, kind in enumerate(types))
    return text(name) + nodes + number(len(data)) + bytes([flags]) + extra + data


def by_hand(bag_version=3, tail=b""):
    """Written from the documented layout, with what the headless engine never writes."""
    tags = (
        tag("Speed", ["FloatProperty"], struct.pack("<f", 1.5), 0x02, bytes(16))
        + tag("Slots", ["Int64Property"], struct.pack("<q", -7), 0x05, number(2) + b"\2" + bytes(5))
        + tag("Mood", ["EnumProperty", "EMood"], text("EMood::Calm"))
        + tag("Blob", ["StructProperty", "Custom"], bytes(11))
    )
    data = b"\2\0" + tags + text("None")
    names = number(5) + b"".join(map(text, ("Speed", "Slots", "Mood", "Blob", "Plain")))
    private = text("L.A") + text("/Script/G.A") + number(len(data)) + data + names
    meta = number(1) + number(1) + text("k") + text("v") + (text("") if bag_version >= 3 else b"")
    descriptor = text("") + bytes(16) + text("Open") + b"\1\0" + meta + tail
    values = tag("Open", ["BoolProperty"], b"", 0x10) + tag("Unlisted", ["IntProperty"], number(1)) + text("None")
    public = text("L.A") + text("/Script/G.A") + number(1) + number(1) + descriptor + number(len(values)) + values
    level = text("L") + number(1) + private + number(1) + public + number(1) + text("Open")
    return number(1) + BAG_GUID + number(bag_version) + number(1) + number(1) + level
