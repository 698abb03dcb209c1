"""What a stage depends on: the paths in its layers, as the resolver finds them and the composed stage uses them."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pxr import Ar, Tf, Usd, UsdUtils

from usd_cache_persistence.errors import UcpError
from usd_cache_persistence.project.paths import Project, is_stage_uri
from usd_cache_persistence.stages import held_layers, locating, sequences, uris, usdz, variants
from usd_cache_persistence.stages.authored import CLIPS, Use
from usd_cache_persistence.stages.composed import Composed, Need, require_not_altered, strongest_opinion
from usd_cache_persistence.stages.first_look import FirstLook
from usd_cache_persistence.stages.known_layers import KnownLayers
from usd_cache_persistence.stages.patterns import state_layer
from usd_cache_persistence.stages.search_path import SETTING, SearchPath
from usd_cache_persistence.stages.walk import LayerWalk, Link, Problem, explain, fault_of, variables_of

# USD ends a warning with the address of the stage in memory, which differs from run to run.
_STAGE_ADDRESS = re.compile(r" \(\w[\w ]* on stage @.*")

_ANONYMOUS_LAYER = re.compile(r",?@anon:[^@]*@")


@dataclass
class Dependencies:
    """What one stage depends on. Files are named as `Project.name_of` names them."""

    # What to open: the root layer's file, or its URI if a resolver does not keep it in a file.
    root: Path | str = ""
    files: set[str] = field(default_factory=set)
    # The digest that each of those had before it was read.
    digests: dict[str, str] = field(default_factory=dict)
    # Files that the composed stage needs, and that are absent or of no use.
    missing: set[str] = field(default_factory=set)
    # Other places where a file that arrived could change the stage.
    vacant: set[str] = field(default_factory=set)
    # Each template of tiles or clips, with the files that fit it.
    sequences: dict[str, list[str]] = field(default_factory=dict)
    # URIs, and paths that the resolver finds in a way of its own. Nothing can be said of whether they changed.
    opaque: set[str] = field(default_factory=set)
    # Why each of those URIs leads nowhere that does.
    unresolved: dict[str, str] = field(default_factory=dict)
    # What USD cannot compose for another reason than a missing file.
    errors: list[str] = field(default_factory=list)
    prims: list[str] = field(default_factory=list)
    # The files, and the templates of tiles, that each Material prim reads.
    images: dict[str, set[str]] = field(default_factory=dict)
    # Material prims of a MaterialX document, whose hash covers that document and no path.
    portable: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    # The variant selections that lead on from this one.
    selections: list[str] = field(default_factory=list)


@contextlib.contextmanager
def read_stage(
    project: Project,
    stage: str,
    load_payloads: bool,
    sets: Collection[str] = (),
    selection: str = "",
    known_layers: KnownLayers | None = None,
) -> Iterator[Dependencies]:
    """Find what a stage depends on, and hold its layers open so that the engine need not parse them again.

    With variant `sets`, only what `selection` uses counts, and an actor that opens the stage gets that selection.
    A caller that records digests, or that reads many stages, gives the same `known_layers` for all of them, and
    calls its `release_all` after the last stage.
    """
    known_layers = known_layers or KnownLayers()
    place = uris.require_resolved(stage) if is_stage_uri(stage) else stage
    if is_stage_uri(stage) and not os.path.isfile(place):
        # Nothing walks this stage, so nothing would notice that a layer which is still open is out of date.
        known_layers.release_all()
        with _errors_explained():
            prims = uris.prims_of(stage, load_payloads)
        yield Dependencies(root=stage, opaque={stage}, prims=prims)
        return
    # While this exists, USD's warnings come to us and not to the terminal.
    diagnostics = UsdUtils.CoalescingDiagnosticDelegate()
    reader = _StageReader(project, place, load_payloads, sets, selection, known_layers)
    try:
        with _errors_explained():
            found = reader.read(diagnostics)
        if place != stage:
            # The resolver may lead to another file tomorrow.
            found.opaque.add(stage)
        if selection:
            with variants.offered(reader.selected_stage):
                yield found
        else:
            yield found
        reader.keep_layers_open()
    finally:
        # An error's traceback holds this frame. It must not keep the layers in USD's memory.
        reader.close()
        del diagnostics


@contextlib.contextmanager
def _errors_explained() -> Iterator[None]:
    try:
        yield
    except Tf.ErrorException as error:
        raise UcpError(f"USD cannot read it: {explain(error)}") from None
    except UnicodeError:
        raise UcpError(
            "its name, or the name of a file that it uses, is not UTF-8, which USD needs. Rename that file."
        ) from None


class _StageReader:
    """Walks a stage's layers, composes it, and puts the two answers together."""

    def __init__(
        self,
        project: Project,
        stage: str,
        load_payloads: bool,
        sets: Collection[str],
        selection: str,
        known_layers: KnownLayers,
    ) -> None:
        self._project = project
        self._file = project.root / stage
        self._load_payloads = load_payloads
        self._sets = sets
        self._selection = selection
        self._known_layers = known_layers
        self._first_look = FirstLook(project, known_layers.digests)
        self._name = self._first_look.name_of
        self._search_path = SearchPath.for_stage(project, self._file, self._first_look)
        self._walk = LayerWalk(self._search_path, self._first_look, known_layers)
        self._found = Dependencies(root=self._file)
        self.selected_stage: Any = None

    def keep_layers_open(self) -> None:
        """Keep the layers for the next stage, once the engine has finished with this one."""
        self._known_layers.keep_open(self._walk.layers_with_versions())

    def close(self) -> None:
        del self._walk, self.selected_stage

    def read(self, diagnostics: Any) -> Dependencies:
        self._require_stage_file()
        require_not_altered(self._file, self._load_payloads)
        context = Ar.GetResolver().CreateDefaultContextForAsset(str(self._file))
        with Ar.ResolverContextBinder(context):
            # Stands for the files that no path names: the root layer and the state layer.
            start = Link(places=[str(self._file), state_layer(str(self._file))])
            try:
                root, state = self._walk_layers(start)
            finally:
                # The last stage's layers that this stage uses stay open, because the walk now holds them.
                # The rest have not been compared with their files, and must close before USD can use them.
                self._known_layers.release_all()
            links = [start, *(link for links in self._walk.links.values() for link in links)]
            # The walk has been through variants that are not selected, so its warnings say nothing of the stage.
            diagnostics.TakeUncoalescedDiagnostics()
            stand_ins = held_layers.open_among(_unusable_layer_files(links))
            composed = self._compose(root, state, links)
            usd_warnings = _take_warnings(diagnostics)
            self._add_files(start, links, composed)
            self._judge_problems(links, composed, stand_ins)
            self._describe(links, composed)
            # USD warns of every composition error, so without a warning no prim has to be asked.
            if usd_warnings:
                self._found.errors = sorted(set(map(self._without_places, composed.errors())))
        self._found.warnings = list(dict.fromkeys([*self._found.warnings, *usd_warnings]))
        if self._selection:
            self.selected_stage = composed.stage
        return self._found

    def _require_stage_file(self) -> None:
        """For each of these, USD would report no dependencies and no error."""
        # This raises UnicodeError for a name that cannot be passed to USD.
        str(self._file).encode()
        if self._file.is_dir():
            raise UcpError("it is a folder. Name a stage, or a pattern such as Folder/**/*.usd*.")
        if not self._file.exists():
            raise UcpError("the file does not exist. Stage paths are relative to the project.")
        if fault := fault_of(self._file):
            raise UcpError(f"the file is {fault}.")

    def _walk_layers(self, start: Link) -> tuple[Any, Any]:
        """Returns the root layer, and the state layer or None."""
        root = self._walk.open(str(self._file))
        if not root:
            raise UcpError("USD does not recognise it as a stage. Check its extension and its first line.")
        state_file = state_layer(str(self._file))
        state = self._walk.open_for(start, state_file) if self._first_look.note_file(state_file) else None
        self._walk.visit(root, variables_of(root))
        if state:
            self._walk.visit(state, variables_of(root))
        return root, state

    def _compose(self, root: Any, state: Any, links: list[Link]) -> Composed:
        try:
            return Composed(root, state, self._load_payloads, self._selection)
        except Tf.ErrorException:
            # USD only warns of a reference that it cannot read, but it raises for a clip, and does not say why.
            clip_links = [link for link in links if link.item and link.item.use in CLIPS]
            faulty = [problem for link in clip_links for problem in link.problems if problem.fault]
            if faulty:
                raise UcpError(f"{self._name(faulty[0].place)} is {faulty[0].fault}.") from None
            raise

    def _without_places(self, error: str) -> str:
        """Leave out what differs from machine to machine, and from run to run."""
        for root in (str(self._project.root) + os.sep, self._project.root.as_posix() + "/"):
            error = error.replace(root, "")
        return _ANONYMOUS_LAYER.sub("", " ".join(error.split()))

    def _add_files(self, start: Link, links: list[Link], composed: Composed) -> None:
        if self._sets:
            links = [start, *self._selected_links(composed)]
        links = [*links, _link_to_used_layers(composed)]
        found = self._found
        for place in {place for link in links for place in link.places}:
            if self._first_look.note_file(place):
                found.files.add(self._name(place))
            # Some exporters write a folder where a texture was left unset. No file can arrive there.
            elif not os.path.isdir(place):
                found.vacant.add(self._name(place))
        for template in sorted({template for link in links for template in link.templates}):
            members = self._first_look.note_template(template)
            found.sequences[self._name(template)] = members
            found.files.update(members)
        found.digests = {name: digest for name, digest in self._first_look.noted.items() if name in found.files}
        for link in links:
            found.vacant.update(link.unreal_content)
            found.opaque.update(link.uris, link.unexplained)
            found.unresolved.update({uri: uris.why_unresolved(uri) for uri in link.uris if _leads_nowhere(uri)})
            found.warnings += map(_unexplained_warning, link.unexplained)

    def _selected_links(self, composed: Composed) -> Iterator[Link]:
        """Leave out what only the variants that are not selected lead to."""
        reached = {layer.identifier for layer in composed.stage.GetUsedLayers()}
        pending = list(reached)
        while pending:
            for link in self._walk.links.get(pending.pop(), ()):
                if not _is_in_another_variant(link, composed):
                    yield link
                    pending += set(link.layers_below) - reached
                    reached.update(link.layers_below)

    def _judge_problems(self, links: list[Link], composed: Composed, stand_ins: set[str]) -> None:
        """Report each file that is missing or faulty, according to how much the stage needs it.

        `stand_ins` are those of the files for which USD still has an old layer in memory. If the stage needs one of
        them, it is refused, because the engine would generate from that old layer.
        """
        found = self._found
        for link in links:
            for problem in link.problems:
                need = _need_of(link, problem, composed)
                self._judge(problem, need)
                if need is Need.NEEDED and problem.place in stand_ins:
                    raise UcpError(self._stand_in_message(problem))
        found.vacant -= found.missing

    def _stand_in_message(self, problem: Problem) -> str:
        return (
            f"{self._name(problem.place)} is {problem.fault or 'missing'}. An older copy of it is open in this editor, "
            "and the engine would use that. Restore the file or close what uses it, and warm again."
        )

    def _judge(self, problem: Problem, need: Need) -> None:
        name = self._name(problem.place)
        if need is Need.NOT_SELECTED:
            state = problem.fault or "missing"
            self._found.warnings.append(
                f"{name} is {state}, but only a variant that is not selected, or a payload that is not loaded, "
                "needs it."
            )
        elif need is Need.NEEDED:
            if problem.stops_the_warm:
                raise UcpError(f"{name} is {problem.fault}.")
            self._found.missing.add(name)
            if problem.fault:
                self._found.warnings.append(f"{name} is {problem.fault}.")

    def _describe(self, links: list[Link], composed: Composed) -> None:
        """Add what the warm needs besides the files: the prims, their images, and the next selections."""
        found = self._found
        found.prims = [str(prim.GetPath()) for prim in composed.prims]
        # Going through every shading network is slow, and finds nothing in a stage that names no image.
        if any(map(_may_lead_to_images, links)):
            for material, attribute in composed.material_images():
                self._add_image(material, attribute, Usd.TimeCode.Default())
                if attribute.GetNumTimeSamples():
                    self._add_image(material, attribute, Usd.TimeCode(attribute.GetTimeSamples()[0]))
        if self._sets:
            before = composed.sets_before_last_step
            found.selections = variants.next_selections(composed.stage, self._sets, self._selection, before)

    def _add_image(self, material: str, attribute: Any, time: Any) -> None:
        value = attribute.Get(time)
        spec = strongest_opinion(attribute, time)
        if not value or not spec or not spec.layer.realPath or locating.is_uri(value.path):
            return
        if spec.layer.realPath.lower().endswith(".mtlx"):
            self._found.portable.add(material)
        place = value.resolvedPath
        if sequences.TILE.search(value.path):
            place = locating.locate(spec.layer, value.path, self._search_path, template=True).found
        if place:
            self._found.images.setdefault(material, set()).add(self._name(usdz.file_on_disk(place)))


def _leads_nowhere(uri: str) -> bool:
    # A template of tiles is not an address until a tile's number is filled in.
    return locating.is_uri(uri) and not uris.resolve(sequences.TILE.sub("1001", uri))


def _take_warnings(diagnostics: Any) -> list[str]:
    texts = (" ".join(item.commentary.split()) for item in diagnostics.TakeUncoalescedDiagnostics())
    return [_STAGE_ADDRESS.sub("", text) for text in texts]


def _link_to_used_layers(composed: Composed) -> Link:
    """A file format plugin can bring in layers that no path names."""
    link = Link()
    for layer in composed.stage.GetUsedLayers():
        if layer.anonymous:
            continue
        place = str(layer.realPath) or layer.identifier
        if locating.is_uri(place):
            link.uris.append(place)
        else:
            link.places.append(usdz.file_on_disk(place))
    return link


def _unusable_layer_files(links: list[Link]) -> set[str]:
    """Return the files that are wanted as layers, and are absent or cannot be read."""
    to_layers = [link for link in links if link.item is None or link.item.use is not Use.VALUE]
    return {problem.place for link in to_layers for problem in link.problems}


def _is_in_another_variant(link: Link, composed: Composed) -> bool:
    item = link.item
    if item is None or item.prim_path is None or not item.prim_path.ContainsPrimVariantSelection():
        return False
    return not composed.selects(link.layer, item)


def _need_of(link: Link, problem: Problem, composed: Composed) -> Need:
    if link.item is None:
        return Need.NEEDED
    need = composed.need_of(link.layer, link.item)
    if need is not Need.NEEDED or not problem.is_template_member:
        return need
    is_played = composed.plays_clip(link.layer, link.item, problem.place)
    return Need.NEEDED if is_played else Need.NOT_SELECTED


def _may_lead_to_images(link: Link) -> bool:
    if link.item is not None and link.item.use is Use.VALUE:
        return True
    return any(place.lower().endswith(".mtlx") for place in link.places)


def _unexplained_warning(path: str) -> str:
    return (
        f"USD does not find {path} where the project's search path says that it should, so changes to it cannot be "
        f"seen. If {SETTING} was changed while this editor was open, restart the editor and warm again."
    )
