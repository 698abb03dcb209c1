"""Which maps have been wholly warmed, as their files are now?"""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from functools import cached_property

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.source.notes import Notes
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import short_name

FORMAT = storage.Format(1)
SUFFIX = ".map"
_TABLE = "warmed"


class WarmedMaps:
    """The digests that each map's files had at its last complete warm.

    This machine keeps its own. A shared ledger also has a file for each map, so that a fresh clone knows them.
    """

    def __init__(self, ledger: Ledger, local: Notes) -> None:
        self._ledger = ledger
        self._local = local

    @cached_property
    def _shared(self) -> dict[str, list[str]]:
        files = self._ledger.folder.glob(f"*{SUFFIX}") if self._ledger.is_shared else ()
        return {name: digests for file in files for name, digests in FORMAT.read_table(file, _TABLE).items()}

    @property
    def names(self) -> set[str]:
        """In lower case."""
        return self._local.table.keys() | self._shared.keys()

    def is_warm(self, name: str, digests: list[str]) -> bool:
        return digests in (self._local.table.get(name.lower()), self._shared.get(name.lower()))

    def note(self, digests_by_map: Mapping[str, list[str]]) -> None:
        changes = {name.lower(): digests for name, digests in digests_by_map.items()}
        self._local.update(changes)
        for name, digests in changes.items():
            if self._ledger.is_shared and self._shared.get(name) != digests:
                # If somebody else has the file, other clones say that the map is not warm, which loses nothing.
                with contextlib.suppress(RefusedError):
                    self._share(name, digests)

    def _share(self, name: str, digests: list[str]) -> None:
        file = self._ledger.folder / f"{storage.file_name(short_name(name), name)}{SUFFIX}"
        self._ledger.write_other_file(file, FORMAT.encode({_TABLE: {name: digests}}))
        self._shared[name] = digests
