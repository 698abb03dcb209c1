"""Which editors have a project open. The editor imports this at start-up, so it keeps to loaded modules.

Each holds a lock named PROCESS-TOKEN.lock. From release 0.2, a card in the inbox tells its role and its release.
"""

import os

from usd_cache_persistence import __version__
from usd_cache_persistence.base.locks import Lock

# Whether it looks for requests from the terminal, or is at some job of its own.
LISTENING, BATCH = "listening", "batch"
_presence: list[Lock] = []


def announce_editor(saved: str, role: str = BATCH) -> str:
    """Let other processes see that this editor has the project open, until `withdraw_editor`. Returns its name."""
    if not _presence:
        lock = _lock(saved, f"{os.getpid()}-{os.urandom(4).hex()}.lock")
        os.makedirs(os.path.dirname(_card(lock)), exist_ok=True)
        with open(_card(lock), "wb") as card:
            card.write(f"{role} {__version__}".encode())
        _presence.append(lock.__enter__())
    return os.path.basename(_presence[0].file)


def withdraw_editor() -> None:
    while _presence:
        _discard(_presence.pop())


def _lock(saved: str, name: str) -> Lock:
    return Lock(os.path.join(saved, "USDCachePersistence", "editors", name), "this project")


def _card(lock: Lock) -> str:
    folder, name = os.path.split(lock.file)
    return os.path.join(os.path.dirname(folder), "inbox", f"{name}.card")


def _discard(lock: Lock) -> None:
    lock.release()
    for file in (lock.file, _card(lock)):
        try:  # noqa: SIM105 (contextlib is not loaded at start-up)
            os.unlink(file)
        except OSError:
            pass


def is_open(saved: str, name: str) -> bool:
    lock = _lock(saved, name)
    if gone := lock.try_acquire():
        _discard(lock)
    return not gone


def open_editors(saved: str) -> list[str]:
    folder = os.path.dirname(_lock(saved, "any").file)
    return [name for name in (sorted(os.listdir(folder)) if os.path.isdir(folder) else ()) if is_open(saved, name)]


def process_of(name: str) -> str:
    return name.split("-")[0]


def role_and_release(saved: str, name: str) -> tuple[str, str]:
    try:
        with open(_card(_lock(saved, name)), "rb") as card:
            role, _, release = card.read().decode("latin-1").partition(" ")
    except FileNotFoundError:
        return LISTENING, "0.1"
    return role, release


def other_editors(saved: str) -> list[str]:
    """The process ids of other editors that have the project open."""
    ours = [os.path.basename(lock.file) for lock in _presence]
    return [process_of(name) for name in open_editors(saved) if name not in ours]
