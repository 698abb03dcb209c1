"""Autosave, during play and when it ends. Only the capture happens on the game thread, so that play does not stall."""

from __future__ import annotations

import hashlib
from concurrent.futures import Future, ThreadPoolExecutor

import unreal

from usd_cache_persistence.base import clock
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.game import play_session, resuming, running, saving
from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import Policy, WorldPolicy
from usd_cache_persistence.world import retention
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Store


class Autosave:
    """Saves the running game every AutosaveInterval, and thins out the earlier autosaves."""

    def __init__(self, project: Project) -> None:
        self._project = project
        # Read once in each play session.
        self._policy: WorldPolicy | None = None
        self._seconds_since_save = 0.0
        self._writer = ThreadPoolExecutor(1, "ucp-autosave")
        self._writing: Future[None] | None = None
        play_session.watch().before_end["autosave"] = self._at_end_of_play
        # An editor that quits must wait for the last autosave to be written.
        unreal.register_python_shutdown_callback(self._writer.shutdown)

    def poll(self, seconds: float) -> None:
        """Save if one is due. `seconds` is the time since the last poll, by a monotonic clock.

        It must not be a sum of Slate's tick deltas: those stop at 1/8 second, and so fall behind in a slow game.
        """
        self._report_finished_write()
        if not running.is_playing() or _is_suspended():
            return
        interval = self._session_policy().autosave_interval
        if not interval:
            return
        self._seconds_since_save += seconds
        if self._seconds_since_save >= interval.total_seconds() and not self._writing:
            self._save()

    def _report_finished_write(self) -> None:
        if self._writing and self._writing.done():
            error = self._writing.exception()
            self._writing = None
            if error:
                runtime.warn(f"An autosave failed: {error}")

    def _session_policy(self) -> WorldPolicy:
        if self._policy is None:
            # If the policy file has a mistake, that is raised once, and this session has no autosaves.
            self._policy = WorldPolicy()
            self._policy = Policy(self._project).world
        return self._policy

    def _at_end_of_play(self) -> None:
        try:
            if self._session_policy().autosave_interval and not _is_suspended():
                self._save()
        except UcpError as error:
            runtime.warn(f"No autosave was made: {error}")
        finally:
            self._policy = None
            self._seconds_since_save = 0.0

    def _save(self) -> None:
        self._seconds_since_save = 0.0
        captured = saving.capture(running.Game(), None, prefix="auto-", origin="autosave")
        policy = self._session_policy()
        self._writing = self._writer.submit(_write, self._project, captured, policy, resuming.in_use())


def _is_suspended() -> bool:
    """A game on its way to a snapshot has nothing worth saving yet, and one that we play ourselves never has."""
    watch = play_session.watch()
    return bool(watch.resuming) or watch.quiet


def _write(project: Project, captured: saving.Capture, policy: WorldPolicy, in_use: set[str]) -> None:
    """Store an autosave, and apply retention. It runs on the writer's thread, so it must not call the engine."""
    store = Store(project)
    header = captured.header
    payload = captured.payload()
    if _is_unchanged(store, header, payload):
        return
    store.save(header, payload, numbered=True)
    with store.lock():
        snapshots, _ = store.scan()
        expired = retention.expired(snapshots, policy, clock.now(), spare=in_use)
        store.forget(snapshot.file for snapshot in expired)
        store.empty_trash(Policy(project).trash_max_age)


def _is_unchanged(store: Store, header: Header, payload: bytes) -> bool:
    """Whether the last snapshot of this map has the same state, with the player in the same place."""
    snapshots, _ = store.scan()
    of_map = [snapshot for snapshot in retention.in_order_of_writing(snapshots) if snapshot.header.map == header.map]
    if not of_map:
        return False
    last = of_map[-1].header
    return last.sha256 == hashlib.sha256(payload).hexdigest() and last.player == header.player
