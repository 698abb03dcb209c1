"""The project's caches, for the list that leads from one report to the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from usd_cache_persistence.cache.survey.project import caches_of
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.report.check_data import for_every_shell


def cache_list(surveys: Sequence[Survey]) -> list[dict[str, Any]]:
    """Return a row for each cache that exists. Only those that were surveyed have a size."""
    first = surveys[0]
    default = first.workspace.policy_file.default_cache.lower()
    surveyed = {survey.workspace.path.lower(): survey for survey in surveys}
    rows = []
    for saved in caches_of(first.content):
        path = saved.package
        entries = size = None
        if survey := surveyed.get(path.lower()):
            entries = len(survey.entries.paths)
            size = sum(survey.assets.sizes.values())
        elif other := first.folder.other_caches.get(path):
            entries = len(other.paths)
        row = {
            "path": path,
            "entries": entries,
            "bytes": size,
            "isDefault": path.lower() == default,
            "isShown": survey is first,
            "report": for_every_shell(("report", "--cache", path)),
        }
        rows.append(row)
    return rows
