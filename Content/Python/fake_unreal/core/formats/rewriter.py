"""Saving a real package: the bytes that were loaded, with only what changed written anew.

The engine would serialize every object again. The headless engine understands few of them, so it keeps their bytes.
A package keeps its version, and its exports keep their order.
"""

from __future__ import annotations

import bisect
import hashlib
import itertools
from dataclasses import dataclass

from fake_unreal.core.formats import properties, reference_search, versions
from fake_unreal.core.formats.binary import counted, int32
from fake_unreal.core.formats.properties import TagList, TypeName
from fake_unreal.core.formats.real_package import NO_NAME, Export, RealPackage
from fake_unreal.core.formats.summary import PACKAGE_TAG, Field, Section, read_field
from fake_unreal.core.formats.table_editor import TableEditor


class UnsupportedChangeError(Exception):
    """The headless engine cannot write this change into a real package. The message says what changed."""


@dataclass(frozen=True)
class _Splice:
    """The bytes from `start` to `end` of the old file, and what takes their place."""

    start: int
    end: int
    data: bytes
    # The section that starts with these bytes, if one does.
    section: Section | None = None

    @property
    def growth(self) -> int:
        return len(self.data) - (self.end - self.start)


class Rewriter:
    """Collects changes to one package. `finish` returns the new file."""

    def __init__(self, package: RealPackage) -> None:
        self.package = package
        self.tables = TableEditor(package)
        self._export_data: dict[int, bytes] = {}
        # By how much the tags of each export have grown.
        self._tag_growth: dict[int, int] = {}
        self._bulk_data: bytes | None = None
        self._is_changed = False

    def mark_changed(self) -> None:
        """Make the file differ from the old one, even if nothing else is written."""
        self._is_changed = True

    # Exports.

    def data_of(self, export: Export) -> bytes:
        """Return the bytes of an export, with the changes so far."""
        return self._export_data.get(export.reference) or self.package.data_of(export)

    def tags_of(self, export: Export) -> TagList:
        """Return the tags of an export, with the changes so far."""
        self._give_blank_export_tags(export)
        return properties.read_export_tags(self.with_new_names(), export, self.data_of(export))

    def with_new_names(self) -> RealPackage:
        """Return the package with the names added so far, to read what has been written into it."""
        return self.package.with_names([*self.package.names, *self.tables.new_names])

    def _give_blank_export_tags(self, export: Export) -> None:
        """A package can be shared without its content, with zeros for its exports. Such a one starts with no tags."""
        if any(self.data_of(export)):
            return
        start = export.tags_start.value if export.tags_start else 0
        control_byte = b"\0" if self.package.version >= versions.TAG_EXTENSIONS else b""
        up_to_their_end = bytes(start) + control_byte + self.tables.name(NO_NAME)
        has_guid = int32(False)
        self._export_data[export.reference] = up_to_their_end + has_guid
        if export.tags_end:
            self._tag_growth[export.reference] = len(up_to_their_end) - export.tags_end.value

    def set_tag(self, export: Export, name: str, tag: bytes) -> None:
        """Replace the tag of that name, or add it. An empty `tag` removes it, which restores the default."""
        tags = self.tags_of(export)
        old = tags.tags.get(name)
        start, end = (old.start, old.end) if old else (tags.terminator, tags.terminator)
        data = self.data_of(export)
        self._export_data[export.reference] = data[:start] + tag + data[end:]
        self._tag_growth[export.reference] = self._tag_growth.get(export.reference, 0) + len(tag) - (end - start)
        self.mark_changed()

    def set_native_data(self, export: Export, native_data: bytes) -> None:
        """Replace all that follows the tags of an export."""
        self._export_data[export.reference] = self.data_of(export)[: self.tags_of(export).end] + native_data
        self.mark_changed()

    def set_bulk_data(self, bulk_data: bytes) -> None:
        """Replace all the bulk data, which lies between the exports and the package's closing tag."""
        self._bulk_data = bulk_data
        self.mark_changed()

    def encode_tag(self, name: str, type_name: TypeName, value: bytes, flags: int = 0) -> bytes:
        """Return a whole tag in the layout of this package's version."""
        if self.package.version >= versions.COMPLETE_TYPE_NAMES:
            description = self._encode_type(type_name) + int32(len(value)) + bytes([flags])
        else:
            description = self._encode_old_description(type_name, len(value), flags)
        return self.tables.name(name) + description + value

    def encode_struct(self, *tags: bytes) -> bytes:
        """Return the value of a struct that is saved as tags."""
        return b"".join(tags) + self.tables.name(NO_NAME)

    def _encode_type(self, type_name: TypeName) -> bytes:
        return self.tables.name(type_name.name) + counted([self._encode_type(each) for each in type_name.parameters])

    def _encode_old_description(self, type_name: TypeName, size: int, flags: int) -> bytes:
        version = self.package.version
        encoded = self.tables.name(type_name.name) + int32(size, 0)
        for parameter in type_name.parameters[: properties.old_parameter_count(type_name.name, version)]:
            encoded += self.tables.name(parameter.name)
        if type_name.name == "BoolProperty":
            encoded += b"\1" if flags & properties.IS_TRUE else b"\0"
        if type_name.name == "StructProperty" and version >= versions.STRUCT_GUID_IN_TAG:
            encoded += bytes(16)
        if version >= versions.PROPERTY_GUID_IN_TAG:
            encoded += b"\0"  # It has no GUID.
        if version >= versions.TAG_EXTENSIONS:
            encoded += b"\0"  # It has no extensions.
        return encoded

    # The whole file.

    def finish(self) -> bytes:
        """Return the bytes of the package with all the changes."""
        package = self.package
        self.tables.drop_unused_imports(self._is_in_data)
        if not self._is_changed and self.tables.imports == package.imports:
            return package.data
        splices = [*self._data_splices(), *self._import_splices()]
        counts = {Section.IMPORTS: len(self.tables.imports)}
        soft_packages = self.tables.soft_packages()
        soft_tables = {
            Section.SOFT_PATHS: self.tables.soft_path_rows(),
            Section.SOFT_PACKAGES: [self.tables.encode_soft_package(name) for name in soft_packages],
        }
        for section, rows in soft_tables.items():
            if package.summary.offset(section):
                splices.append(_Splice(package.summary.offset(section), package.ends[section], b"".join(rows), section))
                counts[section] = len(rows)
            elif rows:
                raise UnsupportedChangeError("a soft reference, for which the package has no table")
        splices += self._dependency_flag_splices(soft_packages)
        # Last, because encoding the other tables may have added names.
        names_end = package.ends[Section.NAMES]
        names_start = package.summary.offset(Section.NAMES)
        all_names = package.data[names_start:names_end] + self.tables.encode_new_names()
        splices.append(_Splice(names_start, names_end, all_names, Section.NAMES))
        counts[Section.NAMES] = len(package.names) + len(self.tables.new_names)
        return self._assemble(splices, counts)

    def _is_in_data(self, reference: int) -> bool:
        package = self.with_new_names()
        return any(reference_search.may_use(package, each, self.data_of(each), reference) for each in package.exports)

    def _data_splices(self) -> list[_Splice]:
        package = self.package
        splices = []
        for export in package.exports:
            if export.reference in self._export_data:
                start = export.offset.value
                splices.append(_Splice(start, start + export.size.value, self._export_data[export.reference]))
        if self._bulk_data is not None:
            start = package.summary.offset(Section.BULK_DATA)
            end = (package.summary.offset(Section.TRAILER) or len(package.data)) - len(PACKAGE_TAG)
            splices.append(_Splice(start, end, self._bulk_data, Section.BULK_DATA))
        return splices

    def _import_splices(self) -> list[_Splice]:
        package = self.package
        start, end = package.summary.offset(Section.IMPORTS), package.ends[Section.IMPORTS]
        row_size = (end - start) // len(package.imports)
        rows = []
        for index, row in enumerate(self.tables.imports):
            if index < len(package.imports) and row == package.imports[index]:
                rows.append(package.data[start + index * row_size : start + (index + 1) * row_size])
            else:
                rows.append(self.tables.encode_import(row))
        return [_Splice(start, end, b"".join(rows), Section.IMPORTS)]

    def _dependency_flags_offset(self) -> Field | None:
        registry = self.package.summary.offset(Section.REGISTRY)
        if not registry or self.package.version < versions.REGISTRY_DEPENDENCY_FLAGS:
            return None
        return read_field(self.package.reader_at(registry), 8)

    def _dependency_flag_splices(self, soft_packages: list[str]) -> list[_Splice]:
        """The registry has a "used in game" bit for each import and soft package, and checks their numbers."""
        offset = self._dependency_flags_offset()
        if offset is None:
            return []
        reader = self.package.reader_at(offset.value)
        import_bits = reader.bits()
        import_bits += [True] * (len(self.tables.imports) - len(import_bits))
        old_soft_bits = dict(zip(self.package.soft_packages, reader.bits()))
        soft_bits = [old_soft_bits.get(name, True) for name in soft_packages]
        return [_Splice(offset.value, reader.position, _encode_bits(import_bits) + _encode_bits(soft_bits))]

    def _assemble(self, splices: list[_Splice], counts: dict[Section, int]) -> bytes:
        """Correct every count and offset where it stands in the old file, and then make the splices."""
        splices.sort(key=lambda splice: (splice.start, splice.end))
        data = bytearray(self.package.data)
        for field, value in (*self._new_counts(counts), *self._new_offsets(splices)):
            data[field.position : field.position + field.size] = value.to_bytes(field.size, "little", signed=True)
        for splice in reversed(splices):
            data[splice.start : splice.end] = splice.data
        # The engine gives each save a new GUID, or from 5.6 a hash of its bytes.
        save_id = self.package.summary.save_id_position
        data[save_id : save_id + 16] = hashlib.sha1(data).digest()[:16]
        return bytes(data)

    def _new_counts(self, counts: dict[Section, int]) -> list[tuple[Field, int]]:
        summary = self.package.summary
        fields = [(summary.counts[section], count) for section, count in counts.items()]
        fields += [(field, counts[Section.NAMES]) for field in summary.repeated_name_counts]
        for export in self.package.exports:
            fields.append((export.size, len(self.data_of(export))))
            if export.tags_end is not None:
                fields.append((export.tags_end, export.tags_end.value + self._tag_growth.get(export.reference, 0)))
        return fields

    def _new_offsets(self, splices: list[_Splice]) -> list[tuple[Field, int]]:
        ends = [splice.end for splice in splices]
        growth_before = [0, *itertools.accumulate(splice.growth for splice in splices)]
        # A section that was empty ends where it starts, and must not be pushed along by its own growth.
        spliced = {splice.section: splice.start + growth for splice, growth in zip(splices, growth_before)}

        def moved(field: Field) -> int:
            return field.value + growth_before[bisect.bisect_right(ends, field.value)]

        fields = [
            (field, spliced.get(section, moved(field)))
            for section, field in self.package.summary.offsets.items()
            if field.value > 0
        ]
        others = [*(export.offset for export in self.package.exports), *self._thumbnail_offsets()]
        if flags_offset := self._dependency_flags_offset():
            others.append(flags_offset)
        return fields + [(field, moved(field)) for field in others]

    def _thumbnail_offsets(self) -> list[Field]:
        table = self.package.summary.offset(Section.THUMBNAILS)
        if not table:
            return []
        reader = self.package.reader_at(table)
        offsets = []
        for _ in reader.items():
            reader.string()  # The object's class.
            reader.string()  # The object's name.
            offsets.append(read_field(reader))
        return offsets


def _encode_bits(bits: list[bool]) -> bytes:
    """Encode a TBitArray: the number of bits, and then the bits in whole 32-bit words."""
    number = sum(1 << index for index, bit in enumerate(bits) if bit)
    words = (len(bits) + 31) // 32
    return int32(len(bits)) + number.to_bytes(4 * words, "little")
