"""What a stage depends on: the paths in its layers, as the resolver finds them and the composed stage uses them."""

from __future__ import annotations

import contextlib
import os
import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, NamedTuple

from pxr import Ar, Sdf, Tf, UsdUtils

from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.formats.summary import LFS_MARK
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.stages import materialx, sequences, variants
from usd_cache_persistence.stages.authored import Authored, Use, authored
from usd_cache_persistence.stages.composed import Composed, require_not_altered
from usd_cache_persistence.stages.locating import Location, among, is_opaque, is_unreal_content, locate, outer
from usd_cache_persistence.stages.patterns import state_layer

LFS = "a Git LFS pointer. Run `git lfs pull`"
# Whether the composed stage needs a path: yes, no because it is not selected, or None because it is overridden.
Needed = Callable[[], "bool | None"]


@dataclass
class Dependencies:
    """Names are as `Project.name_of` gives them."""

    files: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)
    # Places where a file that arrived would change the stage.
    vacant: set[str] = field(default_factory=set)
    sequences: dict[str, list[str]] = field(default_factory=dict)
    # Identifiers of a custom resolver. Nothing can be said of whether they changed.
    opaque: set[str] = field(default_factory=set)
    prims: list[str] = field(default_factory=list)
    # The files, and the templates of tiles, that each Material prim reads.
    images: dict[str, set[str]] = field(default_factory=dict)
    # Material prims of a MaterialX document, whose hash covers that document and no path.
    portable: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    selections: list[str] = field(default_factory=list)


class _Edge(NamedTuple):
    """One path in one layer, with the names that it made us track and the layers that it led to."""

    layer: Any
    item: Authored
    names: set[str]
    below: list[str]


@contextlib.contextmanager
def read_stage(
    project: Project, stage: str, load_payloads: bool, sets: Collection[str] = (), selection: str = ""
) -> Iterator[Dependencies]:
    """Holds the stage's layers open, so that the engine need not parse them again.

    With variant `sets`, only what this selection uses counts, and an actor that opens the stage gets the selection.
    """
    diagnostics, walk = UsdUtils.CoalescingDiagnosticDelegate(), _Walk(project, project.root / stage)
    try:
        try:
            walk.run(load_payloads, diagnostics, sets, selection)
        except Tf.ErrorException as error:
            raise UcpError(f"USD cannot read it: {_explain(error)}") from None
        except UnicodeError:
            raise UcpError("a file name in it, or its own, is not UTF-8, which USD needs. Rename that file.") from None
        with variants.offered(walk.selected) if selection else contextlib.nullcontext():
            yield walk.found
    finally:
        # An error's traceback would keep the layers open, and the next warm would get them from memory.
        vars(walk).clear()
        del diagnostics


class _Walk:
    def __init__(self, project: Project, file: Path) -> None:
        self.found = Dependencies()
        self._project, self._file = project, file
        self._stale = {layer.identifier for layer in Sdf.Layer.GetLoadedLayers() if not layer.anonymous}
        self._layers: dict[str, Any] = {}
        self._visited: set[tuple[str, str]] = set()
        # What can be judged only once the stage is composed: each lacking file, what to say of it, and who asks.
        self._lacking: list[tuple[str, str, Needed, bool]] = []
        self._has_values = False
        self._edges: dict[str, list[_Edge]] = {}
        self._tracked: set[str] = set()

    def run(self, load_payloads: bool, diagnostics: Any, sets: Collection[str], selection: str) -> None:
        file, found = str(self._file), self.found
        file.encode()
        _require_stage(self._file)
        require_not_altered(self._file, load_payloads)
        context = Ar.GetResolver().CreateDefaultContextForAsset(file)
        fallback = os.environ.get("PXR_AR_DEFAULT_SEARCH_PATH", "").split(os.pathsep)
        self._search_path = [str(self._file.parent), *map(os.path.abspath, filter(None, fallback))]
        with Ar.ResolverContextBinder(context):
            root = self._open(file)
            if not root:
                raise UcpError("USD does not take it for a stage. Check its extension and its first line.")
            self._track(Location(file))
            self._track(beside := among([state_layer(file)]))
            state = self._layer(beside.found, lambda: True) if beside.found else None
            for layer in filter(None, (root, state)):
                self._visit(layer, _variables(root))
            diagnostics.TakeUncoalescedDiagnostics()
            self._composed = composed = Composed(root, state, load_payloads, selection)
            said = (" ".join(item.commentary.split()) for item in diagnostics.TakeUncoalescedDiagnostics())
            warnings = [re.sub(r" \(\w[\w ]* on stage @.*", "", text) for text in said]
            walked = {identifier for identifier, _ in self._visited}
            # A file format plugin can bring in layers that no path names.
            self._tracked = set()
            for layer in composed.stage.GetUsedLayers():
                if not layer.anonymous and layer.identifier not in walked:
                    self._track(Location(str(layer.realPath) or layer.identifier))
            self._judge()
            found.warnings = list(dict.fromkeys([*found.warnings, *warnings]))
            found.prims = [str(prim.GetPath()) for prim in composed.prims]
            self._find_images()
            if sets:
                self._narrow()
                found.selections = variants.further(composed.stage, sets, selection, composed.sets_before)
            self.selected = composed.stage if selection else None
            del self._composed, composed

    def _narrow(self) -> None:
        """Let go of what only the variants that are not selected lead to."""
        found, used = self.found, self._composed.stage.GetUsedLayers()
        wanted = {self._name(outer(str(layer.realPath))) for layer in used if layer.realPath}
        reached = {layer.identifier for layer in used}
        pending = list(reached)
        while pending:
            for layer, item, names, below in self._edges.get(pending.pop(), ()):
                in_variant = item.prim is not None and item.prim.path.ContainsPrimVariantSelection()
                if not in_variant or self._composed.selects(layer, item):
                    wanted |= names
                    pending += set(below) - reached
                    reached.update(below)
        unwanted = {name for edges in self._edges.values() for edge in edges for name in edge.names} - wanted
        for names in (found.files, found.vacant, found.opaque):
            names -= unwanted
        found.sequences = {name: tiles for name, tiles in found.sequences.items() if name not in unwanted}

    def _open(self, identifier: str) -> Any:
        """USD answers from a layer that is already open, so that is brought up to date first."""
        if identifier not in self._layers:
            layer = self._layers[identifier] = Sdf.Layer.FindOrOpen(identifier)
            if layer and layer.identifier in self._stale:
                self._stale.remove(layer.identifier)
                if layer.dirty:
                    raise UcpError(
                        f"{identifier} is open with unsaved edits. Save or reload that layer, and warm again."
                    )
                # Unforced, it goes by the file's time, and misses an edit that keeps it.
                layer.Reload(force=True)
        return self._layers[identifier]

    def _name(self, place: str) -> str:
        package = outer(place)
        return self._project.name_of(package) + place[len(package) :]

    def _track(self, location: Location, template: bool = False) -> None:
        found = self.found
        for place in filter(None, (*location.vacant, location.found)):
            if is_opaque(place):
                found.opaque.add(place)
            elif template and outer(place) == place:
                members = found.sequences[self._name(place)] = sequences.members(self._project.root, self._name(place))
                found.files.update(members)
                self._tracked.update(members, [self._name(place)])
            else:
                self._tracked.add(self._name(outer(place)))
                (found.files if os.path.isfile(outer(place)) else found.vacant).add(self._name(outer(place)))

    def _visit(self, layer: Any, variables: dict[str, Any]) -> None:
        """`variables` are the expression variables in force, which a referencing layer sets for all below it."""
        if (layer.identifier, repr(variables)) in self._visited:
            return
        self._visited.add((layer.identifier, repr(variables)))
        for item in authored(layer):
            path, arguments = Sdf.Layer.SplitIdentifier(_evaluated(item.path, variables).strip() or "?")
            if path == "?":
                continue
            if is_unreal_content(path):
                self.found.vacant.add(path)
                continue
            needed, edge = self._needed(layer, item), _Edge(layer, item, set(), [])
            self._edges.setdefault(layer.identifier, []).append(edge)
            self._tracked = edge.names
            template = item.use is Use.CLIP_TEMPLATE or (item.use is Use.VALUE and bool(sequences.TILE.search(path)))
            if is_opaque(path) or not layer.realPath:
                self.found.opaque.add(path)
            elif (
                place := self._take(locate(layer, path, self._search_path, template), needed, template)
            ) and not template:
                if place.lower().endswith(".mtlx") and outer(place) == place:
                    self._visit_materialx(place, needed)
                elif item.use is Use.VALUE:
                    self._has_values = True
                elif below := self._layer(Sdf.Layer.CreateIdentifier(place, arguments), needed):
                    edge.below.append(below.identifier)
                    self._visit(below, variables if item.use is Use.SUBLAYER else {**_variables(below), **variables})
            self._has_values |= template

    def _needed(self, layer: Any, item: Authored) -> Needed:
        return lambda: None if self._composed.overrides(layer, item) else self._composed.selects(layer, item)

    def _take(self, location: Location, needed: Needed, template: bool = False) -> str:
        """Track what was found and the places before it. Returns the file, if it is worth reading."""
        self._track(location, template)
        if not location.found:
            self._lacking.append((self._name(location.vacant[0]), "", needed, False))
        elif not template and not is_opaque(location.found) and (fault := _fault(outer(location.found))):
            self._lacking.append((self._name(outer(location.found)), fault, needed, False))
            return ""
        return location.found

    def _layer(self, identifier: str, needed: Needed) -> Any:
        place = Sdf.Layer.SplitIdentifier(identifier)[0]
        # What only the editor's USD has a plugin for is a plain file here.
        if not Sdf.FileFormat.FindByExtension(identifier):
            return None
        try:
            layer, cause = self._open(identifier), "not a layer"
        except Tf.ErrorException as error:
            layer, cause = None, _explain(error)
        if not layer:
            is_text = place.lower().endswith((".usda", ".usd")) and outer(place) == place and not _fault(place)
            self._lacking.append((self._name(place), f"not readable by USD ({cause})", needed, is_text))
        return layer

    def _visit_materialx(self, file: str, needed: Needed) -> None:
        # Once for each path that names it, since each has its own list of what it leads to.
        if (file, str(id(self._tracked))) in self._visited:
            return
        self._visited.add((file, str(id(self._tracked))))
        self._has_values, document = True, materialx.Document(file)
        folders = [os.path.dirname(file), *materialx.search_path()]
        for name in (*document.images, *document.includes):
            places = [os.path.normpath(os.path.join(folder, name.replace("\\", "/"))) for folder in folders]
            if is_opaque(name):
                self.found.opaque.add(name)
            elif name in document.images:
                template = bool(sequences.TILE.search(name))
                self._take(among(places, template), needed, template)
            # An include that is not found may be in the engine's own library.
            elif included := self._take(among(places), lambda: None):
                self._visit_materialx(included, needed)

    def _judge(self) -> None:
        found = self.found
        for name, fault, needed, fatal in self._lacking:
            if need := needed():
                if fatal:
                    raise UcpError(f"{name} is {fault}.")
                found.missing.add(name)
                found.warnings += [f"{name} is {fault}."] * bool(fault)
            elif need is not None:
                found.warnings.append(
                    f"{name} is {fault or 'missing'}, but only what is not selected or loaded needs it."
                )
        found.vacant -= found.missing

    def _find_images(self) -> None:
        for material, attribute in self._composed.material_images() if self._has_values else ():
            value, specs = attribute.Get(), [spec for spec in attribute.GetPropertyStack(0) if spec.HasDefaultValue()]
            if value and specs and not is_opaque(value.path) and specs[0].layer.realPath:
                template = bool(sequences.TILE.search(value.path))
                place = (
                    locate(specs[0].layer, value.path, self._search_path, True).found
                    if template
                    else value.resolvedPath
                )
                if specs[0].layer.realPath.lower().endswith(".mtlx"):
                    self.found.portable.add(material)
                if place:
                    self.found.images.setdefault(material, set()).add(self._name(outer(place)))


def _variables(layer: Any) -> dict[str, Any]:
    return dict(getattr(layer, "expressionVariables", {}))


def _evaluated(path: str, variables: dict[str, Any]) -> str:
    if not (path.startswith("`") and hasattr(Sdf, "VariableExpression")):
        return path
    value = Sdf.VariableExpression(path).Evaluate(variables).value
    return value if isinstance(value, str) else ""


def _fault(path: str | Path) -> str:
    """What a file is that exists and cannot be of any use. Completes "<file> is ..."."""
    try:
        with open(path, "rb") as stream:
            start = stream.read(len(LFS_MARK))
    except OSError:
        return ""
    if start and start != LFS_MARK and str(path).lower().endswith(".usdz") and not zipfile.is_zipfile(path):
        return "not a zip file. Sync or export it again"
    return LFS if start == LFS_MARK else "" if start else "empty. Sync or export it again"


def _require_stage(file: Path) -> None:
    """For each of these USD reports no dependencies and no error."""
    if file.is_dir():
        raise UcpError("it is a folder. Name a stage, or a pattern such as Folder/**/*.usd*.")
    if not file.exists():
        raise UcpError("the file does not exist. Stage paths are relative to the project.")
    if fault := _fault(file):
        raise UcpError(f"the file is {fault}.")


def _explain(error: Any) -> str:
    try:
        said = [item.commentary for item in error.args if hasattr(item, "commentary")] or [str(error)]
    except UnicodeError:
        return "it holds text that is not UTF-8"
    return " ".join(said[0].split())[:400]
