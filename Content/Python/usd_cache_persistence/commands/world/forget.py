"""Move snapshots to the trash. Without --apply, only show which would go."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Callable, NamedTuple

from usd_cache_persistence.base import clock
from usd_cache_persistence.base.wording import count, table
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import store_of
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.project.policy import Policy
from usd_cache_persistence.world import retention, snapshot_file
from usd_cache_persistence.world.store import Store


class Forgotten(NamedTuple):
    """A snapshot that goes to the trash."""

    name: str
    file: str
    reason: str
    # Tells the snapshot that was shown from one saved under its name since. Empty if its header is damaged.
    created: str


class ForgetPlan(Result):
    """The snapshots that would go to the trash or, once it is applied, those that went."""

    remove: list[Forgotten]
    trash: Path
    _apply: Callable[[ForgetPlan], ForgetPlan]
    applied: bool = False
    notes: Sequence[str] = ()

    def apply(self) -> ForgetPlan:
        """Move at most what this plan shows to the trash."""
        return self._apply(self)

    def _lines(self) -> Iterable[str]:
        yield from table(("Name", "Reason"), ((row.name, row.reason) for row in self.remove))
        snapshots = count(len(self.remove), "snapshot")
        if not self.remove:
            yield "Nothing to forget: the policy file keeps every automatic snapshot."
        elif self.applied:
            yield f"Moved {snapshots} to {self.trash}. To take one back, run `ucp world import` on its file."
        else:
            yield f"Would forget {snapshots}. This is only a plan: add --apply."


class Request(Verb[ForgetPlan]):
    name: str | None = flag(
        "NAME", "the snapshot (default: the autosaves that the policy file no longer keeps)", nargs="?"
    )
    apply: bool = switch("--apply", "carry the plan out")

    def run(self, context: Context) -> ForgetPlan:
        store = store_of(context)
        old_trash = store.old_trash(Policy(context.project).trash_max_age)
        notes = _trash_notes("Applying also deletes", len(old_trash))

        def apply(plan: ForgetPlan) -> ForgetPlan:
            return context.finish(self._carry_out, context, store, plan)

        plan = ForgetPlan(self._to_forget(context, store), store.forgotten, apply, notes=notes)
        return plan.apply() if self.apply else plan

    def _to_forget(self, context: Context, store: Store) -> list[Forgotten]:
        if self.name is not None:
            file = store.locate(self.name)
            return [Forgotten(self.name, str(file), "asked for by name", _created(file))]
        policy = Policy(context.project).world
        reason = f"automatic, and beyond KeepLast={policy.keep_last} and KeepDaily={policy.keep_daily}"
        in_use = context.editor.snapshots_in_use() if context.editor else set()
        snapshots, _ = store.scan()
        expired = retention.expired(snapshots, policy, clock.now(), spare=in_use)
        return [Forgotten(snapshot.name, str(snapshot.file), reason, snapshot.header.created) for snapshot in expired]

    def _carry_out(self, context: Context, store: Store, plan: ForgetPlan) -> ForgetPlan:
        with store.lock():
            # A snapshot may have been saved again, or resumed, since the plan was shown.
            still_due = set(self._to_forget(context, store))
            rows = [row for row in plan.remove if row in still_due]
            deleted = store.empty_trash(Policy(context.project).trash_max_age)
            store.forget(Path(row.file) for row in sorted(rows))
        return dataclasses.replace(plan, remove=rows, applied=True, notes=_trash_notes("Deleted", deleted))


def _created(file: Path) -> str:
    try:
        return snapshot_file.read_header(file).created
    except DamagedError:
        return ""


def _trash_notes(verb: str, number: int) -> list[str]:
    if not number:
        return []
    return [f"{verb} {count(number, 'snapshot')} for good, which had been in the trash for longer than TrashMaxAge."]
