"""Finding stages by name or pattern. Letter case is ignored, as it is on Windows."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator

from usd_cache_persistence.project.paths import Project

EXTENSIONS = (".usd", ".usda", ".usdc", ".usdz")


def has_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _expression(pattern: str) -> str:
    pieces = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    return "".join(pieces.get(part) or re.escape(part) for part in re.split(r"(\*\*/|\*\*|\*|\?)", fold(pattern)))


class StageFinder:
    """Lists each folder once. Only `*`, `?` and `**` are special: brackets are letters."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._listings: dict[str, dict[str, bool]] = {}

    def matching(self, patterns: Iterable[str], names: Iterable[str]) -> set[str]:
        """Those names that fit a pattern, whether or not their files are there."""
        stored = [self._project.name_of(pattern) for pattern in patterns]
        literal = {fold(pattern) for pattern in stored}
        wild = re.compile("|".join(map(_expression, filter(has_wildcard, stored))) or "(?!)")
        return {name for name in names if fold(name) in literal or wild.fullmatch(fold(name))} if stored else set()

    def expand(self, pattern: str) -> list[str]:
        """The stages on disk that fit. A plain path comes back even if it is missing."""
        name = self._project.name_of(pattern)
        drive, rest = os.path.splitdrive(name)
        start = f"{drive}/" if rest.startswith("/") else ""
        found = sorted(set(self._walk(start, rest.lstrip("/").split("/"))))
        if not has_wildcard(name):
            return found[:1] or [name]
        return [stage for stage in found if stage.lower().endswith(EXTENSIONS)]

    def _listing(self, folder: str) -> dict[str, bool]:
        if folder not in self._listings:
            try:
                with os.scandir(os.path.join(self._project.root, folder)) as items:
                    self._listings[folder] = {item.name: item.is_dir() for item in items}
            except OSError:
                self._listings[folder] = {}
        return self._listings[folder]

    def _walk(self, folder: str, parts: list[str]) -> Iterator[str]:
        part, rest, listing = parts[0], parts[1:], self._listing(folder)
        if part == "**":
            yield from self._walk(folder, rest or ["*"])
            for name, is_folder in listing.items():
                # A link could lead back up the tree.
                if is_folder and not os.path.islink(os.path.join(self._project.root, folder, name)):
                    yield from self._walk(f"{folder}{name}/", parts)
            return
        if part in listing:
            names = [part]
        else:
            expression = re.compile(_expression(part))
            names = [name for name in listing if expression.fullmatch(fold(name))]
        if rest and not names and not has_wildcard(part):
            # A folder may be entered even where its parent cannot be listed.
            yield from self._walk(f"{folder}{part}/", rest)
        for name in names:
            if rest and listing[name]:
                yield from self._walk(f"{folder}{name}/", rest)
            elif not rest and not listing[name]:
                yield folder + name
