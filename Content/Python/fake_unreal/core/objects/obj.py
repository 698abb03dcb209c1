"""One engine object, and its class."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Callable

from fake_unreal.core.base import class_paths
from fake_unreal.core.formats import saved_properties
from fake_unreal.core.formats.real_package import Export, RealPackage
from fake_unreal.core.formats.rewriter import Rewriter
from fake_unreal.core.formats.tag_types import SavedProperty
from fake_unreal.values import StructBase, copy_of
from fake_unreal.values.gameplay import Typed


def key(name: object) -> str:
    """Return the key of a property in `Obj.props`. Its C++ name and its Python name have the same one."""
    return str(name).replace("_", "").lower()


class State:
    """The native side of an object, for classes that have more than properties.

    The engine's lower layers know nothing of such classes, and tell them what happens through these methods.
    """

    def references(self) -> Iterable[Obj]:
        """Return the objects that this keeps from being garbage collected."""
        return ()

    def changed(self, name: str) -> None:
        """React to an editor property, given by its key, having been set."""

    def renamed(self, old: str, new: str) -> None:
        """React to an asset, which this may refer to softly, having moved to another path."""

    def duplicated(self, original: Obj) -> None:
        """React to the asset having been made as a copy of another."""

    def entered_level(self) -> None:
        """React to the actor's level having been opened in the editor, or to an undo having brought the actor back."""

    def left_level(self) -> None:
        """React to the actor's level being closed, or to an undo having taken the actor away."""

    def destroyed(self) -> None:
        """React to the actor being destroyed."""

    def soft_references(self) -> list[str]:
        """Return the packages that an own package of this asset lists as soft references."""
        return []

    def store(self) -> Any:
        """Return all that is not a property as JSON, for an own package or a duplicate."""

    def load(self, stored: Any) -> None:
        """Take back what `store` returned."""

    def read_export(self, package: RealPackage, export: Export) -> None:
        """Load all that is not a plain property from a real package."""

    def write_export(self, rewriter: Rewriter, export: Export) -> None:
        """Write all that is not a plain property into a real package, if it has changed."""

    def saved(self) -> None:
        """React to the object's package having been saved."""

    def packages_saved_with_it(self) -> list[Obj]:
        """Return the other packages that the engine saves whenever it saves this asset."""
        return []


class Obj:
    """One engine object (UObject). Python holds wrappers of it, and a live wrapper is a strong reference."""

    def __init__(self, klass: Klass | None, name: str, outer: Obj | None) -> None:
        # None only while the first classes are declared, since Class and Package need each other.
        self.klass: Klass = klass  # type: ignore[assignment]
        self.name = name
        self.outer = outer
        # By lower-case name.
        self.children: dict[str, Obj] = {}
        # Property values by `key`, and what `base.hidden` lists.
        self.props: dict[str, Any] = {}
        if klass:
            self.props = {name: copy_of(value) for name, value in klass.defaults().items()}
        # Hard references that Python cannot reach as a property, such as a graph pin's or a redirector's target.
        self.refs: list[Obj] = []
        # Of the asset of a real package: all that the package imports. Most of it is used by data that is not decoded.
        self.imports: Sequence[Obj] = ()
        # Of a component that a Blueprint made: the template whose values it has, unless it overrides them.
        self.archetype: Obj | None = None
        # A State, if its class has one.
        self.state: Any = None
        self.wrapper: weakref.ref[Any] | None = None
        # It is never saved.
        self.transient = False
        # Garbage collection keeps it, as it does a loaded asset.
        self.rooted = False
        # Native code has a reference to it that not even a force delete can clear.
        self.is_held_natively = False
        # False once it is garbage. Its wrappers still work until it is `purged`.
        self.valid = True
        self.purged = False
        # Of a package: it has unsaved changes.
        self.dirty = False
        # Of an actor: it came with its map, and was not spawned later.
        self.placed = False
        self.root_component: Obj | None = None
        # Of an actor that is saved in a package of its own, although its outer is its level.
        self.external_package: Obj | None = None

    @property
    def path(self) -> str:
        """The object's full path. A colon follows the asset, and a dot follows anything else."""
        if self.outer is None:
            return self.name
        outer_is_asset = self.outer.outer is not None and self.outer.outer.outer is None
        separator = ":" if outer_is_asset else "."
        return f"{self.outer.path}{separator}{self.name}"

    @property
    def package(self) -> Obj:
        """The package that the object is saved in."""
        if self.external_package:
            return self.external_package
        return self.outer.package if self.outer else self

    @property
    def is_held_by_python(self) -> bool:
        return self.wrapper is not None and self.wrapper() is not None

    def is_a(self, *class_paths: str) -> bool:
        """Return whether the object is of one of these classes, or of a subclass."""
        return self.klass.descends(*class_paths)

    def modify(self) -> None:
        """Mark the object's package as having unsaved changes."""
        if not self.transient and not self.package.transient:
            self.package.dirty = True

    def walk(self) -> Iterator[Obj]:
        """Yield the object and all that is inside it."""
        yield self
        for child in list(self.children.values()):
            yield from child.walk()

    def inherited_props(self) -> dict[str, Any]:
        """Return the values that the object's properties have unless they are set. Do not change them."""
        return self.archetype.props if self.archetype else self.klass.defaults()

    def props_to_save(self) -> dict[str, Any]:
        """Return its properties, less those that are saved as tags and have their inherited values."""
        inherited = self.inherited_props()
        tagged = self.klass.saved_properties
        return {name: value for name, value in self.props.items() if name not in tagged or value != inherited[name]}

    def references_in(self, props: dict[str, Any]) -> list[Obj]:
        """Return the objects that these of its properties refer to."""
        found = [value for value in props.values() if isinstance(value, Obj)]
        for name in self.klass.reference_arrays:
            for item in props.get(name, ()):
                members = vars(item).values() if isinstance(item, StructBase) else (item,)
                for member in members:
                    if isinstance(member, Obj):
                        found.append(member)
        return found

    def references(self) -> list[Obj]:
        """Return the objects that it keeps from being garbage collected, apart from its outer."""
        # Each collection asks this of every object, and a list is quicker than a generator.
        found = self.references_in(self.props)
        found += self.refs
        found += self.imports
        if not self.klass.rooted:
            found.append(self.klass)
        if self.archetype:
            found.append(self.archetype)
        if self.external_package:
            found.append(self.external_package)
        if self.state:
            found += self.state.references()
        return found


def map_objects(value: Any, convert: Callable[[Obj], Any]) -> Any:
    """Return a copy of a property's value, with each object in it converted."""
    if isinstance(value, Obj):
        return convert(value)
    if isinstance(value, list):
        return [map_objects(item, convert) for item in value]
    if isinstance(value, StructBase):
        converted = object.__new__(type(value))
        vars(converted).update({name: map_objects(member, convert) for name, member in vars(value).items()})
        return converted
    return copy_of(value)


class Klass(Obj):
    """A class (UClass). `face` is the Python type of the wrappers of its instances.

    The children of a Blueprint's class are its component templates.
    """

    def __init__(self, name: str, outer: Obj, parent: Klass | None, face: type) -> None:
        super().__init__(None, name, outer)
        self.parent = parent
        self.face = face
        # The defaults of the properties that it adds, by their names as declared.
        self.declared: dict[str, Any] = {}
        # Whether a test has defined it. Its declared names are then the real ones, and not Python's.
        self.is_from_game = False
        # By their keys: the declarations of those whose default does not show their type.
        self.typed: dict[str, Typed] = {}
        # The keys of those that Python may not touch.
        self.protected: set[str] = set()
        # The class path of each component that it gives its actors, by name.
        self.components: dict[str, str] = {}
        self.default_object: Obj | None = None
        self.rooted = True
        # Garbage collection asks `descends` of every object, so the answer is prepared here.
        self._lineage_paths = {klass.path.lower() for klass in self.lineage()}
        # The properties that are saved as tags, inherited ones too, by their keys.
        self.saved_properties: dict[str, SavedProperty] = saved_properties.added_by(self.path)
        if parent:
            self.saved_properties.update(parent.saved_properties)
        # The keys of those that are arrays with references in them.
        self.reference_arrays = [name for name, each in self.saved_properties.items() if each.is_reference_array]
        self._defaults: dict[str, Any] | None = None

    def references(self) -> list[Obj]:
        found = [*self.refs, *self.children.values()]
        if self.parent:
            found.append(self.parent)
        return found

    @property
    def root_component_class(self) -> str:
        """The class path of the root component that an actor of this class is spawned with."""
        return getattr(self.face, "_root", class_paths.SCENE_COMPONENT)

    def lineage(self) -> Iterator[Klass]:
        """Yield the class, its parent, and so on."""
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def descends(self, *class_paths: str) -> bool:
        """Return whether this is one of these classes, or a subclass of one."""
        return not self._lineage_paths.isdisjoint(map(str.lower, class_paths))

    def defaults(self) -> dict[str, Any]:
        """Return the default of each property, inherited ones too, by its key. Do not change them."""
        if self._defaults is None:
            self._defaults = {key(name): value for klass in self.lineage() for name, value in klass.declared.items()}
        return self._defaults
