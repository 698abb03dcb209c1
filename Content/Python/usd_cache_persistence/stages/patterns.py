"""Finding stages by name or pattern. Letter case is ignored, as it is on Windows."""

import functools
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Callable

from usd_cache_persistence.project.paths import Project

EXTENSIONS = (".usd", ".usda", ".usdc", ".usdz")
_STATE_LAYER = re.compile(r"-UE-persistent-state\.\w+$")


def state_layer(stage: str) -> str:
    """The engine composes this over a stage, if it is there."""
    stem, extension = os.path.splitext(stage)
    return f"{stem}-UE-persistent-state{extension}"


def has_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _expression(pattern: str) -> str:
    pieces = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    return "".join(pieces.get(part) or re.escape(part) for part in re.split(r"(\*\*/|\*\*|\*|\?)", fold(pattern)))


def matcher(pattern: str) -> Callable[[str], object]:
    fits = re.compile(_expression(pattern)).fullmatch
    return lambda name: fits(fold(name))


class StageFinder:
    """Lists each folder once. Only `*`, `?` and `**` are special: brackets are letters."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._real_folder = functools.cache(os.path.realpath)
        self._listings: dict[str, dict[str, bool]] = {}

    def _real(self, name: str) -> str:
        """Through any link. Of a pattern, the part before its first wildcard is followed."""
        plain = re.split(r"[^/]*[*?]", name, maxsplit=1)[0]
        folder, file = os.path.split(os.path.join(self._project.root, plain))
        path = os.path.join(self._real_folder(folder), file)
        return (os.path.realpath(path) if os.path.islink(path) else path).replace("\\", "/") + name[len(plain) :]

    def _spellings(self, names: Iterable[str]) -> dict[str, set[str]]:
        return {name: {fold(name), fold(self._real(self._project.name_of(name)))} for name in names}

    def _hits(self, patterns: Iterable[str], names: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each pattern with each name that fits it. A folder stands for all that is in it."""
        plain: dict[str, list[str]] = {}
        wild = []
        for pattern in patterns:
            stored = self._project.name_of(pattern)
            for text in (fold(stored), fold(self._real(stored))):
                if has_wildcard(text):
                    wild.append((pattern, re.compile(_expression(text)).fullmatch))
                else:
                    plain.setdefault(text, []).append(pattern)
        for name, spellings in self._spellings(names if plain or wild else ()).items():
            for text in spellings:
                yield from ((pattern, name) for pattern, fits in wild if fits(text))
                while text:
                    yield from ((pattern, name) for pattern in plain.get(text, ()))
                    text = text.rpartition("/")[0]

    def matching(self, patterns: Iterable[str], names: Iterable[str]) -> set[str]:
        """Those names that fit a pattern, whether or not their files are there."""
        return {name for _, name in self._hits(patterns, names)}

    def unmatched(self, patterns: Sequence[str], names: Iterable[str]) -> list[str]:
        matched = {pattern for pattern, _ in self._hits(patterns, names)}
        return [pattern for pattern in patterns if pattern not in matched]

    def expand_pin(self, pattern: str) -> list[str]:
        """As `expand`, but a folder stands for the stages in it."""
        found = self.expand(pattern)
        plain = not has_wildcard(pattern) and not os.path.isfile(os.path.join(self._project.root, found[0]))
        return (plain and self.expand(f"{pattern}/**/*")) or found

    def expand(self, pattern: str) -> list[str]:
        """The stages on disk that fit. A plain path comes back even if it is missing."""
        name = self._project.name_of(pattern)
        drive, rest = os.path.splitdrive(name)
        start = f"{drive}/" if rest.startswith("/") else ""
        found = sorted(set(self._walk(start, rest.lstrip("/").split("/"))))
        if not has_wildcard(name):
            return found[:1] or [name]
        return [stage for stage in found if stage.lower().endswith(EXTENSIONS) and not _STATE_LAYER.search(stage)]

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
