"""Write a copy of a snapshot that fits today's project; only with --apply."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from usd_cache_persistence.base import clock
from usd_cache_persistence.base.wording import table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import current_project, name_or_file, snapshot_json, store_of
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats.payload import Payload, read_payload, write_payload
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.load_check import check_load
from usd_cache_persistence.world.private_records import empty_broken_records
from usd_cache_persistence.world.rewriting import rewrite
from usd_cache_persistence.world.rules import Rule, parse_drop, parse_rename
from usd_cache_persistence.world.save_files import choose_save, open_saves
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Snapshot, clean_name

_WHAT_A_RULE_NAMES = "a map, a level, LEVEL:ACTOR, a class or CLASS:PROPERTY"


class Step(NamedTuple):
    """One rename or drop that a migration makes."""

    kind: str
    old: str
    # None for a drop.
    new: str | None
    # The flag, redirect or redirector that asks for it.
    by: str


class Migration(Result):
    """What a migration would change in its copy of a snapshot or, once it is applied, what it changed."""

    original: str
    # The copy's name.
    name: str
    changes: list[Step]
    # The copy, once it is written.
    saved: Snapshot | None
    notes: Sequence[str] = ()

    @property
    def applied(self) -> bool:
        return self.saved is not None

    def _data(self) -> dict[str, Any]:
        return {
            "from": self.original,
            "name": self.name,
            "changes": [step._asdict() for step in self.changes],
            "saved": snapshot_json(self.saved) if self.saved else None,
            "applied": self.applied,
        }

    def _lines(self) -> Iterable[str]:
        rows = [(step.kind, step.old, step.new or "dropped", step.by) for step in self.changes]
        yield from table(("Kind", "Old", "New", "By"), rows)
        if not self.changes:
            yield f'No name in "{self.original}" has changed.'
        if self.applied:
            yield f'Wrote "{self.name}".'
        else:
            yield f'This is only a plan: --apply writes "{self.name}".'


def _texts(given: str | Iterable[str] | dict[str, str]) -> Iterable[str]:
    """Return the rules as a command line has them. Python may also give a single one, or a dict of renames."""
    if isinstance(given, str):
        return [given]
    if isinstance(given, dict):
        return [f"{old}={new}" for old, new in given.items()]
    return given


class Request(Verb[Migration]):
    snapshot: str = flag("NAME", "the snapshot, or a file", str, type=name_or_file)
    name: str | None = flag("--name", "the copy's name (default: NAME-migrated)", clean_name, metavar="NEW")
    rename: Sequence[Rule] = flag(
        "--rename",
        _WHAT_A_RULE_NAMES,
        lambda given: [parse_rename(text) for text in _texts(given)],
        (),
        action="append",
        metavar="OLD=NEW",
    )
    drop: Sequence[Rule] = flag(
        "--drop",
        f"{_WHAT_A_RULE_NAMES}, or spawned:CLASS",
        lambda given: [parse_drop(text) for text in _texts(given)],
        (),
        action="append",
        metavar="PATH",
    )
    apply: bool = switch("--apply", "carry the plan out")

    def run(self, context: Context) -> Migration:
        store = store_of(context)
        project = current_project(context)
        save, _ = choose_save(open_saves(store, self.snapshot), None)
        original = save.header
        payload = read_payload(save.data)
        if payload.problem:
            raise RefusedError(f'"{original.name}" is {payload.problem}, so it cannot be rewritten.')
        name = self.name or f"{original.name[:100]}-migrated"
        store.require_free(name)

        own_rules = [*self.drop, *self.rename]
        renames = project.renames(own_rules)
        rewritten = rewrite(payload, original.map, renames=renames)
        _require_all_used(own_rules, renames.used, original.name)
        steps = [Step(rule.kind.value, rule.subject, rule.new or None, rule.source) for rule in renames.used]
        payload, emptied = empty_broken_records(rewritten.payload)
        if emptied:
            steps.append(Step("record", f"{emptied:,} with data and no names", None, "the engine's check"))

        header = snapshot_file.with_name(original, name)
        header = replace(header, map=rewritten.map, created=clock.now().isoformat(), unmatched=())
        notes = rewritten.carried_notes() if steps else []
        notes += _remaining_errors(header, payload, project)
        saved = store.save(header, write_payload(payload)) if self.apply else None
        return Migration(original.name, name, steps, saved, notes)


def _require_all_used(rules: list[Rule], used: list[Rule], snapshot: str) -> None:
    """Refuse a rule that matches nothing, which is most likely misspelt."""
    for rule in rules:
        if rule not in used:
            raise UsageError(
                f'{rule.source} {rule.subject} matches no {rule.kind.value} in "{snapshot}". '
                "Run `world show` to see what the snapshot has."
            )


def _remaining_errors(header: Header, payload: Payload, project: CurrentProject) -> list[str]:
    verdict = check_load(header, payload, project, look_for_actors=True)
    errors = [finding for finding in verdict.findings if finding.severity == "error"]
    return [f"The copy still has a problem. {finding.message}" for finding in errors]
