"""A rule says that something in a save has another name today, or is to be dropped."""

from __future__ import annotations

import enum
import re
from dataclasses import dataclass
from pathlib import Path

from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import bare, package_of, short_name, without_pie
from usd_cache_persistence.formats.text import read_text
from usd_cache_persistence.world.cells.hashes import cell_hash
from usd_cache_persistence.world.level_names import LEVEL_SUFFIX

_SPAWNED_PREFIX = "spawned:"
_FORMS = "/Game/Maps/Level, /Game/Maps/Level:Actor, /Game/Dir/BP_X.BP_X_C or /Game/Dir/BP_X.BP_X_C:Property"
# A cell may be given by its readable name, or as we show it: with that name in parentheses after its own.
_READABLE_CELL = re.compile(r"(?P<map>/.*/(?P<name>[^/]+))/(?P<cell>(?P=name)_[^/:]+_L\d+_X-?\d+_Y[^/:]+)")
_NAME_IN_PARENTHESES = re.compile(r"\s+\([^()]*\)")
_COMMENT = re.compile(r"(^|\s)(#|;|//).*")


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

    @property
    def text(self) -> str:
        """As it is typed after --rename or --drop."""
        if self.kind is RuleKind.SPAWNED:
            return _SPAWNED_PREFIX + self.old
        return f"{self.subject}={self.new}" if self.new else self.subject


def parse_rename(text: str, source: str = "--rename") -> Rule:
    """Return the rule for OLD=NEW."""
    old, _, new = text.partition("=")
    new = _cleaned(new)
    rule = _rule_for(_cleaned(old), new, source)
    if not rule.old or not rule.new or not _can_become(rule, new) or _has_stray_words(rule):
        raise UsageError(f"{source}: {text[:200]!r} cannot be read. Write OLD=NEW, both as one of: {_FORMS}.")
    return rule


def parse_drop(text: str, source: str = "--drop") -> Rule:
    """Return the rule that drops what a path names."""
    old = _cleaned(text)
    if old.lower().startswith(_SPAWNED_PREFIX):
        return Rule(RuleKind.SPAWNED, "", _cleaned(old[len(_SPAWNED_PREFIX) :]), "", source)
    rule = _rule_for(old, "", source)
    if not rule.old or "=" in old or _has_stray_words(rule):
        raise UsageError(f"{source}: {text[:200]!r} cannot be read. Write one of: {_FORMS}.")
    return rule


def read_rules(file: Path) -> list[Rule]:
    """Return the rules in a file that has one on each line, as `rename OLD=NEW` or `drop OLD`."""
    if not file.is_file():
        raise UsageError(f"{file} is not a file. Check --rules.")
    parsers = {"rename": parse_rename, "drop": parse_drop}
    rules = []
    for number, line in enumerate(read_text(file).text.splitlines(), start=1):
        # Files that were joined together have a byte order mark in the middle.
        words = _COMMENT.sub("", line.replace("\ufeff", "")).split(maxsplit=1)
        if not words:
            continue
        source = f"{file.name}:{number}"
        parse = parsers.get(words[0].lower())
        if parse is None or len(words) < 2:
            raise UsageError(f"{source}: {line.strip()[:200]!r} is not a rule. Write `rename OLD=NEW` or `drop OLD`.")
        rules.append(parse(words[1], source))
    return rules


def _cleaned(path: str) -> str:
    """Return a path as rules have it, however it was typed or pasted."""
    path = without_pie(bare(path.strip().strip('"')))
    path = _NAME_IN_PARENTHESES.sub("", path)
    return _READABLE_CELL.sub(lambda match: f"{match['map']}/{cell_hash(match['cell'])}", path)


def _rule_for(old: str, new: str, source: str) -> Rule:
    """Tell from the form of the old path what kind of thing it names."""
    asset_path, colon, inside = old.partition(":")
    if not colon:
        if not old.startswith("/"):
            return Rule(RuleKind.ACTOR, "", short_name(old), short_name(new), source)
        if _names_a_class(old):
            return Rule(RuleKind.CLASS, "", old, new, source)
    elif "." not in asset_path or f"{LEVEL_SUFFIX}.".lower() in old.lower():
        # Either /Game/Level:Actor, or the whole path of an actor. A component's name may follow.
        name = re.sub(r"(?i)^PersistentLevel\.", "", inside)
        return Rule(RuleKind.ACTOR, package_of(asset_path), name, short_name(new), source)
    elif f":{inside}".lower() != LEVEL_SUFFIX.lower():
        return Rule(RuleKind.PROPERTY, asset_path, inside, short_name(new), source)
    return Rule(RuleKind.PACKAGE, "", package_of(asset_path), package_of(new), source)


def _has_stray_words(rule: Rule) -> bool:
    """Only a Blueprint's variable can have a space in its name. In a file, any other rule would just never match."""
    paths = [rule.owner] if rule.kind is RuleKind.PROPERTY else [rule.owner, rule.old, rule.new]
    return any(re.search(r"\s", path) for path in paths)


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
