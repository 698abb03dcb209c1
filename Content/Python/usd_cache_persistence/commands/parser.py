"""The command line, built from the verbs."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from typing import Any, NoReturn, TypeVar

from usd_cache_persistence.commands.runner import Verb, flags_of
from usd_cache_persistence.errors import UsageError

T = TypeVar("T")
ABOUT = "Look after Unreal's USD asset caches and streamed world state. Try `ucp demo`."
GROUPS = {"cache": "see, warm, pin and prune a USD asset cache", "world": "save, read, compare and resume world state"}
EXIT_CODES = (
    "Exit codes: 0 done; 1 failed, or a check found problems; 2 wrong usage or configuration; "
    "3 the engine could not be run."
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Raise where argparse would exit, so that the mistake can be reported as JSON or in an editor's log."""
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def build(verbs: Sequence[type[Verb[Any]]], options: type) -> argparse.ArgumentParser:
    """Return the parser of these verbs. `options` is a dataclass of flags that may stand before or after the verb."""
    shared = _Parser(add_help=False)
    # With a default, a verb's parser would overwrite an option that was given before the verb.
    _add_flags(shared.add_argument_group("global options"), options, without_defaults=True)
    common: dict[str, Any] = {"parents": [shared], "allow_abbrev": False, "epilog": EXIT_CODES}
    parser = _Parser("ucp", description=ABOUT, **common)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True, prog="ucp")
    # By the word that comes before a verb's own.
    groups = {"": commands}
    for name, text in GROUPS.items():
        group = commands.add_parser(name, help=text, description=text, **common)
        groups[name] = group.add_subparsers(title="commands", metavar="VERB", required=True, prog=f"ucp {name}")
    for verb in verbs:
        group_name, _, name = verb.words.rpartition(" ")
        summary = sys.modules[verb.__module__].__doc__
        verb_parser = groups[group_name].add_parser(name, help=summary, description=summary, **common)
        verb_parser.set_defaults(verb=verb)
        _add_flags(verb_parser, verb)
    return parser


def _add_flags(parser: argparse._ActionsContainer, dataclass_type: Any, without_defaults: bool = False) -> None:
    for field, flag in flags_of(dataclass_type):
        default = field.default
        if without_defaults or flag.is_new:
            default = argparse.SUPPRESS
        elif default == ():
            # argparse appends to a copy of the default, which must be a list.
            default = []
        if flag.name.startswith("-"):
            parser.add_argument(flag.name, dest=field.name, default=default, **flag.more)
        else:
            parser.add_argument(field.name, metavar=flag.name, default=default, **flag.more)


def parse(
    words: Sequence[str], verbs: Sequence[type[Verb[Any]]], options: type[T]
) -> tuple[type[Verb[Any]], dict[str, Any], T]:
    """Return the verb of a command line, its arguments as they travel to an editor, and the global options."""
    arguments = vars(build(verbs, options).parse_args(words))
    verb = arguments.pop("verb")
    given = {field.name: arguments.pop(field.name) for field, _ in flags_of(options) if field.name in arguments}
    return verb, arguments, options(**given)
