"""What a stage depends on, read with USD itself and corrected where its own answer misleads."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pxr import Ar, Sdf, Tf, Usd, UsdUtils

from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.summary import LFS_MARK
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.stages import sequences

_URI = re.compile(r"[A-Za-z][\w+.-]+:")


@dataclass
class Dependencies:
    """Names are as `Project.name_of` gives them."""

    files: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)
    sequences: dict[str, list[str]] = field(default_factory=dict)
    # Identifiers of a custom resolver. Nothing can be said of whether they changed.
    opaque: set[str] = field(default_factory=set)
    prims: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class StageReader:
    """Holds the stage's layers open inside `with`, so that the engine need not parse them again."""

    def __init__(self, project: Project, stage: str, load_payloads: bool) -> None:
        self._project = project
        self._file = project.root / stage
        self._load = Usd.Stage.LoadAll if load_payloads else Usd.Stage.LoadNone
        self._layers: list[Any] = []
        self._found = Dependencies()

    def __enter__(self) -> Dependencies:
        _require_stage(self._file)
        self._diagnostics = UsdUtils.CoalescingDiagnosticDelegate()
        try:
            self._read()
        except Tf.ErrorException as error:
            self.__exit__()
            raise UcpError(f"USD cannot read it: {_explain(error)}") from None
        except BaseException:
            self.__exit__()
            raise
        return self._found

    def __exit__(self, *error: object) -> None:
        self._layers.clear()
        del self._diagnostics

    def _read(self) -> None:
        assets, unresolved = self._compute()
        if not self._layers:
            raise UcpError("USD does not take it for a stage. Check its extension and its first line.")
        for identifier in (*(layer.realPath or layer.identifier for layer in self._layers), *assets):
            self._add(identifier)
        wanted = set(unresolved)
        for folder, authored in {pair for layer in self._layers for pair in _authored(layer)}:
            # USD leaves a path unanchored if it finds nothing there.
            if sequences.TOKEN.search(authored) or os.path.normpath(authored).replace("\\", "/") in unresolved:
                wanted.discard(os.path.normpath(authored).replace("\\", "/"))
                self._add(authored if _URI.match(authored) else os.path.join(folder, authored))
        for identifier in wanted:
            self._add(identifier if _URI.match(identifier) else os.path.join(self._file.parent, identifier))
        self._diagnostics.TakeUncoalescedDiagnostics()
        self._found.prims = _prims(self._file, self._load)
        said = (" ".join(item.commentary.split()) for item in self._diagnostics.TakeUncoalescedDiagnostics())
        self._found.warnings = list(dict.fromkeys(re.sub(r" \(\w[\w ]* on stage @.*", "", text) for text in said))

    def _compute(self) -> tuple[list[str], set[str]]:
        """USD answers from layers that are already open, so those are brought up to date first."""
        stale = {layer.identifier for layer in Sdf.Layer.GetLoadedLayers() if not layer.anonymous}
        root = Sdf.Layer.Find(str(self._file))
        self._layers = [root] if root else []
        del root
        while True:
            stale -= _reload(self._layers, stale)
            self._layers, assets, unresolved = UsdUtils.ComputeAllDependencies(str(self._file))
            if not any(layer.identifier in stale for layer in self._layers):
                return assets, {path.replace("\\", "/") for path in unresolved}

    def _add(self, identifier: str) -> None:
        found, path = self._found, identifier
        if not os.path.isfile(path) and Ar.IsPackageRelativePath(path):
            path = Ar.SplitPackageRelativePathOuter(path)[0]
        if _URI.match(path) or not os.path.isabs(path):
            found.opaque.add(identifier)
            return
        name = self._project.name_of(path)
        if os.path.isfile(path):
            if name not in found.files:
                found.files.add(name)
                if _is_lfs_pointer(path):
                    found.missing.add(name)
                elif path.lower().endswith(".mtlx"):
                    for named in _materialx_files(path):
                        self._add(named)
        elif sequences.TOKEN.search(os.path.basename(name)):
            found.sequences[name] = sequences.members(self._project.root, name)
            found.files.update(found.sequences[name])
            if not found.sequences[name]:
                found.missing.add(name)
        else:
            found.missing.add(name)


def _reload(layers: list[Any], stale: set[str]) -> set[str]:
    done = set()
    for index in range(len(layers)):
        identifier = layers[index].identifier
        if identifier in stale:
            if layers[index].dirty:
                raise UcpError(f"{identifier} is open with unsaved edits. Save or reload that layer, and warm again.")
            layers[index].Reload()
            done.add(identifier)
    return done


def _prims(file: Path, load: Any) -> list[str]:
    stage = Usd.Stage.Open(str(file), load)
    return [str(prim.GetPath()) for prim in stage.Traverse(Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate))]


def _is_lfs_pointer(path: str | Path) -> bool:
    with open(path, "rb") as stream:
        return stream.read(len(LFS_MARK)) == LFS_MARK


def _require_stage(file: Path) -> None:
    """For each of these USD reports no dependencies and no error."""
    if file.is_dir():
        raise UcpError("it is a folder. Name a stage, or a pattern such as Folder/**/*.usd*.")
    if not file.exists():
        raise UcpError("the file does not exist. Stage paths are relative to the project.")
    if not file.stat().st_size:
        raise UcpError("the file is empty. Sync or export it again.")
    if _is_lfs_pointer(file):
        raise UcpError("the file is a Git LFS pointer. Run `git lfs pull`.")


def _explain(error: Any) -> str:
    said = [item.commentary for item in error.args if hasattr(item, "commentary")] or [str(error)]
    return " ".join(said[0].split())[:400]


def _authored(layer: Any) -> Iterator[tuple[str, str]]:
    """Every asset path as the layer spells it, with the folder that it is relative to."""
    if not os.path.isfile(layer.realPath):
        return
    folder = os.path.dirname(layer.realPath)
    yield from ((folder, path) for path in layer.externalReferences if path)
    prims = list(layer.rootPrims)
    while prims:
        prim = prims.pop()
        prims += prim.nameChildren
        prims += [variant.primSpec for choice in prim.variantSets.values() for variant in choice.variants.values()]
        for clips in prim.GetInfo("clips").values() if prim.HasInfo("clips") else ():
            if "templateAssetPath" in clips:
                yield folder, clips["templateAssetPath"]
        for attribute in prim.attributes:
            if attribute.typeName.scalarType == Sdf.ValueTypeNames.Asset:
                times = layer.ListTimeSamplesForPath(attribute.path)
                for value in (attribute.default, *(layer.QueryTimeSample(attribute.path, time) for time in times)):
                    paths = value if isinstance(value, Sdf.AssetPathArray) else [value]
                    yield from ((folder, p.path) for p in paths if isinstance(p, Sdf.AssetPath) and p.path)


def _materialx_files(path: str) -> list[str]:
    """Without the MaterialX plugin, USD lists a document but not the files that it names."""
    try:
        elements = [(ElementTree.parse(path).getroot(), "")]
    except ElementTree.ParseError as error:
        raise UcpError(f"{path} is not valid MaterialX ({error}). Sync or export it again.") from None
    names = []
    while elements:
        element, prefix = elements.pop()
        prefix = element.get("fileprefix", prefix)
        elements += [(child, prefix) for child in element]
        if element.get("type") == "filename" and element.get("value"):
            names.append(prefix + element.get("value", ""))
        elif element.tag.endswith("include") and element.get("href"):
            names.append(element.get("href", ""))
    return [name if _URI.match(name) else os.path.join(os.path.dirname(path), name) for name in names]
