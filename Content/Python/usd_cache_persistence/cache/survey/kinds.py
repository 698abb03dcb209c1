"""The kinds of entry. A kind says where an entry came from, and not what keeps it."""

import enum


class Kind(str, enum.Enum):
    # The latest warm of a stage used it.
    CURRENT = "current"
    # Only earlier warms used it.
    SUPERSEDED = "superseded"
    # A warm found it already there, so we cannot tell whether it has been edited.
    ADOPTED = "adopted"
    # Its file has changed since our warm wrote it.
    EDITED = "edited"
    # The stages that used it are gone, or now generate nothing.
    ORPHANED = "orphaned"
    # No warm has seen it.
    UNKNOWN = "unknown"
    # It has no file.
    DANGLING = "dangling"
    # Its file was generated for another hash.
    MISMATCHED = "mismatched"
    # A file in the cache's folder that is not an entry at all.
    UNTRACKED = "untracked"


# These may hold someone's work. A prune takes them only when it is asked to.
HANDMADE = (Kind.EDITED, Kind.ADOPTED)
# The ledger cannot show that these are unused. A prune takes them only when it is asked to.
UNSEEN = (Kind.UNKNOWN, Kind.ORPHANED, Kind.UNTRACKED)
