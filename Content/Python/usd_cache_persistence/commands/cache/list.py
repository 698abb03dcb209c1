"""List the cache's entries, each with its class, its size and the stages that use it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, entries, some, table
from usd_cache_persistence.cache.checks.setup import setup_findings
from usd_cache_persistence.cache.prune.facts import policy_plan
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.commands.cache.common.rows import Entry, entry_rows, total_size
from usd_cache_persistence.commands.cache.common.verbs import LookVerb
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import flag, switch
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import AssetPatterns, short_name

KINDS = [kind.value for kind in Kind]


class Listing(Result):
    """Entries of a cache. It can be iterated over."""

    cache: str
    entries: list[Entry]
    estimated: bool
    notes: Sequence[str] = ()
    # Only in a list of untracked files: the asset that each duplicate repeats, by path.
    duplicates: dict[str, str] | None = None

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def _data(self) -> dict[str, Any]:
        rows = [entry.to_json() for entry in self]
        if self.duplicates is not None:
            for row in rows:
                row["duplicate_of"] = self.duplicates.get(row["path"])
        return {"cache": self.cache, "entries": rows, "estimated": self.estimated}

    def _lines(self) -> Iterable[str]:
        return self._entry_lines() if self.duplicates is None else self._untracked_lines(self.duplicates)

    def _entry_lines(self) -> Iterator[str]:
        rows = []
        for entry in self:
            about = entry.hash[:8], short_name(entry.path), entry.class_name or "unknown", format_size(entry.bytes)
            rows.append((*about, "yes" if entry.pinned else "", some(entry.stages, 1)))
        yield from table(("Hash", "Asset", "Class", ">Size", "Pinned", "Stages"), rows)
        yield f"{self.cache}: {entries(len(self))}, {total_size((entry.bytes for entry in self), self.estimated)}."

    def _untracked_lines(self, duplicates: dict[str, str]) -> Iterator[str]:
        rows = []
        for file in self:
            rows.append((file.hash[:8], short_name(file.path), format_size(file.bytes), duplicates.get(file.path, "")))
        yield from table(("Hash", "Asset", ">Size", "Duplicate of"), rows)
        size = total_size((file.bytes for file in self), estimated=False)
        yield f"{self.cache}: {count(len(self), 'untracked file')}, {size}."


def _parse_kind(word: str) -> Kind | None:
    if not word:
        return None
    if word.lower() not in KINDS:
        raise UsageError(f"{word} is not a kind of entry. The kinds are {', '.join(KINDS)}.")
    return Kind(word.lower())


class Request(LookVerb[Listing]):
    match: str = flag("TEXT", "list only entries whose path contains this text or pattern", nargs="?")
    stage: str = flag("--stage", "list only entries that this stage generated. It may be a pattern")
    class_name: str = flag("--class", "list only assets of this class, such as StaticMesh", metavar="CLASS")
    kind: Kind | None = flag("--kind", f"list only one kind of entry: {', '.join(KINDS)}", _parse_kind)
    pinned: bool = switch("--pinned", "list only pinned entries, which are never pruned")

    def answer(self, survey: Survey) -> Listing:
        workspace = survey.workspace
        rows = self._filtered(workspace, self._rows_of_kind(survey))
        duplicates = survey.folder.duplicates if self.kind is Kind.UNTRACKED else None
        notes = messages(setup_findings(workspace))
        return Listing(workspace.path, rows, survey.assets.sizes_are_estimated, notes, duplicates)

    def _rows_of_kind(self, survey: Survey) -> list[Entry]:
        if self.kind is None:
            return entry_rows(survey, survey.entries.paths)
        if self.kind is Kind.UNTRACKED:
            files = sorted(survey.folder.untracked.items())
            return [
                Entry(file.original_hash, path, file.class_name or None, file.size, [], False) for path, file in files
            ]
        kinds = policy_plan(survey).kinds(survey.origins.of_all())
        return entry_rows(survey, [hash for hash in survey.entries.paths if kinds[hash] is self.kind])

    def _filtered(self, workspace: Workspace, rows: list[Entry]) -> list[Entry]:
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
        if self.pinned:
            rows = [row for row in rows if row.pinned]
        return rows
