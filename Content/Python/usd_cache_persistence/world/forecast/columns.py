"""Getting one property's values out of many records, without decoding the records.

A level has hundreds of records that list the same properties of the same class. Decoding them all takes several times
as long as parsing the payload. But the tags of one property nearly always start with the same bytes, its name and its
type. So those are counted in the records' bytes, and the values are cut out only if they are needed.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence

from usd_cache_persistence.formats.archive import pack_text
from usd_cache_persistence.formats.records import Record
from usd_cache_persistence.formats.tags import PropertyType, Tag, write_name_and_type

# What follows a tag's name and type.
_SIZE_AND_FLAGS = struct.Struct("<iB")


class Column:
    """Finds the tags that are like a sample: those of the same property, with the same type."""

    def __init__(self, sample: Tag) -> None:
        self.type: PropertyType = sample.type
        self._sample = sample
        self._name = pack_text(sample.name)
        self._start = write_name_and_type(sample)
        self._data_offset = _SIZE_AND_FLAGS.size + len(sample.extras)

    def is_in_all(self, joined: bytes, records: int) -> bool:
        """Whether the joined bytes of so many records have the name once for each, always with the sample's type."""
        return joined.count(self._start) == records == joined.count(self._name)

    def distinct_ends(self, joined: bytes) -> set[bytes]:
        """Return what follows the name and the type in each of its tags."""
        offset = self._data_offset
        size_of = int.from_bytes
        # This runs for every record, so it is kept to one expression.
        return {rest[: offset + size_of(rest[:4], "little")] for rest in joined.split(self._start)[1:]}

    def tag(self, end: bytes) -> Tag:
        """Return the tag that has one of `distinct_ends`."""
        _, flags = _SIZE_AND_FLAGS.unpack_from(end)
        extras = end[_SIZE_AND_FLAGS.size : self._data_offset]
        return Tag(self._sample.name, self.type, flags, extras, end[self._data_offset :])


def tags_by_name(records: Sequence[Record]) -> dict[str, list[Tag | None]] | None:
    """Decode records that list the same names. Return each one's tag for each name, or None if one cannot be read.

    A property that is listed and has no tag gives None.
    """
    found: dict[str, list[Tag | None]] = {name: [] for name in records[0].names}
    for record in dict.fromkeys(records):
        decoded = record.decode()
        if decoded is None:
            return None
        for name, tags in found.items():
            # A C array has a tag for each of its elements.
            own: list[Tag | None] = [field.tag for field in decoded.fields if field.tag.name.lower() == name.lower()]
            tags += own or [None]
    return found
