"""How the editor was started, and the folders that follow from that."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Launch:
    """The arguments of one run of the editor."""

    version: str
    project_file: Path
    sandbox: bool
    commandlet: bool
    unattended: bool
    # The engine's own plugins that are on.
    plugins: frozenset[str]
    command_line: str

    @property
    def is_editor(self) -> bool:
        """False if the editor's binary runs as a game."""
        return "-game" not in self.command_line.lower().split()

    @functools.cached_property
    def has_source_control(self) -> bool:
        """False if the command line overrides the user's provider with none."""
        return "-sccprovider=none" not in self.command_line.lower().split()

    @functools.cached_property
    def root(self) -> Path:
        """The project's folder. Config and USD files are read from here, even in the sandbox."""
        return self.project_file.parent

    @functools.cached_property
    def home(self) -> Path:
        """The folder under which everything is written."""
        return self.root / "Saved" / "Headless" / self.version if self.sandbox else self.root

    @functools.cached_property
    def saved(self) -> Path:
        """What the engine calls the project's Saved folder."""
        return self.home if self.sandbox else self.home / "Saved"

    @functools.cached_property
    def content(self) -> Path:
        """The folder that is mounted as `/Game`."""
        return self.home / "Content"

    def config_file(self, name: str) -> Path:
        """Return one of the project's INI files."""
        return self.root / "Config" / name
