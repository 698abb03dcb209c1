"""Stop keeping stages warm, so that a prune can remove their entries. Without --apply, show only the plan."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base.shell import quoted
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, table
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.bookkeeping import forget
from usd_cache_persistence.commands.cache.common.access import changing, looking
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb, paths_of
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.errors import RefusedError, UsageError


class Row(NamedTuple):
    """A stage to forget, with the number and the size of the entries that no other stage has."""

    stage: str
    entries: int
    bytes: int


class Forgetting(Result):
    """The stages that are forgotten, or would be."""

    cache: str
    stages: list[Row]
    applied: bool
    changed_files: Sequence[Path] | None = None

    def _lines(self) -> Iterable[str]:
        rows = ((row.stage, row.entries, format_size(row.bytes)) for row in self.stages)
        yield from table(("Stage", ">Own entries", ">Size"), rows)
        if self.applied:
            yield (
                f"Forgot {count(len(self.stages), 'stage')}. `ucp cache prune` can now remove the entries that no "
                "other stage uses."
            )
        else:
            yield f"Would forget {count(len(self.stages), 'stage')}. This is only a plan: add --apply."


class Request(CacheVerb[Forgetting]):
    stages: Sequence[str] = flag(
        "STAGE", "a stage's path, a folder of stages, or a pattern such as USD/Old/*.usd", paths_of, (), nargs="+"
    )
    apply: bool = switch("--apply", "forget the stages (default: only show the plan)")

    def run(self, context: Context) -> Forgetting:
        if not self.apply:
            with looking(context, self.cache) as survey:
                return Forgetting(survey.workspace.path, _rows(survey, self._records(survey)), applied=False)
        with changing(context, self.cache, "Forgetting a stage") as workspace:
            survey = Survey(workspace)
            records = self._records(survey)
            rows = _rows(survey, records)
            forget(workspace, records)
            return Forgetting(workspace.path, rows, True, workspace.changes)

    def _records(self, survey: Survey) -> list[Record]:
        """Return the records of the stages that were named. One that the policy still wants is refused."""
        finder = survey.workspace.finder
        known = [standing for standing in survey.stages.standings if not standing.record.forgotten]
        names = {standing.record.stage for standing in known}
        if not self.stages:
            raise UsageError("Name the stages to forget. `ucp cache stages` lists them.")
        if unmatched := finder.unmatched(self.stages, names):
            raise UsageError(f"No warmed stage matches {unmatched[0]}. `ucp cache stages` lists them.")
        chosen = finder.matching(self.stages, names)
        if pinned := sorted(chosen & survey.pins.stages):
            stage = pinned[0]
            raise RefusedError(
                f"{stage} is pinned, so nothing was forgotten. Run `ucp cache unpin {quoted(stage)}` first."
            )
        if wanted := sorted(chosen & {standing.record.stage for standing in known if standing.wanted}):
            raise RefusedError(
                f"The policy names {wanted[0]}, or a map that opens it, so nothing was forgotten. Take it out of "
                "the policy file first."
            )
        return [standing.record for standing in known if standing.record.stage in chosen]


def _rows(survey: Survey, records: list[Record]) -> list[Row]:
    own: dict[str, set[str]] = {}
    for record in records:
        own.setdefault(record.stage, set()).update(record.entries.keys() & survey.entries.paths.keys())
    staying = (each.record for each in survey.stages.standings if each.record.stage not in own and not each.replaced)
    shared = {hash for record in staying for hash in record.entries}
    rows = []
    for stage in sorted(own):
        hashes = own[stage] - shared
        rows.append(Row(stage, len(hashes), sum(survey.assets.sizes.get(hash, 0) for hash in hashes)))
    return rows
