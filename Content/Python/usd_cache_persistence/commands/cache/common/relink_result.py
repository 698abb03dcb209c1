"""What a relink shows, as a plan and once it has been applied."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from usd_cache_persistence.base.wording import count, table
from usd_cache_persistence.cache.levels.tuning import describe
from usd_cache_persistence.cache.levels.update import Carried, Relink, Skipped, Update
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.formats.names import short_name

MOST_ROWS = 200


class RelinkResult(Result):
    """What a relink would do, or once it is `applied`, what it did.

    It is not `ok` if a package or a setting was left that could be dealt with once something else is put right.
    """

    relink: list[Relink]
    carry: list[Carried]
    skipped: list[Skipped]
    applied: bool = False
    notes: Sequence[str] = ()
    changed_files: Sequence[Path] | None = None
    _has_failed: bool = False
    _has_work: bool = False

    @property
    def ok(self) -> bool:
        return not (self.applied and self._has_failed)

    @property
    def has_work(self) -> bool:
        """Whether applying this plan would change anything."""
        return self._has_work

    def _lines(self) -> Iterable[str]:
        yield from self._rows()
        yield from self._totals()

    def summary(self) -> Iterator[str]:
        """Return the lines that a fix shows of this step."""
        if self.relink or self.carry:
            yield f"{self._tally()}."
        yield from self._rows()
        yield from self.notes

    def _rows(self) -> Iterator[str]:
        links = [(row.package, short_name(row.old), short_name(row.new)) for row in self.relink[:MOST_ROWS]]
        yield from table(("Package", "From", "To"), links)
        settings = [
            (row.setting, describe(row.value), short_name(row.old), short_name(row.new))
            for row in self.carry[:MOST_ROWS]
        ]
        if links and settings:
            yield ""
        yield from table(("Setting", "Value", "From", "To"), settings)
        for row in self.skipped[:MOST_ROWS]:
            yield f"Skipped: {row.package} ({short_name(row.old)}): {row.reason}."
        if max(len(self.relink), len(self.carry), len(self.skipped)) > MOST_ROWS:
            yield f"Only the first {MOST_ROWS} rows of each kind are shown. --json lists them all."

    def _tally(self) -> str:
        packages = count(len({row.package for row in self.relink}), "package")
        settings = count(len(self.carry), "setting")
        if self.applied:
            return f"Relinked {packages}, and carried {settings}"
        return f"Would relink {packages}, and carry {settings}"

    def _totals(self) -> Iterator[str]:
        if self.applied and (self.relink or self.carry):
            yield f"{self._tally()}. `ucp cache undo` takes that back."
        elif self.applied:
            yield "Nothing was relinked, and no setting was carried."
        elif self._has_work:
            yield f"{self._tally()}. This is only a plan: add --apply."
        elif self.skipped:
            yield "There is nothing that can be relinked or carried."
        else:
            yield "There is nothing to relink or carry, as of the last warm. If you have exported since, warm first."


def relink_result(
    updates: Collection[Update], notes: Sequence[str] = (), changed_files: Sequence[Path] | None = None
) -> RelinkResult:
    """Add up the updates of several caches. With `changed_files`, they have been applied."""
    return RelinkResult(
        [row for update in updates for row in update.relink],
        [row for update in updates for row in update.carry],
        [row for update in updates for row in update.skipped],
        applied=changed_files is not None,
        notes=[*(note for update in updates for note in update.notes), *notes],
        changed_files=changed_files,
        _has_failed=any(update.has_failed for update in updates),
        _has_work=any(update.needs_an_editor for update in updates),
    )
