"""What to say of a name that is not here. The real engine may have it."""

from __future__ import annotations

import functools
from pathlib import Path

# The owner of the names at the top of the module.
MODULE = "unreal"
NAMES_FILE = Path(__file__).with_name("engine_names.txt")
# Names that the running shape leaves out on purpose, as `Owner.name`.
left_out: set[str] = set()


@functools.cache
def engine_names() -> dict[str, set[str]]:
    """Return the names that Unreal 5.6 has in the module, and in each class that is modelled."""
    names = {}
    for line in NAMES_FILE.read_text("ascii").splitlines():
        if not line.startswith("#"):
            owner, *members = line.split()
            names[owner] = set(members)
    return names


class NoSuchName(AttributeError):
    """A missing attribute. `owners` are the class that was asked and its bases, or the module.

    The message is made only when it is read. That needs the list of names, and `hasattr` never reads it.
    """

    def __init__(self, owners: list[str], name: str) -> None:
        super().__init__(owners, name)
        self._is_left_out = any(f"{owner}.{name}" in left_out for owner in owners)

    def __str__(self) -> str:
        owners, name = self.args
        engine_has_it = any(name in engine_names().get(owner, ()) for owner in owners)
        if engine_has_it and not self._is_left_out:
            return f"The engine has {owners[0]}.{name}, but fake_unreal does not implement it."
        kind = "module" if owners[0] == MODULE else "object"
        return f"'{owners[0]}' {kind} has no attribute '{name}'"
