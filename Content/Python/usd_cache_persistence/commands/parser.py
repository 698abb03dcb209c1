"""The command line, built from the command table."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from usd_cache_persistence.commands.table import Argument, Command
from usd_cache_persistence.errors import UsageError

GROUPS = {"cache": "see, warm, pin and prune a USD asset cache", "world": "save, read, compare and resume world state"}
EXIT_CODES = (
    "Exit codes: 0 done; 1 failed, or a check found problems; 2 wrong usage or configuration; "
    "3 the engine could not be run."
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def parse(
    words: Sequence[str], commands: Sequence[Command], options: Sequence[Argument]
) -> tuple[Command, dict[str, Any], dict[str, Any]]:
    """The command, its arguments, and the global options that were given, before or after the verb."""
    shared = _Parser(add_help=False)
    group = shared.add_argument_group("global options")
    names = [group.add_argument(*flags, **keywords, default=argparse.SUPPRESS).dest for flags, keywords in options]
    common: dict[str, Any] = {"parents": [shared], "allow_abbrev": False, "epilog": EXIT_CODES}
    about = "Look after Unreal's USD asset caches and streamed world state. Try `ucp demo`."
    parser = _Parser("ucp", description=about, **common)
    top = parser.add_subparsers(title="commands", metavar="COMMAND", required=True, prog="ucp")
    verbs = {
        name: top.add_parser(name, help=text, description=text, **common).add_subparsers(
            title="commands", metavar="VERB", required=True, prog=f"ucp {name}"
        )
        for name, text in GROUPS.items()
    }
    for command in commands:
        first, _, verb = command.words.partition(" ")
        leaf = verbs.get(first, top).add_parser(
            verb or first, help=command.summary, description=command.summary, **common
        )
        leaf.set_defaults(command=command)
        for flags, keywords in command.arguments:
            leaf.add_argument(*flags, **keywords)
    arguments = vars(parser.parse_args(words))
    chosen = arguments.pop("command")
    given = {name: arguments.pop(name) for name in names if name in arguments}
    return chosen, arguments, given
