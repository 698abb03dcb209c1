"""Asset paths, in the forms that the editor shows and copies.

In /Game/Maps/Bay.Bay:PersistentLevel.Door, the package is /Game/Maps/Bay and the asset is Bay. What follows the
colon is an object inside that asset.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from usd_cache_persistence.errors import UsageError

TEMPORARY_IMPORTS = "/Engine/USDImporter/Transient"

# Two or more folders or names, without the characters that the engine refuses in a package's name.
_PACKAGE = re.compile(r"""(/[^/\\:*?"<>|' ,&!~@#\x00-\x1f]+){2,}""")
_PACKAGE_ASSET_AND_REST = re.compile(r"([^.:]*)\.?([^.:]*)(.*)", re.DOTALL)
# Play in the editor (PIE) puts this, with the number of the instance, before the name of each level's package.
_PIE_PREFIX = re.compile(r"UEDPIE_(\d{1,9})_")


def bare(path: str) -> str:
    """Return a path without the class and quotes that Copy Reference puts around it, and with forward slashes."""
    text = path.strip().replace("\\", "/")
    if text.endswith("'") and text.count("'") == 2:
        return text.split("'")[1].strip('"')
    return text


def package_of(path: str) -> str:
    return path.partition(".")[0]


def short_name(path: str) -> str:
    """Return the last name in a path."""
    return re.split(r"[/.:]", path)[-1]


def split_path(path: str) -> tuple[str, str, str]:
    """Return a path's package, its asset, and the rest with its leading colon. Each may be empty."""
    parts = _PACKAGE_ASSET_AND_REST.match(path)
    assert parts
    return parts[1], parts[2], parts[3]


def is_transient(path: str) -> bool:
    """Whether an object lives in memory only, and so never resolves after a restart."""
    return path.lower().startswith(("/engine/transient.", "/engine/transient/"))


def is_temporary_import(path: str) -> bool:
    """Whether an object is one that the engine imported from a MaterialX document, and left in its temporary folder."""
    return path.lower().startswith(f"{TEMPORARY_IMPORTS.lower()}/")


def without_pie(path: str) -> str:
    return _PIE_PREFIX.sub("", path)


def pie_instance(path: str) -> int | None:
    """Return the number of the PIE instance that a path belongs to, or None if it belongs to none."""
    prefix = _PIE_PREFIX.search(path)
    return int(prefix[1]) if prefix else None


def parse_package(path: str) -> str:
    """Return the package of an asset path that a user typed or pasted."""
    package = package_of(bare(path)).rstrip("/")
    package = re.sub(r"(?i)^/game/", "/Game/", package)
    if not _PACKAGE.fullmatch(package):
        raise UsageError(f"{path[:200]!r} is not an asset path. Write one like /Game/Folder/Name.")
    return package


def _path_and_parents(path: str) -> Iterator[str]:
    """Yield an object's path, its package, and each folder above that."""
    yield path
    parent = path.partition(".")[0]
    while parent:
        yield parent
        parent = parent.rpartition("/")[0]


def _wildcard_regex(patterns: list[str]) -> re.Pattern[str]:
    """Return one expression for all the patterns. Each also matches the objects in a package that it matches."""
    if not patterns:
        return re.compile("(?!)")
    choices = "|".join(map(re.escape, patterns)).replace(r"\*", ".*").replace(r"\?", ".")
    return re.compile(rf"(?:{choices})(?:\..*)?$")


class AssetPatterns:
    """Patterns that each name an object, a package or a folder, in any letter case, and may have `*` and `?`.

    Those without a wildcard are looked up in a set, so thousands of them cost no more than one.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        self._cleaned = {pattern: bare(pattern).rstrip("/").lower() for pattern in patterns}
        self._literals = {text for text in self._cleaned.values() if "*" not in text and "?" not in text}
        self._wildcards = _wildcard_regex([text for text in self._cleaned.values() if text not in self._literals])

    def match(self, path: str) -> bool:
        path = path.lower()
        if self._wildcards.match(path):
            return True
        return bool(self._literals) and not self._literals.isdisjoint(_path_and_parents(path))

    def unmatched(self, paths: Collection[str]) -> list[str]:
        """Return the patterns, as they were given, that match none of the paths."""
        present: set[str] = set()
        if self._literals:
            present = {name for path in paths for name in _path_and_parents(path.lower())}
        unmatched = []
        for pattern, text in self._cleaned.items():
            if text in self._literals:
                is_matched = text in present
            else:
                regex = _wildcard_regex([text])
                is_matched = any(regex.match(path.lower()) for path in paths)
            if not is_matched:
                unmatched.append(pattern)
        return unmatched
