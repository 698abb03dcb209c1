"""Locks between processes. The system holds them, so a crash cannot leave one held.

The editor imports this at start-up, so it keeps to modules that are already loaded.
"""

from __future__ import annotations

import os
import sys
import time

from usd_cache_persistence.errors import RefusedError, UsageError

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError as error:
            # Windows says EACCES for a held lock, and Wine gives no number at all.
            raise BlockingIOError from error

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def patience() -> float:
    """Return how many seconds to wait for another process."""
    try:
        return float(os.environ.get("UCP_LOCK_WAIT", "20"))
    except ValueError:
        raise UsageError("UCP_LOCK_WAIT must be a number of seconds.") from None


class Lock:
    """An exclusive lock on a file. `subject` is what a message calls the thing that it guards."""

    def __init__(self, file: str | os.PathLike[str], subject: str) -> None:
        self.file = os.fspath(file)
        self._subject = subject
        self._descriptor: int | None = None
        # Whether another process had it first, and so may have changed what it guards.
        self.waited = False

    def try_acquire(self) -> bool:
        """Take the lock if it is free, without waiting."""
        os.makedirs(os.path.dirname(self.file), exist_ok=True)
        descriptor = os.open(self.file, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            _lock(descriptor)
        except (BlockingIOError, PermissionError):
            os.close(descriptor)
            return False
        self._descriptor = descriptor
        return True

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def acquire(self) -> None:
        """Wait for the lock, for as long as `patience` says."""
        deadline = time.monotonic() + patience()
        while not self.try_acquire():
            if time.monotonic() >= deadline:
                raise RefusedError(
                    f"Another process is working on {self._subject}. Try again when it has finished, "
                    "or set UCP_LOCK_WAIT to the seconds to wait."
                )
            self.waited = True
            time.sleep(0.05)

    def __enter__(self) -> Lock:
        self.acquire()
        return self

    def __exit__(self, *error: object) -> None:
        self.release()
