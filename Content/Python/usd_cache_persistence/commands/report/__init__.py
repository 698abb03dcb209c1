"""One HTML page of the cache and the snapshots."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import clock, storage
from usd_cache_persistence.base.clock import local_time
from usd_cache_persistence.commands.cache.common.access import looking
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.report import page
from usd_cache_persistence.commands.report.cache_data import CacheData
from usd_cache_persistence.commands.report.history import histories
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, output
from usd_cache_persistence.project.working_copy import require_replaceable
from usd_cache_persistence.world.store import Store


class Report(Result):
    file: Path

    def _lines(self) -> Iterable[str]:
        return [f"Wrote {self.file}"]


class Request(CacheVerb[Report]):
    output: str | None = output()
    # The lines of a result that is too long for a dialog. The page opens with them.
    answer: Sequence[str] = ()

    def run(self, context: Context) -> Report:
        project = context.project
        file = Path(self.output or project.store / "report.html")
        if self.output:
            require_replaceable(file, "a report", lambda start: b"<title>USD cache report</title>" in start[:1000])
        snapshots, unreadable = Store(project).scan()
        data: dict[str, Any] = {
            "project": project.file.stem,
            "time": local_time(clock.now().isoformat()),
            "headless": context.headless,
            "source": context.source,
            "answer": list(self.answer),
            "cache": None,
            "maps": histories(project, snapshots),
            "unreadable": list(unreadable.values()),
        }
        if not context.editor or context.editor.has_usd():
            with looking(context, self.cache) as survey:
                data["cache"] = CacheData(survey).to_json()
        storage.write_bytes(file, page.render(data).encode())
        return Report(file)
