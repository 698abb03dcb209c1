"""Source control. It is off until a test calls `Editor.use_perforce`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from fake_unreal.api.common.objects import Object
from fake_unreal.core.base.perforce import Perforce
from fake_unreal.core.session import current
from fake_unreal.values import Array, StructBase, Text, array_of


@dataclass
class SourceControlState(StructBase):
    """What the server says of one file. Nothing else in it means anything unless `is_valid`."""

    filename: str = ""
    is_valid: bool = False
    is_unknown: bool = False
    can_check_in: bool = False
    can_check_out: bool = False
    is_checked_out: bool = False
    is_current: bool = False
    is_source_controlled: bool = False
    is_added: bool = False
    is_deleted: bool = False
    is_ignored: bool = False
    can_edit: bool = False
    can_delete: bool = False
    is_modified: bool = False
    can_add: bool = False
    is_conflicted: bool = False
    can_revert: bool = False
    is_checked_out_other: bool = False
    checked_out_other: str = ""
    is_checked_out_in_other_branch: bool = False
    is_modified_in_other_branch: bool = False


def _provider() -> Perforce | None:
    return current().packages.files.perforce


def _on_each(files: Iterable[str], operation: Callable[[Perforce, Path], bool]) -> bool:
    """Try an operation on every file, even after one has failed, and return whether all succeeded."""
    perforce = _provider()
    results = [perforce is not None and operation(perforce, Path(file)) for file in files]
    return all(results)


def _check_out_or_add(perforce: Perforce, file: Path) -> bool:
    return perforce.check_out(file) if file in perforce.depot else perforce.add(file)


def _add_unless_checked_out(perforce: Perforce, file: Path) -> bool:
    return perforce.opened.get(file) == "edit" if file in perforce.depot else perforce.add(file)


class SourceControl(Object):
    """The engine's helpers (SourceControlHelpers.cpp). A failure returns false, and raises nothing."""

    _module = "SourceControl"
    _only_in = {"query_file_states": ("5.6", "5.8")}

    @classmethod
    def is_enabled(cls) -> bool:
        return _provider() is not None

    @classmethod
    def is_available(cls) -> bool:
        perforce = _provider()
        return perforce is not None and perforce.available

    @classmethod
    def current_provider(cls) -> str:
        return "Perforce" if _provider() else "None"

    @classmethod
    def last_error_msg(cls) -> Text:
        return Text("" if cls.is_available() else "Revision control server is currently not available.")

    @classmethod
    def query_file_state(cls, file: str, silent: bool = False) -> SourceControlState:
        perforce = _provider()
        path = Path(file)
        if perforce is None or not perforce.available:
            return SourceControlState(file)
        action = perforce.opened.get(path)
        return SourceControlState(
            file,
            is_valid=True,
            is_current=True,
            can_check_out=perforce.can_check_out(path),
            is_checked_out=action == "edit",
            is_source_controlled=path in perforce.depot or action == "add",
            is_added=action == "add",
            is_deleted=action == "delete",
            can_add=path not in perforce.depot and action is None,
            is_checked_out_other=path in perforce.locks,
            checked_out_other=perforce.locks.get(path, ""),
        )

    @classmethod
    def query_file_states(cls, files: Iterable[str], silent: bool = False) -> Array[SourceControlState]:
        return array_of(map(cls.query_file_state, files))

    @classmethod
    def check_out_files(cls, files: Iterable[str], silent: bool = False) -> bool:
        return _on_each(files, Perforce.check_out)

    @classmethod
    def check_out_or_add_file(cls, file: str, silent: bool = False) -> bool:
        return _on_each([file], _check_out_or_add)

    @classmethod
    def check_out_or_add_files(cls, files: Iterable[str], silent: bool = False) -> bool:
        """Unlike the single-file form, this fails for a file that needs checking out."""
        return _on_each(files, _add_unless_checked_out)

    @classmethod
    def mark_files_for_add(cls, files: Iterable[str], silent: bool = False) -> bool:
        return _on_each(files, Perforce.add)

    @classmethod
    def mark_files_for_delete(cls, files: Iterable[str], silent: bool = False) -> bool:
        return _on_each(files, Perforce.delete)

    @classmethod
    def revert_files(cls, files: Iterable[str], silent: bool = False) -> bool:
        return _on_each(files, Perforce.revert)
