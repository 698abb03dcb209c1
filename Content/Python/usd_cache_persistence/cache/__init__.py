"""Everything that the plugin decides about a USD asset cache. None of it imports `unreal`.

Each part imports only those below it:

    farm       splitting a warm among workers, and merging their results
    repair     the steps of a fix, retiring a cache, and upgrading one
    checks     what is wrong with a cache, and how to put it right
    levels     revisions of an asset, relinking, and carrying tuned settings
    warm       opening stages so that their assets are generated, and recording the result
    prune      which entries can go, pins and budgets
    changes    the transaction through which every removal and overwrite goes, and undo
    survey     read-only views of where entries, stages and levels stand now
    workspace  one cache with its policy and its ledger, for the length of one command
    ledger     the record of which stage generated which entry
    source     reading a cache from files or from an editor, and the interfaces for changing one

These words are used throughout:

    entry      one hash of a cache, with the asset that it leads to
    budgeted   the cache of Unreal 5.2 to 5.4, which holds its assets inside its own package
    directory  the cache from Unreal 5.5 on, whose assets are packages of their own in a folder
    warm       to open a stage, so that the engine generates its assets, and to save and record them
    ledger     our own account of a cache. It has a *record* for each stage and set of options
    digest     the SHA-256 of a file. One that was taken as a warm wrote an asset proves that asset unedited
    receipt    such a digest, kept outside the records so that it survives a crash or a merge
    seal       a digest of a record, which shows when source control has merged two versions of it
    place      a short digest of the project's folder, which a textured material's hash depends on
    claim      to make sure that files can be written, and to check them out if source control is on
    shard      one farm worker's private copy of a cache
"""
