"""`cache pin` and `cache unpin`. They edit the policy file, and need no engine."""

from __future__ import annotations

import os
from collections.abc import Sequence

from usd_cache_persistence import storage
from usd_cache_persistence.commands import boundary
from usd_cache_persistence.commands.views.base import Message
from usd_cache_persistence.config import pins
from usd_cache_persistence.config.asset_paths import bare, matcher, package_of, parse_package
from usd_cache_persistence.config.policy import Policy
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.project import Project
from usd_cache_persistence.stages.patterns import EXTENSIONS, StageFinder, fold, has_wildcard
from usd_cache_persistence.working_copy import WorkingCopy

STAGES, ASSETS = "PinnedStages", "PinnedAssets"


def _is_asset(target: str) -> bool:
    text = bare(target)
    if text.lower().endswith(EXTENSIONS) or not text.startswith("/"):
        return False
    return text.lower().startswith("/game/") or not os.path.isdir(os.path.dirname(text.split("*")[0]))


def _same(project: Project, key: str, first: str, second: str) -> bool:
    def identity(text: str) -> str:
        if key == STAGES:
            return fold(project.name_of(text))
        return (bare(text) if ":" in text else package_of(bare(text))).lower()

    return identity(first) == identity(second)


def _checked(project: Project, target: str) -> tuple[str, str]:
    if _is_asset(target):
        return ASSETS, bare(target)
    found = StageFinder(project).expand(target)
    if not found or not (project.root / found[0]).is_file():
        raise UsageError(
            f"{target} matches no stage in {project.root}. Name a stage relative to the project, "
            "or an asset by its path, like /Game/UsdAssets/MI_Hero."
        )
    return STAGES, project.name_of(target) if has_wildcard(target) else found[0]


def _write(project: Project, working_copy: WorkingCopy, data: bytes) -> None:
    file = project.policy_file
    new = not file.exists()
    working_copy.claim([file])
    storage.write_bytes(file, data)
    if new:
        working_copy.add([file])


def _result(project: Project, text: str, key: str, value: str, changed: bool) -> Message:
    result = Message(text, {"pin": value, "kind": "stage" if key == STAGES else "asset", "changed": changed})
    result.changed_files = [project.policy_file] if changed else []
    return result


def pin(project: Project, working_copy: WorkingCopy, cache: str | None, target: str) -> Message:
    with boundary.command(), project.lock("policy", "the policy file"):
        policy = Policy(project)
        owner = parse_package(cache) if cache else policy.default_cache
        key, value = _checked(project, target.strip())
        if any(_same(project, key, value, pinned) for pinned in pins.pins_in_force(policy, owner, key)):
            return _result(project, f"{value} is already pinned.", key, value, changed=False)
        _write(project, working_copy, pins.with_pin(policy, owner, key, value))
        return _result(project, f"Pinned {value}. `cache warm` keeps it warm.", key, value, changed=True)


def _covering(project: Project, key: str, value: str, patterns: Sequence[str]) -> list[str]:
    if key == ASSETS:
        return [pattern for pattern in patterns if matcher([pattern]).match(value)]
    return [pattern for pattern in patterns if StageFinder(project).matching([pattern], [value])]


def unpin(project: Project, working_copy: WorkingCopy, cache: str | None, target: str) -> Message:
    with boundary.command(), project.lock("policy", "the policy file"):
        policy, target = Policy(project), target.strip()
        owner = parse_package(cache) if cache else policy.default_cache
        for key, value in ((ASSETS, bare(target)), (STAGES, project.name_of(target))):
            patterns = pins.pins_in_force(policy, owner, key)
            exact = [pattern for pattern in patterns if _same(project, key, value, pattern)]
            wider = _covering(project, key, value, [pattern for pattern in patterns if pattern not in exact])
            if exact:
                lines = {s.line for s in pins.pin_lines(policy, owner, key) if _same(project, key, value, s.text)}
                _write(project, working_copy, pins.without_lines(policy, lines))
                result = _result(project, f"Unpinned {value}.", key, value, changed=True)
                result.notes = [f"{pattern} still pins it." for pattern in wider]
                return result
            if wider:
                raise UcpError(f"{value} is pinned by the pattern {wider[0]}. Unpin that, or narrow it.")
        key = ASSETS if _is_asset(target) else STAGES
        return _result(project, f"{target} was not pinned.", key, target, changed=False)
