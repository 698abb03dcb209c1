"""Play a map unattended, optionally from a snapshot, and save."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from usd_cache_persistence.commands.result import Pending, Result
from usd_cache_persistence.commands.runner import Context, Needs, Steps, Verb, flag, switch
from usd_cache_persistence.commands.world.common import Saved, differing, snapshot_json, store_of, today
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.world.store import clean_name


class Played(Result):
    map: str
    seconds: float
    resumed: str | None
    saved: Saved | None
    notes: Sequence[str] = ()
    unmatched: Sequence[str] = ()
    not_taken: Sequence[str] = ()

    def _data(self) -> dict[str, Any]:
        saved = snapshot_json(self.saved.snapshot) if self.saved else None
        return {**super()._data(), "saved": saved}

    def _lines(self) -> Iterable[str]:
        start = f' from "{self.resumed}"' if self.resumed else ""
        yield f"Played {self.map}{start} for {self.seconds:g} s."
        yield from differing(self.unmatched, self.not_taken)
        yield from self.saved._lines() if self.saved else ()


def _seconds(seconds: float) -> float:
    if not math.isfinite(seconds) or seconds < 0:
        raise UsageError(f"{seconds} is not a number of seconds to play.")
    return seconds


class Request(Verb[Pending]):
    needs = Needs.PLAY
    map: str = flag("--map", "such as /Game/Maps/Harbour", parse_package, required=True)
    start_from: str | None = flag("--from", "resume this snapshot first", metavar="NAME")
    seconds: float = flag("--seconds", "of game time (default: 5)", _seconds, 5.0, type=float, metavar="N")
    save: str | None = flag("--save", "save the end state under this name", clean_name, metavar="NAME")
    overwrite: bool = switch("--overwrite", "replace a snapshot of that name")
    force: bool = switch("--force", "resume an imported payload that cannot be checked")

    def run(self, context: Context) -> Pending:
        editor, store = context.live, store_of(context)
        editor.require_persistence()
        editor.require_not_playing("Playing a map")
        if self.save and not self.overwrite:
            store.require_free(self.save)
        restore = (
            None if self.start_from is None else editor.restore(store, self.start_from, self.force, today(context))
        )
        editor.open_map(self.map)
        if restore:
            restore.check()

        def save() -> Saved | None:
            return Saved("Saved", *editor.save(store, self.save, self.overwrite)) if self.save else None

        def steps() -> Steps:
            played, restored, saved = yield from editor.play(restore, self.seconds, save)
            notes = [*dict.fromkeys(note for each in (restored, saved) if each for note in each.notes)]
            name, *lists = (restored.snapshot.name, restored.unmatched, restored.not_taken) if restored else (None,)
            return Played(played, self.seconds, name, saved, notes, *lists)

        return context.later(f"Playing {self.map}.", steps())
