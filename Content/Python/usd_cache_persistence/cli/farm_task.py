"""The task of a farm job without shards, and the end of one with them: warm, prune and check one cache."""

from __future__ import annotations

from pathlib import Path

from usd_cache_persistence.cli.farm_result import TaskResult
from usd_cache_persistence.cli.main import execute
from usd_cache_persistence.commands.runner import Outcome
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.project.paths import Project, find_project
from usd_cache_persistence.project.policy import Policy

# Each step's name in the result file, and its command.
STEPS = {"warm": ["cache", "warm"], "prune": ["cache", "prune", "--apply"], "check": ["cache", "check"]}


def show(outcome: Outcome) -> Outcome:
    """Print an outcome to the task's log, and return it."""
    print(*filter(None, (outcome.text, outcome.error)), sep="\n", flush=True)
    return outcome


def run_task(project: str, engine: str, cache: str, output_folder: str) -> int:
    """Run the whole task, and return its exit code. `project` is a `.uproject` or its folder."""
    return run_steps(project, engine, cache, TaskResult(_find(project), cache, output_folder))


def run_steps(project: str, engine: str, cache: str, result: TaskResult) -> int:
    """Warm, prune and check, adding each to `result`. Returns the first exit code that is not 0."""
    options = ["--project", project, "--engine", engine, "--cache", cache]
    exit_code = 0
    for step, words in STEPS.items():
        if step == "warm" and _has_nothing_to_warm(project, cache):
            continue
        # After a failed warm, entries that are still needed could look unused.
        if step == "prune" and exit_code:
            continue
        outcome = show(execute([*words, *options]))
        result.add(step, outcome.data)
        exit_code = exit_code or outcome.exit_code
        # A wrong set-up, or an engine that cannot be run, would stop the other steps in the same way.
        if exit_code >= UsageError.exit_code:
            break
    return result.finish(exit_code)


def _find(project: str) -> Project | None:
    try:
        return Project.at(find_project(project, Path.cwd()))
    except UsageError:
        return None


def _has_nothing_to_warm(project: str, cache: str) -> bool:
    """A cache may have a section only for its limits. Any section's maps may lead to it, though."""
    try:
        policy = Policy(Project.at(find_project(project, Path.cwd())))
    except UcpError:
        # The warm will report it.
        return False
    return not policy.for_cache(cache).names_something and not policy.protecting(cache).maps
