"""The project as it is now, which is what a save from another day is judged against."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from usd_cache_persistence.formats.value_types import ValueType
from usd_cache_persistence.world.cells.catalogue import CellCatalogue
from usd_cache_persistence.world.engine_classes import is_native
from usd_cache_persistence.world.project_files import ProjectFiles
from usd_cache_persistence.world.renames import Renames
from usd_cache_persistence.world.rules import Rule
from usd_cache_persistence.world.settings import Classes, PersistentProperty, Settings


@dataclass(frozen=True)
class CurrentProject:
    settings: Settings
    # The editor's answers about classes if there is an editor, and otherwise those of `files`.
    classes: Classes
    files: ProjectFiles
    cells: CellCatalogue
    redirects: list[Rule]
    # The engine's version. Empty if it is not known.
    engine: str = ""

    @property
    def has_editor(self) -> bool:
        return self.classes is not self.files

    def renames(self, own_rules: Iterable[Rule] = ()) -> Renames:
        """Return the renames of the project's redirects and redirectors, with the user's own rules before them."""
        rules = [*own_rules, *self.redirects]
        return Renames(rules, self.files.redirected, self.classes.descends, self.cells.renamed)

    def has_property(self, class_path: str, name: str) -> bool | None:
        """Whether a class has a property.

        Files do not show what a Blueprint inherits from C++. But the settings name each property by the class that
        declares it, so a name that is neither a variable nor listed for a C++ class is taken to be gone.
        """
        answer = self.classes.has_property(class_path, name)
        if answer is not None or self.files.is_variable(class_path, name) is not False:
            return answer
        owners = [entry.class_path for entry in self.settings.properties if entry.name.lower() == name.lower()]
        if any(is_native(owner) and self.classes.descends(class_path, owner) is not False for owner in owners):
            return None
        return False

    def entries_for(self, class_path: str, name: str, public: bool) -> list[PersistentProperty]:
        """Return the entries of the settings that may be about a class's property.

        An entry that names a property by a child of the class that declares it counts for that class.
        """
        entries = [
            replace(entry, path=f"{self.files.declaring_class(entry.class_path, name)}:{name}")
            for entry in self.settings.properties
            if entry.public == public and entry.name.lower() == name.lower()
        ]
        return [
            entry
            for entry in entries
            if self.classes.descends(class_path, entry.class_path) is not False
            and self.has_property(entry.class_path, name) is not False
        ]

    def type_of(self, class_path: str, name: str) -> ValueType | None:
        """Return what a property holds. A Blueprint's package says that more exactly than an editor's Python."""
        return self.files.type_of(class_path, name) or self.classes.type_of(class_path, name)

    def enum_values(self, enum_path: str) -> list[str] | None:
        return self.classes.enum_values(enum_path) if is_native(enum_path) else self.files.enum_values(enum_path)
