"""A source control provider that behaves like Perforce: files are read-only until opened."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from pathlib import Path


def is_read_only(file: Path) -> bool:
    # The mode and not os.access, so that a test run as root sees what a user would.
    return file.exists() and not file.stat().st_mode & stat.S_IWUSR


def _erase(file: Path) -> None:
    if file.exists():
        file.chmod(0o644)
        file.unlink()


class Perforce:
    """`opened` maps a file to "add", "edit" or "delete"; `locks` to the person who holds it."""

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
        found: Iterable[Path] = (file for path in paths for file in (path, *path.rglob("*")))
        for file in (*self.opened, *found):
            if file.is_file():
                self.depot[file] = file.read_bytes()
                file.chmod(0o444)
        self.opened.clear()

    def can_check_out(self, file: Path) -> bool:
        return self.available and file in self.depot and file not in self.opened and file not in self.locks

    def check_out(self, file: Path) -> bool:
        if self.can_check_out(file):
            self.opened[file] = "edit"
            if file.exists():
                file.chmod(0o644)
        return self.opened.get(file) in ("add", "edit")

    def add(self, file: Path) -> bool:
        if self.available and file not in self.depot:
            self.opened[file] = "add"
        return self.available

    def delete(self, file: Path) -> bool:
        if not self.available or file in self.locks:
            return False
        self.opened.pop(file, None)
        if file in self.depot:
            self.opened[file] = "delete"
        _erase(file)
        return True

    def revert(self, file: Path) -> bool:
        if self.available and self.opened.pop(file, None) in ("edit", "delete"):
            _erase(file)
            os.makedirs(file.parent, exist_ok=True)
            file.write_bytes(self.depot[file])
            file.chmod(0o444)
        return self.available
