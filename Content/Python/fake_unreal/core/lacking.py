"""What to say of a name that is not here. The engine may have it."""

from __future__ import annotations

import functools
from pathlib import Path

MODULE = "unreal"
# Names that the running shape leaves out on purpose, as `Owner.name`.
absent: set[str] = set()


@functools.cache
def engine_names() -> dict[str, set[str]]:
    """For the module, and for each class that is modelled."""
    rows = (line.split() for line in Path(__file__).with_name("engine_names.txt").read_text("ascii").splitlines())
    return {row[0]: set(row[1:]) for row in rows if row[0] != "#"}


class NoSuchName(AttributeError):
    """Its message is made only when it is read, since `hasattr` never does."""

    def __init__(self, owners: list[str], name: str) -> None:
        super().__init__(owners, name)
        self._on_purpose = any(f"{owner}.{name}" in absent for owner in owners)

    def __str__(self) -> str:
        owners, name = self.args
        if not self._on_purpose and any(name in engine_names().get(owner, ()) for owner in owners):
            return f"The engine has {owners[0]}.{name}, but fake_unreal does not implement it."
        return f"'{owners[0]}' {'module' if owners[0] == MODULE else 'object'} has no attribute '{name}'"
