"""A record: the private or the public values of one object in a payload.

The settings make each persistent property one or the other. Private values are saved as the object's own tags, and
only if they have changed. Public values are always saved, in a property bag that describes each of them.
"""

from __future__ import annotations

from typing import NamedTuple

from usd_cache_persistence.formats.archive import (
    GUID_SIZE,
    Cursor,
    UnreadableError,
    pack_array,
    pack_bytes,
    pack_int32,
    pack_text,
)
from usd_cache_persistence.formats.tags import skip_object_control
from usd_cache_persistence.formats.values import Field, read_fields

# The property bag's custom version, and the first of its values that has each field of a descriptor.
# Versions 4 and 5 are assumed, from third-party readers. The self-test probes them.
BAG_NESTED_CONTAINERS = 2
BAG_META_CLASS = 3
BAG_PROPERTY_FLAGS = 4
BAG_KEY_TYPE = 5
NEWEST_BAG = 5


class Descriptor(NamedTuple):
    """What a property bag says about one of its properties."""

    type_object: str
    guid: bytes
    name: str
    # Its type, containers and metadata, which we only carry.
    rest: bytes


class DecodedRecord(NamedTuple):
    # What comes before the tags of a private record. A public record has nothing there.
    control: bytes
    fields: list[Field]


class Record(NamedTuple):
    """Its values stay bytes until `decode` is called, so checking and rewriting a payload need not decode most."""

    class_path: str
    public: bool
    # Its tags.
    data: bytes = b""
    # The properties that it restores. A tag that is not listed here does not count.
    names: tuple[str, ...] = ()
    # None for a private record, and for a public one that has no bag.
    descriptors: tuple[Descriptor, ...] | None = None

    def decode(self) -> DecodedRecord | None:
        """Decode its tags. Return None if it has no data, or if they are in another layout, such as that of 5.3."""
        cursor = Cursor(self.data)
        try:
            if not self.public:
                skip_object_control(cursor)
            control = cursor.since(0)
            fields = read_fields(cursor)
        except UnreadableError:
            return None
        return None if cursor.remaining else DecodedRecord(control, fields)

    def fields(self) -> list[Field]:
        """Return its decoded tags, or none if they cannot be read."""
        decoded = self.decode()
        return decoded.fields if decoded else []


def read_private_record(cursor: Cursor) -> Record:
    class_path = cursor.exact_text()
    data = cursor.take(cursor.integer())
    return Record(class_path, False, data, _read_names(cursor))


def read_public_record(cursor: Cursor, bag_version: int) -> Record:
    class_path = cursor.exact_text()
    has_bag = cursor.boolean()
    if not has_bag:
        return Record(class_path, True, b"", _read_names(cursor))
    if not 0 < bag_version <= NEWEST_BAG:
        raise UnreadableError(cursor.offset, f"property bag version {bag_version} is not known")
    descriptors = tuple([_read_descriptor(cursor, bag_version) for _ in cursor.items(30)])
    data = cursor.take(cursor.integer())
    return Record(class_path, True, data, _read_names(cursor), descriptors)


def _read_names(cursor: Cursor) -> tuple[str, ...]:
    return tuple([cursor.exact_text() for _ in cursor.items()])


def _read_descriptor(cursor: Cursor, bag_version: int) -> Descriptor:
    type_object = cursor.exact_text()
    guid = cursor.take(GUID_SIZE)
    name = cursor.exact_text()
    rest_start = cursor.offset
    cursor.skip(1)  # The value's type.
    # At first this byte was the kind of container. Now it counts the containers, which take a byte each.
    containers = cursor.byte()
    if bag_version >= BAG_NESTED_CONTAINERS:
        cursor.skip(containers)
    has_metadata = cursor.boolean()
    if has_metadata:
        for _ in cursor.items(8):
            cursor.text()  # A key.
            cursor.text()  # Its value.
        if bag_version >= BAG_META_CLASS:
            cursor.text()
    if bag_version >= BAG_PROPERTY_FLAGS:
        cursor.skip(8)
    if bag_version >= BAG_KEY_TYPE:
        cursor.skip(1)
        cursor.text()  # The key's type object.
    return Descriptor(type_object, guid, name, cursor.since(rest_start))


def write_record(record: Record) -> bytes:
    if not record.public:
        values = pack_bytes(record.data)
    elif record.descriptors is None:
        values = pack_int32(False)
    else:
        descriptors = pack_array([_write_descriptor(descriptor) for descriptor in record.descriptors])
        values = pack_int32(True) + descriptors + pack_bytes(record.data)
    return pack_text(record.class_path) + values + pack_array([pack_text(name) for name in record.names])


def _write_descriptor(descriptor: Descriptor) -> bytes:
    return pack_text(descriptor.type_object) + descriptor.guid + pack_text(descriptor.name) + descriptor.rest
