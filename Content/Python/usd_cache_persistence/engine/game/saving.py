"""Taking a snapshot of the running game."""

from __future__ import annotations

from dataclasses import dataclass

from usd_cache_persistence.base import clock
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.game import play_session
from usd_cache_persistence.engine.game.running import Game
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.world import private_records
from usd_cache_persistence.world.late_restore import Traces
from usd_cache_persistence.world.level_names import object_name
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Snapshot, Store, clean_name

# A header has a limit on its size, so it lists at most so many unmatched names, each cut to this length.
MOST_UNMATCHED = 50
LONGEST_UNMATCHED = 200


@dataclass(frozen=True)
class SaveOutcome:
    snapshot: Snapshot
    # Warnings about what the snapshot lacks.
    notes: list[str]


@dataclass(frozen=True)
class Capture:
    """The game's state at one moment. It holds no game object, so another thread can finish it."""

    header: Header
    _as_serialized: bytes
    _traces: Traces

    def payload(self) -> bytes:
        return self._traces.removed_from(self._as_serialized)


def capture(game: Game, name: str | None, prefix: str = "", origin: str = "saved") -> Capture:
    """Return the game's state and a header for it. Without a name, the prefix, the map and the time make one."""
    now = clock.now()
    session = play_session.current(game.path)
    header = Header(
        name=name or f"{prefix}{short_name(game.map)[:60]}-{now.astimezone():%Y%m%d-%H%M%S}",
        map=game.map,
        created=now.isoformat(),
        engine=runtime.version(),
        origin=origin,
        session=session.id,
        instance=game.instance,
        player=game.player(),
        unmatched=tuple(path[:LONGEST_UNMATCHED] for path in session.unmatched[:MOST_UNMATCHED]),
    )
    return Capture(header, game.capture(), session.traces)


def untracked_warnings(paths: list[str]) -> list[str]:
    """Return a warning about the objects that the engine stopped tracking at a restore, if there are any."""
    if not paths:
        return []
    return [
        f"Since the restore the engine no longer tracks {count(len(paths), 'object')} that the snapshot had unchanged "
        f"({some([object_name(path) for path in paths])}). Changes to them in this play session are not saved."
    ]


def save(store: Store, name: str | None, overwrite: bool = False) -> SaveOutcome:
    """Store a snapshot of the running game, and say what the engine left out of it."""
    if name is not None:
        name = clean_name(name)
    game = Game()
    captured = capture(game, name)
    data = captured.payload()
    snapshot = store.save(captured.header, data, overwrite, numbered=name is None)
    payload = read_payload(data)
    notes = untracked_warnings(play_session.current(game.path).untracked) + private_records.loss_warnings(payload)
    if not payload.levels and not payload.problem:
        notes.append(
            "The engine tracks no level of this game, so the snapshot is empty. "
            "Run `ucp world lint` to check the settings."
        )
    return SaveOutcome(snapshot, notes)


def save_before(work: str, store: Store) -> str:
    """Store a safety snapshot before work that could lose the game's state, and return its name."""
    captured = capture(Game(), None, prefix=f"before-{work}-", origin="safety")
    return store.save(captured.header, captured.payload(), numbered=True).name
