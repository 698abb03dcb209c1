"""The snapshots' trash: a folder where what was forgotten or overwritten waits before it is deleted for good.

A file's time of modification says when it came there. That is no guide if the clock was far behind, as after a flat
battery: once the clock is right, the file would seem years old. Such a file gets a mark in its name, and its wait
starts again when the clock has caught up.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from usd_cache_persistence.base import clock, storage
from usd_cache_persistence.world.snapshot_file import SUFFIX

# A file's time can be this far ahead of a correct clock, because of time zones on a file share.
_CLOCK_TOLERANCE = timedelta(days=1)
# At the end of a file's name. The number is a time that had already passed, though the clock had not reached it.
_CLOCK_BEHIND = re.compile(r"-behind(\d+)$")


class SnapshotTrash:
    """`witness` is a file that was most likely written under a correct clock, such as the project's descriptor."""

    def __init__(self, folder: Path, witness: Path) -> None:
        self._folder = folder
        self._witness = witness

    def move_in(self, file: Path) -> None:
        target = self._new_path(file)
        os.utime(file)
        storage.rename(file, target)

    def copy_in(self, file: Path) -> None:
        target = self._new_path(file)
        storage.copy(file, target)
        os.utime(target)

    def _new_path(self, file: Path) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        name = f"{file.stem}-{time.time_ns()}"
        if future_times := _times_in_the_future([file, self._witness]):
            name += f"-behind{int(min(future_times))}"
        return self._folder / f"{name}{SUFFIX}"

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"*{SUFFIX}"))

    def expired(self, max_age: timedelta) -> list[Path]:
        """Return the files that have waited for longer than `max_age`."""
        now = clock.now().timestamp()
        return [
            file
            for file in self._files()
            if not _clock_has_caught_up(file, now) and now - file.stat().st_mtime > max_age.total_seconds()
        ]

    def empty(self, max_age: timedelta) -> int:
        """Delete the expired files for good, and return how many there were."""
        expired = self.expired(max_age)
        for file in expired:
            file.unlink()
        self._restart_waits()
        return len(expired)

    def _restart_waits(self) -> None:
        """Date each file anew that came under a clock which has caught up since, and take its mark off."""
        now = clock.now().timestamp()
        for file in self._files():
            if _clock_has_caught_up(file, now):
                os.utime(file, (now, now))
                storage.rename(file, file.with_stem(_CLOCK_BEHIND.sub("", file.stem)))


def _times_in_the_future(files: Iterable[Path]) -> list[float]:
    """Return those of the files' times of modification which show that the clock is behind."""
    latest_plausible = (clock.now() + _CLOCK_TOLERANCE).timestamp()
    times = [file.stat().st_mtime for file in files if file.exists()]
    return [modified for modified in times if modified > latest_plausible]


def _clock_has_caught_up(file: Path, now: float) -> bool:
    mark = _CLOCK_BEHIND.search(file.stem)
    return mark is not None and now >= int(mark[1])
