"""The ledger: which stage, under which options, depended on which files and generated which entries.

The engine's cache is only a list of hashes. The ledger is what lets us explain it, skip a stage that has not changed,
and tell an entry that is no longer needed from one that we know nothing about.
"""
