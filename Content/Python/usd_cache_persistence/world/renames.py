"""What the packages, classes, actors and properties in a save are called today, by a list of rules."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Mapping
from typing import Callable

from usd_cache_persistence.formats.names import short_name, split_path
from usd_cache_persistence.world.rules import Rule, RuleKind

# Takes a map's old name, its new name and some of its cells. Returns the new name of each cell that it can tell.
CellRenamer = Callable[[str, str, Collection[str]], Mapping[str, str]]


class Renames:
    """Follows rules from an old name to today's, through any names in between. Empty means dropped.

    Where two rules apply, the earlier one wins. No rule is applied twice to a name, so a ring of rules ends.
    `redirected` returns the package that an asset redirector leads to, or nothing. `descends` tells whether a class
    derives from another.
    """

    def __init__(
        self,
        rules: Iterable[Rule] = (),
        redirected: Callable[[str], str] = lambda package: "",
        descends: Callable[[str, str], bool | None] = lambda class_path, base: None,
        cells: CellRenamer = lambda old_map, new_map, cells: {},
    ) -> None:
        self.cells = cells
        self._redirected = redirected
        self._descends = descends
        self._rules: dict[tuple[RuleKind, str], list[Rule]] = {}
        self._part_rules: list[Rule] = []
        for rule in rules:
            if rule.kind is RuleKind.PACKAGE_PART:
                self._part_rules.append(rule)
            else:
                self._rules.setdefault((rule.kind, rule.old.lower()), []).append(rule)
        self._used: dict[Rule, None] = {}
        # A payload names the same few classes thousands of times.
        self._follow_asset = functools.cache(self._follow_asset_uncached)

    @property
    def used(self) -> list[Rule]:
        """The rules that have changed something so far, in the order of their first use."""
        return list(self._used)

    def asset(self, path: str) -> str:
        """Return today's path of a package, a class or an asset."""
        new_path, applied = self._follow_asset(path)
        for rule in applied:
            self._used[rule] = None
        return new_path

    def actor(self, levels: Collection[str], name: str) -> str:
        """Return today's name of a placed actor. `levels` are the packages by which a rule may name its level."""
        if not self._rules_for(RuleKind.ACTOR, name):
            return name
        lower_levels = {level.lower() for level in levels}
        return self._follow_name(RuleKind.ACTOR, name, lambda level: level.lower() in lower_levels)

    def property_name(self, class_path: str, name: str) -> str:
        """Return today's name of a property. `class_path` is as the payload has it."""
        if not self._rules_for(RuleKind.PROPERTY, name):
            return name
        return self._follow_name(RuleKind.PROPERTY, name, lambda owner: self._is_or_derives_from(class_path, owner))

    def component(self, levels: Collection[str], actor: str, name: str) -> str:
        """Return today's name of a placed actor's component. A rule names it as ACTOR.COMPONENT."""
        both = f"{actor}.{name}"
        new_name = self.actor(levels, both)
        return name if new_name == both else new_name

    def drops_spawned(self, class_path: str) -> bool:
        """Whether the spawned actors of a class are dropped, by its name in the payload or by today's."""
        new_path, _ = self._follow_asset(class_path)
        rules = self._rules_for(RuleKind.SPAWNED, class_path) + self._rules_for(RuleKind.SPAWNED, new_path)
        for rule in rules:
            self._used[rule] = None
        return bool(rules)

    def _rules_for(self, kind: RuleKind, old: str) -> list[Rule]:
        return self._rules.get((kind, old.lower()), [])

    def _follow_name(self, kind: RuleKind, name: str, is_owner: Callable[[str], bool]) -> str:
        applied: list[Rule] = []
        while name:
            untried = [rule for rule in self._rules_for(kind, name) if rule not in applied]
            rule = next((rule for rule in untried if not rule.owner or is_owner(rule.owner)), None)
            if rule is None:
                break
            applied.append(rule)
            self._used[rule] = None
            name = rule.new
        return name

    def _is_or_derives_from(self, class_path: str, owner: str) -> bool:
        """A rule may name a class by its old path or today's, or by its bare name, or it may name a parent."""
        new_class, _ = self._follow_asset(class_path)
        new_owner, _ = self._follow_asset(owner)
        class_names = {name.lower() for path in (class_path, new_class) for name in (path, short_name(path))}
        if owner.lower() in class_names or new_owner.lower() in class_names:
            return True
        return "/" in owner and bool(self._descends(new_class, new_owner))

    def _follow_asset_uncached(self, path: str) -> tuple[str, list[Rule]]:
        """Return today's path, and the rules that lead to it."""
        applied: list[Rule] = []
        while path:
            package, asset, _ = split_path(path)
            rule = self._asset_rule(package, asset)
            if rule is None or rule in applied:
                break
            applied.append(rule)
            path = _apply(rule, package, asset)
        return path, applied

    def _asset_rule(self, package: str, asset: str) -> Rule | None:
        """Return the most specific rule for an asset. A redirector in the project's files comes last."""
        rules = list(self._rules_for(RuleKind.CLASS, f"{package}.{asset}"))
        if asset:
            rules += self._rules_for(RuleKind.CLASS, asset)
        rules += self._rules_for(RuleKind.PACKAGE, package)
        rules += [rule for rule in self._part_rules if rule.old.lower() in package.lower()]
        if rules:
            return rules[0]
        target = self._redirected(package)
        return Rule(RuleKind.PACKAGE, "", package, target, "a redirector") if target else None


def _apply(rule: Rule, package: str, asset: str) -> str:
    """Return the path that one rule gives an asset."""
    if not rule.new:
        return ""
    if rule.kind is RuleKind.CLASS:
        return rule.new if rule.new.startswith("/") else f"{package}.{rule.new}"
    start = package.lower().index(rule.old.lower())
    new_package = package[:start] + rule.new + package[start + len(rule.old) :]
    # The asset that is named after its package is renamed with it, and so is a Blueprint's class.
    old_name = short_name(package).lower()
    if asset.lower() == old_name:
        asset = short_name(new_package)
    elif asset.lower() == f"{old_name}_c":
        asset = f"{short_name(new_package)}_C"
    return f"{new_package}.{asset}" if asset else new_package
