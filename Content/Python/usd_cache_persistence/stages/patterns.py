"""Finding stages by name or pattern.

Only `*`, `?` and `**` are special: brackets are letters. Letter case is ignored, as it is on Windows.
"""

import functools
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Callable

from usd_cache_persistence.project.paths import Project, is_stage_uri

EXTENSIONS = (".usd", ".usda", ".usdc", ".usdz")
_STATE_LAYER = re.compile(r"-UE-persistent-state\.\w+$")
_WILDCARD = re.compile(r"(\*\*/|\*\*|\*|\?)")
_WILDCARD_MEANINGS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_FIRST_PART_WITH_WILDCARD = re.compile(r"[^/]*[*?]")


def state_layer(stage: str) -> str:
    """Return the name of the layer that the engine composes over a stage, if that file is there."""
    stem, extension = os.path.splitext(stage)
    return f"{stem}-UE-persistent-state{extension}"


def has_wildcard(pattern: str) -> bool:
    return ("*" in pattern or "?" in pattern) and not is_stage_uri(pattern)


def fold(name: str) -> str:
    """Return the spelling by which names are compared: in lower case, with accents composed."""
    return unicodedata.normalize("NFC", name).lower()


def _compile(pattern: str) -> re.Pattern[str]:
    """Return an expression for folded names."""
    parts = _WILDCARD.split(fold(pattern))
    return re.compile("".join(_WILDCARD_MEANINGS.get(part) or re.escape(part) for part in parts))


def matcher(pattern: str) -> Callable[[str], object]:
    """Return a function that says whether a name fits the pattern."""
    expression = _compile(pattern)
    return lambda name: expression.fullmatch(fold(name))


def _is_stage(name: str) -> bool:
    return name.lower().endswith(EXTENSIONS) and not _STATE_LAYER.search(name)


def _with_its_folders(name: str) -> Iterator[str]:
    while name:
        yield name
        name = name.rpartition("/")[0]


class StageFinder:
    """Matches patterns against names and against the files on disk. It lists each folder only once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._real_folder = functools.cache(os.path.realpath)
        self._listings: dict[str, dict[str, bool]] = {}

    def matching(self, patterns: Iterable[str], names: Iterable[str]) -> set[str]:
        """Return the names that fit a pattern, whether or not their files are there."""
        return {name for _, name in self._matches(patterns, names)}

    def unmatched(self, patterns: Sequence[str], names: Iterable[str]) -> list[str]:
        """Return the patterns that none of the names fits."""
        matched = {pattern for pattern, _ in self._matches(patterns, names)}
        return [pattern for pattern in patterns if pattern not in matched]

    def expand(self, pattern: str) -> list[str]:
        """Return the stages on disk that fit a pattern. A plain path comes back even if it is missing."""
        name = self._project.name_of(pattern)
        if is_stage_uri(name):
            return [name]
        drive, rest = os.path.splitdrive(name)
        start = f"{drive}/" if rest.startswith("/") else ""
        found = sorted(set(self._files_below(start, rest.lstrip("/").split("/"))))
        if has_wildcard(name):
            return list(filter(_is_stage, found))
        return found[:1] or [name]

    def expand_pin(self, pattern: str) -> list[str]:
        """As `expand`, but a folder stands for the stages in it."""
        found = self.expand(pattern)
        if has_wildcard(pattern) or self._project.has_stage(found[0]):
            return found
        return self.expand(f"{pattern}/**/*") or found

    def _matches(self, patterns: Iterable[str], names: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield each pattern with each name that fits it. A folder stands for all that is in it."""
        # Plain patterns are looked up, because a policy may list thousands of them.
        plain: dict[str, list[str]] = {}
        wild: list[tuple[str, re.Pattern[str]]] = []
        for pattern in patterns:
            stored = self._project.name_of(pattern)
            for spelling in (fold(stored), fold(self._through_links(stored))):
                if has_wildcard(spelling):
                    wild.append((pattern, _compile(spelling)))
                else:
                    plain.setdefault(spelling, []).append(pattern)
        if not plain and not wild:
            return
        for name in names:
            for spelling in {fold(name), fold(self._through_links(self._project.name_of(name)))}:
                for pattern, expression in wild:
                    if expression.fullmatch(spelling):
                        yield pattern, name
                for prefix in _with_its_folders(spelling):
                    for pattern in plain.get(prefix, ()):
                        yield pattern, name

    def _through_links(self, name: str) -> str:
        """Return the absolute path that a name leads to. A pattern is followed as far as its first wildcard."""
        fixed_part = _FIRST_PART_WITH_WILDCARD.split(name, maxsplit=1)[0]
        folder, file = os.path.split(os.path.join(self._project.root, fixed_part))
        path = os.path.join(self._real_folder(folder), file)
        if os.path.islink(path):
            path = os.path.realpath(path)
        return path.replace("\\", "/") + name[len(fixed_part) :]

    def _listing(self, folder: str) -> dict[str, bool]:
        """Return each name in a folder, with whether it is a folder itself."""
        if folder not in self._listings:
            try:
                with os.scandir(os.path.join(self._project.root, folder)) as items:
                    self._listings[folder] = {item.name: item.is_dir() for item in items}
            except OSError:
                self._listings[folder] = {}
        return self._listings[folder]

    def _files_below(self, folder: str, parts: list[str]) -> Iterator[str]:
        """Yield the files that the remaining parts of a pattern lead to. `folder` is empty, or ends in a slash."""
        part, *rest = parts
        listing = self._listing(folder)
        if part == "**":
            yield from self._files_at_any_depth(folder, rest or ["*"])
        elif not rest:
            yield from (folder + name for name in _fitting(part, listing) if not listing[name])
        else:
            names = _fitting(part, listing)
            subfolders = [name for name in names if listing[name]]
            if not names and not has_wildcard(part):
                # A folder may be entered even where its parent cannot be listed.
                subfolders = [part]
            for name in subfolders:
                yield from self._files_below(f"{folder}{name}/", rest)

    def _files_at_any_depth(self, folder: str, parts: list[str]) -> Iterator[str]:
        yield from self._files_below(folder, parts)
        for name, is_folder in self._listing(folder).items():
            # A link could lead back up the tree.
            if is_folder and not os.path.islink(os.path.join(self._project.root, folder, name)):
                yield from self._files_at_any_depth(f"{folder}{name}/", parts)


def _fitting(part: str, names: Iterable[str]) -> list[str]:
    """Return the names that fit one part of a pattern. The exact spelling, if it is there, is the only answer."""
    if part in names:
        return [part]
    expression = _compile(part)
    return [name for name in names if expression.fullmatch(fold(name))]
