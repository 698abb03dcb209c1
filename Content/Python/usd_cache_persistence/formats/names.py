"""Asset paths, in the forms that the editor shows and copies."""

from __future__ import annotations

import re
from collections.abc import Iterable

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


def matcher(patterns: Iterable[str]) -> re.Pattern[str]:
    """Matches an object path whose package, or whole path, fits one of the patterns."""
    choices = (re.escape(bare(pattern)).replace(r"\*", ".*").replace(r"\?", ".") for pattern in patterns)
    return re.compile(rf"(?:{'|'.join(choices) or '(?!)'})(?:\..*)?$", re.IGNORECASE)
