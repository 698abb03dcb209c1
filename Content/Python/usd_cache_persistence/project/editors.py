"""Which editors have a project open. The editor imports this at start-up, so it keeps to loaded modules."""

import os

from usd_cache_persistence.base.locks import Lock

_presence: list[Lock] = []


def announce_editor(saved: str) -> None:
    """Let other processes see that this editor has the project open, until `withdraw_editor`."""
    if not _presence:
        name = f"{os.getpid()}-{os.urandom(4).hex()}.lock"
        _presence.append(Lock(os.path.join(saved, "USDCachePersistence", "editors", name), "this project").__enter__())


def withdraw_editor() -> None:
    while _presence:
        _discard(_presence.pop())


def _discard(lock: Lock) -> None:
    lock.release()
    try:  # noqa: SIM105 (contextlib is not loaded at start-up)
        os.unlink(lock.file)
    except OSError:
        pass


def other_editors(saved: str) -> list[str]:
    """The process ids of other editors that have the project open."""
    folder = os.path.join(saved, "USDCachePersistence", "editors")
    ours = [os.path.basename(lock.file) for lock in _presence]
    others = []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name not in ours:
            lock = Lock(os.path.join(folder, name), "this project")
            if lock.try_acquire():
                _discard(lock)
            else:
                others.append(name.split("-")[0])
    return others
