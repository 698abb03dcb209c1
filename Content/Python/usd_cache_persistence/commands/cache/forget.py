"""Stop looking after stages; only with --apply."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, quoted, table
from usd_cache_persistence.cache import moves
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.cache.common import CacheVerb, changing, looking, paths_of
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.errors import RefusedError, UsageError


class Row(NamedTuple):
    stage: str
    # Those that no stage which stays has.
    entries: int
    bytes: int


class Forgetting(Result):
    cache: str
    stages: list[Row]
    applied: bool
    changed_files: Sequence[Path] | None = None

    def _lines(self) -> Iterable[str]:
        yield from table(("Stage", ">Own entries", ">Size"), ((s, n, format_size(size)) for s, n, size in self.stages))
        if self.applied:
            yield f"Forgot {count(len(self.stages), 'stage')}. `cache prune` now shows their own entries as superseded."
        else:
            yield f"Would forget {count(len(self.stages), 'stage')}. This is only a plan: add --apply."


class Request(CacheVerb[Forgetting]):
    stages: Sequence[str] = flag("STAGE", "a path, a folder or a pattern", paths_of, (), nargs="+")
    apply: bool = switch("--apply", "carry the plan out")

    def _plan(self, survey: Survey) -> tuple[list[Record], list[Row]]:
        workspace = survey.workspace
        known = [standing for standing in survey.standings if not standing.record.forgotten]
        names = {standing.record.stage for standing in known}
        for pattern in workspace.finder.unmatched(self.stages, names) or [""] * (not self.stages):
            raise UsageError(f"No warmed stage matches {pattern or 'nothing'}. `cache stages` lists them.")
        chosen = workspace.finder.matching(self.stages, names)
        for stage in sorted(chosen & survey.pinned_stages):
            raise RefusedError(f"{stage} is pinned, so nothing was forgotten. Run `cache unpin {quoted(stage)}` first.")
        for stage in sorted(chosen & {standing.record.stage for standing in known if standing.wanted}):
            raise RefusedError(f"The policy names {stage}, itself or through a map, so nothing was forgotten.")
        records = [standing.record for standing in known if standing.record.stage in chosen]
        others = {hash for s in known if s.record.stage not in chosen and not s.replaced for hash in s.record.entries}
        own: dict[str, set[str]] = {stage: set() for stage in sorted(chosen)}
        for record in records:
            own[record.stage] |= (record.entries.keys() & survey.paths.keys()) - others
        return records, [Row(stage, len(its), sum(survey.sizes.get(h, 0) for h in its)) for stage, its in own.items()]

    def run(self, context: Context) -> Forgetting:
        if not self.apply:
            with looking(context, self.cache) as survey:
                return Forgetting(survey.workspace.path, self._plan(survey)[1], False)
        with changing(context, self.cache, "Forgetting a stage") as workspace:
            records, rows = self._plan(Survey(workspace))
            moves.forget(workspace, records)
            return Forgetting(workspace.path, rows, True, list(workspace.changed))
