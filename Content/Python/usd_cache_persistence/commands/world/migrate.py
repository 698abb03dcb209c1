"""Write a copy of a snapshot that fits today's project; only with --apply."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from usd_cache_persistence.base import clock
from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.base.wording import table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import name_or_file, snapshot_json, store_of, today
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats.document import read_document, write_document
from usd_cache_persistence.world import opening
from usd_cache_persistence.world.admission import Admission, carried_note
from usd_cache_persistence.world.renames import Rule, parse_rule
from usd_cache_persistence.world.rewriting import Rewriting, mended
from usd_cache_persistence.world.store import Snapshot, clean_name


class Step(NamedTuple):
    kind: str
    old: str
    # None for a drop.
    new: str | None
    by: str


class Migration(Result):
    original: str
    name: str
    changes: list[Step]
    saved: Snapshot | None
    notes: Sequence[str] = ()

    @property
    def applied(self) -> bool:
        return self.saved is not None

    def _data(self) -> dict[str, Any]:
        steps, saved = [step._asdict() for step in self.changes], self.saved and snapshot_json(self.saved)
        return {"from": self.original, "name": self.name, "changes": steps, "saved": saved, "applied": self.applied}

    def _lines(self) -> Iterable[str]:
        yield from table(
            ("Kind", "Old", "New", "By"), ((kind, old, new or "dropped", by) for kind, old, new, by in self.changes)
        )
        if not self.changes:
            yield "No name in it has changed."
        yield f'Wrote "{self.name}".' if self.applied else f'This is only a plan: --apply writes "{self.name}".'


def _rules(drop: bool) -> Any:
    def convert(given: Any) -> list[Rule]:
        texts = (
            [given] if isinstance(given, str) else map("=".join, given.items()) if isinstance(given, dict) else given
        )
        return [parse_rule(text, drop) for text in texts]

    what = "a map, a level, LEVEL:ACTOR, a class or CLASS:PROPERTY"
    name, help, form = ("--drop", f"{what}, or spawned:CLASS", "PATH") if drop else ("--rename", what, "OLD=NEW")
    return flag(name, help, convert, (), action="append", metavar=form)


class Request(Verb[Migration]):
    snapshot: str = flag("NAME", "the snapshot, or a file", str, type=name_or_file)
    name: str | None = flag("--name", "the copy's name (default: NAME-migrated)", clean_name, metavar="NEW")
    rename: Sequence[Rule] = _rules(drop=False)
    drop: Sequence[Rule] = _rules(drop=True)
    apply: bool = switch("--apply", "carry the plan out")

    def run(self, context: Context) -> Migration:
        store, now, given = store_of(context), today(context), [*self.drop, *self.rename]
        (snapshot, payload, _), _ = opening.pick(opening.open_saves(store, self.snapshot), None)
        source, renames = read_document(payload), now.renames(given)
        name = self.name or f"{snapshot.name[:100]}-migrated"
        if source.problem:
            raise RefusedError(f'"{snapshot.name}" is {source.problem}, so it cannot be rewritten.')
        store.require_free(name)
        rewriting = Rewriting(source, snapshot.header.map, None, renames)
        for rule in (rule for rule in given if rule not in renames.used):
            raise UsageError(
                f'{rule.by} {rule.subject} matches no {rule.kind} in "{snapshot.name}". `world show` lists what it has.'
            )
        steps = [Step(rule.kind, rule.subject, rule.new or None, rule.by) for rule in renames.used]
        if emptied := mended(rewriting.document):
            steps.append(Step("record", f"{emptied:,} with data and no names", None, "the engine's check"))
        origin = "saved" if snapshot.header.automatic else snapshot.header.origin
        header = replace(snapshot.header, name=name, map=rewriting.map, origin=origin, unmatched=())
        notes = [carried_note(rewriting)] * bool(rewriting.carried and steps)
        findings = Admission(header, rewriting.document, now, actors=True).findings
        notes += [f"Still: {text}" for text in messages(found for found in findings if found.severity == "error")]
        header = replace(header, created=clock.now().isoformat())
        saved = store.save(header, write_document(rewriting.document)) if self.apply else None
        return Migration(snapshot.name, name, steps, saved, notes)
