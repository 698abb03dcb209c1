"""What one command has learnt of the layers that it has read, so that stages which share a layer share that work."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from usd_cache_persistence.stages.authored import Authored, authored_paths
from usd_cache_persistence.stages.digests import Digests

# The asset paths of so many layers are remembered. Those that were used longest ago are forgotten first.
MOST_LAYERS = 4096


class KnownLayers:
    """Remembers each layer's asset paths under the digest of its file. Without `digests` it remembers nothing.

    Only the paths as the layer spells them are kept. Where they lead is found anew for each stage, and no layer is
    held open.
    """

    def __init__(self, digests: Digests | None = None) -> None:
        # Where each stage's `FirstLook` gets the digests that `paths_in` is then given.
        self.digests = digests
        # By the layer's identifier and its file's digest, in the order of their last use.
        self._paths: dict[tuple[str, str], Sequence[Authored]] = {}

    def paths_in(self, layer: Any, digest: str | None) -> Sequence[Authored]:
        """Return the asset paths in an open layer. `digest` is that of its content, or None if that is unsure."""
        if digest is None:
            return list(authored_paths(layer))
        key = (layer.identifier, digest)
        paths = self._paths.pop(key) if key in self._paths else list(authored_paths(layer))
        self._paths[key] = paths
        if len(self._paths) > MOST_LAYERS:
            del self._paths[next(iter(self._paths))]
        return paths
