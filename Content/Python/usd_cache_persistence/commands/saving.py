"""Taking a snapshot of the running game."""

from __future__ import annotations

from usd_cache_persistence.commands import boundary
from usd_cache_persistence.commands.views.world import Saved
from usd_cache_persistence.config.asset_paths import short_name
from usd_cache_persistence.engine import play_session, runtime
from usd_cache_persistence.engine.game import Game
from usd_cache_persistence.wording import count, some
from usd_cache_persistence.world.diff import object_name
from usd_cache_persistence.world.payload import read_payload
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Store, clean_name

# Reading a large payload only to see whether it is empty would double the time of a save.
SMALL_PAYLOAD = 1000


def capture(game: Game, name: str | None, prefix: str = "", origin: str = "saved") -> tuple[Header, bytes]:
    now = boundary.now()
    timed = f"{prefix}{short_name(game.map)[:60]}-{now.astimezone():%Y%m%d-%H%M%S}"
    session = play_session.current(game.path).id
    header = Header(
        name or timed, game.map, now.isoformat(), runtime.version(), origin, session, game.instance, game.player()
    )
    return header, game.capture()


def untracked_warning(paths: list[str]) -> list[str]:
    text = (
        f"Since the restore the engine no longer tracks {count(len(paths), 'object')} that the snapshot had unchanged "
        f"({some([object_name(path) for path in paths])}). Changes to them in this play session are not saved."
    )
    return [text] if paths else []


def save(store: Store, name: str | None, overwrite: bool = False, prefix: str = "", origin: str = "saved") -> Saved:
    name = None if name is None else clean_name(name)
    game = Game()
    header, payload = capture(game, name, prefix, origin)
    with boundary.command():
        result = Saved("Saved", store.save(header, payload, overwrite, numbered=name is None))
    result.notes = notes = untracked_warning(play_session.current(game.path).untracked)
    if len(payload) < SMALL_PAYLOAD and not (read := read_payload(payload)).levels and not read.problem:
        notes.append("The engine tracks no level of this game, so the snapshot is empty. `world lint` may say why.")
    return result


def save_before(work: str, store: Store) -> Saved:
    return save(store, None, prefix=f"before-{work}-", origin="safety")
