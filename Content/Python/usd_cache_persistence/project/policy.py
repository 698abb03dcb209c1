"""The policy file, `Config/DefaultUSDCachePersistence.ini`: its keys, and reading it. See docs/policy.md."""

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
from usd_cache_persistence.formats.names import bare, package_of, parse_package
from usd_cache_persistence.project.paths import Project, is_before_5_5

FALLBACK_CACHE = "/Game/UsdAssetCache"
PROJECT_SETTINGS = "/Script/USDClasses.UsdProjectSettings"
# The kinds of entry that a prune leaves unless `+PruneAlso` or `--also` names them.
ALSO_KINDS = ("edited", "adopted", "unknown", "orphaned")
# Only `--also` takes these.
ASKED_KINDS = ("untracked", "mismatched")

# Turns the text of a value into the value, or raises UsageError.
Parser = Callable[[str], Any]


@dataclass(frozen=True)
class CachePolicy:
    """The settings of one cache. Each field is the key of that name."""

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
    relink: tuple[str, ...] = ()

    @property
    def names_something(self) -> bool:
        """Whether a warm with no arguments has anything to go by."""
        return any((self.stages, self.latest_stages, self.maps, self.pinned_stages, self.pinned_assets))


@dataclass(frozen=True)
class WorldPolicy:
    """The settings of the [World] section."""

    autosave_interval: timedelta | None = None
    keep_last: int = 10
    keep_daily: int = 7
    snapshot_directory: str = ""


def _words(given: str | Iterable[str]) -> list[str]:
    """Split at commas and spaces."""
    return re.findall(r"[^\s,]+", given if isinstance(given, str) else ",".join(given))


def parse_also(kinds: str | Iterable[str]) -> tuple[str, ...]:
    """Read the kinds of entry that `--also` names."""
    words = _words(kinds)
    known = ALSO_KINDS + ASKED_KINDS
    for word in words:
        if word.lower() not in known:
            guess = f"Did you mean {nearest(word, known)}? The kinds are {', '.join(known)}."
            raise UsageError(f"{word[:80]!r} is not a kind of entry. {guess}")
    return tuple(dict.fromkeys(word.lower() for word in words))


def _standing_kinds(text: str) -> tuple[str, ...]:
    kinds = parse_also(text)
    for kind in kinds:
        if kind in ASKED_KINDS:
            raise UsageError(
                f"{kind} entries are never pruned unasked, so the policy file cannot name them. Run `ucp cache "
                f"prune --also {kind}`, and read its plan each time."
            )
    return kinds


def parse_variants(sets: str | Iterable[str]) -> tuple[str, ...]:
    """Read the names of variant sets, or the word `all` or `none`."""
    names = _words(sets)
    if not names:
        raise UsageError("name the variant sets, or write all.")
    return tuple(name.lower() if name.lower() in ("all", "none") else name for name in names)


VARIABLE = re.compile(r"\$\{(\w+)\}")
# Where `${VARIABLE}` is looked up. An editor that serves a terminal sets this to the terminal's environment.
environment: ContextVar[Mapping[str, str]] = ContextVar("environment", default=os.environ)


def with_variables(text: str) -> str:
    """Fill in each `${VARIABLE}`."""

    def value(found: re.Match[str]) -> str:
        if not environment.get().get(found[1]):
            raise UsageError(f"the environment variable {found[1]} is not set, and {text[:200]} needs it.")
        return environment.get()[found[1]]

    return VARIABLE.sub(value, text)


def parse_map(text: str) -> str:
    """Read a package name in which wildcards may stand."""
    # `parse_package` refuses wildcards, so two characters for private use stand in for them meanwhile.
    disguised = with_variables(text).replace("*", "\ue000").replace("?", "\ue001")
    return parse_package(disguised).replace("\ue000", "*").replace("\ue001", "?")


def _ignore(text: str) -> tuple[Ignore]:
    """Read `CODE` or `CODE PATTERN`."""
    words = text.split(maxsplit=1)
    code = words[0] if words else ""
    pattern = words[1] if len(words) > 1 else ""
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


def parse_package_pattern(text: str) -> str:
    """Read a package, a content folder, or a pattern of either."""
    pattern = package_of(bare(with_variables(text)))
    if not pattern.startswith(("/", "*")):
        raise UsageError(f"{text[:200]!r} is not a package path. Write one like /Game/Maps/Harbour, or /Game/Maps/*.")
    return pattern


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise UsageError(f"{text[:80]!r} is not a whole number.")
    return int(text)


CACHE_KEYS: dict[str, Parser] = {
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
    "Relink": parse_package_pattern,
}
WORLD_KEYS: dict[str, Parser] = {
    "AutosaveInterval": parse_duration,
    "KeepLast": _count,
    "KeepDaily": _count,
    "SnapshotDirectory": _path,
}
CHECK_KEYS: dict[str, Parser] = {"Ignore": _ignore}
OTHER_SECTIONS = {"World": WORLD_KEYS, "Check": CHECK_KEYS}
# The parsers of these keys return a tuple of values for each line. The other lists hold paths.
WORD_LISTS = ("PruneAlso", "Variants", "Ignore")
LIST_KEYS = (*WORD_LISTS, "Stages", "LatestStages", "ExcludeStages", "Maps", "PinnedStages", "PinnedAssets", "Relink")
# What [Cache] passes on to other caches. Its lists name the default cache's own content.
INHERITED = ("max_size", "max_age", "ledger_directory", "trash_max_age")


def _named_cache(files: Iterable[Path]) -> str:
    """Return the `DefaultAssetCache` of the first file that sets one."""
    for ini in map(read_ini, files):
        named = ini.last(PROJECT_SETTINGS, "DefaultAssetCache")
        if named.lower() in ("", "none"):
            continue
        try:
            return parse_package(named)
        except UsageError as error:
            raise UsageError(f"{ini.source.path}: DefaultAssetCache: {error}") from None
    return FALLBACK_CACHE


def former_default_cache(project: Project) -> str:
    """Return the default cache according to the file that holds the setting up to 5.4."""
    return _named_cache([project.config_file("DefaultUSDImporter.ini")])


def default_cache(project: Project) -> str:
    """Return the project's default cache. What the team has committed comes before one user's saved setting."""
    if is_before_5_5(project.version):
        return former_default_cache(project)
    committed = map(project.config_file, ("DefaultUSDCore.ini", "DefaultUSDImporter.ini"))
    return _named_cache([*committed, *sorted(project.saved.glob("Config/*Editor/USDCore.ini"))])


def snapshot_directory(project: Project) -> str:
    """Read `SnapshotDirectory` alone, so that a mistake elsewhere in the file does not stop a save."""
    lines = effective(read_ini(project.policy_file).select("World", "SnapshotDirectory"))
    return _path(_uncommented(lines[-1].raw).strip('"')) if lines else ""


def ignores_of(project: Project) -> tuple[Ignore, ...]:
    """Return the `+Ignore` lines. The rest of the file is not checked unless it has a [Check] section."""
    return Policy(project).ignores if read_ini(project.policy_file).select("Check") else ()


class Policy:
    """The whole policy file, checked as it is read. A mistake raises UsageError with its file and line.

    The *owner* of a section is the cache that it is about, or else "World" or "Check". One owner may have several.
    """

    def __init__(self, project: Project, content: bytes | None = None) -> None:
        """`content`, if it is given, is read in place of the file."""
        self.project = project
        self.ini: IniFile = read_ini(project.policy_file, content)
        self.default_cache = default_cache(project)
        self._require_no_stray_lines()
        self._owners = {section: self._owner(line, section) for line, section in self.ini.sections}
        self._require_every_setting_in_a_section()
        # Each `-Key=` line that takes nothing away.
        self.idle_removals: list[Setting] = []
        self.ignores: tuple[Ignore, ...] = self._fields("Check", CHECK_KEYS).get("ignore", ())
        self.world = WorldPolicy(**self._fields("World", WORLD_KEYS))
        self.caches = self._caches()
        self._cache_fields = {cache.lower(): self._fields(cache, CACHE_KEYS) for cache in self.caches}

    def for_cache(self, cache: str) -> CachePolicy:
        """Return a cache's own settings, with the limits of the default cache where it has none."""
        default = self._cache_fields[self.default_cache.lower()]
        inherited = {name: value for name, value in default.items() if name in INHERITED}
        return CachePolicy(**{**inherited, **self._cache_fields.get(cache.lower(), {})})

    def protecting(self, cache: str) -> CachePolicy:
        """As `for_cache`, but with the maps and pins of every section, since a level may use any cache."""
        everywhere: dict[str, Any] = {}
        for name in ("maps", "pinned_stages", "pinned_assets"):
            items = [item for fields in self._cache_fields.values() for item in fields.get(name, ())]
            everywhere[name] = tuple(dict.fromkeys(items))
        return dataclasses.replace(self.for_cache(cache), **everywhere)

    @property
    def trash_max_age(self) -> timedelta:
        """How long snapshots stay in the trash, which is as long as the default cache's assets do."""
        return self.for_cache(self.default_cache).trash_max_age

    def sections_of(self, owner: str) -> list[str]:
        return [section for section, named in self._owners.items() if named.lower() == owner.lower()]

    def settings_of(self, owner: str) -> list[Setting]:
        """Return the owner's lines, without the comments at their ends."""
        sections = set(self.sections_of(owner))
        settings = (setting for setting in self.ini.settings if setting.section in sections)
        return [setting._replace(raw=_uncommented(setting.raw)) for setting in settings]

    def _error(self, line: int, message: str) -> UsageError:
        return UsageError(f"{self.ini.source.path}:{line}: {message}")

    def _require_no_stray_lines(self) -> None:
        if self.ini.strays:
            line, _ = self.ini.strays[0]
            raise self._error(line, f"{self.ini.lines[line - 1].strip()[:80]!r} is neither [Section] nor Key=Value.")

    def _require_every_setting_in_a_section(self) -> None:
        for setting in self.ini.settings:
            if setting.section not in self._owners:
                raise self._error(setting.line, f"{setting.key[:80]} comes before any section. Put [Cache] above it.")

    def _owner(self, line: int, section: str) -> str:
        if section.capitalize() in OTHER_SECTIONS:
            return section.capitalize()
        word, _, path = section.partition(" ")
        if word.lower() != "cache":
            guess = nearest(word, ("Cache", *OTHER_SECTIONS))
            raise self._error(line, f"unknown section [{section[:80]}]. Did you mean [{guess}]?")
        try:
            return parse_package(path) if path else self.default_cache
        except UsageError as error:
            raise self._error(line, str(error)) from None

    def _caches(self) -> list[str]:
        """Return the default cache and each that has a section, in the spelling that comes first."""
        spellings: dict[str, str] = {}
        for owner in (self.default_cache, *self._owners.values()):
            if owner not in OTHER_SECTIONS:
                spellings.setdefault(owner.lower(), owner)
        return sorted(spellings.values())

    def _fields(self, owner: str, keys: Mapping[str, Parser]) -> dict[str, Any]:
        """Parse an owner's lines into the fields of its dataclass, such as `max_size` for MaxSize."""
        fields: dict[str, Any] = {}
        for key, settings in self._lines_by_key(owner, keys).items():
            values = [value for setting in effective(settings) for value in self._values(key, setting, keys[key])]
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()
            if key in LIST_KEYS:
                fields[name] = tuple(values)
            elif values:
                fields[name] = values[-1]
        return fields

    def _lines_by_key(self, owner: str, keys: Mapping[str, Parser]) -> dict[str, list[Setting]]:
        spellings = {key.lower(): key for key in keys}
        lines: dict[str, list[Setting]] = {}
        for setting in self.settings_of(owner):
            if setting.key.lower() not in spellings:
                raise self._unknown_key(setting, keys)
            key = spellings[setting.key.lower()]
            earlier = lines.setdefault(key, [])
            self._check_operator(key, setting, earlier)
            earlier.append(setting)
        return lines

    def _unknown_key(self, setting: Setting, keys: Mapping[str, Parser]) -> UsageError:
        guess = nearest(setting.key, (*CACHE_KEYS, *WORLD_KEYS, *CHECK_KEYS))
        if guess not in keys:
            section = next((name for name, its_keys in OTHER_SECTIONS.items() if guess in its_keys), "Cache")
            guess += f" in [{section}]"
        return self._error(setting.line, f"unknown key {setting.key[:80]}. Did you mean {guess}?")

    def _check_operator(self, key: str, setting: Setting, earlier: list[Setting]) -> None:
        # By Unreal's rules a line with no operator drops the earlier ones, and with them perhaps a pin.
        if key in LIST_KEYS and not setting.operator and effective(earlier):
            raise self._error(setting.line, f"{key}= would drop the {key} above it. Write +{key}= to add to them.")
        if setting.operator == "-" and setting.text.lower() not in [line.text.lower() for line in effective(earlier)]:
            self.idle_removals.append(setting)

    def _values(self, key: str, setting: Setting, parse: Parser) -> list[Any]:
        """Parse one line, which for a list may hold several values."""
        try:
            if key in WORD_LISTS:
                return list(parse(setting.text))
            if key in LIST_KEYS:
                return [parse(item) for item in items_of(key, setting.raw)]
            return [parse(setting.text)]
        except UsageError as error:
            raise self._error(setting.line, f"{key}: {error}") from None


# `;`, `#` and `//` can be part of a file's name. They start a comment only where no name can go on.
_QUOTED_VALUE = re.compile(r'"[^"]*"(?=\s*(?:[;#]|//|$))')
_COMMENT_AFTER_A_SPACE = r"\s(?:;|#\s|//)"
_COMMENT_UNLESS_A_STAGE_FOLLOWS = r"(?:;|\s*//|\s+#)(?!.*\.usd[acz]?$)"
_AFTER_A_STAGE = r"(?<=\.usd)|(?<=\.usd[acz])"
_COMMENT_AFTER_AN_ASSET = re.compile(f"{_COMMENT_AFTER_A_SPACE}|{_COMMENT_UNLESS_A_STAGE_FOLLOWS}", re.IGNORECASE)
_COMMENT_AFTER_OTHER_TEXT = re.compile(
    f"{_COMMENT_AFTER_A_SPACE}|(?:{_AFTER_A_STAGE}|(?<=[*\"')])){_COMMENT_UNLESS_A_STAGE_FOLLOWS}", re.IGNORECASE
)
# A comma can be part of a stage's name too.
_COMMA_BETWEEN_STAGES = re.compile(rf'(?:{_AFTER_A_STAGE}|(?<=[*/"]))\s*,', re.IGNORECASE)


def _uncommented(raw: str) -> str:
    """Return a value without the comment at its end."""
    if quoted := _QUOTED_VALUE.match(raw):
        return quoted[0]
    comment = _COMMENT_AFTER_AN_ASSET if raw.lower().startswith("/game/") else _COMMENT_AFTER_OTHER_TEXT
    return comment.split(raw, maxsplit=1)[0].rstrip()


def items_of(key: str, raw: str) -> list[str]:
    """Return the paths on one line, which people sometimes list with commas or in parentheses."""
    if re.fullmatch(r'"[^"]*"', raw):
        return [raw[1:-1]]
    if raw.startswith("(") and raw.endswith(")"):
        raw = raw[1:-1]
    items = _COMMA_BETWEEN_STAGES.split(raw) if key.endswith("Stages") else raw.split(",")
    # An empty line gives one empty path, which its parser then refuses.
    return [item.strip().strip('"') for item in items if item.strip()] or [""]
