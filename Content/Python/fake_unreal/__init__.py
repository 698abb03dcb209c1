"""A strict, headless stand-in for the Unreal Editor's `unreal` module.

`install` starts an editor and returns its test controls. Inside, each of these imports only those listed after it:

    standin, pytest_plugin   an editor as a process, and as a pytest fixture
    handle                   the test controls
    shapes                   what differs between versions of the engine
    api                      the names of the `unreal` module
    core, values             what the engine does, and its value types
"""

from __future__ import annotations

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from fake_unreal.core.base.guard import EngineCrash, EnsureFailed
from fake_unreal.core.base.launch import Launch
from fake_unreal.handle import Editor, Placed
from fake_unreal.shapes import PLUGINS, VERSIONS
from fake_unreal.values import Maybe, Struct
from fake_unreal.values.gameplay import Choice, Typed

__all__ = [
    "VERSIONS",
    "Choice",
    "Editor",
    "EngineCrash",
    "EnsureFailed",
    "Maybe",
    "Placed",
    "Struct",
    "Typed",
    "install",
]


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
    directory. Failing that it is a temporary one. Without the sandbox, the project's own packages are loaded,
    saved and deleted.
    """
    # Not "can unreal be imported": the unreal-stub package installs that name too.
    if "_unreal_core" in sys.modules or "_unreal_core" in sys.builtin_module_names:
        raise RuntimeError("fake_unreal does not run inside a real Unreal Editor.")
    if version not in VERSIONS:
        raise ValueError(f"The headless engine is shaped as {', '.join(VERSIONS)}, not as {version!r}.")
    project_file = _project_file(project, sandbox)
    return Editor(Launch(version, project_file, sandbox, commandlet, unattended, frozenset(plugins), command_line))


def _project_file(project: str | os.PathLike[str] | None, sandbox: bool) -> Path:
    """Return the `.uproject` file to start with. It need not exist."""
    # Only the sandbox may adopt a project that nobody named, since it writes nothing of the project's.
    if project is None and sandbox:
        project = _nearest_project()
    if project is None:
        project = tempfile.mkdtemp(prefix="fake-unreal-")
        atexit.register(shutil.rmtree, project, ignore_errors=True)
    path = Path(os.path.abspath(project))
    if path.suffix.lower() == ".uproject":
        return path
    return min(path.glob("*.uproject"), default=path / "Headless.uproject")


def _nearest_project() -> Path | None:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if any(folder.glob("*.uproject")):
            return folder
    return None
