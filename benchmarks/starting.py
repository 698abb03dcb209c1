"""What it costs to start: a whole command in the terminal, and the plugin in an editor."""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pxr import UsdUtils

import fake_unreal
import usd_cache_persistence as ucp
from measuring import Row, best_in_turn, ratio
from usd_cache_persistence.cli import demo_project

ROUNDS = 15
PLUGIN_CODE = Path(__file__).parents[1] / "Content/Python"


def first_look(root: Path) -> Iterator[Row]:
    """`cache status` on each project in the folder that UCP_SAMPLES names, or else on the demo's."""
    if samples := os.environ.get("UCP_SAMPLES"):
        shutil.copytree(samples, root / "all", copy_function=shutil.copyfile)
    else:
        demo = demo_project.write_files(root / "all/demo")
        with contextlib.closing(fake_unreal.install("5.8", demo, sandbox=False)):
            ucp.open_cache().warm()
    # As after an install, modules are compiled once.
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(root / "compiled"), "PYTHONDONTWRITEBYTECODE": ""}

    def python(folder: Path, *words: str) -> None:
        subprocess.run([sys.executable, *words], cwd=folder, env=environment, capture_output=True, check=True)

    files = sorted(root.glob("all/*/*.uproject"))
    if not files:
        sys.exit(f"UCP_SAMPLES names {samples}, but no folder directly in it has a .uproject file.")
    for file in files:
        status = functools.partial(python, file.parent, "-m", "usd_cache_persistence", "cache", "status")
        imports = functools.partial(python, file.parent, "-c", "import argparse, json, logging, pathlib")
        ours, baseline = best_in_turn(status, imports, rounds=ROUNDS)
        yield ratio(f"the whole `cache status` process, {file.parent.name}", ours, baseline, 5)


# The headless engine has imported much of the standard library. An editor has not, so that is forgotten again.
_TIMED_SCRIPT = """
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


class _Start(NamedTuple):
    seconds: float
    imported_pxr: bool


def _start(root: Path, code: str, with_engine: bool) -> _Start:
    """Time some code in a new interpreter."""
    packages = str(Path(UsdUtils.__file__).parents[2])
    script = _TIMED_SCRIPT.format(
        folder=str(PLUGIN_CODE), packages=packages, root=str(root), code=code, engine=with_engine
    )
    seconds, imported_pxr = subprocess.check_output([sys.executable, "-S", "-c", script]).split()
    return _Start(float(seconds), bool(int(imported_pxr)))


def editor_start_up(root: Path) -> Iterator[Row]:
    """The plugin's `init_unreal.py`, which every editor runs."""
    init_unreal = (PLUGIN_CODE / "init_unreal.py").read_text()
    ours = min(_start(root, init_unreal, with_engine=True) for _ in range(ROUNDS))
    baseline = min(_start(root, "import json, argparse, logging", with_engine=False) for _ in range(ROUNDS))
    yield ratio("editor start-up", ours.seconds, baseline.seconds, 1)
    yield Row("  pxr imported", "yes" if ours.imported_pxr else "no", "no", not ours.imported_pxr)
