"""Which entries lead nowhere, and can be dropped without losing anything?"""

from __future__ import annotations

from usd_cache_persistence.cache.survey.keepers import OUTSIDE, Keepers
from usd_cache_persistence.cache.survey.views import Survey


def dead_entries(survey: Survey) -> set[str]:
    """Return the dangling entries, but for those that a person has pinned or mapped by hand.

    Their mappings protect nothing. If a file was only unsynced, the engine adopts it again when it arrives.
    """
    dangling = survey.entries.dangling
    if not dangling:
        return set()
    kept = Keepers(survey).always_kept
    return {
        hash for hash in dangling if kept.get(hash) in (None, OUTSIDE) and not survey.origins.is_mapped_by_hand(hash)
    }
