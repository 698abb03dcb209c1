"""An Open Job Description template for the policy's caches."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.wording import count
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Needs, Verb, output
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import Policy
from usd_cache_persistence.project.working_copy import require_replaceable


def template(project: Project, caches: list[str]) -> dict[str, Any]:
    def path(name: str, kind: str, flow: str, description: str, default: object) -> dict[str, Any]:
        definition = {"name": name, "type": "PATH", "objectType": kind, "dataFlow": flow, "description": description}
        return {**definition, "default": str(default)} if default else definition

    python = "A Python that has usd-cache-persistence installed."
    values = ["{{Param.Project}}", "{{Param.Engine}}", "{{Task.Param.Cache}}", "{{Param.OutputDir}}"]
    return {
        "specificationVersion": "jobtemplate-2023-09",
        "name": "Warm, prune and check USD caches",
        # The specification lets a path's default be relative only, so paths are given at submission.
        "parameterDefinitions": [
            path("Project", "FILE", "INOUT", f"The project file, {project.file.name}.", None),
            path("Engine", "DIRECTORY", "NONE", "The folder that holds Engine/.", None),
            path("OutputDir", "DIRECTORY", "OUT", "Receives one JSON result for each cache.", "ucp-results"),
            {"name": "Python", "type": "STRING", "description": python, "default": sys.executable},
        ],
        "steps": [
            {
                "name": "Caches",
                "parameterSpace": {"taskParameterDefinitions": [{"name": "Cache", "type": "STRING", "range": caches}]},
                "script": {
                    "actions": {
                        "onRun": {
                            "command": "{{Param.Python}}",
                            "args": ["-m", "usd_cache_persistence.host.farm_task", *values],
                            "cancelation": {"mode": "NOTIFY_THEN_TERMINATE"},
                        }
                    }
                },
            }
        ],
    }


class Request(Verb[Message]):
    needs = Needs.TERMINAL
    output: str | None = output()

    def run(self, context: Context) -> Message:
        project, policy = context.project, Policy(context.project)
        caches = [cache for cache in policy.caches if policy.sections_of(cache)] or [policy.default_cache]
        if any("{{" in cache for cache in caches):
            raise UsageError("A cache path with {{ in it would be read as a template expression. Rename that cache.")
        file = Path(self.output or project.store / "farm.json")
        if self.output:
            require_replaceable(
                file, "a job template of ours", lambda start: b'"Warm, prune and check USD' in start[:200]
            )
        storage.write_bytes(file, json.dumps(template(project, caches), indent=2).encode() + b"\n")
        text = f"Wrote {file}, with {count(len(caches), 'task')}. Submit it with the parameters Project and Engine."
        return Message(text, {"file": str(file), "caches": caches})
