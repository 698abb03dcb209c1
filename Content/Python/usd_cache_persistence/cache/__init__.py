"""The cache's policy: ledger, warming, prune plans and trash. The engine comes in through `ports`."""
