"""What refers to each asset of the report. The saved files tell that, so it is known before any warm."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from usd_cache_persistence.base.wording import count
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.project.content import EXTERNAL_ACTORS


class References:
    """The references to the report's assets. An asset is named by its row, which is its place in `paths`."""

    def __init__(self, survey: Survey, paths: Sequence[str]) -> None:
        self._survey = survey
        # By row, the rows that it refers to directly.
        self.needs: dict[int, set[int]] = defaultdict(set)
        # By row, the packages that refer to it and are not rows themselves.
        self.outsiders: dict[int, list[str]] = defaultdict(list)
        self.row_of = {hash: row for row, hash in enumerate(survey.entries.paths)}
        for hash, row in self.row_of.items():
            for need in survey.assets.needs(hash):
                if need in self.row_of:
                    self.needs[row].add(self.row_of[need])
        # The assets of a budgeted cache are inside its own package, so no reference to a package tells them apart.
        if not survey.workspace.source.budgeted:
            self._add_those_of_the_files([package_of(path).lower() for path in paths])

    def _add_those_of_the_files(self, packages: Sequence[str]) -> None:
        # Two entries have the same package if one of them is mismatched.
        rows_in: dict[str, list[int]] = {}
        for row, package in enumerate(packages):
            rows_in.setdefault(package, []).append(row)
        own_cache = self._survey.workspace.path.lower()
        for row, package in enumerate(packages):
            for referrer in self._survey.content.referencers(package):
                name = referrer.lower()
                if name in rows_in:
                    for consumer in rows_in[name]:
                        self.needs[consumer].add(row)
                elif name != own_cache:
                    self.outsiders[row].append(referrer)

    def with_needs(self, rows: Iterable[int]) -> set[int]:
        """Return the rows and all that they depend on."""
        found = set(rows)
        pending = list(found)
        while pending:
            new = self.needs.get(pending.pop(), set()) - found
            found.update(new)
            pending.extend(new)
        return found

    def referrers_of(self, row: int) -> list[str]:
        """Name the outsiders of a row. World Partition actors have unreadable names, so each map's are counted."""
        if row not in self.outsiders:
            return []
        names = []
        actors_by_map: Counter[str] = Counter()
        for package in self.outsiders[row]:
            if EXTERNAL_ACTORS in package and (map_name := self.map_of(package)):
                actors_by_map[map_name] += 1
            else:
                names.append(package)
        names += [f"{map_name} ({count(number, 'actor')})" for map_name, number in actors_by_map.items()]
        return sorted(names)

    def map_of(self, package: str) -> str:
        """Return the map that a package is, or is an actor of. It is empty for any other package."""
        saved = self._survey.content.get(package)
        return saved.map if saved else ""
