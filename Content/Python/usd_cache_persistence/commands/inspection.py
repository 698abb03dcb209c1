"""`cache list`, `why` and `status`: looking, which changes nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable

from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.plan import Limits, Plan
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.views.cache import Entry, Listing, Maker, Status, Why
from usd_cache_persistence.config.asset_paths import bare, matcher, package_of, short_name
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.wording import nearest, some


def entries(inventory: Inventory, hashes: Iterable[str]) -> list[Entry]:
    paths, sizes, pinned, producers = inventory.paths, inventory.sizes, inventory.pinned, inventory.producers
    return [
        Entry(
            hash,
            paths[hash],
            inventory.class_of(hash),
            sizes.get(hash),
            sorted({record.stage for record in producers.get(hash, ())}),
            hash in pinned,
        )
        for hash in hashes
    ]


def listing(
    survey: Survey, match: str | None, stage: str | None, class_name: str | None, kind: str | None, pinned: bool
) -> Listing:
    workspace = survey.workspace
    rows = entries(survey, survey.paths)
    if match:
        fits = matcher([f"*{match}*"]).match
        rows = [row for row in rows if fits(row.path)]
    if stage:
        stages = workspace.finder.matching([stage, f"**/{stage}"], workspace.ledger.by_stage)
        if not stages:
            raise UsageError(f"No warmed stage matches {stage}. Stage paths are relative to the project.")
        rows = [row for row in rows if stages.intersection(row.stages)]
    if class_name:
        rows = [row for row in rows if class_name.lower() in (row.class_name or "").lower()]
    if kind:
        if kind.lower() not in health.KINDS[:-1]:
            raise UsageError(f"{kind} is not a kind of entry. The kinds are {', '.join(health.KINDS[:-1])}.")
        kinds = health.kinds(survey)
        rows = [row for row in rows if kinds[row.hash] == kind.lower()]
    result = Listing(workspace.path, [row for row in rows if row.pinned or not pinned], bool(workspace.budgeted))
    result.notes = list(health.ledger_cautions(workspace))
    return result


def _identify(survey: Survey, asset: str) -> str:
    """By object path, package, name or the start of a hash, in that order."""
    wanted, paths = bare(asset).lower(), survey.paths
    forms = (
        lambda hash: paths[hash].lower() == wanted or hash.lower() == wanted,
        lambda hash: ":" not in paths[hash] and package_of(paths[hash]).lower() == wanted,
        lambda hash: short_name(paths[hash]).lower() == wanted,
        lambda hash: len(wanted) >= 4 and hash.lower().startswith(wanted),
    )
    for form in forms:
        found = list(filter(form, paths))
        if len(found) > 1:
            raise UsageError(f"{asset} could be {some([paths[hash] for hash in found])}. Give the whole path.")
        if found:
            return found[0]
    name = re.split(r"[/.:]", wanted)[-1]
    guess = nearest(name, (short_name(path) for path in paths.values()), 0.6) if len(paths) < 20_000 else ""
    hint = f"Did you mean {guess}?" if guess else "`cache list` shows what it holds."
    raise UcpError(f"{asset} is not in {survey.workspace.path}. {hint}")


def standing_plan(survey: Survey) -> Plan:
    """What the policy alone would prune. Unlike a real prune it is never refused."""
    policy = survey.workspace.policy
    also = policy.prune_also
    if {"unknown", "orphaned"} & set(also) and survey.not_warm():
        also = tuple(kind for kind in also if kind in ("edited", "adopted"))
    return Plan(survey.facts(), Limits(policy.max_size, policy.max_age, also), survey.workspace.now)


def why(survey: Survey, asset: str) -> Why:
    hash = _identify(survey, asset)
    plan = standing_plan(survey)
    makers = [
        Maker(
            record.stage,
            (record.entries.get(hash) or record.earlier[hash]).get("prims", []),
            record.maps,
            hash in record.entries,
            str(survey.last_used(record) or "") or None,
        )
        for record in survey.producers.get(hash, ())
    ]
    used_by = sorted(survey.paths[consumer] for consumer in plan.facts.users(hash).consumers)
    reason = plan.removals.get(hash) or plan.why_kept(hash, thorough=True)
    return Why(entries(survey, [hash])[0], makers, used_by, hash not in plan.removals, reason)


def status(survey: Survey, absent_kind: str) -> Status:
    workspace, shares = survey.workspace, health.shares(survey)
    result = Status(
        workspace.path,
        "budgeted" if workspace.budgeted else "directory" if workspace.directory else absent_kind,
        entries=len(survey.paths),
        bytes=sum(survey.sizes.values()),
        unknown_sizes=len(survey.paths.keys() - survey.sizes.keys() - survey.dangling),
        stages=len(workspace.ledger.by_stage),
        pinned=len(survey.pinned & survey.paths.keys()),
        shares=shares,
        max_size=workspace.policy.max_size,
        budgets=workspace.budgeted.budgets() if workspace.budgeted else None,
        trash_bytes=workspace.trash.size(),
        next_step=health.next_step(survey, shares),
    )
    result.notes = [*health.cautions(survey), *health.folder_cautions(survey)]
    return result
