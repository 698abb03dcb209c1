"""Any history of edits, warms, pins, open stages, outside references, prunes, undos and restarts."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import fake_unreal
import usd_cache_persistence as ucp
from studio import CACHE, Studio, looks

NAMES = st.sampled_from("abc")
LOOKS = {"a": "wood", "b": "wood", "c": "iron"}


def sort_listings(answers):
    """Sort the entries of the three listings with which the answers of `looks` begin."""
    for listing in answers[:3]:
        listing["entries"].sort(key=lambda row: row["hash"])


class History(RuleBasedStateMachine):
    """What must be kept is worked out from the engine's own actor, never from the ledger or the plan."""

    undone = compared = 0

    def __init__(self, version):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        (self.folder / "Project.uproject").write_text("{}")
        self.studio = Studio(fake_unreal.install(version, self.folder, sandbox=False))
        self.latest, self.open, self.pinned = {}, {}, set()
        self.referenced, self.edited, self.undoable = set(), {}, []
        self.count, self.disturbed = 0, False
        for name in LOOKS:
            self.warm(name, revision=0, tint=0)

    def teardown(self):
        self.studio.editor.close()
        shutil.rmtree(self.folder)

    def generated(self, name, actor):
        assets = [*actor.get_generated_assets(f"/{name}"), *actor.get_generated_assets(f"/{LOOKS[name]}Look")]
        return [self.studio.cache.assets.hash_of(asset) for asset in assets]

    @rule(name=NAMES, revision=st.integers(0, 2), tint=st.integers(0, 1))
    def edit(self, name, revision, tint):
        self.studio.stage(name, revision, LOOKS[name], tint)

    @rule(name=NAMES, revision=st.integers(0, 2), tint=st.integers(0, 1))
    def warm(self, name, revision, tint):
        self.disturbed = True
        self.studio.warm(name, revision=revision, look=LOOKS[name], tint=tint)
        actor = self.studio.open_stage(f"USD/{name}.usda")
        self.latest[name] = self.generated(name, actor)
        actor.destroy_actor()
        self.studio.save_all()

    @rule(name=NAMES)
    def toggle_pin(self, name):
        if name in self.pinned:
            self.studio.cache.unpin(f"USD/{name}.usda")
        else:
            self.studio.cache.pin(f"USD/{name}.usda")
            self.warm(name, 0, 0)
        self.pinned ^= {name}

    @rule(name=NAMES)
    def toggle_open(self, name):
        self.disturbed = True
        if name in self.open:
            self.open.pop(name)[0].destroy_actor()
        else:
            actor = self.studio.open_stage(f"USD/{name}.usda")
            self.open[name] = actor, self.generated(name, actor)
        self.studio.save_all()

    @rule(name=NAMES, by_hand=st.booleans())
    def refer_to_or_edit_a_mesh(self, name, by_hand):
        studio, hash = self.studio, self.latest[name][0]
        asset = studio.cache.assets.get(hash)
        if asset is None:
            return
        self.count, self.disturbed = self.count + 1, True
        if studio.is_budgeted:
            studio.unreal.load_asset(CACHE).add_asset_reference(asset, studio.unreal.StaticMesh())
        elif by_hand:
            studio.editor.edit_asset(asset.get_path_name())
            file = studio.file_of(studio.cache.why(hash).entry)
            self.edited[file] = file.read_bytes()
        else:
            studio.editor.create_asset(f"/Game/Mine{self.count}", uses=[asset.get_path_name()])
        # A mesh keeps its first material, which need not be the stage's latest.
        material = asset.get_editor_property("static_materials")[0].material_interface
        texture = material.get_editor_property("texture_parameter_values")[0].parameter_value
        self.referenced.update(map(studio.cache.assets.hash_of, (asset, material, texture)))

    @rule(max_size=st.sampled_from([None, None, 20_000, 0]))
    def prune(self, max_size):
        before = self.studio.hashes()
        plan = self.studio.cache.plan_prune(max_size)
        shown = {row.hash for row in plan.remove}
        done = plan.apply()
        assert before - self.studio.hashes() == {row.hash for row in done.remove}
        # A budgeted cache does not tell Python what an entry that no warm has seen depends on.
        if not (self.studio.is_budgeted and len(self.studio.cache.list(kind="unknown"))):
            assert {row.hash for row in done.remove} == shown
        assert {row.hash for row in done.remove} <= shown
        if max_size is None:
            assert not shown & {hash for hashes in self.latest.values() for hash in hashes}
        if done.remove:
            self.undoable, self.disturbed = [before], False

    @rule()
    def undo(self):
        if self.undoable:
            before = self.studio.hashes()
            try:
                undone = self.studio.cache.undo().ok
            except ucp.RefusedError:
                undone = False
            # Only what happened since the prune, or a stage that holds a budgeted cache open, may stand in its way.
            assert undone or self.disturbed or (self.studio.is_budgeted and self.open)
            assert not undone or self.undoable[0] <= self.studio.hashes()
            type(self).undone += undone
            assert before <= self.studio.hashes()
            self.undoable = []

    @rule()
    def restart(self):
        self.open.clear()
        self.studio.editor.restart()
        if self.studio.is_budgeted:
            self.referenced.clear()

    @invariant()
    def nothing_that_must_be_kept_is_lost(self):
        pinned = {hash for name in self.pinned for hash in self.latest[name]}
        in_use = {hash for _, hashes in self.open.values() for hash in hashes}
        assert pinned | in_use | self.referenced <= self.studio.hashes()
        assert all(file.read_bytes() == content for file, content in self.edited.items())
        assert not len(self.studio.cache.list(kind="dangling"))

    @invariant()
    def the_files_say_what_the_editor_says(self):
        """But for what files cannot know: what is unsaved, and what an open stage or a referencer holds."""
        studio = self.studio
        # A stage that finds its entries moves them in a budgeted cache, which the engine does not count as a change.
        if not studio.unreal.EditorLoadingAndSavingUtils.get_dirty_content_packages():
            saved, live = list(studio.files.list()), list(studio.cache.list())
            assert sorted(saved) == sorted(live)
            if saved == live or not studio.is_budgeted:
                held = self.open or (studio.is_budgeted and self.referenced)
                from_files = looks(studio.files, plans=not held)
                from_editor = looks(studio.cache, plans=not held)
                if saved != live:
                    # An undo gives a directory cache its earlier file, whose entries may be in another order.
                    sort_listings(from_files)
                    sort_listings(from_editor)
                assert from_files == from_editor
                type(self).compared += not held


@pytest.mark.slow
@pytest.mark.parametrize("version", ["5.4", "5.8"])
def test_nothing_that_must_be_kept_is_ever_lost(version):
    History.undone = History.compared = 0
    # Under Wine each history takes half a minute.
    examples = 2 if os.name == "nt" else 20
    run_state_machine_as_test(
        lambda: History(version), settings=settings(max_examples=examples, stateful_step_count=25)
    )
    assert History.undone or examples < 20
    assert History.compared > (100 if examples == 20 else 0)
