"""The task of a farm job without shards, and the end of one with them: `cache fix --apply` for one cache."""

from __future__ import annotations

from pathlib import Path

from usd_cache_persistence.cli.farm_result import TaskResult
from usd_cache_persistence.cli.main import execute
from usd_cache_persistence.commands.runner import Outcome
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.project.paths import Project, find_project


def show(outcome: Outcome) -> Outcome:
    """Print an outcome to the task's log, and return it."""
    print(*filter(None, (outcome.text, outcome.error)), sep="\n", flush=True)
    return outcome


def run_task(project: str, engine: str, cache: str, output_folder: str) -> int:
    """Run the whole task, and return its exit code. `project` is a `.uproject` or its folder."""
    return run_fix(project, engine, cache, TaskResult(_find(project), cache, output_folder))


def run_fix(project: str, engine: str, cache: str, result: TaskResult) -> int:
    """Fix a cache, which starts an editor only if there is something to do. Returns the exit code."""
    outcome = show(execute(["cache", "fix", "--apply", "--project", project, "--engine", engine, "--cache", cache]))
    result.add_fix(outcome.data)
    return result.finish(outcome.exit_code)


def _find(project: str) -> Project | None:
    try:
        return Project.at(find_project(project, Path.cwd()))
    except UsageError:
        return None
