"""From a survey to the plain facts that a plan is made from."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from datetime import timedelta

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.shell import quoted
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.changes.clearance import DAMAGED_LEDGER
from usd_cache_persistence.cache.ledger.places import abandoned_entries
from usd_cache_persistence.cache.ledger.succession import not_plainly_replaced
from usd_cache_persistence.cache.prune.plan import Plan
from usd_cache_persistence.cache.prune.rules import Facts, Limits, Role, StageFacts
from usd_cache_persistence.cache.survey.assets import SMALLEST_SIZE
from usd_cache_persistence.cache.survey.keepers import Keepers
from usd_cache_persistence.cache.survey.kinds import UNSEEN, Kind
from usd_cache_persistence.cache.survey.readiness import not_warm
from usd_cache_persistence.cache.survey.stages import Stages, Standing
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.errors import RefusedError


def policy_plan(survey: Survey) -> Plan:
    """Return what the policy alone would prune. Where a real prune would be refused, this leaves that part out."""
    policy = survey.workspace.policy
    limits = Limits(policy.max_size, policy.max_age, [Kind(name) for name in policy.prune_also])
    try:
        return make_plan(survey, limits)
    except RefusedError:
        return make_plan(survey, limits._replace(also=[kind for kind in limits.also if kind not in UNSEEN]))


def make_plan(survey: Survey, limits: Limits, asked: Collection[str] = (), only: Collection[str] | None = None) -> Plan:
    """Plan a prune. `asked` are the kinds named for this one prune. With `only`, the plan is about to be applied."""
    _require_all_needs_known(survey, limits.also)
    if Kind.UNKNOWN in limits.also and Kind.UNKNOWN not in asked and survey.levels.absent_actors:
        # Nobody here can tell what those levels need, so a standing rule is not enough.
        limits = limits._replace(also=[kind for kind in limits.also if kind is not Kind.UNKNOWN])
    facts = gather_facts(survey, with_untracked=Kind.UNTRACKED in limits.also, ask_files_too=only is not None)
    if limits.max_age is not None:
        facts = facts._replace(stages=_with_abandoned_folders_apart(survey, facts.stages, limits.max_age))
    return Plan(facts, limits, survey.workspace.now, only)


def _with_abandoned_folders_apart(survey: Survey, stages: Sequence[StageFacts], max_age: timedelta) -> list[StageFacts]:
    """The entries made in a folder that no longer warms a stage count as a stage of their own, which has expired."""
    workspace = survey.workspace
    oldest_day = (workspace.now - max_age).date()
    split = list(stages)
    for index, standing in enumerate(survey.stages.standings):
        stage = stages[index]
        abandoned = abandoned_entries(standing.record, workspace.place, oldest_day)
        if abandoned and stage.role is Role.LIVE and not stage.doubt:
            split[index] = stage._replace(entries=set(stage.entries).difference(abandoned))
            split.append(StageFacts(stage.name, abandoned, used=max(abandoned.values())))
    return split


def _require_all_needs_known(survey: Survey, also: Collection[Kind]) -> None:
    """An entry that no warm has seen may belong to a stage that has not been warmed yet."""
    unseen = " and ".join(kind.value for kind in also if kind in UNSEEN)
    if not unseen:
        return
    if cold := messages(not_warm(survey)):
        raise RefusedError(
            f"Removing {unseen} entries is refused until everything in the policy file is warm, because a stage "
            f"that is not warm may need them: {some(cold)}. Run `ucp cache warm` first."
        )
    if (Kind.UNKNOWN in also or Kind.UNTRACKED in also) and (cold := cold_actor_clauses(survey)):
        raise RefusedError(f"Removing {unseen} entries is refused, since a level may need them: {some(cold)}.")


def cold_actor_clauses(survey: Survey) -> list[str]:
    """Say of each stage actor whose stage is not warm which map to warm."""
    levels = survey.levels
    return [
        f"{actor.map} opens {levels.stage_of(actor)}, which is not warm (run `ucp cache warm --map {actor.map}`)"
        for actor in levels.cold_actors()
    ]


def gather_facts(survey: Survey, with_untracked: bool = False, ask_files_too: bool = False) -> Facts:
    """Return the facts about a cache's entries, and if that is asked for, about the untracked files in its folder."""
    untracked = survey.folder.untracked if with_untracked else {}
    keepers = Keepers(survey, untracked, ask_files_too)
    sizes = survey.assets.sizes
    if survey.assets.sizes_are_estimated:
        sizes = {**dict.fromkeys(survey.entries.paths, SMALLEST_SIZE), **sizes}

    def modified(hash: str) -> float | None:
        file = untracked[hash].file if hash in untracked else survey.entries.file_of(hash)
        return os.stat(file).st_mtime if file else None

    stages = [stage_facts(survey.stages, standing) for standing in survey.stages.standings]
    return Facts(
        entries=keepers.paths,
        sizes=sizes,
        stages=stages + doubts_from_release_0_1(survey),
        always_kept=keepers.always_kept,
        dangling=survey.entries.dangling,
        untracked=untracked,
        doubt=DAMAGED_LEDGER if survey.workspace.ledger.damaged else "",
        users=keepers.users_of,
        origin=survey.origins.of,
        modified=modified,
    )


def stage_facts(stages: Stages, standing: Standing) -> StageFacts:
    """Reduce one record's standing to what the rules need."""
    record = standing.record
    doubt = ""
    if standing.replaced:
        role = Role.REPLACED
    elif standing.is_gone:
        role = Role.GONE
    else:
        role = Role.LIVE
        doubt = standing.doubt
    used = stages.last_used(record)
    if role is Role.LIVE and record.is_emptied and not doubt:
        # Nothing has replaced its entries, so they are orphans, which go only when that is asked for.
        return StageFacts(record.stage, record.earlier, role=Role.GONE, used=used)
    return StageFacts(record.stage, record.entries, record.earlier, role, standing.wanted, doubt, used)


def doubts_from_release_0_1(survey: Survey) -> list[StageFacts]:
    """Release 0.1 missed some of what a stage uses, so a stage that it warmed may use what others have left behind."""
    standings = survey.stages.standings
    old = next((each.record for each in standings if each.is_live and not each.record.thorough), None)
    if old is None:
        return []
    unsure: set[str] = set()
    for standing in standings:
        record = standing.record
        unsure |= not_plainly_replaced(record.earlier, record.entries)
        if standing.replaced:
            unsure |= not_plainly_replaced(record.entries, None)
    unsure.intersection_update(survey.entries.paths)
    for standing in standings:
        if not standing.replaced:
            unsure.difference_update(standing.record.entries)
    if not unsure:
        return []
    target = f"--map {old.maps[0]}" if old.maps else quoted(old.stage)
    doubt = f"{old.stage} was warmed by release 0.1, which did not record every asset that a stage uses"
    return [StageFacts(old.stage, unsure, doubt=f"{doubt} (run `ucp cache warm --force {target}`)")]
