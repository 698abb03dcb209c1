"""Warming: opening stages ahead of time, so that the engine generates their assets and we record which they are.

`requests` decides what to open, `forecast` what can be skipped, `warmer` does the work, `recorder` writes the ledger,
and `rebuild` has assets generated again that the engine would otherwise reuse.
"""
