"""Mistakes in the persistence settings. The engine skips most of them with at most one line in its log."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from typing import Callable

from usd_cache_persistence.base.findings import Finding, Remedy, Severity
from usd_cache_persistence.base.wording import nearest
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.engine_ini import CLEARING
from usd_cache_persistence.formats.ini import FALSE, TRUE, IniFile, Setting, parse_value
from usd_cache_persistence.formats.names import bare
from usd_cache_persistence.formats.uproject import UProject
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.settings import SECTION, PersistentProperty, Settings, SettingsFile

_FLAG_KEYS = (keys.INCLUDE_PERSISTENT, keys.ALL_DESTRUCTION, "bCanRemoveActorsBeforeBeginPlay")
_CLASS_LIST_KEYS = (keys.RESPAWNED, keys.ALLOW_LIST)
_LIST_KEYS = (*_CLASS_LIST_KEYS, keys.PROPERTIES)
# Every key of the section, and every member of an entry of Properties, by its name in lower case.
_KEYS = {key.lower(): key for key in (*_FLAG_KEYS, *_LIST_KEYS, "PropertyOwningClassFilter")}
_MEMBERS = {name.lower(): name for name in ("Path", "bIsPublic", "ObjectClassFilter", "OuterClassFilter")}
# The keys that no other section has. "Properties" is too common a word.
_TELLING_KEYS = {key.lower() for key in (*_FLAG_KEYS, *_CLASS_LIST_KEYS)}

_CLASS_PATH = re.compile(r"(?:/[^/.:\s]+){2,}\.[^/.:\s]+")
_NOT_BOOLEAN = "is not a boolean, and reads as False. Write True or False."

# Returns the name of the tagged struct that a property is known to hold, or nothing.
StructFinder = Callable[[PersistentProperty], str]


@dataclass(frozen=True)
class _Mistake:
    line: int
    message: str
    severity: Severity = "error"


def lint(
    project: Project, current: CurrentProject | None, running: Settings | None, struct_in: StructFinder
) -> list[Finding]:
    """Return the mistakes in the settings, by line, and then those in the editor's and the project's setup.

    Paths are resolved in the `current` project, if it is given. An editor gives the settings that it is `running` with.
    """
    file = SettingsFile(project)
    mistakes = [
        *_misspelt_sections(file.ini),
        *_ignored_lines(file.ini),
        *_unknown_and_overridden_keys(file.ini),
        *_duplicate_entries(file.ini),
        *_wrong_values(file, current),
        *_settings_without_effect(file),
        *_private_structs(file, struct_in),
    ]
    mistakes.sort(key=lambda mistake: mistake.line)
    path = str(file.ini.source.path)
    findings = [
        Finding(mistake.severity, mistake.message, path, mistake.line, code="setting", subject=f"{path}:{mistake.line}")
        for mistake in mistakes
    ]
    if running and _normalized(running) != _normalized(file.settings):
        text = (
            "The editor runs with other settings than this file has. Restart the editor. "
            "If they still differ, a platform's or a user's INI file overrides this one."
        )
        findings.append(Finding("warning", text, path, code="restart-needed", subject=path))
    findings += _plugin_off(project)
    return findings


def _normalized(settings: Settings) -> Settings:
    """Return the settings without the order and the letter case of their lists, which do not matter."""
    properties = [
        PersistentProperty(
            entry.path.lower(), entry.public, _in_order(entry.object_filter), _in_order(entry.outer_filter)
        )
        for entry in settings.properties
    ]
    return replace(
        settings,
        respawned=list(_in_order(settings.respawned)),
        allow_list=list(_in_order(settings.allow_list)),
        properties=sorted(properties, key=astuple),
    )


def _in_order(class_paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(path.lower() for path in class_paths))


def _plugin_off(project: Project) -> Iterator[Finding]:
    descriptor = UProject(project.file)
    if descriptor.enables("LevelStreamingPersistence"):
        return
    text = descriptor.source.text
    mention = re.search(r'(?i)"LevelStreamingPersistence"|"Plugins"', text)
    line = text.count("\n", 0, mention.start()) + 1 if mention else 1
    remedy = Remedy((("install", "--only", "world"),))
    message = f"The engine's plugin LevelStreamingPersistence is not enabled, so nothing persists. Run {remedy}."
    yield Finding("error", message, str(project.file), line, "plugin-off", str(project.file), remedy)


def _is_our_section(section: str) -> bool:
    return section.lower() == SECTION.lower()


def _resembles_our_section(section: str) -> bool:
    if "streamingpersist" in section.lower():
        return True
    # Comparing spellings is slow, and a file can have thousands of sections.
    is_candidate = abs(len(section) - len(SECTION)) < 20 and "stream" in section.lower()
    return is_candidate and bool(nearest(section, [SECTION], 0.85))


def _misspelt_sections(ini: IniFile) -> Iterator[_Mistake]:
    with_our_keys = {setting.section for setting in ini.settings if setting.key.lower() in _TELLING_KEYS}
    for line, section in ini.sections:
        if not _is_our_section(section) and (section in with_our_keys or _resembles_our_section(section)):
            yield _Mistake(line, f"The engine does not read these settings from [{section}]. Write [{SECTION}].")


def _ignored_lines(ini: IniFile) -> Iterator[_Mistake]:
    for line, section in ini.strays:
        text = ini.lines[line - 1].strip()
        if not _is_our_section(section) and not re.search("(?i)levelstreamingpersistence|coreredirects", text):
            continue
        if text.startswith("["):
            message = f"The engine ignores the header {text[:120]}: it must be alone on its line, and not indented."
            yield _Mistake(line, message)
        else:
            yield _Mistake(line, f"{text[:80]!r} is neither [Section] nor Key=Value, and is ignored.")


def _unknown_and_overridden_keys(ini: IniFile) -> Iterator[_Mistake]:
    last_by_key: dict[str, Setting] = {}
    for setting in ini.select(SECTION):
        key = _KEYS.get(setting.key.lower())
        if key is None:
            guess = nearest(setting.key, _KEYS.values())
            yield _Mistake(setting.line, f"The engine has no setting {setting.key[:80]}. Did you mean {guess}?")
            continue
        previous = last_by_key.get(key)
        last_by_key[key] = setting
        if previous is None:
            continue
        if key in _FLAG_KEYS:
            message = f"{key} is a duplicate of line {previous.line}. The last one wins."
            yield _Mistake(setting.line, message, "warning")
        elif key in _LIST_KEYS and not setting.operator and previous.operator not in CLEARING:
            yield _Mistake(setting.line, f"{key}= replaces a {key} above it. Write +{key}= to add to them.")


def _duplicate_entries(ini: IniFile) -> Iterator[_Mistake]:
    for key in _LIST_KEYS:
        first_lines: dict[str, int] = {}
        for setting in ini.select(SECTION, key):
            listed = _what_it_lists(key, setting)
            if setting.operator in (*CLEARING, ""):
                first_lines.clear()
            if setting.operator == "-":
                first_lines.pop(listed, None)
            elif listed in first_lines:
                message = f"This {key} is a duplicate of line {first_lines[listed]}. Remove one."
                yield _Mistake(setting.line, message, "warning")
            else:
                first_lines[listed] = setting.line


def _what_it_lists(key: str, setting: Setting) -> str:
    """Return the class or the property in a line, spelt so that two lines can be compared."""
    if key != keys.PROPERTIES:
        return bare(setting.text).lower()
    try:
        return keys.parse_entry(setting).path.lower()
    except UsageError:
        return setting.raw


def _wrong_values(file: SettingsFile, current: CurrentProject | None) -> Iterator[_Mistake]:
    for key in _KEYS.values():
        for setting in file.lines(key):
            try:
                problems = list(_value_problems(key, setting, current))
            except UsageError as error:
                problems = [f"{key} is malformed: {error}."]
            for problem in problems:
                yield _Mistake(setting.line, problem)


def _value_problems(key: str, setting: Setting, current: CurrentProject | None) -> Iterator[str]:
    """Yield what is wrong with one line's value. Raises UsageError if it does not parse."""
    if key in _FLAG_KEYS:
        if not _is_boolean(setting.text):
            yield f"{setting.text[:80]!r} {_NOT_BOOLEAN}"
    elif key in _CLASS_LIST_KEYS:
        yield from _class_problems(bare(setting.text), current)
    elif key == keys.PROPERTIES:
        yield from _entry_problems(setting, current)
    else:
        parse_value(setting.raw)


def _is_boolean(text: str) -> bool:
    return text.lower() in (*TRUE, *FALSE)


def _class_problems(path: str, current: CurrentProject | None) -> list[str]:
    name = path.rpartition("/")[2]
    is_asset = path.startswith("/") and not path.lower().startswith("/script/")
    if is_asset and name and not name.lower().endswith("_c"):
        blueprint = path if "." in name else f"{path}.{name}"
        return [f"{path} names a Blueprint, not its class. Write {blueprint}_C."]
    if not _CLASS_PATH.fullmatch(path):
        return [f"{path[:120]!r} is not a class path. Write /Script/Module.Class or /Game/Dir/BP_X.BP_X_C."]
    if current and current.classes.exists(path) is False:
        return [f"The class {path} does not exist. Correct the path, or remove it."]
    return []


def _entry_problems(setting: Setting, current: CurrentProject | None) -> Iterator[str]:
    members = keys.entry_members(setting)
    for name in sorted(members.keys() - _MEMBERS.keys()):
        yield f"A +Properties line has no member {name[:80]}. Did you mean {nearest(name, _MEMBERS.values())}?"
    is_public = members.get("bispublic")
    if is_public and not _is_boolean(str(is_public)):
        yield f"bIsPublic {_NOT_BOOLEAN}"
    entry = keys.parse_entry(setting)
    yield from _property_path_problems(entry, current)
    for path in (*entry.object_filter, *entry.outer_filter):
        yield from _class_problems(path, current)


def _property_path_problems(entry: PersistentProperty, current: CurrentProject | None) -> list[str]:
    if not entry.name:
        return [f"The property path {entry.path[:120]!r} is malformed. Write it like /Script/Module.Class:Property."]
    member = re.split(r"[.:\[]", entry.name)[0]
    if member != entry.name:
        return [f"{entry.path} is nested, and only a direct member can persist. Write {entry.class_path}:{member}."]
    if problems := _class_problems(entry.class_path, current):
        return problems
    if current is None:
        return []
    exists = current.classes.has_property(entry.class_path, entry.name)
    if exists is False:
        return [f"{entry.class_path} has no property {entry.name}. Use its C++ or Blueprint variable name."]
    if exists is None and current.files.is_variable(entry.class_path, entry.name) is False:
        return [
            f"{entry.class_path} has no variable {entry.name}. Correct the name. If the property is in a C++ parent "
            "class, write that class in the path."
        ]
    return []


def _settings_without_effect(file: SettingsFile) -> Iterator[_Mistake]:
    settings = file.settings
    if settings.remembers_all_destruction and settings.allow_list:
        message = f"{keys.ALLOW_LIST} has no effect while {keys.ALL_DESTRUCTION} is on. Remove one of them."
        yield _Mistake(file.lines(keys.ALLOW_LIST)[0].line, message, "warning")
    if not settings.remembers_all_destruction and not any(file.lines(key) for key in _LIST_KEYS):
        line = next((line for line, section in file.ini.sections if _is_our_section(section)), 0)
        message = f"Nothing is configured to persist. Add +Properties or +{keys.RESPAWNED} under [{SECTION}]."
        yield _Mistake(line, message)


def _private_structs(file: SettingsFile, struct_in: StructFinder) -> Iterator[_Mistake]:
    for setting in file.lines(keys.PROPERTIES):
        try:
            entry = keys.parse_entry(setting)
        except UsageError:
            continue
        if not entry.public and (struct := struct_in(entry)):
            message = f"{entry.path} is private, so the engine saves its {struct} empty. Set bIsPublic=True."
            yield _Mistake(setting.line, message, "warning")
