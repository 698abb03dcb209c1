"""What Python can learn of a class's properties without having one of its objects."""

from __future__ import annotations

from typing import Any

from fake_unreal.api.common.objects import Class, Object
from fake_unreal.core.base import class_paths
from fake_unreal.core.base.guard import Exposed, engine_call
from fake_unreal.core.objects import reflection
from fake_unreal.core.objects.obj import Klass, key
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.persistence.declarations import python_type_name
from fake_unreal.core.session import current
from fake_unreal.values import type_objects

_HEADING = "**Editor Properties:** (see get_editor_property/set_editor_property)"


class FieldPath(Exposed):
    """The path of a property, as CLASS:NAME. Only its real name resolves, and only in a class that is in memory."""

    def __init__(self, value: FieldPath | str = "") -> None:
        self._path: str = value._path if isinstance(value, FieldPath) else value

    def is_valid(self) -> bool:
        class_path, _, name = self._path.partition(":")
        klass = current().runtime.classes.load(class_path) if class_path.startswith("/Script/") else None
        owner = klass or current().runtime.objects.find(class_path)
        return isinstance(owner, Klass) and reflection.declaring_class(owner, name) is not None


class ScriptStruct(Object):
    """Describes a struct. Only its path is modelled."""

    _module = "CoreUObject"


class Enum(Object):
    """Describes an enum. Only its path is modelled."""

    _module = "CoreUObject"


def _type_object(class_name: str, path: str) -> Any:
    runtime = current().runtime
    package_name, _, name = path.partition(".")
    package = runtime.objects.find(package_name) or runtime.new(class_paths.PACKAGE, None, package_name)
    return wrap(runtime.objects.find(path) or runtime.new(f"/Script/CoreUObject.{class_name}", package, name))


type_objects.providers.append(_type_object)


@engine_call
def get_type_from_class(class_: Class) -> type:
    """Return the Python type of a class. Its docstring lists the C++ properties that Python may read."""
    klass = class_._klass
    lines = [
        f"- ``{reflection.python_name(real_name)}`` ({type_name}):  [Read-Write]"
        for ancestor in klass.lineage()
        if ancestor.path.startswith("/Script/")
        for name, real_name in reflection.real_names(ancestor).items()
        if key(name) not in ancestor.protected
        for type_name in [python_type_name(ancestor.declared[name], ancestor.typed.get(key(name)))]
    ]
    face = type(klass.name, (klass.face,), {}) if klass.is_from_game else klass.face
    description = (face.__doc__ or "").partition(_HEADING)[0].rstrip()
    face.__doc__ = "\n".join([description, "", _HEADING, "", *sorted(lines)])
    return face
