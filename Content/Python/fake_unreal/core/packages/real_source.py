"""What a loaded real package remembers of its file, and saving it by rewriting only what has changed since."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from fake_unreal.core.base import class_paths, hidden
from fake_unreal.core.formats import usd_exports
from fake_unreal.core.formats.real_package import Export, RealPackage
from fake_unreal.core.formats.rewriter import Rewriter, UnsupportedChangeError
from fake_unreal.core.objects.obj import Obj
from fake_unreal.core.packages import real_values
from fake_unreal.core.packages.package_source import PackageSource
from fake_unreal.values import to_stored


@dataclass(frozen=True)
class _Snapshot:
    """An object as its file has it. References are paths, so reloading what they point at is no change."""

    path: str
    props: dict[str, Any]
    refs: list[str]

    @classmethod
    def of(cls, obj: Obj) -> _Snapshot:
        props = {name: to_stored(value, lambda target: target.path) for name, value in obj.props.items()}
        return cls(obj.path, props, [ref.path for ref in obj.refs])


class RealSource(PackageSource):
    """The state of a package object that was loaded from a file which a real editor wrote."""

    def __init__(self, package: RealPackage) -> None:
        super().__init__()
        self.package = package
        # The exports that became objects, by their references. Most exports do not.
        self.objects: dict[int, Obj] = {}
        # Objects that have no export: the root components that were made for actors which were saved without one.
        self.made_up: list[Obj] = []
        # The imports from packages that could not be loaded, and each object and key whose value had one of them.
        self.missing_imports: set[int] = set()
        self.nulled: set[tuple[Obj, str]] = set()
        self._snapshots: dict[Obj, _Snapshot] = {}

    @property
    def is_loaded(self) -> bool:
        return not self.objects or any(obj.valid for obj in self.objects.values())

    def export(self, reference: int) -> Export:
        """Return the export behind one of the `objects`."""
        return self.package.exports[reference - 1]

    def mark_as_saved(self, package: RealPackage) -> None:
        """Take the objects as they are now to be what this file holds."""
        self.package = package
        self._snapshots = {obj: _Snapshot.of(obj) for obj in (*self.objects.values(), *self.made_up)}

    def rewritten(self) -> bytes:
        """Return the file with the changes to its objects. Raises UnsupportedChangeError rather than lose one."""
        rewriter = Rewriter(self.package)
        rewriter.tables.release_missing(self.missing_imports)
        for obj in self.made_up:
            if _Snapshot.of(obj) != self._snapshots[obj]:
                raise UnsupportedChangeError(f"{obj.path}, which the file does not have")
        for reference, obj in self.objects.items():
            self._refuse_structural_change(obj)
            self._write_properties(rewriter, self.export(reference), obj)
            if obj.state:
                obj.state.write_export(rewriter, self.export(reference))
        return rewriter.finish()

    def _refuse_structural_change(self, obj: Obj) -> None:
        saved = self._snapshots[obj]
        if not obj.valid or obj.path != saved.path:
            raise UnsupportedChangeError(f"the removal or renaming of {saved.path}")
        if [ref.path for ref in obj.refs] != saved.refs:
            raise UnsupportedChangeError(f"the references of {obj.path}")
        if obj.is_a(class_paths.LEVEL):
            for actor in obj.children.values():
                if not (actor in self._snapshots or actor.transient or actor.external_package):
                    raise UnsupportedChangeError(f"the new actor {actor.name}")

    def _write_properties(self, rewriter: Rewriter, export: Export, obj: Obj) -> None:
        saved = self._snapshots[obj].props
        for name, value in _Snapshot.of(obj).props.items():
            if name in saved and value == saved[name] and (obj, name) not in self.nulled:
                continue
            if name in (hidden.EDITS, hidden.TUNED_COLLISION):
                # It stands for a change by hand to data that the headless engine does not model.
                rewriter.mark_changed()
            elif name == hidden.ORIGINAL_HASH and (user_data := usd_exports.read_user_data(self.package, export)):
                usd_exports.write_original_hash(rewriter, user_data, value)
            elif name == hidden.PRIM_PATHS and (user_data := usd_exports.read_user_data(self.package, export)):
                usd_exports.write_prim_paths(rewriter, user_data, obj.props[name])
            else:
                real_values.write_property(rewriter, export, obj, name)


def real_source(package: Obj | None) -> RealSource | None:
    """Return the state of a package that was loaded from a real file, or None for any other."""
    if package and isinstance(package.state, RealSource):
        return package.state
    return None
