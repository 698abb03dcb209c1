"""Asset paths, in the forms that the editor shows and copies."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from usd_cache_persistence.errors import UsageError


def bare(path: str) -> str:
    """Without the class and quotes that Copy Reference puts around a path."""
    text = path.strip().replace("\\", "/")
    return text.split("'")[1].strip('"') if text.endswith("'") and text.count("'") == 2 else text


def package_of(path: str) -> str:
    return path.partition(".")[0]


def is_transient(path: str) -> bool:
    """Whether it lives in memory only, and so never resolves after a restart."""
    return path.lower().startswith(("/engine/transient.", "/engine/transient/"))


def short_name(path: str) -> str:
    return re.split(r"[/.:]", path)[-1]


def parse_package(path: str) -> str:
    """The package name of what a user typed."""
    package = re.sub(r"(?i)^/game/", "/Game/", package_of(bare(path)).rstrip("/"))
    if not re.fullmatch(r"""(/[^/\\:*?"<>|' ,&!~@#\x00-\x1f]+){2,}""", package):
        raise UsageError(f"{path[:200]!r} is not an asset path. Write one like /Game/Folder/Name.")
    return package


def _ways_to_name(path: str) -> Iterator[str]:
    """The object path, its package, and each folder above."""
    yield path
    path = path.partition(".")[0]
    while path:
        yield path
        path = path.rpartition("/")[0]


class AssetPatterns:
    """A pattern names an object, a package or a folder. Those without wildcards cost nothing for being many."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = {pattern: bare(pattern).rstrip("/").lower() for pattern in patterns}
        self._plain = {text for text in self._patterns.values() if "*" not in text and "?" not in text}
        wild = (re.escape(text) for text in self._patterns.values() if text not in self._plain)
        choices = "|".join(wild).replace(r"\*", ".*").replace(r"\?", ".")
        self._wild = re.compile(rf"(?:{choices or '(?!)'})(?:\..*)?$").match

    def match(self, path: str) -> bool:
        path = path.lower()
        return bool(self._wild(path)) or (bool(self._plain) and not self._plain.isdisjoint(_ways_to_name(path)))

    def unmatched(self, paths: Collection[str]) -> list[str]:
        named = {name for path in paths for name in _ways_to_name(path.lower())} if self._plain else set()
        return [
            pattern
            for pattern, text in self._patterns.items()
            if not (text in named if text in self._plain else any(map(AssetPatterns([pattern]).match, paths)))
        ]
