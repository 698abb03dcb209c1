"""Finding a property by its real name, as native code does, or by the name that Python has for it."""

from __future__ import annotations

import re

from fake_unreal.core.formats.properties import cpp_name
from fake_unreal.core.objects.obj import Klass


def real_names(klass: Klass) -> dict[str, str]:
    """Return the real name of each property that a class adds, by the name that it is declared with here.

    The engine's own classes are declared with their Python names.
    """
    if klass.is_from_game:
        return {name: name for name in klass.declared}
    return {name: ("b" if isinstance(value, bool) else "") + cpp_name(name) for name, value in klass.declared.items()}


def declaring_class(klass: Klass, name: str) -> Klass | None:
    """Return the class, this one or a parent, that has a property of exactly this name, in any letter case."""
    for ancestor in klass.lineage():
        if name.lower() in map(str.lower, real_names(ancestor).values()):
            return ancestor
    return None


def python_name(real_name: str) -> str:
    """Return the name that Python has for a C++ property: `is_open` for bIsOpen."""
    without_prefix = re.sub(r"^b(?=[A-Z])", "", real_name)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", without_prefix).lower()


def resolve_python_name(klass: Klass, name: str) -> str:
    """Return the declared name of the game's C++ property that has this Python name, or else the name itself."""
    for ancestor in klass.lineage():
        if ancestor.is_from_game and ancestor.path.startswith("/Script/"):
            for declared in ancestor.declared:
                if python_name(declared) == name.lower():
                    return declared
    return name
