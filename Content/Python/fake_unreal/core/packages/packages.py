"""Loading, saving, unloading and deleting packages."""

from __future__ import annotations

import copy
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Callable

from fake_unreal.core import package_file
from fake_unreal.core.class_paths import REDIRECTOR, STAGE_ACTOR, WORLD
from fake_unreal.core.formats import real_package
from fake_unreal.core.formats.binary import UnreadablePackageError
from fake_unreal.core.formats.paths import package_of
from fake_unreal.core.formats.real_package import RealPackage
from fake_unreal.core.formats.rewriter import UnsupportedChangeError
from fake_unreal.core.objects import Obj, State, key
from fake_unreal.core.package_file import Header, SavedActor, read_header
from fake_unreal.core.packages.real_classes import RealClasses
from fake_unreal.core.packages.real_loader import RealLoader
from fake_unreal.core.packages.real_source import RealSource, real_source
from fake_unreal.core.perforce import is_read_only
from fake_unreal.values import copy_of, from_stored, to_stored

if TYPE_CHECKING:
    from fake_unreal.core.session import Session


def followed(obj: Obj | None) -> Obj | None:
    return next(iter(obj.refs), None) if obj and obj.klass.name == "ObjectRedirector" else obj


class Packages:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.real_classes = RealClasses(session.classes, self._real_tables)
        self._real_loader = RealLoader(session, self.real_classes, self.load_package)

    def file(self, package: str, extension: str = "") -> Path:
        known = self._session.registry.header(package)
        stem = self._session.mounts.on_disk_path(known.package if known else package)
        return Path(stem + (extension or (".umap" if os.path.exists(stem + ".umap") else ".uasset")))

    def on_disk(self, package: str) -> bool:
        return self._session.mounts.is_mounted(package) and self.file(package).exists()

    def is_real(self, package: str) -> bool:
        """Return whether a package has a file that the headless engine did not make."""
        return self.on_disk(package) and read_header(self.file(package)) is None

    def _real_tables(self, package: str) -> RealPackage | None:
        try:
            return real_package.read_tables(package, self.file(package)) if self.is_real(package) else None
        except (UnreadablePackageError, OSError):
            return None

    def is_loadable_map(self, package: str) -> bool:
        """Return whether the file of a package is a whole map, without loading it."""
        if saved := self.read(package):
            return saved[0].class_path == WORLD
        real = self._read_real(package)
        return real is not None and any(asset.class_path == WORLD for asset in real.assets)

    def create(self, package: str, class_path: str) -> Obj:
        """A new, unsaved asset in a package of its own."""
        session = self._session
        outer = session.objects.find(package) or session.new("/Script/CoreUObject.Package", None, package)
        asset = session.new(class_path, outer, package.rsplit("/", 1)[1])
        asset.rooted = True
        return asset

    def asset_of(self, package: Obj) -> Obj | None:
        if source := real_source(package):
            return source.asset if source.is_loaded else None
        return package.children.get(package.name.rsplit("/", 1)[-1].lower())

    def find_asset(self, path: str) -> Obj | None:
        return self._session.objects.find(path if "." in path else f"{path}.{path.rsplit('/', 1)[-1]}")

    def store_props(self, obj: Obj) -> dict[str, Any]:
        return {
            name: {"object": value.path} if isinstance(value, Obj) else to_stored(value)
            for name, value in obj.props.items()
        }

    def load_props(self, obj: Obj, stored: dict[str, Any]) -> None:
        for name, value in stored.items():
            if name in obj.props or name.startswith("#"):
                refers = isinstance(value, dict) and "object" in value
                obj.props[name] = self.load(value["object"]) if refers else from_stored(value)

    def read(self, package: str) -> tuple[Header, dict[str, Any]] | None:
        return package_file.read(self.file(package)) if self._session.mounts.is_mounted(package) else None

    def load(self, path: str, follow: bool = True) -> Obj | None:
        return followed(self._load(path)) if follow else self._load(path)

    def _load(self, path: str) -> Obj | None:
        if found := self.find_asset(path):
            return found
        self.load_package(package_of(path))
        return self.find_asset(path)

    def load_package(self, name: str) -> Obj | None:
        """Load a package, unless it is in memory, and return its asset."""
        package = self._session.objects.find(name)
        source = real_source(package)
        if package and source and not source.is_loaded:
            self._session.objects.destroy(package, purge=True)
        elif package and (source or self.asset_of(package)):
            return self.asset_of(package)
        if saved := self.read(name):
            self._load_own(name, saved)
        elif real := self._read_real(name):
            self._load_real(real)
        package = self._session.objects.find(name)
        return self.asset_of(package) if package else None

    def _read_real(self, package: str) -> RealPackage | None:
        if not self.on_disk(package):
            return None
        known = self._session.registry.header(package)
        try:
            return real_package.read_whole(known.package if known else package, self.file(package))
        except (UnreadablePackageError, OSError) as error:
            self._session.log.write("LoadErrors", "Error", f"{package} cannot be loaded, because {error}.")
            return None

    def _load_real(self, real: RealPackage) -> None:
        self._session.loads += 1
        try:
            self._real_loader.load(real)
        except UnreadablePackageError as error:
            self._session.log.write("LoadErrors", "Error", f"{real.name} cannot be loaded, because {error}.")

    def _load_own(self, package: str, saved: tuple[Header, dict[str, Any]]) -> None:
        session = self._session
        header, body = saved
        session.loads += 1
        asset = self.create(package, header.class_path)
        self.load_props(asset, body["props"])
        asset.refs = [ref for ref in map(self.load, body["refs"]) if ref]
        if asset.state:
            asset.state.load(body["state"])

    def duplicate(self, source: Obj, package: str) -> Obj:
        asset = self.create(package, source.klass.path)
        asset.props.update({name: copy_of(value) for name, value in source.props.items()})
        asset.refs = list(source.refs)
        if asset.state:
            asset.state.load(copy.deepcopy(source.state.store()))
        asset.modify()
        return asset

    def _stage_actors(self, actors: Sequence[dict[str, Any]]) -> list[SavedActor]:
        found = []
        for actor in actors:
            klass, props = self._session.classes.get(actor["class"]), actor["props"]
            if klass.descends(STAGE_ACTOR):
                defaults = self.store_props(self._session.default_object(klass))
                declared = (name for base in klass.lineage() if base.path == STAGE_ACTOR for name in base.declared)
                changed = {name: props[key(name)] for name in declared if props[key(name)] != defaults[key(name)]}
                layer = changed.pop("root_layer", {"fields": {"file_path": ""}})["fields"]["file_path"]
                cache = changed.pop("asset_cache", None) or changed.pop("usd_asset_cache", None) or {"object": ""}
                found.append(SavedActor(actor["name"], klass.path, layer, cache["object"], changed))
        return found

    def write(self, file: Path, header: Header, body: dict[str, Any], actors: Sequence[dict[str, Any]] = ()) -> bool:
        def write_package(stream: BinaryIO) -> None:
            package_file.write(stream, self._session.launch.version, header, body, self._stage_actors(actors))

        if file.exists() and not read_header(file):
            self._session.log.write("LogSavePackage", "Error", f"Cannot save '{file}' over a real package.")
            return False
        return self._replace_file(file, write_package)

    def _save_real(self, package: Obj, source: RealSource) -> bool:
        file = self.file(package.name, ".umap" if source.asset and source.asset.is_a(WORLD) else ".uasset")
        try:
            data = source.rewritten()
        except (UnsupportedChangeError, UnreadablePackageError) as error:
            message = f"Cannot save '{file}'. A real editor wrote it, and fake_unreal cannot write this: {error}."
            self._session.log.write("LogSavePackage", "Error", message)
            return False
        if not self._replace_file(file, lambda stream: stream.write(data)):
            return False
        source.mark_as_saved(RealPackage(package.name, data))
        for obj in source.objects.values():
            if obj.state:
                obj.state.saved()
        package.dirty = False
        return True

    def _replace_file(self, file: Path, write: Callable[[BinaryIO], object]) -> bool:
        session = self._session
        if session.perforce and is_read_only(file):
            session.perforce.check_out(file)
        if is_read_only(file):
            session.log.write("LogSavePackage", "Error", f"Cannot save '{file}': it is read-only.")
            return False
        temporary = file.with_name(f"{file.name}.{os.getpid()}.tmp")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with temporary.open("wb") as stream:
                write(stream)
            os.replace(temporary, file)
        except OSError as error:
            session.log.write("LogSavePackage", "Error", f"Error saving '{file}': {error}")
            return False
        session.registry.scan(file)
        return True

    def save(self, asset: Obj, extension: str = "") -> bool:
        package = asset.package
        if not self._session.mounts.is_mounted(package.name):
            return False
        source = real_source(package)
        if source and asset in source.objects.values():
            return self._save_real(package, source)
        inners = (inner for inner in asset.walk() if not inner.transient)
        used = {
            ref.package.name for inner in inners for ref in (*inner.refs, *inner.props.values()) if self._saved(ref)
        }
        soft = asset.state.soft_references() if asset.state else []
        header = Header(package.name, asset.path, asset.klass.path, sorted(used - {package.name}), soft)
        body: dict[str, Any] = {
            "props": self.store_props(asset),
            "refs": [ref.path for ref in asset.refs],
            "state": asset.state.store() if asset.state else None,
        }
        file = self.file(package.name, extension or (".umap" if asset.is_a(WORLD) else ".uasset"))
        if not self.write(file, header, body, body["state"]["actors"] if asset.is_a(WORLD) else ()):
            return False
        if asset.state:
            asset.state.saved()
        package.dirty = False
        return True

    def _replace_references(self, replacements: dict[Obj, Obj | None], dirty: bool) -> None:
        for obj in list(self._session.objects.all):
            if obj.valid and obj not in replacements:
                names = [n for n, value in obj.props.items() if isinstance(value, Obj) and value in replacements]
                if names or any(ref in replacements for ref in obj.refs):
                    obj.props.update({name: replacements[obj.props[name]] for name in names})
                    obj.refs = [new for ref in obj.refs if (new := replacements.get(ref, ref))]
                    if dirty:
                        obj.modify()

    def force_delete(self, assets: list[Obj]) -> None:
        """Delete whether or not anything refers to them. Such references are cleared."""
        session = self._session
        session.transactions.reset()
        self._replace_references(dict.fromkeys(assets), dirty=True)
        for asset in assets:
            self._remove(asset.package)
        session.objects.collect()

    def _remove(self, package: Obj) -> None:
        session, file = self._session, self.file(package.name)
        self._discard(package)
        session.registry.forget(package.name)
        try:
            if session.perforce:
                session.perforce.delete(file)
            elif not is_read_only(file):
                file.unlink(missing_ok=True)
        except OSError as error:
            session.log.write("LogFileManager", "Warning", f"Unable to delete '{file}': {error}")

    def rename(self, asset: Obj, package: str) -> bool:
        """Saves the asset and what refers to it. A redirector is left only for what cannot be saved here."""
        session, old, old_path = self._session, asset.package, asset.path
        file, perforce = self.file(old.name), session.perforce
        if (file in perforce.locks) if perforce else is_read_only(file):
            return False
        if real_source(old):
            session.log.write(
                "LogAssetTools", "Error", f"fake_unreal cannot rename {old.name}, which is a real package."
            )
            return False
        users = session.registry.referencers(old.name, hard=True, soft=True) or []
        closed = [name for name in users if self.file(name).suffix == ".umap" and not self.find_asset(name)]
        closed += [name for name in users if "/__External" in name or (is_read_only(self.file(name)) and not perforce)]
        closed += [name for name in users if self.is_real(name)]
        fixed = [user for name in users if name not in closed and (user := self.load(name, follow=False))]
        session.objects.move(asset, session.new("/Script/CoreUObject.Package", None, package), package.split("/")[-1])
        for obj in list(session.objects.all):
            if obj.valid and isinstance(obj.state, State):
                obj.state.renamed(old_path, asset.path)
        saved = [self.save(each) for each in (asset, *fixed)]
        if closed or not all(saved) or (perforce and file in perforce.depot):
            (redirector := self.create(old.name, REDIRECTOR)).refs = [asset]
            return saved[0] and self.save(redirector, file.suffix)
        self._remove(old)
        return True

    def reload(self, package: Obj) -> bool:
        old = self.asset_of(package)
        if old is None or not self.on_disk(package.name):
            return False
        self._discard(package)
        self._replace_references({old: followed(self.load_package(package.name))}, dirty=False)
        return True

    def unload(self, packages: list[Obj]) -> bool:
        """Unload those that are clean and that nothing in the engine still uses."""
        objects = self._session.objects
        self._session.transactions.reset()
        assets = [asset for package in packages if not package.dirty and (asset := self.asset_of(package))]
        for asset in assets:
            asset.rooted = False
        used = objects.reachable(python_holds=False)
        for asset in assets:
            if asset in used:
                asset.rooted = not asset.external_package
            else:
                self._discard(asset.package)
        objects.collect()
        return any(not asset.valid for asset in assets)

    def _saved(self, value: object) -> bool:
        return isinstance(value, Obj) and not value.transient and self._session.mounts.is_mounted(value.package.name)

    def _discard(self, package: Obj) -> None:
        """An actor with a package of its own is not among that package's children."""
        if asset := self.asset_of(package):
            self._session.objects.destroy(asset, purge=True)
        self._session.objects.destroy(package, purge=True)
