"""Making an entry an earlier revision of itself, so that the engine generates it again and nothing is deleted.

A material's hash does not cover its images' bytes. While the material holds that hash, the engine serves it, however
the images have been repainted. Under another hash it keeps its file, its tuning and every reference to it, and
`cache relink` can bring all of these along to the material that takes its place.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection

from usd_cache_persistence.cache.ledger.entry import SET_ASIDE
from usd_cache_persistence.cache.source.writer import DirectoryWriter
from usd_cache_persistence.cache.survey.views import Survey


def set_aside(survey: Survey, hashes: Collection[str]) -> None:
    """Give each entry a hash that no stage asks for. The stages that used one are then no longer warm."""
    workspace = survey.workspace
    paths = survey.entries.paths
    new_hashes = {hash: _unused_hash(hash, paths) for hash in hashes}
    records = {record for hash in hashes for record in survey.history.producers[hash]}
    workspace.working_copy.claim([workspace.source.file])
    workspace.ledger.claim(records)
    # The ledger comes first. If the cache is then never saved, the ledger has only gained hashes that no entry has.
    for record in records:
        for hash in new_hashes.keys() & record.all_entries.keys():
            entry = record.entry(hash)
            needs = [new_hashes.get(need, need) for need in entry.needs]
            record.earlier[new_hashes[hash]] = entry._replace(needs=needs, images={})
        workspace.ledger.write(record)
    writer = workspace.writer
    assert isinstance(writer, DirectoryWriter)
    writer.untrack(hashes)
    writer.track({new_hashes[hash]: paths[hash] for hash in hashes}, [])
    workspace.save_cache()


def _unused_hash(hash: str, taken: Collection[str]) -> str:
    candidates = (f"{hash}{SET_ASIDE}{number}" for number in itertools.count(1))
    return next(candidate for candidate in candidates if candidate not in taken)
