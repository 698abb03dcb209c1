"""Where a call to the API runs: in the open editor, or on a project's files."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Union

from usd_cache_persistence.base.progress import Watcher, unwatched
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.errors import EditorNeededError
from usd_cache_persistence.project.paths import Project, find_project

if TYPE_CHECKING:
    from usd_cache_persistence.engine.editor import LiveEditor

File = Union[str, os.PathLike[str]]


def live_editor() -> LiveEditor:
    """Return the editor that this Python runs in, or raise EditorNeededError."""
    # An editor has always imported `unreal`. Trying to would find the unreal-stub package, which does not parse.
    if "unreal" not in sys.modules:
        raise EditorNeededError("To look at a project's files, pass project=.")
    from usd_cache_persistence.engine.editor import LiveEditor

    return LiveEditor()


def context_for(project: File | None, watch: Watcher = unwatched) -> Context:
    """Return the context of the open editor, or with `project`, of that project's files."""
    if project is None:
        return Context.inside(live_editor(), watch)
    found = Project.at(find_project(os.fspath(project), Path.cwd()))
    # A Project remembers what it has read, so each command gets a new one.
    return Context(lambda: Project(found.file, found.saved), watch=watch)
