"""Carry a budgeted cache over to a directory cache; only with --apply."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache import advisories, upgrade
from usd_cache_persistence.cache.gathering import Gathering
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.requests import StageOutcome
from usd_cache_persistence.cache.surroundings import actors_of
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.warm import Warmer
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.commands.cache.common import CacheVerb, changing, locked, looking, open_workspace
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, switch
from usd_cache_persistence.commands.warm_result import WarmResult
from usd_cache_persistence.errors import CancelledError, RefusedError, UsageError
from usd_cache_persistence.formats.usd_exports import BUDGETED
from usd_cache_persistence.project.policy import Policy, default_cache, former_default_cache


class Upgrade(Result):
    cache: str
    new_cache: str
    stages: list[StageOutcome]
    becomes_default: bool
    # Those that still name the old cache.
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
        default = ", which becomes the project's default" * self.becomes_default
        verb = "Carried" if self.applied else "Would carry"
        yield f"{verb} {self.cache} and its policy over to {self.new_cache}{default}."
        yield f"{self.cache} stays in place. Hand edits to its assets are not carried."
        if self.maps:
            yield f"These maps still name it, so set their stage actors' Asset Cache: {some(self.maps, 50)}."
        if self.pins_not_carried:
            yield f"These pins cannot be carried, so pin their new assets: {some(self.pins_not_carried, 50)}."
        if not self.applied:
            yield "This is only a plan: add --apply."
        elif self.becomes_default:
            yield "Restart any open editor, which reads the default only as it starts."


class Request(CacheVerb[Upgrade]):
    apply: bool = switch("--apply", "carry the plan out")

    def _old(self, context: Context) -> str:
        """The engine may already have put a new cache in the default's place."""
        content, defaults = context.content(), (default_cache(context.project), former_default_cache(context.project))
        budgeted = (name for name in defaults if (saved := content.get(name)) and saved.class_name == BUDGETED)
        return self.cache or next(budgeted, defaults[0])

    def _plan(self, old: Survey) -> Upgrade:
        workspace = old.workspace
        if not old.source.budgeted:
            raise UsageError(f"{workspace.path} is not a budgeted cache, so there is nothing to upgrade.")
        if old.source.engine and not advisories.needs_upgrade(workspace.path, old.source.engine):
            raise RefusedError(f"Unreal {old.source.engine} has no directory cache. Move the project to 5.5 or later.")
        new, records = upgrade.successor(old), upgrade.served(old)
        seconds = {**dict.fromkeys(old.selection.stages), **{r.stage: r.seconds or None for r in records}}
        return Upgrade(
            workspace.path,
            new,
            [StageOutcome(stage, "would warm", cache=new, seconds=time) for stage, time in seconds.items()],
            workspace.policy_file.default_cache.lower() == workspace.path.lower(),
            sorted(
                {a.map for a in actors_of(workspace.content) if a.cache.lower() == workspace.path.lower()}
                | {*old.maps_using}
            ),
            [pin for pin, paths in upgrade.carried_pins(old, None).items() if not paths],
        )

    def run(self, context: Context) -> Upgrade:
        if not self.apply:
            with looking(context, self._old(context)) as survey:
                return self._plan(survey)
        with changing(context, self._old(context), "Upgrading") as workspace:
            old, project = Survey(workspace), context.project
            plan = self._plan(old)
            settings = upgrade.new_settings(project, plan.new_cache)
            context.live.working_copy().claim([project.policy_file, *settings[:1] * plan.becomes_default])
            with locked(context, plan.new_cache) as new:
                new = new if new.source.exists else open_workspace(context, new.path, new.policy_file, create=True)
                stages, notes = self._warm(context, old, new)
            pins = upgrade.carried_pins(old, Inventory(new))
            with project.lock("policy", "the policy file"):
                policy = Policy(project)
                text = upgrade.new_policy(policy, plan.cache, plan.new_cache, pins, plan.becomes_default)
                files = dict([settings] * plan.becomes_default)
                if policy.ini.lines and text != project.policy_file.read_bytes():
                    files = {project.policy_file: text, **files}
                for file, content in files.items():
                    new.working_copy.write(file, content)
        left = [pin for pin, paths in pins.items() if not paths]
        changed = [*new.changed, *files]
        return dataclasses.replace(
            plan, stages=stages, pins_not_carried=left, applied=True, notes=notes, changed_files=changed
        )

    def _warm(self, context: Context, old: Survey, new: Workspace) -> tuple[list[StageOutcome], list[str]]:
        """A stage actor's options differ between the engines, so maps are read again."""
        records, asked = upgrade.served(old), Gathering(new, exclusive=True, former=old.workspace.path)
        stages = [*old.selection.stages, *(record.stage for record in records if not record.maps)]
        actors = (actor for actor in old.around.actors if actor not in old.around.absent_actors)
        maps = {*old.workspace.policy.maps, *(m for r in records for m in r.maps), *(actor.map for actor in actors)}
        with context.watch("Upgrading the USD cache") as progress:
            if stages or maps:
                asked.gather(stages, sorted(maps), progress)
            requests, sets = list(asked.requests[new.path].values()), {r.stage: r.variants for r in records}
            for request in requests:
                request.variants = [*sets.get(request.stage, ()), *old.workspace.policy.variants]
            warmer = Warmer(new, progress)
            outcomes = warmer.run(requests, asked.whole_maps, False)
        if warmer.cancelled:
            raise CancelledError("Cancelled before the policy or the default was changed. Upgrade again to go on.")
        failed = [StageOutcome(name, "failed", error=error, cache=new.path) for name, error in asked.failures]
        return failed + outcomes, asked.notes + warmer.notes
