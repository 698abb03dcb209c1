"""Turn placed actors into spawned ones (in the editor's menu and console only)."""

from typing import Any

from usd_cache_persistence.commands.runner import Context, Needs, Verb
from usd_cache_persistence.commands.world.common import ActorResults


class Request(Verb[ActorResults]):
    needs = Needs.GAME
    actors: Any = None

    def run(self, context: Context) -> ActorResults:
        return ActorResults(context.live.actors(context.project, self.actors).eject())
