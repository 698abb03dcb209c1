"""The World State menu: ask what is needed, call the command, return its result."""

from __future__ import annotations

import functools
import os
import re

from usd_cache_persistence.api import World
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.editor import dialogs, hooks
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.game import running
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.world.store import NameTakenError


def save() -> Result | None:
    running.Game()
    name = dialogs.ask("Snapshot name (empty for the map and the time)", "")
    if name is None:
        return None
    try:
        result = World().save(name or None)
    except NameTakenError:
        if not dialogs.confirm(dialogs.WORLD, f'A snapshot "{name}" exists.', "Overwrite it?"):
            return None
        result = World().save(name, overwrite=True)
    hooks.refresh_snapshot_menu()
    return result


def resume(name: str) -> None:
    pending = World().resume(name, on_waiting=lambda text: dialogs.show(dialogs.WORLD, text))
    dialogs.show_when_done(dialogs.WORLD, pending.job, always=False)


def eject() -> Result:
    return World().eject()


def move_to_persistent() -> Result:
    return World().move()


def move_to_level() -> Result | None:
    running.Game()
    level = dialogs.ask("Level to move to", "")
    return None if level is None else World().move(level=level)


def snapshots() -> Result:
    return World().list()


def lint() -> Result:
    return World().lint()


def _newest(number: int) -> list[str]:
    """The open map's, if it has any. They are padded, the newest last."""
    headers = [snapshot.header for snapshot in World().list()]
    if not headers:
        raise UsageError("There is no snapshot yet. Save one during play, or import one.")
    own = [header for header in headers if header.map.lower() == running.open_map().lower()] or headers
    return [*[""] * number, *(header.name for header in own)][-number:]


def _file(text: str) -> str:
    """From the project's folder, and not the engine's. Explorer copies a path with quotes."""
    if not text.strip('"'):
        raise UsageError("Give the path of a file.")
    return str(runtime.project().root / text.strip('"'))


def check_saves() -> Result:
    return World().check()


def diff() -> Result | None:
    earlier, later = _newest(2)
    given = dialogs.form("Compare two snapshots", earlier=earlier, later=later)
    return World().diff(*given) if given else None


def migrate() -> Result | None:
    title = "Migrate a snapshot. A rename is OLD=NEW; put a comma between two"
    if not (given := dialogs.form(title, snapshot=_newest(1)[0], copy_name="", renames="", drops="")):
        return None
    rename, drop = ([rule for rule in text.split(",") if rule.strip()] for text in given[2:])
    work = functools.partial(World().migrate, given[0], given[1] or None, rename, drop)
    return work(apply=True) if dialogs.confirm(dialogs.WORLD, work(), "Write this copy?") else None


def forget() -> Result | None:
    _newest(1)
    name = dialogs.ask("Snapshot to forget (empty for the autosaves that the policy no longer keeps)", "")
    if name is None:
        return None
    if not (plan := World().plan_forget(name or None)).remove:
        return plan
    return plan.apply() if dialogs.confirm(dialogs.WORLD, plan, "Forget these? They go to the trash.") else None


def import_file() -> Result | None:
    if not (given := dialogs.form("Import a snapshot, a .sav, a .bin or a .json", file="", map="", snapshot="")):
        return None
    work = functools.partial(World().import_file, _file(given[0]), given[1] or None, given[2] or None)
    try:
        return work()
    except NameTakenError as taken:
        return work(overwrite=True) if dialogs.confirm(dialogs.WORLD, taken, "Overwrite it?") else None


def export() -> Result | None:
    (name,) = _newest(1)
    suggestion = str(runtime.project().saved / (re.sub(r"[^\w-]", "_", name) + ".ucpsnap"))
    title = "Export as .ucpsnap, .json or .bin, or into a copy of a .sav"
    if not (given := dialogs.form(title, snapshot=name, file=suggestion, into="")):
        return None
    file, into = _file(given[1]), _file(given[2]) if given[2] else None
    if (exists := os.path.exists(file)) and not dialogs.confirm(dialogs.WORLD, f"{file} exists.", "Overwrite it?"):
        return None
    return World().export(given[0], file, overwrite=exists, into=into)
