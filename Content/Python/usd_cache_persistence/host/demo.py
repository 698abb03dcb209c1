"""`ucp demo`: real commands on the headless engine, told as a short story."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import fake_unreal
from usd_cache_persistence.commands.views.base import Result
from usd_cache_persistence.config.asset_paths import short_name
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.host import demo_project
from usd_cache_persistence.host.demo_project import BARREL, DOCKS, MAP


@dataclass(repr=False)
class Tour(Result):
    project: Path
    version: str
    steps: list[tuple[str, list[str], Result]] = field(default_factory=list)

    def add(self, heading: str, result: Result, shown: slice | None = None) -> None:
        self.steps.append((heading, list(result._lines())[shown or slice(None)], result))

    @property
    def ok(self) -> bool:
        return all(result.ok for _, _, result in self.steps)

    def _data(self) -> dict[str, Any]:
        steps = [{"step": heading, "result": result.to_json()} for heading, _, result in self.steps]
        return {"project": str(self.project), "steps": steps}

    def _lines(self) -> Iterable[str]:
        for heading, lines, _ in self.steps:
            yield heading
            yield from (f"    {line}" for line in lines)
        yield ""
        yield f"The project is in {self.project.parent}. There, try: ucp --headless {self.version} report"


def _cache_story(tour: Tour) -> None:
    from usd_cache_persistence.commands.cache import Cache

    cache = Cache()
    tour.add("$ ucp cache warm                 # the crate reuses the barrel's wood", cache.warm())
    tour.add("$ ucp cache warm                 # nothing to do", cache.warm(), slice(1, None))
    demo_project.write_prop(tour.project.parent, "Barrel", height=120)
    tour.add("$ ucp cache warm                 # after an artist edits the barrel", cache.warm(), slice(1, None))
    old_mesh = short_name(cache.list(kind="superseded").entries[0].path)
    tour.add(f"$ ucp cache why {old_mesh}", cache.why(old_mesh))
    tour.add("$ ucp cache prune --apply", cache.plan_prune().apply(), slice(2, None))
    tour.add("$ ucp cache undo", cache.undo())


def _world_story(tour: Tour, editor: fake_unreal.Editor) -> None:
    from usd_cache_persistence.commands.world import World

    demo_project.create_maps(editor)
    editor.open_map(MAP)
    editor.start_play()
    World().save("start")
    editor.actor("Gate").set_editor_property("IsRaised", True)
    editor.actor("Barrel_1").destroy_actor()
    editor.spawn(BARREL, DOCKS, (300, 0, 50))
    tour.add('>>> world.save("before-boss")    # in play: a gate raised, a barrel moved', World().save("before-boss"))
    tour.add("$ ucp world diff start before-boss", World().diff("start", "before-boss"))
    editor.restart()
    editor.open_map(MAP)
    pending = World().resume("before-boss")
    while not pending.done:
        editor.tick()
    tour.add(
        '>>> world.resume("before-boss")  # after restarting the editor', (pending.job and pending.job.value) or pending
    )
    raised = editor.actor("Gate").get_editor_property("IsRaised")
    tour.steps[-1][1].append(f"The gate is {'raised' if raised else 'down'}.")


def run(folder: str | None, version: str) -> Tour:
    root = Path(os.path.abspath(folder or tempfile.mkdtemp(prefix="ucp-demo-")))
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise UsageError(f"{root} is not an empty folder. Name a new one, or none for a temporary one.")
    tour = Tour(demo_project.write_files(root), version)
    tour.headless = version
    editor = fake_unreal.install(version, tour.project)
    try:
        _cache_story(tour)
        if version == "5.8":
            _world_story(tour, editor)
        else:
            tour.notes = ["Saving and resuming world state need 5.8: try `ucp demo --headless 5.8`."]
    finally:
        editor.close()
    return tour
