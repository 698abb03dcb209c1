"""Show which snapshots would go; move them to the trash only with --apply."""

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
    name: str
    file: str
    reason: str
    # Tells the snapshot that was shown from one saved under its name since.
    created: str


class ForgetPlan(Result):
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
        what = count(len(self.remove), "snapshot")
        if not self.remove:
            yield "Nothing to forget."
        elif self.applied:
            yield f"Moved {what} to {self.trash}. `world import` takes one back."
        else:
            yield f"Would forget {what}. This is only a plan: nothing changes until it is applied."


def _created(file: Path) -> str:
    try:
        return snapshot_file.read_header(file).created
    except DamagedError:
        return ""


class Request(Verb[ForgetPlan]):
    name: str | None = flag("NAME", "default: the autosaves that the policy no longer keeps", nargs="?")
    apply: bool = switch("--apply", "carry the plan out")

    def _rows(self, context: Context, store: Store) -> list[Forgotten]:
        if self.name is not None:
            file = store.locate(self.name)
            return [Forgotten(self.name, str(file), "asked for by name", _created(file))]
        policy = Policy(context.project).world
        reason = f"automatic, and beyond KeepLast={policy.keep_last} and KeepDaily={policy.keep_daily}"
        in_use = context.editor.snapshots_in_use() if context.editor else set()
        old = retention.expired(store.scan()[0], policy, clock.now(), in_use)
        return [Forgotten(s.name, str(s.file), reason, s.header.created) for s in old]

    def run(self, context: Context) -> ForgetPlan:
        store = store_of(context)

        def apply(plan: ForgetPlan) -> ForgetPlan:
            with store.lock():
                still = set(self._rows(context, store)).intersection(plan.remove)
                emptied = store.empty_trash(Policy(context.project).trash_max_age)
                store.forget(Path(row.file) for row in sorted(still))
            notes = [f"Deleted {count(emptied, 'snapshot')} from the trash for good, being past TrashMaxAge."] * bool(
                emptied
            )
            return dataclasses.replace(
                plan, remove=[row for row in plan.remove if row in still], applied=True, notes=notes
            )

        old = len(store.old_trash(Policy(context.project).trash_max_age))
        notes = [
            f"Applying also deletes {count(old, 'snapshot')} from the trash for good, being past TrashMaxAge."
        ] * bool(old)
        rows = self._rows(context, store)
        plan = ForgetPlan(rows, store.forgotten, lambda plan: context.finish(apply, plan), notes=notes)
        return plan.apply() if self.apply else plan
