"""Findings about the cache's folder."""

from __future__ import annotations

from collections.abc import Iterator

from usd_cache_persistence.base.findings import Finding, Remedy, warning
from usd_cache_persistence.base.wording import count, some
from usd_cache_persistence.cache.survey.remedies import by_decision
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats.names import short_name


def folder_findings(survey: Survey) -> Iterator[Finding]:
    if survey.folder.untracked:
        yield _untracked(survey) if survey.workspace.source.exists else _without_their_cache(survey)
    yield from _shared_folder(survey)
    yield from broken_references(survey)


def _untracked(survey: Survey) -> Finding:
    folder = survey.folder
    copies = f" ({len(folder.duplicates):,} with the same USD source as another asset)" if folder.duplicates else ""
    prune = by_decision(survey.workspace, "prune", "--also", "untracked")
    message = (
        f"{folder.directory} holds {count(len(folder.untracked), 'untracked file')}{copies}. No cache lists such a "
        f"file, and it slows the opening of every stage, because the engine loads the whole folder. {prune} shows "
        "which can be removed. Move the rest to another folder."
    )
    return warning("untracked", folder.directory, message, prune)


def _without_their_cache(survey: Survey) -> Finding:
    workspace = survey.workspace
    folder = survey.folder
    warm = by_decision(workspace, "warm")
    message = (
        f"{folder.directory} holds {count(len(folder.untracked), 'generated asset')}, but their cache, "
        f"{workspace.path}, does not exist. If the cache was never committed, commit it. If it is lost, {warm} "
        "creates a new cache that takes these assets in."
    )
    return warning("untracked", folder.directory, message, warm)


def _shared_folder(survey: Survey) -> Iterator[Finding]:
    """Each cache on the folder gives the same finding, so that a check of all of them lists it once."""
    workspace = survey.workspace
    others = survey.folder.sharing_caches() if workspace.source.exists else []
    if not others:
        return
    default = workspace.policy_file.default_cache.lower()
    keeper, *rest = sorted([workspace.path, *others], key=lambda cache: (cache.lower() != default, cache))
    into = () if keeper.lower() == default else ("--into", keeper)
    retire = Remedy(tuple(("cache", "retire", cache, *into, "--apply") for cache in rest))
    message = (
        f"{survey.folder.directory}, the folder of {keeper}, is also the folder of {some(rest)}. Each cache takes in "
        f"the other's files, which then cannot be pruned. Give each cache its own folder, or run {retire}."
    )
    yield warning("shared-folder", survey.folder.directory, message, retire)


def broken_references(survey: Survey, among: set[str] | None = None) -> Iterator[Finding]:
    """With `among`, only those packages' references count."""
    broken = survey.folder.broken_references()
    if among is not None:
        broken = {
            name: sorted(among.intersection(users)) for name, users in broken.items() if among.intersection(users)
        }
    if not broken:
        return
    users = sorted({user for users in broken.values() for user in users})
    gone = [short_name(survey.folder.spelling_of(name, referrers[0])) for name, referrers in broken.items()]
    message = (
        f"The project is missing {count(len(gone), 'generated asset')} ({some(gone)}), still referred to by "
        f"{some(users)}. Get the missing files from source control, or if a prune removed them, run `ucp cache undo`. "
        "If they are lost, remove the references in the editor."
    )
    yield warning("broken-reference", users[0], message)
