"""Listing and pruning a large cache of each kind, in an editor."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterator
from pathlib import Path

import fake_unreal
import projects
import usd_cache_persistence as ucp
from measuring import Row, best_in_turn, peak_memory, ratio
from usd_cache_persistence.base import collector

KINDS = {"budgeted": "5.4", "directory": "5.8"}
LARGEST = 100_000


def plan_and_list(root: Path) -> Iterator[Row]:
    """The plan removes a tenth of the entries as superseded, and a tenth as over budget."""
    for kind, version in KINDS.items():
        for size in (10_000, LARGEST):
            editor = projects.editor_with_cache(root / f"{kind}{size}", version, size, superseded=10)
            yield from _plan_and_list(editor, f"{size:,} entries, {kind}", size)


def _plan_and_list(editor: fake_unreal.Editor, label: str, size: int) -> Iterator[Row]:
    cache = ucp.open_cache()
    paths = _index_digests(cache)
    entries = list(paths.items())

    @collector.paused()
    def bare() -> object:
        return projects.read_ledger(editor.project), sorted(entries)

    plan = functools.partial(cache.plan_prune, max_size=cache.status().bytes * 8 // 10)
    assert {row.reason for row in plan().remove} == {"superseded", "over budget"}
    ours, baseline = best_in_turn(plan, bare, editor=editor)
    yield ratio(f"plan a prune of {label}", ours, baseline, 5)
    if size == LARGEST:
        yield peak_memory(plan)
        yield _listing(editor, label, paths)


def _index_digests(cache: ucp.Cache) -> dict[str, str]:
    """Put the files' digests into the local index, as on the machine that made them. Returns the entries."""
    with cache.looking() as survey:
        survey.workspace.package_digests.look(survey.files.values())
        survey.workspace.save_digests()
        return dict(survey.paths)


def _listing(editor: fake_unreal.Editor, label: str, hashes: Collection[str]) -> Row:
    loads_before = editor.loads
    calls_before = sum(editor.calls.values())
    assert len(ucp.open_cache().list()) == len(hashes)
    our_loads = editor.loads - loads_before
    calls = (sum(editor.calls.values()) - calls_before) / len(hashes)

    loads_before = editor.loads
    engine_cache = editor.unreal.load_asset(projects.CACHE)
    for hash in hashes:
        engine_cache.get_cached_asset(hash)
    measured = f"{our_loads} loads against {editor.loads - loads_before:,}; {calls:.2f} calls an entry"
    return Row(f"list {label}", measured, "no loads; at most 3 calls", not our_loads and calls <= 3)


def apply(root: Path) -> Iterator[Row]:
    """Half of 20,000 entries go."""
    for kind, version in KINDS.items():
        yield _apply(projects.editor_with_cache(root / kind, version, 20_000, superseded=50), kind)


def _apply(editor: fake_unreal.Editor, kind: str) -> Row:
    plan = ucp.open_cache().plan_prune()
    in_memory = []

    def note_what_is_loaded(call: str) -> None:
        if "delete" in call:
            in_memory.append(editor.assets_in_memory)

    editor.before_each_call(note_what_is_loaded)
    loads_before = editor.loads
    assert len(plan.apply().remove) == 10_000
    # A budgeted cache deletes no package, so all of its loads count.
    most_loaded = max(in_memory, default=editor.loads - loads_before)
    refreshes = editor.calls["UsdAssetCache2.refresh_storage"]
    saves = editor.calls["EditorAssetSubsystem.save_loaded_assets"]
    measured = f"{refreshes} refresh, {saves} save, at most {most_loaded} loaded"
    is_met = refreshes <= 1 and saves == 1 and most_loaded < 500
    return Row(f"apply a prune of 10,000, {kind}", measured, "one of each; bounded", is_met)
