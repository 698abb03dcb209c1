"""The JSON file that a farm task leaves, from which a studio's script learns what to submit."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.workspace import folder_name
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.working_copy import FileChanges

FORMAT = storage.Format(1)
# The exit code in the file until the task has ended, so that a task that was killed does not pass for a success.
UNFINISHED = 1


class TaskResult:
    """What one task has done to one cache. The file is written at the start, and again after each step.

    A task that is run again finds nothing left to do, yet what the first attempt changed must still be submitted. So
    the earlier attempt's files stay in the list if it failed, or if the caller knows that this `is_repeat`.
    """

    def __init__(self, project: Project | None, cache: str, output_folder: str, is_repeat: bool = False) -> None:
        """`project` is None if it cannot be found, which the first step will report."""
        name = f"{folder_name(cache)}.json"
        self._cache = cache
        self._files = [Path(output_folder, name)]
        self._steps: dict[str, dict[str, Any]] = {}
        self._earlier: dict[str, Any] = {}
        if project:
            # Another attempt may run on another worker, with another output folder, so the project keeps a copy.
            copy = project.store / "farm" / name
            self._files.insert(0, copy)
            earlier = _read(copy)
            if is_repeat or earlier.get("exit_code"):
                self._earlier = earlier
        self._write(UNFINISHED)

    def add(self, step: str, data: dict[str, Any]) -> None:
        """Add the JSON result of a step."""
        self._steps[step] = data
        self._write(UNFINISHED)

    def add_fix(self, data: dict[str, Any]) -> None:
        """Add the JSON result of a fix. Its warm, prune and check also stand under keys of their own."""
        # A fix that could not run has only an error, and a script looks for that under the first step.
        parts = data["steps"][0] if "steps" in data else {"warm": data}
        self._steps.update({name: parts[name] for name in ("warm", "prune") if name in parts})
        if "findings" in data:
            self._steps["check"] = {
                key: data[key] for key in ("findings", "caches", "ok", "notes", "headless", "source")
            }
        self.add("fix", data)

    def finish(self, exit_code: int) -> int:
        """Write the task's exit code, and return it."""
        self._write(exit_code)
        return exit_code

    def _write(self, exit_code: int) -> None:
        changes = _all_changes([self._earlier, *self._steps.values()])
        for file in self._files:
            FORMAT.write(file, {"cache": self._cache, "exit_code": exit_code, **changes, **self._steps})


def _read(file: Path) -> dict[str, Any]:
    try:
        return FORMAT.read(file)
    except (FileNotFoundError, DamagedError):
        return {}


def _all_changes(results: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the keys `changed_files` and `changes` for several results, which are in the order of their steps."""
    results = [result for result in results if result.get("changed_files")]
    # The plugin of an earlier release does not say what it did to each file.
    if not all("changes" in result for result in results):
        return {"changed_files": sorted({file for result in results for file in result["changed_files"]})}
    changes = FileChanges()
    for result in results:
        kinds = result["changes"]
        changes.note(map(Path, kinds["added"]), existed=False)
        changes.note(map(Path, [*kinds["edited"], *kinds["deleted"]]), existed=True)
    files = changes.snapshot()
    return {"changed_files": sorted(map(str, files)), "changes": files.to_json()}
