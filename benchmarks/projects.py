"""Large projects for the benchmark."""

from __future__ import annotations

import hashlib
import json
from datetime import date
from pathlib import Path

import fake_unreal
from fake_unreal.core.registry import MAGIC
from usd_cache_persistence.cache.ledger import Ledger, Record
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


def _package(root: Path, package: str, class_path: str, state: object, soft: list[str]) -> tuple[int, str]:
    header = {"package": package, "object_path": f"{package}.{package.rsplit('/', 1)[1]}", "class_path": class_path}
    body = {"props": {}, "refs": [], "state": state}
    data = MAGIC + f"{json.dumps({**header, 'hard': [], 'soft': soft})}\n{json.dumps(body)}\n".encode()
    (root / "Content" / f"{package[len('/Game/') :]}.uasset").write_bytes(data)
    return len(data), hashlib.sha256(data).hexdigest()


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
        record = Record(name, {}, version, {name: digest}, used=date.today().isoformat())
        for number in range(PER_STAGE):
            asset = f"SM_set{stage}_{number}"
            hash = hashlib.sha1(asset.encode()).hexdigest().upper()
            paths[hash] = f"{CACHE}.UsdAssetCache:{asset}" if budgeted else f"/Game/UsdAssets/{asset}.{asset}"
            details = {"path": paths[hash], "class": "StaticMesh", "prims": [f"/Set/{asset}"], "bytes": 1000}
            if not budgeted:
                details["bytes"], details["digest"] = _package(root, f"/Game/UsdAssets/{asset}", mesh, None, [])
            (record.earlier if number < superseded else record.entries)[hash] = details
        ledger.write(record)
    if budgeted:
        rows = [[hash, path.split(":")[1], mesh, 1000, {}, []] for hash, path in paths.items()]
        _package(root, CACHE, "/Script/USDClasses.UsdAssetCache2", rows, [])
    else:
        _package(root, CACHE, "/Script/USDClasses.UsdAssetCache3", paths, [p.split(".")[0] for p in paths.values()])
    editor = fake_unreal.install(version, root, sandbox=False)
    editor.unreal.load_asset(CACHE)
    return editor
