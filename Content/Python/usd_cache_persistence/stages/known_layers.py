"""What one command has learnt of the layers that it has read, so that stages which share a layer share that work."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from usd_cache_persistence.stages import usdz
from usd_cache_persistence.stages.authored import Authored, authored_paths
from usd_cache_persistence.stages.digests import Digests

# The asset paths of so many layers are remembered. Those that were used longest ago are forgotten first.
MOST_LAYERS = 4096

# A layer's identifier, and the digest of the file that it was read from.
_Revision = tuple[str, str]


class KnownLayers:
    """Spares a stage the work that an earlier one did on the same file. Without `digests` it remembers nothing.

    It remembers each layer's asset paths as the layer spells them. Where they lead is found anew for each stage.

    It also keeps the last stage's text layers open, so that the next need not parse them again. USD gives an open
    layer to whoever asks for its file, however old it is. So the owner must `close_layers` after its last stage.
    """

    def __init__(self, digests: Digests | None = None) -> None:
        # Where each stage's `FirstLook` gets the digests that the methods here are then given.
        self.digests = digests
        # In the order of their last use.
        self._paths: dict[_Revision, Sequence[Authored]] = {}
        self._kept_open: dict[_Revision, Any] = {}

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

    def keep_open(self, layers: Iterable[tuple[Any, str]]) -> None:
        """Keep those of a stage's layers open that can safely be used again. Each comes with its file's digest."""
        self._kept_open = {(layer.identifier, digest): layer for layer, digest in layers if _can_be_kept(layer)}

    def is_up_to_date(self, layer: Any, digest: str) -> bool:
        """Tell whether a layer was kept open, and holds just what a file with this digest holds."""
        return (layer.identifier, digest) in self._kept_open and not layer.dirty

    def close_layers(self) -> None:
        """Let go of the layers that were kept open. USD closes each one that nothing else holds."""
        self._kept_open = {}


def _can_be_kept(layer: Any) -> bool:
    """Only a text layer is worth keeping, and only that is safe.

    A binary layer keeps its file open, which on Windows stops a publish. Another format may be made from other files
    too. Edits that a load has made in memory must go when the layer is closed, and not reach the next stage.
    """
    if layer.dirty or usdz.is_inside_archive(layer.identifier):
        return False
    file_format = layer.GetFileFormat().formatId
    # A .usd file can be text or binary. The USD of an older engine cannot say which.
    if file_format == "usd":
        return hasattr(layer, "StreamsData") and not layer.StreamsData()
    return file_format == "usda"
