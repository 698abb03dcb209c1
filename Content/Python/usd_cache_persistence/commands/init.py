"""Write a first policy file, which says what to keep warm and what may be pruned, from what the project uses."""

from collections.abc import Iterator, Sequence

from usd_cache_persistence.base.wording import count, printable, some
from usd_cache_persistence.cache.survey.project import Actor, actors_of, caches_of, unreadable_of
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Verb
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.formats.summary import Problem
from usd_cache_persistence.project.content import Content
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
;+PinnedAssets=/Game/UsdAssets/MI_Hero*
; Levels that `ucp cache fix` may point at the newest assets.
;+Relink=/Game/Maps"""
WORLD = "[World]\n;AutosaveInterval=2m\n"


class Request(Verb[Message]):
    def run(self, context: Context) -> Message:
        project = context.project
        file = project.policy_file
        content = context.content()
        actors = _actors_in_maps(content)
        caches = [saved.package for saved in caches_of(content)]
        text = _policy_text(project, caches, actors)
        with project.lock("policy", "the policy file"):
            if file.exists() or file.is_symlink():
                raise RefusedError(f"{file} exists, and is left as it is. Edit it, or move it away and try again.")
            context.changes.note([file])
            context.working_copy().write(file, text.encode())
        maps = sorted({actor.map for actor in actors})
        found = f"{count(len(caches), 'cache')} and {count(len(maps), 'map')}"
        facts = {"file": str(file), "caches": caches, "maps": maps}
        return Message(
            f"Wrote {file}, with {found}. Read it before you warm.", facts, context.changes, _about_pointers(content)
        )


def _about_pointers(content: Content) -> list[str]:
    pointers = [saved.package for saved in unreadable_of(content) if saved.cause is Problem.LFS]
    if not pointers:
        return []
    return [
        f"Git LFS has not fetched {count(len(pointers), 'package')} ({some(pointers)}), so any cache or map among "
        "them is not in the policy file. Run `git lfs pull`, delete the policy file, and run `ucp init` again."
    ]


def _actors_in_maps(content: Content) -> list[Actor]:
    """Return the stage actors that open a stage, leaving out those in a Blueprint or in a map that is gone."""
    with_stage = [actor for actor in actors_of(content) if actor.has_stage]
    return [actor for actor in with_stage if (saved := content.get(actor.map)) and saved.map]


def _policy_text(project: Project, caches: Sequence[str], actors: Sequence[Actor]) -> str:
    default = default_cache(project)
    headings = {default: f"; The default cache, {default}.\n[Cache]\n{EXAMPLES}"}
    for cache in caches:
        if cache.lower() != default.lower() and _can_be_written(cache):
            headings[cache] = f"[Cache {cache}]"
    sections = [START]
    for cache, heading in headings.items():
        own = [actor for actor in actors if (actor.cache or default).lower() == cache.lower()]
        sections.append("\n".join((heading, *_map_lines(project, own))))
    return "\n\n".join((*sections, WORLD))


def _can_be_written(package: str) -> bool:
    """Tell whether a package's name would read back from the policy file as it is."""
    try:
        return parse_package(package) == package and not set("[];").intersection(package)
    except UsageError:
        return False


def _map_lines(project: Project, actors: Sequence[Actor]) -> Iterator[str]:
    """Name each map. One that cannot be warmed on this machine is commented out."""
    finder = StageFinder(project)

    def is_absent(layer: str) -> bool:
        return not any(project.has_stage(stage) for stage in finder.expand(layer))

    for name in dict.fromkeys(actor.map for actor in actors):
        absent = [actor.root_layer for actor in actors if actor.map == name and is_absent(actor.root_layer)]
        if absent:
            yield printable(f"; This map cannot be warmed here, since {absent[0]} is not on this machine.")
        comment = ";" if absent or not _can_be_written(name) else ""
        yield printable(f"{comment}+Maps={name}")
