"""The command line, built from the verbs."""

from __future__ import annotations

import argparse
import dataclasses
import sys
from collections.abc import Sequence
from typing import Any, NoReturn, TypeVar

from usd_cache_persistence.commands.runner import Verb
from usd_cache_persistence.errors import UsageError

T = TypeVar("T")
GROUPS = {"cache": "see, warm, pin and prune a USD asset cache", "world": "save, read, compare and resume world state"}
EXIT_CODES = (
    "Exit codes: 0 done; 1 failed, or a check found problems; 2 wrong usage or configuration; "
    "3 the engine could not be run."
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def build(verbs: Sequence[type[Verb[Any]]], options: type) -> argparse.ArgumentParser:
    """`options` is a dataclass of flags that may stand before or after the verb."""
    shared = _Parser(add_help=False)
    _add(shared.add_argument_group("global options"), options, default=argparse.SUPPRESS)
    common: dict[str, Any] = {"parents": [shared], "allow_abbrev": False, "epilog": EXIT_CODES}
    about = "Look after Unreal's USD asset caches and streamed world state. Try `ucp demo`."
    parser = _Parser("ucp", description=about, **common)
    top = parser.add_subparsers(title="commands", metavar="COMMAND", required=True, prog="ucp")
    groups = {}
    for name, text in GROUPS.items():
        group = top.add_parser(name, help=text, description=text, **common)
        groups[name] = group.add_subparsers(title="commands", metavar="VERB", required=True, prog=f"ucp {name}")
    for verb in verbs:
        first, _, second = verb.words.partition(" ")
        summary = sys.modules[verb.__module__].__doc__
        leaf = groups.get(first, top).add_parser(second or first, help=summary, description=summary, **common)
        leaf.set_defaults(verb=verb)
        _add(leaf, verb)
    return parser


def _add(parser: argparse._ActionsContainer, flags: Any, **always: Any) -> None:
    for each in dataclasses.fields(flags):
        if each.metadata:
            name, keywords = each.metadata["name"], {"default": each.default, **each.metadata["more"], **always}
            keywords["default"] = [] if keywords["default"] == () else keywords["default"]
            if name.startswith("-"):
                parser.add_argument(name, dest=each.name, **keywords)
            else:
                parser.add_argument(each.name, metavar=name, **keywords)


def parse(
    words: Sequence[str], verbs: Sequence[type[Verb[Any]]], options: type[T]
) -> tuple[type[Verb[Any]], dict[str, Any], T]:
    """The verb, its arguments as they travel to an editor, and the global options."""
    arguments = vars(build(verbs, options).parse_args(words))
    given = {name: arguments.pop(name) for name in vars(options()) if name in arguments}
    return arguments.pop("verb"), arguments, options(**given)
