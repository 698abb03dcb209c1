"""Dropping mappings that lead nowhere, or to the wrong asset. No file is touched."""

from __future__ import annotations

from collections.abc import Collection

from usd_cache_persistence.cache.changes.change import Change, Removal
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.views import Survey


def drop_mappings(transaction: Transaction, survey: Survey, hashes: Collection[str], kind: Kind) -> int:
    """Take entries out of a directory cache, in a way that an undo takes back. Returns how many."""
    if not hashes:
        return 0
    removals = [Removal(hash, survey.entries.paths[hash], kind.value) for hash in sorted(hashes)]
    with transaction.step(survey, Change(removals)) as step:
        step.remove_entries()
    return len(step.removed)
