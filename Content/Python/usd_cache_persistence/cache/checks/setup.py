"""Findings about which cache is being looked at, and about its ledger."""

from __future__ import annotations

from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, Remedy, error, note, warning
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache import shared_ledger
from usd_cache_persistence.cache.ledger.conflicts import conflicting_records
from usd_cache_persistence.cache.survey.project import (
    caches_of,
    has_dropped_budgeted_caches,
    upgrade_advice,
    upgrade_remedy,
)
from usd_cache_persistence.cache.survey.remedies import automatic, by_decision
from usd_cache_persistence.cache.survey.upgrades import UpgradeState, successor_of, upgrade_state
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace, local_ledger_folder
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project


def needs_upgrade(cache: str, engine: str | None) -> Finding | None:
    """Return the finding about a budgeted cache on an engine that no longer uses one."""
    if has_dropped_budgeted_caches(engine):
        return error("needs-upgrade", cache, upgrade_advice(cache), upgrade_remedy(cache))
    return None


def upgrade_finding(survey: Survey) -> Finding | None:
    """Return all that there is to say about a budgeted cache, on an engine that no longer uses one."""
    workspace = survey.workspace
    cache = workspace.path
    if not workspace.source.budgeted or not has_dropped_budgeted_caches(workspace.source.engine):
        return None
    state = upgrade_state(survey)
    successor = successor_of(workspace)
    if state is UpgradeState.NOT_BEGUN:
        return needs_upgrade(cache, workspace.source.engine)
    if state is UpgradeState.HALFWAY:
        again = upgrade_remedy(cache)
        message = f"The upgrade of {cache} to {successor} stopped halfway. To finish it, run {again}."
        return error("half-upgraded", cache, message, again)
    needs_into = survey.content.get(successor) and successor.lower() != workspace.policy_file.default_cache.lower()
    retire = Remedy((("cache", "retire", cache, *(("--into", successor) if needs_into else ()), "--apply"),))
    if users := survey.content.referencers(cache):
        message = (
            f"{cache} is a budgeted cache, which this engine no longer uses, but {some(users)} still refers to it."
        )
        return warning("upgraded-cache", cache, f"{message} Run {retire}.", retire)
    message = (
        f"{cache} is a budgeted cache that nothing uses now. When you no longer need any hand edits that its assets "
        f"hold, run {retire} to remove it."
    )
    return note("upgraded-cache", cache, message, retire)


def ledger_not_moved(workspace: Workspace) -> Finding | None:
    """Return the finding about a ledger that is not yet in the shared folder which the policy names."""
    if not shared_ledger.needs_copying(workspace):
        return None
    fix = automatic(workspace, "fix", "--apply")
    message = (
        f"{workspace.path} cannot be checked yet, because its ledger is only on this machine, and not in "
        f"{workspace.policy.ledger_directory}, which LedgerDirectory names. If your team already has a ledger there, "
        f"sync that folder. Otherwise run {fix}, which first copies yours into it."
    )
    return error("ledger-not-moved", local_ledger_folder(workspace.project, workspace.path), message, fix)


def about_the_choice(workspace: Workspace) -> Iterator[Finding]:
    """Say so where the cache that is shown may not be the one that was meant."""
    if workspace.project.sandboxed and (real := _real_caches(workspace)):
        message = f"This is the headless sandbox. To see the project's real {some(real)}, leave --headless out."
        yield warning("sandbox", real[0], message)
    if workspace.stands_in_for_default:
        message = (
            f"The default cache, {workspace.policy_file.default_cache}, does not exist, so the project's only cache "
            f"is shown instead. For a command that changes that cache, add --cache {workspace.path}."
        )
        yield warning("other-cache", workspace.path, message)


def _real_caches(workspace: Workspace) -> list[str]:
    content = Content(Project.at(workspace.project.file))
    # A headless run writes nothing outside its sandbox.
    content.index_file = workspace.project.store / "index" / "real-content.index"
    caches = [saved.package for saved in caches_of(content)]
    if not caches and content.get(workspace.path):
        # It is there, but cannot be read.
        return [workspace.path]
    return caches


def setup_findings(workspace: Workspace) -> Iterator[Finding]:
    """Return what whoever reads any list of the cache should know."""
    yield from about_the_choice(workspace)
    # With nothing named in the policy, a plain warm is refused until a stage is named.
    warm = (automatic if workspace.policy.names_something else by_decision)(workspace, "warm")
    if not workspace.source.exists:
        yield warning("no-cache", workspace.path, f"{workspace.path} does not exist yet. {warm} creates it.", warm)
    if finding := ledger_not_moved(workspace):
        yield finding
    for file, problem in workspace.ledger.damaged.items():
        name = workspace.project.name_of(file)
        if warm.automatic and conflicting_records(file):
            message = (
                f"{name} has conflict markers from a merge. Run {warm}, which joins both sides. Until then, nothing "
                "is pruned."
            )
            yield error("damaged-record", name, message, warm)
        else:
            yield error("damaged-record", name, f"{problem} Until then, nothing is pruned.")
