"""Objects and classes, and the functions that make and find them."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Callable, ClassVar, TypeVar

from fake_unreal.core.guard import Exposed, current, engine_call, lineage
from fake_unreal.core.lacking import NoSuchName
from fake_unreal.core.objects import Klass, Obj, key
from fake_unreal.core.packages.packages import followed
from fake_unreal.values import (
    Array,
    Map,
    Maybe,
    Name,
    PropertyAccessChangeNotifyMode,
    Set,
    Text,
    array,
    copy_of,
    mapping,
)

T = TypeVar("T")


def unwrap(wrapper: Object | None) -> Obj | None:
    return None if wrapper is None else wrapper._obj


def class_of(kind: Class | type) -> Klass:
    return current().classes.of(kind) if isinstance(kind, type) else kind._klass


def bare(path: str) -> str:
    """Without the class that "Copy Reference" puts around it."""
    return path.split("'")[1] if path.count("'") == 2 and path.endswith("'") else path


def wrap(obj: Obj | None) -> Any:
    return current().wrap(obj)


class Object(Exposed):
    _also_accepts = (type(None),)
    _module: ClassVar[str] = "CoreUObject"
    _properties: ClassVar[dict[str, Any]] = {}
    _read_only: ClassVar[tuple[str, ...]] = ()
    # Properties that Blueprints can read, or also write, and that Python so has as attributes.
    _visible: ClassVar[tuple[str, ...]] = ()
    _writable: ClassVar[tuple[str, ...]] = ()
    _target: Obj

    def __init__(self, outer: Object | None = None, name: Name | str = "None") -> None:
        session = current()
        _refuse_abstract(type(self))
        given = "" if str(name) == "None" else str(name)
        session.bind(self, session.new(class_of(type(self)), unwrap(outer) or session.transient, given))

    @property
    def _obj(self) -> Obj:
        if self._target.purged:
            raise Exception(f"{type(self).__name__}: Internal Error - ObjectInstance is null!")
        return self._target

    def _has(self, name: str, *tables: str) -> bool:
        listed = any(name in vars(base).get(table, ()) for base in type(self).__mro__ for table in tables)
        return listed and (key(name) in self._obj.props or hasattr(type(self), f"_get_{key(name)}"))

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name[0] != "_" and self._has(name, "_visible", "_writable"):
                return self.get_editor_property(name)
            raise NoSuchName(lineage(type(self)), name)

    def __setattr__(self, name: str, value: object) -> None:
        """Unlike `set_editor_property`, this tells nobody and marks nothing as changed."""
        if self._has(name, "_writable"):
            self.set_editor_property(name, value, PropertyAccessChangeNotifyMode.NEVER)
        elif self._has(name, "_visible"):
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
        transactions = current().transactions
        for obj in (self._obj, *filter(None, [self._obj.root_component])):
            transactions.record(obj)
        if always_mark_dirty or transactions.depth:
            self._obj.modify()
        return bool(transactions.depth)

    def rename(self, name: Name | str = "None", outer: Object | None = None) -> bool:
        obj, objects = self._obj, current().objects
        parent = unwrap(outer) or obj.outer or current().transient
        wanted = obj.name if str(name) == "None" else str(name)
        if parent.children.get(wanted.lower(), obj) is not obj:
            if str(name) != "None":
                return False
            wanted = objects.unique_name(parent, wanted)
        objects.move(obj, parent, wanted)
        return True

    def _property(self, name: str) -> str:
        obj, where = self._obj, f"'{name}' for attribute '{name}' on '{self._obj.klass.name}'"
        if key(name) not in obj.props:
            raise Exception(f"{obj.klass.name}: Failed to find property {where}")
        if any(key(name) in klass.protected for klass in obj.klass.lineage()):
            raise Exception(f"{obj.klass.name}: Property {where} is protected and cannot be read")
        return key(name)

    def get_editor_property(self, name: str) -> Any:
        if f"_get_{key(name)}" in _computed(type(self)):
            return getattr(self, f"_get_{key(name)}")()
        value = self._obj.props[self._property(name)]
        value = copy_of(value.value if isinstance(value, Maybe) else value)
        if isinstance(value, set):
            elements: Set[Any] = Set(object)
            elements._items = list(value)
            return elements
        if isinstance(value, (list, dict)):
            return array(value) if isinstance(value, list) else mapping(value)
        return wrap(value) if isinstance(value, Obj) else value

    def set_editor_property(
        self,
        name: str,
        value: object,
        notify_mode: PropertyAccessChangeNotifyMode = PropertyAccessChangeNotifyMode.DEFAULT,
    ) -> None:
        if name in self._read_only:
            raise Exception(f"{type(self).__name__}: Property '{name}' is read-only and cannot be set")
        if f"_set_{key(name)}" in _computed(type(self)):
            self.modify(notify_mode is not PropertyAccessChangeNotifyMode.NEVER)
            getattr(self, f"_set_{key(name)}")(value)
            return
        obj, prop = self._obj, self._property(name)
        old = obj.props[prop]
        new = _convert(value, old, name)
        if notifies := new != old and notify_mode is not PropertyAccessChangeNotifyMode.NEVER:
            current().transactions.record(obj)
        obj.props[prop] = new
        if notifies:
            obj.modify()
            if obj.state:
                obj.state.changed(prop)

    def set_editor_properties(self, properties: Mapping[str, object]) -> None:
        for name, value in properties.items():
            self.set_editor_property(name, value)


@functools.cache
def _computed(face: type) -> set[str]:
    return {name for name in dir(face) if name.startswith(("_get_", "_set_"))}


def _refuse_abstract(kind: Class | type) -> None:
    if class_of(kind).parent is None:
        raise Exception("Object: Class 'Object' is abstract")


def _convert(value: object, old: Any, name: str) -> Any:
    if old is None or isinstance(old, Obj):
        if value is None or isinstance(value, Object):
            return unwrap(value)
    elif isinstance(old, Maybe):
        return Maybe(old.example, None if value is None else _convert(value, old.example, name))
    elif type(value) is type(old):
        return copy_of(value)
    elif (type(old), type(value)) in ((float, int), (Name, str), (Text, str), (list, Array), (set, Set), (dict, Map)):
        return type(old)(value)
    raise TypeError(f"Failed to convert type '{type(value).__name__}' to property '{name}'")


class Package(Object):
    pass


class Class(Object):
    @property
    def _klass(self) -> Klass:
        assert isinstance(self._obj, Klass)
        return self._obj


class ObjectIterator:
    """Yields dead objects that are not yet collected, and the class default object."""

    def __init__(self, type: Class | type = Object) -> None:
        self._klass = class_of(type)

    def __iter__(self) -> Iterator[Any]:
        session = current()
        session.default_object(self._klass)
        family = {k for k in session.objects.all if isinstance(k, Klass) and self._klass in k.lineage()}
        return (wrap(obj) for obj in list(session.objects.all) if obj.klass in family and not obj.purged)


def _of_type(obj: Obj | None, kind: Class | type) -> Any:
    return wrap(obj) if obj and class_of(kind) in obj.klass.lineage() else None


@engine_call
def new_object(
    type: Class | type, outer: Object | None = None, name: Name | str = "", base_type: Object | None = None
) -> Any:
    _refuse_abstract(type)
    return wrap(current().new(class_of(type), unwrap(outer) or current().transient, str(name)))


@engine_call
def find_object(outer: Object | None, name: str, type: Class | type = Object, follow_redirectors: bool = True) -> Any:
    found = current().objects.find(f"{outer._obj.path}.{name}" if outer else name)
    return _of_type(followed(found) if follow_redirectors else found, type)


@engine_call
def load_object(outer: Object | None, name: str, type: Class | type = Object, follow_redirectors: bool = True) -> Any:
    path, session = f"{outer._obj.path}.{name}" if outer else bare(name), current()
    found = session.packages.load(path, follow_redirectors) or session.classes.load(path)
    return _of_type(found, type)


@engine_call
def find_asset(name: str, type: Class | type = Object, follow_redirectors: bool = True) -> Any:
    found = current().packages.find_asset(bare(name))
    return _of_type(followed(found) if follow_redirectors else found, type)


@engine_call
def load_package(name: str) -> Package | None:
    asset = current().packages.load_package(name.partition(".")[0])
    return wrap(asset and asset.package)


@engine_call
def load_asset(name: str, type: Class | type = Object, follow_redirectors: bool = True) -> Any:
    return _of_type(current().packages.load(bare(name), follow_redirectors), type)


@engine_call
def load_class(outer: Object | None, name: str, type: Class | type = Object) -> Class | None:
    return wrap(current().classes.load(name))


@engine_call
def find_package(name: str) -> Package | None:
    return _of_type(current().objects.find(name), Package)


@engine_call
def get_default_object(type: Class | type) -> Any:
    return wrap(current().default_object(class_of(type)))


class _Declared:
    def __init__(self, kind: type) -> None:
        self.default = kind()


def uproperty(type: type, meta: Any = None, getter: Any = None, setter: Any = None) -> Any:
    return _Declared(type)


def uclass() -> Callable[[type[T]], type[T]]:
    def generate(face: type[T]) -> type[T]:
        declared = {name: value for name, value in vars(face).items() if isinstance(value, _Declared)}
        for name in declared:
            delattr(face, name)
        face._properties = {name: value.default for name, value in declared.items()}  # type: ignore[attr-defined]
        face._writable = tuple(declared)  # type: ignore[attr-defined]
        return face

    return generate
