"""Store a save file as a snapshot, so that it can be resumed."""

from __future__ import annotations

import os
from pathlib import Path

from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import Saved, store_of
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import parse_package
from usd_cache_persistence.world import level_names, snapshot_file
from usd_cache_persistence.world.save_files import choose_save, open_file
from usd_cache_persistence.world.store import MAX_NAME, clean_name


class Request(Verb[Saved]):
    file: str = flag(
        "FILE", "a .sav, .bin, .json or .ucpsnap file, or a raw payload", os.path.abspath, type=os.path.abspath
    )
    map: str | None = flag("--map", "the map that it is from, if the file does not say or holds several", parse_package)
    name: str | None = flag("--name", "the new snapshot's name (default: the file's own)", clean_name)
    overwrite: bool = switch("--overwrite", "replace a snapshot of that name")

    def run(self, context: Context) -> Saved:
        file = Path(self.file)
        save, notes = choose_save(open_file(file), self.map)
        if not save.header.map:
            raise UsageError(f"{file} does not say which map it is from. Name the map with --map.")
        if save.found and not self.map and not level_names.map_in_place(save.place):
            notes.append(
                f"The file does not name its map, so we took it to be {save.header.map}. If that is only a sublevel, "
                "import the file again with --map."
            )
        if problem := save.payload.problem:
            notes.append(f"The payload is {problem}. It was stored unchanged, but cannot be checked.")
        own_name = file.stem[:MAX_NAME] if save.found else save.header.name
        header = snapshot_file.with_name(save.header, self.name or clean_name(own_name))
        snapshot = store_of(context).save(header, save.data, self.overwrite)
        return Saved("Imported", snapshot, notes)
