"""What one command has learnt of the layers that it has read, so that stages which share a layer share that work."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pxr import Sdf

from usd_cache_persistence.base.change_time import changed_ns
from usd_cache_persistence.stages import usdz
from usd_cache_persistence.stages.authored import Authored, authored_paths
from usd_cache_persistence.stages.digests import Digests

# The asset paths of so many layers are remembered. Those that were used longest ago are forgotten first.
MOST_LAYERS = 4096


class FileVersion(NamedTuple):
    """What a layer's file was like just before the layer was read."""

    digest: str
    # The digest alone would miss a layer that was saved or reloaded, and whose file was then put back as it was.
    changed_ns: int | None

    @classmethod
    def of(cls, file: str, digest: str) -> FileVersion:
        try:
            return cls(digest, changed_ns(file, os.stat(file)))
        except OSError:
            return cls(digest, None)


class _KeptLayer(NamedTuple):
    layer: Any
    version: FileVersion


class KnownLayers:
    """Spares a stage the work that an earlier one did on the same file.

    It remembers each layer's asset paths as the layer spells them. Where they lead is found anew for each stage.

    It also keeps the last stage's text layers open, so that the next need not parse them again. USD gives an open
    layer to whoever asks for it, even if its file has changed. So the owner must call `release_all` at the end.
    """

    def __init__(self, digests: Digests | None = None) -> None:
        # Each stage's `FirstLook` takes its digests from here. Without them no version is sure, so nothing is kept.
        self.digests = digests
        # By the layer's identifier and its file's digest, in the order of their last use.
        self._paths: dict[tuple[str, str], Sequence[Authored]] = {}
        # By the layer's identifier.
        self._kept: dict[str, _KeptLayer] = {}

    def paths_in(self, layer: Any, version: FileVersion | None) -> Sequence[Authored]:
        """Return the asset paths in an open layer. `version` is what it was read from, or None if that is unsure."""
        if version is None:
            return list(authored_paths(layer))
        key = (layer.identifier, version.digest)
        paths = self._paths.pop(key) if key in self._paths else list(authored_paths(layer))
        self._paths[key] = paths
        if len(self._paths) > MOST_LAYERS:
            del self._paths[next(iter(self._paths))]
        return paths

    def keep_open(self, layers: Iterable[tuple[Any, FileVersion]]) -> None:
        """Keep those of a stage's layers open that can safely be used again."""
        self._kept = {layer.identifier: _KeptLayer(layer, version) for layer, version in layers if _can_be_kept(layer)}

    def keeps(self, layer: Any) -> bool:
        return layer.identifier in self._kept

    def release_if_outdated(self, identifier: str, version: FileVersion) -> None:
        """Stop keeping a layer if it has been edited in memory, or if its file has changed.

        USD then closes it, unless something else holds it. Closing is surer than reloading. A reload keeps an old
        value that equals the new one, as 0 equals -0, and the engine's hashes tell those apart.
        """
        layer = Sdf.Layer.Find(identifier)
        kept = self._kept.get(layer.identifier) if layer else None
        if kept and (kept.version != version or layer.dirty):
            del self._kept[layer.identifier]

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
