"""Recreate actors of the running game in another level."""

from typing import Any

from usd_cache_persistence.commands.runner import Context, Needs, Verb, flag
from usd_cache_persistence.commands.world.common import ActorResults, actors_flag


class Request(Verb[ActorResults]):
    needs = Needs.GAME
    actors: Any = actors_flag()
    level: Any = flag("--level", "the loaded level to move them to, by name or path (default: the persistent level)")

    def run(self, context: Context) -> ActorResults:
        outcomes, snapshot = context.live.actors(context.project, self.actors).move(self.level)
        return ActorResults(outcomes, snapshot)
