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

_TICKET_NAME = re.compile(r"(?P<run>[0-9a-f]{16})\.(?P<editor>.+)")
# A sender that has only just started may not hold its lock yet, so only runs that are older than this are swept.
_ABANDONED_SECONDS = 3600


def _inbox(project: Project) -> Path:
    return project.store / "inbox"


class Ticket:
    """One request to one open editor, as either end sees it."""

    def __init__(self, project: Project, editor: str, run: str) -> None:
        self.editor = editor
        self.mailbox = Mailbox(project.root, run)
        self.sender = Lock(self.mailbox.folder / "sender.lock", "this request")
        self._file = _inbox(project) / f"{run}.{editor}"
        self._claimed = self.mailbox.folder / "claimed"
        self._cancelled = self.mailbox.folder / "cancelled"

    def post(self) -> None:
        """Put the ticket where the editor looks."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.touch()

    def claim(self) -> bool:
        """Take the ticket, in the editor. False if it has been taken back."""
        try:
            os.rename(self._file, self._claimed)
        except OSError:
            return False
        return True

    @property
    def is_claimed(self) -> bool:
        return self._claimed.exists()

    def cancel(self) -> None:
        """Take the ticket back. An editor that has claimed it already stops at its next step."""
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
        """Remove all of this request's files."""
        self.sender.release()
        with contextlib.suppress(OSError):
            self._file.unlink(missing_ok=True)
            storage.remove_tree(self.mailbox.folder)


def waiting(project: Project) -> list[Ticket]:
    """Return the tickets that are posted, for any editor. This is one listing of one folder."""
    try:
        names = sorted(os.listdir(_inbox(project)))
    except OSError:
        return []
    matches = filter(None, map(_TICKET_NAME.fullmatch, names))
    return [Ticket(project, match["editor"], match["run"]) for match in matches]


def sweep(project: Project) -> None:
    """Clear away the requests of senders that have died."""
    candidates = waiting(project)
    for lock in project.store.glob("runs/*/sender.lock"):
        with contextlib.suppress(OSError, UsageError):
            if time.time() - lock.stat().st_mtime > _ABANDONED_SECONDS:
                candidates.append(Ticket(project, "", lock.parent.name))
    for ticket in candidates:
        if ticket.sender_is_gone():
            ticket.discard()
