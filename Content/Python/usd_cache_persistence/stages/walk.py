"""Following every asset path of a stage through its layers, in all variants.

`UsdUtils.ComputeAllDependencies` would be shorter, but it ignores the stage's resolver context and its expression
variables, passes over layers that it cannot read, and does not say where an absent file was looked for.
"""

from __future__ import annotations

import os
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pxr import Sdf, Tf

from usd_cache_persistence.formats.summary import LFS_MARK
from usd_cache_persistence.stages import held_layers, locating, materialx, sequences, usdz
from usd_cache_persistence.stages.authored import CLIPS, Authored, Use
from usd_cache_persistence.stages.first_look import FirstLook
from usd_cache_persistence.stages.known_layers import FileVersion, KnownLayers
from usd_cache_persistence.stages.locating import Location
from usd_cache_persistence.stages.search_path import SearchPath

# The expression variables in force. A layer that refers to another sets them for everything below it.
Variables = dict[str, Any]


@dataclass(frozen=True)
class Problem:
    """A file that a layer asks for and does not get. Only the composed stage can say whether that matters."""

    place: str
    # Completes "<file> is ...". Empty if the file is simply not there.
    fault: str = ""
    # A text layer with a syntax error, which is somebody's mistake and not a file that has yet to be synced.
    stops_the_warm: bool = False
    # A file that fits a clip template, and may lie outside its range of frames.
    is_template_member: bool = False


@dataclass
class Link:
    """One asset path in one layer, and all that following it turned up."""

    layer: Any = None
    item: Authored | None = None
    # The places where a file that changed, went or arrived could change the stage.
    places: list[str] = field(default_factory=list)
    templates: list[str] = field(default_factory=list)
    uris: list[str] = field(default_factory=list)
    # Paths that the resolver does not find where the search path says.
    unexplained: list[str] = field(default_factory=list)
    unreal_content: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # The identifiers of the layers that it leads to.
    layers_below: list[str] = field(default_factory=list)


class LayerWalk:
    """Opens each layer that a stage can reach, and keeps it open for as long as this object lives."""

    def __init__(self, search_path: SearchPath, first_look: FirstLook, known_layers: KnownLayers) -> None:
        # By the identifier of the layer that holds them.
        self.links: dict[str, list[Link]] = {}
        self._search_path = search_path
        self._known_layers = known_layers
        self._first_look = first_look
        # By the identifier of each open layer. None if its file has no digest, or changed while it was being opened.
        self._versions: dict[str, FileVersion | None] = {}
        self._open_layers: dict[str, Any] = {}
        self._visited: set[tuple[str, str, bool]] = set()

    def open(self, identifier: str) -> Any:
        """Open a layer as it is on disk now. USD would answer from memory for one that is already open."""
        if identifier not in self._open_layers:
            place = Sdf.Layer.SplitIdentifier(identifier)[0]
            self._first_look.note_file(place)
            version = FileVersion.of(place, self._first_look.noted_digest(place))
            layer = self._open_up_to_date(identifier, version)
            if layer:
                is_sure = self._first_look.still_has_its_digest(place)
                self._versions.setdefault(layer.identifier, version if is_sure else None)
            # Only now, so that a layer which could not be read again fails for every link that leads to it.
            self._open_layers[identifier] = layer
        return self._open_layers[identifier]

    def _open_up_to_date(self, identifier: str, version: FileVersion) -> Any:
        """Return a layer that holds what its file holds, or None if USD cannot read the file."""
        self._known_layers.release_if_outdated(identifier, version)
        layer = Sdf.Layer.Find(identifier)
        if not layer:
            return Sdf.Layer.FindOrOpen(identifier)
        # This walk may have opened it already, under another spelling of its path.
        if layer.identifier in self._versions or self._known_layers.keeps(layer):
            return layer
        # Something else in the editor holds it open, so it could be of any age.
        is_reloaded = held_layers.reload(layer)
        return layer if is_reloaded else None

    def layers_with_versions(self) -> Iterator[tuple[Any, FileVersion]]:
        """Yield each open layer with the version of the file that it was read from, where that is sure."""
        for layer in self._open_layers.values():
            if layer and (version := self._versions[layer.identifier]):
                yield layer, version

    def open_for(self, link: Link, identifier: str, is_template_member: bool = False) -> Any:
        """Open a layer that a link leads to. If that fails, tell the link why, and return None."""
        # A format that only the editor's USD has a plugin for is a plain file here.
        if not Sdf.FileFormat.FindByExtension(identifier):
            return None
        cause = "not a layer"
        try:
            if layer := self.open(identifier):
                link.layers_below.append(layer.identifier)
                return layer
        except Tf.ErrorException as error:
            cause = explain(error)
        place = Sdf.Layer.SplitIdentifier(identifier)[0]
        # A .usd file can be text or binary. Stopping for a damaged binary one too loses nothing.
        may_be_text = place.lower().endswith((".usda", ".usd")) and not usdz.is_inside_archive(place)
        # An empty file, or a Git LFS pointer, has only not been synced yet.
        is_a_mistake = may_be_text and not fault_of(place)
        fault = f"not readable by USD ({cause})"
        link.problems.append(Problem(place, fault, stops_the_warm=is_a_mistake, is_template_member=is_template_member))
        return None

    def visit(self, layer: Any, variables: Variables, is_clip: bool = False) -> None:
        """Follow each path in a layer, and in the layers that those lead to."""
        visit = (layer.identifier, repr(variables), is_clip)
        if visit in self._visited:
            return
        self._visited.add(visit)
        links = self.links.setdefault(layer.identifier, [])
        for item in self._known_layers.paths_in(layer, self._versions[layer.identifier]):
            # USD takes only values from a clip, and ignores its sublayers and arcs.
            if item.use is Use.VALUE or not is_clip:
                link = Link(layer, item)
                links.append(link)
                self._follow(link, item, variables)

    def _follow(self, link: Link, item: Authored, variables: Variables) -> None:
        identifier = _evaluated(item.path, variables).strip()
        if not identifier:
            return
        path, format_arguments = Sdf.Layer.SplitIdentifier(identifier)
        if locating.is_unreal_content(path):
            link.unreal_content.append(path)
        elif locating.is_uri(path) or not link.layer.realPath:
            link.uris.append(path)
        elif item.use is Use.CLIP_TEMPLATE:
            self._follow_clip_template(link, path, variables)
        elif item.use is Use.VALUE and sequences.TILE.search(path):
            self._locate(link, path, template=True)
        elif place := self._locate(link, path):
            if place.lower().endswith(".mtlx") and not usdz.is_inside_archive(place):
                self._follow_materialx(link, place, set())
            elif item.use is not Use.VALUE:
                self._follow_layer(link, item.use, Sdf.Layer.CreateIdentifier(place, format_arguments), variables)

    def _follow_layer(self, link: Link, use: Use, identifier: str, variables: Variables) -> None:
        layer = self.open_for(link, identifier)
        if not layer:
            return
        if use is not Use.SUBLAYER:
            variables = {**variables_of(layer), **variables}
        self.visit(layer, variables, is_clip=use in CLIPS)

    def _follow_clip_template(self, link: Link, path: str, variables: Variables) -> None:
        template = self._locate(link, path, template=True)
        if not template:
            return
        for member in locating.template_members(template):
            if fault := fault_of(member):
                link.problems.append(Problem(member, fault, is_template_member=True))
            elif clip := self.open_for(link, member, is_template_member=True):
                self.visit(clip, variables, is_clip=True)

    def _follow_materialx(self, link: Link, file: str, seen: set[str]) -> None:
        if file in seen:
            return
        seen.add(file)
        document = materialx.Document(file)
        for name in document.images:
            if locating.is_uri(name):
                link.uris.append(name)
            else:
                template = bool(sequences.TILE.search(name))
                location = locating.first_existing(materialx.places_of(name, file), template)
                self._add_location(link, location, template)
        for name in document.includes:
            if locating.is_uri(name):
                link.uris.append(name)
                continue
            location = locating.first_existing(materialx.places_of(name, file))
            # An include that is not found here may be in the engine's own library.
            if included := self._add_location(link, location, required=False):
                self._follow_materialx(link, included, seen)

    def _locate(self, link: Link, path: str, template: bool = False) -> str:
        """Look for a path, and tell the link where. Returns the place, if there is something to read there."""
        location = locating.locate(link.layer, path, self._search_path, template)
        if location.depends_on_settings:
            link.places += self._search_path.settings_files
        if location.unexplained:
            link.unexplained.append(path)
        return self._add_location(link, location, template)

    def _add_location(self, link: Link, location: Location, template: bool = False, required: bool = True) -> str:
        """Add a location to a link. Returns the place that was found, unless it is of no use."""
        if locating.is_uri(location.found):
            link.uris.append(location.found)
        for place in (*location.vacant, location.found):
            if not place or locating.is_uri(place):
                continue
            is_inside_archive = usdz.is_inside_archive(place)
            if not location.found and not is_inside_archive:
                self._first_look.note_absence(place, template)
            if template and not is_inside_archive:
                self._first_look.note_template(place)
                link.templates.append(place)
            else:
                self._first_look.note_file(place)
                link.places.append(usdz.file_on_disk(place))
        problem = _problem_with(location)
        if problem and required:
            link.problems.append(problem)
        return "" if problem else location.found


def _problem_with(location: Location) -> Problem | None:
    place = location.found or location.vacant[0]
    file = usdz.file_on_disk(place)
    if fault := fault_of(file):
        return Problem(file, fault)
    if location.found:
        return None
    # If a whole archive is absent, that is the file to sync, and not what would be inside it.
    return Problem(place if os.path.isfile(file) else file)


def variables_of(layer: Any) -> Variables:
    """Return the expression variables that a layer sets. The USD of an older engine has none."""
    return dict(getattr(layer, "expressionVariables", {}))


def _evaluated(path: str, variables: Variables) -> str:
    if not path.startswith("`") or not hasattr(Sdf, "VariableExpression"):
        return path
    value = Sdf.VariableExpression(path).Evaluate(variables).value
    return value if isinstance(value, str) else ""


def fault_of(file: str | Path) -> str:
    """Say why a file that exists can be of no use, completing "<file> is ...". Empty if it is sound, or absent."""
    try:
        with open(file, "rb", buffering=0) as stream:
            start = stream.read(len(LFS_MARK))
    except OSError:
        return ""
    if not start:
        return "empty. Sync or export it again"
    if start == LFS_MARK:
        return "a Git LFS pointer. Run `git lfs pull`"
    if str(file).lower().endswith(".usdz") and not zipfile.is_zipfile(file):
        return "not a zip file. Sync or export it again"
    return ""


def explain(error: Any) -> str:
    """Return the first thing that USD says in an exception, on one line."""
    try:
        said = [item.commentary for item in error.args if hasattr(item, "commentary")] or [str(error)]
    except UnicodeError:
        return "it holds text that is not UTF-8"
    return " ".join(said[0].split())[:400]
