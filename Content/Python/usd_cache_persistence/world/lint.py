"""Mistakes in the persistence settings. The engine skips most of them with one line in its log."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from typing import Callable

from usd_cache_persistence.base.findings import Finding, Severity
from usd_cache_persistence.base.wording import nearest
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.ini import FALSE, TRUE, Setting, parse_value
from usd_cache_persistence.formats.names import bare
from usd_cache_persistence.formats.uproject import PLUGIN, UProject
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.settings import SECTION, Classes, PropertyRule, Settings, SettingsFile

FLAGS = (keys.INCLUDE_PERSISTENT, keys.ALL_DESTRUCTION, "bCanRemoveActorsBeforeBeginPlay")
LISTS = (keys.RESPAWNED, keys.ALLOW_LIST, keys.PROPERTIES)
KEYS = {key.lower(): key for key in (*FLAGS, *LISTS, "PropertyOwningClassFilter")}
MEMBERS = {name.lower(): name for name in ("Path", "bIsPublic", "ObjectClassFilter", "OuterClassFilter")}
_CLASS = re.compile(r"(?:/[^/.:\s]+){2,}\.[^/.:\s]+")
_NOT_BOOLEAN = "is not a boolean, and reads as False. Write True or False."

Problem = tuple[Severity, int, str]
# The tagged struct that a property holds, if it is known to.
Loses = Callable[[PropertyRule], str]


def lint(
    project: Project, classes: Classes | None = None, running: Settings | None = None, loses: Loses = lambda rule: ""
) -> list[Finding]:
    """A running editor gives `classes`, which resolves classes and properties too, and the settings that it has."""
    settings = SettingsFile(project)
    problems = [
        *_sections(settings),
        *_keys(settings),
        *_values(settings, classes),
        *_as_a_whole(settings),
        *_lost(settings, loses),
    ]
    file = str(settings.ini.source.path)
    findings = [
        Finding(severity, text, file, line, code="setting", subject=f"{file}:{line}")
        for severity, line, text in sorted(problems, key=lambda p: p[1])
    ]
    if running and _folded(running) != _folded(settings.settings):
        text = "The editor has other settings than this file. Restart it, or look for them in another INI layer."
        findings.append(Finding("warning", text, file, code="restart-needed", subject=file))
    descriptor = UProject(project.file)
    enabled = descriptor.enables("LevelStreamingPersistence")
    if not enabled:
        where = re.search(r'(?i)"LevelStreamingPersistence"|"Plugins"', descriptor.source.text)
        line = descriptor.source.text.count("\n", 0, where.start()) + 1 if where else 1
        text = f"The plugin LevelStreamingPersistence is not enabled. `ucp install` enables it along with {PLUGIN}."
        findings.append(Finding("error", text, str(project.file), line, code="plugin-off", subject=str(project.file)))
    return findings


def _folded(settings: Settings) -> object:
    return [
        sorted(str(item).lower() for item in each) if type(each) is list else each for each in vars(settings).values()
    ]


def _lost(settings: SettingsFile, loses: Loses) -> Iterator[Problem]:
    for setting in settings.lines(keys.PROPERTIES):
        with contextlib.suppress(UsageError):
            if not (rule := keys.rule_of(setting)).public and (struct := loses(rule)):
                yield (
                    "warning",
                    setting.line,
                    f"{rule.path} is private, so the engine saves its {struct} empty. Set bIsPublic=True.",
                )


def _sections(settings: SettingsFile) -> Iterator[Problem]:
    ini = settings.ini
    holders = {s.section for s in ini.settings if s.key.lower() in KEYS and KEYS[s.key.lower()] in (*FLAGS, *LISTS[:2])}
    for line, section in ini.sections:
        near = (
            abs(len(section) - len(SECTION)) < 20 and "stream" in section.lower() and nearest(section, [SECTION], 0.85)
        )
        alike = "streamingpersist" in section.lower() or near or section in holders
        if alike and section.lower() != SECTION.lower():
            yield "error", line, f"The engine does not read these settings from [{section}]. Write [{SECTION}]."
    for line, section in ini.strays:
        text = ini.lines[line - 1].strip()
        ours = section.lower() == SECTION.lower() or re.search("(?i)levelstreamingpersistence|coreredirects", text)
        if ours and text.startswith("["):
            yield (
                "error",
                line,
                f"The engine ignores the header {text[:120]}: it must be alone on its line, and not indented.",
            )
        elif ours:
            yield "error", line, f"{text[:80]!r} is neither [Section] nor Key=Value, and is ignored."


def _keys(settings: SettingsFile) -> Iterator[Problem]:
    seen: dict[str, list[Setting]] = {}
    for setting in settings.ini.select(SECTION):
        key = KEYS.get(setting.key.lower())
        if key is None:
            guess = nearest(setting.key, KEYS.values())
            yield "error", setting.line, f"Unknown key {setting.key[:80]}. Did you mean {guess}?"
            continue
        earlier = seen.setdefault(key, [])
        if key in LISTS and not setting.operator and earlier and earlier[-1].operator not in ("!", "^"):
            yield "error", setting.line, f"{key}= replaces a {key} above it. Write +{key}= to add to them."
        elif key in FLAGS and earlier:
            yield "warning", setting.line, f"{key} is a duplicate of line {earlier[-1].line}. The last one wins."
        earlier.append(setting)
    for key in LISTS:
        first: dict[str, int] = {}
        for setting in seen.get(key, ()):
            identity = _identity(key, setting)
            if setting.operator in ("!", "^", ""):
                first.clear()
            if setting.operator == "-":
                first.pop(identity, None)
            elif first.setdefault(identity, setting.line) != setting.line:
                yield "warning", setting.line, f"This {key} is a duplicate of line {first[identity]}. Remove one."


def _identity(key: str, setting: Setting) -> str:
    try:
        return (keys.rule_of(setting).path if key == keys.PROPERTIES else bare(setting.text)).lower()
    except UsageError:
        return setting.raw


def _class_problem(path: str, classes: Classes | None) -> str:
    name = path.rpartition("/")[2]
    blueprint = not path.lower().startswith("/script/")
    if blueprint and path.startswith("/") and name and not path.lower().endswith("_c"):
        whole = path if "." in name else f"{path}.{name}"
        return f"{path} names a Blueprint, not its class. Write {whole}_C."
    if not _CLASS.fullmatch(path):
        return f"{path[:120]!r} is not a class path. Write /Script/Module.Class or /Game/Dir/BP_X.BP_X_C."
    gone = classes and not classes.exists(path)
    return f"The class {path} does not exist. Correct the path, or remove it." if gone else ""


def _property_problems(setting: Setting, classes: Classes | None) -> Iterator[str]:
    members, rule = keys.members(setting), keys.rule_of(setting)
    for name in sorted(members.keys() - MEMBERS.keys()):
        yield f"Unknown member {name[:80]}. Did you mean {nearest(name, MEMBERS.values())}?"
    if str(members.get("bispublic") or "false").lower() not in (*TRUE, *FALSE):
        yield f"bIsPublic {_NOT_BOOLEAN}"
    if not rule.name:
        yield f"The property path {rule.path[:120]!r} is malformed. Write it like /Script/Module.Class:Property."
    elif re.search(r"[.:\[]", rule.name):
        outer = re.split(r"[.:\[]", rule.name)[0]
        yield f"{rule.path} is nested, and only a direct member can persist. Write {rule.class_path}:{outer}."
    elif problem := _class_problem(rule.class_path, classes):
        yield problem
    elif classes and not classes.has_property(rule.class_path, rule.name):
        yield f"{rule.class_path} has no property {rule.name}. Use its C++ or Blueprint variable name."
    for name in ("objectclassfilter", "outerclassfilter"):
        value = members.get(name) or []
        for path in value if isinstance(value, list) else [value]:
            yield _class_problem(bare(str(path)), classes)


def _values(settings: SettingsFile, classes: Classes | None) -> Iterator[Problem]:
    for key in KEYS.values():
        for setting in settings.lines(key):
            try:
                if key in FLAGS:
                    texts = [] if setting.text.lower() in (*TRUE, *FALSE) else [f"{setting.text[:80]!r} {_NOT_BOOLEAN}"]
                elif key == keys.PROPERTIES:
                    texts = list(_property_problems(setting, classes))
                elif key in LISTS:
                    texts = [_class_problem(bare(setting.text), classes)]
                else:
                    parse_value(setting.raw)
                    texts = []
            except UsageError as error:
                texts = [f"{key} is malformed: {error}."]
            yield from (("error", setting.line, text) for text in texts if text)


def _as_a_whole(settings: SettingsFile) -> Iterator[Problem]:
    everything = settings.settings.remembers_all_destruction
    if everything and settings.settings.allow_list:
        text = f"{keys.ALLOW_LIST} has no effect while {keys.ALL_DESTRUCTION} is on. Remove one of them."
        yield "warning", settings.lines(keys.ALLOW_LIST)[0].line, text
    if not any(map(settings.lines, LISTS)) and not everything:
        line = next((line for line, section in settings.ini.sections if section.lower() == SECTION.lower()), 0)
        text = f"Nothing is configured to persist. Add +Properties or +{keys.RESPAWNED} under [{SECTION}]."
        yield "error", line, text
