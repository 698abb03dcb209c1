"""Which packages hide what they refer to? While there is one, any asset may be in use."""

from __future__ import annotations

from usd_cache_persistence.base.findings import is_ignored, warning
from usd_cache_persistence.cache.survey.project import unreadable_of
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.summary import Problem
from usd_cache_persistence.project.content import Saved
from usd_cache_persistence.project.policy import Policy

CODE = "unreadable-package"

_REMEDIES = {
    Problem.LFS.value: "Fetch it with `git lfs pull` before you apply a prune.",
    Problem.COOKED.value: "Put the uncooked file in its place, or move it out of the content folders.",
    Problem.NEWER.value: "Upgrade USDCachePersistence.",
    Problem.HEADLESS.value: "The headless engine still reads it. To start a sandbox afresh, delete Saved/Headless.",
    Problem.DAMAGED.value: "Restore it from source control.",
}


def explain(saved: Saved) -> str:
    """Return a sentence on what to do about a package that cannot be read."""
    # Any other problem is one that the operating system reported.
    return _REMEDIES.get(saved.problem, "Check its permissions, and that nothing holds it open.")


def is_waived(policy: Policy, package: str) -> bool:
    """Tell whether +Ignore names this package. A line that ignores every unreadable package names none."""
    naming = [(code, pattern) for code, pattern in policy.ignores if pattern.strip("*/")]
    return is_ignored(warning(CODE, package, ""), naming)


def packages_hiding_references(survey: Survey) -> list[Saved]:
    """Return the packages whose references neither we nor the editor can see, unless the policy waives them."""
    workspace = survey.workspace
    hiding = []
    for saved in unreadable_of(survey.content):
        # Of a damaged file, the registry may only remember an earlier version. These two are whole.
        is_whole = saved.problem in (Problem.NEWER.value, Problem.HEADLESS.value)
        if is_whole and workspace.source.editor_can_read(saved.package):
            continue
        if not is_waived(workspace.policy_file, saved.package):
            hiding.append(saved)
    return hiding
