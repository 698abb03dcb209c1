"""Putting one snapshot into the running game.

The engine's `initialize_from` merges and cannot rewind, and each call spawns the recorded actors again. So the only
clean restore is the first one, early in a fresh play session.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable

from usd_cache_persistence.engine.game import play_session, running, saving
from usd_cache_persistence.engine.game.running import Game, object_exists
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.payload import Level, Payload, read_payload, write_payload
from usd_cache_persistence.world import late_restore, level_names, load_check, restore_report
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.load_check import LoadCheck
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
    # False if anything is in those two, or if the notes name a loss.
    is_whole: bool
    # The same as `unmatched`, with the readable names of cells.
    unmatched_labels: list[str]
    # For a resume: the name under which the game that it ended was saved.
    previous: str | None = None


class Restore:
    """A snapshot on its way into the engine. Call `prepare`, `into_game` and `place_player`, then `outcome`.

    Making one reads the file, verifies its checksum and judges it. It holds no game object, so it can wait for ticks.
    `look_at_project` returns the project as it is at that moment.
    """

    def __init__(self, store: Store, name: str, force: bool, look_at_project: Callable[[], CurrentProject]) -> None:
        running.require_enabled()
        self._look_at_project = look_at_project
        self._force = force
        self.snapshot, self._data = store.load(name)
        self._judge()
        self.notes: list[str] = []
        self._unmatched: list[str] = []
        self._not_taken: list[str] = []
        # The paths, in lower case, of the levels that have been compared with the snapshot since the restore.
        self._compared: set[str] = set()

    def _judge(self) -> None:
        self._project = self._look_at_project()
        self._verdict = LoadCheck(self._project).judge(
            self.snapshot.header, read_payload(self._data), force=self._force
        )
        # From `prepare` on, it has the names of the running game.
        self._payload = self._verdict.payload
        self._references: list[late_restore.Reference] = []

    def check(self) -> list[str]:
        """Refuse the snapshot if it cannot be loaded, which needs no running game. Return the warnings about it."""
        load_check.require_open_map(self.snapshot.name, self._verdict.map, running.open_map())
        return self._verdict.require_loadable()

    # Before the restore.

    def prepare(self) -> None:
        """Fit the payload to the running game, and look at that game while nothing has disturbed it."""
        game = Game()
        self._require_fresh(play_session.current(game.path))
        if any(note.code == "unchecked-cells" for note in self._verdict.notes):
            # Starting play has written a streaming generation log.
            self._judge()
        self.notes = self.check()
        self._rewrite_for(game)
        self._references = late_restore.references_in(self._payload)
        game.flush_streaming()
        # Without an update, the manager has state only if the game gave it a payload of its own.
        if any(level.spawned or _has_values(level) for level in game.read_state(update=False).levels):
            self.notes.append(
                "The game restored a save of its own as play began, so its state is a mix of that save and the "
                "snapshot. Move the game's save out of Saved/SaveGames, and resume again."
            )
            self._not_taken.append("the game's own save")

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
                f'The payload of "{self.snapshot.name}" is {payload.problem}. It is from another build or another '
                "instance of play, so its levels need new names, which it cannot be given."
            )
        rewritten = rewrite(payload, map, game.way)
        self._payload = rewritten.payload
        if is_from_another_way:
            self.notes += rewritten.carried_notes()

    @property
    def has_cells(self) -> bool:
        """Whether the map uses World Partition."""
        map = self._verdict.map
        in_payload = any(level_names.is_cell(path, map) for path in self._payload.level_paths)
        return in_payload or self._project.files.is_partitioned(map)

    def cells_to_reload(self) -> set[str]:
        """Return the visible cells, by their paths in lower case, if unloading them first gives a better restore."""
        game = Game()
        visible = game.visible_level_paths()
        paths = [level.get_path_name() for level in game.levels()]
        cells = {path.lower() for path in paths if level_names.is_cell(path, self._verdict.map)}
        has_state = any(level.has_state and level.path.lower() in cells for level in self._payload.levels)
        # What cannot be read to its end cannot be given the records that keep the cells' objects tracked.
        if not has_state or self._payload.problem:
            return set()
        references = late_restore.references_in(self._to_send(game.read_state()))
        if in_the_way := late_restore.resolved_at_once_in(cells, references, visible - cells):
            self.notes.append(restore_report.cells_kept_note(in_the_way))
            return set()
        return cells

    def _to_send(self, before: Payload) -> Payload:
        if before.problem:
            return self._payload
        project = self._project
        return late_restore.keep_objects_tracked(self._payload, before, project.settings, project.classes)

    # The restore.

    def into_game(self) -> None:
        """Give the payload to the running game's manager, and look at what came of it."""
        game = Game()
        session = play_session.current(game.path)
        self._require_fresh(session)
        game.flush_streaming()
        before = game.read_state()
        visible = game.visible_level_paths()
        # The engine only looks a reference up, and never loads what it points to.
        running.load_assets({reference.target for reference in self._references if not reference.target_level})
        public = [reference for reference in self._references if reference.public]
        self._not_taken += restore_report.unresolved(public, object_exists)

        # What cannot be read to its end cannot be written, and goes to the engine as it came.
        sent = None if self._payload.problem else self._to_send(before)
        # Even a call that fails may have spawned actors.
        session.restored = self.snapshot.name
        game.initialize(write_payload(sent) if sent else self._data)
        after = game.read_state()

        session.untracked = sorted(filter(object_exists, _tracked_objects(before) - _tracked_objects(after)))
        session.traces = late_restore.traces(
            self._payload, sent or self._payload, before, after, visible, object_exists
        )
        self._compare_new_levels(game, after)
        self.notes += restore_report.late_notes(self._payload, before, after, visible, self._project.files)
        self.notes += restore_report.duplicate_warnings(self.snapshot.name, self._payload, before)
        self.notes += saving.untracked_warnings(session.untracked)

    # After the restore.

    def place_player(self) -> bool:
        """Put the player where the snapshot has it. Return False if that must wait, as there is no pawn yet."""
        player = self.snapshot.header.player
        return not player or not running.is_playing() or Game().place_player(player)

    def compare_new_levels(self) -> None:
        """Compare each level that has become visible with the snapshot, before its actors have had time to change."""
        game = Game()
        game.flush_streaming()
        if game.visible_level_paths() - self._compared:
            self._compare_new_levels(game, game.read_state())

    def _compare_new_levels(self, game: Game, state: Payload) -> None:
        visible = game.visible_level_paths()
        levels = visible - self._compared
        self._compared |= levels
        found = restore_report.unmatched(self._payload, self._verdict.map, levels, object_exists, self._project.files)
        self._unmatched = list(dict.fromkeys(self._unmatched + found))
        # Later saves of the session remember it.
        play_session.current(game.path).unmatched = self._unmatched
        self._not_taken += restore_report.not_taken(self._payload, state, levels, object_exists, running.simple_value)
        private = [each for each in self._references if not each.public and each.level in levels]
        self._not_taken += restore_report.unresolved(private, object_exists)

    def outcome(self, player_is_placed: bool) -> RestoreOutcome:
        notes = list(self.notes)
        if not player_is_placed:
            notes.append("The game has no player pawn, so the player was not moved to the saved position.")
        is_whole = player_is_placed and not (self._unmatched or self._not_taken or self._verdict.losses)
        not_taken = list(dict.fromkeys(self._not_taken))
        labels = self._project.cells.object_labels(self._verdict.map, self._unmatched)
        return RestoreOutcome(self.snapshot, notes, self._unmatched, not_taken, is_whole, labels)


def _has_values(level: Level) -> bool:
    return any(record.names for record in level.all_records())


def _tracked_objects(payload: Payload) -> set[str]:
    return {path for level in payload.levels for path, _ in level.placed_records()}
