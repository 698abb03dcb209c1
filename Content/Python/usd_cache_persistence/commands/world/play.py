"""Start an editor and play a map unattended. It can start from a snapshot, and save one at the end."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from usd_cache_persistence.commands.result import Pending, Result
from usd_cache_persistence.commands.runner import Context, Needs, Steps, Verb, flag, switch
from usd_cache_persistence.commands.world.common import (
    Saved,
    current_project,
    force_flag,
    partial_restore_lines,
    snapshot_json,
    store_of,
)
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.world.store import clean_name


class Played(Result):
    """An unattended game that has ended."""

    map: str
    seconds: float
    # The name of the snapshot that it started from.
    resumed: str | None
    saved: Saved | None
    notes: Sequence[str] = ()
    # As for a resume.
    unmatched: Sequence[str] = ()
    not_taken: Sequence[str] = ()
    _resumed_whole: bool = True
    _unmatched_labels: Sequence[str] = ()

    @property
    def ok(self) -> bool:
        return self._resumed_whole

    def _data(self) -> dict[str, Any]:
        saved = snapshot_json(self.saved.snapshot) if self.saved else None
        return {**super()._data(), "saved": saved}

    def _lines(self) -> Iterable[str]:
        start = f' from "{self.resumed}"' if self.resumed else ""
        yield f"Played {self.map}{start} for {self.seconds:g} s."
        if not self._resumed_whole:
            yield "The snapshot was only partly resumed."
        yield from partial_restore_lines(self._unmatched_labels, self.not_taken)
        if self.saved:
            yield from self.saved._lines()


def _seconds(seconds: float) -> float:
    if not math.isfinite(seconds) or seconds < 0:
        raise UsageError(f"{seconds} is not a number of seconds to play. Give --seconds a number from 0 up.")
    return seconds


class Request(Verb[Pending]):
    needs = Needs.PLAY
    map: str = flag("--map", "the map to play, such as /Game/Maps/Harbour", parse_package, required=True)
    start_from: str | None = flag("--from", "resume this snapshot first", metavar="NAME")
    seconds: float = flag(
        "--seconds", "how long to play, in seconds of game time (default: 5)", _seconds, 5.0, type=float, metavar="N"
    )
    save: str | None = flag("--save", "at the end, save a snapshot with this name", clean_name, metavar="NAME")
    overwrite: bool = switch("--overwrite", "replace a snapshot of that name")
    force: bool = force_flag()

    def run(self, context: Context) -> Pending:
        editor = context.live
        store = store_of(context)
        # All that can refuse comes before play, which may take minutes.
        editor.require_persistence()
        editor.require_not_playing("Playing a map")
        if self.save and not self.overwrite:
            store.require_free(self.save)
        restore = None
        if self.start_from is not None:
            restore = editor.restore(
                store, self.start_from, self.force, lambda: current_project(context, may_write_log=False)
            )
        editor.open_map(self.map)
        if restore:
            restore.check()

        def save() -> Saved | None:
            if not self.save:
                return None
            outcome = editor.save(store, self.save, self.overwrite)
            return Saved("Saved", outcome.snapshot, outcome.notes)

        def steps() -> Steps:
            map, outcome, saved = yield from editor.play(restore, self.seconds, save)
            save_notes = list(saved.notes) if saved else []
            if outcome is None:
                return Played(map, self.seconds, None, saved, save_notes)
            # The restore and the save can both warn of untracked objects.
            notes = list(dict.fromkeys(outcome.notes + save_notes))
            return Played(
                map,
                self.seconds,
                outcome.snapshot.name,
                saved,
                notes,
                outcome.unmatched,
                outcome.not_taken,
                outcome.is_whole,
                outcome.unmatched_labels,
            )

        return context.later(f"Playing {self.map}.", steps())
