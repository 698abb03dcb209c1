"""The `unreal` module, which exists only while an editor runs."""

from __future__ import annotations

import sys
import types

from fake_unreal import shapes
from fake_unreal.core.base import missing_names
from fake_unreal.core.base.launch import Launch
from fake_unreal.core.session import Session, running

# One module object serves the whole process, since code under test keeps what its `import unreal` gave it.
MODULE = types.ModuleType("unreal", "The headless engine.")


def _missing_attribute(name: str) -> object:
    if name in shapes.ALL_NAMES and not running:
        raise AttributeError(f"unreal.{name} needs a running engine. Use the unreal_editor fixture.")
    raise missing_names.NoSuchName([missing_names.MODULE], name)


vars(MODULE)["__getattr__"] = _missing_attribute


def start(launch: Launch) -> Session:
    """Start an editor in place of any that runs, and let `import unreal` find it."""
    stop()
    shape = shapes.apply_shape(launch)
    vars(MODULE).update(shape.names)
    sys.modules["unreal"] = MODULE
    session = Session(launch, shape.classes)
    session.start()
    return session


def stop() -> None:
    """Shut down the running editor, if there is one, and empty the module."""
    if not running:
        return
    try:
        running[0].shut_down()
    finally:
        for name in shapes.ALL_NAMES:
            vars(MODULE).pop(name, None)
        sys.modules.pop("unreal", None)
