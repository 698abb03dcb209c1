"""A farm's shards and its merge, run in this process."""

from studio import CACHE
from usd_cache_persistence.api.context import context_for
from usd_cache_persistence.commands.verbs import asked_for

DIRECTORY = "/Game/UsdAssets"


def run_farm_verb(name, **arguments):
    return context_for(None).run(asked_for(f"cache {name}").of(cache=CACHE, **arguments))


def warm_shard(studio, number, *stages):
    """Returns the shard's content folder."""
    studio.editor.restart()
    own = [[stage, None, [], []] for stage in stages]
    assert run_farm_verb("shard", directory=DIRECTORY, job="job", number=number, own=own).ok
    studio.editor.restart()
    return f"{DIRECTORY}/Shard_job_{number}"


def warm_twin_shards(studio):
    """Two shards generate the same texture, so a merge takes nothing of the second. Returns that one's folder."""
    for name in ("twin1", "twin2"):
        studio.write(f"USD/tex/{name}.png", "the same bytes")
    warm_shard(studio, 1, studio.stage("twin1"))
    return warm_shard(studio, 2, studio.stage("twin2"))
