"""`World.restore`, which only the console has."""

from usd_cache_persistence.commands.runner import Context, Needs, Verb
from usd_cache_persistence.commands.world.common import Saved, store_of, today


class Request(Verb[Saved]):
    needs = Needs.GAME
    name: str
    force: bool = False

    def run(self, context: Context) -> Saved:
        restore = context.live.restore(store_of(context), self.name, self.force, today(context))
        stored = restore.into_game()
        if not restore.place_player():
            stored.notes.append("There is no player pawn, so the player was not put back.")
        return Saved("Restored", *stored)
