"""Findings about the cache's folder."""

from __future__ import annotations

from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, warning
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.names import short_name


def folder_findings(survey: Survey) -> Iterator[Finding]:
    folder = survey.folder
    directory = survey.workspace.source.directory
    if folder.untracked:
        copies = f", {len(folder.duplicates):,} of them duplicates" if folder.duplicates else ""
        message = (
            f"The cache's folder holds {count(len(folder.untracked), 'untracked file')}{copies}, which the engine "
            "loads before every stage. `cache list --kind untracked` shows them, and `cache prune --also untracked` "
            "takes the generated ones. Move the rest elsewhere."
        )
        yield warning("untracked", directory, message)
    if others := folder.sharing_caches():
        message = (
            f"{directory} is also the folder of {some(others)}. Each cache adopts the other's files, "
            "which then cannot be pruned. Give each its own folder."
        )
        yield warning("shared-folder", directory, message)
    yield from _broken_references(survey)


def _broken_references(survey: Survey) -> Iterator[Finding]:
    broken = survey.folder.broken_references()
    if not broken:
        return
    entries = survey.entries
    users = sorted({user for users in broken.values() for user in users})
    # The names are in lower case. An entry, if one is left, still has the right spelling.
    gone = [short_name(entries.paths.get(entries.by_package.get(name, ""), name)) for name in broken]
    message = (
        f"Gone: {count(len(gone), 'generated asset')} ({some(gone)}), still referred to by {some(users)}. "
        "Sync the project, run `cache undo`, or take the references out."
    )
    yield warning("broken-reference", users[0], message)
