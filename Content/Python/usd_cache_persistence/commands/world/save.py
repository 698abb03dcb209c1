"""Snapshot the running game (in the editor's menu and console only)."""

from __future__ import annotations

from usd_cache_persistence.commands.runner import Context, Needs, Verb
from usd_cache_persistence.commands.world.common import Saved, store_of


class Request(Verb[Saved]):
    needs = Needs.GAME
    name: str | None = None
    overwrite: bool = False

    def run(self, context: Context) -> Saved:
        return Saved("Saved", *context.live.save(store_of(context), self.name, self.overwrite))
