"""Move from Unreal 5.4's budgeted cache to the directory cache of 5.5 and later. Without --apply, show the plan."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from usd_cache_persistence.base.shell import command_line
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.repair import upgrade
from usd_cache_persistence.cache.survey.project import actors_of, has_dropped_budgeted_caches
from usd_cache_persistence.cache.survey.upgrades import served_records, successor_of
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outcome import WOULD_WARM, StageOutcome
from usd_cache_persistence.commands.cache.common.access import begin, changing, created, locked, looking
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, switch
from usd_cache_persistence.commands.warm_result import WarmResult
from usd_cache_persistence.errors import CancelledError, RefusedError, UsageError
from usd_cache_persistence.formats.usd_exports import BUDGETED
from usd_cache_persistence.project.policy import Policy, default_cache, former_default_cache


class Upgrade(Result):
    """What an upgrade does, or would do. If a stage fails, the policy and the project's default stay as they were."""

    cache: str
    new_cache: str
    stages: list[StageOutcome]
    becomes_default: bool
    # The maps that still name the old cache.
    maps: list[str]
    pins_not_carried: list[str]
    applied: bool = False
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None

    @property
    def ok(self) -> bool:
        return not any(stage.error for stage in self.stages)

    def _lines(self) -> Iterable[str]:
        if self.stages:
            yield from str(WarmResult(self.stages, [], False, applied=self.applied)).split("\n")
        if self.ok:
            yield from self._summary()
        else:
            yield (
                f"The upgrade stopped, because not every stage could be warmed into {self.new_cache}. The policy file "
                "and the project's default cache are unchanged. Correct those stages, or drop them with `ucp cache "
                "forget`, and upgrade again."
            )

    def _summary(self) -> Iterator[str]:
        verb = "Upgraded" if self.applied else "Would upgrade"
        default = ", which becomes the project's default" if self.becomes_default else ""
        yield f"{verb} {self.cache} to the new cache {self.new_cache}{default}."
        yield "The old cache stays as it is until you retire it. Hand edits to its assets do not reach the new one."
        if self.maps:
            retire = command_line(["cache", "retire", self.cache, "--into", self.new_cache])
            yield (
                f"These maps still name the old cache: {some(self.maps, 50)}. `{retire}` shows a plan that points "
                "them at the new cache."
            )
        if self.pins_not_carried:
            pins = some(self.pins_not_carried, 50)
            yield f"No new asset was found for these pins, so pin the new assets yourself: {pins}."
        if not self.applied:
            yield "This is only a plan: add --apply."
        elif self.becomes_default:
            yield "Restart any open editor. It reads which cache is the default only when it starts."


class Request(CacheVerb[Upgrade]):
    apply: bool = switch("--apply", "upgrade the cache (default: only show the plan)")

    def run(self, context: Context) -> Upgrade:
        cache = self.cache or _budgeted_default(context)
        if not self.apply:
            with looking(context, cache) as survey:
                return _plan(survey)
        with changing(context, cache, "Upgrading") as workspace:
            old = Survey(workspace)
            return _carry_out(context, old, _plan(old))


def _budgeted_default(context: Context) -> str:
    """Return the default cache, or the former one if the engine has already put a new cache in its place."""
    content = context.content()
    default = default_cache(context.project)
    for name in (default, former_default_cache(context.project)):
        saved = content.get(name)
        if saved and saved.class_name == BUDGETED:
            return name
    return default


def _plan(old: Survey) -> Upgrade:
    workspace = old.workspace
    engine = workspace.source.engine
    if not workspace.source.budgeted:
        raise UsageError(f"{workspace.path} is not a budgeted cache, so there is nothing to upgrade.")
    if engine and not has_dropped_budgeted_caches(engine):
        raise RefusedError(f"Unreal {engine} has no directory cache. Move the project to 5.5 or later.")
    new = successor_of(workspace)
    seconds: dict[str, float | None] = dict.fromkeys(old.stages.named.stages)
    seconds.update({record.stage: record.seconds or None for record in served_records(old)})
    maps = {actor.map for actor in actors_of(old.content) if actor.cache.lower() == workspace.path.lower()}
    return Upgrade(
        workspace.path,
        new,
        stages=[StageOutcome(stage, WOULD_WARM, cache=new, seconds=time) for stage, time in seconds.items()],
        becomes_default=workspace.policy_file.default_cache.lower() == workspace.path.lower(),
        maps=sorted(maps.union(old.levels.maps_using)),
        pins_not_carried=upgrade.pins_without_origin(old),
    )


def _carry_out(context: Context, old: Survey, plan: Upgrade) -> Upgrade:
    project = context.project
    files = [project.policy_file, upgrade.settings_file(project)] if plan.becomes_default else [project.policy_file]
    # Now, so that a locked file is found before the stages have been warmed.
    context.live.working_copy().claim(files)
    transaction = begin(context, Action.UPGRADE)
    with locked(context, plan.new_cache) as workspace, context.watch("Upgrading the USD cache") as progress:
        workspace = created(context, workspace)
        report = upgrade.warm_successor(transaction, old, workspace, progress)
        if report.cancelled:
            raise CancelledError("Cancelled before the policy or the default was changed. Upgrade again to go on.")
        result = dataclasses.replace(plan, stages=report.outcomes, applied=True, notes=report.notes)
        if result.ok:
            not_carried = _switch_over(transaction, old, Survey(workspace), plan.becomes_default)
            result = dataclasses.replace(result, pins_not_carried=not_carried)
        else:
            result = dataclasses.replace(result, becomes_default=False)
        return dataclasses.replace(result, changed_files=workspace.changes)


def _switch_over(transaction: Transaction, old: Survey, new: Survey, becomes_default: bool) -> list[str]:
    """Rewrite the policy file and the project's setting. Returns the pins that could not be carried."""
    project = new.workspace.project
    pins = upgrade.carried_pins(old, new)
    with project.lock("policy", "the policy file"):
        policy = Policy(project)
        contents = {}
        if policy.ini.lines:
            text = upgrade.new_policy(policy, old.workspace.path, new.workspace.path, pins, becomes_default)
            if text != project.policy_file.read_bytes():
                contents[project.policy_file] = text
        if becomes_default:
            contents[upgrade.settings_file(project)] = upgrade.new_settings(project, new.workspace.path)
        transaction.write_files(new, contents)
    return [pin for pin, paths in pins.items() if not paths]
