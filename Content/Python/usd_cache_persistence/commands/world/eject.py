"""Turn placed actors of the running game into spawned ones, which their level does not bring back."""

from typing import Any

from usd_cache_persistence.commands.runner import Context, Needs, Verb
from usd_cache_persistence.commands.world.common import ActorResults, actors_flag


class Request(Verb[ActorResults]):
    needs = Needs.GAME
    actors: Any = actors_flag()

    def run(self, context: Context) -> ActorResults:
        return ActorResults(context.live.actors(context.project, self.actors).eject())
