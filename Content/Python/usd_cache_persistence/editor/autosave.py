"""Autosave, during play and when it ends. Only the capture happens on the game thread."""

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
    def __init__(self, project: Project) -> None:
        self._project = project
        self._policy: WorldPolicy | None = None
        self._elapsed = 0.0
        self._writer = ThreadPoolExecutor(1, "ucp-autosave")
        self._writing: Future[None] | None = None
        play_session.watch().before_end["autosave"] = self._at_end
        unreal.register_python_shutdown_callback(self._writer.shutdown)

    def _active_policy(self) -> WorldPolicy | None:
        """Read once a play session. A session on its way to a snapshot has nothing worth saving yet."""
        if self._policy is None:
            self._policy = WorldPolicy()
            self._policy = Policy(self._project).world
        watch = play_session.watch()
        return self._policy if self._policy.autosave_interval and not (watch.resuming or watch.quiet) else None

    def poll(self, seconds: float) -> None:
        if self._writing and self._writing.done():
            finished, self._writing = self._writing, None
            if error := finished.exception():
                runtime.warn(f"An autosave failed: {error}")
        policy = self._active_policy() if running.is_playing() else None
        if policy and policy.autosave_interval:
            self._elapsed += seconds
            if self._elapsed >= policy.autosave_interval.total_seconds() and not self._writing:
                self._save(policy)

    def _at_end(self) -> None:
        try:
            if policy := self._active_policy():
                self._save(policy)
        except UcpError as error:
            runtime.warn(f"No autosave was made: {error}")
        finally:
            self._policy, self._elapsed = None, 0.0

    def _save(self, policy: WorldPolicy) -> None:
        self._elapsed = 0.0
        header, payload = saving.capture(running.Game(), None, "auto-", "autosave")
        self._writing = self._writer.submit(_write, self._project, header, payload, policy, resuming.in_use())


def _write(project: Project, header: Header, payload: bytes, policy: WorldPolicy, spare: set[str]) -> None:
    """On the writer's thread, so it must not call the engine."""
    store = Store(project)
    last = next((s.header for s in reversed(retention.as_written(store.scan()[0])) if s.header.map == header.map), None)
    if last and (last.sha256, last.player) == (hashlib.sha256(payload).hexdigest(), header.player):
        return
    store.save(header, payload, numbered=True)
    with store.lock():
        store.forget(snapshot.file for snapshot in retention.expired(store.scan()[0], policy, clock.now(), spare))
        store.empty_trash(Policy(project).trash_max_age)
