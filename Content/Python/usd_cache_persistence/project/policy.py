"""The policy file."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, Callable

from usd_cache_persistence.base.findings import CODES, Ignore
from usd_cache_persistence.base.units import parse_duration, parse_size
from usd_cache_persistence.base.wording import nearest
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.ini import IniFile, Setting, effective, read_ini
from usd_cache_persistence.formats.names import bare, parse_package
from usd_cache_persistence.project.paths import Project, is_before_5_5

FALLBACK_CACHE = "/Game/UsdAssetCache"
PROJECT_SETTINGS = "/Script/USDClasses.UsdProjectSettings"
ALSO_KINDS = ("edited", "adopted", "unknown", "orphaned")
_WILDCARDS = {0xE000: "*", 0xE001: "?"}
# Only --also takes these.
ASKED_KINDS = ("untracked", "mismatched")


@dataclass(frozen=True)
class CachePolicy:
    max_size: int | None = None
    max_age: timedelta | None = None
    prune_also: tuple[str, ...] = ()
    ledger_directory: str = ""
    trash_max_age: timedelta = timedelta(days=7)
    stages: tuple[str, ...] = ()
    latest_stages: tuple[str, ...] = ()
    maps: tuple[str, ...] = ()
    pinned_stages: tuple[str, ...] = ()
    pinned_assets: tuple[str, ...] = ()
    asset_directory: str = ""
    exclude_stages: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()

    @property
    def names_something(self) -> bool:
        return any((self.stages, self.latest_stages, self.maps, self.pinned_stages, self.pinned_assets))


@dataclass(frozen=True)
class WorldPolicy:
    autosave_interval: timedelta | None = None
    keep_last: int = 10
    keep_daily: int = 7
    snapshot_directory: str = ""


def parse_also(kinds: str | Iterable[str]) -> tuple[str, ...]:
    words, known = (
        re.findall(r"[^\s,]+", kinds if isinstance(kinds, str) else ",".join(kinds)),
        ALSO_KINDS + ASKED_KINDS,
    )
    for word in words:
        if word.lower() not in known:
            guess = f"Did you mean {nearest(word, known)}? The kinds are {', '.join(known)}."
            raise UsageError(f"{word[:80]!r} is not a kind of entry. {guess}")
    return tuple(dict.fromkeys(word.lower() for word in words))


def _standing_kinds(text: str) -> tuple[str, ...]:
    for kind in set(parse_also(text)).intersection(ASKED_KINDS):
        raise UsageError(f"{kind} is never pruned unasked. Read the plan of `cache prune --also {kind}` each time.")
    return parse_also(text)


def parse_variants(sets: str | Iterable[str]) -> tuple[str, ...]:
    names = re.findall(r"[^\s,]+", sets if isinstance(sets, str) else ",".join(sets))
    if not names:
        raise UsageError("name the variant sets, or write all.")
    return tuple(name.lower() if name.lower() in ("all", "none") else name for name in names)


VARIABLE = re.compile(r"\$\{(\w+)\}")
# An editor that serves the terminal goes by the terminal's.
environment: ContextVar[Mapping[str, str]] = ContextVar("environment", default=os.environ)


def with_variables(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        if not environment.get().get(found[1]):
            raise UsageError(f"the environment variable {found[1]} is not set, and {text[:200]} needs it.")
        return environment.get()[found[1]]

    return VARIABLE.sub(value, text)


def parse_map(text: str) -> str:
    """A package name, in which wildcards may stand."""
    return parse_package(with_variables(text).replace("*", "\ue000").replace("?", "\ue001")).translate(_WILDCARDS)


def _ignore(text: str) -> tuple[Ignore]:
    code, pattern = [*text.split(maxsplit=1), "", ""][:2]
    if code.lower() not in CODES:
        raise UsageError(f"{code[:80]!r} is not the code of a finding. Did you mean {nearest(code, CODES)}?")
    return ((code.lower(), _path(pattern.strip('"')) if pattern else ""),)


def _path(text: str) -> str:
    text = with_variables(text)
    if not text.strip():
        raise UsageError("the path is empty.")
    return text.strip().replace("\\", "/")


def _asset_pattern(text: str) -> str:
    if not bare(text).startswith(("/", "*")):
        raise UsageError(f"{text[:200]!r} is not an asset path. Write one like /Game/UsdAssets/MI_Hero*.")
    return bare(text)


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise UsageError(f"{text[:80]!r} is not a whole number.")
    return int(text)


CACHE_KEYS: dict[str, Callable[[str], Any]] = {
    "MaxSize": parse_size,
    "MaxAge": parse_duration,
    "PruneAlso": _standing_kinds,
    "LedgerDirectory": _path,
    "AssetDirectory": parse_package,
    "TrashMaxAge": parse_duration,
    "Stages": _path,
    "LatestStages": _path,
    "ExcludeStages": _path,
    "Variants": parse_variants,
    "Maps": parse_map,
    "PinnedStages": _path,
    "PinnedAssets": _asset_pattern,
}
WORLD_KEYS: dict[str, Any] = {
    "AutosaveInterval": parse_duration,
    "KeepLast": _count,
    "KeepDaily": _count,
    "SnapshotDirectory": _path,
}
CHECK_KEYS: dict[str, Any] = {"Ignore": _ignore}
OTHER_SECTIONS = {"World": WORLD_KEYS, "Check": CHECK_KEYS}
# Each line of these gives several values of its own accord. The other lists hold paths.
WORD_LISTS = ("PruneAlso", "Variants", "Ignore")
LIST_KEYS = (*WORD_LISTS, "Stages", "LatestStages", "ExcludeStages", "Maps", "PinnedStages", "PinnedAssets")
# What [Cache] passes on to other caches. Its lists name the default cache's own content.
INHERITED = ("max_size", "max_age", "ledger_directory", "trash_max_age")


def _named_cache(files: Iterable[Path]) -> str:
    for ini in map(read_ini, files):
        named = ini.last(PROJECT_SETTINGS, "DefaultAssetCache")
        try:
            if named.lower() not in ("", "none"):
                return parse_package(named)
        except UsageError as error:
            raise UsageError(f"{ini.source.path}: DefaultAssetCache: {error}") from None
    return FALLBACK_CACHE


def former_default_cache(project: Project) -> str:
    """By the file that holds the setting up to 5.4."""
    return _named_cache([project.config_file("DefaultUSDImporter.ini")])


def default_cache(project: Project) -> str:
    """What the team has committed comes before one user's saved setting."""
    if is_before_5_5(project.version):
        return former_default_cache(project)
    committed = map(project.config_file, ("DefaultUSDCore.ini", "DefaultUSDImporter.ini"))
    return _named_cache([*committed, *sorted(project.saved.glob("Config/*Editor/USDCore.ini"))])


def snapshot_directory(project: Project) -> str:
    """Read alone, so that a mistake elsewhere in the file does not stop a save."""
    lines = effective(read_ini(project.policy_file).select("World", "SnapshotDirectory"))
    return _path(_uncommented(lines[-1].raw).strip('"')) if lines else ""


def ignores_of(project: Project) -> tuple[Ignore, ...]:
    """The rest of the file is not read unless it has a [Check]."""
    return Policy(project).ignores if read_ini(project.policy_file).select("Check") else ()


class Policy:
    """The whole file, checked as it is read."""

    def __init__(self, project: Project, content: bytes | None = None) -> None:
        """`content` stands in for the file's."""
        self.project = project
        self.ini: IniFile = read_ini(project.policy_file, content)
        self.default_cache = default_cache(project)
        for line, _ in self.ini.strays:
            raise self._error(line, f"{self.ini.lines[line - 1].strip()[:80]!r} is neither [Section] nor Key=Value.")
        self._owners = {section: self._owner(line, section) for line, section in self.ini.sections}
        for setting in self.ini.settings:
            if setting.section not in self._owners:
                raise self._error(setting.line, f"{setting.key[:80]} comes before any section. Put [Cache] above it.")
        # Each `-Key=` line that takes nothing away.
        self.idle_removals: list[Setting] = []
        self.ignores: tuple[Ignore, ...] = self._fields("Check", CHECK_KEYS).get("ignore", ())
        self.world = WorldPolicy(**self._fields("World", WORLD_KEYS))
        owners = {owner.lower(): owner for owner in reversed([self.default_cache, *self._owners.values()])}
        self.caches = sorted(owner for owner in owners.values() if owner not in OTHER_SECTIONS)
        self._sections = {cache.lower(): self._fields(cache, CACHE_KEYS) for cache in self.caches}

    def for_cache(self, cache: str) -> CachePolicy:
        default = self._sections[self.default_cache.lower()]
        inherited = {name: value for name, value in default.items() if name in INHERITED}
        return CachePolicy(**{**inherited, **self._sections.get(cache.lower(), {})})

    @property
    def trash_max_age(self) -> timedelta:
        """For snapshots, as for the default cache."""
        return self.for_cache(self.default_cache).trash_max_age

    def protecting(self, cache: str) -> CachePolicy:
        """As `for_cache`, with every section's maps and pins: a level may use any cache."""
        everywhere: dict[str, Any] = {
            name: tuple(dict.fromkeys(item for fields in self._sections.values() for item in fields.get(name, ())))
            for name in ("maps", "pinned_stages", "pinned_assets")
        }
        return dataclasses.replace(self.for_cache(cache), **everywhere)

    def sections_of(self, owner: str) -> list[str]:
        return [section for section, named in self._owners.items() if named.lower() == owner.lower()]

    def _error(self, line: int, message: str) -> UsageError:
        return UsageError(f"{self.ini.source.path}:{line}: {message}")

    def _owner(self, line: int, section: str) -> str:
        """The cache that a section is about, or else its name."""
        word, _, path = section.partition(" ")
        if section.capitalize() in OTHER_SECTIONS:
            return section.capitalize()
        if word.lower() != "cache":
            guess = nearest(word, ("Cache", *OTHER_SECTIONS))
            raise self._error(line, f"unknown section [{section[:80]}]. Did you mean [{guess}]?")
        try:
            return parse_package(path) if path else self.default_cache
        except UsageError as error:
            raise self._error(line, str(error)) from None

    def settings_of(self, owner: str) -> list[Setting]:
        """The owner's lines, without comments at their ends."""
        sections = set(self.sections_of(owner))
        return [dataclasses.replace(s, raw=_uncommented(s.raw)) for s in self.ini.settings if s.section in sections]

    def _fields(self, owner: str, keys: dict[str, Callable[[str], Any]]) -> dict[str, Any]:
        spellings = {key.lower(): key for key in keys}
        lines: dict[str, list[Setting]] = {}
        for setting in self.settings_of(owner):
            key = spellings.get(setting.key.lower())
            if key is None:
                guess = nearest(setting.key, (*CACHE_KEYS, *WORLD_KEYS, *CHECK_KEYS))
                section = next((name for name, its in OTHER_SECTIONS.items() if guess in its), "Cache")
                home = "" if guess in keys else f" in [{section}]"
                raise self._error(setting.line, f"unknown key {setting.key[:80]}. Did you mean {guess}{home}?")
            # By Unreal's rules this line would drop the earlier ones, and with them perhaps a pin.
            if key in LIST_KEYS and not setting.operator and effective(lines.get(key, ())):
                raise self._error(setting.line, f"{key}= would drop the {key} above it. Write +{key}= to add to them.")
            if setting.operator == "-" and setting.text.lower() not in [
                s.text.lower() for s in effective(lines.get(key, ()))
            ]:
                self.idle_removals.append(setting)
            lines.setdefault(key, []).append(setting)
        fields: dict[str, Any] = {}
        for key, settings in lines.items():
            paths = key in LIST_KEYS and key not in WORD_LISTS
            texts = [(s, text) for s in effective(settings) for text in (items_of(key, s.raw) if paths else [s.text])]
            values = [self._parse(key, setting, text, keys[key]) for setting, text in texts]
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()
            if key in LIST_KEYS:
                fields[name] = sum(values, ()) if key in WORD_LISTS else tuple(values)
            elif values:
                fields[name] = values[-1]
        return fields

    def _parse(self, key: str, setting: Setting, text: str, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(text)
        except UsageError as error:
            raise self._error(setting.line, f"{key}: {error}") from None


def _uncommented(raw: str) -> str:
    """A mark without a space before it starts a comment only where no file name can go on."""
    if quoted := re.match(r'"[^"]*"(?=\s*(?:[;#]|//|$))', raw):
        return quoted[0]
    after_a_path = r"(?<=\.usd)|(?<=\.usd[acz])|(?<=[*\"')])" if not raw.lower().startswith("/game/") else ""
    return re.split(rf"(?i)\s(?:;|#\s|//)|(?:{after_a_path})(?:;|\s*//|\s+#)(?!.*\.usd[acz]?$)", raw, maxsplit=1)[
        0
    ].rstrip()


def items_of(key: str, raw: str) -> list[str]:
    """The paths on one line, which people sometimes list with commas. A stage's name may hold a comma too."""
    if raw[:1] + raw[-1:] == "()":
        raw = raw[1:-1]
    elif re.fullmatch(r'"[^"]*"', raw):
        return [raw[1:-1]]
    comma = r"(?i)(?:(?<=\.usd)|(?<=\.usd[acz])|(?<=[*/\"]))\s*," if key.endswith("Stages") else ","
    return [item.strip().strip('"') for item in re.split(comma, raw) if item.strip()] or [""]
