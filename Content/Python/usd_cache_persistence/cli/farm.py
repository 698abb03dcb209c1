"""Write a job for a render farm that warms, prunes and checks the caches, as an Open Job Description template."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Needs, Verb, flag
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.formats.usd_exports import BUDGETED
from usd_cache_persistence.project.paths import Project, is_before_5_5
from usd_cache_persistence.project.policy import Policy
from usd_cache_persistence.project.working_copy import require_replaceable

MOST_SHARDS = 1000
JOB_NAME = "Warm, prune and check USD caches"
# A job bundle is a folder that holds a template of one of these names.
BUNDLE_TEMPLATE = "template.json"
BUNDLE_TEMPLATE_IN_YAML = "template.yaml"

Json = dict[str, Any]


def template(project: Project, caches: list[str], shards: int | None = None) -> Json:
    """Return the job template. With `shards`, it is for the first cache alone."""
    return {
        "specificationVersion": "jobtemplate-2023-09",
        "name": JOB_NAME,
        "parameterDefinitions": _parameters(project),
        "steps": _one_task_for_each(caches) if shards is None else _sharded_steps(caches[0], shards),
    }


def _parameters(project: Project) -> list[Json]:
    """The specification lets a path's default be relative only, so the project and the engine have none."""
    python = "A Python that has usd-cache-persistence installed."
    return [
        # With any other data flow, Deadline Cloud would upload the project and give each worker a copy of its own.
        _folder_parameter("Project", "NONE", f"The folder that holds {project.file.name}, shared by all workers."),
        _folder_parameter("Engine", "NONE", "The folder that holds Engine/."),
        {**_folder_parameter("OutputDir", "OUT", "Receives one JSON result for each cache."), "default": "ucp-results"},
        {"name": "Python", "type": "STRING", "description": python, "default": sys.executable},
    ]


def _folder_parameter(name: str, data_flow: str, description: str) -> Json:
    return {"name": name, "type": "PATH", "objectType": "DIRECTORY", "dataFlow": data_flow, "description": description}


def _one_task_for_each(caches: list[str]) -> list[Json]:
    tasks = {"name": "Cache", "type": "STRING", "range": caches}
    return [_step("Caches", "{{Task.Param.Cache}}", [], tasks=tasks)]


def _sharded_steps(cache: str, shards: int) -> list[Json]:
    tasks = {"name": "Shard", "type": "INT", "range": f"1-{shards}"}
    return [
        _step("Plan", cache, ["--plan", str(shards)]),
        _step("Warm", cache, ["--warm", "{{Task.Param.Shard}}"], after="Plan", tasks=tasks),
        _step("Merge", cache, ["--merge", str(shards)], after="Warm"),
    ]


def _step(name: str, cache: str, first_arguments: list[str], after: str = "", tasks: Json | None = None) -> Json:
    """Return a step that runs `host.farm_task`, once or for each value of the parameter `tasks`."""
    step: Json = {"name": name}
    if after:
        step["dependencies"] = [{"dependsOn": after}]
    if tasks:
        step["parameterSpace"] = {"taskParameterDefinitions": [tasks]}
    arguments = [*first_arguments, "{{Param.Project}}", "{{Param.Engine}}", cache, "{{Param.OutputDir}}"]
    action = {
        "command": "{{Param.Python}}",
        "args": ["-m", "usd_cache_persistence.host.farm_task", *arguments],
        # The task is told first, so that it can end its editor.
        "cancelation": {"mode": "NOTIFY_THEN_TERMINATE"},
    }
    step["script"] = {"actions": {"onRun": action}}
    return step


def _is_our_template(start: bytes) -> bool:
    return f'"{JOB_NAME}"'.encode() in start[:200]


def _require_shardable(context: Context, cache: str, shards: int) -> None:
    if not 1 <= shards <= MOST_SHARDS:
        raise UsageError(f"--shards takes a number from 1 to {MOST_SHARDS}.")
    saved = context.content().get(cache)
    is_budgeted = saved.class_name == BUDGETED if saved else is_before_5_5(context.project.version)
    if is_budgeted:
        raise UsageError(
            f"{cache} is a budgeted cache, which is one file and cannot be split among workers. Leave --shards out."
        )


class Request(Verb[Message]):
    needs = Needs.TERMINAL
    output: str | None = flag(
        "--output",
        "the file to write, or a folder for a job bundle (default: a file in the project's Saved folder)",
        metavar="FILE",
    )
    shards: int | None = flag("--shards", "spread one cache's warm over this many workers", type=int, metavar="N")
    cache: str | None = flag(
        "--cache",
        "make the job for this cache only (default: every cache in the policy file, or with --shards, the "
        "project's default cache)",
        parse_package,
        metavar="/Game/Path",
    )

    def run(self, context: Context) -> Message:
        project = context.project
        caches = self._caches(Policy(project))
        if self.shards is not None:
            _require_shardable(context, caches[0], self.shards)
        if any("{{" in cache for cache in caches):
            raise UsageError("A cache path with {{ in it would be read as a template expression. Rename that cache.")
        file = self._template_file(project)
        storage.write_bytes(file, json.dumps(template(project, caches, self.shards), indent=2).encode() + b"\n")
        # Plan and Merge are tasks too.
        tasks = count(self.shards + 2 if self.shards else len(caches), "task")
        what = f"the job bundle {file.parent}" if file.name == BUNDLE_TEMPLATE else "it"
        text = (
            f"Wrote {file}, with {tasks}. Submit {what} with the parameters Project and Engine, "
            "which must be folders that every worker can reach."
        )
        return Message(text, {"file": str(file), "caches": caches})

    def _caches(self, policy: Policy) -> list[str]:
        if self.cache:
            return [self.cache]
        with_a_section = [cache for cache in policy.caches if policy.sections_of(cache)]
        if self.shards is not None or not with_a_section:
            return [policy.default_cache]
        return with_a_section

    def _template_file(self, project: Project) -> Path:
        if not self.output:
            return project.store / "farm.json"
        file = Path(os.path.abspath(self.output))
        if file.is_dir() or self.output.endswith(("/", os.sep)):
            file = _template_in_bundle(file)
        require_replaceable(file, "a job template of ours", _is_our_template)
        return file


def _template_in_bundle(folder: Path) -> Path:
    if folder.is_file():
        raise RefusedError(f"{folder} is a file, so it cannot hold a job bundle. Choose another folder.")
    if (folder / BUNDLE_TEMPLATE_IN_YAML).exists():
        raise RefusedError(
            f"{folder} is another job's bundle: it holds {BUNDLE_TEMPLATE_IN_YAML}. Choose another folder."
        )
    return folder / BUNDLE_TEMPLATE
