"""Take a farm job's shards into the real cache. Only the job's last task asks for it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.farm.merge import merge
from usd_cache_persistence.cache.source.writer import DirectoryWriter
from usd_cache_persistence.commands.cache.common.access import begin, created, locked
from usd_cache_persistence.commands.cache.common.fix_result import FixResult
from usd_cache_persistence.commands.cache.common.fixing import carry_out_fix
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.errors import UcpError, UnsupportedError


class Merged(Result):
    """What a merge took in, and what the fix after it did."""

    text: str
    fix: FixResult | None
    changed_files: Sequence[Path] | None = None
    has_failed: bool = False

    @property
    def ok(self) -> bool:
        return not self.has_failed and (self.fix is None or self.fix.ok)

    def _data(self) -> dict[str, Any]:
        return {"fix": self.fix.to_json()} if self.fix else {}

    def _lines(self) -> Iterable[str]:
        return [self.text, *str(self.fix).split("\n")] if self.fix else [self.text]


class Request(CacheVerb[Merged]):
    # In the same editor, since starting another takes minutes. An earlier release's terminal does not ask for it.
    then_fix: bool = False

    def run(self, context: Context) -> Merged:
        text = self._merge(context)
        if not self.then_fix:
            return Merged(text, None, context.changes)
        try:
            fix = context.stamped(carry_out_fix(context, begin(context, Action.FIX), self.cache))
        except UcpError as error:
            # What the merge has changed must still be reported, or it would never be submitted.
            return Merged(f"{text} The fix after it failed: {error}", None, context.changes, has_failed=True)
        return Merged(text, fix, context.changes)

    def _merge(self, context: Context) -> str:
        context.live.require_not_playing("Merging")
        with locked(context, str(self.cache)) as workspace:
            is_new = not workspace.source.exists
            workspace = created(context, workspace)
            if not isinstance(workspace.writer, DirectoryWriter):
                raise UnsupportedError(f"{workspace.path} is a budgeted cache, which is one file and has no shards.")
            if is_new:
                # A new cache adopts whatever is in its folder, the shards' duplicates too. The merge chooses better.
                workspace.writer.untrack(workspace.source.tracked())
            return merge(begin(context, Action.MERGE), workspace, workspace.writer)
