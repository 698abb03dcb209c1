"""The functions of the `unreal` module that make, find and load objects, and declare classes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Callable, TypeVar

from fake_unreal.api.common.objects import Class, Object, Package, class_of, default_object_of, make_object
from fake_unreal.core.base.guard import engine_call
from fake_unreal.core.formats.paths import package_of, without_class
from fake_unreal.core.objects.obj import Klass, Obj
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.packages.loader import followed
from fake_unreal.core.session import current
from fake_unreal.values import Name

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


class ObjectIterator:
    """As in the engine, this also yields class default objects, templates, and dead objects not yet collected."""

    def __init__(self, type: Class | type = Object) -> None:
        self._klass = class_of(type)

    def __iter__(self) -> Iterator[Any]:
        runtime = current().runtime
        family = [obj for obj in runtime.objects.all if isinstance(obj, Klass) and self._klass in obj.lineage()]
        # The default objects of all classes at once would be slow to make, and no script looks for them so.
        with_default_objects = family if self._klass.parent else [self._klass]
        for klass in with_default_objects:
            if klass.valid:
                runtime.default_object(klass)
        classes = set(family)
        return (wrap(obj) for obj in list(runtime.objects.all) if obj.klass in classes and not obj.purged)


def _wrap_if_of_type(obj: Obj | None, kind: Class | type) -> Any:
    return wrap(obj) if obj and class_of(kind) in obj.klass.lineage() else None


@engine_call
def new_object(
    type: Class | type, outer: Object | None = None, name: Name | str = "", base_type: Object | None = None
) -> Any:
    return wrap(make_object(type, outer, str(name)))


@engine_call
def find_object(outer: Object | None, name: str, type: Class | type = Object, follow_redirectors: bool = True) -> Any:
    found = current().runtime.objects.find(f"{outer._obj.path}.{name}" if outer else name)
    return _wrap_if_of_type(followed(found) if follow_redirectors else found, type)


@engine_call
def load_object(outer: Object | None, name: str, type: Class | type = Object, follow_redirectors: bool = True) -> Any:
    session = current()
    path = f"{outer._obj.path}.{name}" if outer else without_class(name)
    found = session.packages.load(path, follow_redirectors) or session.runtime.classes.load(path)
    return _wrap_if_of_type(found, type)


@engine_call
def find_asset(name: str, type: Class | type = Object, follow_redirectors: bool = True) -> Any:
    found = current().packages.find_asset(without_class(name))
    return _wrap_if_of_type(followed(found) if follow_redirectors else found, type)


@engine_call
def load_asset(name: str, type: Class | type = Object, follow_redirectors: bool = True) -> Any:
    return _wrap_if_of_type(current().packages.load(without_class(name), follow_redirectors), type)


@engine_call
def find_package(name: str) -> Package | None:
    return _wrap_if_of_type(current().runtime.objects.find(name), Package)


@engine_call
def load_package(name: str) -> Package | None:
    """An actor's own package loads its map too. It is empty if the actor's class is missing."""
    if asset := current().packages.load_package(package_of(name)):
        return wrap(asset.package)
    package = current().runtime.objects.find(package_of(name))
    return wrap(package) if package and package.state else None


@engine_call
def load_class(outer: Object | None, name: str, type: Class | type = Object) -> Class | None:
    return wrap(current().packages.load_class(name))


@engine_call
def get_default_object(type: Class | type) -> Any:
    return default_object_of(type)


class _DeclaredProperty:
    """What `uproperty` leaves in a class's body, until `uclass` turns it into a property."""

    def __init__(self, kind: type) -> None:
        self.default = kind()


def uproperty(type: type, meta: Any = None, getter: Any = None, setter: Any = None) -> Any:
    """Declare a property in a class that is decorated with `uclass`."""
    return _DeclaredProperty(type)


def ufunction(
    meta: Any = None,
    ret: Any = None,
    params: Any = None,
    override: bool | None = None,
    static: bool | None = None,
    pure: bool | None = None,
    getter: bool | None = None,
    setter: bool | None = None,
) -> Callable[[F], F]:
    """Return the decorator that shows a method to the engine. Only an `override` is ever called by it here."""

    def mark(method: F) -> F:
        vars(method)["_is_override"] = bool(override)
        return method

    return mark


def _overrides_in(face: type) -> dict[str, Any]:
    """Return the methods of a script's class that are marked as overrides. Each must have something to override."""
    overrides = {name: value for name, value in vars(face).items() if getattr(value, "_is_override", False)}
    for name in overrides:
        if not any(hasattr(base, name) for base in face.__bases__):
            raise Exception(
                f"{face.__name__}: Method '{name}' was set to 'override', but no method was found to override"
            )
    return overrides


def uclass() -> Callable[[type[T]], type[T]]:
    """Return the decorator that makes a script's subclass of `Object` an engine class."""

    def generate(face: Any) -> Any:
        declared = {name: value for name, value in vars(face).items() if isinstance(value, _DeclaredProperty)}
        for name in declared:
            delattr(face, name)
        face._properties = {name: value.default for name, value in declared.items()}
        face._writable = tuple(declared)
        face._overrides = _overrides_in(face)
        return face

    return generate
