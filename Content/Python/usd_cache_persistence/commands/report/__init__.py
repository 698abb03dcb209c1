"""One HTML page of the cache and the snapshots."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import clock, storage
from usd_cache_persistence.base.clock import local_time
from usd_cache_persistence.base.findings import messages
from usd_cache_persistence.cache import advisories, health
from usd_cache_persistence.cache.facts import standing_plan
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.cache.common import CacheVerb, looking, rows_of
from usd_cache_persistence.commands.report import page
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, output
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.formats.document import read_document
from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.formats.payload import Payload
from usd_cache_persistence.project.working_copy import require_replaceable
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.diff import comparable, describe, diff
from usd_cache_persistence.world.store import Snapshot, Store

MOST_SNAPSHOTS, MOST_CHANGES = 50, 100


class Report(Result):
    file: Path

    def _lines(self) -> Iterable[str]:
        return [f"Wrote {self.file}"]


def _cache(survey: Survey) -> dict[str, Any]:
    """Texts that repeat are sent once, and rows refer to them by number."""
    workspace, plan = survey.workspace, standing_plan(survey)
    kinds = plan.kinds()
    words: dict[str, int] = {}

    def word(text: str) -> int:
        return words.setdefault(text, len(words))

    rows = []
    for hash, path, class_name, size, stages, _ in rows_of(survey, survey.paths):
        fate = word(kinds[hash].value), int(hash in plan.removals), word(plan.why(hash).detail)
        rows.append([path, hash, word(class_name or "unknown"), size, list(map(word, stages)), *fate])
    notes = messages(health.cautions(survey), advisories.all_around(survey))
    about = {"path": workspace.path, "estimated": survey.estimated, "maxSize": workspace.policy.max_size}
    return {**about, "notes": notes, "rows": rows, "words": list(words)}


def _history(snapshots: list[Snapshot]) -> list[dict[str, Any]]:
    previous: Payload | None = None
    history = []
    for snapshot in snapshots[-MOST_SNAPSHOTS:]:
        header = snapshot.header
        row: dict[str, Any] = {"name": header.name, "time": local_time(header.created), "bytes": header.bytes}
        try:
            payload = comparable(read_document(snapshot_file.read(snapshot.file)[1]), header.map)
        except DamagedError as error:
            row["problem"] = str(error)
        else:
            if payload.problem:
                row["problem"] = f"The payload is {payload.problem}."
            elif previous:
                changes = diff(previous, payload)
                lines = [f"{short_name(package_of(c.level))}: {describe(c)}" for c in changes[:MOST_CHANGES]]
                row.update(count=len(changes), changes=lines)
            previous = previous if payload.problem else payload
        history.append(row)
    return history


class Request(CacheVerb[Report]):
    output: str | None = output()

    def run(self, context: Context) -> Report:
        file = Path(self.output or context.project.store / "report.html")
        if self.output:
            require_replaceable(file, "a report", lambda start: b"<title>USD cache report</title>" in start[:1000])
        snapshots, unreadable = Store(context.project).scan()
        by_map: dict[str, list[Snapshot]] = {}
        for snapshot in snapshots:
            by_map.setdefault(snapshot.header.map, []).append(snapshot)
        maps = [
            {"path": path, "total": len(by_map[path]), "snapshots": _history(by_map[path])} for path in sorted(by_map)
        ]
        data: dict[str, Any] = {"project": context.project.file.stem, "time": local_time(clock.now().isoformat())}
        data.update(
            headless=context.headless,
            source=context.source,
            cache=None,
            maps=maps,
            unreadable=list(unreadable.values()),
        )
        if not context.editor or context.editor.has_usd():
            with looking(context, self.cache) as survey:
                data["cache"] = _cache(survey)
        storage.write_bytes(file, page.render(data).encode())
        return Report(file)
