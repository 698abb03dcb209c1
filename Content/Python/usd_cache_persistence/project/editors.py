"""Which editors have a project open.

Each holds a lock named PROCESS-TOKEN.lock, which is also the editor's name here. From release 0.2, a card in the
inbox tells its role and its release. The editor imports this at start-up, so it keeps to modules that are loaded.
"""

import os

from usd_cache_persistence import __version__
from usd_cache_persistence.base.locks import Lock

# The role of an editor that a person has open, which takes requests from the terminal.
LISTENING = "listening"
# The role of one that is at some job of its own, such as a cook.
BATCH = "batch"

# The lock that this process holds, if it is an editor.
_own_locks: list[Lock] = []


def announce_editor(saved: str, role: str = BATCH) -> str:
    """Let other processes see that this editor has the project open, until `withdraw_editor`. Returns its name."""
    if not _own_locks:
        lock = _lock(saved, f"{os.getpid()}-{os.urandom(4).hex()}.lock")
        os.makedirs(os.path.dirname(_card_file(lock)), exist_ok=True)
        with open(_card_file(lock), "wb") as card:
            card.write(f"{role} {__version__}".encode())
        lock.acquire()
        _own_locks.append(lock)
    return os.path.basename(_own_locks[0].file)


def withdraw_editor() -> None:
    while _own_locks:
        _discard(_own_locks.pop())


def is_open(saved: str, name: str) -> bool:
    """Whether an editor still runs. The files of one that has crashed are cleared away."""
    lock = _lock(saved, name)
    if lock.try_acquire():
        _discard(lock)
        return False
    return True


def open_editors(saved: str) -> list[str]:
    """Return the names of the editors that have the project open."""
    folder = _locks_folder(saved)
    if not os.path.isdir(folder):
        return []
    return [name for name in sorted(os.listdir(folder)) if is_open(saved, name)]


def other_editors(saved: str) -> list[str]:
    """Return the process ids of the editors, apart from this one, that have the project open."""
    own_names = [os.path.basename(lock.file) for lock in _own_locks]
    return [process_of(name) for name in open_editors(saved) if name not in own_names]


def process_of(name: str) -> str:
    return name.split("-")[0]


def role_and_release(saved: str, name: str) -> tuple[str, str]:
    """Read an editor's card. Release 0.1 wrote none."""
    try:
        with open(_card_file(_lock(saved, name)), "rb") as card:
            role, _, release = card.read().decode("latin-1").partition(" ")
    except FileNotFoundError:
        return LISTENING, "0.1"
    return role, release


def _locks_folder(saved: str) -> str:
    return os.path.join(saved, "USDCachePersistence", "editors")


def _lock(saved: str, name: str) -> Lock:
    return Lock(os.path.join(_locks_folder(saved), name), "this project")


def _card_file(lock: Lock) -> str:
    folder, name = os.path.split(lock.file)
    return os.path.join(os.path.dirname(folder), "inbox", f"{name}.card")


def _discard(lock: Lock) -> None:
    lock.release()
    for file in (lock.file, _card_file(lock)):
        try:  # noqa: SIM105 (contextlib is not loaded at start-up)
            os.unlink(file)
        except OSError:
            pass
