"""Merge a snapshot into the running game. Only the Python console offers this, as `World.restore`."""

from usd_cache_persistence.commands.runner import Context, Needs, Verb
from usd_cache_persistence.commands.world.common import Saved, current_project, restored, store_of


class Request(Verb[Saved]):
    needs = Needs.GAME
    name: str
    force: bool = False

    def run(self, context: Context) -> Saved:
        restore = context.live.restore(
            store_of(context), self.name, self.force, lambda: current_project(context, may_write_log=False)
        )
        restore.prepare()
        restore.into_game()
        player_is_placed = restore.place_player()
        restore.compare_new_levels()
        return restored("Restored", restore.outcome(player_is_placed))
