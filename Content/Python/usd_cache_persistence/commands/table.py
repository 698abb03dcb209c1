"""The command table, which the terminal and the commandlet share.

Whatever imports `unreal` is imported when a command runs, since the terminal has no engine.
"""

from __future__ import annotations

import enum
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Callable

from usd_cache_persistence.commands import pins
from usd_cache_persistence.commands.snapshots import Snapshots
from usd_cache_persistence.commands.views.base import Result
from usd_cache_persistence.config.policy import parse_also
from usd_cache_persistence.config.units import parse_duration, parse_size
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.progress import Watcher, unwatched
from usd_cache_persistence.project import Project
from usd_cache_persistence.working_copy import WorkingCopy

if TYPE_CHECKING:
    from usd_cache_persistence.commands.cache import Cache
    from usd_cache_persistence.commands.world import World


class Needs(enum.Enum):
    NOTHING = "nothing"
    ENGINE = "engine"
    # The full editor, with ticks and play.
    PLAY = "play"


@dataclass(frozen=True)
class Context:
    project: Project
    in_engine: bool
    watch: Watcher = unwatched
    headless: str = ""

    def cache(self, path: str | None) -> Cache:
        from usd_cache_persistence.commands.cache import Cache

        return Cache(path, self.watch)

    def world(self) -> World:
        from usd_cache_persistence.commands.world import World

        return World()

    def snapshots(self) -> Snapshots:
        return self.world() if self.in_engine else Snapshots(self.project, self.headless)

    def working_copy(self) -> WorkingCopy:
        if not self.in_engine:
            return WorkingCopy()
        from usd_cache_persistence.engine import source_control

        return source_control.working_copy()


# The flags and the keywords of one `add_argument`.
Argument = tuple[tuple[str, ...], dict[str, Any]]


@dataclass(frozen=True)
class Command:
    words: str
    summary: str
    needs: Needs
    run: Callable[..., Result]
    arguments: tuple[Argument, ...] = ()


def argument(flag: str, help: str, **keywords: Any) -> Argument:
    return (flag,), {"help": help, **keywords}


def switch(flag: str, help: str) -> Argument:
    return argument(flag, help, action="store_true")


def _checked(parse: Callable[[str], object]) -> Callable[[str], str]:
    """Find a wrong value before an editor has spent minutes starting."""

    def check(text: str) -> str:
        parse(text)
        return text

    return check


def _max_size(text: str) -> str:
    return _checked(parse_size)(f"{text}B" if text.isdecimal() else text)


def _budget(text: str) -> str:
    return text if text.lower() == "unlimited" else _checked(parse_size)(text)


def _prune(context: Context, cache: str | None, apply: bool, **limits: Any) -> Result:
    plan = context.cache(cache).plan_prune(**limits)
    return plan.apply() if apply else plan


def _forget(context: Context, name: str | None, apply: bool) -> Result:
    plan = context.snapshots().plan_forget(name)
    return plan.apply() if apply else plan


def _in_the_editor(context: Context, **arguments: Any) -> Result:
    raise UsageError(
        "This works on the game in an open editor: use Tools > World State, or open_world() in its Python console. "
        "Unattended, use `world play`."
    )


def _report(context: Context, cache: str | None, output: str | None) -> Result:
    from usd_cache_persistence.commands.report import write_report
    from usd_cache_persistence.engine import runtime

    return write_report(context.cache(cache) if runtime.has_usd() else None, context.world(), output)


def _doctor(context: Context) -> Result:
    from usd_cache_persistence.commands.doctor import examine

    return examine()


def _selftest(context: Context, output: str | None, earlier: list[dict[str, str]] | None = None) -> Result:
    from usd_cache_persistence.selftest import runner

    return runner.start(output, earlier or [])


CACHE = argument("--cache", "the cache asset (default: the project's)", metavar="/Game/Path")
TARGET = argument("target", "a stage, an asset path, or a pattern of either", metavar="STAGE-OR-ASSET")
APPLY = switch("--apply", "carry the plan out")
NAME = argument("name", "the snapshot", metavar="NAME")
OUTPUT = argument(
    "--output", "where to write it (default: under the project's Saved)", metavar="FILE", type=os.path.abspath
)
ANY = argument("ignored", "see the Python console", nargs="*", metavar="...")

COMMANDS = (
    Command(
        "cache status", "totals, and the next step", Needs.ENGINE, lambda c, cache: c.cache(cache).status(), (CACHE,)
    ),
    Command(
        "cache list",
        "the entries",
        Needs.ENGINE,
        lambda c, cache, **filters: c.cache(cache).list(**filters),
        (
            argument("match", "only paths that hold this text or pattern", nargs="?", metavar="TEXT"),
            argument("--stage", "only what this stage, or pattern, produced"),
            argument("--class", "only this class, such as StaticMesh", dest="class_name", metavar="CLASS"),
            argument("--kind", "only current, superseded, adopted, edited, orphaned, unknown or dangling entries"),
            switch("--pinned", "only pinned entries"),
            CACHE,
        ),
    ),
    Command(
        "cache why",
        "which stages and prims made an asset, and what keeps it",
        Needs.ENGINE,
        lambda c, cache, asset: c.cache(cache).why(asset),
        (argument("asset", "a path, a name or a hash", metavar="ASSET"), CACHE),
    ),
    Command(
        "cache warm",
        "warm what changed; with no argument, what the policy names",
        Needs.ENGINE,
        lambda c, cache, stages, maps, force: c.cache(cache).warm(stages, maps=maps, force=force),
        (
            argument("stages", "a path or pattern, relative to the project or absolute", nargs="*", metavar="STAGE"),
            argument("--map", "warm this map's stage actors", action="append", default=[], dest="maps", metavar="MAP"),
            switch("--force", "open unchanged stages too"),
            CACHE,
        ),
    ),
    Command(
        "cache pin",
        "never prune a stage or an asset",
        Needs.NOTHING,
        lambda c, cache, target: pins.pin(c.project, c.working_copy(), cache, target),
        (TARGET, CACHE),
    ),
    Command(
        "cache unpin",
        "take a pin out of the policy file",
        Needs.NOTHING,
        lambda c, cache, target: pins.unpin(c.project, c.working_copy(), cache, target),
        (TARGET, CACHE),
    ),
    Command(
        "cache prune",
        "show what can go; remove it only with --apply",
        Needs.ENGINE,
        _prune,
        (
            argument("--max-size", "such as 20GB (default: the policy's)", type=_max_size, metavar="SIZE"),
            argument("--max-age", "such as 30d (default: the policy's)", type=_checked(parse_duration), metavar="AGE"),
            argument(
                "--also",
                "let these go too: edited, adopted, unknown, orphaned",
                type=_checked(parse_also),
                action="append",
                default=[],
                metavar="KIND,...",
            ),
            APPLY,
            CACHE,
        ),
    ),
    Command(
        "cache undo",
        "put back what the last prune removed",
        Needs.ENGINE,
        lambda c, cache: c.cache(cache).undo(),
        (CACHE,),
    ),
    Command(
        "cache budget",
        "what each size would keep warm; set a budgeted cache's limits",
        Needs.ENGINE,
        lambda c, cache, **sizes: c.cache(cache).budget(**sizes),
        (
            argument("--persistent", "what is saved: a size, or unlimited", type=_budget, metavar="SIZE"),
            argument("--unreferenced", "what else stays in memory: a size, or unlimited", type=_budget, metavar="SIZE"),
            CACHE,
        ),
    ),
    Command(
        "cache check",
        "for CI: stale stages, missing files, dangling entries, evicted pins, over budget",
        Needs.ENGINE,
        lambda c, cache: c.cache(cache).check(),
        (CACHE,),
    ),
    Command(
        "world play",
        "play a map unattended, optionally from a snapshot, and save",
        Needs.PLAY,
        lambda c, **arguments: c.world().play(**arguments),
        (
            argument("--map", "such as /Game/Maps/Harbour", required=True),
            argument("--from", "resume this snapshot first", dest="start_from", metavar="NAME"),
            argument("--seconds", "of game time (default: 5)", type=float, default=5.0, metavar="N"),
            argument("--save", "save the end state under this name", metavar="NAME"),
            switch("--overwrite", "replace a snapshot of that name"),
            switch("--force", "resume an imported payload that cannot be checked"),
        ),
    ),
    Command(
        "world list",
        "the stored snapshots",
        Needs.NOTHING,
        lambda c, map: c.snapshots().list(map),
        (argument("--map", "only this map's"),),
    ),
    Command("world show", "what a snapshot holds", Needs.NOTHING, lambda c, name: c.snapshots().show(name), (NAME,)),
    Command(
        "world diff",
        "what changed between two snapshots",
        Needs.NOTHING,
        lambda c, first, second: c.snapshots().diff(first, second),
        (argument("first", "the earlier snapshot", metavar="A"), argument("second", "the later one", metavar="B")),
    ),
    Command(
        "world verify", "check every snapshot against its checksums", Needs.NOTHING, lambda c: c.snapshots().verify()
    ),
    Command(
        "world forget",
        "show which snapshots would go; move them to the trash only with --apply",
        Needs.NOTHING,
        _forget,
        (argument("name", "default: the autosaves that the policy no longer keeps", nargs="?", metavar="NAME"), APPLY),
    ),
    Command(
        "world import",
        "make a snapshot of the engine's .bin, a raw payload or a .sav",
        Needs.NOTHING,
        lambda c, **arguments: c.snapshots().import_file(**arguments),
        (
            argument("file", "the file to read", type=os.path.abspath, metavar="FILE"),
            argument("--map", "the map that it is from", required=True),
            argument("--name", "the new snapshot's name", required=True),
            switch("--overwrite", "replace a snapshot of that name"),
        ),
    ),
    Command(
        "world export",
        "write a snapshot's payload to a file",
        Needs.NOTHING,
        lambda c, **arguments: c.snapshots().export(**arguments),
        (
            NAME,
            argument("file", "the file to write", type=os.path.abspath, metavar="FILE"),
            argument(
                "--format", "engine is what LoadFromFile reads, and the default for .bin", choices=("raw", "engine")
            ),
            switch("--overwrite", "replace the file"),
        ),
    ),
    Command("world lint", "find mistakes in the persistence settings", Needs.NOTHING, lambda c: c.snapshots().lint()),
    *(
        Command(f"world {verb}", "in the editor's menu and console only", Needs.NOTHING, _in_the_editor, (ANY,))
        for verb in ("save", "resume", "eject", "move")
    ),
    Command("report", "one HTML page of the cache and the snapshots", Needs.ENGINE, _report, (OUTPUT, CACHE)),
    Command("doctor", "is the set-up right?", Needs.ENGINE, _doctor),
    Command("selftest", "does this engine behave as the plugin assumes?", Needs.PLAY, _selftest, (OUTPUT,)),
)
BY_WORDS = {command.words: command for command in COMMANDS}
