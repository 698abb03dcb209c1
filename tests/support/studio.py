"""A project with stages, on the headless engine."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import usd_cache_persistence as ucp
from fake_unreal import Placed

REPOSITORY = Path(__file__).parents[2]
SHARED = REPOSITORY.parent / "shared"
CACHE = "/Game/UsdAssetCache"
STAGE_ACTOR = "/Script/USDStage.UsdStageActor"
both_caches = pytest.mark.parametrize("unreal_version", ["5.4", "5.8"])
budgeted = pytest.mark.parametrize("unreal_version", ["5.4"])
directory = pytest.mark.parametrize("unreal_version", ["5.6"])
latest = pytest.mark.parametrize("unreal_version", ["5.8"])

SCRATCH = (".lock", ".index")
STAGE = """#usda 1.0
def Mesh "{name}" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
    point3f[] points = [(0, 0, 0), ({shape}, {revision}, 0), (0, 1, 0)]
    rel material:binding = </{look}Look>
}}
def Material "{look}Look" {{
    def Shader "Texture" {{
        float inputs:tint = {tint}
        asset inputs:file = @{texture}@
    }}
}}
{extra}
"""
ROCK = """#usda 1.0
(defaultPrim = "Rock")
def Xform "Rock" {{
    def Mesh "Geom" {{
        point3f[] points = [({points}, 0, 0)]
        color3f[] primvars:displayColor = [(1, 0, 0)]
    }}
}}
"""
INSTANCE = """#usda 1.0
def Xform "Rock" (instanceable = true; references = @./parts/rock.usda@) {{
    double3 xformOp:translate = ({x}, 0, 0)
}}
"""


def run_ucp(*words, cwd, env=None):
    command = [sys.executable, "-m", "usd_cache_persistence", *map(str, words)]
    return subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})},
        capture_output=True,
        encoding="utf-8",
    )


def run_json(*words, cwd, code=0, env=None):
    process = run_ucp(*words, "--json", cwd=cwd, env=env)
    assert process.returncode == code, process.stdout + process.stderr
    return json.loads(process.stdout)


def tree(root):
    """Every file's time and content, apart from logs, locks and the content index."""
    files = (
        file for file in root.rglob("*") if file.is_file() and "Logs" not in file.parts and file.suffix not in SCRATCH
    )
    return {file.relative_to(root).as_posix(): (file.stat().st_mtime_ns, file.read_bytes()) for file in files}


def outcomes(result):
    return {Path(stage.stage).stem: stage.outcome for stage in result.stages}


def reasons(plan):
    return sorted(row.reason for row in plan.remove)


def from_a_later_engine(data):
    """Give a package's bytes a layout number that no engine has yet."""
    return data[:4] + (-10).to_bytes(4, "little", signed=True) + data[8:]


def looks(cache, plans=True):
    """What both sources must agree on."""
    results = [cache.list(), *(cache.list(kind=kind) for kind in ("superseded", "edited"))]
    results += [cache.status(), cache.check(), cache.budget(), cache.plan_prune(), cache.plan_prune(20_000)] * plans
    return [
        {k: v for k, v in result.to_json().items() if k not in ("source", "headless", "notes")} for result in results
    ]


class Files:
    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    @property
    def files(self):
        return ucp.open_cache(project=self.root)

    def policy(self, *lines):
        return self.write("Config/DefaultUSDCachePersistence.ini", "\n".join(("[Cache]", *lines)) + "\n")

    def stage(self, name, revision=0, look=None, tint=0, size=1000, texture=None, extra="", file=None):
        """One mesh, one material and one texture. Stages with the same look share the last two."""
        look = look or name
        if texture is None and not (self.root / f"USD/tex/{look}.png").exists():
            self.write(f"USD/tex/{look}.png", random.Random(look).randbytes(size))
        shape = sum(ord(letter) * 131**i for i, letter in enumerate(name)) % 1_000_003
        values = {"revision": revision, "look": look, "tint": tint, "extra": extra}
        text = STAGE.format(name=name, shape=shape, texture=texture or f"./tex/{look}.png", **values)
        return self.write(f"USD/{file or name}.usda", text).relative_to(self.root).as_posix()

    def repaint(self, look, paint="fresh paint"):
        self.write(f"USD/tex/{look}.png", paint)

    def instanced(self, name, x=0, points=1):
        """A stage whose only mesh is an instance's, and has a displayColor."""
        self.write("USD/parts/rock.usda", ROCK.format(points=points))
        return self.write(f"USD/{name}.usda", INSTANCE.format(x=x)).relative_to(self.root).as_posix()


class Studio(Files):
    def __init__(self, editor):
        super().__init__(editor.project)
        self.editor = editor
        self.unreal = editor.unreal

    @property
    def cache(self):
        return ucp.open_cache()

    @property
    def is_budgeted(self):
        return self.editor.version == "5.4"

    def warm(self, *names, **options):
        result = self.cache.warm([self.stage(name, **options) for name in names])
        assert result.ok, result
        return result

    def hashes(self, stage=None):
        return {entry.hash for entry in self.cache.list(stage=stage and f"USD/{stage}.usda")}

    def entry(self, stage, kind="StaticMesh"):
        (entry,) = self.cache.list(stage=f"USD/{stage}.usda", class_name=kind)
        return entry

    def file_of(self, entry):
        return self.editor.content / (entry.path.split(".")[0][len("/Game/") :] + ".uasset")

    def superseded(self, name="a", **change):
        """Warm a stage, change it and warm again. Returns the mesh that is left behind."""
        self.warm(name)
        old = self.entry(name)
        self.warm(name, **(change or {"revision": 1}))
        return old

    def open_stage(self, stage, cache=CACHE, transient=True):
        unreal = self.unreal
        actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
        actor = actors.spawn_actor_from_class(unreal.UsdStageActor, unreal.Vector(), unreal.Rotator(), transient)
        actor.set_editor_property("usd_asset_cache" if self.is_budgeted else "asset_cache", unreal.load_asset(cache))
        actor.set_root_layer(stage)
        return actor

    def is_served(self, stage, cache=CACHE):
        """Whether a new editor opens the stage without making anything, asked of the engine and not of the ledger."""
        self.editor.restart()
        self.unreal.AssetRegistryHelpers.get_asset_registry().search_all_assets(True)
        before = self.cache.assets.paths()
        self.open_stage(stage, cache)
        served = self.cache.assets.paths() == before and not self.cache.list(kind="dangling").entries
        self.editor.restart()
        return served

    def paint_of(self, stage, look=None):
        """The hash of the texture that the stage's material shows."""
        self.editor.restart()
        actor = self.open_stage(f"USD/{stage}.usda")
        texture = self.cache.assets.hash_of(actor.get_generated_assets(f"/{look or stage}Look")[1])
        self.editor.restart()
        return texture

    def save_all(self):
        self.editor.tick()
        self.unreal.EditorLoadingAndSavingUtils.save_dirty_packages(False, True)

    def map_by_hand(self, hash, asset):
        self.unreal.load_asset(CACHE).cache_asset(hash, self.unreal.SoftObjectPath(asset))
        self.save_all()

    def use_by_hand(self, stage):
        """What an artist without the plugin does: open a stage, save everything, restart."""
        self.open_stage(stage)
        self.save_all()
        self.editor.restart()

    def stage_actor(self, name, stage, cache=None, external=False, **options):
        properties = {"root_layer": self.unreal.FilePath(stage), **options}
        if cache:
            properties["usd_asset_cache" if self.is_budgeted else "asset_cache"] = self.unreal.load_asset(cache)
        return Placed(name, STAGE_ACTOR, properties, external=external)

    def start_plugin(self):
        source = REPOSITORY / "Content/Python/init_unreal.py"
        exec(compile(source.read_text(), str(source), "exec"), {})
