"""Measures each piece of work against its baseline, in one run, and prints the ratios."""

from __future__ import annotations

import argparse
import contextlib
import functools
import gc
import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Callable, Optional

from pxr import Usd, UsdUtils

import fake_unreal
import projects
import usd_cache_persistence as ucp
from fake_unreal.standin import create_engine
from usd_cache_persistence.base import collector
from usd_cache_persistence.base.wording import table
from usd_cache_persistence.cli import demo_project
from usd_cache_persistence.cli.main import execute
from usd_cache_persistence.formats.payload import read_payload, write_payload
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.rewriting import rewrite
from usd_cache_persistence.world.snapshot_file import Header

# The work, what was measured, the target, and whether it is met.
Row = tuple[str, str, str, Optional[bool]]
# About 160 kB of text a stage.
MESH_POINTS = 7000


def best(work: Callable[[], object], editor: fake_unreal.Editor | None = None, rounds: int = 7) -> float:
    """The quickest of several rounds, less the time spent inside the headless engine."""
    times = []
    for _ in range(rounds):
        gc.collect()
        start = time.perf_counter() - (editor.seconds if editor else 0)
        work()
        times.append(time.perf_counter() - (editor.seconds if editor else 0) - start)
    return min(times)


def peak(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size


def ratio(work: str, ours: float, baseline: float, limit: float) -> Row:
    measured = f"{ours / baseline:.2f} times ({ours * 1000:.0f} ms / {baseline * 1000:.0f} ms)"
    return work, measured, f"at most {limit:g} times", ours <= limit * baseline


def read_ledger(root: Path) -> list[object]:
    return [json.loads(file.read_bytes()) for file in root.glob("Saved/USDCachePersistence/ledger/*/*.json")]


def warm(root: Path) -> Iterator[Row]:
    projects.stages_sharing_files(root, 1000, points=MESH_POINTS)
    editor = fake_unreal.install("5.8", root, sandbox=False)
    assert ucp.open_cache().warm().ok
    editor.restart()
    files = [str(file) for file in root.glob("USD/**/*.*")]
    # The plugin pauses the cycle collector while it reads, so the baselines do too.
    baseline = best(collector.paused()(lambda: ([os.stat(file) for file in files], read_ledger(root))))
    ours = best(ucp.open_cache().warm, editor)
    yield ratio("warm 1,000 unchanged stages", ours, baseline, 2)
    yield "  stages opened", str(editor.stages_opened), "none", not editor.stages_opened
    usd = _all_dependencies(root)
    yield "  against ComputeAllDependencies", f"{usd / ours:.1f} times faster", "at least 20 times", usd >= 20 * ours
    # Our time does not depend on how large the layers are. USD's does, so this is its best case.
    projects.stages_sharing_files(root / "tiny", 1000, points=1)
    usd = _all_dependencies(root / "tiny")
    measured = f"{usd / ours:.1f} times faster; the baseline itself is {usd / baseline:.1f}"
    yield "  the same, on one-point meshes", measured, "none", None


def cold_warm(root: Path) -> Iterator[Row]:
    """Each round is a new project, whose files were written a moment ago."""

    def bare(folder: Path) -> None:
        for file in folder.glob("USD/*.usda"):
            stage = Usd.Stage.Open(str(file))
            assert [*stage.Traverse()]
        for file in folder.glob("USD/**/*.*"):
            hashlib.sha256(file.read_bytes())

    ours, baseline = [], []
    for folder in (root / str(number) for number in range(3)):
        projects.stages_sharing_files(folder, 300, points=MESH_POINTS)
        editor = fake_unreal.install("5.8", folder, sandbox=False)
        ours.append(best(ucp.open_cache().warm, editor, rounds=1))
        assert editor.stages_opened == 300
        baseline.append(best(functools.partial(bare, folder), rounds=1))
    yield ratio("warm 300 new stages", min(ours), min(baseline), 2)
    names, times = [entry.path for entry in ucp.open_cache().list()], []
    for pins in (1, len(names)):
        lines = "".join(f"+PinnedAssets={name}\n" for name in names[:pins])
        projects.write(folder / "Config/DefaultUSDCachePersistence.ini", f"[Cache]\n+Stages=USD/*.usda\n{lines}")
        times.append(best(ucp.open_cache().warm, editor))
    yield f"  again, with {len(names):,} asset pins", f"{times[1] / times[0]:.2f} times one pin", "none", None


def _all_dependencies(root: Path) -> float:
    stages = [str(stage) for stage in root.glob("USD/*.usda")]
    return best(lambda: [len(UsdUtils.ComputeAllDependencies(stage)) for stage in stages], rounds=2)


def cache(root: Path) -> Iterator[Row]:
    for version, kind in (("5.4", "budgeted"), ("5.8", "directory")):
        for size in (10_000, 100_000):
            yield from _cache(root / f"{kind}{size}", version, f"{size:,} entries, {kind}", size)


def _cache(root: Path, version: str, label: str, size: int) -> Iterator[Row]:
    editor = projects.large_cache(root, version, size, superseded=10)
    cache = ucp.open_cache()
    # As on a machine that made these files, whose digests are in its index.
    with cache.looking() as survey:
        entries = list(survey.paths.items())
        survey.workspace.package_digests.look(survey.files.values())
        survey.workspace.save_digests()
    del survey
    baseline = best(collector.paused()(lambda: (read_ledger(root), sorted(entries))))
    plan = functools.partial(cache.plan_prune, max_size=cache.status().bytes * 8 // 10)
    assert {row.reason for row in plan().remove} == {"superseded", "over budget"}
    yield ratio(f"plan a prune of {label}", best(plan, editor), baseline, 5)
    if size == 100_000:
        memory = peak(plan)
        yield "  peak memory", f"{memory / 1e6:.0f} MB", "under 300 MB", memory < 300e6
        loads, calls = editor.loads, sum(editor.calls.values())
        assert len(cache.list()) == size
        loads, calls = editor.loads - loads, (sum(editor.calls.values()) - calls) / size
        before, engine_cache = editor.loads, editor.unreal.load_asset(projects.CACHE)
        for hash, _ in entries:
            engine_cache.get_cached_asset(hash)
        measured = f"{loads} loads against {editor.loads - before:,}; {calls:.2f} calls an entry"
        yield f"list {label}", measured, "no loads; at most 3 calls", not loads and calls <= 3


def apply(root: Path) -> Iterator[Row]:
    for version, kind in (("5.4", "budgeted"), ("5.8", "directory")):
        editor = projects.large_cache(root / kind, version, 20_000, superseded=50)
        plan, loaded = ucp.open_cache().plan_prune(), [0]
        editor.before_each_call(
            lambda call, editor=editor, loaded=loaded: "delete" in call and loaded.append(editor.assets_in_memory)
        )
        loads = editor.loads
        assert len(plan.apply().remove) == 10_000
        most = max(loaded) or editor.loads - loads
        refreshes = editor.calls["UsdAssetCache2.refresh_storage"]
        saves = editor.calls["EditorAssetSubsystem.save_loaded_assets"]
        measured = f"{refreshes} refresh, {saves} save, at most {most} loaded"
        yield (
            f"apply a prune of 10,000, {kind}",
            measured,
            "one of each; bounded",
            refreshes <= 1 == saves and most < 500,
        )


def files(root: Path) -> Iterator[Row]:
    projects.large_project(root, 100_000, 10_000)
    project, packages = Project.at(root / "Game.uproject"), [str(file) for file in root.glob("Content/**/*.uasset")]

    def read_headers() -> None:
        for file in packages:
            with open(file, "rb", buffering=0) as stream:
                stream.read(projects.HEADER_BYTES)

    def scan(cores: int) -> None:
        content = Content(project, cores=cores)
        content.index_file.unlink(missing_ok=True)
        assert len(content.notable) == 1

    def walk(folder: str) -> None:
        with os.scandir(folder) as items:
            for item in items:
                walk(item.path) if item.is_dir() else item.stat()

    baseline, cores = best(read_headers, rounds=3), os.cpu_count() or 1
    one, every = (best(collector.paused()(functools.partial(scan, count)), rounds=2) for count in (1, cores))
    yield ratio("first scan of 100,000 packages, one core", one, baseline, 8)
    yield f"  on all {cores} cores", f"{every / baseline:.2f} times", "none", None
    cache = ucp.open_cache(project=root)
    assert (cache.status().entries, len(cache.plan_prune().remove), cache.check().ok) == (10_000, 1000, True)
    baseline = best(functools.partial(walk, str(project.content)))
    for name, look in {"status": cache.status, "check": cache.check, "plan": cache.plan_prune}.items():
        yield ratio(f"{name} from files, 10,000 entries", best(look), baseline, 2)
    memory = max(map(peak, (cache.status, cache.check, cache.plan_prune)))
    yield "  peak memory", f"{memory / 1e6:.0f} MB", "under 300 MB", memory < 300e6


# Each asset that the stand-in editor translates takes this long.
SLOW = """
import time
from fake_unreal.core.usd.recipe import Recipe
fill = Recipe.fill
Recipe.fill = lambda *arguments: (time.sleep(1), fill(*arguments))
"""


def farm(root: Path) -> Iterator[Row]:
    """The three steps of a job, on 65 new stages with three assets of their own and one library that all share."""
    engine, times = str(create_engine(root / "Engine", "5.8")), {}

    def step(project: Path, name: str, numbers: range) -> float:
        start, given = time.perf_counter(), [str(project), engine, projects.CACHE, str(project / "out")]
        task = [sys.executable, "-m", "usd_cache_persistence.host.farm_task", name]
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        assert not any(each.wait() for each in [subprocess.Popen([*task, str(n), *given], **quiet) for n in numbers])
        return time.perf_counter() - start

    for shards in (1, 8):
        projects.stages_sharing_a_library(project := root / str(shards), 65)
        projects.write(project / "Content/Python/init_unreal.py", SLOW)
        assert not execute(["install", "--project", str(project)]).exit_code
        steps = {"--plan": range(shards, shards + 1), "--warm": range(1, shards + 1), "--merge": range(1)}
        times[shards] = [step(project, name, numbers) for name, numbers in steps.items()]
    one, eight = sum(times[1]), sum(times[8])
    yield (
        "a farm job on 8 shards",
        f"{one / eight:.1f} times faster ({eight:.0f} s / {one:.0f} s)",
        "at least 5 times",
        one >= 5 * eight,
    )
    yield "  its plan, warm and merge", ", ".join(f"{seconds:.1f} s" for seconds in times[8]), "none", None


def first_look(root: Path) -> Iterator[Row]:
    """On each project in the folder that UCP_SAMPLES names, or else on the demo's."""
    if samples := os.environ.get("UCP_SAMPLES"):
        shutil.copytree(samples, root / "all", copy_function=shutil.copyfile)
    else:
        with contextlib.closing(fake_unreal.install("5.8", demo_project.write_files(root / "all/demo"), sandbox=False)):
            ucp.open_cache().warm()
    # As after an install, modules are compiled once.
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(root / "compiled"), "PYTHONDONTWRITEBYTECODE": ""}

    def seconds(folder: Path, *words: str) -> float:
        run = functools.partial(subprocess.run, cwd=folder, env=environment, capture_output=True, check=True)
        return best(lambda: run([sys.executable, *words]), rounds=15)

    for file in sorted(root.glob("all/*/*.uproject")):
        ours = seconds(file.parent, "-m", "usd_cache_persistence", "cache", "status")
        baseline = seconds(file.parent, "-c", "import argparse, json, logging, pathlib")
        yield ratio(f"the whole `cache status` process, {file.parent.name}", ours, baseline, 5)


def snapshots(root: Path) -> Iterator[Row]:
    dice, header = random.Random(1), Header("big", "/Game/Map", "2026-01-01T00:00:00+00:00")
    records = (
        b"/Game/Maps/Harbour.Harbour:PersistentLevel.Actor_%d\0" % n + dice.randbytes(24) for n in range(700_000)
    )
    payload = b"".join(records)[:50_000_000]
    projects.write(root / "P.uproject", "{}")
    store = ucp.open_snapshots(root).store

    def bare() -> None:
        hashlib.sha256(payload)
        with open(root / "bare", "wb") as stream:
            stream.write(zlib.compress(payload, snapshot_file.COMPRESSION))
            stream.flush()
            os.fsync(stream.fileno())
        hashlib.sha256(zlib.decompress((root / "bare").read_bytes()))
        (root / "bare").unlink()

    def ours() -> None:
        store.save(header, payload)
        assert len(store.load("big")[1]) == len(payload)
        store.file_of("big").unlink()

    yield ratio("save and load a 50 MB payload", best(ours, rounds=5), best(bare, rounds=5), 1.3)
    memory = 1 + peak(ours) / len(payload)
    yield "  peak memory, the payload included", f"{memory:.2f} times the payload", "at most 3 times", memory <= 3
    times = []
    for size in (1_000_000, 1000):
        projects.write(root / f"{size}/P.uproject", "{}")
        opened, data = ucp.open_snapshots(root / str(size)), dice.randbytes(size)
        for number in range(1000):
            opened.store.save(Header(f"s{number}", header.map, header.created), data)
        times.append(best(opened.list, rounds=15))
    yield ratio("list 1,000 snapshots of 1 MB", times[0], times[1], 1.5)


def payloads(root: Path) -> Iterator[Row]:
    """Reading is parsing a payload and decoding its values. Retargeting is parsing, rewriting and writing it."""

    def read(data: bytes) -> object:
        return [record.properties for level in read_payload(data).levels for record in level.records()]

    def retarget(data: bytes) -> bytes:
        return write_payload(rewrite(read_payload(data), projects.WORLD, 0).payload)

    small, large = projects.cooked_payload(10_000), projects.cooked_payload(100_000)
    assert retarget(small).count(b"UEDPIE_0") > 30_000
    first, second = (best(collector.paused()(functools.partial(retarget, data)), rounds=3) for data in (small, large))
    yield ratio("retarget 10,000 actors", first, best(collector.paused()(lambda: read(small)), rounds=3), 3)
    memory = peak(lambda: retarget(large)) / peak(lambda: retarget(small))
    linear = max(second / first, memory) <= 12.5
    yield (
        "  100,000 against 10,000",
        f"{second / first:.1f} times as long, {memory:.1f} times the memory",
        "about 10",
        linear,
    )


def report(root: Path) -> Iterator[Row]:
    projects.large_cache(root / "cache", "5.8", 100_000, superseded=10).close()
    projects.write(root / "cache/Game.uproject", "{}")
    cache = ucp.open_cache(project=root / "cache")
    file = cache.report().file
    ours, status = best(cache.report, rounds=2), best(cache.status, rounds=2)
    measured = f"{ours / status:.2f} times a status ({ours:.1f} s, {file.stat().st_size / 1e6:.0f} MB)"
    yield "a report of 100,000 entries", measured, "none", None
    projects.write(root / "world/P.uproject", "{}")
    store = ucp.open_snapshots(root / "world").store
    for number in range(20):
        header = Header(f"s{number}", projects.WORLD, f"2026-01-01T00:00:{number:02}+00:00")
        store.save(header, projects.cooked_payload(5000 + number))
    first, second = (best(functools.partial(ucp.report, project=root / "world"), rounds=1) for _ in range(2))
    measured = f"{first / second:.0f} times faster ({second * 1000:.0f} ms / {first:.1f} s)"
    size = store.scan()[0][0].header.bytes / 1e6
    yield f"a second report of 20 snapshots of {size:.0f} MB", measured, "none", None


# The headless engine has imported much of the standard library. An editor has not, so that is forgotten again.
START_UP = """
import os, sys, time
fresh = set(sys.modules)
sys.path.insert(0, {folder!r})
sys.path.append({packages!r})
if {engine}:
    import fake_unreal
    editor = fake_unreal.install("5.8", {root!r})
    kept = {{name: sys.modules.pop(name) for name in set(sys.modules) - fresh - {{"unreal"}}}}
code = compile({code!r}, "init_unreal.py", "exec")
start = time.perf_counter()
exec(code)
print(time.perf_counter() - start - (editor.seconds if {engine} else 0), int("pxr" in sys.modules))
assert not {engine} or editor.menu()
"""


def start_up(root: Path) -> Iterator[Row]:
    folder = Path(__file__).parents[1] / "Content/Python"
    packages = str(Path(UsdUtils.__file__).parents[2])

    def measure(code: str, engine: bool) -> list[float]:
        script = START_UP.format(folder=str(folder), packages=packages, root=str(root), code=code, engine=engine)
        runs = (subprocess.check_output([sys.executable, "-S", "-c", script]) for _ in range(15))
        return min(list(map(float, output.split())) for output in runs)

    ours, pxr = measure((folder / "init_unreal.py").read_text(), True)
    yield ratio("editor start-up", ours, measure("import json, argparse, logging", False)[0], 1)
    yield "  pxr imported", "yes" if pxr else "no", "no", not pxr


def main() -> int:
    parts = {
        part.__name__: part
        for part in (warm, cold_warm, cache, apply, farm, files, first_look, snapshots, payloads, report, start_up)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    names = parser.parse_args().parts or list(parts)
    if unknown := set(names) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    rows: list[Row] = []
    for name in names:
        print(f"Measuring {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            rows += parts[name](Path(folder))
    shown = ((*row[:3], {True: "met", False: "MISSED", None: ""}[row[3]]) for row in rows)
    print("\n".join(table(("Work", "Measured", "Target", ""), shown)))
    return int(any(row[3] is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
