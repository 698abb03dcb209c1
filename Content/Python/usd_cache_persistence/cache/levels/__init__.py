"""Keeping levels and hand tuning in step with the USD source.

A changed prim gets a new hash, and so a new asset: a new *revision*. Whatever used the old asset keeps it, and whatever
was tuned on it stays behind. The ledger knows which asset replaced which, so both can be brought along.
"""
