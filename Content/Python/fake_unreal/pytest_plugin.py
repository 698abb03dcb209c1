"""pytest fixtures. They are found by themselves once the package is installed."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pytest

import fake_unreal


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
