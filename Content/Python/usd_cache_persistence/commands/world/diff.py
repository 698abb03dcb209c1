"""What changed between two snapshots."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import name_or_file
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.formats.properties import format_value
from usd_cache_persistence.world.diff import Change, comparable, describe, diff
from usd_cache_persistence.world.save_files import Save, choose_save, open_saves
from usd_cache_persistence.world.snapshot_file import PLAYER_KEYS, Header
from usd_cache_persistence.world.store import Store


class Difference(Result):
    """The changes from one save to another."""

    first: str
    second: str
    changes: list[Change]
    # Whether they have the same bytes, and the player in the same place.
    identical: bool
    # Reasons why they may differ in more than `changes`.
    notes: Sequence[str] = ()
    # What either was saved with, though it matched nothing in that game.
    unmatched: Sequence[str] = ()
    _fails_if_different: bool = False

    @property
    def _may_differ_unseen(self) -> bool:
        return bool(self.notes) and not self.identical

    @property
    def ok(self) -> bool:
        differs = bool(self.changes or self.unmatched) or self._may_differ_unseen
        return not (self._fails_if_different and differs)

    def _lines(self) -> Iterable[str]:
        level = None
        for change in self.changes:
            if change.level != level:
                level = change.level
                yield package_of(level)
            yield f"  {describe(change)}"
        changes = count(len(self.changes), "change")
        if not self.changes and self._may_differ_unseen:
            changes += " that can be read"
        yield f'{changes} from "{self.first}" to "{self.second}".'
        if self.unmatched:
            yield f"Apart from that, these matched nothing when the game was resumed: {some(self.unmatched, 10)}."


class Request(Verb[Difference]):
    first: str = flag("A", "the earlier snapshot, or a file", str, type=name_or_file)
    second: str = flag("B", "the later one", str, type=name_or_file)
    exit_code: bool = switch("--exit-code", "fail if they differ", new=True)

    def run(self, context: Context) -> Difference:
        store = Store(context.project)
        first_saves = open_saves(store, self.first)
        second_saves = open_saves(store, self.second)
        # If one side has a single payload, its map chooses among those of the other side.
        map = next((saves[0].header.map for saves in (first_saves, second_saves) if len(saves) == 1), None)
        first = _only_or_for_map(first_saves, map)
        second = _only_or_for_map(second_saves, map)

        payloads = []
        notes = []
        for save in (first, second):
            # A payload whose map is not known has no cells to rename, and "/" is the map of none.
            payload = comparable(read_payload(save.data), save.header.map or map or "/")
            payloads.append(payload)
            if payload.problem:
                notes.append(f'"{save.header.name}" is {payload.problem}. The rest of it is not compared.')
        before = first.header
        after = second.header
        if before.map.lower() != after.map.lower():
            notes.append(f"They are from different maps: {before.map} and {after.map}.")

        changes = diff(*payloads) + _player_changes(before, after)
        identical = before.sha256 == after.sha256 and not changes
        unmatched = sorted({*before.unmatched, *after.unmatched})
        return Difference(before.name, after.name, changes, identical, notes, unmatched, self.exit_code)


def _only_or_for_map(saves: list[Save], map: str | None) -> Save:
    if len(saves) == 1:
        return saves[0]
    save, _ = choose_save(saves, map)
    return save


def _player_changes(before: Header, after: Header) -> list[Change]:
    if not before.player or not after.player:
        return []
    changes = []
    for key in PLAYER_KEYS:
        old = format_value(tuple(before.player[key]))
        new = format_value(tuple(after.player[key]))
        if old != new:
            changes.append(Change("Player", "property", "Player", key, old, new))
    return changes
