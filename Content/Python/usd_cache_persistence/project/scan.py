"""Reading from each package what the content index keeps of it, on every core if there are many."""

from __future__ import annotations

import enum
import json
import math
import os
import sys
from collections.abc import Generator, Sequence
from typing import Any, Union

from usd_cache_persistence.formats import usd_exports
from usd_cache_persistence.formats.package import Package, read_package
from usd_cache_persistence.formats.registry_data import read_main_asset
from usd_cache_persistence.formats.summary import PackageError, Problem

# How many files one worker process gets. Starting it costs about as much as reading a quarter of them.
SHARE = 4000
# How many files are read in this process between two reports of progress.
BATCH = 500
_SPAWN_NODE = "K2Node_SpawnActorFromClass"

# A row is a plain list, because a hundred thousand of them go to and from JSON. These are its columns.
Row = list[Any]
COLUMN_COUNT = 7
CLASS_NAME, OBJECT, REFERENCES, ORIGINAL_HASH, ACTORS, CAUSE, PROBLEM = range(COLUMN_COUNT)


class NoAccess(enum.Enum):
    """What the system would not let us read."""

    FILE = "not readable"
    FOLDER = "not listed"


# Why a package cannot be read. A row holds the member's name.
Cause = Union[Problem, NoAccess]
CAUSES: dict[str, Cause] = {**Problem.__members__, **NoAccess.__members__}


def read_row(file: str) -> Row:
    """Read one package. If that fails, the row says why."""
    try:
        return read_package(file, _describe)
    except PackageError as error:
        return _unreadable(error.problem, error.problem.value)
    except OSError as error:
        return inaccessible(NoAccess.FILE, error)


def inaccessible(what: NoAccess, error: OSError) -> Row:
    """Return the row of a file or a folder that could not be opened."""
    return _unreadable(what, f"{what.value} ({error.strerror})")


def _unreadable(cause: Cause, problem: str) -> Row:
    return ["", "", "", "", [], cause.name, problem]


def _describe(package: Package) -> Row:
    object_name, class_path = read_main_asset(package.summary)
    class_name = class_path.rpartition(".")[2]
    referred = package.references()
    references = _as_lines(sorted([name for name in referred if not name.startswith("/Script/")]))
    original_hash = ""
    actors = []
    try:
        if package.is_cut_short():
            raise PackageError(Problem.DAMAGED)
        if usd_exports.may_have_usd_objects(package):
            original_hash = usd_exports.original_hash(package)
            actors = usd_exports.stage_actors(package)
    except PackageError as error:
        # The header is whole, so what the package is and what it refers to are still known.
        return [class_name, object_name, references, "", [], error.problem.name, error.problem.value]
    if usd_exports.STAGE_MODULE in referred and (not actors or _SPAWN_NODE in package.export_classes()):
        # It uses stage actors in some other way than by holding them, so it may open a stage while the game runs.
        references += _as_lines([usd_exports.STAGE_MODULE])
    return [class_name, object_name, references, original_hash, actors, "", ""]


def _as_lines(packages: list[str]) -> str:
    """Return names as one text, each after a line end. JSON reads that far more quickly than a list of them."""
    return "\n".join(["", *packages])


def names_in(lines: str) -> list[str]:
    """Return the names in a row's `REFERENCES`, or in those of several rows joined together."""
    return lines.split("\n")[1:]


def read_rows(files: Sequence[str], cores: int) -> Generator[list[Row], None, None]:
    """Yield the rows of many files, in order and some at a time."""
    if cores < 2 or len(files) < SHARE:
        for batch in _chunks(files, BATCH):
            yield list(map(read_row, batch))
        return
    # Imported here, because nearly every command reads only a few files and must start quickly.
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(cores) as pool:
        yield from pool.map(_read_in_a_worker, _chunks(files, min(SHARE, math.ceil(len(files) / cores))))


def _chunks(files: Sequence[str], size: int) -> list[Sequence[str]]:
    return [files[start : start + size] for start in range(0, len(files), size)]


def _read_in_a_worker(files: Sequence[str]) -> list[Row]:
    import subprocess

    # Not multiprocessing, which on Windows would run the caller's own script again.
    import_root = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    code = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as scan; scan.worker_main()"
    command = [sys.executable, "-I", "-c", code, import_root]
    try:
        worker = subprocess.run(command, input=json.dumps(files).encode(), capture_output=True)
        return json.loads(worker.stdout)
    except (OSError, ValueError):
        return list(map(read_row, files))


def worker_main() -> None:
    """Read the files that standard input names, and write their rows to standard output."""
    sys.stdout.write(json.dumps(list(map(read_row, json.load(sys.stdin)))))
