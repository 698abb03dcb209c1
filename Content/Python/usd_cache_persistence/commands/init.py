"""Write a first policy file from what the project's files show."""

import contextlib
from collections.abc import Iterator

from usd_cache_persistence.base.wording import count, printable
from usd_cache_persistence.cache.surroundings import Actor, actors_of, caches_of, is_here
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Verb
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import default_cache
from usd_cache_persistence.stages.patterns import StageFinder

START = "; What USDCachePersistence keeps warm, and what it may prune. Remove a line's semicolon to use it."
EXAMPLES = """\
; Limits for `ucp cache prune`.
;MaxSize=20GB
;MaxAge=30d
; Stages to keep warm, and stages or assets that are never pruned.
;+Stages=USD/Props/**/*.usd
;+PinnedStages=USD/Sets/Hero.usda
;+PinnedAssets=/Game/UsdAssets/MI_Hero*"""
WORLD = "[World]\n;AutosaveInterval=2m\n"


def _can_be_named(package: str) -> bool:
    with contextlib.suppress(UsageError):
        return parse_package(package) == package and not {*"[];"}.intersection(package)
    return False


def _maps(project: Project, actors: list[Actor]) -> Iterator[str]:
    finder = StageFinder(project)
    for map in dict.fromkeys(actor.map for actor in actors):
        layers = [actor.root_layer for actor in actors if actor.map == map]
        absent = [layer for layer in layers if not any(is_here(project, name) for name in finder.expand(layer))]
        if absent:
            yield printable(f"; This map cannot be warmed here, since {absent[0]} is not on this machine.")
        yield printable(f"{';' * bool(absent or not _can_be_named(map))}+Maps={map}")


class Request(Verb[Message]):
    def run(self, context: Context) -> Message:
        project, file = context.project, context.project.policy_file
        content, default = context.content(), default_cache(project)
        actors = [a for a in actors_of(content) if a.has_stage and (saved := content.get(a.map)) and saved.map]
        caches = [saved.package for saved in caches_of(content)]
        sections = [START]
        for cache in (default, *(c for c in caches if c.lower() != default.lower() and _can_be_named(c))):
            head = f"; The default cache, {cache}.\n[Cache]\n{EXAMPLES}" if cache == default else f"[Cache {cache}]"
            own = [actor for actor in actors if (actor.cache or default).lower() == cache.lower()]
            sections.append("\n".join((head, *_maps(project, own))))
        with project.lock("policy", "the policy file"):
            if file.exists() or file.is_symlink():
                raise RefusedError(f"{file} exists, and is left as it is. Edit it, or move it away and try again.")
            context.working_copy().write(file, "\n\n".join((*sections, WORLD)).encode())
        maps = sorted({actor.map for actor in actors})
        text = (
            f"Wrote {file}, with {count(len(caches), 'cache')} and {count(len(maps), 'map')}. Read it before you warm."
        )
        return Message(text, {"file": str(file), "caches": caches, "maps": maps}, [file])
