"""Large projects for the benchmark."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import fake_unreal
from fake_unreal.core.formats import own_package
from fake_unreal.core.formats.binary import string
from fake_unreal.core.formats.layout import Layout
from fake_unreal.core.persistence import payload, records, tag_writer
from fake_unreal.values import SoftObjectPath, Vector
from usd_cache_persistence.cache.ledger.entry import LedgerEntry
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.workspace import folder_name

CACHE = "/Game/UsdAssetCache"
PER_STAGE = 100


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def stages_sharing_files(root: Path, stages: int, points: int) -> None:
    """Real USD. Besides the stages there are five times as many files: looks, each with four textures."""
    for look in range(stages):
        shaders = "".join(f'def Shader "T{n}" {{ asset inputs:file = @./{look}_{n}.png@\n}}\n' for n in range(4))
        write(root / f"USD/Looks/{look}.usda", f'#usda 1.0\ndef Material "Look" {{\n{shaders}}}\n')
        for number in range(4):
            write(root / f"USD/Looks/{look}_{number}.png", f"{look} {number}")
    for stage in range(stages):
        looks = [(stage + 37 * step) % stages for step in range(6)]
        uses = "".join(f'def "L{n}" (references = @./Looks/{look}.usda@</Look>) {{}}\n' for n, look in enumerate(looks))
        shape = [(stage, round(n * 0.137, 3), round(n * 1.71, 2)) for n in range(points)]
        mesh = f'def Mesh "M{stage}" {{\npoint3f[] points = {shape}\nrel material:binding = </L0>\n}}\n'
        write(root / f"USD/set{stage}.usda", f"#usda 1.0\n{mesh}{uses}")
    write(root / "Config/DefaultUSDCachePersistence.ini", "[Cache]\n+Stages=USD/*.usda\n")


def stages_sharing_a_library(root: Path, stages: int) -> None:
    write(root / "Game.uproject", "{}")
    write(root / "USD/lib/looks.usda", '#usda 1.0\ndef Material "Look" {}\n')
    for stage in range(stages):
        mesh = 'def Mesh "M{}" {{\nint2 n = ({}, {})\nrel material:binding = </Look>\n}}\n'
        meshes = "".join(mesh.format(number, stage, number) for number in range(3))
        write(root / f"USD/set{stage}.usda", f"#usda 1.0\n(subLayers = [@./lib/looks.usda@])\n{meshes}")
    write(root / "Config/DefaultUSDCachePersistence.ini", "[Cache]\n+Stages=USD/*.usda\n")


def _package(
    root: Path,
    version: str,
    package: str,
    class_path: str,
    state: object = None,
    soft: Sequence[str] = (),
    hash: str = "",
) -> tuple[int, str]:
    header = own_package.Header(package, f"{package}.{package.rsplit('/', 1)[1]}", class_path, [], list(soft))
    file = root / "Content" / f"{package[len('/Game/') :]}.uasset"
    with open(file, "wb") as stream:
        own_package.write(stream, version, header, {"props": {"#hash": hash}, "refs": [], "state": state})
    return file.stat().st_size, hashlib.sha256(file.read_bytes()).hexdigest()


def large_cache(root: Path, version: str, entries: int, superseded: int) -> fake_unreal.Editor:
    """Packages and ledger as a warm would leave them. `superseded` is out of each stage's 100 entries."""
    (root / "Content/UsdAssets").mkdir(parents=True)
    ledger = Ledger(root / "Saved/USDCachePersistence/ledger" / folder_name(CACHE))
    budgeted, mesh = version == "5.4", "/Script/Engine.StaticMesh"
    paths = {}
    for stage in range(entries // PER_STAGE):
        name, text = f"USD/set{stage}.usda", f"#usda 1.0\n# {stage}\n"
        write(root / name, text)
        digest = hashlib.sha256((root / name).read_bytes()).hexdigest()
        record = Record(name, {}, version, {name: digest}, used=date.today().isoformat(), thorough=True)
        for number in range(PER_STAGE):
            asset = f"SM_set{stage}_{number}"
            hash = hashlib.sha1(asset.encode()).hexdigest().upper()
            paths[hash] = f"{CACHE}.UsdAssetCache:{asset}" if budgeted else f"/Game/UsdAssets/{asset}.{asset}"
            entry = LedgerEntry(paths[hash], "StaticMesh", [f"/Set/{asset}"], bytes=1000)
            if not budgeted:
                size, digest = _package(root, version, f"/Game/UsdAssets/{asset}", mesh, hash=hash)
                entry = entry._replace(bytes=size, digest=digest)
            (record.earlier if number < superseded else record.entries)[hash] = entry
        ledger.write(record)
    if budgeted:
        rows = [[hash, path.split(":")[1], mesh, 1000, {}, []] for hash, path in paths.items()]
        _package(root, version, CACHE, "/Script/USDClasses.UsdAssetCache2", rows)
    else:
        _package(
            root, version, CACHE, "/Script/USDClasses.UsdAssetCache3", paths, [p.split(".")[0] for p in paths.values()]
        )
    editor = fake_unreal.install(version, root, sandbox=False)
    editor.unreal.load_asset(CACHE)
    return editor


HEADER_BYTES, PER_FOLDER = 20_000, 50


def _full_package(number: int, uses: Sequence[str], hash: str = "") -> bytes:
    """With as many names, imports and exports as a real mesh or Blueprint, and a header as large."""
    layout = Layout("5.8", "/Game/Any")
    for name in range(250):
        layout.name(f"SomePropertyOrFunction{name}x{number}")
    for used in (*uses, *(f"/Script/Engine.Class{each}" for each in range(12))):
        layout.imported(used)
    for export in range(8):
        layout.export("/Script/Engine.StaticMesh", f"Part{export}")
    if hash:
        layout.export(
            "/Script/USDClasses.UsdMeshAssetUserData",
            "Data",
            1,
            layout.tag("OriginalHash", "StrProperty", string(hash)),
        )
    tags = {f"Tag{tag}": "v" * 40 for tag in range(30)}
    size = len(layout.finish("Any", "/Script/Engine.StaticMesh", tags, uses[:2]))
    return layout.finish("Any", "/Script/Engine.StaticMesh", {**tags, "Rest": "x" * (HEADER_BYTES - size)}, uses[:2])


def large_project(root: Path, packages: int, entries: int) -> None:
    """A warmed directory cache among other content. One folder in twenty refers to generated assets."""
    large_cache(root, "5.8", entries, superseded=10).close()
    write(root / "Game.uproject", '{"EngineAssociation": "5.8"}')
    ledger, blank = Ledger(root / "Saved/USDCachePersistence/ledger" / folder_name(CACHE)), "0" * 40
    template = _full_package(0, [f"/Game/Art/0/A{n}.A{n}" for n in range(3)], blank)
    for record in ledger.records:
        for hash, entry in record.all_entries.items():
            data = template.replace(blank.encode(), hash.encode())
            (root / "Content" / f"{entry.path[len('/Game/') :].partition('.')[0]}.uasset").write_bytes(data)
            table = record.entries if hash in record.entries else record.earlier
            table[hash] = entry._replace(bytes=len(data), digest=hashlib.sha256(data).hexdigest())
        ledger.write(record)
    folders = (packages - entries) // PER_FOLDER
    for folder in range(folders):
        uses = [f"/Game/Art/{(folder + n * 7) % folders}/A{n}.A{n}" for n in range(8)]
        uses += [f"/Game/UsdAssets/SM_set{folder % (entries // PER_STAGE)}_50.SM"] * (folder % 20 == 0)
        data = _full_package(folder, uses)
        (root / f"Content/Art/{folder}").mkdir(parents=True)
        for number in range(PER_FOLDER):
            (root / f"Content/Art/{folder}/A{number}.uasset").write_bytes(data)


WORLD = "/Game/Maps/Bay"


def cooked_payload(actors: int) -> bytes:
    """A hundred actors to a cell, each with a private number and vector, and a public flag and reference."""
    levels = {}
    for cell in range(actors // 100):
        levels[path := f"{WORLD}/_Generated_/Cell{cell}.Bay:PersistentLevel"] = level = records.LevelRecords()
        for number in range(100):
            name, at = f"{path}.Crate_{number}", Vector(float(cell), float(number), 0.0)
            private = {"Weight": cell + number / 100, "At": at}
            public = {"IsOpen": True, "Next": SoftObjectPath(f"{path}.Crate_{number + 1}")}
            for table, values in ((level.private, private), (level.public, public)):
                data = b"".join(tag_writer.tag(*each, None, False) for each in values.items()) + string("None")
                table[name] = records.Record(
                    "/Game/BP_Crate.BP_Crate_C", list(values), b"\0" * (values is private) + data
                )
    return payload.Writer(1).payload(levels)
