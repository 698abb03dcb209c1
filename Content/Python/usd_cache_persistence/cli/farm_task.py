"""What one task of the farm template runs."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.workspace import folder_name
from usd_cache_persistence.cli.main import execute
from usd_cache_persistence.commands.runner import Outcome
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.project.paths import Project, find_project
from usd_cache_persistence.project.policy import Policy

FORMAT = storage.Format(1)


def show(outcome: Outcome) -> Outcome:
    print(*filter(None, (outcome.text, outcome.error)), sep="\n", flush=True)
    return outcome


def run_task(project_file: str, engine: str, cache: str, output: str, before: Mapping[str, Any] = {}) -> int:
    """Warm, prune and check one cache, in turn. After a failed warm nothing is pruned. The project may be a folder."""
    options = ["--project", project_file, "--engine", engine, "--cache", cache]
    steps = {"warm": ["warm"], "prune": ["prune", "--apply"], "check": ["check"]}
    file = Path(output, f"{folder_name(cache)}.json")
    file.unlink(missing_ok=True)
    with contextlib.suppress(UcpError):  # The warm reports a bad policy file.
        policy = Policy(Project.at(find_project(project_file, Path.cwd())))
        if not policy.for_cache(cache).names_something and not policy.protecting(cache).maps:
            del steps["warm"]
    results = dict(before)
    code = 0
    for name, words in steps.items():
        if not (code and name == "prune") and code < 2:
            outcome = show(execute(["cache", *words, *options]))
            results[name], code = outcome.data, code or outcome.exit_code
    changed = sorted({changed for result in results.values() for changed in result.get("changed_files", ())})
    FORMAT.write(file, {"cache": cache, "exit_code": code, "changed_files": changed, **results})
    return code
