"""Show what changed between two snapshots or save files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from typing import Optional

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import cell_catalogue, filter_flag, map_flag, name_or_file
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.payload import Payload
from usd_cache_persistence.formats.properties import format_value
from usd_cache_persistence.world.cells.catalogue import CellCatalogue
from usd_cache_persistence.world.diff import Change, comparable, describe, diff, diff_fields
from usd_cache_persistence.world.filtering import NameFilter
from usd_cache_persistence.world.save_files import SAVE_GAME, Save, SaveFile, choose_save, open_save
from usd_cache_persistence.world.snapshot_file import PLAYER_KEYS, Header
from usd_cache_persistence.world.store import Store

# The saves of one map in the two files. One of them may lack that map.
_Pair = tuple[Optional[Save], Optional[Save]]


class Difference(Result):
    """The changes from one save to another."""

    first: str
    second: str
    changes: list[Change]
    # Whether what was compared has the same bytes, and the player in the same place.
    identical: bool
    # Reasons why they may differ in more than `changes`.
    notes: Sequence[str] = ()
    # What either was saved with, though it matched nothing in that game.
    unmatched: Sequence[str] = ()
    _fails_if_different: bool = False
    # What to call each level by its package, and each of `unmatched`.
    _labels: Mapping[str, str] = field(default_factory=dict)
    # A sentence about what was left out on purpose, or nothing.
    _scope: str = ""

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
                yield self._labels.get(package_of(level), package_of(level))
            yield f"  {describe(change)}"
        changes = count(len(self.changes), "change")
        if not self.changes and self._may_differ_unseen:
            changes += " that can be read"
        yield f'{changes} from "{self.first}" to "{self.second}". {self._scope}'.rstrip()
        if self.unmatched:
            yield (
                "One of the two was saved after a resume that found nothing by these names, and so did not restore "
                f"them: {some([self._labels.get(name, name) for name in self.unmatched], 10)}."
            )


class Request(Verb[Difference]):
    first: str = flag("A", "the earlier snapshot or save file", str, type=name_or_file)
    second: str = flag("B", "the later snapshot or save file", str, type=name_or_file)
    exit_code: bool = switch("--exit-code", "exit with 1 if they differ", new=True)
    map: str | None = map_flag()
    filter: NameFilter | None = filter_flag()

    def run(self, context: Context) -> Difference:
        store = Store(context.project)
        first = open_save(store, self.first)
        second = open_save(store, self.second)
        compares_fields = first.format == second.format == SAVE_GAME and not self.map
        changes, notes = self._field_changes(first, second) if compares_fields else ([], [])
        pairs = _all_maps(first, second) if compares_fields else [self._one_map(first, second)]

        labels = {}
        cells = cell_catalogue(context)
        for old, new in pairs:
            own_changes = diff(_comparable(old, new), _comparable(new, old), self.filter)
            labels.update(cells.labels(_map_of(old, new), {package_of(change.level) for change in own_changes}))
            changes += own_changes
            notes += _caveats(old, new)
            # A save game has its player among its fields.
            if old and new and not compares_fields:
                changes += self._player_changes(old.header, new.header)

        if compares_fields:
            identical = first.path.read_bytes() == second.path.read_bytes()
        else:
            identical = not changes and all(map(_have_the_same_bytes, pairs))
        unmatched = _unmatched(pairs, cells)
        labels.update(unmatched)
        scope = self._scope(SAVE_GAME in (first.format, second.format) and not compares_fields)
        # A save and its migrated copy have the same name, in different folders.
        names = (self.first, self.second) if first.name == second.name else (first.name, second.name)
        return Difference(*names, changes, identical, notes, sorted(unmatched), self.exit_code, labels, scope)

    def _scope(self, leaves_out_fields: bool) -> str:
        sentences = []
        if self.filter:
            sentences.append(f'Only what matches "{self.filter.pattern}" is counted.')
        if leaves_out_fields:
            sentences.append("Only the state of one map was compared, and not the rest of the save game.")
        return " ".join(sentences)

    def _field_changes(self, first: SaveFile, second: SaveFile) -> tuple[list[Change], list[str]]:
        if first.save_game is None or second.save_game is None:
            unreadable = [file.path.name for file in (first, second) if file.save_game is None]
            return [], [f"The fields of {some(unreadable)} cannot be read, so only the payloads are compared."]
        notes = []
        if first.save_game.class_path != second.save_game.class_path:
            notes.append(
                f"They are of different classes: {first.save_game.class_path} and {second.save_game.class_path}."
            )
        if first.save_game.trailer != second.save_game.trailer:
            notes.append("They differ in the bytes that the game writes after its fields.")
        return diff_fields(first.fields(), second.fields(), self.filter), notes

    def _one_map(self, first: SaveFile, second: SaveFile) -> _Pair:
        """Without --map, the side that has a single payload chooses among those of the other side."""
        own_maps = [file.saves[0].header.map for file in (first, second) if len(file.saves) == 1]
        chosen = []
        for file in (first, second):
            is_obvious = len(file.saves) == 1 and not self.map
            save, _ = choose_save(file, None if is_obvious else self.map or next(iter(own_maps), None))
            chosen.append(save)
        return chosen[0], chosen[1]

    def _player_changes(self, before: Header, after: Header) -> list[Change]:
        if not before.player or not after.player:
            return []
        changes = []
        for key in PLAYER_KEYS:
            old = format_value(tuple(before.player[key]))
            new = format_value(tuple(after.player[key]))
            if old != new and (not self.filter or self.filter.matches("Player", key)):
                changes.append(Change("Player", "property", "Player", key, old, new))
        return changes


def _have_the_same_bytes(pair: _Pair) -> bool:
    old, new = pair
    return old is not None and new is not None and old.data == new.data


def _unmatched(pairs: list[_Pair], cells: CellCatalogue) -> dict[str, str]:
    """Return the names that matched nothing in the sessions that made these saves, each with what to call it."""
    labels: dict[str, str] = {}
    for header in [save.header for pair in pairs for save in pair if save]:
        labels.update(zip(header.unmatched, cells.object_labels(header.map, header.unmatched)))
    return labels


def _all_maps(first: SaveFile, second: SaveFile) -> list[_Pair]:
    if len(first.saves) == len(second.saves) == 1:
        return [(first.saves[0], second.saves[0])]
    old = _by_map(first)
    new = _by_map(second)
    return [(old.get(key), new.get(key)) for key in {**old, **new}]


def _by_map(file: SaveFile) -> dict[tuple[str, int], Save]:
    """A save game with several slots has the same map more than once, so each is numbered."""
    seen: Counter[str] = Counter()
    saves = {}
    for save in file.saves:
        map = save.header.map.lower()
        saves[map, seen[map]] = save
        seen[map] += 1
    return saves


def _map_of(save: Save | None, other: Save | None) -> str:
    """A payload whose map is not known has no cells to rename, and "/" is the map of none."""
    return next((each.header.map for each in (save, other) if each and each.header.map), "/")


def _comparable(save: Save | None, other: Save | None) -> Payload:
    return comparable(save.payload, _map_of(save, other)) if save else Payload()


def _caveats(old: Save | None, new: Save | None) -> list[str]:
    notes = [
        f'"{save.header.name}" is {save.payload.problem}. The rest of it is not compared.'
        for save in (old, new)
        if save and save.payload.problem
    ]
    if old and new and old.header.map.lower() != new.header.map.lower():
        notes.append(f"They are from different maps: {old.header.map} and {new.header.map}.")
    return notes
