"""Make a snapshot of the engine's .bin, a raw payload or a .sav."""

import dataclasses
import os
from pathlib import Path

from usd_cache_persistence.base import clock
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import Saved
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats import savegame
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.formats.payload import read_payload
from usd_cache_persistence.world import snapshot_file
from usd_cache_persistence.world.snapshot_file import Header
from usd_cache_persistence.world.store import Store, clean_name


class Request(Verb[Saved]):
    file: str = flag("FILE", "the file to read", os.path.abspath, type=os.path.abspath)
    map: str = flag("--map", "the map that it is from", parse_package, required=True)
    name: str = flag("--name", "the new snapshot's name", clean_name, required=True)
    overwrite: bool = switch("--overwrite", "replace a snapshot of that name")

    def run(self, context: Context) -> Saved:
        source, name, map = Path(self.file), self.name, self.map
        if not source.is_file():
            raise UsageError(f"{source} is not a file. Check the path.")
        snapshot_file.require_size(source.stat().st_size - 4, str(source))
        data = source.read_bytes()
        if data.startswith(snapshot_file.MAGIC):
            header, payload = snapshot_file.read(source)
            if header.map.lower() != map.lower():
                raise UsageError(f"{source} is a snapshot of {header.map}, not of {map}. Correct --map.")
            # Under a name that someone chose, it is no longer retention's to remove.
            header = dataclasses.replace(header, name=name, origin="saved" if header.automatic else header.origin)
        else:
            payload, kind = savegame.extract(data, str(source), map)
            header = Header(name, map, clock.now().isoformat(), origin=kind)
        problem = read_payload(payload).problem
        notes = [f"The payload is {problem}. It is stored as it came."] if problem else []
        return Saved("Imported", Store(context.project).save(header, payload, self.overwrite), notes)
