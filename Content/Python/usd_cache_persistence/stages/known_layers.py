"""What one command has learnt of the layers that it has read, so that stages which share a layer share that work."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pxr import Sdf

from usd_cache_persistence.stages import usdz
from usd_cache_persistence.stages.authored import Authored, authored_paths
from usd_cache_persistence.stages.digests import Digests

# The asset paths of so many layers are remembered. Those that were used longest ago are forgotten first.
MOST_LAYERS = 4096


class _KeptLayer(NamedTuple):
    layer: Any
    # Of the file that it was parsed from.
    digest: str


class KnownLayers:
    """Spares a stage the work that an earlier one did on the same file. Without `digests` it remembers nothing.

    It remembers each layer's asset paths as the layer spells them. Where they lead is found anew for each stage.

    It also keeps the last stage's text layers open, so that the next need not parse them again. USD gives an open
    layer to whoever asks for it, even if its file has changed. So the owner must call `release_all` at the end.
    """

    def __init__(self, digests: Digests | None = None) -> None:
        # Each stage's `FirstLook` takes the digests of its files from here.
        self.digests = digests
        # By the layer's identifier and its file's digest, in the order of their last use.
        self._paths: dict[tuple[str, str], Sequence[Authored]] = {}
        # By the layer's identifier.
        self._kept: dict[str, _KeptLayer] = {}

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
        self._kept = {layer.identifier: _KeptLayer(layer, digest) for layer, digest in layers if _can_be_kept(layer)}

    def is_up_to_date(self, layer: Any, digest: str) -> bool:
        """Tell whether a layer was kept open, and holds just what its file holds. `digest` is the file's now."""
        kept = self._kept.get(layer.identifier)
        return kept is not None and kept.digest == digest and not layer.dirty

    def release_if_outdated(self, identifier: str, digest: str) -> None:
        """Stop keeping a layer open that is not up to date, so that USD parses its file afresh.

        A reload would not do. It keeps an old value that equals the new one, as 0 equals -0, and the engine's hashes
        tell those apart.
        """
        layer = Sdf.Layer.Find(identifier)
        if layer and not self.is_up_to_date(layer, digest):
            self._kept.pop(layer.identifier, None)

    def release_all(self) -> None:
        """Stop keeping any layer open. USD closes each one that nothing else holds."""
        self._kept = {}


def _can_be_kept(layer: Any) -> bool:
    """Tell whether a layer was parsed from a text file of its own, and has not been edited in memory since.

    A binary layer keeps its file open, which on Windows stops a publish, and a layer in an archive may do so too.
    A layer of another format may have been made from other files as well.
    """
    if layer.dirty or usdz.is_inside_archive(layer.identifier):
        return False
    file_format = layer.GetFileFormat().formatId
    # A .usd file can be text or binary, and only a binary one streams its data. An older engine's USD cannot tell.
    if file_format == "usd":
        return hasattr(layer, "StreamsData") and not layer.StreamsData()
    return file_format == "usda"
