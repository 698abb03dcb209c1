"""What changed between two snapshots."""

from collections.abc import Iterable, Sequence

from usd_cache_persistence.base.wording import count
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Verb, flag
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.world.diff import Change, describe, diff, shown
from usd_cache_persistence.world.store import Store


class Difference(Result):
    first: str
    second: str
    changes: list[Change]
    identical: bool
    notes: Sequence[str] = ()

    def _lines(self) -> Iterable[str]:
        level = None
        for change in self.changes:
            if change.level != level:
                level = change.level
                yield package_of(level)
            yield f"  {describe(change)}"
        unread = "" if self.identical or self.changes or not self.notes else " that can be read"
        yield f'{count(len(self.changes), "change")}{unread} from "{self.first}" to "{self.second}".'


class Request(Verb[Difference]):
    first: str = flag("A", "the earlier snapshot")
    second: str = flag("B", "the later one")

    def run(self, context: Context) -> Difference:
        loaded = map(Store(context.project).load, (self.first, self.second))
        sides = (before, old), (after, new) = [(snapshot.header, read_payload(data)) for snapshot, data in loaded]
        changes = diff(old, new)
        for name in ("location", "rotation", "view") if before.player and after.player else ():
            values = [shown(tuple(header.player[name])) for header in (before, after) if header.player]
            if values[0] != values[1]:
                changes.append(Change("Player", "property", "Player", name, *values))
        notes = [f'"{h.name}" is {p.problem}. What follows that is not compared.' for h, p in sides if p.problem]
        if before.map.lower() != after.map.lower():
            notes.append(f"They are from different maps: {before.map} and {after.map}.")
        return Difference(before.name, after.name, changes, before.sha256 == after.sha256 and not changes, notes)
