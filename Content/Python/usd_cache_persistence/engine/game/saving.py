"""Taking a snapshot of the running game."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from usd_cache_persistence.base import clock
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.game import play_session
from usd_cache_persistence.engine.game.running import Game
from usd_cache_persistence.formats.document import read_document
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.world import restoring
from usd_cache_persistence.world.diff import object_name
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Snapshot, Store, clean_name

MOST_UNMATCHED = 50


class Stored(NamedTuple):
    snapshot: Snapshot
    notes: list[str]
    # For a resume: the snapshot of the game that it ended.
    previous: str | None = None
    # What matched nothing, and how the game differs from the snapshot otherwise.
    unmatched: Sequence[str] = ()
    not_taken: Sequence[str] = ()


def capture(game: Game, name: str | None, prefix: str = "", origin: str = "saved") -> tuple[Header, bytes]:
    now = clock.now()
    timed = f"{prefix}{short_name(game.map)[:60]}-{now.astimezone():%Y%m%d-%H%M%S}"
    session = play_session.current(game.path)
    when, engine = now.isoformat(), runtime.version()
    header = Header(name or timed, game.map, when, engine, origin, session.id, game.instance, game.player())
    return replace(header, unmatched=tuple(key[:200] for key in session.unmatched[:MOST_UNMATCHED])), game.capture()


def untracked_warning(paths: list[str]) -> list[str]:
    text = (
        f"Since the restore the engine no longer tracks {count(len(paths), 'object')} that the snapshot had unchanged "
        f"({some([object_name(path) for path in paths])}). Changes to them in this play session are not saved."
    )
    return [text] if paths else []


def save(store: Store, name: str | None, overwrite: bool = False, prefix: str = "", origin: str = "saved") -> Stored:
    name = None if name is None else clean_name(name)
    game = Game()
    header, payload = capture(game, name, prefix, origin)
    snapshot = store.save(header, payload, overwrite, numbered=name is None)
    notes = untracked_warning(play_session.current(game.path).untracked)
    read = read_document(payload)
    notes += restoring.losses(read)
    if not read.levels and not read.problem:
        notes.append("The engine tracks no level of this game, so the snapshot is empty. `world lint` may say why.")
    return Stored(snapshot, notes)


def save_before(work: str, store: Store) -> str:
    return save(store, None, prefix=f"before-{work}-", origin="safety").snapshot.name
