"""`World.restore`, which only the console has."""

from usd_cache_persistence.commands.runner import Context, Needs, Verb
from usd_cache_persistence.commands.world.common import Saved


class Request(Verb[Saved]):
    needs = Needs.GAME
    name: str
    force: bool = False

    def run(self, context: Context) -> Saved:
        restore = context.live.restore(context.project, self.name, self.force)
        notes = restore.into_game()
        if not restore.place_player():
            notes.append("There is no player pawn, so the player was not put back.")
        return Saved("Restored", restore.snapshot, notes)
