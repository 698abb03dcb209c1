"""What has another name today, or is to be dropped: by the project's redirects, and by the user's word."""

from __future__ import annotations

import contextlib
import functools
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Callable, NamedTuple

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.engine_ini import engine_values, read_engine_ini
from usd_cache_persistence.formats.ini import TRUE, parse_value
from usd_cache_persistence.formats.names import bare, package_of, short_name
from usd_cache_persistence.formats.payload import without_pie
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world.places import LEVEL, split

PACKAGE, CLASS, PROPERTY, ACTOR, SPAWNED, PART = "package", "class", "property", "actor", "spawned", "part"
_KEYS = {"PackageRedirects": PACKAGE, "ClassRedirects": CLASS, "ObjectRedirects": CLASS, "PropertyRedirects": PROPERTY}


class Rule(NamedTuple):
    kind: str
    # The class of a property, or the level of an actor. Empty for any.
    owner: str
    old: str
    # Empty for a drop.
    new: str
    # Who says so.
    by: str

    @property
    def subject(self) -> str:
        return f"{self.owner}:{self.old}" if self.owner else self.old


def parse_rule(text: str, drop: bool) -> Rule:
    old, _, new = (bare(part) for part in (text.strip().partition("=") if not drop else (text, "", "")))
    by, old = "--drop" if drop else "--rename", without_pie(old)
    if drop and old.lower().startswith(f"{SPAWNED}:"):
        return Rule(SPAWNED, "", old.partition(":")[2], "", by)
    top, colon, below = old.partition(":")
    if LEVEL.lower() + "." in old.lower() or (colon and "." not in top) or not (colon or top.startswith("/")):
        rule = Rule(ACTOR, package_of(top) * bool(colon), short_name(old), short_name(new), by)
        moves = new.startswith("/") and package_of(new.partition(":")[0]).lower() != rule.owner.lower()
    elif colon and below.lower() != LEVEL[1:].lower():
        rule, moves = Rule(PROPERTY, top, below, short_name(new), by), False
    else:
        kind = (
            CLASS if "." in top and not colon and top.rpartition("/")[2] != ".".join([short_name(top)] * 2) else PACKAGE
        )
        rule = Rule(kind, "", old, new, by) if kind == CLASS else Rule(kind, "", package_of(top), package_of(new), by)
        moves = not drop and not (new.startswith("/") and (kind == PACKAGE or "." in new))
    if moves or not rule.old or not (drop or rule.new):
        raise UsageError(
            f"{by} {text[:200]!r} cannot be read. Write {'one of' if drop else 'OLD=NEW, both as one of'}: "
            "/Game/Maps/Level, /Game/Maps/Level:Actor, /Game/Dir/BP_X.BP_X_C or /Game/Dir/BP_X.BP_X_C:Property."
        )
    return rule


def core_redirects(project: Project) -> list[Rule]:
    """The project's and its plugins'."""
    files = [project.config_file("DefaultEngine.ini")]
    for name, folder in project.plugins.items():
        wanted = {f"{layer}{stem}.ini".lower() for layer in ("", "Base", "Default") for stem in (name, "Engine")}
        files += sorted(file for file in Path(folder, "Config").glob("*") if file.name.lower() in wanted)
    rules = []
    for ini in map(read_engine_ini, files):
        for key, kind in _KEYS.items():
            for setting in engine_values(ini.select("CoreRedirects", key)):
                with contextlib.suppress(UsageError):
                    rules += _redirect(kind, parse_value(setting.raw), f"{ini.source.path.name}:{setting.line}")
    return rules


def _redirect(kind: str, value: object, by: str) -> list[Rule]:
    members = {name.lower(): str(text) for name, text in value.items()} if isinstance(value, dict) else {}
    old, new = members.get("oldname", ""), members.get("newname", "")
    if not old or not new or members.get("instanceonly", "").lower() in TRUE:
        return []
    if kind == PROPERTY:
        owner, _, name = old.replace(":", ".").rpartition(".")
        return [Rule(kind, owner, name, short_name(new), by)]
    if kind == PACKAGE and TRUE.count(members.get("matchsubstring", members.get("matchwildcard", "")).lower()):
        return [Rule(PART, "", old.replace("...", ""), new.replace("...", ""), by)]
    return [Rule(kind, "", old, new, by)]


class Renames:
    """Earlier rules come first. `used` counts the places that each has changed."""

    def __init__(
        self,
        rules: Iterable[Rule] = (),
        redirected: Callable[[str], str] = lambda package: "",
        descends: Callable[[str, str], bool | None] = lambda class_path, base: None,
    ) -> None:
        self._redirected, self._descends = redirected, descends
        self._rules: dict[tuple[str, str], list[Rule]] = {}
        for rule in rules:
            self._rules.setdefault((rule.kind, "" if rule.kind == PART else rule.old.lower()), []).append(rule)
        self.used: Counter[Rule] = Counter()
        self._follow = functools.cache(self._followed)

    def _find(self, kind: str, old: str) -> list[Rule]:
        return self._rules.get((kind, old.lower()), [])

    def _step(self, package: str, asset: str) -> tuple[Rule, str] | None:
        for rule in self._find(CLASS, f"{package}.{asset}") + self._find(CLASS, asset) * bool(asset):
            return rule, rule.new if rule.new.startswith("/") or not rule.new else f"{package}.{rule.new}"
        rules = self._find(PACKAGE, package) + [r for r in self._find(PART, "") if r.old.lower() in package.lower()]
        if not rules and (target := self._redirected(package)):
            rules = [Rule(PACKAGE, "", package, target, "a redirector")]
        for rule in rules:
            start = package.lower().index(rule.old.lower())
            new = rule.new and package[:start] + rule.new + package[start + len(rule.old) :]
            for end in ("", "_C"):
                asset = short_name(new) + end if asset.lower() == f"{short_name(package)}{end}".lower() else asset
            return rule, new and f"{new}.{asset}".rstrip(".")
        return None

    def _followed(self, top: str) -> tuple[str, list[Rule]]:
        taken: list[Rule] = []
        while top and (step := self._step(*split(top)[:2])) and step[0] not in taken:
            taken.append(step[0])
            top = step[1]
        return top, taken

    def top(self, path: str) -> str:
        """Of a package, a class or an asset. Empty if it is dropped."""
        new, taken = self._follow(path)
        if taken:
            self.used.update(taken)
        return new

    def _named(self, kind: str, name: str, owns: Callable[[str], object]) -> str:
        if (kind, name.lower()) not in self._rules:
            return name
        taken: list[Rule] = []
        while name and (
            rules := [r for r in self._find(kind, name) if r not in taken and (not r.owner or owns(r.owner))]
        ):
            taken.append(rules[0])
            name = rules[0].new
        self.used.update(taken)
        return name

    def actor(self, levels: Iterable[str], name: str) -> str:
        """`levels` are the names that its level goes by."""
        return self._named(ACTOR, name, lambda owner: owner.lower() in map(str.lower, levels))

    def property(self, class_path: str, name: str) -> str:
        """By the class's name in the payload. A rule may name it by that, by today's, or by a parent."""
        paths = (class_path, self._follow(class_path)[0])

        def owns(owner: str) -> bool:
            names = {owner.lower(), self._follow(owner)[0].lower()}
            same = any(names & {path.lower(), short_name(path).lower()} for path in paths)
            return same or ("/" in owner and bool(self._descends(paths[1], self._follow(owner)[0])))

        return self._named(PROPERTY, name, owns)

    def respawns(self, class_path: str) -> bool:
        return all(self._named(SPAWNED, each, bool) for each in {class_path, self._follow(class_path)[0]})
