"""The entries."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import entries, some, table
from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.kinds import Kind
from usd_cache_persistence.commands.cache.common import CacheVerb, Entry, looking, rows_of, total
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, flag, switch
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import matcher, short_name

KINDS = [kind.value for kind in Kind if kind is not Kind.UNTRACKED]


class Listing(Result):
    cache: str
    entries: list[Entry]
    estimated: bool
    notes: Sequence[str] = ()

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def _data(self) -> dict[str, Any]:
        return {"cache": self.cache, "entries": list(map(Entry.to_json, self)), "estimated": self.estimated}

    def _lines(self) -> Iterable[str]:
        rows = (
            (hash[:8], short_name(path), kind or "unknown", format_size(size), "yes" * pinned, some(stages, 1))
            for hash, path, kind, size, stages, pinned in self.entries
        )
        yield from table(("Hash", "Asset", "Class", ">Size", "Pinned", "Stages"), rows)
        yield f"{self.cache}: {entries(len(self))}, {total((entry.bytes for entry in self), self.estimated)}."


def _kind(word: str) -> Kind:
    if word.lower() not in KINDS:
        raise UsageError(f"{word} is not a kind of entry. The kinds are {', '.join(KINDS)}.")
    return Kind(word.lower())


class Request(CacheVerb[Listing]):
    match: str = flag("TEXT", "only paths that hold this text or pattern", nargs="?")
    stage: str = flag("--stage", "only what this stage, or pattern, produced")
    class_name: str = flag("--class", "only this class, such as StaticMesh", metavar="CLASS")
    kind: Kind | None = flag("--kind", f"only one kind of entry: {', '.join(KINDS)}", lambda word: word and _kind(word))
    pinned: bool = switch("--pinned", "only pinned entries")

    def run(self, context: Context) -> Listing:
        with looking(context, self.cache) as survey:
            workspace, rows = survey.workspace, rows_of(survey, survey.paths)
            if self.match:
                fits = matcher([f"*{self.match}*"]).match
                rows = [row for row in rows if fits(row.path)]
            if self.stage:
                stages = workspace.finder.matching([self.stage, f"**/{self.stage}"], workspace.ledger.by_stage)
                if not stages:
                    raise UsageError(f"No warmed stage matches {self.stage}. Stage paths are relative to the project.")
                rows = [row for row in rows if stages.intersection(row.stages)]
            if self.class_name:
                rows = [row for row in rows if self.class_name.lower() in (row.class_name or "").lower()]
            if self.kind:
                kinds = survey.plan.kinds()
                rows = [row for row in rows if kinds[row.hash] is self.kind]
            rows = [row for row in rows if row.pinned or not self.pinned]
            return Listing(workspace.path, rows, survey.source.budgeted, [*health.ledger_cautions(workspace)])
