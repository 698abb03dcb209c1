"""Take a short tour in a small example project. It runs on the headless engine, an imitation of Unreal."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import fake_unreal
from usd_cache_persistence.api import Cache, World
from usd_cache_persistence.cli import demo_project
from usd_cache_persistence.cli.demo_project import BARREL, DOCKS, MAP
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context, Needs, Verb, flag
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import short_name


class Step(NamedTuple):
    """One command of the tour, and the lines of its result that are shown."""

    heading: str
    lines: list[str]
    result: Result


def _step(heading: str, result: Result, skip_lines: int = 0, remark: str = "") -> Step:
    """The tour must fit on a screen, so it skips the headings of tables that it has shown before."""
    lines = list(result._lines())[skip_lines:]
    if remark:
        lines.append(remark)
    return Step(heading, lines, result)


class Tour(Result):
    """What the demo did."""

    project: Path
    steps: list[Step]
    headless: str = ""
    notes: Sequence[str] = ()

    @property
    def ok(self) -> bool:
        return all(step.result.ok for step in self.steps)

    def _data(self) -> dict[str, Any]:
        steps = [{"step": step.heading, "result": step.result.to_json()} for step in self.steps]
        return {"project": str(self.project), "steps": steps}

    def _lines(self) -> Iterable[str]:
        for step in self.steps:
            yield step.heading
            yield from (f"    {line}" for line in step.lines)
        yield ""
        yield f"The project is in {self.project.parent}. There, try: ucp --headless {self.headless} report"


def _cache_story(root: Path) -> Iterator[Step]:
    cache = Cache()
    yield _step("$ ucp cache warm                 # the crate reuses the barrel's wood", cache.warm())
    yield _step("$ ucp cache warm                 # nothing to do", cache.warm(), skip_lines=1)
    demo_project.write_prop(root, "Barrel", height=120)
    yield _step("$ ucp cache warm                 # after an artist edits the barrel", cache.warm(), skip_lines=1)
    old_mesh = short_name(cache.list(kind="superseded").entries[0].path)
    yield _step(f"$ ucp cache why {old_mesh}", cache.why(old_mesh))
    yield _step("$ ucp cache prune --apply", cache.prune(apply=True), skip_lines=2)
    yield _step("$ ucp cache undo", cache.undo())


def _world_story(editor: fake_unreal.Editor) -> Iterator[Step]:
    demo_project.create_maps(editor)
    editor.open_map(MAP)
    editor.start_play()
    World().save("start")
    editor.actor("Gate").set_editor_property("IsRaised", True)
    editor.actor("Barrel_1").destroy_actor()
    editor.spawn(BARREL, DOCKS, (300, 0, 50))
    saved = World().save("before-boss")
    yield _step('>>> world.save("before-boss")    # in play: a gate raised, a barrel moved', saved)
    yield _step("$ ucp world diff start before-boss", World().diff("start", "before-boss"))
    editor.restart()
    editor.open_map(MAP)
    pending = World().resume("before-boss")
    while not pending.done:
        editor.tick()
    gate = f"The gate is {'raised' if editor.actor('Gate').get_editor_property('IsRaised') else 'down'}."
    yield _step(
        '>>> world.resume("before-boss")  # after restarting the editor', pending.job.value or pending, remark=gate
    )


class Request(Verb[Tour]):
    needs = Needs.TERMINAL
    folder: str | None = flag(
        "DIR", "a new or empty folder for the example project (default: a temporary one)", nargs="?"
    )

    def run(self, context: Context) -> Tour:
        root = Path(os.path.abspath(self.folder or tempfile.mkdtemp(prefix="ucp-demo-")))
        version = context.headless or "5.8"
        if root.exists() and (not root.is_dir() or any(root.iterdir())):
            raise UsageError(f"{root} is not an empty folder. Name a new one, or none for a temporary one.")
        file = demo_project.write_files(root)
        with contextlib.closing(fake_unreal.install(version, file)) as editor:
            if version == "5.8":
                return Tour(file, [*_cache_story(root), *_world_story(editor)], version)
            note = "Saving and resuming world state need 5.8: try `ucp demo --headless 5.8`."
            return Tour(file, [*_cache_story(root)], version, [note])
