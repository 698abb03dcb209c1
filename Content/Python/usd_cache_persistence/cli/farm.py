"""An Open Job Description template for the policy's caches."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Needs, Verb, flag, output
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.formats.usd_exports import BUDGETED
from usd_cache_persistence.project.paths import Project, is_before_5_5
from usd_cache_persistence.project.policy import Policy
from usd_cache_persistence.project.working_copy import require_replaceable

MOST_SHARDS = 1000


def _step(title: str, cache: str, words: list[str], after: str = "", **task: Any) -> dict[str, Any]:
    values = [*words, "{{Param.Project}}", "{{Param.Engine}}", cache, "{{Param.OutputDir}}"]
    run = {
        "command": "{{Param.Python}}",
        "args": ["-m", "usd_cache_persistence.host.farm_task", *values],
        "cancelation": {"mode": "NOTIFY_THEN_TERMINATE"},
    }
    space = {"parameterSpace": {"taskParameterDefinitions": [task]}} if task else {}
    needs = {"dependencies": [{"dependsOn": after}]} if after else {}
    return {"name": title, **needs, **space, "script": {"actions": {"onRun": run}}}


def _steps(caches: list[str], shards: int | None) -> list[dict[str, Any]]:
    if shards is None:
        return [_step("Caches", "{{Task.Param.Cache}}", [], name="Cache", type="STRING", range=caches)]
    return [
        _step("Plan", caches[0], ["--plan", str(shards)]),
        _step(
            "Warm", caches[0], ["--warm", "{{Task.Param.Shard}}"], "Plan", name="Shard", type="INT", range=f"1-{shards}"
        ),
        _step("Merge", caches[0], ["--merge", str(shards)], "Warm"),
    ]


def template(project: Project, caches: list[str], shards: int | None = None) -> dict[str, Any]:
    def path(name: str, kind: str, flow: str, description: str, default: object) -> dict[str, Any]:
        definition = {"name": name, "type": "PATH", "objectType": kind, "dataFlow": flow, "description": description}
        return {**definition, "default": str(default)} if default else definition

    python = "A Python that has usd-cache-persistence installed."
    return {
        "specificationVersion": "jobtemplate-2023-09",
        "name": "Warm, prune and check USD caches",
        # The specification lets a path's default be relative only, so paths are given at submission.
        "parameterDefinitions": [
            path("Project", "DIRECTORY", "INOUT", f"The folder that holds {project.file.name}.", None),
            path("Engine", "DIRECTORY", "NONE", "The folder that holds Engine/.", None),
            path("OutputDir", "DIRECTORY", "OUT", "Receives one JSON result for each cache.", "ucp-results"),
            {"name": "Python", "type": "STRING", "description": python, "default": sys.executable},
        ],
        "steps": _steps(caches, shards),
    }


class Request(Verb[Message]):
    needs = Needs.TERMINAL
    output: str | None = output()
    shards: int | None = flag("--shards", "spread one cache's warm over this many workers", type=int, metavar="N")
    cache: str | None = flag(
        "--cache", "only this cache (with --shards, default: the project's)", parse_package, metavar="/Game/Path"
    )

    def run(self, context: Context) -> Message:
        project, policy = context.project, Policy(context.project)
        caches = [cache for cache in policy.caches if policy.sections_of(cache)] or [policy.default_cache]
        caches = [self.cache or policy.default_cache] if self.cache or self.shards is not None else caches
        if self.shards is not None:
            if not 0 < self.shards <= MOST_SHARDS:
                raise UsageError(f"--shards takes a number from 1 to {MOST_SHARDS}.")
            saved = context.content().get(caches[0])
            if saved.class_name == BUDGETED if saved else is_before_5_5(project.version):
                raise UsageError(f"{caches[0]} is a budgeted cache, which is one file. Leave --shards out.")
        if any("{{" in cache for cache in caches):
            raise UsageError("A cache path with {{ in it would be read as a template expression. Rename that cache.")
        file = Path(self.output or project.store / "farm.json")
        if self.output:
            require_replaceable(
                file, "a job template of ours", lambda start: b'"Warm, prune and check USD' in start[:200]
            )
        storage.write_bytes(file, json.dumps(template(project, caches, self.shards), indent=2).encode() + b"\n")
        tasks = count(self.shards + 2 if self.shards else len(caches), "task")
        text = f"Wrote {file}, with {tasks}. Submit it with the parameters Project and Engine."
        return Message(text, {"file": str(file), "caches": caches})
