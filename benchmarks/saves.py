"""Checking a team's saves against the project, and recovering the names of World Partition cells."""

from __future__ import annotations

import hashlib
import itertools
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

import fake_unreal
import projects
import usd_cache_persistence as ucp
from fake_unreal import Placed
from fake_unreal.core.persistence import records
from fake_unreal.core.persistence.payload import Writer
from fake_unreal.values import SoftObjectPath, Vector
from measuring import Row, best_in_turn, ratio
from usd_cache_persistence.base import collector
from usd_cache_persistence.formats.archive import pack_text
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.project.content import Content
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.world.cells import hashes
from usd_cache_persistence.world.cells.catalogue import CellCatalogue
from usd_cache_persistence.world.project_files import ProjectFiles
from usd_cache_persistence.world.settings import SECTION
from world import ACTORS_PER_CELL, CRATE, WORLD, crate_record

SAVES = 200
# So many cells of crates make a save of just over 1 MB.
CELLS = [f"MainGrid_L0_X{x}_Y0" for x in range(17)]
SETTINGS = f"""[{SECTION}]
+Properties=(Path="{CRATE}:Weight",bIsPublic=False)
+Properties=(Path="{CRATE}:At",bIsPublic=False)
+Properties=(Path="{CRATE}:IsOpen",bIsPublic=True)
+Properties=(Path="{CRATE}:Next",bIsPublic=True)
"""


def _crates(cell_number: int) -> list[str]:
    return [f"Crate_{cell_number}_{number}" for number in range(ACTORS_PER_CELL)]


def _build_game(root: Path) -> None:
    """Write a World Partition map with a package for each crate, and its streaming generation log."""
    projects.write(root / "Config/DefaultEngine.ini", SETTINGS)
    projects.write(root / "P.uproject", "{}")
    editor = fake_unreal.install("5.8", root, sandbox=False)
    editor.define_class(CRATE, {"Weight": 0.0, "At": Vector(), "IsOpen": False, "Next": SoftObjectPath()})
    cells = {cell: [Placed(name, CRATE) for name in _crates(number)] for number, cell in enumerate(CELLS)}
    editor.create_map(WORLD, cells=cells)
    editor.open_map(WORLD)
    editor.unreal.SystemLibrary.execute_console_command(None, "wp.Editor.DumpStreamingGenerationLog")
    editor.close()


def _players_save(dice: random.Random) -> bytes:
    """Return a packaged game's payload, with numbers of its own. Each crate refers to the next one in its cell."""
    levels = {}
    for number, cell in enumerate(CELLS):
        path = f"{WORLD}/_Generated_/{hashes.cell_hash(f'Bay_{cell}')}.Bay:PersistentLevel"
        level = levels[path] = records.LevelRecords()
        crates = _crates(number)
        for crate, next_crate in zip(crates, [*crates[1:], crates[0]]):
            private = {"Weight": dice.random(), "At": Vector(dice.random(), dice.random(), 0.0)}
            public = {"IsOpen": dice.random() < 0.5, "Next": SoftObjectPath(f"{path}.{next_crate}")}
            level.private[f"{path}.{crate}"] = crate_record(private, control_byte=b"\0")
            level.public[f"{path}.{crate}"] = crate_record(public)
    return Writer(1).payload(levels)


def check(root: Path) -> Iterator[Row]:
    """Parsing a save is reading its file and splitting it into records. No value is decoded."""
    _build_game(root)
    dice = random.Random(1)
    files = [root / f"player{number}.payload" for number in range(SAVES)]
    for file in files:
        assert file.write_bytes(_players_save(dice)) >= 1_000_000

    @collector.paused()
    def parse() -> None:
        for file in files:
            assert not read_payload(file.read_bytes()).problem

    def check_all() -> None:
        result = ucp.open_snapshots(root).check(*files, strict=True)
        assert result.all_clear == f"{SAVES} saves would load whole.", result

    yield ratio(f"check {SAVES} saves of 1 MB", *best_in_turn(check_all, parse, rounds=3), 1.5)


def cell_names(root: Path) -> Iterator[Row]:
    """The cells lie at random within 8 km of the origin. No log names them, and so all are found by hashing."""
    projects.write(root / "P.uproject", "{}")
    project = Project.at(root / "P.uproject")
    places = random.Random(1).sample(list(itertools.product(range(-64, 64), repeat=2)), 1000)
    names = {f"Bay_MainGrid_L0_X{x}_Y{y}" for x, y in places}
    cells = [hashes.cell_hash(name) for name in sorted(names)]
    candidates = _candidates_until_found(names)

    def bare() -> None:
        for candidate in candidates:
            hashlib.md5(candidate).digest()

    def recover() -> None:
        catalogue = CellCatalogue(project, ProjectFiles(Content(project)))
        assert set(catalogue.readable_names(WORLD, cells).values()) == names

    def recover_afresh() -> None:
        shutil.rmtree(project.store, ignore_errors=True)
        recover()

    first, again, baseline = best_in_turn(recover_afresh, recover, bare)
    yield ratio(f"recover 1,000 cell names among {len(candidates):,} candidates", first, baseline, 2)
    yield ratio("  again, once they are remembered", again, baseline)


def _candidates_until_found(names: set[str]) -> list[bytes]:
    """Return the candidates that the search must try to find these names, ready to be hashed."""
    missing = set(names)
    tried = []
    for batch in hashes.candidates("Bay", hashes.DEFAULT_GRIDS):
        in_batch = list(map(batch.name, batch.endings))
        tried += map(pack_text, in_batch)
        missing.difference_update(in_batch)
        if not missing:
            break
    return tried
