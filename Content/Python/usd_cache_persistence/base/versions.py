"""Version numbers, of the engine and of this plugin, in a form that can be compared."""

import re

_NUMBERS = re.compile(r"(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?")


def version_numbers(version: str) -> tuple[int, int, int]:
    """Return the major, minor and patch number of a version such as "5.8" or "0.3.1-beta2".

    A number that is left out counts as 0. A suffix does not count, so a pre-release equals its release.
    """
    found = _NUMBERS.search(version)
    if found is None:
        return (0, 0, 0)
    major, minor, patch = found.groups(default="0")
    return (int(major), int(minor), int(patch))
