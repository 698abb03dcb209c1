"""A rule says that something in a save has another name today, or is to be dropped."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import bare, package_of, short_name, without_pie
from usd_cache_persistence.world.level_names import LEVEL_SUFFIX

_SPAWNED_PREFIX = "spawned:"
_FORMS = "/Game/Maps/Level, /Game/Maps/Level:Actor, /Game/Dir/BP_X.BP_X_C or /Game/Dir/BP_X.BP_X_C:Property"


class RuleKind(str, enum.Enum):
    """What a rule is about. `world migrate` shows these values."""

    PACKAGE = "package"
    # Every package that has the rule's text somewhere in its name.
    PACKAGE_PART = "part"
    CLASS = "class"
    PROPERTY = "property"
    ACTOR = "actor"
    # The spawned actors of a class, which can only be dropped.
    SPAWNED = "spawned"


@dataclass(frozen=True)
class Rule:
    kind: RuleKind
    # The class of a property, or the level of an actor. Empty for any.
    owner: str
    old: str
    # Empty for a drop.
    new: str
    # Where the rule comes from: a flag, a line of a config file, or a redirector.
    source: str

    @property
    def subject(self) -> str:
        return f"{self.owner}:{self.old}" if self.owner else self.old


def parse_rename(text: str) -> Rule:
    """Return the rule for what follows `--rename`: OLD=NEW."""
    old, _, new = text.strip().partition("=")
    new = bare(new)
    rule = _rule_for(without_pie(bare(old)), new, "--rename")
    if not rule.old or not rule.new or not _can_become(rule, new):
        raise UsageError(f"--rename {text[:200]!r} cannot be read. Write OLD=NEW, both as one of: {_FORMS}.")
    return rule


def parse_drop(text: str) -> Rule:
    """Return the rule for what follows `--drop`."""
    old = without_pie(bare(text))
    if old.lower().startswith(_SPAWNED_PREFIX):
        return Rule(RuleKind.SPAWNED, "", old[len(_SPAWNED_PREFIX) :], "", "--drop")
    rule = _rule_for(old, "", "--drop")
    if not rule.old:
        raise UsageError(f"--drop {text[:200]!r} cannot be read. Write one of: {_FORMS}.")
    return rule


def _rule_for(old: str, new: str, source: str) -> Rule:
    """Tell from the form of the old path what kind of thing it names."""
    asset_path, colon, inside = old.partition(":")
    if not colon:
        if not old.startswith("/"):
            return Rule(RuleKind.ACTOR, "", short_name(old), short_name(new), source)
        if _names_a_class(old):
            return Rule(RuleKind.CLASS, "", old, new, source)
    elif "." not in asset_path or f"{LEVEL_SUFFIX}.".lower() in old.lower():
        # Either /Game/Level:Actor, or the whole path of an actor.
        return Rule(RuleKind.ACTOR, package_of(asset_path), short_name(old), short_name(new), source)
    elif f":{inside}".lower() != LEVEL_SUFFIX.lower():
        return Rule(RuleKind.PROPERTY, asset_path, inside, short_name(new), source)
    return Rule(RuleKind.PACKAGE, "", package_of(asset_path), package_of(new), source)


def _names_a_class(path: str) -> bool:
    """Whether a path names a class, and not a package or the asset that is named after its package."""
    name = short_name(path)
    return "." in path and not path.endswith(f"/{name}.{name}")


def _can_become(rule: Rule, new: str) -> bool:
    """Whether the new path is of the same kind as the old one."""
    is_path = new.startswith("/")
    if rule.kind is RuleKind.ACTOR:
        # An actor can be renamed, but not moved to another level.
        return not is_path or package_of(new.partition(":")[0]).lower() == rule.owner.lower()
    if rule.kind is RuleKind.CLASS:
        return is_path and "." in new
    if rule.kind is RuleKind.PACKAGE:
        return is_path
    return True
