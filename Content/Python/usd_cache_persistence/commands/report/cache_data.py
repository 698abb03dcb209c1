"""A cache as the page gets it. Texts that repeat are sent once, and referred to by number."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.facts import standing_plan
from usd_cache_persistence.cache.kinds import Kind
from usd_cache_persistence.cache.stage_rows import stage_rows
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.report import portraits
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.stages.digests import MISSING

MOST_USERS = 20


class CacheData:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._workspace, self._plan = survey, survey.workspace, standing_plan(survey)
        self._words: dict[str, int] = {}
        self._numbers = {hash: number for number, hash in enumerate(survey.paths)}
        folder = survey.source.directory
        self._users = self._workspace.content.referred_in(folder) if folder else {}

    def _word(self, text: str) -> int:
        return self._words.setdefault(text, len(self._words))

    def _all(self, texts: Iterable[str]) -> list[int]:
        return [*map(self._word, dict.fromkeys(texts))]

    def to_json(self) -> dict[str, Any]:
        survey, workspace = self._survey, self._workspace
        checked = Findings.judged(health.check(survey), workspace.policy_file.ignores, strict=False)
        rows = [*self._entries(), *self._strays()]
        return {
            "path": workspace.path,
            "estimated": survey.estimated,
            "maxSize": workspace.policy.max_size,
            "findings": [[found.severity, found.message, found.code] for found in checked.findings],
            "notes": list(checked.notes),
            "rows": rows,
            "portraits": self._portraits(rows),
            "stages": [*self._stages()],
            "maps": [*self._maps()],
            "words": list(self._words),
        }

    def _users_of(self, path: str) -> list[int]:
        users = self._users.get(package_of(path).lower(), ())
        return self._all([user for user in users if user != self._workspace.path][:MOST_USERS])

    def _entries(self) -> Iterator[list[Any]]:
        """Path, hash, class, bytes, stages, kind, whether it is removed and why, prims, needs, referring packages."""
        survey, plan, word, kinds = self._survey, self._plan, self._word, self._plan.kinds()
        for hash, path in survey.paths.items():
            records = survey.producers.get(hash, ())
            prims = (prim for r in records for prim in (r.entries.get(hash) or r.earlier[hash]).get("prims", ()))
            about = path, hash, word(survey.class_of(hash) or "unknown"), survey.sizes.get(hash)
            fate = word(kinds[hash].value), int(hash in plan.removals), word(plan.why(hash).detail)
            needs = [self._numbers[need] for need in survey.needs(hash) if need in self._numbers]
            yield [*about, self._all(r.stage for r in records), *fate, self._all(prims), needs, self._users_of(path)]

    def _strays(self) -> Iterator[list[Any]]:
        survey, word = self._survey, self._word
        for path, saved in survey.around.untracked.items():
            why = f"untracked, a duplicate of {survey.duplicates[path]}" if path in survey.duplicates else "untracked"
            about = path, saved.original_hash, word(saved.class_name or "unknown"), saved.size
            yield [*about, [], word(Kind.UNTRACKED.value), 0, word(why), [], [], self._users_of(path)]

    def _portraits(self, rows: list[list[Any]]) -> dict[int, dict[str, Any]]:
        """Of the largest rows, which also get the costly answer to what keeps them."""
        survey, entries = self._survey, len(self._numbers)
        largest = heapq.nlargest(portraits.MOST_FILES, range(len(rows)), key=lambda number: rows[number][3] or 0)
        own, strays = survey.files, survey.around.untracked
        files = (own.get(rows[n][1], "") if n < entries else strays[rows[n][0]].file for n in largest)
        found = dict(zip(largest, portraits.portraits(files)))
        for number in (number for number in largest if number < entries):
            found[number]["reason"] = self._word(self._plan.why(rows[number][1], thorough=True).detail)
        return found

    def _stages(self) -> Iterator[dict[str, Any]]:
        survey, around = self._survey, self._survey.around
        rows = {row.stage: row._asdict() for row in stage_rows(survey)}
        for actor in around.actors:
            state = "not on this machine" if actor in around.absent_actors else "never warmed"
            rows.setdefault(around.stage_of(actor), {"stage": around.stage_of(actor), "state": state})
        for stage, row in rows.items():
            records = self._workspace.ledger.by_stage.get(stage, ())
            files = (
                name for r in records for name, digest in r.files.items() if digest != MISSING or name in r.missing
            )
            sizes = {} if records else dict.fromkeys(("entries", "bytes", "own_bytes"))
            yield {**row, **sizes, "files": self._all(files)}

    def _maps(self) -> Iterator[dict[str, Any]]:
        """A map holds what its stages made, and what its own packages refer to."""
        survey, ledger, content = self._survey, self._workspace.ledger, self._workspace.content
        stages: dict[str, set[str]] = {}
        held: dict[str, set[str]] = {}
        direct: dict[str, set[str]] = {}
        for record in ledger.records:
            for map in () if record.forgotten else record.maps:
                stages.setdefault(map, set()).add(record.stage)
                held.setdefault(map, set()).update(hash for each in ledger.family(record) for hash in each.entries)
        for actor in survey.around.actors:
            if (stage := survey.around.stage_of(actor)) not in stages.setdefault(actor.map, set()):
                stages[actor.map].add(stage)
                if default := self._workspace.default_record(stage):
                    held.setdefault(actor.map, set()).update(default.entries)
        owners = {user: saved.map for user in set().union(*self._users.values()) if (saved := content.get(user))}
        for package, users in self._users.items():
            for map in filter(None, (owners.get(user) for user in users)) if package in survey.by_package else ():
                direct.setdefault(map, set()).add(survey.by_package[package])
        for map, hashes in direct.items():
            hashes.update(survey.with_needs(sorted(hashes)))
            held.setdefault(map, set()).update(hashes)
        uses, sizes = Counter(hash for hashes in held.values() for hash in hashes), survey.sizes
        for map in sorted({*stages, *held}):
            own = held.get(map, set()) & survey.paths.keys()
            figures = {
                "entries": len(own),
                "bytes": sum(sizes.get(hash, 0) for hash in own),
                "own_bytes": sum(sizes.get(hash, 0) for hash in own if uses[hash] == 1),
            }
            yield {
                "map": map,
                "stages": sorted(stages.get(map, ())),
                "direct": sorted(self._numbers[hash] for hash in direct.get(map, ()) if hash in self._numbers),
                **(figures if map in held else dict.fromkeys(figures)),
            }
