"""Clearing away what a shard generated and the real cache does not take."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.changes.change import Change, ProjectFile
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.farm.shards import CACHE_NAME, Shard
from usd_cache_persistence.cache.ledger.store import Ledger
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.workspace import local_folder, receipt_log_of
from usd_cache_persistence.formats.names import package_of
from usd_cache_persistence.project.content import Content, Saved
from usd_cache_persistence.project.paths import Project


def sweep_assets(transaction: Transaction, survey: Survey, shards: Sequence[Shard], keep: Collection[str]) -> int:
    """Move the shards' generated assets to the trash, and return how many. `survey` is of the real cache.

    A shard's folder is in the content browser like any other, so people save and edit assets there. Those stay, and so
    do pinned assets, the packages to `keep` (in lower case), and whatever a package that stays refers to.
    """
    project = survey.workspace.project
    doomed = {}
    for shard in shards:
        for saved in _untouched_assets(project, survey.content, shard):
            if saved.package.lower() not in keep and not survey.pins.asset_patterns.match(saved.path):
                doomed[saved.package.lower()] = saved
    _spare_what_is_used(survey.content, doomed)
    _delete(transaction, survey, [ProjectFile(Path(saved.file), saved.package) for saved in doomed.values()])
    return len(doomed)


def _untouched_assets(project: Project, content: Content, shard: Shard) -> list[Saved]:
    """Return the files in a shard's folder that the shard generated, and that nobody has edited since."""
    entries = [each for record in Ledger(shard.state).records for each in record.all_entries.items()]
    entries += [(receipt.hash, receipt.entry) for receipt in receipt_log_of(project, shard.cache).read()]
    recorded_hashes = {hash for hash, _ in entries}
    digests: dict[str, set[str]] = {}
    for _, entry in entries:
        digests.setdefault(package_of(entry.path).lower(), set()).add(entry.digest)

    def is_untouched(saved: Saved) -> bool:
        if saved.package.lower() in digests:
            return storage.digest_of(saved.file) in digests[saved.package.lower()]
        # A killed shard has no record of its last few files. A person's copy of a recorded one is not among those.
        return not shard.finished and bool(saved.original_hash) and saved.original_hash not in recorded_hashes

    return [saved for saved in content.under(shard.directory) if is_untouched(saved)]


def _spare_what_is_used(content: Content, doomed: dict[str, Saved]) -> None:
    def is_used(name: str) -> bool:
        users = (user for user in content.referencers(name) if not user.endswith(f"/{CACHE_NAME}"))
        return any(user.lower() not in doomed for user in users)

    # What is spared may in turn refer to others.
    while used := [name for name in doomed if is_used(name)]:
        for name in used:
            del doomed[name]


def remove_shard_caches(transaction: Transaction, survey: Survey, shards: Sequence[Shard]) -> None:
    """Delete the shards' own caches, which nothing but their job has any use for."""
    caches = [saved for shard in shards if (saved := survey.content.get(shard.cache))]
    _delete(transaction, survey, [ProjectFile(Path(saved.file), saved.package, is_scratch=True) for saved in caches])


def _delete(transaction: Transaction, survey: Survey, files: Sequence[ProjectFile]) -> None:
    if files:
        with transaction.step(survey, Change(deletions=files, is_own_work=True)) as step:
            step.delete_files()


def remove_state(project: Project, content: Content, shard: Shard) -> None:
    """Delete a shard's records and local files, and its content folder if that is empty."""
    with contextlib.suppress(OSError):
        Path(content.place_of(shard.directory)).rmdir()
    storage.remove_tree(local_folder(project, shard.cache))
    storage.remove_tree(shard.state)
