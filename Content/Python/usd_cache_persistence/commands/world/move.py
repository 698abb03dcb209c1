"""Recreate actors in another level (in the editor's menu and console only)."""

from typing import Any

from usd_cache_persistence.commands.runner import Context, Needs, Verb
from usd_cache_persistence.commands.world.common import ActorResults


class Request(Verb[ActorResults]):
    needs = Needs.GAME
    actors: Any = None
    level: Any = None

    def run(self, context: Context) -> ActorResults:
        return ActorResults(*context.live.actors(context.project, self.actors).move(self.level))
