"""Findings about which cache is being looked at, and about its ledger."""

from __future__ import annotations

from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, error, warning
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.survey.project import caches_of, has_dropped_budgeted_caches, upgrade_advice
from usd_cache_persistence.cache.workspace import Workspace, local_ledger_folder
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project


def needs_upgrade(cache: str, engine: str | None) -> Finding | None:
    """Return the finding about a budgeted cache on an engine that no longer uses one."""
    if has_dropped_budgeted_caches(engine):
        return error("needs-upgrade", cache, upgrade_advice(cache))
    return None


def about_the_choice(workspace: Workspace) -> Iterator[Finding]:
    """Say so where the cache that is shown may not be the one that was meant."""
    if workspace.project.sandboxed and (real := _real_caches(workspace)):
        message = f"This is the headless sandbox. To see the project's real {some(real)}, leave --headless out."
        yield warning("sandbox", real[0], message)
    if workspace.stands_in_for_default:
        message = (
            f"The default cache, {workspace.policy_file.default_cache}, does not exist, so this is the project's "
            f"only one. To change it, add --cache {workspace.path}."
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
    if not workspace.source.exists:
        yield warning("no-cache", workspace.path, f"{workspace.path} does not exist yet. `cache warm` creates it.")
    ledger = workspace.ledger
    local = local_ledger_folder(workspace.project, workspace.path)
    if ledger.is_shared and not ledger.by_stage and any(local.glob("*.json")):
        message = f"LedgerDirectory is empty. Before warming, move {local} into it to keep what is known."
        yield warning("ledger-not-moved", local, message)
    for file, problem in ledger.damaged.items():
        yield error("damaged-record", workspace.project.name_of(file), f"{problem} Until then, nothing is pruned.")
