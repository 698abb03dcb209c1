"""A source control provider that behaves like Perforce: files are read-only until they are opened."""

from __future__ import annotations

import stat
from pathlib import Path

_WRITABLE = 0o644
_READ_ONLY = 0o444


def is_read_only(file: Path) -> bool:
    """Return whether a file exists and may not be written."""
    # By its mode and not by os.access, so that a test run as root sees what a user would.
    return file.exists() and not file.stat().st_mode & stat.S_IWUSR


def _erase(file: Path) -> None:
    if file.exists():
        file.chmod(_WRITABLE)
        file.unlink()


class Perforce:
    """A server and one workspace. A test may set its attributes.

    `depot` has the submitted bytes of each file. `opened` maps a file to "add", "edit" or "delete", and `locks` maps
    it to the other person who holds it. While `available` is false, the server does not answer.
    """

    def __init__(self) -> None:
        self.depot: dict[Path, bytes] = {}
        self.opened: dict[Path, str] = {}
        self.locks: dict[Path, str] = {}
        self.available = True

    def submit(self, *paths: Path) -> None:
        """Submit everything that is opened, and the files in or at `paths`."""
        for file, action in self.opened.items():
            if action == "delete":
                del self.depot[file]
        files = list(self.opened)
        for path in paths:
            files += [path, *path.rglob("*")]
        for file in files:
            if file.is_file():
                self.depot[file] = file.read_bytes()
                file.chmod(_READ_ONLY)
        self.opened.clear()

    def can_check_out(self, file: Path) -> bool:
        """Return whether a file is in the depot, and neither opened here nor locked by someone else."""
        return self.available and file in self.depot and file not in self.opened and file not in self.locks

    def check_out(self, file: Path) -> bool:
        """Open a file for edit, and return whether it may now be changed."""
        if self.can_check_out(file):
            self.opened[file] = "edit"
            if file.exists():
                file.chmod(_WRITABLE)
        return self.opened.get(file) in ("add", "edit")

    def add(self, file: Path) -> bool:
        """Open a new file for add. Only a server that does not answer makes this fail."""
        if self.available and file not in self.depot:
            self.opened[file] = "add"
        return self.available

    def open_for_save(self, file: Path) -> None:
        """Check a file out before a save. One that is opened for delete is reverted first (FileHelpers.cpp)."""
        if self.opened.get(file) == "delete":
            self.revert(file)
        self.check_out(file)

    def delete(self, file: Path) -> bool:
        """Remove a file from the disk, and open it for delete if it is in the depot."""
        if not self.available or file in self.locks:
            return False
        self.opened.pop(file, None)
        if file in self.depot:
            self.opened[file] = "delete"
        _erase(file)
        return True

    def revert(self, file: Path) -> bool:
        """Close a file, and put back the depot's bytes if it was edited or deleted. An added file stays on disk."""
        if not self.available:
            return False
        if self.opened.pop(file, None) in ("edit", "delete"):
            _erase(file)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(self.depot[file])
            file.chmod(_READ_ONLY)
        return True
