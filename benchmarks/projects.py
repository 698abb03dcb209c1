"""Large projects for the benchmark. Their packages and ledgers are written directly, as a warm would leave them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import fake_unreal
from fake_unreal.core.formats import own_package
from fake_unreal.core.formats.binary import string
from fake_unreal.core.formats.layout import Layout
from usd_cache_persistence.cache.ledger.entry import LedgerEntry
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.workspace import folder_name

CACHE = "/Game/UsdAssetCache"
ENTRIES_PER_STAGE = 100
PACKAGES_PER_FOLDER = 50
HEADER_BYTES = 20_000
_MESH = "/Script/Engine.StaticMesh"


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def write_project_file(root: Path) -> None:
    write(root / "Game.uproject", '{"EngineAssociation": "5.8"}')


def write_policy(root: Path, *more_lines: str) -> None:
    """Write a policy that names every stage in the folder `USD`."""
    lines = ["[Cache]", "+Stages=USD/*.usda", *more_lines]
    write(root / "Config/DefaultUSDCachePersistence.ini", "\n".join(lines) + "\n")


def read_ledger(root: Path) -> list[object]:
    """Parse the ledger's files, and do nothing else. Several baselines include this."""
    return [json.loads(file.read_bytes()) for file in root.glob("Saved/USDCachePersistence/ledger/*/*.json")]


def _ledger_of(root: Path, cache: str) -> Ledger:
    return Ledger(root / "Saved/USDCachePersistence/ledger" / folder_name(cache))


def _file_of(root: Path, path: str) -> Path:
    package = path.partition(".")[0]
    return root / "Content" / f"{package.removeprefix('/Game/')}.uasset"


def _with_content(entry: LedgerEntry, content: bytes) -> LedgerEntry:
    return entry._replace(bytes=len(content), digest=hashlib.sha256(content).hexdigest())


def _write_package(
    root: Path, version: str, package: str, class_path: str, state: object = None, hash: str = ""
) -> None:
    """Write a small package that the headless engine can load."""
    referred = [path.partition(".")[0] for path in state.values()] if isinstance(state, dict) else []
    header = own_package.Header(package, f"{package}.{package.rpartition('/')[2]}", class_path, [], referred)
    with open(_file_of(root, package), "wb") as stream:
        own_package.write(stream, version, header, {"props": {"#hash": hash}, "refs": [], "state": state})


def write_cache(root: Path, version: str, entries: int, superseded: int, cache: str = CACHE) -> None:
    """Write a cache with its assets and its ledger. `superseded` is out of each stage's 100 entries."""
    folder = f"{cache.rpartition('/')[0]}/UsdAssets"
    _file_of(root, f"{folder}/Any").parent.mkdir(parents=True)
    is_budgeted = version == "5.4"
    ledger = _ledger_of(root, cache)
    paths = {}
    for stage in range(entries // ENTRIES_PER_STAGE):
        record = _write_stage(root, version, stage)
        for number in range(ENTRIES_PER_STAGE):
            asset = f"SM_set{stage}_{number}"
            hash = hashlib.sha1(asset.encode()).hexdigest().upper()
            paths[hash] = f"{cache}.UsdAssetCache:{asset}" if is_budgeted else f"{folder}/{asset}.{asset}"
            entry = LedgerEntry(paths[hash], "StaticMesh", [f"/Set/{asset}"], bytes=1000)
            if not is_budgeted:
                _write_package(root, version, f"{folder}/{asset}", _MESH, hash=hash)
                entry = _with_content(entry, _file_of(root, entry.path).read_bytes())
            table = record.earlier if number < superseded else record.entries
            table[hash] = entry
        ledger.write(record)
    if is_budgeted:
        rows = [[hash, path.partition(":")[2], _MESH, 1000, {}, []] for hash, path in paths.items()]
        _write_package(root, version, cache, "/Script/USDClasses.UsdAssetCache2", rows)
    else:
        _write_package(root, version, cache, "/Script/USDClasses.UsdAssetCache3", paths)


def _write_stage(root: Path, version: str, number: int) -> Record:
    """Write an empty stage, and return a fresh record of it that has no entries yet."""
    name = f"USD/set{number}.usda"
    write(root / name, f"#usda 1.0\n# {number}\n")
    digest = hashlib.sha256((root / name).read_bytes()).hexdigest()
    return Record(name, {}, version, {name: digest}, used=date.today().isoformat(), thorough=True)


def editor_with_cache(root: Path, version: str, entries: int, superseded: int) -> fake_unreal.Editor:
    """Write a cache, and start a headless editor that has it loaded."""
    write_cache(root, version, entries, superseded)
    editor = fake_unreal.install(version, root, sandbox=False)
    editor.unreal.load_asset(CACHE)
    return editor


def layout_with_names(number: int) -> Layout:
    """Begin a package that has as many names and native imports as a real mesh or Blueprint."""
    layout = Layout("5.8", "/Game/Any")
    for name in range(250):
        layout.name(f"SomePropertyOrFunction{name}x{number}")
    for each in range(12):
        layout.imported(f"/Script/Engine.Class{each}")
    return layout


def _full_package(number: int, uses: Sequence[str], hash: str = "") -> bytes:
    """Return a mesh with a header as large as a real one's. With `hash`, it is a generated asset."""
    layout = layout_with_names(number)
    for used in uses:
        layout.imported(used)
    for export in range(8):
        layout.export(_MESH, f"Part{export}")
    if hash:
        hash_tag = layout.tag("OriginalHash", "StrProperty", string(hash))
        layout.export("/Script/USDClasses.UsdMeshAssetUserData", "Data", 1, hash_tag)
    tags = {f"Tag{tag}": "v" * 40 for tag in range(30)}
    unpadded_size = len(layout.finish("Any", _MESH, tags, uses[:2]))
    tags["Rest"] = "x" * (HEADER_BYTES - unpadded_size)
    return layout.finish("Any", _MESH, tags, uses[:2])


def _enlarge_assets(root: Path, cache: str) -> None:
    """Give each of a cache's assets a full header."""
    blank_hash = "0" * 40
    template = _full_package(0, [f"/Game/Art/0/A{n}.A{n}" for n in range(3)], blank_hash)
    ledger = _ledger_of(root, cache)
    for record in ledger.records:
        for table in (record.entries, record.earlier):
            for hash, entry in table.items():
                content = template.replace(blank_hash.encode(), hash.encode())
                _file_of(root, entry.path).write_bytes(content)
                table[hash] = _with_content(entry, content)
        ledger.write(record)


def write_other_content(root: Path, packages: int, generated: Sequence[str] = ()) -> None:
    """Write packages that refer to each other. One folder in twenty also refers to one of the `generated` assets."""
    folders = packages // PACKAGES_PER_FOLDER
    for folder in range(folders):
        uses = [f"/Game/Art/{(folder + n * 7) % folders}/A{n}.A{n}" for n in range(8)]
        if generated and folder % 20 == 0:
            uses.append(generated[folder % len(generated)])
        content = _full_package(folder, uses)
        place = root / f"Content/Art/{folder}"
        place.mkdir(parents=True)
        for number in range(PACKAGES_PER_FOLDER):
            (place / f"A{number}.uasset").write_bytes(content)


def write_large_project(root: Path, packages: int, entries: int, caches: Sequence[str] = (CACHE,)) -> None:
    """Write directory caches of so many entries each, among other content."""
    write_project_file(root)
    for cache in caches:
        write_cache(root, "5.8", entries, superseded=10, cache=cache)
        _enlarge_assets(root, cache)
    generated = [f"/Game/UsdAssets/SM_set{stage}_50.SM" for stage in range(entries // ENTRIES_PER_STAGE)]
    write_other_content(root, packages - entries * len(caches), generated)
