"""Everything that the plugin decides about a USD asset cache. None of it imports `unreal`.

Each part imports only those below it:

    farm       splitting a warm among workers, and merging their results
    repair     work that spans several caches
    checks     what is wrong with a cache, and how to put it right
    warm       opening stages so that their assets are generated, and recording the result
    prune      which entries can go, pins and budgets
    changes    the transaction through which every removal and overwrite goes, and undo
    survey     read-only views of where entries, stages and levels stand now
    workspace  one cache with its policy and its ledger, for the length of one command
    ledger     the record of which stage generated which entry
    source     reading a cache from files or from an editor, and the interfaces for changing one
"""
