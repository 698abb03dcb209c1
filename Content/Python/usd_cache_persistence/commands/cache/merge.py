"""Take a farm job's shards into the real cache. Only the job's last task asks for it."""

from usd_cache_persistence.cache import shards
from usd_cache_persistence.cache.writer import DirectoryWriter
from usd_cache_persistence.commands.cache.common import CacheVerb, locked, open_workspace
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.errors import UnsupportedError


class Request(CacheVerb[Message]):
    def run(self, context: Context) -> Message:
        context.live.require_not_playing("Merging")
        with locked(context, str(self.cache)) as workspace:
            if not workspace.source.exists:
                workspace = open_workspace(context, workspace.path, workspace.policy_file, create=True)
            if not isinstance(workspace.writer, DirectoryWriter):
                raise UnsupportedError(f"{workspace.path} is a budgeted cache, which is one file and has no shards.")
            return Message(shards.merge(workspace, workspace.writer), {}, list(workspace.changed))
