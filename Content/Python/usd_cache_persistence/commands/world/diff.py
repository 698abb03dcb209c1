"""What changed between two snapshots."""

from collections.abc import Iterable, Sequence

from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import name_or_file
from usd_cache_persistence.formats.document import read_document
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.properties import shown
from usd_cache_persistence.world import opening
from usd_cache_persistence.world.diff import Change, comparable, describe, diff
from usd_cache_persistence.world.store import Store


class Difference(Result):
    first: str
    second: str
    changes: list[Change]
    identical: bool
    notes: Sequence[str] = ()
    # What either was saved with, though it matched nothing in that game.
    unmatched: Sequence[str] = ()
    _strict: bool = False

    @property
    def ok(self) -> bool:
        return not (self._strict and (self.changes or self.unmatched or (self.notes and not self.identical)))

    def _lines(self) -> Iterable[str]:
        level = None
        for change in self.changes:
            if change.level != level:
                level = change.level
                yield package_of(level)
            yield f"  {describe(change)}"
        unread = "" if self.identical or self.changes or not self.notes else " that can be read"
        yield f'{count(len(self.changes), "change")}{unread} from "{self.first}" to "{self.second}".'
        if self.unmatched:
            yield f"Apart from that, these matched nothing when the game was resumed: {some(self.unmatched, 10)}."


class Request(Verb[Difference]):
    first: str = flag("A", "the earlier snapshot, or a file", str, type=name_or_file)
    second: str = flag("B", "the later one", str, type=name_or_file)
    exit_code: bool = switch("--exit-code", "fail if they differ", new=True)

    def run(self, context: Context) -> Difference:
        both = [opening.open_saves(Store(context.project), name) for name in (self.first, self.second)]
        map = next((saves[0].snapshot.header.map for saves in both if len(saves) == 1), None)
        picked = (saves[0] if len(saves) == 1 else opening.pick(saves, map)[0] for saves in both)
        headers = [(save.snapshot.header, read_document(save.payload)) for save in picked]
        sides = (before, old), (after, new) = [(h, comparable(each, h.map or map or "/")) for h, each in headers]
        changes = diff(old, new)
        for name in ("location", "rotation", "view") if before.player and after.player else ():
            values = [shown(tuple(header.player[name])) for header in (before, after) if header.player]
            if values[0] != values[1]:
                changes.append(Change("Player", "property", "Player", name, *values))
        notes = [f'"{h.name}" is {p.problem}. What follows that is not compared.' for h, p in sides if p.problem]
        if before.map.lower() != after.map.lower():
            notes.append(f"They are from different maps: {before.map} and {after.map}.")
        identical, unmatched = (
            before.sha256 == after.sha256 and not changes,
            sorted({*before.unmatched, *after.unmatched}),
        )
        return Difference(before.name, after.name, changes, identical, notes, unmatched, self.exit_code)
