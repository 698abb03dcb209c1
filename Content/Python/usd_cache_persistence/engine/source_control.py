"""A project under source control. Files are opened for edit, add or delete, and never submitted."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import unreal

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.engine import runtime
from usd_cache_persistence.errors import RefusedError, UcpError
from usd_cache_persistence.project.working_copy import WorkingCopy


def working_copy() -> WorkingCopy:
    """Return the way to change files in this editor."""
    return Controlled() if unreal.SourceControl.is_enabled() else WorkingCopy()


def provider() -> str:
    """Return the name of the source control system. Empty if it is off."""
    return unreal.SourceControl.current_provider() if unreal.SourceControl.is_enabled() else ""


def is_reachable() -> bool:
    return unreal.SourceControl.is_available()


def _names(files: Sequence[Path]) -> list[str]:
    return [file.as_posix() for file in files]


def _states(files: Sequence[Path]) -> dict[Path, unreal.SourceControlState]:
    if not files:
        return {}
    control = unreal.SourceControl
    names = _names(files)
    # Older engines can be asked about only one file at a time.
    if hasattr(control, "query_file_states"):
        states = list(control.query_file_states(names, True))
    else:
        states = [control.query_file_state(name, True) for name in names]
    if len(states) != len(files) or not all(state.is_valid for state in states):
        raise RefusedError(f"Source control does not answer ({control.last_error_msg()}). Reconnect, and try again.")
    return dict(zip(files, states))


def _require(succeeded: bool, verb: str, files: Sequence[Path]) -> None:
    if not succeeded:
        cause = unreal.SourceControl.last_error_msg()
        raise UcpError(f"Source control could not {verb} {some(_names(files))}: {cause} Do it by hand, and try again.")


def _check_out(files: Sequence[Path]) -> None:
    # Not check_out_or_add_files: that form adds new files, but fails for those that need checking out.
    if files:
        _require(unreal.SourceControl.check_out_files(_names(files), True), "check out", files)


class Controlled(WorkingCopy):
    """The files of a project whose editor is connected to source control."""

    def claim(self, changed: Sequence[Path], deleted: Sequence[Path] = ()) -> None:
        """Check out the files that will be changed, once it is sure that none of them stands in the way."""
        changed = _without_local(changed)
        states = _states([*changed, *_without_local(deleted)])
        _require_not_held(states)
        _require_latest(states)
        super().claim([file for file in changed if not states[file].can_check_out])
        _check_out([file for file in changed if states[file].can_check_out])
        self.add([file for file in changed if file.exists() and states[file].can_add])

    def add(self, files: Sequence[Path]) -> None:
        new = []
        for file, state in _states(_without_local(files)).items():
            if state.is_deleted:
                _turn_delete_into_edit(file)
            elif state.can_add:
                new.append(file)
        if new:
            _require(unreal.SourceControl.mark_files_for_add(_names(new), True), "add", new)

    def delete(self, files: Sequence[Path]) -> None:
        controlled = _without_local(files)
        super().delete(list(set(files).difference(controlled)))
        remaining = sorted(
            file
            for file, state in _states(controlled).items()
            if file.exists() or (state.is_source_controlled and not state.is_deleted)
        )
        if remaining:
            _require(unreal.SourceControl.mark_files_for_delete(_names(remaining), True), "delete", remaining)


def _without_local(files: Sequence[Path]) -> list[Path]:
    """Leave out the files of a ledger that is not shared, which source control must never hear of."""
    if not files:
        return []
    ledgers = runtime.project().store / "ledger"
    return [file for file in files if not file.is_relative_to(ledgers)]


def _require_not_held(states: dict[Path, unreal.SourceControlState]) -> None:
    if held := [f"{file} ({state.checked_out_other})" for file, state in states.items() if state.is_checked_out_other]:
        raise RefusedError(f"Nothing was changed: someone else has {some(held)} checked out. Ask them to submit.")


def _require_latest(states: dict[Path, unreal.SourceControlState]) -> None:
    submitted = [file for file, state in states.items() if state.is_source_controlled and not state.is_added]
    if behind := [file for file in submitted if not states[file].is_current]:
        raise RefusedError(f"Nothing was changed: {some(_names(behind))} is not the latest revision. Sync it.")


def _turn_delete_into_edit(file: Path) -> None:
    """A new file has taken the name of one that is marked for delete, so submitting would delete the new one."""
    new_bytes = file.read_bytes()
    # This may put the old revision back on disk.
    _require(unreal.SourceControl.revert_files(_names([file]), True), "revert", [file])
    if file.exists() and file.read_bytes() == new_bytes:
        return
    if _states([file])[file].can_check_out:
        _check_out([file])
    storage.write_bytes(file, new_bytes)
