"""Console variables and commands. Each part of the engine adds its own."""

from __future__ import annotations

from typing import Callable


class Console:
    """Runs a line as the editor's console would. Letter case does not matter, and an unknown command does nothing."""

    def __init__(self) -> None:
        # Both are keyed by lower-case name. A command is given the words that follow its name.
        self.variables: dict[str, str] = {}
        self.commands: dict[str, Callable[[list[str]], None]] = {}

    def execute(self, line: str) -> None:
        """Run a command, or set a variable."""
        name, *arguments = line.lower().split()
        if name in self.commands:
            self.commands[name](arguments)
        elif name in self.variables and arguments:
            self.variables[name] = arguments[0]
