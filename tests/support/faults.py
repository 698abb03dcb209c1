"""Stops a command at each of its steps in turn, and checks what the next command finds.

Run as `faults.py SCENARIO VERSION FOLDER`. It prints how many fault points there were of each kind.
It is a process of its own because it forks, which is unsafe beside the threads of a test runner.
"""

import contextlib
import errno
import itertools
import json
import os
import re
import shutil
import sys
import traceback
from pathlib import Path

os.environ["PXR_WORK_THREAD_LIMIT"] = "1"

import fake_unreal
import usd_cache_persistence as ucp
from harbour import MAP, Harbour
from scene import LEVEL, Scene
from sharding import run_farm_verb, warm_twin_shards
from studio import CACHE, Studio
from usd_cache_persistence.base import storage

KILLED, UNTOUCHED, SURVIVED = 77, 78, 79
# These hold the times of files, and only ever save reading a file again.
SHORTCUTS = ("sources.json", "packages.json")
WRITING = os.O_WRONLY | os.O_RDWR
# The steps that each fault strikes, and its error. A full disk stays full, and a held file stays held.
FAULTS = {
    "killed": ({"engine", "open", "fsync", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.utime"}, None),
    "full disk": ({"open", "fsync", "os.mkdir"}, errno.ENOSPC),
    "denied rename": ({"os.rename", "os.remove"}, errno.EACCES),
}


class Scenario:
    def __init__(self, version, root):
        self.version, self.root = version, root
        self.prepare(self.start())

    def start(self):
        return Studio(fake_unreal.install(self.version, self.root, sandbox=False))

    def ready(self, studio):
        """What happens in the same process before the command, with no faults."""


class Prune(Scenario):
    def prepare(self, studio):
        studio.warm("pinned", "tuned")
        studio.cache.pin("USD/pinned.usda")
        studio.cache.warm()
        self.precious = {}
        if not studio.is_budgeted:
            tuned = studio.entry("tuned")
            studio.editor.edit_asset(tuned.path)
            studio.warm("tuned", revision=1)
            self.precious = {studio.file_of(tuned): studio.file_of(tuned).read_bytes()}
        studio.superseded(look="other", revision=1)
        self.everything = studio.hashes()
        self.kept = self.everything - {row.hash for row in studio.cache.plan_prune().remove}
        assert len(self.everything - self.kept) == 3

    def act(self, studio):
        studio.cache.plan_prune().apply()

    def whole(self, hashes):
        studio = self.start()
        assert all(map(studio.cache.assets.get, hashes))
        assert all(file.read_bytes() == content for file, content in self.precious.items())
        return studio

    def undo(self):
        with contextlib.suppress(ucp.UcpError):
            self.start().cache.undo()
        assert self.whole(self.everything).cache.check().ok

    def verify(self):
        self.whole(self.kept)
        with restored_afterwards(self.root):
            self.undo()
        self.act(self.start())
        assert self.whole(self.kept).hashes() == self.kept
        assert not self.start().cache.status().shares["untracked"].entries
        self.undo()


class Undo(Prune):
    def prepare(self, studio):
        super().prepare(studio)
        super().act(studio)

    def act(self, studio):
        studio.cache.undo()

    def verify(self):
        self.whole(self.kept)
        self.undo()


class Warm(Prune):
    def prepare(self, studio):
        super().prepare(studio)
        studio.stage("a", revision=2)

    def act(self, studio):
        return studio.cache.warm("USD/a.usda")

    def verify(self):
        assert self.act(self.whole(self.everything)).ok
        self.start().cache.plan_prune().apply()
        studio = self.whole(self.start().hashes("pinned"))
        assert self.act(studio).stages[0].outcome == "unchanged"
        assert studio.cache.check().ok


class Rebuild(Scenario):
    def prepare(self, studio):
        studio.warm("a")
        self.precious = None
        if not studio.is_budgeted:
            studio.editor.edit_asset(studio.entry("a").path)
            self.precious = studio.file_of(studio.entry("a")).read_bytes()
        self.old = studio.paint_of("a")
        studio.repaint("a")
        studio.cache.warm("USD/a.usda")

    def act(self, studio):
        return studio.cache.warm("USD/a.usda", rebuild=True, apply=True)

    def verify(self):
        assert self.precious in (None, *(file.read_bytes() for file in self.root.rglob("*SM_a.uasset")))
        self.start().cache.warm("USD/a.usda")
        assert self.act(self.start()).ok
        assert self.start().paint_of("a") != self.old
        assert (found := self.start().cache.check()).ok, found


class Repaint(Scenario):
    """The rebuild that a warm does by itself."""

    def prepare(self, studio):
        studio.warm("a", "b", look="wood")
        self.old = studio.paint_of("a", "wood")
        studio.repaint("wood")

    def act(self, studio):
        return studio.cache.warm("USD/a.usda", "USD/b.usda")

    def verify(self):
        assert not len(self.start().cache.list(kind="edited"))
        assert (warmed := self.act(self.start())).ok, warmed
        studio = self.start()
        assert studio.paint_of("b", "wood") != self.old
        studio.cache.prune(apply=True)
        assert (found := studio.cache.check()).ok, found
        kinds = {kind: share.entries for kind, share in studio.cache.status().shares.items() if share.entries}
        assert kinds == {"current": 4}, kinds


class Relink(Scenario):
    """A tuned material and a new mesh reach a level and an actor's package."""

    def start(self):
        scene = Scene.__new__(Scene)
        Studio.__init__(scene, fake_unreal.install(self.version, self.root, sandbox=False))
        return scene

    def prepare(self, studio):
        scene = Scene(studio.editor)
        scene.publish()
        scene.editor.place_mesh(LEVEL, scene.mesh)
        scene.editor.place_mesh("/Game/Maps/Yard", scene.mesh, external=True)
        scene.tune(scene.material, Roughness=0.3)
        scene.publish(shape=2, metallic=1)
        self.newest = [(scene.mesh, scene.material)]
        self.before = self.packages(scene)

    def packages(self, scene):
        return {name: content for name, content in scene.contents().items() if name.endswith((".uasset", ".umap"))}

    def act(self, scene):
        return scene.cache.relink(apply=True)

    def undo(self):
        with contextlib.suppress(ucp.UcpError):
            self.start().cache.undo()
        assert self.packages(self.start()) == self.before

    def verify(self):
        with restored_afterwards(self.root):
            self.undo()
        assert (result := Relink.act(self, self.start())).ok, result
        scene = self.start()
        assert scene.shown() == self.newest
        assert scene.scalar(self.newest[0][1], "Roughness") == 0.3
        assert (found := scene.cache.check(strict=True)).ok, found


class UndoRelink(Relink):
    def prepare(self, studio):
        super().prepare(studio)
        assert super().act(self.start()).ok

    def act(self, scene):
        return scene.cache.undo()


class SetAside(Relink):
    """A repaint of a tuned material that a level uses."""

    def prepare(self, studio):
        scene = Scene(studio.editor)
        scene.publish()
        scene.editor.place_mesh(LEVEL, scene.mesh)
        scene.tune(scene.material, Roughness=0.3)
        self.texture = scene.texture.partition(".")[0]
        scene.repaint("wood", "second paint")

    def act(self, scene):
        return scene.cache.warm()

    def verify(self):
        assert (result := self.act(self.start())).ok, result
        scene = self.start()
        relinked = scene.cache.relink(apply=True)
        ((_, material),) = scene.shown()
        assert self.texture not in scene.references(material)
        # A warm that is killed between saving a file and noting it leaves an asset whose base is not known.
        is_listed = any("Roughness is 0.3" in row.reason for row in relinked.skipped)
        assert is_listed or scene.scalar(material, "Roughness") == 0.3


class Retire(Scenario):
    def prepare(self, studio):
        studio.policy("[Cache /Game/Old]", "AssetDirectory=/Game/UsdAssets", "+PinnedStages=USD/b.usda")
        studio.warm("a")
        ucp.open_cache("/Game/Old").warm(studio.stage("b"))
        studio.editor.create_map(LEVEL, [studio.stage_actor("Set", "USD/b.usda", "/Game/Old")])
        self.before = self.files()

    def files(self):
        patterns = ("Content/**/*.uasset", "Content/**/*.umap", "Config/*.ini", "Saved/*/ledger/*/*.json")
        files = (file for pattern in patterns for file in self.root.glob(pattern))
        return {file: file.read_bytes() for file in files if file.name != "UsdAssetCache.uasset"}

    def act(self, studio):
        return studio.cache.retire("/Game/Old", apply=True)

    def verify(self):
        with restored_afterwards(self.root):
            with contextlib.suppress(ucp.UcpError):
                self.start().cache.undo()
            assert self.files() == self.before
        if (self.root / "Content/Old.uasset").exists():
            self.act(self.start())
        studio = self.start()
        assert [row.path for row in studio.cache.status().caches] == [CACHE]
        assert len(studio.cache.list(kind="current", pinned=True)) == 3


class Regenerate(Scenario):
    """A fix of an empty file."""

    def prepare(self, studio):
        studio.policy("+Stages=USD/a.usda")
        studio.warm("a")
        self.paths = studio.cache.assets.paths()
        studio.write("Content/UsdAssets/T_a.uasset", b"")

    def act(self, studio):
        return studio.cache.fix(apply=True)

    def verify(self):
        studio = self.start()
        assert (result := self.act(studio)).findings == [], result
        assert studio.cache.assets.paths() == self.paths


class UndoRebuild(Rebuild):
    def prepare(self, studio):
        super().prepare(studio)
        assert super().act(studio).ok

    def act(self, studio):
        studio.cache.undo()

    def verify(self):
        with contextlib.suppress(ucp.UcpError):
            self.act(self.start())
        studio = self.start()
        assert studio.paint_of("a") == self.old
        if self.precious:
            assert studio.file_of(studio.entry("a")).read_bytes() == self.precious
            assert [entry.class_name for entry in studio.cache.list(kind="edited")] == ["StaticMesh"]


class Budget(Scenario):
    def prepare(self, studio):
        studio.warm("a")
        self.everything = studio.hashes()

    def act(self, studio):
        studio.cache.budget(persistent=0)

    def verify(self):
        with contextlib.suppress(ucp.UcpError):
            self.start().cache.undo()
        assert self.start().hashes() == self.everything


class SwitchTexture(Scenario):
    """A warm that overwrites a saved, hand-edited texture, to switch it to virtual streaming."""

    def prepare(self, studio):
        studio.write("USD/tex/tile.1001.png", "one tile")
        studio.warm("a", texture="./tex/tile.1001.png")
        texture = studio.entry("a", "Texture2D")
        studio.editor.edit_asset(texture.path)
        self.file = studio.file_of(texture)
        self.before = self.file.read_bytes()
        studio.stage("b", texture="./tex/tile.<UDIM>.png")

    def act(self, studio):
        studio.cache.warm("USD/b.usda")

    def verify(self):
        with contextlib.suppress(ucp.UcpError):
            self.start().cache.undo()
        assert self.file.read_bytes() == self.before


class Merge(Scenario):
    def prepare(self, studio):
        # The two shards generate the same texture, and an artist saves a material into the second.
        studio.warm("old")
        folder = warm_twin_shards(studio)
        studio.editor.create_asset(f"{folder}/MI_Mine", "MaterialInstanceConstant")
        self.precious = {file: file.read_bytes() for file in studio.editor.content.rglob("MI_Mine.uasset")}
        self.everything = {file.read_bytes() for file in studio.editor.content.rglob("[SMT]*_*.uasset")}

    def act(self, studio):
        run_farm_verb("merge")

    def verify(self):
        assert self.everything <= {file.read_bytes() for file in self.root.rglob("*.uasset")}
        self.act(self.start())
        studio = self.start()
        assert all(file.read_bytes() == content for file, content in self.precious.items())
        assert studio.cache.warm("USD/twin*.usda").ok
        assert (found := studio.cache.check()).ok, found
        assert not list(self.root.glob("Content/**/ShardCache.uasset"))


class Upgrade(Scenario):
    def prepare(self, studio):
        studio.editor.restart(version="5.4")
        studio.warm("a")
        self.policy = studio.policy("+Stages=USD/a.usda", f"+PinnedAssets={studio.entry('a').path}")
        self.before = self.policy.read_bytes()

    def act(self, studio):
        return ucp.open_cache(CACHE).upgrade(apply=True)

    def verify(self):
        with restored_afterwards(self.root):
            with contextlib.suppress(ucp.UcpError):
                self.start().cache.undo()
            assert (self.policy.read_bytes(), self.start().cache.path) == (self.before, CACHE)
        assert self.act(self.start()).ok
        assert self.start().cache.path != CACHE
        assert len(self.start().cache.list(pinned=True)) == 1


class ShareLedger(Scenario):
    """The first warm after the policy names a shared ledger. Only the local one knows what the level's mesh was."""

    def prepare(self, studio):
        studio.warm("a", "b")
        studio.editor.place_mesh(LEVEL, studio.entry("a").path)
        studio.warm("a", revision=1)
        studio.policy("+Stages=USD/*.usda", "LedgerDirectory=Ledger")

    def act(self, studio):
        return studio.cache.warm()

    def verify(self):
        assert not self.start().cache.check(strict=True).ok
        assert [stage.outcome for stage in self.act(self.start()).stages] == ["unchanged", "unchanged"]
        assert [finding.code for finding in self.start().cache.check().findings] == ["earlier-revision"]


class Pin(Scenario):
    def prepare(self, studio):
        self.before = studio.policy("; ours", f"+PinnedStages={studio.stage('a')}").read_text()
        studio.stage("b")

    def act(self, studio):
        studio.cache.pin("USD/b.usda")

    def verify(self):
        file, after = self.root / "Config/DefaultUSDCachePersistence.ini", self.before + "+PinnedStages=USD/b.usda\n"
        assert file.read_text() in (self.before, after)
        self.act(self.start())
        assert file.read_text() == after


class Save(Scenario):
    def prepare(self, studio):
        self.digest = Harbour(studio.editor).saved().snapshot.header.sha256

    def ready(self, studio):
        studio.editor.open_map(MAP)
        studio.editor.start_play()

    def act(self, studio):
        ucp.open_world().save("docks", overwrite=True)

    def verify(self):
        studio = self.start()
        world = ucp.open_world()
        assert world.verify().ok
        for number, file in enumerate(world.store.forgotten.glob("*.ucpsnap")):
            world.import_file(file, MAP, f"from the trash {number}")
        assert self.digest in [snapshot.header.sha256 for snapshot in world.list()]
        self.ready(studio)
        world.save("next")


class Forget(Save):
    def act(self, studio):
        ucp.open_world().plan_forget("docks").apply()


@contextlib.contextmanager
def restored_afterwards(root):
    copy = root.with_name(f"copy-{os.urandom(4).hex()}")
    shutil.copytree(root, copy)
    try:
        yield
    finally:
        shutil.rmtree(root)
        copy.rename(root)


def state_of(root):
    """All that the next command could go by, without what differs from run to run."""
    state = set()
    for file in filter(Path.is_file, root.rglob("*")):
        if "Logs" not in file.parts and file.suffix not in (".lock", ".index") and file.name not in SHORTCUTS:
            name = file.parent if file.suffix == ".tmp" else file
            state.add((name, re.sub(rb'"(created|seconds)": [^,\n]*', b"", file.read_bytes())))
    return frozenset(state)


def strike(scenario, fault, point):
    """In a forked child. Returns its exit code."""
    steps, code = FAULTS[fault]
    studio = scenario.start()
    scenario.ready(studio)
    counter, struck = itertools.count(), []

    def step(kind, path=""):
        if kind in steps and "Logs" not in str(path) and next(counter) >= point:
            if code is None:
                os._exit(KILLED)
            struck.append(kind)
            raise OSError(code, os.strerror(code), str(path))

    def audit(event, arguments):
        if event != "open" or arguments[2] & WRITING:
            step(event, arguments[0] if arguments else "")

    storage.RENAME_PAUSES = ()
    os.fsync = lambda descriptor: step("fsync")
    studio.editor.before_each_call(lambda call: step("engine"))
    sys.addaudithook(audit)
    with contextlib.suppress(ucp.UcpError):
        scenario.act(studio)
    return SURVIVED if struck else UNTOUCHED


def main(command, version, folder):
    sys.dont_write_bytecode = True
    os.fsync = lambda descriptor: None
    root = Path(folder, "Project")
    root.mkdir()
    scenario = globals()[command](version, root)
    points, verified = {}, set()
    for fault in FAULTS:
        for point in itertools.count():
            with restored_afterwards(root):
                if not (child := os.fork()):
                    try:
                        os._exit(strike(scenario, fault, point))
                    except BaseException:
                        traceback.print_exc()
                        os._exit(1)
                code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
                print(f"{fault} at step {point}", file=sys.stderr)
                assert code in (KILLED, UNTOUCHED, SURVIVED)
                # Most steps only read, so most points leave what the one before left.
                if (state := state_of(root)) not in verified:
                    verified.add(state)
                    scenario.verify()
            if code == UNTOUCHED:
                points[fault] = point
                break
    print(json.dumps(points))


if __name__ == "__main__":
    main(*sys.argv[1:])
