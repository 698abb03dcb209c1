"""Everything that an editor can do that loses something. Only a transaction may use this interface."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Callable, Protocol

from usd_cache_persistence.cache.source.reader import Budgets


class Remover(Protocol):
    """Deletes and replaces packages. It checks nothing and keeps no copy: that is the transaction's work."""

    def delete_entries(
        self,
        cache: str,
        entries: Mapping[str, str],
        files: Mapping[str, Path],
        after_batch: Callable[[list[str]], None],
    ) -> None:
        """Take entries out of a directory cache, in the order given, and delete those that are among `files`.

        An entry whose file cannot be deleted stays in the cache, and an error is raised.
        """

    def evict_entries(self, cache: str, hashes: Sequence[str]) -> list[str]:
        """Take those entries out of a budgeted cache that nothing uses, in the order given, and return them."""

    def set_budgets(self, cache: str, budgets: Budgets) -> None:
        """Set a budgeted cache's limits. The engine evicts at once what no longer fits."""

    def delete_packages(self, files: Mapping[str, Path]) -> None:
        """Delete the files of these packages."""

    def put_back_packages(self, copies: Mapping[str, tuple[Path, Path]]) -> None:
        """For each package, put a copy (the first path) in the place of its file (the second), and reload it."""

    def save_packages(self, names: Sequence[str]) -> None:
        """Overwrite the files of these packages with what is in memory, as far as the editor can."""
