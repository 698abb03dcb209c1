"""The command line, built from the verbs."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from typing import Any, NoReturn, TypeVar

from usd_cache_persistence.commands.runner import Verb, flags_of
from usd_cache_persistence.errors import UsageError

T = TypeVar("T")
# The three overviews are printed as they are written here, so their lines must fit a terminal of 80 columns.
ABOUT = """\
Look after the assets that Unreal generates from USD stages, and the state of
the game world that it saves as levels stream in and out.

Most people need only these:
  ucp demo               take a short tour, which needs no Unreal
  ucp install            put the plugin into your project
  ucp cache check        find what is wrong with the generated assets
  ucp cache fix --apply  fix all of it that needs no decision from you
  ucp report             see the problems and the disk space in a browser
"""
ABOUT_CACHE = """\
A USD asset cache keeps the meshes, materials and textures that Unreal generates
from USD stages. Each is an entry. To warm a stage is to generate its entries
ahead of time, and to prune is to remove those that are not needed. The policy
file, which `ucp init` writes, says what to keep warm and what may be pruned.

Most people need only these:
  ucp cache check        find what is wrong, without starting an editor
  ucp cache fix --apply  fix all of it that needs no decision from you
  ucp cache status       see what the cache holds, and what to do next
  ucp cache undo         take back what the last command removed or overwrote
"""
ABOUT_WORLD = """\
A snapshot is the saved state of a running game's world, as Unreal's Level
Streaming Persistence plugin records it.

Most people need only these:
  ucp world save NAME    take a snapshot of the game in the open editor
  ucp world resume NAME  play on from a snapshot
  ucp world list         list the snapshots
  ucp world diff A B     see what changed between two snapshots
  ucp world check        find out whether old snapshots will still load
"""
# Each group's line in `ucp --help`, and its own overview.
GROUPS = {
    "cache": ("Check, fix, warm and prune the USD asset caches.", ABOUT_CACHE),
    "world": ("Save, read, compare and resume the state of the game world.", ABOUT_WORLD),
}
EXIT_CODES = """\
Exit codes: 0 done; 1 failed, or a check found problems; 2 wrong usage or
configuration; 3 the engine could not be run.
"""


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
    overview: dict[str, Any] = {**common, "formatter_class": argparse.RawDescriptionHelpFormatter}
    parser = _Parser("ucp", usage="%(prog)s COMMAND [options]", description=ABOUT, **overview)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True, prog="ucp")
    # By the word that comes before a verb's own.
    groups = {"": commands}
    for name, (line, about) in GROUPS.items():
        group = commands.add_parser(name, help=line, usage="%(prog)s VERB [options]", description=about, **overview)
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
