"""Payload bytes, written from the documented layout and not by the headless engine."""

import struct

from usd_cache_persistence.formats.payload import BAG_GUID, MANAGER_GUID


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


def tree(kind):
    """A type, from nested tuples of a name and its parameters."""
    name, *parts = [kind] if isinstance(kind, str) else kind
    return text(name) + number(len(parts)) + b"".join(map(tree, parts))


def field(name, kind, data, flags=0):
    return text(name) + tree(kind) + number(len(data)) + bytes([flags]) + data


def many(*items):
    return number(len(items)) + b"".join(items)


def struct_of(name):
    return ("StructProperty", (name, "/Script/CoreUObject"))


def record(class_path, *tags, names=None, public=False):
    data = b"\0" * (not public) + b"".join(tags) + text("None")
    names = [tag[4 : 3 + tag[0]].decode() for tag in tags] if names is None else names
    bag = number(1) + many(*(text("") + bytes(16) + text(name) + b"\1\0" + number(0) + bytes(13) for name in names))
    return text(class_path) + (bag if public else b"") + number(len(data)) + data + many(*map(text, names))


def payload(*levels):
    return many(MANAGER_GUID + number(1), BAG_GUID + number(5)) + number(1) + many(*levels) + many()


def level(path, private=(), public=(), removed=(), spawned=()):
    """Records are by actor name."""
    records = (
        many(*(text(f"{path}.{name}") + each for name, each in dict(side).items())) for side in (private, public)
    )
    actors = (text(name) + bytes(80) + own + text("") + number(0) + many() + many() for name, own in spawned)
    return text(path) + b"".join(records) + many(*map(text, removed)) + many(*actors)


def save_game(payloads, notes=False):
    """As Epic's sample writes it: a map from each map's name to a struct that holds its payload."""
    versions = number(3) + many(MANAGER_GUID + number(1))
    header = (
        b"GVAS" + number(3) + number(522) + number(1018) + bytes(10) + text("UE5") + versions + text("/Script/G.Save")
    )
    title = struct.pack("<Ib", 0, 0) + text("ns") + text("key") + text("Slot") + text("a note") * notes
    bytes_type, state = ("ArrayProperty", "ByteProperty"), struct_of("MapState")
    rows = (
        text(name)
        + field("Title", "TextProperty", title)
        + field("Data", bytes_type, number(len(data)) + data)
        + text("None")
        for name, data in payloads.items()
    )
    maps = field("Maps", ("MapProperty", "NameProperty", state), number(0) + many(*rows))
    rest = field("Thumbnail", bytes_type, number(9) + bytes(9)) + field("Odd", "OddProperty", b"?")
    return header + b"\0" + field("Gold", "IntProperty", number(7)) + maps + rest + text("None") + number(0)


def doubles(*numbers):
    return struct.pack(f"<{len(numbers)}d", *numbers)


def epic_save_game(payloads, coins=0, travel=b""):
    """With the fields of Epic's persistence sample, and one of a game's own. `travel` are the tags of TravelData."""
    header = save_game({}).partition(text("/Script/G.Save"))[0] + text("/Script/PersistenceUtils.PersistenceSaveGame")
    rows = (
        text(name)
        + field("StreamingLevelData", ("ArrayProperty", "ByteProperty"), number(len(data)) + data)
        + text("None")
        for name, data in payloads.items()
    )
    fields = [
        field("Coins", "IntProperty", number(coins)),
        field("TravelData", struct_of("PersistenceTravelData"), travel + text("None")),
        field("SavedStatePerMap", ("MapProperty", "NameProperty", struct_of("MapState")), number(0) + many(*rows)),
    ]
    return header + b"\0" + b"".join(fields) + text("None") + number(0)


def travel_data(map, location, quaternion, control_rotation=None, has_transform=True):
    native, is_true = 0x08, 0x10
    transform = field("Rotation", struct_of("Quat"), doubles(*quaternion), native)
    transform += field("Translation", struct_of("Vector"), doubles(*location), native)
    tags = field("Map", struct_of("SoftObjectPath"), text(map) + text("None") + number(0), native)
    tags += field("bHasPawnTransform", "BoolProperty", b"", is_true if has_transform else 0)
    tags += field("PawnTransform", struct_of("Transform"), transform + text("None"))
    if control_rotation:
        tags += field("bHasControlRotation", "BoolProperty", b"", is_true)
        tags += field("ControlRotation", struct_of("Rotator"), doubles(*control_rotation), native)
    return tags
