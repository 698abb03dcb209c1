"""Which stages and variant sets does the policy name?"""

from collections.abc import Sequence
from typing import NamedTuple

from usd_cache_persistence.project.policy import CachePolicy
from usd_cache_persistence.stages.patterns import StageFinder
from usd_cache_persistence.stages.selections import ALL, NONE
from usd_cache_persistence.stages.versions import latest_versions


class NamedStages(NamedTuple):
    """The policy's patterns, matched against the files on disk."""

    # An ordered set.
    stages: dict[str, None]
    # Under +LatestStages: each older version, and the version that replaces it.
    replaced: dict[str, str]
    # The patterns that match nothing.
    unmatched: list[str]


def without_excluded(finder: StageFinder, policy: CachePolicy, stages: list[str]) -> list[str]:
    """Leave out the stages that +ExcludeStages names."""
    excluded = finder.matching(policy.exclude_stages, stages)
    return [stage for stage in stages if stage not in excluded]


def named_stages(finder: StageFinder, policy: CachePolicy) -> NamedStages:
    """Expand +Stages, +PinnedStages and +LatestStages."""
    named = NamedStages({}, {}, [])
    pins = set(policy.pinned_stages)

    def expand(pattern: str, is_pin: bool) -> list[str]:
        found = finder.expand_pin(pattern) if is_pin else finder.expand(pattern)
        if not found:
            named.unmatched.append(pattern)
        return found if is_pin else without_excluded(finder, policy, found)

    for pattern in (*policy.stages, *policy.pinned_stages):
        named.stages.update(dict.fromkeys(expand(pattern, pattern in pins)))
    for pattern in policy.latest_stages:
        for stage, latest in latest_versions(expand(pattern, is_pin=False)).items():
            if stage == latest:
                named.stages[stage] = None
            else:
                named.replaced[stage] = latest
    return named


def variant_sets(policy: CachePolicy, asked: Sequence[str]) -> list[str]:
    """Return the variant sets to warm: the policy's, and those that were asked for."""
    sets = {*asked, *policy.variants} - {NONE}
    return [ALL] if ALL in sets else sorted(sets)
