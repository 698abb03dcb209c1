"""How a request reaches an editor that is already open.

The sender holds a lock for as long as it lives, and leaves a ticket named for one run of one editor. That editor
claims it by a rename, which can succeed only once, and not after the sender has taken it back.
"""

from __future__ import annotations

import contextlib
import os
import re
import time
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.locks import Lock
from usd_cache_persistence.commands.mailbox import Mailbox
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.project.paths import Project

_NAME = re.compile(r"([0-9a-f]{16})\.(.+)")


def _inbox(project: Project) -> Path:
    return project.store / "inbox"


class Ticket:
    def __init__(self, project: Project, editor: str, run: str) -> None:
        self.editor, self.mailbox = editor, Mailbox(project.root, run)
        self.sender = Lock(self.mailbox.folder / "sender.lock", "this request")
        self._file = _inbox(project) / f"{run}.{editor}"
        self._claimed, self._cancelled = self.mailbox.folder / "claimed", self.mailbox.folder / "cancelled"

    def post(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.touch()

    def claim(self) -> bool:
        try:
            os.rename(self._file, self._claimed)
        except OSError:
            return False
        return True

    @property
    def is_claimed(self) -> bool:
        return self._claimed.exists()

    def cancel(self) -> None:
        """An editor that claims it from now on does not run it."""
        self._cancelled.touch()
        with contextlib.suppress(OSError):
            self._file.unlink()

    def sender_is_gone(self) -> bool:
        if not os.path.exists(self.sender.file):
            return True
        probe = Lock(self.sender.file, "this request")
        gone = probe.try_acquire()
        probe.release()
        return gone

    def is_wanted(self) -> bool:
        return not self._cancelled.exists() and not self.sender_is_gone()

    def discard(self) -> None:
        self.sender.release()
        with contextlib.suppress(OSError):
            self._file.unlink(missing_ok=True)
            storage.remove_tree(self.mailbox.folder)


def waiting(project: Project) -> list[Ticket]:
    """For any editor, in one look at one folder."""
    try:
        names = sorted(os.listdir(_inbox(project)))
    except OSError:
        return []
    return [Ticket(project, found[2], found[1]) for found in map(_NAME.fullmatch, names) if found]


def sweep(project: Project) -> None:
    """Clear away what senders have left behind. One that has only just started may not hold its lock yet."""
    old = []
    for lock in project.store.glob("runs/*/sender.lock"):
        with contextlib.suppress(OSError, UsageError):
            old += [Ticket(project, "", lock.parent.name)] * (time.time() - lock.stat().st_mtime > 3600)
    for ticket in (*waiting(project), *old):
        if ticket.sender_is_gone():
            ticket.discard()
