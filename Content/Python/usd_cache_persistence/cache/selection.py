"""Which stages a policy names."""

from dataclasses import dataclass, field

from usd_cache_persistence.project.policy import CachePolicy
from usd_cache_persistence.stages.patterns import StageFinder
from usd_cache_persistence.stages.versions import latest_versions


@dataclass
class Selection:
    stages: dict[str, None] = field(default_factory=dict)
    # Under LatestStages: each older version, and the version that replaces it.
    replaced: dict[str, str] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)


def without_excluded(finder: StageFinder, policy: CachePolicy, stages: list[str]) -> list[str]:
    excluded = finder.matching(policy.exclude_stages, stages)
    return [stage for stage in stages if stage not in excluded]


def select(finder: StageFinder, policy: CachePolicy) -> Selection:
    selection = Selection()

    def expand(pattern: str, pin: bool = False) -> list[str]:
        found = finder.expand_pin(pattern) if pin else finder.expand(pattern)
        if not found:
            selection.unmatched.append(pattern)
        return found if pin or not policy.exclude_stages else without_excluded(finder, policy, found)

    pins = set(policy.pinned_stages)
    for pattern in (*policy.stages, *policy.pinned_stages):
        selection.stages.update(dict.fromkeys(expand(pattern, pattern in pins)))
    for pattern in policy.latest_stages:
        for stage, latest in latest_versions(expand(pattern)).items():
            if stage == latest:
                selection.stages[stage] = None
            else:
                selection.replaced[stage] = latest
    return selection
