"""A cache as the page gets it. Texts that repeat are sent once, and referred to by number."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from usd_cache_persistence.cache.checks.all import check
from usd_cache_persistence.cache.prune.facts import policy_plan
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.stage_rows import stage_rows
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.report import thumbnails
from usd_cache_persistence.commands.report.map_data import map_rows
from usd_cache_persistence.commands.result import Findings
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.stages.digests import MISSING

MOST_USERS = 20


class Row(NamedTuple):
    """One asset. It is sent as a list, in this order. A number stands for a word, unless it says otherwise."""

    path: str
    hash: str
    class_name: int
    bytes: int | None
    stages: list[int]
    kind: int
    # 1 if a prune removes it.
    removed: int
    reason: int
    prims: list[int]
    # The numbers of the rows that it refers to.
    needs: list[int]
    referrers: list[int]


class CacheData:
    """Builds the page's data about one cache."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._plan = policy_plan(survey)
        self._words: dict[str, int] = {}
        self._row_numbers = {hash: number for number, hash in enumerate(survey.entries.paths)}
        folder = survey.workspace.source.directory
        self._referrers = survey.content.referred_in(folder) if folder else {}

    def to_json(self) -> dict[str, Any]:
        survey = self._survey
        workspace = survey.workspace
        checked = Findings.judged(check([survey], whole_project=False), workspace.policy_file.ignores, strict=False)
        rows = [*self._entry_rows(), *self._untracked_rows()]
        return {
            "path": workspace.path,
            "estimated": survey.assets.sizes_are_estimated,
            "maxSize": workspace.policy.max_size,
            "findings": [[found.severity, found.message, found.code] for found in checked.findings],
            "notes": list(checked.notes),
            "rows": rows,
            "portraits": self._details_of_largest(rows),
            "stages": list(self._stages()),
            "maps": map_rows(survey, self._referrers, self._row_numbers),
            # Last, since all of the above add to it.
            "words": list(self._words),
        }

    def _word(self, text: str) -> int:
        return self._words.setdefault(text, len(self._words))

    def _distinct_words(self, texts: Iterable[str]) -> list[int]:
        return [self._word(text) for text in dict.fromkeys(texts)]

    def _referrers_of(self, path: str) -> list[int]:
        referrers = self._referrers.get(package_of(path).lower(), ())
        return self._distinct_words([name for name in referrers if name != self._survey.workspace.path][:MOST_USERS])

    def _entry_rows(self) -> Iterator[Row]:
        assets = self._survey.assets
        producers = self._survey.history.producers
        kinds = self._plan.kinds()
        for hash, path in self._survey.entries.paths.items():
            records = producers.get(hash, ())
            yield Row(
                path,
                hash,
                self._word(assets.class_of(hash) or "unknown"),
                assets.sizes.get(hash),
                self._distinct_words(record.stage for record in records),
                self._word(kinds[hash].value),
                int(hash in self._plan.removals),
                self._word(self._plan.why(hash).detail),
                self._distinct_words(prim for record in records for prim in record.entry(hash).prims),
                [self._row_numbers[need] for need in assets.needs(hash) if need in self._row_numbers],
                self._referrers_of(path),
            )

    def _untracked_rows(self) -> Iterator[Row]:
        duplicates = self._survey.folder.duplicates
        for path, saved in self._survey.folder.untracked.items():
            reason = f"untracked, a duplicate of {duplicates[path]}" if path in duplicates else "untracked"
            yield Row(
                path,
                saved.original_hash,
                class_name=self._word(saved.class_name or "unknown"),
                bytes=saved.size,
                stages=[],
                kind=self._word(Kind.UNTRACKED.value),
                removed=0,
                reason=self._word(reason),
                prims=[],
                needs=[],
                referrers=self._referrers_of(path),
            )

    def _details_of_largest(self, rows: list[Row]) -> dict[int, dict[str, Any]]:
        """Return what the largest assets' own files say, by row. They also get the costly answer to what keeps them."""
        untracked = self._survey.folder.untracked

        def file_of(row: Row) -> str:
            return untracked[row.path].file if row.path in untracked else self._survey.entries.files.get(row.hash, "")

        largest = heapq.nlargest(thumbnails.MOST_FILES, range(len(rows)), key=lambda number: rows[number].bytes or 0)
        details = dict(zip(largest, thumbnails.read_details(file_of(rows[number]) for number in largest)))
        for number in largest:
            if rows[number].path not in untracked:
                details[number]["reason"] = self._word(self._plan.why(rows[number].hash, thorough=True).detail)
        return details

    def _stages(self) -> Iterator[dict[str, Any]]:
        levels = self._survey.levels
        rows = {row.stage: row._asdict() for row in stage_rows(self._survey)}
        for actor in levels.actors:
            stage = levels.stage_of(actor)
            state = "not on this machine" if actor in levels.absent_actors else "never warmed"
            rows.setdefault(stage, {"stage": stage, "state": state})
        for stage, row in rows.items():
            records = self._survey.workspace.ledger.by_stage.get(stage, ())
            files = []
            for record in records:
                # A record also lists the empty places where a file that arrived would count.
                files += [name for name, digest in record.files.items() if digest != MISSING or name in record.missing]
            if not records:
                row.update(entries=None, bytes=None, own_bytes=None)
            yield {**row, "files": self._distinct_words(files)}
