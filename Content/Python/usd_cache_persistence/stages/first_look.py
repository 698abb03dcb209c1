"""The files of one stage as they were when its reading first came to each of them."""

from __future__ import annotations

import functools
import os

from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.stages import sequences, usdz
from usd_cache_persistence.stages.digests import MISSING, UNREADABLE, Digests


class FirstLook:
    """Notes whether each file is there, and its digest, the first time that it is asked about that file.

    People publish and sync while a warm runs. A digest that was taken after its file was read could vouch for content
    that was never read. So whatever is about to read a file asks here first, and a later edit makes the stage stale.

    A caller that records nothing gives no `digests`, and then every file that is there counts as UNREADABLE.
    """

    def __init__(self, project: Project, digests: Digests | None) -> None:
        self._root = project.root
        self._source_digests = digests
        # Each image is named once as a file of the stage, and again for every material that reads it.
        self._name_of_file = functools.cache(project.name_of)
        self._members: dict[str, list[str]] = {}
        # By the name of each file that has been asked about. One that was not there is MISSING.
        self.digests: dict[str, str] = {}

    def name_of(self, place: str) -> str:
        """Return a place as the ledger names it. What is inside an archive's brackets stays as it is."""
        file = usdz.file_on_disk(place)
        return self._name_of_file(file) + place[len(file) :]

    def at(self, place: str) -> str:
        """Look at the file in a place, or at the archive that the place is in. Returns its digest."""
        file = usdz.file_on_disk(place)
        name = self._name_of_file(file)
        if name not in self.digests:
            self.digests[name] = self._digest(name) if os.path.isfile(file) else MISSING
        return self.digests[name]

    def _digest(self, name: str) -> str:
        return self._source_digests.afresh([name])[name] if self._source_digests else UNREADABLE

    def members_of(self, template: str) -> list[str]:
        """Return the names of the files that fit a template of tiles or clips."""
        name = self.name_of(template)
        if name not in self._members:
            self._members[name] = sequences.members(self._root, name)
        return self._members[name]
