"""The wrapper through which Python sees an engine object, and its properties."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from fake_unreal.api.common.property_values import LiveArray, from_script
from fake_unreal.core.base.guard import Exposed, lineage
from fake_unreal.core.base.missing_names import NoSuchName
from fake_unreal.core.formats.tag_types import ArrayType
from fake_unreal.core.objects import reflection
from fake_unreal.core.objects.obj import Klass, Obj, State, key
from fake_unreal.core.objects.runtime import bind, wrap
from fake_unreal.core.session import current
from fake_unreal.values import (
    Array,
    Map,
    Maybe,
    Name,
    PropertyAccessChangeNotifyMode,
    Set,
    StructBase,
    Text,
    array_of,
    copy_of,
    map_of,
    set_of,
)

T = TypeVar("T")

# Each pair is the type of a property, and another type that the engine converts to it.
_CONVERSIONS = ((float, int), (Name, str), (Text, str), (list, Array), (set, Set), (dict, Map))


def unwrap(wrapper: Object | None) -> Obj | None:
    """Return the engine object behind a wrapper."""
    return None if wrapper is None else wrapper._obj


def class_of(kind: Class | type) -> Klass:
    """Return the engine class that a script names, either by its Python type or by its `unreal.Class`."""
    return current().runtime.classes.of(kind) if isinstance(kind, type) else kind._klass


def default_object_of(kind: Class | type) -> Any:
    """Return the wrapper of a class default object. It also serves for each of the engine's singletons."""
    return wrap(current().runtime.default_object(class_of(kind)))


def make_object(kind: Class | type, outer: Object | None, name: str) -> Obj:
    """Make an object for a script. Without an outer it is transient."""
    klass = class_of(kind)
    if klass.parent is None:
        raise Exception("Object: Class 'Object' is abstract")
    runtime = current().runtime
    return runtime.new(klass, unwrap(outer) or runtime.transient, name)


class Object(Exposed):
    """The base of every engine class. A subclass describes its class with the attributes below.

    A property that is not simply stored has the methods `_get_KEY` and `_set_KEY` instead, where KEY is its `key`.
    As in the engine, a property that is missing or protected raises a bare `Exception`.
    """

    _also_accepts = (type(None),)
    # The C++ module, which gives the class its path.
    _module: ClassVar[str] = "CoreUObject"
    # The default of each property that the class adds.
    _properties: ClassVar[dict[str, Any]] = {}
    # The same, for those that are saved but that Python may not touch.
    _protected: ClassVar[dict[str, Any]] = {}
    # Properties that even `set_editor_property` refuses.
    _read_only: ClassVar[tuple[str, ...]] = ()
    # Properties that Blueprints can read, or also write. Only these are attributes in Python.
    _visible: ClassVar[tuple[str, ...]] = ()
    _writable: ClassVar[tuple[str, ...]] = ()
    # The members that not every shape has, each with the shapes that have it.
    _only_in: ClassVar[dict[str, tuple[str, ...]]] = {}
    _target: Obj

    def __init__(self, outer: Object | None = None, name: Name | str = "None") -> None:
        bind(self, make_object(type(self), outer, "" if str(name) == "None" else str(name)))

    @classmethod
    def _make_state(cls, obj: Obj) -> State | None:
        """Return the native side of a new object, if the class has one."""
        return None

    @property
    def _obj(self) -> Obj:
        if self._target.purged:
            raise Exception(f"{type(self).__name__}: Internal Error - ObjectInstance is null!")
        return self._target

    def _is_attribute(self, name: str, *lists: str) -> bool:
        """Return whether this class or a base has the name in one of those lists, and the running shape has it."""
        is_listed = any(name in vars(base).get(each, ()) for base in type(self).__mro__ for each in lists)
        return is_listed and (key(name) in self._obj.props or hasattr(type(self), f"_get_{key(name)}"))

    # Hidden from mypy, which would take any name to be there.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if not name.startswith("_") and self._is_attribute(name, "_visible", "_writable"):
                return self.get_editor_property(name)
            raise NoSuchName(lineage(type(self)), name)

    def __setattr__(self, name: str, value: object) -> None:
        """Unlike `set_editor_property`, this tells nobody and marks nothing as changed."""
        if self._is_attribute(name, "_writable"):
            self.set_editor_property(name, value, PropertyAccessChangeNotifyMode.NEVER)
        elif self._is_attribute(name, "_visible"):
            raise Exception(f"{type(self).__name__}: Property for attribute '{name}' is read-only and cannot be set")
        else:
            raise NoSuchName(lineage(type(self)), name)

    def __repr__(self) -> str:
        return f"<Object '{self._target.path}' Class '{self._target.klass.name}'>"

    @classmethod
    def static_class(cls) -> Class:
        return wrap(class_of(cls))

    @classmethod
    def cast(cls: type[T], object: object) -> T:
        if not isinstance(object, cls):
            raise TypeError(f"{cls.__name__}: Cannot cast type '{type(object).__name__}' to '{cls.__name__}'")
        return object

    def get_package(self) -> Package:
        return wrap(self._obj.package)

    def is_package_external(self) -> bool:
        return self._obj.external_package is not None

    def get_fname(self) -> Name:
        return Name(self._obj.name)

    def get_full_name(self) -> str:
        return f"{self._obj.klass.name} {self._obj.path}"

    def get_class(self) -> Class:
        return wrap(self._obj.klass)

    def get_outer(self) -> Any:
        return wrap(self._obj.outer)

    def get_outermost(self) -> Package:
        return wrap(self._obj.package)

    def get_name(self) -> str:
        return self._obj.name

    def get_path_name(self) -> str:
        return self._obj.path

    def modify(self, always_mark_dirty: bool = True) -> bool:
        """Record the object, and an actor's root component, for undo. Return whether a transaction is open."""
        obj = self._obj
        transactions = current().runtime.transactions
        transactions.record_properties(obj)
        if obj.root_component:
            transactions.record_properties(obj.root_component)
        is_in_transaction = transactions.depth > 0
        if always_mark_dirty or is_in_transaction:
            obj.modify()
        return is_in_transaction

    def rename(self, name: Name | str = "None", outer: Object | None = None) -> bool:
        """Fail if the name is taken. Without a name, the object keeps its own if it can, and else gets a unique one."""
        obj = self._obj
        runtime = current().runtime
        new_outer = unwrap(outer) or obj.outer or runtime.transient
        is_named = str(name) != "None"
        new_name = str(name) if is_named else obj.name
        if new_outer.children.get(new_name.lower(), obj) is not obj:
            if is_named:
                return False
            new_name = runtime.objects.unique_name(new_outer, new_name)
        runtime.objects.move(obj, new_outer, new_name)
        return True

    def _accessible_key(self, name: str) -> str:
        """Return the key of a stored property that Python may touch."""
        obj = self._obj
        property_key = key(name)
        if property_key not in obj.props:
            property_key = key(reflection.resolve_python_name(obj.klass, str(name)))
        class_name = obj.klass.name
        described = f"'{name}' for attribute '{name}' on '{class_name}'"
        if property_key not in obj.props:
            raise Exception(f"{class_name}: Failed to find property {described}")
        if any(property_key in klass.protected for klass in obj.klass.lineage()):
            raise Exception(f"{class_name}: Property {described} is protected and cannot be read")
        return property_key

    def get_editor_property(self, name: str) -> Any:
        getter = f"_get_{key(name)}"
        if getter in _accessors(type(self)):
            return getattr(self, getter)()
        obj = self._obj
        property_key = self._accessible_key(name)
        value = obj.props[property_key]
        saved = obj.klass.saved_properties.get(property_key)
        if saved and isinstance(saved.type, ArrayType):
            return LiveArray(obj, property_key, saved.type)
        if saved and isinstance(value, StructBase):
            # This is the property itself, and not a copy.
            value._belong_to(lambda edited: wrap(obj).set_editor_property(name, edited))
            return value
        return _to_python(value)

    def set_editor_property(
        self,
        name: str,
        value: object,
        notify_mode: PropertyAccessChangeNotifyMode = PropertyAccessChangeNotifyMode.DEFAULT,
    ) -> None:
        """A new value can be undone, marks the package as unsaved, and tells the object, unless the mode is NEVER."""
        if name in self._read_only:
            raise Exception(f"{type(self).__name__}: Property '{name}' is read-only and cannot be set")
        may_notify = notify_mode is not PropertyAccessChangeNotifyMode.NEVER
        setter = f"_set_{key(name)}"
        if setter in _accessors(type(self)):
            self.modify(may_notify)
            getattr(self, setter)(value)
            if may_notify:
                self._notify(key(name))
            return
        obj = self._obj
        property_key = self._accessible_key(name)
        if saved := obj.klass.saved_properties.get(property_key):
            new_value = from_script(saved.type, value, name)
        else:
            new_value = _from_python(value, obj.props[property_key], name)
        is_new = new_value != obj.props[property_key]
        if not may_notify or not (is_new or notify_mode is PropertyAccessChangeNotifyMode.ALWAYS):
            self._store(property_key, new_value)
            return
        current().runtime.transactions.record_properties(obj)
        self._store(property_key, new_value)
        obj.modify()
        self._notify(property_key)

    def _notify(self, property_key: str) -> None:
        if self._obj.state:
            self._obj.state.changed(property_key)
        self._edited(property_key)

    def _store(self, property_key: str, value: Any) -> None:
        """Give a property its new value. A script that holds the struct which it had sees the change."""
        obj = self._obj
        if property_key in obj.klass.saved_properties and isinstance(value, StructBase):
            vars(obj.props[property_key]).update(vars(value))
        else:
            obj.props[property_key] = value

    def _edited(self, property_key: str) -> None:
        """Do what the class does after a property was set with notification (PostEditChangeProperty)."""

    def set_editor_properties(self, properties: Mapping[str, object]) -> None:
        for name, value in properties.items():
            self.set_editor_property(name, value)


@functools.cache
def _accessors(face: type) -> set[str]:
    """Return the names of the methods that stand for a class's computed properties."""
    return {name for name in dir(face) if name.startswith(("_get_", "_set_"))}


def _to_python(stored: Any) -> Any:
    """Return a property's value as a script sees it. A struct or a container is a copy."""
    value = copy_of(stored.value if isinstance(stored, Maybe) else stored)
    if isinstance(value, list):
        return array_of(value)
    if isinstance(value, set):
        return set_of(value)
    if isinstance(value, dict):
        return map_of(value)
    return wrap(value) if isinstance(value, Obj) else value


def _from_python(value: object, old: Any, name: str) -> Any:
    """Return a script's value as the property holds it. The property's type is that of its `old` value."""
    if old is None or isinstance(old, Obj):
        if value is None or isinstance(value, Object):
            return unwrap(value)
    elif isinstance(old, Maybe):
        return Maybe(old.example, None if value is None else _from_python(value, old.example, name))
    elif type(value) is type(old):
        return copy_of(value)
    elif (type(old), type(value)) in _CONVERSIONS:
        return type(old)(value)
    raise TypeError(f"Failed to convert type '{type(value).__name__}' to property '{name}'")


class Package(Object):
    """The outermost object of an asset."""


class Class(Object):
    """An engine class as an object, which is not its Python type."""

    @property
    def _klass(self) -> Klass:
        assert isinstance(self._obj, Klass)
        return self._obj


class ObjectRedirector(Object):
    """What a renamed asset may leave behind. The `unreal` module has no name for this class."""
