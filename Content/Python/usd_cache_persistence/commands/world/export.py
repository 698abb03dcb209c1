"""Write a snapshot's payload to a file."""

from __future__ import annotations

import os
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.units import format_size
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Context, Verb, flag, switch
from usd_cache_persistence.commands.world.common import name_flag
from usd_cache_persistence.errors import RefusedError, UsageError
from usd_cache_persistence.formats import savegame
from usd_cache_persistence.project.working_copy import require_replaceable
from usd_cache_persistence.world.store import Store


class Request(Verb[Message]):
    name: str = name_flag()
    file: str = flag("FILE", "the file to write", os.path.abspath, type=os.path.abspath)
    format: str | None = flag(
        "--format", "engine, for LoadFromFile, is the default for .bin", choices=("raw", "engine")
    )
    overwrite: bool = switch("--overwrite", "replace the file")

    def run(self, context: Context) -> Message:
        if self.format not in (None, "raw", "engine"):
            raise UsageError(f"{self.format!r} is not a format. Choose raw or engine.")
        target, (snapshot, payload) = Path(self.file), Store(context.project).load(self.name)
        usual = "engine" if target.suffix.lower() == ".bin" and snapshot.header.origin != "raw" else "raw"
        format = self.format or usual
        data = savegame.as_engine_file(payload) if format == "engine" else payload
        if not (target.is_file() and target.stat().st_size == len(data) and target.read_bytes() == data):
            if target.exists() and not self.overwrite:
                raise RefusedError(f"{target} exists. Choose another file, or ask to overwrite it.")
            require_replaceable(target, "a payload", lambda start: savegame.is_payload(start, target.stat().st_size))
            storage.write_bytes(target, data)
        facts = {"name": snapshot.name, "file": str(target), "format": format, "bytes": len(data)}
        return Message(f'Exported "{snapshot.name}" to {target} ({format}, {format_size(len(data))}).', facts)
