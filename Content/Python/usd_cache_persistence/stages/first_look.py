"""What each file of one stage was like just before it was read."""

from __future__ import annotations

import functools
import os

from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.stages import sequences, usdz
from usd_cache_persistence.stages.digests import MISSING, UNREADABLE, Digests

# Stands for the digest of a file that is there, if the caller wants no digests.
_NOT_TAKEN = "not taken"


class FirstLook:
    """Notes whether each file is there, and its digest. The first note about a file is the one that stands.

    People publish and sync while a warm runs. A digest that was taken after its file was read could vouch for content
    that was never read. So whatever is about to read a file has it noted first, and a later edit makes the stage stale.

    A caller that records nothing gives no `digests`, and then no file is digested.
    """

    def __init__(self, project: Project, digests: Digests | None) -> None:
        self._root = project.root
        self._digests = digests
        # Each image is named once as a file of the stage, and again for every material that reads it.
        self._name_of_file = functools.cache(project.name_of)
        self._members: dict[str, list[str]] = {}
        # The digest of each file, by its name. One that was not there is MISSING.
        self.noted: dict[str, str] = {}

    def name_of(self, place: str) -> str:
        """Return a place as the ledger names it. What is inside an archive's brackets stays as it is."""
        file = usdz.file_on_disk(place)
        return self._name_of_file(file) + place[len(file) :]

    def note_file(self, place: str) -> bool:
        """Note the file in a place, or the archive that the place is in. Returns whether it was there."""
        file = usdz.file_on_disk(place)
        name = self._name_of_file(file)
        if name not in self.noted:
            self.noted[name] = self._digest_now(name) if os.path.isfile(file) else MISSING
        return self.noted[name] != MISSING

    def note_template(self, template: str) -> list[str]:
        """Note the files that fit a template of tiles or clips. Returns their names."""
        name = self.name_of(template)
        if name not in self._members:
            self._members[name] = sequences.members(self._root, name)
            for member in self._members[name]:
                if member not in self.noted:
                    self.noted[member] = self._digest_now(member)
        return self._members[name]

    def note_absence(self, place: str, is_template: bool) -> None:
        """Note that a file or a template has just been looked for in vain. A second look could find it there."""
        if is_template:
            self._members.setdefault(self.name_of(place), [])
        else:
            self.noted.setdefault(self.name_of(place), MISSING)

    def noted_digest(self, place: str) -> str:
        """Return what has been noted of the file in a place."""
        return self.noted[self._name_of_file(usdz.file_on_disk(place))]

    def still_has_its_digest(self, place: str) -> bool:
        """Tell whether a digest was noted for the file in a place, and is still that file's digest."""
        name = self._name_of_file(usdz.file_on_disk(place))
        digest = self.noted[name]
        return digest not in (MISSING, UNREADABLE, _NOT_TAKEN) and digest == self._digest_now(name)

    def _digest_now(self, name: str) -> str:
        return self._digests.afresh([name])[name] if self._digests else _NOT_TAKEN
