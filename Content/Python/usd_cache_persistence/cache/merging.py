"""A shared ledger after a merge. A digest is only ever taken from a record of the warm that wrote the file."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from pathlib import Path

from usd_cache_persistence.base import storage
from usd_cache_persistence.cache.inventory import Inventory
from usd_cache_persistence.cache.ledger import UNSEALED, Record, record_of
from usd_cache_persistence.cache.recording import Births, share
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import RefusedError

FORMAT = storage.Format(1)
BIRTHS = ".made"
_CONFLICT = re.compile(rb"(?ms)^<{7}.*?\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}.*?\n")


def _sides(file: Path) -> list[Record]:
    """Of a file with Git's conflict markers."""
    sides = []
    with contextlib.suppress(OSError):
        text = file.read_bytes()
        for side in (1, 2) if _CONFLICT.search(text) else ():
            with contextlib.suppress(ValueError):
                sides.append(record_of(json.loads(_CONFLICT.sub(rb"\%d" % side, text))))
    return list(filter(None, sides))


def heal_conflicts(workspace: Workspace) -> list[str]:
    """Make one stale record of both sides. Where they differ about a file, the side that knows it is right."""
    notes = []
    for file in list(workspace.ledger.damaged):
        if (sides := _sides(file)) and workspace.ledger.file_of(sides[0].stage, sides[0].options) == file:
            ours, theirs = sides[0], sides[-1]
            files = workspace.source.files(workspace.source.tracked())
            for hash, details in {**theirs.earlier, **theirs.entries}.items():
                produced = ours.entries if hash in ours.entries or hash in theirs.entries else ours.earlier
                own = ours.earlier.pop(hash, None) or produced.get(hash)
                fits = hash in files and details.get("digest") == workspace.packages.of(files[hash])
                produced[hash] = details if fits or not own else own
            ours.maps, ours.seal = sorted({*ours.maps, *theirs.maps}), UNSEALED
            workspace.claim_records([(ours.stage, ours.options)])
            workspace.write_record(ours)
            notes.append(f"Joined both sides of the conflict in {file}.")
    return notes


def write_births(workspace: Workspace, births: Births) -> None:
    """Each warm's own file, which no merge conflicts on. It outlives the side of a record that was not taken."""
    if births and workspace.ledger_is_shared:
        name = hashlib.sha256(json.dumps(births, sort_keys=True).encode()).hexdigest()[:16]
        FORMAT.write(file := workspace.ledger.folder / f"{name}{BIRTHS}", {"births": births}, readable=False)
        workspace.working_copy.add([file])
        workspace.changed[file] = None


def _birth_files(workspace: Workspace) -> dict[Path, Births]:
    files = sorted(workspace.ledger.folder.glob(f"*{BIRTHS}")) if workspace.ledger_is_shared else []
    return {file: FORMAT.read_table(file, "births") for file in files}


def claim_births(inventory: Inventory) -> None:
    """Give the ledger back what it has lost about files that a warm of ours wrote."""
    workspace, changed, known = inventory.workspace, {}, {}
    for hash, birth in (each for births in _birth_files(workspace).values() for each in births.items()):
        if hash not in inventory.usable or hash not in inventory.files:
            continue
        with contextlib.suppress(TypeError, ValueError, LookupError):
            stage, options, details = birth
            record = workspace.ledger.find(stage, options)
            if details["digest"] in inventory.noted(hash, "digest") or details["path"] != inventory.paths[hash]:
                continue
            fits = details["digest"] == workspace.packages.of(inventory.files[hash])
            if hash not in inventory.recorded and record and (fits or hash not in record.earlier):
                (record.earlier if inventory.is_due(details) else record.entries)[hash] = details
                changed[record] = record.seal == record.true_seal() or hash in record.entries
            elif fits:
                known[hash] = details
    for record in changed:
        record.seal = record.seal if record.seal in ("", UNSEALED) or not changed[record] else record.true_seal()
        workspace.claim_records([(record.stage, record.options)])
        workspace.write_record(record)
    share(workspace, known)


def expire_births(workspace: Workspace) -> None:
    """Of a warm none of whose files is left."""
    gone = []
    for file, births in _birth_files(workspace).items():
        paths = {
            hash: str(birth[-1].get("path")) for hash, birth in births.items() if birth and type(birth[-1]) is dict
        }
        if not any(Path(name).is_file() for name in workspace.source.files(paths).values()):
            gone.append(file)
    with contextlib.suppress(RefusedError):
        workspace.working_copy.claim([], deleted=gone)
        workspace.working_copy.delete(gone)
        workspace.changed.update(dict.fromkeys(gone))
