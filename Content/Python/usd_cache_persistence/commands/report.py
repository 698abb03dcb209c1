"""`report`: gathering what the page shows."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from usd_cache_persistence import storage
from usd_cache_persistence.cache import health
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands import boundary, inspection
from usd_cache_persistence.commands.views import page
from usd_cache_persistence.commands.views.base import Result
from usd_cache_persistence.commands.views.world import describe, local_time
from usd_cache_persistence.config.asset_paths import package_of, short_name
from usd_cache_persistence.errors import DamagedError
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.diff import diff
from usd_cache_persistence.world.payload import Payload, read_payload
from usd_cache_persistence.world.store import Snapshot

if TYPE_CHECKING:
    from usd_cache_persistence.commands.cache import Cache
    from usd_cache_persistence.commands.world import World

MOST_SNAPSHOTS, MOST_CHANGES = 50, 100


@dataclass(repr=False)
class Report(Result):
    file: Path

    def _data(self) -> dict[str, Any]:
        return {"file": str(self.file)}

    def _lines(self) -> Iterable[str]:
        return [f"Wrote {self.file}"]


def _cache(survey: Survey) -> dict[str, Any]:
    """Texts that repeat are sent once, and rows refer to them by number."""
    workspace, plan, kinds = survey.workspace, inspection.standing_plan(survey), health.kinds(survey)
    words: dict[str, int] = {}

    def word(text: str) -> int:
        return words.setdefault(text, len(words))

    rows = [
        [
            entry.path,
            entry.hash,
            word(entry.class_name or "unknown"),
            entry.bytes,
            [word(stage) for stage in entry.stages],
            word(kinds[entry.hash]),
            int(entry.hash in plan.removals),
            word(plan.removals.get(entry.hash) or plan.why_kept(entry.hash)),
        ]
        for entry in inspection.entries(survey, survey.paths)
    ]
    return {
        "path": workspace.path,
        "estimated": workspace.budgeted is not None,
        "maxSize": workspace.policy.max_size,
        "notes": [*health.cautions(survey), *health.folder_cautions(survey)],
        "rows": rows,
        "words": list(words),
    }


def _history(snapshots: list[Snapshot]) -> list[dict[str, Any]]:
    previous: Payload | None = None
    history = []
    for snapshot in snapshots[-MOST_SNAPSHOTS:]:
        header = snapshot.header
        row: dict[str, Any] = {"name": header.name, "time": local_time(header.created), "bytes": header.bytes}
        try:
            payload = read_payload(snapshot_file.read(snapshot.file)[1])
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


def write_report(cache: Cache | None, world: World, output: str | os.PathLike[str] | None) -> Report:
    listed = world.list()
    by_map: dict[str, list[Snapshot]] = {}
    for snapshot in listed:
        by_map.setdefault(snapshot.header.map, []).append(snapshot)
    data: dict[str, Any] = {
        "project": world.project.file.stem,
        "time": local_time(boundary.now().isoformat()),
        "headless": listed.headless,
        "cache": None,
        "maps": [
            {"path": path, "total": len(found), "snapshots": _history(found)} for path, found in sorted(by_map.items())
        ],
        "unreadable": list(listed.unreadable.values()),
    }
    if cache:
        with cache.looking() as survey:
            data["cache"] = _cache(survey)
    result = Report(Path(os.path.abspath(output or world.project.store / "report.html")))
    storage.write_bytes(result.file, page.render(data).encode())
    result.headless = listed.headless
    return result
