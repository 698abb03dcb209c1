"""Show what the cache holds, and what to do next."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from usd_cache_persistence.base import collector
from usd_cache_persistence.base.findings import Finding, messages
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.base.wording import count, entries, table
from usd_cache_persistence.cache.changes.trash import Trash
from usd_cache_persistence.cache.checks.next_step import next_step
from usd_cache_persistence.cache.checks.setup import about_the_choice
from usd_cache_persistence.cache.prune.facts import policy_plan
from usd_cache_persistence.cache.prune.plan import Plan
from usd_cache_persistence.cache.source.reader import Budgets, CacheClass
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.project import actors_of, caches_of
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.cache.common.access import looking, with_the_other_caches
from usd_cache_persistence.commands.cache.common.checking import checked
from usd_cache_persistence.commands.cache.common.rows import budgets_line, total_size
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.formats.usd_exports import BUDGETED

MOST_ACTORS = 20
MOST_FINDINGS = 20


@dataclass(frozen=True)
class Share:
    """The number and the size of the entries of one kind."""

    entries: int
    bytes: int


@dataclass(frozen=True)
class CacheRow:
    """One of the project's caches. `entries` is None if its package cannot be read."""

    path: str
    kind: str
    entries: int | None
    default: bool


class ActorRow(NamedTuple):
    """One of the project's stage actors. Without a cache of its own it takes the default."""

    map: str
    root_layer: str | None
    cache: str | None


class Status(Result):
    """A cache's totals, the project's caches and stage actors, and what to do next."""

    cache: str
    kind: str
    entries: int
    bytes: int
    # How many entries are left out of `bytes`.
    unknown_sizes: int
    stages: int
    pinned: int
    # By kind of entry.
    shares: dict[str, Share]
    max_size: int | None
    budgets: Budgets | None
    trash_bytes: int
    next_step: str
    caches: list[CacheRow]
    stage_actors: list[ActorRow]
    _estimated: bool
    notes: Sequence[str] = ()

    def _lines(self) -> Iterable[str]:
        limit = "" if self.max_size is None else f" of {format_size(self.max_size)}"
        yield f"{self.cache} ({self.kind} cache): {entries(self.entries)}, {self._size()}{limit}."
        yield f"{count(self.stages, 'stage')} warmed so far, {entries(self.pinned)} pinned."
        if self.budgets:
            yield budgets_line(self.budgets)
        for lines in filter(None, (self._kinds_table(), self._caches_table(), self._actors_table())):
            yield ""
            yield from lines
        yield ""
        if self.trash_bytes:
            yield f"The trash holds {format_size(self.trash_bytes)}."
        yield f"Next: {self.next_step}" if self.next_step else "Nothing needs doing."

    def _size(self) -> str:
        sizes: list[int | None] = []
        if self.unknown_sizes < self.entries:
            sizes.append(self.bytes)
        if self.unknown_sizes:
            sizes.append(None)
        return total_size(sizes, self._estimated)

    def _kinds_table(self) -> list[str]:
        rows = []
        for kind, share in self.shares.items():
            if share.entries:
                is_known = share.bytes or kind == Kind.DANGLING
                rows.append((kind, share.entries, format_size(share.bytes if is_known else None)))
        return table(("Kind", ">Entries", ">Size"), rows)

    def _caches_table(self) -> list[str]:
        rows = []
        for cache in self.caches:
            number = "unknown" if cache.entries is None else cache.entries
            rows.append((cache.path, cache.kind, number, "yes" if cache.default else ""))
        return table(("Cache", "Kind", ">Entries", "Default"), rows)

    def _actors_table(self) -> list[str]:
        shown = self.stage_actors[:MOST_ACTORS]
        rows = [(actor.map, actor.root_layer or "none", actor.cache or "the default") for actor in shown]
        lines = table(("Stage actor in", "Root layer", "Cache"), rows)
        if len(self.stage_actors) > MOST_ACTORS:
            lines.append(f"And {len(self.stage_actors) - MOST_ACTORS:,} more, which --json lists.")
        return lines


def _shares(survey: Survey, plan: Plan) -> dict[str, Share]:
    size_of = survey.assets.sizes
    sizes: dict[Kind, list[int]] = {kind: [] for kind in Kind}
    for hash, kind in plan.kinds(survey.origins.of_all()).items():
        sizes[kind].append(size_of.get(hash, 0))
    sizes[Kind.UNTRACKED] += [saved.size for saved in survey.folder.untracked.values()]
    return {kind.value: Share(len(each), sum(each)) for kind, each in sizes.items()}


def cache_rows(survey: Survey) -> list[CacheRow]:
    """Return a row for each of the project's caches."""
    default = survey.workspace.policy_file.default_cache
    others = survey.folder.other_caches
    rows = []
    for saved in caches_of(survey.content):
        number: int | None = len(survey.entries.paths)
        if saved.package in others:
            other = others[saved.package]
            number = len(other.paths) if other else None
        kind = CacheClass.BUDGETED if saved.class_name == BUDGETED else CacheClass.DIRECTORY
        rows.append(CacheRow(saved.package, kind.value, number, saved.package.lower() == default.lower()))
    return rows


def _notes(survey: Survey, findings: Sequence[Finding], step: str) -> list[str]:
    """Return the findings that the next step does not already tell, as far as there is room."""
    others = [message for message in messages(about_the_choice(survey.workspace), findings) if message not in step]
    others = list(dict.fromkeys(others))
    if len(others) <= MOST_FINDINGS:
        return others
    return [*others[:MOST_FINDINGS], f"`ucp cache check` lists {count(len(others) - MOST_FINDINGS, 'more finding')}."]


class Request(CacheVerb[Status]):
    @collector.paused()
    def run(self, context: Context) -> Status:
        with looking(context, self.cache) as survey:
            surveys = [survey] if self.cache else with_the_other_caches(context, survey)
            # Measuring the files first spares the check another look at each of them.
            sizes = survey.assets.sizes
            return self._answer(survey, sizes, checked(surveys, whole_project=self.cache is None).findings)

    def _answer(self, survey: Survey, sizes: dict[str, int], findings: Sequence[Finding]) -> Status:
        workspace = survey.workspace
        paths = survey.entries.paths
        plan = policy_plan(survey)
        actors = actors_of(survey.content)
        step = next_step(survey, plan, findings)
        return Status(
            workspace.path,
            workspace.source.cache_class.value,
            entries=len(paths),
            bytes=sum(sizes.values()),
            unknown_sizes=len(paths.keys() - sizes.keys() - survey.entries.dangling),
            stages=len({record.stage for record in workspace.ledger.records if not record.forgotten}),
            pinned=len(survey.pins.hashes & paths.keys()),
            shares=_shares(survey, plan),
            max_size=workspace.policy.max_size,
            budgets=workspace.source.budgets(),
            trash_bytes=Trash.of(workspace.project, workspace.path).size(),
            next_step=step,
            caches=cache_rows(survey),
            stage_actors=[ActorRow(actor.map, actor.root_layer or None, actor.cache or None) for actor in actors],
            _estimated=survey.assets.sizes_are_estimated,
            notes=_notes(survey, findings, step),
        )
