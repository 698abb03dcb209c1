"""The summary at the start of a package, which says where its sections are (FPackageFileSummary)."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from fake_unreal.core.formats import versions
from fake_unreal.core.formats.binary import ByteReader, NotAPackageError, UnreadablePackageError

# A real package both starts and ends with these bytes.
PACKAGE_TAG = b"\xc1\x83\x2a\x9e"
_FLAG_EDITOR_DATA_FILTERED = 0x80000000
_GUID_SIZE = 16


class Section(enum.Enum):
    """A part of the file whose offset is in the summary."""

    NAMES = enum.auto()
    SOFT_PATHS = enum.auto()
    GATHERABLE_TEXT = enum.auto()
    IMPORTS = enum.auto()
    EXPORTS = enum.auto()
    CELL_EXPORTS = enum.auto()
    CELL_IMPORTS = enum.auto()
    METADATA = enum.auto()
    DEPENDS = enum.auto()
    SOFT_PACKAGES = enum.auto()
    SEARCHABLE_NAMES = enum.auto()
    THUMBNAILS = enum.auto()
    IMPORT_TYPES = enum.auto()
    REGISTRY = enum.auto()
    WORLD_TILE = enum.auto()
    PRELOAD_DEPENDENCIES = enum.auto()
    DATA_RESOURCES = enum.auto()
    # Its offset is the size of the header.
    EXPORT_DATA = enum.auto()
    BULK_DATA = enum.auto()
    TRAILER = enum.auto()


@dataclass(frozen=True)
class Field:
    """A number in the file, with its place, so that a save can put another number there."""

    value: int
    position: int
    size: int


def read_field(reader: ByteReader, size: int = 4) -> Field:
    """Read a signed number of `size` bytes."""
    position = reader.position
    return Field(int.from_bytes(reader.take(size), "little", signed=True), position, size)


class Summary:
    """The version of a package, and the offsets and counts of its sections. Reading it checks that it can be loaded."""

    def __init__(self, data: bytes) -> None:
        self.offsets: dict[Section, Field] = {}
        self.counts: dict[Section, Field] = {}
        # The summary repeats the number of names in up to two more places.
        self.repeated_name_counts: list[Field] = []
        # Where the hash or GUID is that changes with each save.
        self.save_id_position = 0
        self._reader = ByteReader(data)
        self._legacy_version, self.version = self._read_versions()
        self._read_identity()
        self._read_object_tables()
        self._read_reference_tables()
        self._read_history()
        self._read_data_sections()

    def offset(self, section: Section) -> int:
        """Return where a section starts, or 0 if the package has no such section."""
        field = self.offsets.get(section)
        return max(field.value, 0) if field else 0

    def count(self, section: Section) -> int:
        """Return the number of rows in a table."""
        field = self.counts.get(section)
        return field.value if field else 0

    def _read_offset(self, section: Section, size: int = 4) -> None:
        self.offsets[section] = read_field(self._reader, size)

    def _read_table(self, section: Section) -> None:
        self.counts[section] = read_field(self._reader)
        self._read_offset(section)

    def _read_versions(self) -> tuple[int, int]:
        """Return the version of the summary's own layout, which counts down, and the object version."""
        reader = self._reader
        if not reader.data.startswith(PACKAGE_TAG):
            raise NotAPackageError("it does not start with the package tag")
        reader.take(len(PACKAGE_TAG))
        legacy_version = reader.int32()
        if not -9 <= legacy_version <= -3:
            raise UnreadablePackageError(f"its summary has the unknown layout {legacy_version}")
        if legacy_version != -4:
            reader.int32()  # The version of UE3.
        ue4_version = reader.int32()
        ue5_version = reader.int32() if legacy_version <= -8 else 0
        reader.int32()  # The licensee's version.
        if ue4_version < versions.OLDEST_LOADABLE:
            raise UnreadablePackageError("it is too old, or was saved with no version")
        if ue4_version > versions.NEWEST_UE4 or ue5_version > versions.NEWEST:
            raise UnreadablePackageError("it was saved by a newer engine")
        return legacy_version, max(ue4_version, ue5_version)

    def _read_identity(self) -> None:
        reader = self._reader
        if self.version >= versions.SAVED_HASH:
            self.save_id_position = reader.position
            reader.take(20)
            self._read_offset(Section.EXPORT_DATA)
        for _ in reader.items():  # Custom versions.
            reader.take(_GUID_SIZE + 4)
            if self._legacy_version >= -5:
                reader.string()
        if self.version < versions.SAVED_HASH:
            self._read_offset(Section.EXPORT_DATA)
        reader.string()  # The name that it was saved under. The engine goes by the path of the file.
        if reader.int32() & _FLAG_EDITOR_DATA_FILTERED:
            raise UnreadablePackageError("it is cooked")

    def _read_object_tables(self) -> None:
        self._read_table(Section.NAMES)
        if self.version >= versions.SOFT_PATH_TABLE:
            self._read_table(Section.SOFT_PATHS)
        if self.version >= versions.LOCALIZATION_ID:
            self._reader.string()
        if self.version >= versions.GATHERABLE_TEXT:
            self._read_table(Section.GATHERABLE_TEXT)
        self._read_table(Section.EXPORTS)
        self._read_table(Section.IMPORTS)
        if self.version >= versions.VERSE_CELLS:
            self._read_table(Section.CELL_EXPORTS)
            self._read_table(Section.CELL_IMPORTS)
        if self.version >= versions.METADATA_SECTION:
            self._read_offset(Section.METADATA)

    def _read_reference_tables(self) -> None:
        self._read_offset(Section.DEPENDS)
        if self.version >= versions.SOFT_PACKAGE_TABLE:
            self._read_table(Section.SOFT_PACKAGES)
        if self.version >= versions.SEARCHABLE_NAMES:
            self._read_offset(Section.SEARCHABLE_NAMES)
        self._read_offset(Section.THUMBNAILS)
        if self.version >= versions.IMPORT_TYPE_HIERARCHIES:
            self._read_table(Section.IMPORT_TYPES)

    def _read_history(self) -> None:
        """Read the GUIDs, the generations and the engine versions."""
        reader = self._reader
        if self.version < versions.SAVED_HASH:
            self.save_id_position = reader.position
            reader.take(_GUID_SIZE)
        if self.version >= versions.PERSISTENT_GUID:
            reader.take(_GUID_SIZE)
        if versions.PERSISTENT_GUID <= self.version < versions.IMPORT_PACKAGE_NAME:
            reader.take(_GUID_SIZE)  # The GUID of its owner.
        for _ in reader.items():
            reader.int32()  # The number of exports. Only the last generation describes the file as it is.
            self.repeated_name_counts = [read_field(reader)]
        if self.version >= versions.ENGINE_VERSION_STRUCT:
            self._skip_engine_version()
        else:
            reader.int32()  # A changelist.
        if self.version >= versions.COMPATIBLE_ENGINE_VERSION:
            self._skip_engine_version()

    def _skip_engine_version(self) -> None:
        self._reader.unpack("<3HI")
        self._reader.string()

    def _read_data_sections(self) -> None:
        reader = self._reader
        reader.int32()  # Compression flags.
        if reader.int32():
            raise UnreadablePackageError("it is compressed")
        reader.int32()  # The package's source.
        for _ in reader.items():  # Further packages to cook.
            reader.string()
        if self._legacy_version > -7:
            reader.int32()  # Texture allocations.
        self._read_offset(Section.REGISTRY)
        self._read_offset(Section.BULK_DATA, size=8)
        if self.version >= versions.WORLD_TILE_INFO:
            self._read_offset(Section.WORLD_TILE)
        if self.version >= versions.CHUNK_ID_ARRAY:
            reader.take(4 * len(reader.items()))
        elif self.version >= versions.CHUNK_ID:
            reader.int32()
        if self.version >= versions.PRELOAD_DEPENDENCIES:
            self._read_table(Section.PRELOAD_DEPENDENCIES)
        if self.version >= versions.NAMES_IN_EXPORT_DATA:
            self.repeated_name_counts.append(read_field(reader))
        if self.version >= versions.PAYLOAD_TRAILER:
            self._read_offset(Section.TRAILER, size=8)
        if self.version >= versions.DATA_RESOURCES:
            self._read_offset(Section.DATA_RESOURCES)
