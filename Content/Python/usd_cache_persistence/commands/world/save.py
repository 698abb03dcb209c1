"""Save the game that is running in the open editor as a snapshot."""

from __future__ import annotations

from usd_cache_persistence.commands.runner import Context, Needs, Verb, flag, switch
from usd_cache_persistence.commands.world.common import Saved, store_of


class Request(Verb[Saved]):
    needs = Needs.GAME
    name: str | None = flag("NAME", "the snapshot's name (default: the map and the time)", nargs="?")
    overwrite: bool = switch("--overwrite", "replace a snapshot of that name")

    def run(self, context: Context) -> Saved:
        outcome = context.live.save(store_of(context), self.name, self.overwrite)
        return Saved("Saved", outcome.snapshot, outcome.notes)
