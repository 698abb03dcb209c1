"""The renames that a project declares under [CoreRedirects]. The engine applies few of them to a payload."""

from __future__ import annotations

from pathlib import Path

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.engine_ini import engine_values, read_engine_ini
from usd_cache_persistence.formats.ini import TRUE, Setting, parse_value
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world.rules import Rule, RuleKind

_KINDS_BY_KEY = {
    "PackageRedirects": RuleKind.PACKAGE,
    "ClassRedirects": RuleKind.CLASS,
    "ObjectRedirects": RuleKind.CLASS,
    "StructRedirects": RuleKind.CLASS,
    "EnumRedirects": RuleKind.CLASS,
    "PropertyRedirects": RuleKind.PROPERTY,
}


def core_redirects(project: Project) -> list[Rule]:
    """Return the redirects of the project, and then those of its plugins."""
    rules = []
    for file in _config_files(project):
        ini = read_engine_ini(file)
        for key, kind in _KINDS_BY_KEY.items():
            for setting in engine_values(ini.select("CoreRedirects", key)):
                rule = _rule_of(kind, setting, source=f"{file.name}:{setting.line}")
                if rule:
                    rules.append(rule)
    return rules


def _config_files(project: Project) -> list[Path]:
    files = [project.config_file("DefaultEngine.ini")]
    for plugin, folder in project.plugins.items():
        names = {f"{layer}{stem}.ini".lower() for layer in ("", "Base", "Default") for stem in (plugin, "Engine")}
        files += sorted(file for file in Path(folder, "Config").glob("*") if file.name.lower() in names)
    return files


def _rule_of(kind: RuleKind, setting: Setting, source: str) -> Rule | None:
    """Return None for a line that is malformed, or that renames nothing in a payload."""
    try:
        value = parse_value(setting.raw)
    except UsageError:
        return None
    if not isinstance(value, dict):
        return None
    members = {name.lower(): str(member) for name, member in value.items()}
    old = members.get("oldname", "")
    new = members.get("newname", "")
    # With InstanceOnly, the old class still exists.
    if not old or not new or members.get("instanceonly", "").lower() in TRUE:
        return None
    if kind is RuleKind.PROPERTY:
        owner, _, name = old.replace(":", ".").rpartition(".")
        return Rule(kind, owner, name, short_name(new), source)
    matches_a_part = members.get("matchsubstring", members.get("matchwildcard", "")).lower() in TRUE
    if kind is RuleKind.PACKAGE and matches_a_part:
        # The engine's wildcard is three dots.
        return Rule(RuleKind.PACKAGE_PART, "", old.replace("...", ""), new.replace("...", ""), source)
    return Rule(kind, "", old, new, source)
