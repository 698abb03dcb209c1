"""Findings about the cache's entries, and about its size."""

from __future__ import annotations

from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, Remedy, error
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import entries, some
from usd_cache_persistence.cache.levels.links import Links
from usd_cache_persistence.cache.prune.facts import policy_plan
from usd_cache_persistence.cache.prune.pin_budget import budget_remedy, pin_shortfall
from usd_cache_persistence.cache.survey.dead import dead_entries
from usd_cache_persistence.cache.survey.remedies import automatic, by_decision
from usd_cache_persistence.cache.survey.views import Survey


def entry_findings(survey: Survey) -> Iterator[Finding]:
    yield from _dangling(survey)
    yield from _damaged(survey)
    yield from _evicted_pins(survey)
    yield from _mismatched(survey)
    if shortfall := pin_shortfall(survey):
        yield error("pins-over-budget", survey.workspace.path, shortfall, budget_remedy(survey))
    yield from _over_budget(survey)


def droppable_entries(survey: Survey) -> set[str]:
    """Return the dangling entries that `fix` drops. One that a package can still be relinked from stays for that."""
    dead = dead_entries(survey)
    return dead - {link.old for link in Links(survey).all if not link.obstacle} if dead else dead


def _dangling(survey: Survey) -> Iterator[Finding]:
    workspace = survey.workspace
    dangling = survey.entries.dangling
    if not dangling:
        return
    paths = sorted(survey.entries.paths[hash] for hash in dangling)
    remedy = automatic(workspace, "fix", "--apply")
    advice = f"Get the missing files from source control. If they are not there either, run {remedy}"
    if not droppable_entries(survey) and not any(map(survey.history.is_current, dangling)):
        remedy = Remedy()
        advice = (
            "Get the missing files from source control. `ucp cache fix` leaves these entries in the cache, because "
            "they are pinned, mapped by hand, or waiting to be relinked"
        )
    message = f"The cache has {entries(len(paths))} without a file ({some(paths)}). {advice}."
    yield error("dangling", workspace.path, message, remedy)


def _damaged(survey: Survey) -> Iterator[Finding]:
    for saved in survey.damaged_entries.values():
        if saved.size:
            message = (
                f"The file of the entry {saved.package} is damaged. It may hold edits, so restore it from source "
                "control if you can. Otherwise delete it, and run `ucp cache fix --apply` to generate it again."
            )
            yield error("damaged-entry", saved.package, message)
        else:
            fix = automatic(survey.workspace, "fix", "--apply")
            message = (
                f"The file of the entry {saved.package} is empty. Restore it from source control, or run {fix} to "
                "generate it again."
            )
            yield error("damaged-entry", saved.package, message, fix)


def _evicted_pins(survey: Survey) -> Iterator[Finding]:
    workspace = survey.workspace
    absent = [survey.history.recorded[hash] for hash in survey.pins.hashes - survey.entries.paths.keys()]
    paths = sorted(entry.path for entry in absent if entry.is_expected_at(workspace.place))
    if paths:
        warm = automatic(workspace, "warm")
        yield error(
            "evicted-pin",
            workspace.path,
            f"These pinned assets are no longer in the cache: {some(paths)}. Run {warm} to generate them again.",
            warm,
        )


def _mismatched(survey: Survey) -> Iterator[Finding]:
    mismatched = survey.origins.mismatched_by_index(survey.workspace.source.directory)
    paths = sorted(survey.entries.paths[hash] for hash in mismatched)
    if not paths:
        return
    fix = automatic(survey.workspace, "fix", "--apply")
    message = (
        f"The cache has {entries(len(paths))} whose file was generated for something else ({some(paths)}), so a stage "
        f"may show the wrong asset. Run {fix} to correct the cache. It deletes none of these files."
    )
    yield error("mismatched", survey.workspace.path, message, fix)


def _over_budget(survey: Survey) -> Iterator[Finding]:
    workspace = survey.workspace
    limit = workspace.policy.max_size
    if limit is None or (size := sum(survey.assets.sizes.values())) <= limit:
        return
    if policy_plan(survey).excess:
        remedy = by_decision(workspace, "prune")
        advice = (
            "A prune cannot remove enough. Raise MaxSize in the policy file, or name and pin fewer stages there. "
            f"{remedy} shows what has to stay, and why"
        )
    else:
        remedy = automatic(workspace, "prune", "--apply")
        advice = f"Run {remedy}"
    message = f"The cache is over budget: it holds {format_size(size)}, and MaxSize is {format_size(limit)}. {advice}."
    yield error("over-budget", workspace.path, message, remedy)
