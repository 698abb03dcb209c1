"""What the index keeps of each package, read on every core if there are many."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from usd_cache_persistence.formats import usd_exports
from usd_cache_persistence.formats.package import Package, read_package
from usd_cache_persistence.formats.summary import PackageError

# Starting a worker costs about as much as reading a quarter of these.
SHARE = 4000

# A package's class, its main object, its references, its original hash, its stage actors, and why it cannot be read.
Row = list[Any]


def _describe(package: Package) -> Row:
    assets = package.assets(tags=False)
    # A map's own Blueprint may be listed before it.
    main = next((asset for asset in assets if not asset.name.endswith("_C")), assets[0] if assets else None)
    names = package.hard_references().union(package.soft_references())
    references = sorted([name for name in names if name[:8] != "/Script/"])
    kind, name = (main.class_path.rpartition(".")[2], main.name) if main else ("", "")
    return [kind, name, references, usd_exports.original_hash(package), usd_exports.stage_actors(package), ""]


def unreadable(problem: str) -> Row:
    return ["", "", [], "", [], problem]


def read_row(file: str) -> Row:
    try:
        return read_package(file, _describe)
    except PackageError as error:
        return unreadable(error.problem.value)
    except OSError as error:
        return unreadable(f"not readable ({error.strerror})")


def _in_a_worker(files: Sequence[str]) -> list[Row]:
    import subprocess

    # Not multiprocessing, which on Windows would run the caller's own script again.
    home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    code = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as scan; scan.work()"
    try:
        worker = subprocess.run(
            [sys.executable, "-I", "-c", code, home], input=json.dumps(files).encode(), capture_output=True
        )
        return json.loads(worker.stdout)
    except (OSError, ValueError):
        return list(map(read_row, files))


def work() -> None:
    sys.stdout.write(json.dumps(list(map(read_row, json.load(sys.stdin)))))


def read_rows(files: Sequence[str], cores: int) -> Iterator[list[Row]]:
    """In order, a share at a time."""
    if cores < 2 or len(files) < SHARE:
        yield from (list(map(read_row, files[start : start + 500])) for start in range(0, len(files), 500))
        return
    from concurrent.futures import ThreadPoolExecutor

    size = min(SHARE, -(-len(files) // cores))
    with ThreadPoolExecutor(cores) as pool:
        yield from pool.map(_in_a_worker, (files[start : start + size] for start in range(0, len(files), size)))
