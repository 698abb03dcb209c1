"""Findings about packages that cannot be read."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from usd_cache_persistence.base.findings import Finding, warning
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache.survey import hidden
from usd_cache_persistence.cache.survey.project import unreadable_of
from usd_cache_persistence.project.content import Content, Saved
from usd_cache_persistence.project.policy import Policy


def unreadable_packages(
    content: Content, policy: Policy | None, leaving_out: Collection[str] = ()
) -> Iterator[Finding]:
    """Return a finding for each kind of problem. Waived packages get their own, so that +Ignore hides no other."""
    groups: dict[tuple[str, str], list[Saved]] = {}
    for saved in unreadable_of(content):
        if saved.package in leaving_out:
            continue
        is_waived = policy is not None and hidden.is_waived(policy, saved.package)
        groups.setdefault((saved.problem, saved.package if is_waived else ""), []).append(saved)
    for group in groups.values():
        names = [saved.package for saved in group]
        message = (
            f"{count(len(names), 'package')} cannot be read ({some(names)}): {group[0].problem}. Such a package may "
            "use any cached asset, so no asset is deleted unless the editor can read the package. "
            f"{hidden.explain(group[0])}"
        )
        yield warning(hidden.CODE, names[0], message)
