"""Our walk, compared with what USD itself makes of generated stages."""

import os
import random
from pathlib import Path

import pytest
from pxr import Ar, Pcp, Sdf, Usd, UsdUtils

from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.stages import sequences
from usd_cache_persistence.stages.dependencies import read_stage
from usd_cache_persistence.stages.first_look import FirstLook
from usd_cache_persistence.stages.search_path import SearchPath

# A layer names only those after it, so no stage has a cycle.
LAYERS = ("USD/root.usda", "USD/a.usda", "USD/in/b.usda", "USD/in/c.usda", "Library/d.usda")
CLIPS = ("USD/clip.1.usda", "USD/clip.2.usda")
IMAGES = ("USD/p.png", "USD/in/q.png", "USD/r.png", "Library/s.png", "USD/in/t.png")
# No generated stage has these, but a path that is searched for would find them if they arrived.
SHADOWS = ("USD/d.usda", "USD/in/d.usda", "USD/s.png", "USD/in/s.png", "Library/p.png")
SETTINGS = '[/Script/USDClasses.UsdProjectSettings]\n+DefaultResolverSearchPath=(Path="{}")\n'


class Generator:
    """Writes layers with sublayers, references, payloads, variants, clips and values. Some files are left out."""

    def __init__(self, seed):
        self.dice = random.Random(seed)

    def path(self, source, targets):
        target = self.dice.choice(targets)
        if target.startswith("Library/") or (target.count("/") == 1 and self.dice.random() < 0.3):
            return os.path.basename(target)
        return "./" + Path(os.path.relpath(target, os.path.dirname(source))).as_posix()

    def samples(self, source, times):
        pairs = ", ".join(f"{time}: @{self.path(source, IMAGES)}@" for time in times)
        return f"asset file.timeSamples = {{{pairs}}}"

    def value(self, source):
        default = f"asset file = @{self.path(source, IMAGES)}@"
        return self.dice.choice([default, default, self.samples(source, (1, 2)), "asset file = None", "asset file", ""])

    def clips(self, source):
        folder = "./" + Path(os.path.relpath("USD", os.path.dirname(source))).as_posix()
        listed = f"asset[] assetPaths = [@{folder}/clip.1.usda@, @{folder}/clip.2.usda@]\n"
        listed += "double2[] active = [(1, 0), (2, 1)]"
        templated = f'string templateAssetPath = "{folder}/clip.#.usda"\ndouble templateStartTime = 1\n'
        templated += f"double templateEndTime = {self.dice.choice([1, 2])}\ndouble templateStride = 1"
        return f'clips = {{dictionary default = {{string primPath = "/P"\n{self.dice.choice([listed, templated])}}}}}'

    def arc(self, source, later):
        if not later or self.dice.random() < 0.3:
            return ""
        edit = self.dice.choice(["prepend", "prepend", "append", "delete", "", ""])
        kind = self.dice.choice(["references", "payload"])
        prim = self.dice.choice(["", "", "</P>", "</P/Child>"])
        return f"{edit} {kind} = @{self.path(source, later)}@{prim}"

    def layer(self, source, later):
        sublayers = f"subLayers = [@{self.path(source, later)}@]" if later and self.dice.random() < 0.4 else ""
        clips = self.clips(source) if self.dice.random() < 0.3 else ""
        variants = "\n".join(f'"{name}" ({self.arc(source, later)}) {{\n{self.value(source)}\n}}' for name in "xy")
        return f"""#usda 1.0
            (
                defaultPrim = "P"
                {sublayers}
            )
            def "P" (
                {self.arc(source, later)}
                {clips}
            ) {{
                {self.value(source)}
                def "Child" (
                    variants = {{string look = "{self.dice.choice("xy")}"}}
                    prepend variantSets = "look"
                ) {{
                    variantSet "look" = {{
                        {variants}
                    }}
                }}
            }}
        """

    def write(self, project):
        for number, name in enumerate(LAYERS):
            if number == 0 or self.dice.random() < 0.85:
                project.write(name, self.layer(name, LAYERS[number + 1 :]))
        for time, name in enumerate(CLIPS, start=1):
            project.write(name, f'#usda 1.0\ndef "P" {{\n{self.samples(name, [time])}\n}}\n')
        for name in IMAGES:
            if self.dice.random() < 0.6:
                project.write(name, "paint")


def usd_answer(root):
    """The files that USD reads for the composed stage, and the names of those that it asks for in vain."""
    quiet = UsdUtils.CoalescingDiagnosticDelegate()
    stage = Usd.Stage.Open(str(root / LAYERS[0]))
    read, wanted = set(), set()
    for prim in stage.TraverseAll():
        attribute = prim.GetAttribute("file")
        for time in (attribute.GetTimeSamples() or [0]) if attribute else ():
            value = attribute.Get(time)
            if isinstance(value, Sdf.AssetPath) and value.resolvedPath:
                read.add(value.resolvedPath)
            elif isinstance(value, Sdf.AssetPath):
                wanted.add(os.path.basename(value.path))
    for error in stage.GetCompositionErrors():
        if error.errorType in (Pcp.ErrorType_InvalidAssetPath, Pcp.ErrorType_InvalidSublayerPath):
            wanted.add(os.path.basename(str(error).split("@")[1]))
    read.update(layer.realPath for layer in stage.GetUsedLayers() if not layer.anonymous)
    quiet.TakeUncoalescedDiagnostics()
    return {Path(os.path.relpath(file, root)).as_posix() for file in read}, wanted


@pytest.fixture
def library(project):
    folder = (project.root / "Library").as_posix()
    project.write("Config/DefaultUSDCore.ini", SETTINGS.format(folder))
    Ar.DefaultResolver.SetDefaultSearchPath([folder])
    yield
    Ar.DefaultResolver.SetDefaultSearchPath([])


@pytest.mark.parametrize("seed", [*range(40), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(40, 200))])
def test_the_walk_agrees_with_usd(project, library, seed):
    Generator(seed).write(project)
    with read_stage(Project.at(project.root / "Game.uproject"), LAYERS[0], load_payloads=True) as found:
        pass
    read, wanted = answer = usd_answer(project.root)
    assert read <= found.files
    assert {os.path.basename(name) for name in found.missing} == wanted
    assert not found.opaque

    watched = found.files | found.missing | found.vacant
    for name in (*LAYERS, *IMAGES, *SHADOWS):
        if name not in watched and not any(sequences.fits(template, name) for template in found.sequences):
            project.write(name, '#usda 1.0\n(defaultPrim = "P")\ndef "P" {\nasset file = @new.png@\n}\n')
    assert usd_answer(project.root) == answer, "a file that is not watched has changed the stage"


@pytest.mark.parametrize(
    ("association", "expected"), [("5.4", ["Old"]), ("5.6", ["New", "Last"]), ("{a source build}", ["New", "Last"])]
)
def test_the_search_path_is_read_from_the_file_that_this_engine_reads(project, monkeypatch, association, expected):
    monkeypatch.setenv("PXR_AR_DEFAULT_SEARCH_PATH", "Variable")
    file = project.write("Game.uproject", f'{{"EngineAssociation": "{association}"}}')
    project.write("Config/DefaultUSDImporter.ini", SETTINGS.format("Old"))
    lines = ['+{}=(Path="Gone")', '-{}=(Path="Gone")', '+{}=(Path="")', '+{}=(Path="unclosed', "+{}=(path=Last)"]
    text = SETTINGS.format("New") + "\r\n".join(line.format("DefaultResolverSearchPath") for line in lines)
    project.write("Config/DefaultUSDCore.ini", text.encode("utf-16"))
    first_look = FirstLook(Project.at(file), digests=None)
    folders = SearchPath.for_stage(Project.at(file), project.root / "a.usda", first_look).library_folders
    assert folders == tuple(os.path.abspath(folder) for folder in (*expected, "Variable"))
