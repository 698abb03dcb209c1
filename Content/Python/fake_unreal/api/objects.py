"""Objects and classes, and the functions that make and find them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Callable, ClassVar, TypeVar

from fake_unreal.core.guard import Exposed, current, engine_call
from fake_unreal.core.objects import Klass, Obj, key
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


def wrap(obj: Obj | None) -> Any:
    return current().wrap(obj)


class Object(Exposed):
    _also_accepts = (type(None),)
    _module: ClassVar[str] = "CoreUObject"
    _properties: ClassVar[dict[str, Any]] = {}
    _read_only: ClassVar[tuple[str, ...]] = ()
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

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def __repr__(self) -> str:
        return f"<Object '{self._target.path}' Class '{self._target.klass.name}'>"

    @classmethod
    def static_class(cls) -> Class:
        return wrap(class_of(cls))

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
        if always_mark_dirty:
            self._obj.modify()
        return False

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
        if computed := getattr(self, "_get_" + key(name), None):
            return computed()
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
        obj, prop = self._obj, self._property(name)
        old = obj.props[prop]
        new = _convert(value, old, name)
        obj.props[prop] = new
        if new != old and notify_mode is not PropertyAccessChangeNotifyMode.NEVER:
            obj.modify()
            if obj.state:
                obj.state.changed(prop)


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
    return _of_type(current().objects.find(f"{outer._obj.path}.{name}" if outer else name), type)


@engine_call
def load_asset(name: str, type: Class | type = Object, follow_redirectors: bool = True) -> Any:
    return _of_type(current().packages.load(name), type)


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
        return face

    return generate
