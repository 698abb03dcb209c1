"""The entries."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, entries, some, table
from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.facts import standing_plan
from usd_cache_persistence.cache.kinds import Kind
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.cache.common import Entry, LookVerb, rows_of, total
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import flag, switch
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import AssetPatterns, short_name

KINDS = [kind.value for kind in Kind]


class Listing(Result):
    cache: str
    entries: list[Entry]
    estimated: bool
    notes: Sequence[str] = ()
    # In a list of untracked files: the asset that each duplicate repeats, by path.
    duplicates: dict[str, str] | None = None

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def _data(self) -> dict[str, Any]:
        rows = list(map(Entry.to_json, self))
        if self.duplicates is not None:
            rows = [{**row, "duplicate_of": self.duplicates.get(row["path"])} for row in rows]
        return {"cache": self.cache, "entries": rows, "estimated": self.estimated}

    def _lines(self) -> Iterable[str]:
        if self.duplicates is not None:
            files = (
                (e.hash[:8], short_name(e.path), format_size(e.bytes), self.duplicates.get(e.path, "")) for e in self
            )
            yield from table(("Hash", "Asset", ">Size", "Duplicate of"), files)
            yield f"{self.cache}: {count(len(self), 'untracked file')}, {total((e.bytes for e in self), False)}."
            return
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


def _untracked(survey: Survey) -> list[Entry]:
    files = sorted(survey.around.untracked.items())
    return [Entry(saved.original_hash, path, saved.class_name or None, saved.size, [], False) for path, saved in files]


class Request(LookVerb[Listing]):
    match: str = flag("TEXT", "only paths that hold this text or pattern", nargs="?")
    stage: str = flag("--stage", "only what this stage, or pattern, produced")
    class_name: str = flag("--class", "only this class, such as StaticMesh", metavar="CLASS")
    kind: Kind | None = flag("--kind", f"only one kind of entry: {', '.join(KINDS)}", lambda word: word and _kind(word))
    pinned: bool = switch("--pinned", "only pinned entries")

    def answer(self, survey: Survey) -> Listing:
        workspace, strays = survey.workspace, self.kind is Kind.UNTRACKED
        rows = _untracked(survey) if strays else rows_of(survey, survey.paths)
        if self.match:
            fits = AssetPatterns([f"*{self.match}*"]).match
            rows = [row for row in rows if fits(row.path)]
        if self.stage:
            stages = workspace.finder.matching([self.stage, f"**/{self.stage}"], workspace.ledger.by_stage)
            if not stages:
                raise UsageError(f"No warmed stage matches {self.stage}. Stage paths are relative to the project.")
            rows = [row for row in rows if stages.intersection(row.stages)]
        if self.class_name:
            rows = [row for row in rows if self.class_name.lower() in (row.class_name or "").lower()]
        if self.kind and not strays:
            kinds = standing_plan(survey).kinds()
            rows = [row for row in rows if kinds[row.hash] is self.kind]
        rows = [row for row in rows if row.pinned or not self.pinned]
        notes, duplicates = (
            messages(health.ledger_cautions(workspace)),
            survey.duplicates if strays else None,
        )
        return Listing(workspace.path, rows, survey.estimated, notes, duplicates)
