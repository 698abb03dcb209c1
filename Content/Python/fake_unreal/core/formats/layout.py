"""Building a new package in the engine's layout: its summary, its tables and its exports."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats import versions
from fake_unreal.core.formats.binary import counted, int32, int64, name_row, split_number, string
from fake_unreal.core.formats.paths import object_name
from fake_unreal.core.formats.properties import TypeName
from fake_unreal.core.formats.summary import PACKAGE_TAG, Section
from fake_unreal.core.formats.table_editor import encode_sub_path

# The object version that each shape of the engine writes.
OBJECT_VERSIONS = {"5.4": 1012, "5.5": 1013, "5.6": 1017, "5.8": 1018}
_UE3_VERSION = 864
_PUBLIC_OBJECT = 1
_NO_TABLE = int32(0, 0)
_NOT_PRESENT = -1


@dataclass(frozen=True)
class _NewExport:
    # The start of its row in the export table: its class, outer, name and flags.
    identity: bytes
    data: bytes
    tags_start: int
    tags_end: int


class Layout:
    """Add the exports, and then `finish`. What an export names goes into the tables as it is encoded."""

    def __init__(self, engine: str, package: str) -> None:
        self.engine = engine
        self._package = package
        self.version = OBJECT_VERSIONS[engine]
        # The index of each name and soft path, and the reference to each import.
        self._names: dict[str, int] = {}
        self._soft_paths: dict[str, int] = {}
        self._import_references: dict[str, int] = {}
        self._import_rows: list[bytes] = []
        self._exports: list[_NewExport] = []

    def name(self, text: str) -> bytes:
        """Encode an FName."""
        name, number = split_number(text)
        return int32(self._names.setdefault(name, len(self._names)), number)

    def soft_path(self, path: str) -> bytes:
        """Encode a soft object path."""
        return int32(self._soft_paths.setdefault(path, len(self._soft_paths)))

    @property
    def has_exports(self) -> bool:
        return bool(self._exports)

    def imported_packages(self) -> list[str]:
        """Return the packages that are imported from so far, apart from the native ones."""
        return sorted(path for path in self._import_references if "." not in path and not path.startswith("/Script/"))

    def imported(self, path: str, class_path: str = class_paths.CLASS) -> int:
        """Return the reference to a package or an object. An outer that has a class of note is imported first."""
        if path not in self._import_references:
            name = object_name(path)
            outer_path = path[: -len(name)].rstrip(".:")
            outer = self.imported(outer_path, class_paths.OBJECT) if outer_path else 0
            class_package, class_name = (class_path if outer else class_paths.PACKAGE).split(".")
            row = self.name(class_package) + self.name(class_name) + int32(outer) + self.name(name)
            # It has no package of its own, and is not optional.
            self._import_rows.append(row + self.name("None") + int32(False))
            self._import_references[path] = -len(self._import_rows)
        return self._import_references[path]

    def tag(self, name: str, kind: str, data: bytes, *parameters: str, flags: int = 0) -> bytes:
        """Encode a property whose type is `kind`, with parameters that have none of their own."""
        return self.encode_tag(name, TypeName(kind, tuple(map(TypeName, parameters))), data, flags)

    def encode_tag(self, name: str, type_name: TypeName, value: bytes, flags: int = 0) -> bytes:
        """Encode a property of any type."""
        return self.name(name) + self._encode_type(type_name) + int32(len(value)) + bytes([flags]) + value

    def _encode_type(self, type_name: TypeName) -> bytes:
        return self.name(type_name.name) + counted([self._encode_type(each) for each in type_name.parameters])

    def path_struct(self, name: str, kind: str, member: str, text: str) -> bytes:
        """Encode a property whose struct has one text in it, as FilePath and DirectoryPath have."""
        members = self.tag(member, "StrProperty", string(text)) + self.name("None")
        return self.tag(name, "StructProperty", members, kind)

    def export(
        self, class_path: str, name: str, outer: int = 0, tags: bytes = b"", before: bytes = b"", after: bytes = b""
    ) -> int:
        """Add an object and return the reference to it. `before` and `after` are what its class writes itself."""
        control_byte = b"\0"
        properties = control_byte + tags + self.name("None")
        # It has no parent class and no template.
        identity = int32(self.imported(class_path), 0, 0, outer) + self.name(name) + int32(_PUBLIC_OBJECT)
        has_guid = int32(False)
        data = before + properties + has_guid + after
        self._exports.append(_NewExport(identity, data, len(before), len(before) + len(properties)))
        return len(self._exports)

    def finish(self, asset: str, class_path: str, tags: Mapping[str, str], soft_packages: Iterable[str]) -> bytes:
        """Return all but the bulk data, which follows. The first three arguments are for the asset registry."""
        soft_package_rows = [self.name(package) for package in soft_packages]
        soft_path_rows = [self._soft_path_row(path) for path in self._soft_paths]
        tag_pairs = counted([string(name) + string(value) for name, value in tags.items()])
        listed_assets = counted([string(asset) + string(class_path) + tag_pairs])
        dependency_flags = self._dependency_flags(len(soft_package_rows))
        sections = {
            Section.NAMES: b"".join(map(name_row, self._names)),
            Section.SOFT_PATHS: b"".join(soft_path_rows),
            Section.IMPORTS: b"".join(self._import_rows),
            Section.EXPORTS: self._export_table(0),
            Section.DEPENDS: bytes(4 * len(self._exports)),
            Section.SOFT_PACKAGES: b"".join(soft_package_rows),
            Section.REGISTRY: int64(0) + listed_assets + dependency_flags,
            Section.EXPORT_DATA: b"".join(export.data for export in self._exports),
            Section.BULK_DATA: b"",
        }
        # The summary and two of the sections hold offsets. Their sizes do not depend on those, so zeros served above.
        offsets = {}
        offset = len(self._summary(dict.fromkeys(sections, 0), len(soft_package_rows)))
        for section, data in sections.items():
            offsets[section] = offset
            offset += len(data)
        header_size = offsets[Section.EXPORT_DATA]
        sections[Section.EXPORTS] = self._export_table(header_size)
        sections[Section.REGISTRY] = int64(header_size - len(dependency_flags)) + listed_assets + dependency_flags
        return self._summary(offsets, len(soft_package_rows)) + b"".join(sections.values())

    def _soft_path_row(self, path: str) -> bytes:
        asset_path, _, sub_path = path.partition(":")
        package, _, asset = asset_path.partition(".")
        return self.name(package or "None") + self.name(asset or "None") + encode_sub_path(sub_path, self.version)

    def _dependency_flags(self, soft_package_count: int) -> bytes:
        """Return the bits that say that every import and soft package is used in the game."""
        flags = b""
        for count in (len(self._import_rows), soft_package_count):
            words = (count + 31) // 32
            flags += int32(count) + b"\xff\xff\xff\xff" * words
        if self.version >= versions.BUILD_DEPENDENCIES:
            flags += counted([])
        return flags

    def _export_table(self, data_offset: int) -> bytes:
        rows = []
        for index, export in enumerate(self._exports):
            is_asset = index == 0
            # Of its flags, only "not always loaded for an editor game" is set. It has no preload dependencies.
            flags = int32(0, 0, 0, 0, 0, True, is_asset, 0) + int32(_NOT_PRESENT, 0, 0, 0, 0)
            place = int64(len(export.data), data_offset)
            rows.append(export.identity + place + flags + int64(export.tags_start, export.tags_end))
            data_offset += len(export.data)
        return b"".join(rows)

    def _summary(self, offsets: Mapping[Section, int], soft_package_count: int) -> bytes:
        """`summary.Summary` reads this, and names each field."""
        return (
            self._summary_start(offsets[Section.EXPORT_DATA])
            + self._summary_tables(offsets, soft_package_count)
            + self._summary_end(offsets)
        )

    def _summary_start(self, header_size: int) -> bytes:
        licensee_version = 0
        object_versions = int32(_UE3_VERSION, versions.NEWEST_UE4, self.version, licensee_version)
        custom_versions = counted([])
        if self.version >= versions.SAVED_HASH:
            start = int32(-9) + object_versions + bytes(20) + int32(header_size) + custom_versions
        else:
            start = int32(-8) + object_versions + custom_versions + int32(header_size)
        package_flags = int32(0)
        return PACKAGE_TAG + start + string(self._package) + package_flags

    def _summary_tables(self, offsets: Mapping[Section, int], soft_package_count: int) -> bytes:
        parts = [
            int32(len(self._names), offsets[Section.NAMES]),
            int32(len(self._soft_paths), offsets[Section.SOFT_PATHS]),
            string(""),  # The localization ID.
            _NO_TABLE,  # Gatherable text.
            int32(len(self._exports), offsets[Section.EXPORTS]),
            int32(len(self._import_rows), offsets[Section.IMPORTS]),
        ]
        if self.version >= versions.VERSE_CELLS:
            parts += [_NO_TABLE, _NO_TABLE, int32(0)]  # Cell exports, cell imports, and metadata.
        parts += [
            int32(offsets[Section.DEPENDS]),
            int32(soft_package_count, offsets[Section.SOFT_PACKAGES]),
            int32(0, 0),  # Searchable names, and thumbnails.
        ]
        if self.version >= versions.IMPORT_TYPE_HIERARCHIES:
            parts.append(_NO_TABLE)
        return b"".join(parts)

    def _summary_end(self, offsets: Mapping[Section, int]) -> bytes:
        guid_count = 1 if self.version >= versions.SAVED_HASH else 2
        major, minor = map(int, self.engine.split("."))
        engine_version = struct.pack("<3HI", major, minor, 0, 0) + string("Headless")
        parts = [
            bytes(16 * guid_count),
            counted([int32(len(self._exports), len(self._names))]),  # One generation.
            engine_version,  # The engine that saved it.
            engine_version,  # The oldest that can load it.
            int32(0, 0, 0, 0),  # Compression flags and chunks, the package's source, and further packages to cook.
            int32(offsets[Section.REGISTRY]),
            int64(offsets[Section.BULK_DATA]),
            int32(0, 0),  # The world tile, and chunk IDs.
            int32(0, _NOT_PRESENT),  # Preload dependencies.
            int32(len(self._names)),
            int64(_NOT_PRESENT),  # The trailer.
            int32(_NOT_PRESENT),  # Data resources.
        ]
        return b"".join(parts)
