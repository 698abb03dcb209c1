"""Putting one snapshot into the running game.

The engine's `initialize_from` merges and cannot rewind, and each call spawns the recorded actors again. So the only
clean restore is the first one, early in a fresh play session.
"""

from __future__ import annotations

from dataclasses import dataclass

from usd_cache_persistence.engine.game import play_session, running, saving
from usd_cache_persistence.engine.game.running import Game, object_exists
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.payload import Level, Payload, read_payload, write_payload
from usd_cache_persistence.world import level_names, load_check, restore_report
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.late_restore import keep_objects_tracked
from usd_cache_persistence.world.rewriting import rewrite
from usd_cache_persistence.world.store import Snapshot, Store


@dataclass(frozen=True)
class RestoreOutcome:
    snapshot: Snapshot
    notes: list[str]
    # The snapshot's objects and levels that match nothing in the game.
    unmatched: list[str]
    # How the game differs from the snapshot otherwise.
    not_taken: list[str]
    # For a resume: the name under which the game that it ended was saved.
    previous: str | None = None


class Restore:
    """A snapshot on its way into the engine. Call `into_game`, then `place_player`, and then ask for the `outcome`.

    Making one reads the file, verifies its checksum and judges it. It holds no game object, so it can wait for ticks.
    """

    def __init__(self, store: Store, name: str, force: bool, project: CurrentProject) -> None:
        running.require_enabled()
        self._project = project
        self.snapshot, self._data = store.load(name)
        self._verdict = load_check.check_load(self.snapshot.header, read_payload(self._data), project, force=force)
        # From `into_game` on, it has the names of the running game.
        self._payload = self._verdict.payload
        self._notes: list[str] = []
        self._unmatched: list[str] = []
        self._not_taken: list[str] = []

    def check(self) -> list[str]:
        """Refuse the snapshot if it cannot be loaded, which needs no running game. Return the warnings about it."""
        load_check.require_open_map(self.snapshot.name, self._verdict.map, running.open_map())
        return self._verdict.require_loadable()

    def into_game(self) -> None:
        """Give the payload to the running game's manager, and look at what came of it."""
        game = Game()
        session = play_session.current(game.path)
        self._require_fresh(session)
        self._notes = self.check()
        self._rewrite_for(game)

        game.flush_streaming()
        # Without an update, the manager has state only if the game gave it a payload of its own.
        has_own_save = any(level.spawned or _has_values(level) for level in game.read_state(update=False).levels)
        before = game.read_state()
        visible = game.visible_level_paths()
        game.initialize(self._data_to_send(before, visible))
        after = game.read_state()

        session.restored = self.snapshot.name
        session.untracked = sorted(filter(object_exists, _tracked_objects(before) - _tracked_objects(after)))
        self._find_unmatched(game)
        self._not_taken = restore_report.not_taken(self._payload, after, visible, object_exists)
        if has_own_save:
            self._notes.append("The game restored a save of its own as play began, so its state is a mix of both.")
            self._not_taken.append("the game's own save")
        self._notes += restore_report.duplicate_warnings(self.snapshot.name, self._payload, before)
        self._notes += saving.untracked_warnings(session.untracked)

    def _require_fresh(self, session: play_session.PlaySession) -> None:
        if session.restored:
            cause = f'"{session.restored}" was already restored into this play session'
        elif session.id == self.snapshot.header.session:
            cause = f'"{self.snapshot.name}" comes from this play session'
        else:
            return
        raise RefusedError(f"{cause}, so restoring would duplicate its actors. Use resume, which starts a new session.")

    def _rewrite_for(self, game: Game) -> None:
        """Give the payload's levels the names that they have in this game."""
        map = self._verdict.map
        payload = self._verdict.payload
        is_from_another_way = level_names.way_of(payload.level_paths, map) not in (game.way, None)
        if is_from_another_way and payload.problem:
            raise RefusedError(
                f'"{self.snapshot.name}" is {payload.problem}, so it cannot be rewritten for this way of running.'
            )
        rewritten = rewrite(payload, map, game.way)
        self._payload = rewritten.payload
        if is_from_another_way:
            self._notes += rewritten.carried_notes()

    def _data_to_send(self, before: Payload, visible: set[str]) -> bytes:
        if self._payload.problem:
            # What cannot be read to its end cannot be written, and goes to the engine as it came.
            return self._data
        if before.problem:
            return write_payload(self._payload)
        project = self._project
        return write_payload(keep_objects_tracked(self._payload, before, visible, project.settings, project.classes))

    def _find_unmatched(self, game: Game) -> None:
        """Add what matches nothing in the levels that are visible now. Later saves of the session remember it."""
        visible = game.visible_level_paths()
        found = restore_report.unmatched(self._payload, self._verdict.map, visible, object_exists, self._project.files)
        self._unmatched = list(dict.fromkeys(self._unmatched + found))
        play_session.current(game.path).unmatched = self._unmatched

    def place_player(self) -> bool:
        """Put the player where the snapshot has it. Return False if that must wait, as there is no pawn yet."""
        player = self.snapshot.header.player
        if not player or not running.is_playing():
            return True
        game = Game()
        if not game.place_player(player):
            return False
        # Other levels may be visible from there.
        game.flush_streaming()
        self._find_unmatched(game)
        return True

    def outcome(self, player_is_placed: bool) -> RestoreOutcome:
        notes = list(self._notes)
        if not player_is_placed:
            notes.append("The game has no player pawn, so the player was not put back.")
        return RestoreOutcome(self.snapshot, notes, self._unmatched, self._not_taken)


def _has_values(level: Level) -> bool:
    return any(record.names for record in level.all_records())


def _tracked_objects(payload: Payload) -> set[str]:
    return {path for level in payload.levels for path, _ in level.placed_records()}
