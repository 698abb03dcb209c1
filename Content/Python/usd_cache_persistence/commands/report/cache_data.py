"""A cache as the page gets it. Texts that repeat are sent once, as "words", and referred to by number."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from usd_cache_persistence.cache.prune.facts import policy_plan
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.stage_rows import stage_rows
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.report import thumbnails
from usd_cache_persistence.commands.report.map_data import map_rows
from usd_cache_persistence.commands.report.references import References
from usd_cache_persistence.stages.digests import MISSING


class Row(NamedTuple):
    """One asset. It is sent as a list, in this order. A number stands for a word, unless it says otherwise."""

    path: str
    hash: str
    class_name: int
    bytes: int | None
    # The stages that use it now.
    stages: list[int]
    kind: int
    # 1 if a prune removes it.
    removed: int
    reason: int
    prims: list[int]
    # The numbers of the rows that it refers to.
    needs: list[int]
    # The other packages that refer to it.
    referrers: list[int]


class CacheData:
    """Builds the page's data about one cache. Its rows are the entries, and then the untracked files."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._plan = policy_plan(survey)
        self._words: dict[str, int] = {}
        self._references = References(survey, [*survey.entries.paths.values(), *survey.folder.untracked])

    def to_json(self) -> dict[str, Any]:
        survey = self._survey
        rows = [*self._entry_rows(), *self._untracked_rows()]
        details = self._details_of_largest(rows)
        return {
            "path": survey.workspace.path,
            "estimated": survey.assets.sizes_are_estimated,
            "maxSize": survey.workspace.policy.max_size,
            "rows": rows,
            # Few rows have any of these three, so each is a table by the number of the row.
            "details": details,
            "formerStages": self._former_stages(rows),
            "images": self._images(details),
            "stages": list(self._stages()),
            "maps": map_rows(survey, self._references),
            # Last, since all of the above add to it.
            "words": list(self._words),
        }

    def _word(self, text: str) -> int:
        return self._words.setdefault(text, len(self._words))

    def _distinct_words(self, texts: Iterable[str]) -> list[int]:
        return [self._word(text) for text in dict.fromkeys(texts)]

    def _needs_of(self, row: int) -> list[int]:
        return sorted(self._references.needs.get(row, ()))

    def _referrers_of(self, row: int) -> list[int]:
        return [self._word(name) for name in self._references.referrers_of(row)]

    def _entry_rows(self) -> Iterator[Row]:
        survey = self._survey
        assets = survey.assets
        producers = survey.history.producers
        kinds = self._plan.kinds(survey.origins.of_all())
        # A stage that a later version has replaced still has its record, and no longer uses anything.
        replaced = {standing.record for standing in survey.stages.standings if standing.replaced}
        for number, (hash, path) in enumerate(survey.entries.paths.items()):
            records = producers.get(hash, ())
            stages = [record.stage for record in records if hash in record.entries and record not in replaced]
            yield Row(
                path,
                hash,
                self._word(assets.class_of(hash) or "unknown"),
                assets.sizes.get(hash),
                self._distinct_words(stages),
                self._word(kinds[hash].value),
                int(hash in self._plan.removals),
                self._word(self._plan.why(hash).detail),
                self._distinct_words(prim for record in records for prim in record.entry(hash).prims),
                self._needs_of(number),
                self._referrers_of(number),
            )

    def _untracked_rows(self) -> Iterator[Row]:
        folder = self._survey.folder
        for number, (path, saved) in enumerate(folder.untracked.items(), start=len(self._survey.entries.paths)):
            reason = (
                f"untracked, a duplicate of {folder.duplicates[path]}" if path in folder.duplicates else "untracked"
            )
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
                needs=self._needs_of(number),
                referrers=self._referrers_of(number),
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

    def _former_stages(self, rows: list[Row]) -> dict[int, list[int]]:
        """Return, by row, the stages that once used an entry and no longer do."""
        producers = self._survey.history.producers
        former_stages = {}
        for hash, number in self._references.row_of.items():
            records = producers.get(hash, ())
            current = rows[number].stages
            if len(records) > len(current):
                stages = self._distinct_words(record.stage for record in records)
                if former := [stage for stage in stages if stage not in current]:
                    former_stages[number] = former
        return former_stages

    def _images(self, details: dict[int, dict[str, Any]]) -> dict[int, list[int]]:
        """Return, by row, the image files that the ledger has for each material, with the tiles of a UDIM set."""
        history = self._survey.history
        images = {}
        for hash, number in self._references.row_of.items():
            entry = history.recorded.get(hash)
            if entry is None or not entry.images:
                continue
            # For a material that was not found at a prim of its own, the ledger lists every image of the stage.
            is_exact = bool(entry.prims) and entry.way is None
            textures_name_theirs = all("sources" in details.get(need, ()) for need in self._needs_of(number))
            if is_exact or not textures_name_theirs:
                sequences = history.producers[hash][0].sequences
                tiles = [tile for image in entry.images for tile in sequences.get(image, ())]
                images[number] = self._distinct_words([*entry.images, *tiles])
        return images

    def _stages(self) -> Iterator[dict[str, Any]]:
        """Yield the stages that the ledger, the policy or a stage actor names, each with the files that it reads."""
        levels = self._survey.levels
        rows = {row.stage: row._asdict() for row in stage_rows(self._survey)}
        for actor in levels.actors:
            stage = levels.stage_of(actor)
            state = "file not found" if actor in levels.absent_actors else "never warmed"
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
