"""Make a snapshot of the engine's .bin, a raw payload, a .sav, or what `export` wrote."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path

from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import Saved, store_of
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.document import read_document
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.world import opening
from usd_cache_persistence.world.store import clean_name


class Request(Verb[Saved]):
    file: str = flag("FILE", "the file to read", os.path.abspath, type=os.path.abspath)
    map: str | None = flag("--map", "the map that it is from, unless the file tells", parse_package)
    name: str | None = flag("--name", "the new snapshot's name (default: the file's own)", clean_name)
    overwrite: bool = switch("--overwrite", "replace a snapshot of that name")

    def run(self, context: Context) -> Saved:
        (snapshot, payload, found), notes = opening.pick(opening.saves_in(Path(self.file)), self.map)
        header = snapshot.header
        if not header.map:
            raise UsageError(f"{self.file} does not tell which map it is from. Give --map.")
        if found and not self.map:
            notes.append(f"It was taken to be of {header.map}. If that is a sublevel, import it again with --map.")
        # Under a name that someone chose, it is no longer retention's to remove.
        origin = "saved" if header.automatic else header.origin
        name = self.name or clean_name(snapshot.file.stem[:120] if found else header.name)
        if problem := read_document(payload).problem:
            notes.append(f"The payload is {problem}. It is stored as it came.")
        header = dataclasses.replace(header, name=name, origin=origin)
        return Saved("Imported", store_of(context).save(header, payload, self.overwrite), notes)
