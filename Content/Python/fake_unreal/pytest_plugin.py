"""pytest fixtures. They are found by themselves once the package is installed."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

import pytest

import fake_unreal


def _project_has_its_own_unreal() -> bool:
    """The unreal-stub package does not count. It has the file `unreal/unreal.py`, which does not even parse."""
    spec = PathFinder.find_spec("unreal")
    if spec is None or not spec.origin:
        return False
    return not (Path(spec.origin).parent.parent / "unreal" / "unreal.py").exists()


class _WhileCollecting(MetaPathFinder, Loader):
    """Starts an editor for a module that imports `unreal` at its top. It is closed before the first test."""

    editor: fake_unreal.Editor | None = None

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != "unreal" or _project_has_its_own_unreal():
            return None
        return ModuleSpec(name, self)

    def exec_module(self, module: ModuleType) -> None:
        # This puts the real module into sys.modules, and the import system takes it from there.
        self.editor = fake_unreal.install(sandbox=False)

    def finish(self) -> None:
        """Stop answering for `unreal`, and close the editor if one was started."""
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        if self.editor:
            self.editor.close()


_collecting = _WhileCollecting()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    """Be ready before any `conftest.py` is imported, since that may import `unreal` too."""
    sys.meta_path.insert(0, _collecting)


def pytest_collection_finish() -> None:
    """From here on, only a test's own fixture provides `unreal`."""
    _collecting.finish()


@pytest.fixture(params=fake_unreal.VERSIONS)
def unreal_version(request: pytest.FixtureRequest) -> str:
    """Each shape in turn. Parametrize a test on this name to choose."""
    return str(request.param)


@pytest.fixture
def unreal_editor(unreal_version: str, tmp_path: Path) -> Iterator[fake_unreal.Editor]:
    """A running headless editor on an empty project of its own."""
    project = tmp_path / "Project" / "Project.uproject"
    (project.parent / "Config").mkdir(parents=True)
    project.write_text('{\n\t"FileVersion": 3\n}\n', encoding="utf-8")
    editor = fake_unreal.install(unreal_version, project, sandbox=False)
    yield editor
    editor.close()
