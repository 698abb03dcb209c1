"""Which caches, stage actors and unreadable packages does the project have?"""

from __future__ import annotations

from typing import NamedTuple

from usd_cache_persistence.base.findings import Remedy
from usd_cache_persistence.cache.source.reader import names_a_stage
from usd_cache_persistence.formats.usd_exports import BUDGETED, DIRECTORY, STAGE_MODULE
from usd_cache_persistence.project.content import Content, Saved
from usd_cache_persistence.project.paths import is_before_5_5


class Actor(NamedTuple):
    """A stage actor, as its package was saved."""

    map: str
    root_layer: str
    # Empty if it names none, and so takes the project's default.
    cache: str
    # Whether any option that changes what is generated differs from its default.
    has_options: bool
    file: str

    @property
    def has_stage(self) -> bool:
        return names_a_stage(self.root_layer)


def is_cache(saved: Saved) -> bool:
    return saved.class_name in (BUDGETED, DIRECTORY)


def caches_of(content: Content) -> list[Saved]:
    """Return every cache of the project. They are found by class, whatever they are called."""
    return [saved for saved in content.notable if is_cache(saved)]


def actors_of(content: Content) -> list[Actor]:
    """Return every stage actor of the project, in maps and in World Partition's actor packages."""
    actors = []
    for saved in content.notable:
        for root_layer, cache, has_options in saved.actors:
            actors.append(Actor(saved.map or saved.package, root_layer, cache, has_options, saved.file))
    return sorted(actors)


def run_time_users(content: Content, cache: str) -> list[str]:
    """Return the packages that may open a stage with a cache while the game runs, such as a Blueprint."""
    with_actors = {saved.package for saved in content.notable if saved.actors and saved.map}
    referrers = [name for name in content.referencers(cache) if name not in with_actors]
    return sorted({*referrers, *content.referencers(STAGE_MODULE)})


def unreadable_of(content: Content) -> list[Saved]:
    """Return the packages that cannot be read. A folder that cannot be listed is among them, as `<folder>/*`."""
    return [saved for saved in content.notable if saved.problem]


def has_dropped_budgeted_caches(engine: str | None) -> bool:
    """Tell whether this version is known to be one in which no stage actor takes a budgeted cache."""
    return bool(engine) and not is_before_5_5(engine or "")


def upgrade_remedy(cache: str) -> Remedy:
    return Remedy((("cache", "upgrade", "--cache", cache, "--apply"),))


def upgrade_advice(cache: str) -> str:
    """Say that a budgeted cache is of no use on this engine, and what to run."""
    return (
        f"{cache} is a budgeted cache, the old kind that Unreal 5.5 and later no longer use. Run "
        f"{upgrade_remedy(cache)}."
    )
