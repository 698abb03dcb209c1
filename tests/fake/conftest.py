"""Packages as a real editor lays them out, written from the documented layout and not by the headless engine."""

import shutil
import struct

import pytest

from fake_unreal.core.formats import properties, real_package
from studio import SHARED
from usd_cache_persistence.formats.package import read_package

TAG = b"\xc1\x83\x2a\x9e"
LEGACY_VERSIONS = {482: -6, 513: -7, 518: -7, 522: -7, 1004: -8, 1009: -8, 1012: -8, 1013: -8, 1017: -9, 1018: -9}


def number(*values):
    return struct.pack(f"<{len(values)}i", *values)


def text(words):
    return number(len(words) + 1) + words.encode() + b"\0" if words else number(0)


class RealFile:
    """One package of any version. Add exports, and then `save` it."""

    # Stands for what a class writes after its tags, which no save may lose.
    NATIVE_DATA = b"data that only the engine understands"

    def __init__(self, package, version=1013):
        self.package, self.version = package, version
        self.names, self.soft_paths, self.imports, self.exports, self.assets = [], [], {}, [], []
        self.bulk_data = b""

    def since(self, version, data):
        return data if self.version >= version else b""

    def before(self, version, data):
        return data if self.version < version else b""

    def name(self, word):
        if word not in self.names:
            self.names.append(word)
        return number(self.names.index(word), 0)

    def soft_path(self, path):
        if path not in self.soft_paths:
            self.soft_paths.append(path)
        if self.version >= 1008:
            return number(self.soft_paths.index(path))
        return self.name(path) + text("") if self.version >= 514 else text(path)

    def imported(self, path, class_path="/Script/CoreUObject.Class"):
        if path not in self.imports:
            outer_path, _, name = path.rpartition(":" if ":" in path else ".")
            outer = self.imported(outer_path) if outer_path else 0
            kind = class_path if outer_path else "/Script/CoreUObject.Package"
            row = b"".join(map(self.name, kind.split("."))) + number(outer) + self.name(name)
            self.imports[path] = row + self.since(520, self.name("None")) + self.since(1003, number(0))
        return -1 - list(self.imports).index(path)

    def tag(self, name, kind, value, *parameters):
        start = self.name(name) + self.name(kind)
        if self.version >= 1012:
            inner = b"".join(self.name(each) + number(0) for each in parameters)
            return start + number(len(parameters)) + inner + number(len(value)) + b"\0" + value
        guid = bytes(16) if kind == "StructProperty" else b""
        extra = b"".join(map(self.name, parameters)) + guid + self.since(503, b"\0")
        return start + number(len(value), 0) + extra + value

    def object_tag(self, name, reference):
        return self.tag(name, "ObjectProperty", number(reference))

    def text_tag(self, name, words):
        return self.tag(name, "StrProperty", text(words))

    def export(self, class_path, name, outer=0, tags=b"", parent=0, listed=None, before=b"", after=NATIVE_DATA):
        """`listed` has the registry tags of an export that is an asset."""
        properties = self.since(1011, b"\0") + tags + self.name("None")
        row = number(self.imported(class_path), parent) + self.since(508, number(0)) + number(outer) + self.name(name)
        self.exports.append((row, before + properties + number(0) + after, len(before), len(before + properties)))
        if listed is not None:
            path = f"{list(self.imports)[-outer - 1]}.{name}" if outer else name
            kind = class_path if self.version >= 1008 else class_path.rpartition(".")[2]
            pairs = b"".join(text(key) + text(value) for key, value in listed.items())
            self.assets.append(text(path) + text(kind) + number(len(listed)) + pairs)
        return len(self.exports)

    def asset(self, class_path, name="", tags=b"", listed=None, **more):
        return self.export(class_path, name or self.package.rpartition("/")[2], 0, tags, listed=listed or {}, **more)

    def generated(self, class_path, hash, name="", prims=("/Prim",)):
        tags = self.tag("PrimPaths", "ArrayProperty", number(len(prims)) + b"".join(map(text, prims)), "StrProperty")
        tags += self.text_tag("OriginalHash", hash)
        self.export("/Script/USDClasses.UsdAssetUserData", "UsdAssetUserData", self.asset(class_path, name), tags)
        return self

    def directory_cache(self, paths, stale=()):
        forward = [text(hash) + self.soft_path(path) for hash, path in paths.items()]
        back = [self.soft_path(path) + text(hash) for hash, path in (*paths.items(), *stale)]
        tags = b""
        for name, pairs, kinds in (
            ("HashToAssetPaths", forward, ("StrProperty", "StructProperty")),
            ("AssetPathToHashes", back, ("StructProperty", "StrProperty")),
        ):
            if pairs:
                tags += self.tag(name, "MapProperty", number(0, len(pairs)) + b"".join(pairs), *kinds)
        self.asset("/Script/USDClasses.UsdAssetCache3", tags=tags)
        return self

    def budgeted_cache(self, textures):
        """`textures` has the bulk data of each entry, by a word that is both its hash and its name."""
        rows = number(len(textures))
        for name, data in textures.items():
            path = f"{self.package}.{self.package.rpartition('/')[2]}:{name}"
            rows += self.soft_path(path) + number(2) + text(name) + self.soft_path("/Script/Engine.Texture2D")
            rows += text(name) + struct.pack("<I2q2iB", 1, len(data), len(data), 0, 0, 3)
            rows += struct.pack("<I2iq", 1, len(data), len(data), len(self.bulk_data))
            self.bulk_data += data
        self.asset("/Script/USDClasses.UsdAssetCache2", before=number(1), after=rows)
        return self

    def level(self):
        return self.export("/Script/Engine.Level", "PersistentLevel", self.asset("/Script/Engine.World"))

    def stage_actor(self, level, root_layer, cache="", class_path="/Script/USDStage.UsdStageActor", **more):
        layer = self.text_tag("FilePath", root_layer) + self.name("None")
        tags = self.tag("RootLayer", "StructProperty", layer, "FilePath")
        tags += self.tag("SubdivisionLevel", "IntProperty", number(2)) + self.text_tag("ActorLabel", "Set")
        if cache:
            tags += self.object_tag("AssetCache", self.imported(cache, "/Script/USDClasses.UsdAssetCache3"))
        self.export(class_path, "Stage", level, tags, **more)

    def mesh_actor(self, level, name, mesh):
        actor = len(self.exports) + 1
        self.export("/Script/Engine.StaticMeshActor", name, level, self.object_tag("RootComponent", actor + 1))
        tags = self.object_tag("StaticMesh", self.imported(mesh, "/Script/Engine.StaticMesh"))
        self.export("/Script/Engine.StaticMeshComponent", "StaticMeshComponent0", actor, tags)

    def _soft_path_row(self, path):
        asset_path, _, below = path.partition(":")
        sub_path = number(len(below)) + below.encode() if self.version >= 1017 else text(below)
        return b"".join(map(self.name, asset_path.split("."))) + sub_path

    def _export_table(self, offset):
        table = b""
        for row, data, tags_start, tags_end in self.exports:
            table += row + number(0) + struct.pack("<2q" if self.version >= 511 else "<2i", len(data), offset)
            table += bytes(20) + self.before(1005, bytes(16)) + self.since(507, bytes(20))
            table += b"".join(self.since(version, number(0)) for version in (485, 1003, 1006))
            table += self.since(1010, struct.pack("<2q", tags_start, tags_end))
            offset += len(data)
        return table

    def _summary(self, at, soft_count):
        legacy, engine = LEGACY_VERSIONS[self.version], bytes(10) + text("branch")
        parts = (
            TAG + number(legacy, 864, min(self.version, 522)) + self.since(1000, number(self.version)) + number(0),
            self.since(1016, bytes(20) + number(at["data"])) + number(1) + bytes(20),
            self.before(1016, number(at["data"])) + text("/Game/WhereItWasSaved") + number(0),
            number(len(self.names), at["names"]) + self.since(1008, number(len(self.soft_paths), at["soft paths"])),
            self.since(516, text("id")) + number(0, 0),
            number(len(self.exports), at["exports"], len(self.imports), at["imports"]),
            self.since(1015, number(0, 0, 0, 0)) + self.since(1014, number(0)),
            number(at["depends"], soft_count, at["soft packages"]) + self.since(510, number(0)) + number(0),
            self.since(1018, number(0, 0)) + self.before(1016, bytes(16)),
            self.since(518, bytes(16) + self.before(520, bytes(16))),
            number(1, len(self.exports), len(self.names)) + engine + engine + number(0, 0, 0, 0),
            number(0) if legacy > -7 else b"",
            number(at["registry"]) + struct.pack("<q", at["bulk"]) + number(0, 0) + self.since(507, number(-1, 0)),
            self.since(1001, number(len(self.names))) + self.since(1002, struct.pack("<q", -1)),
            self.since(1009, number(0)),
        )
        return b"".join(parts)

    def _sections(self, at):
        soft = list(dict.fromkeys(path.partition(".")[0] for path in self.soft_paths))
        soft_packages = b"".join(map(self.name if self.version >= 514 else text, soft))
        soft_paths = self.since(1008, b"".join(map(self._soft_path_row, self.soft_paths)))
        bits = b"".join(number(count) + b"\xff" * ((count + 31) // 32 * 4) for count in (len(self.imports), len(soft)))
        assets = number(len(self.assets)) + b"".join(self.assets)
        return {
            "summary": self._summary(at, len(soft)),
            "names": b"".join(text(name) + self.since(504, bytes(4)) for name in self.names),
            "soft paths": soft_paths,
            "imports": b"".join(self.imports.values()),
            "exports": self._export_table(at["data"]),
            "depends": bytes(4 * len(self.exports)),
            "soft packages": soft_packages,
            "registry": self.since(521, struct.pack("<q", at["flags"])) + assets,
            "flags": self.since(521, bits) + self.since(1013, number(0)),
            "data": b"".join(export[1] for export in self.exports),
            "bulk": self.bulk_data + TAG,
        }

    def save(self, content, extension=".uasset"):
        """Write it under the folder that its mount point stands for, and return the file."""
        parts = "names,soft paths,imports,exports,depends,soft packages,registry,flags,data,bulk"
        at, offset = dict.fromkeys(parts.split(","), 0), 0
        for part, data in self._sections(at).items():
            at[part] = offset
            offset += len(data)
        file = content / (self.package.split("/", 2)[2] + extension)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"".join(self._sections(at).values()))
        return file


@pytest.fixture
def real_file():
    return RealFile


@pytest.fixture(params=LEGACY_VERSIONS)
def package_version(request):
    return request.param


@pytest.fixture
def copy_of_shared(tmp_path):
    """Copies a folder of packages that real editors wrote, and skips the test if they are not at hand."""

    def copy(name):
        source, target = SHARED / "packages" / name, tmp_path / "Real"
        if not source.is_dir():
            pytest.skip("the real packages are not at hand")
        shutil.copytree(source, target, copy_function=shutil.copyfile)
        for folder in (target, *filter(lambda path: path.is_dir(), target.rglob("*"))):
            folder.chmod(0o755)
        return target

    return copy


class Script:
    """Short ways to do what a script does in the running editor, and to read what it has saved."""

    def __init__(self, editor):
        self.editor, self.unreal, self.content = editor, editor.unreal, editor.content

    @property
    def registry(self):
        return self.unreal.AssetRegistryHelpers.get_asset_registry()

    @property
    def utils(self):
        return self.unreal.EditorLoadingAndSavingUtils

    def load(self, path):
        return self.unreal.load_object(None, path)

    def save(self, obj):
        return self.utils.save_packages([obj.get_package()], False)

    def unsaved(self):
        packages = [*self.utils.get_dirty_map_packages(), *self.utils.get_dirty_content_packages()]
        return sorted(package.get_name() for package in packages)

    def dependencies(self, package, hard=True, soft=True):
        found = self.registry.get_dependencies(package, self.unreal.AssetRegistryDependencyOptions(soft, hard))
        return None if found is None else sorted(str(name) for name in found if "/Script/" not in str(name))

    def tracked(self):
        paths = self.load("/Game/UsdAssetCache").get_all_tracked_assets()
        return {hash: path.export_text() for hash, path in paths.items()}

    def file(self, path):
        stem = self.content / path.partition(".")[0].removeprefix("/Game/")
        return stem.with_suffix(".umap") if stem.with_suffix(".umap").exists() else stem.with_suffix(".uasset")

    def exports(self, package):
        """Return the class and the tags of each export by its path, as the bytes of the file have them."""
        tables = real_package.RealPackage(package, self.file(package).read_bytes())
        return {
            tables.path_of(export.reference): (
                tables.class_path_of(export),
                properties.read_export_tags(tables, export, tables.data_of(export)).tags,
            )
            for export in tables.exports
        }

    def imports(self, package):
        """Return the content packages that a file imports, as the plugin's own reader finds them."""
        names = read_package(self.file(package), lambda file: file.hard_references())
        return sorted(name for name in names if not name.startswith("/Script/"))


@pytest.fixture
def engine(unreal_editor):
    return Script(unreal_editor)
