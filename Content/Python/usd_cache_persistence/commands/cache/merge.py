"""Take a farm job's shards into the real cache. Only the job's last task asks for it."""

from usd_cache_persistence.cache.changes.journal import Action
from usd_cache_persistence.cache.farm.merge import merge
from usd_cache_persistence.cache.source.writer import DirectoryWriter
from usd_cache_persistence.commands.cache.common.access import begin, created, locked
from usd_cache_persistence.commands.cache.common.verbs import CacheVerb
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.errors import UnsupportedError


class Request(CacheVerb[Message]):
    def run(self, context: Context) -> Message:
        context.live.require_not_playing("Merging")
        with locked(context, str(self.cache)) as workspace:
            is_new = not workspace.source.exists
            workspace = created(context, workspace)
            if not isinstance(workspace.writer, DirectoryWriter):
                raise UnsupportedError(f"{workspace.path} is a budgeted cache, which is one file and has no shards.")
            if is_new:
                # A new cache adopts whatever is in its folder, the shards' duplicates too. The merge chooses better.
                workspace.writer.untrack(workspace.source.tracked())
            text = merge(begin(context, Action.MERGE), workspace, workspace.writer)
            return Message(text, {}, list(workspace.changed))
