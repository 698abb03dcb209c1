"""The bytes of a package as the engine lays them out: its summary, its tables and its exports."""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence

OBJECT_VERSIONS = {"5.4": 1012, "5.6": 1017, "5.8": 1018}
PACKAGE_CLASS, CLASS_CLASS = "/Script/CoreUObject.Package", "/Script/CoreUObject.Class"


def int32(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def string(text: str) -> bytes:
    if not text:
        return int32(0)
    if text.isascii():
        return int32(len(text) + 1) + text.encode() + b"\0"
    wide = text.encode("utf-16-le", "surrogatepass") + b"\0\0"
    return int32(-len(wide) // 2) + wide


def counted(items: Sequence[bytes]) -> bytes:
    return int32(len(items)) + b"".join(items)


class Layout:
    """Exports are added first. What they name goes into the tables as they are written."""

    def __init__(self, engine: str, package: str) -> None:
        self._engine, self._package, self._version = engine, package, OBJECT_VERSIONS[engine]
        self._names: dict[str, int] = {}
        self._soft_paths: dict[str, int] = {}
        self._imports: dict[str, bytes] = {}
        self._import_numbers: dict[str, int] = {}
        self._exports: list[tuple[bytes, bytes, int, int]] = []

    def name(self, text: str) -> bytes:
        """A number at the end is kept apart from the name."""
        numbered = re.fullmatch(r"(.+)_(0|[1-9][0-9]{0,8})", text)
        base, number = (numbered[1], int(numbered[2]) + 1) if numbered else (text, 0)
        return int32(self._names.setdefault(base, len(self._names)), number)

    def soft_path(self, path: str) -> bytes:
        return int32(self._soft_paths.setdefault(path, len(self._soft_paths)))

    def imported(self, path: str, class_path: str = CLASS_CLASS) -> int:
        """The reference to a package, or to an object at the top of one."""
        if path not in self._imports:
            package, _, name = path.partition(".")
            outer = self.imported(package) if name else 0
            kind = b"".join(map(self.name, (class_path if name else PACKAGE_CLASS).split(".")))
            self._imports[path] = kind + int32(outer) + self.name(name or package) + self.name("None") + int32(0)
            self._import_numbers[path] = -len(self._imports)
        return self._import_numbers[path]

    def tag(self, name: str, kind: str, data: bytes, *parameters: str, flags: int = 0) -> bytes:
        inner = b"".join(self.name(parameter) + int32(0) for parameter in parameters)
        return (
            self.name(name)
            + self.name(kind)
            + int32(len(parameters))
            + inner
            + int32(len(data))
            + bytes([flags])
            + data
        )

    def path_struct(self, name: str, kind: str, member: str, text: str) -> bytes:
        return self.tag(name, "StructProperty", self.tag(member, "StrProperty", string(text)) + self.name("None"), kind)

    def export(
        self, class_path: str, name: str, outer: int = 0, tags: bytes = b"", before: bytes = b"", after: bytes = b""
    ) -> int:
        properties = b"\0" + tags + self.name("None")
        start = int32(self.imported(class_path), 0, 0, outer) + self.name(name) + int32(1)
        self._exports.append((start, before + properties + int32(0) + after, len(before), len(before + properties)))
        return len(self._exports)

    def _soft_path_entry(self, path: str) -> bytes:
        top, _, below = path.partition(":")
        package, _, asset = top.partition(".")
        sub_path = string(below) if self._version < 1017 else int32(len(below.encode())) + below.encode()
        return self.name(package or "None") + self.name(asset or "None") + sub_path

    def finish(self, asset: str, class_path: str, tags: Mapping[str, str], soft_packages: Iterable[str]) -> bytes:
        """All but the bulk data, which follows."""
        soft = [self.name(package) for package in soft_packages]
        paths = [self._soft_path_entry(path) for path in self._soft_paths]
        names = [string(name) + zlib.crc32(string(name)).to_bytes(4, "little") for name in self._names]
        listed = counted(
            [string(asset) + string(class_path) + counted([*map(b"".join, (map(string, t) for t in tags.items()))])]
        )
        bits = [int32(count) + b"\xff" * (-(-count // 32) * 4) for count in (len(self._imports), len(soft))]
        sizes = {
            "names": sum(map(len, names)),
            "paths": sum(map(len, paths)),
            "imports": 40 * len(self._imports),
            "exports": 112 * len(self._exports),
            "depends": 4 * len(self._exports),
            "soft": 8 * len(soft),
            "registry": 8 + len(listed),
            "used": sum(map(len, bits)) + 4 * (self._version >= 1013),
            "data": sum(len(export[1]) for export in self._exports),
            "bulk": 0,
        }
        counts = {"names": len(names), "paths": len(paths), "soft": len(soft)}
        at, offset = {}, len(self._summary(dict.fromkeys(sizes, 0), counts))
        for part, size in sizes.items():
            at[part], offset = offset, offset + size
        table: list[bytes] = []
        offset = at["data"]
        for start, data, tags_start, tags_end in self._exports:
            flags = int32(0, 0, 0, 0, 0, 1, len(table) == 0, 0, -1, 0, 0, 0, 0)
            table.append(
                start + struct.pack("<2q", len(data), offset) + flags + struct.pack("<2q", tags_start, tags_end)
            )
            offset += len(data)
        registry = [struct.pack("<q", at["used"]), listed, *bits, int32(0) * (self._version >= 1013)]
        tables = [*names, *paths, *self._imports.values(), *table, int32(0) * len(table), *soft, *registry]
        return b"".join([self._summary(at, counts), *tables, *(export[1] for export in self._exports)])

    def _summary(self, at: Mapping[str, int], counts: Mapping[str, int]) -> bytes:
        version, size = self._version, int32(at["data"])
        major, minor = map(int, self._engine.split("."))
        engine = struct.pack("<3HI", major, minor, 0, 0) + string("Headless")
        return b"".join(
            [
                struct.pack("<I", 0x9E2A83C1) + int32(-9 if version >= 1016 else -8, 864, 522, version, 0),
                bytes(20) + size + int32(0) if version >= 1016 else int32(0) + size,
                string(self._package) + int32(0, counts["names"], at["names"], counts["paths"], at["paths"]),
                string("") + int32(0, 0, len(self._exports), at["exports"], len(self._imports), at["imports"]),
                int32(0, 0, 0, 0, 0) * (version >= 1015),
                int32(at["depends"], counts["soft"], at["soft"], 0, 0),
                int32(0, 0) * (version >= 1018) + bytes(16 if version >= 1016 else 32),
                counted([int32(len(self._exports), counts["names"])]) + engine * 2 + int32(0, 0, 0, 0),
                int32(at["registry"]) + struct.pack("<q", at["bulk"]) + int32(0, 0, 0, -1, counts["names"]),
                struct.pack("<q", -1) + int32(-1),
            ]
        )
