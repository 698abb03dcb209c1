"""Write one HTML page that shows what is wrong, where a cache's space went, and how the snapshots differ."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import clock, storage
from usd_cache_persistence.base.clock import local_time
from usd_cache_persistence.commands.cache.common.access import looking_at_all
from usd_cache_persistence.commands.cache.common.checking import checked
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.report import page
from usd_cache_persistence.commands.report.cache_data import CacheData
from usd_cache_persistence.commands.report.cache_list import cache_list
from usd_cache_persistence.commands.report.check_data import check_data
from usd_cache_persistence.commands.report.history import histories
from usd_cache_persistence.commands.report.revision_data import revision_data
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, output
from usd_cache_persistence.project.working_copy import require_replaceable
from usd_cache_persistence.world.store import Store


class Report(Result):
    """Where the page was written."""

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
            "sandbox": context.headless if project.sandboxed else "",
            "source": context.source,
            "answer": list(self.answer),
            "cache": None,
            "maps": histories(project, snapshots),
            "unreadable": list(unreadable.values()),
        }
        if not context.editor or context.editor.has_usd():
            data.update(self._about_the_caches(context))
        storage.write_bytes(file, page.render(data).encode())
        return Report(file)

    def _about_the_caches(self, context: Context) -> dict[str, Any]:
        """The findings and the earlier revisions cover what `cache check` would. The rest is about the first cache."""
        with looking_at_all(context, self.cache) as surveys:
            # This comes first, since taking the entries' sizes spares the check a look at each file.
            first_cache = CacheData(surveys[0]).to_json()
            return {
                "cache": first_cache,
                "check": check_data(checked(surveys, whole_project=self.cache is None), self.cache),
                "revisions": revision_data(surveys),
                "caches": cache_list(surveys),
            }
