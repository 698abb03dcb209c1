"""Makes a scratch project in which to rehearse one of the task guides, with no Unreal.

    python examples/practice.py old-mesh Practice
    cd Practice/Game

It also puts the headless engine in `Practice/Engine`. `ucp` finds it there, so the guide's commands work as written.
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
from pathlib import Path

import fake_unreal
import usd_cache_persistence as ucp
from fake_unreal.standin import create_engine
from usd_cache_persistence.cli.main import execute

POLICY_FILE = "Config/DefaultUSDCachePersistence.ini"
CACHE = "/Game/UsdAssetCache"
LEVEL = "/Game/Maps/Quay"
PROP = """#usda 1.0
def Mesh "{prim}" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
    point3f[] points = [(0, 0, 0), ({width}, 0, 0), (0, 100, 0)]
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    rel material:binding = </Wood>
}}
def Material "Wood" {{
    token outputs:surface.connect = </Wood/Surface.outputs:surface>
    def Shader "Surface" {{
        uniform token info:id = "UsdPreviewSurface"
        float inputs:roughness = 0.5
        float inputs:metallic = {metallic}
        token outputs:surface
    }}
}}
"""


class Practice:
    """A small project, and what its artists do in it."""

    def __init__(self, root: Path, version: str) -> None:
        self.root = root
        self.write("Game.uproject", '{"FileVersion": 3}\n')
        execute(["install", "--only", "usd", "--project", str(root)])
        self.editor = fake_unreal.install(version, root, sandbox=False)

    def write(self, name: str, text: str) -> None:
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")

    def publish(self, name: str, width: int, metallic: int = 0, prim: str = "") -> None:
        self.write(f"USD/Props/{name}.usda", PROP.format(prim=prim or name, width=width, metallic=metallic))

    def place_stage_actor(self, name: str) -> None:
        unreal = self.editor.unreal
        cache_property = "usd_asset_cache" if self.editor.version == "5.4" else "asset_cache"
        properties = {"root_layer": unreal.FilePath(f"USD/Props/{name}.usda"), cache_property: unreal.load_asset(CACHE)}
        self.editor.create_map(LEVEL, [fake_unreal.Placed(name, "/Script/USDStage.UsdStageActor", properties)])

    def git(self, *words: str, may_fail: bool = False) -> None:
        subprocess.run(["git", *words], cwd=self.root, check=not may_fail, capture_output=True)

    def commit(self, message: str) -> None:
        self.git("add", "--all")
        self.git("commit", "--message", message)


def old_mesh(project: Practice) -> None:
    """A level uses a mesh with a tuned material, and then a new version of the prop is published."""
    project.write(POLICY_FILE, "[Cache]\n+Stages=USD/Props/*.usda\n")
    project.publish("Crate", width=100)
    ucp.open_cache().warm()
    project.editor.place_mesh(LEVEL, "/Game/UsdAssets/SM_Crate")
    unreal = project.editor.unreal
    wood = unreal.load_asset("/Game/UsdAssets/MI_Wood")
    unreal.MaterialEditingLibrary.set_material_instance_scalar_parameter_value(wood, "Roughness", 0.25)
    unreal.EditorAssetLibrary.save_loaded_asset(wood, only_if_is_dirty=False)
    project.publish("Crate", width=150, metallic=1)


def clean_up(project: Practice) -> None:
    """Three versions of a prop have been opened, before the project had this plugin."""
    for width in (100, 120, 150):
        project.publish("Crate", width)
        ucp.open_cache().warm("USD/Props/Crate.usda")
    project.place_stage_actor("Crate")
    project.editor.unreal.EditorAssetLibrary.duplicate_asset(
        "/Game/UsdAssets/SM_Crate", "/Game/UsdAssets/SM_Crate_Copy"
    )
    project.editor.unreal.EditorAssetLibrary.save_asset("/Game/UsdAssets/SM_Crate_Copy")
    shutil.rmtree(project.root / "Saved/USDCachePersistence/ledger")


def nightly_job(project: Practice) -> None:
    """Last night's job went well, and a prop has been published since."""
    project.write(POLICY_FILE, Path(__file__).with_name("DefaultUSDCachePersistence.ini").read_text("utf-8"))
    project.publish("Crate", width=100)
    project.publish("Barrel", width=60)
    ucp.open_cache().warm()
    project.editor.place_mesh(LEVEL, "/Game/UsdAssets/SM_Crate")
    project.publish("Crate", width=150)


def merge(project: Practice) -> None:
    """Two branches have each warmed a new prop whose prim is called Geom, and their merge has stopped at conflicts."""
    project.write(POLICY_FILE, "[Cache]\n+Stages=USD/Props/*.usda\nLedgerDirectory=Pipeline/UsdLedger\n")
    project.write(".gitignore", "Saved\nPlugins\n")
    project.write(".gitattributes", "*.uasset binary\n")
    project.git("init", "--initial-branch", "main")
    project.git("config", "user.name", "Practice")
    project.git("config", "user.email", "practice@example.com")
    project.publish("Crate", width=100)
    ucp.open_cache().warm()
    project.commit("Add a crate")
    project.git("branch", "buoy")
    for branch, prop, width in (("buoy", "Buoy", 40), ("main", "Barrel", 60)):
        project.git("checkout", branch)
        project.editor.restart()
        project.publish(prop, width, prim="Geom")
        ucp.open_cache().warm()
        project.commit(f"Add a {prop.lower()}")
    project.git("merge", "buoy", may_fail=True)


def engine_upgrade(project: Practice) -> None:
    """A project was last saved with 5.4, and its engine is now 5.8."""
    project.write(POLICY_FILE, f"[Cache]\n+Maps={LEVEL}\n")
    project.publish("Crate", width=100)
    ucp.open_cache().warm("USD/Props/Crate.usda")
    project.place_stage_actor("Crate")
    ucp.open_cache().warm()


SITUATIONS = {
    "old-mesh": old_mesh,
    "clean-up": clean_up,
    "nightly-job": nightly_job,
    "merge": merge,
    "engine-upgrade": engine_upgrade,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("guide", choices=SITUATIONS)
    parser.add_argument("folder", type=Path, help="a folder that does not exist yet")
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    if folder.exists():
        parser.error(f"{folder} exists already. Name a new folder.")
    create_engine(folder, "5.8")
    project = Practice(folder / "Game", "5.4" if arguments.guide == "engine-upgrade" else "5.8")
    SITUATIONS[arguments.guide](project)
    project.editor.close()
    print(f"The project is ready. Go to {project.root}, and follow the guide.")


if __name__ == "__main__":
    main()
