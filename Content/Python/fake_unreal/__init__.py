"""A strict, headless stand-in for the Unreal Editor's `unreal` module."""

from __future__ import annotations

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from fake_unreal.core.guard import EngineCrash, EnsureFailed
from fake_unreal.core.session import Launch
from fake_unreal.handle import Editor, Placed
from fake_unreal.shapes import PLUGINS, VERSIONS
from fake_unreal.values import Maybe, Struct

__all__ = ["VERSIONS", "Editor", "EngineCrash", "EnsureFailed", "Maybe", "Placed", "Struct", "install"]


def install(
    version: str = "5.8",
    project: str | os.PathLike[str] | None = None,
    *,
    sandbox: bool = True,
    commandlet: bool = False,
    unattended: bool = False,
    plugins: Iterable[str] = PLUGINS,
    command_line: str = "",
) -> Editor:
    """Start a headless editor, so that `import unreal` finds it, and return its test controls.

    `project` is a `.uproject` file or its folder. In the `sandbox`, everything is written under the
    project's `Saved/Headless/<version>`, and the default is the nearest project above the working
    directory. Failing that it is a temporary one.
    """
    # Not "can unreal be imported": the unreal-stub package installs that name too.
    if "_unreal_core" in sys.modules or "_unreal_core" in sys.builtin_module_names:
        raise RuntimeError("fake_unreal does not run inside a real Unreal Editor.")
    if version not in VERSIONS:
        raise ValueError(f"The headless engine is shaped as {', '.join(VERSIONS)}, not as {version!r}.")
    if project is None and sandbox:
        project = next((folder for folder in (Path.cwd(), *Path.cwd().parents) if any(folder.glob("*.uproject"))), None)
    if project is None:
        project = tempfile.mkdtemp(prefix="fake-unreal-")
        atexit.register(shutil.rmtree, project, ignore_errors=True)
    file = Path(os.path.abspath(project))
    if file.suffix.lower() != ".uproject":
        file = min(file.glob("*.uproject"), default=file / "Headless.uproject")
    return Editor(Launch(version, file, sandbox, commandlet, unattended, frozenset(plugins), command_line))
