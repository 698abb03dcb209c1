"""The World State menu. Each function asks for what it needs, calls the command, and returns the result to show.

One that returns None was cancelled, or shows its result later.
"""

from __future__ import annotations

import os
import re

from usd_cache_persistence.api import World
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.editor import dialogs, hooks
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.engine.game import running
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.world.store import NameTakenError


def _require_game() -> None:
    """Refuse at once if no game is running, and not after the user has filled in a dialog."""
    running.Game()


def _snapshot_names() -> list[str]:
    """Return the names of the open map's snapshots, or of all if it has none, the newest last."""
    headers = [snapshot.header for snapshot in World().list()]
    if not headers:
        raise UsageError("There is no snapshot yet. Save one during play, or import one.")
    open_map = running.open_map().lower()
    of_open_map = [header for header in headers if header.map.lower() == open_map]
    return [header.name for header in of_open_map or headers]


def _file(typed: str) -> str:
    """Return a typed path, counted from the project's folder and not from the engine's working directory."""
    # Explorer copies a path with quotes around it.
    path = typed.strip('"')
    if not path:
        raise UsageError("Give the path of a file.")
    return str(runtime.project().root / path)


def _comma_separated(typed: str) -> list[str]:
    return [item for item in typed.split(",") if item.strip()]


def save() -> Result | None:
    _require_game()
    name = dialogs.ask("Name the snapshot, or leave this empty to name it after the map and the time", "")
    if name is None:
        return None
    try:
        result = World().save(name or None)
    except NameTakenError:
        if not dialogs.confirm(dialogs.WORLD, f'A snapshot "{name}" already exists.', "Overwrite it?"):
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
    _require_game()
    level = dialogs.ask("Level to move to", "")
    if level is None:
        return None
    return World().move(level=level)


def snapshots() -> Result:
    return World().list()


def lint() -> Result:
    return World().lint()


def check_saves() -> Result:
    return World().check()


def diff() -> Result | None:
    names = _snapshot_names()
    second_newest = names[-2] if len(names) > 1 else ""
    answers = dialogs.form("Compare two snapshots", earlier=second_newest, later=names[-1], filter="")
    if not answers:
        return None
    earlier, later, pattern = answers
    return World().diff(earlier, later, filter=pattern or None)


def migrate() -> Result | None:
    title = "Migrate a snapshot. Write each rename as OLD=NEW, and separate several with commas"
    answers = dialogs.form(title, snapshot=_snapshot_names()[-1], copy_name="", renames="", drops="", rules_file="")
    if not answers:
        return None
    snapshot, copy_name, renames, drops, rules_file = answers
    arguments = (snapshot, copy_name or None, _comma_separated(renames), _comma_separated(drops))
    rules = _file(rules_file) if rules_file else None
    plan = World().migrate(*arguments, rules=rules)
    if not dialogs.confirm(dialogs.WORLD, plan, "Write this copy?"):
        return None
    return World().migrate(*arguments, apply=True, rules=rules)


def forget() -> Result | None:
    # With no snapshot at all, this says so before a name is asked for.
    _snapshot_names()
    name = dialogs.ask("Name the snapshot to forget, or leave this empty to forget old autosaves", "")
    if name is None:
        return None
    plan = World().forget(name or None)
    if not plan.remove:
        return plan
    if not dialogs.confirm(dialogs.WORLD, plan, "Move these snapshots to the trash?"):
        return None
    return plan.apply()


def import_file() -> Result | None:
    answers = dialogs.form("Import a snapshot, a .sav, a .bin or a .json", file="", map="", snapshot="")
    if not answers:
        return None
    file, map, name = answers
    arguments = (_file(file), map or None, name or None)
    try:
        return World().import_file(*arguments)
    except NameTakenError:
        if not dialogs.confirm(dialogs.WORLD, "A snapshot of that name already exists.", "Overwrite it?"):
            return None
        return World().import_file(*arguments, overwrite=True)


def export() -> Result | None:
    newest = _snapshot_names()[-1]
    file_name = re.sub(r"[^\w-]", "_", newest) + ".ucpsnap"
    title = "Export as .ucpsnap, .json or .bin, or into a copy of a .sav"
    answers = dialogs.form(title, snapshot=newest, file=str(runtime.project().saved / file_name), into="")
    if not answers:
        return None
    name, typed_file, typed_into = answers
    file = _file(typed_file)
    into = _file(typed_into) if typed_into else None
    exists = os.path.exists(file)
    if exists and not dialogs.confirm(dialogs.WORLD, f"{file} already exists.", "Overwrite it?"):
        return None
    return World().export(name, file, overwrite=exists, into=into)
