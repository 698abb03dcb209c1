"""What World Partition calls a cell, and the log in which it lists a map's cells."""

from __future__ import annotations

import hashlib
import os
import string
import struct
from datetime import datetime
from pathlib import Path

from fake_unreal.core.formats import binary
from fake_unreal.core.formats.blueprint_exports import GRID_CELL
from fake_unreal.core.objects.obj import Obj

_BASE_36 = string.digits + string.ascii_uppercase
_RULE = "-" * 112


def cell_object_name(world_name: str, cell: str) -> str:
    """Return the hash of a cell's whole name (WorldPartitionRuntimeHash.cpp). One that is on no grid keeps its own."""
    if not GRID_CELL.fullmatch(cell):
        return cell
    number = 0
    for word in struct.unpack("<4I", hashlib.md5(binary.string(f"{world_name}_{cell}")).digest()):
        number = number << 32 | word
    return "".join(_BASE_36[number // 36**place % 36] for place in reversed(range(25)))


def write_log(saved: Path, kind: str, world: Obj) -> Path:
    """Write the streaming generation log of a World Partition map. `kind` is such as PIE."""
    state = world.state
    lines = [_RULE, f"{world.name} - Persistent Level", _RULE, f"[+] Content of {world.name} Persistent Level"]
    in_cells = {name for names in state.cells.values() for name in names}
    for actor in state.actors():
        if actor.external_package and actor.name not in in_cells:
            lines += [f" |- Actor Path: {actor.path}", f" |- Actor Package: {actor.external_package.name}"]
    lines += ["", _RULE, f"{world.name} - Runtime Hash Set", _RULE]
    for cell, names in state.cells.items():
        lines += [f"[+] Content of Cell {world.name}_{cell} ({cell_object_name(world.name, cell)})"]
        lines += [f" |- Actor Count: {len(names)}"]
        for name in names:
            lines += [
                f" |- [+] {state.level.path}.{name}",
                f" |   |-         Package: {state.external_package_name(name)}",
            ]

    mount = world.package.name.split("/")[1]
    map_name = world.name if mount == "Game" else f"{world.name}.{mount}"
    moment = datetime.now().isoformat(timespec="milliseconds").replace(":", ".")
    file = saved / "Logs" / "WorldPartition" / f"StreamingGeneration-{kind}_{map_name}-{os.getpid():08x}-{moment}Z.log"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join(lines) + "\n", encoding="ascii", errors="replace")
    return file
