import contextlib
import json
import random
import struct
import tracemalloc

import pytest

from payloads import number, text
from studio import CACHE, SHARED, both_caches, latest
from usd_cache_persistence.formats import usd_exports
from usd_cache_persistence.formats.name_table import NameTable
from usd_cache_persistence.formats.object_versions import NEWEST
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.registry_data import read_assets
from usd_cache_persistence.formats.summary import MAGIC, PackageError, Problem
from usd_cache_persistence.formats.thumbnails import read_thumbnails

REAL = SHARED / "packages"
LICENSED = json.loads((REAL / "licensed/expected.json").read_text()) if REAL.is_dir() else []
needs_real = pytest.mark.skipif(not LICENSED, reason="the real packages are not at hand")


def everything(package):
    return {
        "package_version": package.versions.ue5,
        "saved_by": ".".join(map(str, package.summary.saved_by)),
        "names": len(package.names),
        "imports": package.summary.imports[0],
        "exports": len(package.exports),
        "hard": sorted(package.hard_references()),
        "soft": sorted(package.soft_references()),
        "assets": read_assets(package.summary),
        "thumbnails": [[each.width, each.height, len(each.image)] for each in read_thumbnails(package.summary)],
        "cache": usd_exports.read_cache(package),
        "hash": usd_exports.original_hash(package),
        "actors": usd_exports.stage_actors(package),
    }


@needs_real
@pytest.mark.parametrize("expected", LICENSED, ids=lambda expected: expected["file"][-40:])
def test_a_real_package_reads_as_an_independent_reader_read_it(expected):
    found = read_package(REAL / "licensed" / expected["repo"].replace("/", "+") / expected["file"], everything)
    for name in ("package_version", "saved_by", "names", "imports", "exports", "hard", "thumbnails"):
        assert found[name] == expected[name], name
    assert found["soft"] == sorted(expected["soft"])
    assert [list(asset[:2]) for asset in found["assets"]] == [asset[:2] for asset in expected["assets"]]
    assert all(tags.items() <= ours.tags.items() for ours, (_, _, tags) in zip(found["assets"], expected["assets"]))


def any_text(word):
    return text(word) if word.isascii() else number(-len(word) - 1) + word.encode("utf-16-le") + bytes(2)


def old_package(legacy, ue4, ue5=0):
    """A map with one stage actor, written from the documented layout of versions that the headless engine lacks."""
    names = ["None", "/Script/USDStage", "UsdStageActor", "/Game/Größe", "Cache", "/Game/Soft", "RootLayer"]
    names += ["StructProperty", "FilePath", "StrProperty", "UsdAssetCache", "ObjectProperty", "BoolProperty"]
    names += ["bMergeIdenticalMaterialSlots"]

    def name(word, suffix=0):
        return number(names.index(word)) + number(suffix)

    def tag(word, kind, data, extra=b""):
        end = bytes((ue4 >= 503) + (ue5 >= 1011))
        return name(word) + name(kind) + number(len(data)) + number(0) + extra + end + data

    layer = tag("FilePath", "StrProperty", text("C:/a.usd")) + name("None")
    data = bytes(ue5 >= 1011) + tag("bMergeIdenticalMaterialSlots", "BoolProperty", b"", b"\0")
    data += tag("RootLayer", "StructProperty", layer, name("FilePath") + bytes(16 * (ue4 >= 441)))
    data += tag("UsdAssetCache", "ObjectProperty", number(-4)) + name("None")
    imports = [
        (0, name("/Script/USDStage")),
        (-1, name("UsdStageActor")),
        (0, name("/Game/Größe", 8)),
        (-3, name("Cache")),
    ]
    end = name("None") * (ue4 >= 520) + bytes(4 * (ue5 >= 1003))

    def header(at):
        export = number(-2) + bytes(8 + 4 * (ue4 >= 508)) + name("UsdStageActor", 1) + bytes(4)
        export += struct.pack("<qq" if ue4 >= 511 else "<ii", len(data), at[5]) + bytes(16 + 16 * (ue5 < 1005))
        export += bytes(4 * ((ue5 >= 1006) + (ue4 >= 365) + (ue4 >= 485) + (ue5 >= 1003)) + 20 * (ue4 >= 507))
        engine = struct.pack("<3HI", 4, 9, 1, 0) + text("branch")
        summary = b"\xc1\x83\x2a\x9e" + number(legacy) + number(864) * (legacy != -4) + number(ue4)
        summary += number(ue5) * (legacy <= -8) + number(0) + number(1) + bytes(20) + text("custom") * (legacy >= -5)
        summary += (
            number(at[5]) + text("None") + number(0) + number(len(names)) + number(at[0]) + bytes(8 * (ue5 >= 1008))
        )
        summary += text("id") * (ue4 >= 516) + bytes(8 * (ue4 >= 459)) + number(1) + number(at[2]) + number(4)
        summary += number(at[1]) + number(0) + (number(1) + number(at[3])) * (ue4 >= 384) + bytes(4 * (ue4 >= 510) + 4)
        summary += (
            bytes(16 * (1 + (ue4 >= 518) + (ue4 in (518, 519)))) + number(1) + bytes(8) + engine * (1 + (ue4 >= 444))
        )
        summary += bytes(12) + number(1) + text("extra") + bytes(4 * (legacy > -7))
        return [
            summary + number(at[4]) + struct.pack("<q", at[5] + len(data)),
            b"".join(any_text(word) + bytes(4 * (ue4 >= 504)) for word in names),
            b"".join(name("None") * 2 + number(outer) + word + end for outer, word in imports),
            export + struct.pack("<qq", 0, len(data)) * (ue5 >= 1010),
            name("/Game/Soft") if ue4 >= 514 else text("/Game/Soft.Soft"),
            bytes(8 * (ue4 >= 521)) + number(1) + text("Map") + text("World") + number(1) + text("Key") + text("1"),
        ]

    sizes = [len(part) for part in header([0] * 6)]
    return b"".join(header([sum(sizes[: n + 1]) for n in range(6)])) + data


@pytest.mark.parametrize(
    "versions",
    [
        (-3, 363),
        (-4, 401),
        (-5, 444),
        (-6, 504),
        (-7, 513),
        (-7, 518),
        (-7, 522),
        *((-8, 522, n) for n in (1004, 1009, 1011)),
    ],
)
def test_earlier_versions_read_by_their_own_layout(tmp_path, versions):
    (tmp_path / "a").write_bytes(old_package(*versions))
    found = read_package(tmp_path / "a", everything)
    assert (found["hard"], found["soft"]) == (
        ["/Game/Größe_7", "/Script/USDStage"],
        ["/Game/Soft"] * (versions[1] >= 384),
    )
    assert (found["assets"], found["saved_by"]) == ([("Map", "World", {"Key": "1"})], "4.9.1")
    assert found["actors"] == [("C:/a.usd", "/Game/Größe_7", True)]


def test_what_the_headless_engine_saves_reads_back(studio):
    studio.warm("a_1")
    actors = [studio.stage_actor("A", "USD/ü.usda", CACHE, subdivision_level=2), studio.stage_actor("B", "")]
    studio.editor.create_map("/Game/Map", actors)
    content, mesh = studio.editor.content, studio.entry("a_1")
    assert read_package(content / "Map.umap", everything)["actors"] == [("USD/ü.usda", CACHE, True), ("", "", False)]
    cache = read_package(content / "UsdAssetCache.uasset", usd_exports.read_cache)
    assert list(cache.paths.items()) == list(studio.cache.assets.paths().items())
    if studio.is_budgeted:
        assert cache.stored[mesh.hash] == ("StaticMesh", mesh.bytes, [studio.entry("a_1", "Material").hash])
    else:
        found = read_package(studio.file_of(mesh), everything)
        assert (found["hash"], found["assets"]) == (
            mesh.hash,
            [("SM_a_1", "/Script/Engine.StaticMesh", {"Materials": "1"})],
        )
        assert "/Game/UsdAssets/MI_a_1Look" in found["hard"]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda data: b"version https://git-lfs.github.com/spec/v1\nsize 9\n", Problem.LFS),
        (lambda data: data[:4] + number(-10) + data[8:], Problem.NEWER),
        (lambda data: data[:16] + number(1019) + data[20:], Problem.NEWER),
        (lambda data: data[:12] + bytes(12) + data[24:], Problem.COOKED),
        (lambda data: data.replace(text("None") + number(0), text("None") + b"\0\0\0\x80", 1), Problem.COOKED),
        (lambda data: data[:200], Problem.DAMAGED),
        (lambda data: data[:-1], Problem.DAMAGED),
        (lambda data: b"", Problem.DAMAGED),
    ],
)
def test_what_cannot_be_read_is_named_for_what_it_is(tmp_path, change, problem):
    (tmp_path / "a").write_bytes(change(old_package(-8, 522, 1009)))
    with pytest.raises(PackageError) as caught:
        read_package(tmp_path / "a", everything)
    assert caught.value.problem is problem


def test_a_custom_version_whose_name_does_not_end_is_damage(tmp_path):
    (tmp_path / "a").write_bytes(old_package(-5, 444).replace(b"custom\0", b"custom!"))
    with pytest.raises(PackageError) as caught:
        read_package(tmp_path / "a", everything)
    assert caught.value.problem is Problem.DAMAGED


def test_a_package_that_changes_while_it_is_read_is_read_again(tmp_path):
    file, later = tmp_path / "a", [old_package(-8, 522, 1009)]
    file.write_bytes(old_package(-7, 522))

    def overtaken(package):
        while later:
            with open(file, "r+b") as stream:
                stream.write(later.pop())
        return everything(package)

    assert read_package(file, overtaken)["package_version"] == 1009


def test_a_package_that_outlives_its_file_reads_nothing_from_the_next_one(tmp_path):
    file = tmp_path / "a"
    file.write_bytes(old_package(-8, 522, 1009) + bytes(100_000) + MAGIC)
    package = read_package(file, lambda package: package)
    with open(file, "rb"), pytest.raises(OSError):
        package.is_cut_short()


def is_cut_short(file, data):
    file.write_bytes(data)
    return read_package(file, lambda package: package.is_cut_short())


@pytest.mark.parametrize("bulk_size", [10, 100_000])
def test_a_package_without_its_end_mark_is_cut_short(tmp_path, bulk_size):
    whole = old_package(-8, 522, 1009) + bytes(bulk_size) + MAGIC
    assert not is_cut_short(tmp_path / "a", whole)
    assert is_cut_short(tmp_path / "a", whole[:-1])
    assert is_cut_short(tmp_path / "a", whole[:-8])


@latest
def test_a_headless_package_is_cut_short_if_it_ends_within_its_exports(studio, tmp_path):
    studio.warm("a")
    file = studio.file_of(studio.entry("a"))
    exports_end = read_package(file, lambda package: package.summary.bulk_data_offset)
    assert not is_cut_short(tmp_path / "a", file.read_bytes())
    assert is_cut_short(tmp_path / "a", file.read_bytes()[: exports_end - 1])


@needs_real
def test_a_real_package_is_cut_short_only_when_it_is(tmp_path):
    for file in sorted(REAL.rglob("*.u[am]*")):
        whole = file.read_bytes()
        assert not is_cut_short(tmp_path / "a", whole), file
        assert is_cut_short(tmp_path / "a", whole[:-1]), file


@pytest.mark.parametrize(
    "names",
    [
        ["None", "Cube", "/Game/Cube"],
        ["None", "Größe", "木", "Cube"],
        ["None", "x" * 300, "Cube"],
        ["None", "x" * 255, "X", "Cube"],
        ["None", "LOD", "x" * 1023, "Cube"],
        ["None", "木" * 600, "Cube"],
        ["None", "é" + "a" * 300, "Cube"],
    ],
)
@pytest.mark.parametrize("first_hashes", [b"\1\2\3\4", b"\0\0\3\4", bytes(4)])
def test_names_are_found_whatever_their_length_width_and_hashes(names, first_hashes):
    # Zeros in a hash add a cut where a long or a wide name hides one, so that the number of cuts is right.
    hashes = [first_hashes] + [b"\1\2\3\4"] * len(names)
    table = b"".join(any_text(name) + hash for name, hash in zip(names, hashes))
    found = NameTable(b"head" + table + b"rest", len(names), 4, 4 + len(table), NEWEST)
    assert [found.name(index) for index in range(len(names))] == found.all() == names
    assert (found.may_hold("Cube"), found.may_hold("Sphere")) == (True, False)


def test_any_table_of_names_is_read_as_it_was_written():
    dice = random.Random(3)

    def any_name():
        # A name has at most 1,023 letters. One letter that is not ASCII makes all of it UTF-16.
        length = dice.choice([1, 9, 9, 9, 9, 249, 254, 255, 256, 511, 512, 1023, dice.randint(1, 1023)])
        first, middle, last = dice.choice(["aaa", "aaa", "aaa", "éaa", "aaé", "木a木", "木木木", "Āaa"])
        return (first + middle * length)[: length - 1] + last

    for _ in range(5000):
        names = [any_name() for _ in range(dice.randint(1, 4))]
        table = b"".join(any_text(name) + bytes(dice.choices(b"\0\1\7\7\7\xff", k=4)) for name in names)
        found = NameTable(b"head" + table + b"rest", len(names), 4, 4 + len(table), NEWEST)
        assert found.all() == names


@latest
def test_only_the_header_and_the_wanted_export_are_read(studio):
    studio.warm("a", size=5_000_000)
    file = studio.file_of(studio.entry("a", "Texture"))
    tracemalloc.start()
    assert read_package(file, everything)["hash"]
    assert tracemalloc.get_traced_memory()[1] < 500_000
    tracemalloc.stop()


def fuzz(seeds, file, rounds):
    dice, refused = random.Random(5), 0
    for _ in range(rounds):
        data = bytearray(dice.choice(seeds))
        for _ in range(dice.randint(1, 3)):
            at = dice.randrange(min(len(data), dice.choice([400, 3000, 10**9])))
            piece = dice.choice([dice.randbytes(1), number(-1), number(2**31 - 1), number(-(2**31)), number(9999), b""])
            data[at : at + dice.choice([len(piece), len(piece), 1])] = piece
        file.write_bytes(data)
        try:
            read_package(file, everything)
        except PackageError:
            refused += 1
        # Measured the second time, when Python has no more to import.
        tracemalloc.start()
        with contextlib.suppress(PackageError):
            read_package(file, everything)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        # Python's objects are larger than the bytes that they stand for, but no count in the file can add to that.
        assert peak < 200_000 + 20 * len(data)
    assert rounds / 10 < refused < rounds


@both_caches
@pytest.mark.slow
def test_mutated_packages_give_only_our_own_error(studio, tmp_path):
    studio.warm("a", "b")
    studio.editor.create_map("/Game/Map", [studio.stage_actor("A", "USD/a.usda", CACHE)])
    seeds = [file.read_bytes() for file in sorted(studio.editor.content.rglob("*.u*"))]
    fuzz([*seeds, old_package(-5, 444), old_package(-8, 522, 1009)], tmp_path / "x", 1500)


@needs_real
@pytest.mark.slow
def test_mutated_real_packages_give_only_our_own_error(tmp_path):
    files = [f for f in sorted(REAL.rglob("*.u[am]*")) if f.stat().st_size < 40_000 or "AssetCache" in f.name]
    fuzz([file.read_bytes()[:60_000] for file in files], tmp_path / "x", 1000)
