"""The `ucp` command."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import json
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from usd_cache_persistence import __version__
from usd_cache_persistence.base import collector
from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.base.units import parse_duration
from usd_cache_persistence.cli import engines, releases, terminal
from usd_cache_persistence.commands import parser, verbs
from usd_cache_persistence.commands.runner import (
    Context,
    Needs,
    Outcome,
    Verb,
    flag,
    require_no_game,
    switch,
    translated,
)
from usd_cache_persistence.errors import CancelledError, UcpError, UsageError
from usd_cache_persistence.project.last_run import Installed
from usd_cache_persistence.project.paths import Project, find_project

MODULES = [*verbs.MODULES, *(f"{__package__}.{name}" for name in ("install", "farm", "demo"))]
# The versions of `fake_unreal`, repeated here so that a command which only looks need not import it.
SHAPES = ("5.4", "5.5", "5.6", "5.8")


def _seconds(text: str) -> float:
    """Read a duration, in which a bare number is seconds."""
    return parse_duration(f"{text}s" if text[-1:].isdigit() else text).total_seconds()


@dataclass(frozen=True)
class Options:
    """The flags that every verb takes."""

    project: str = flag(
        "--project",
        "the project to work on (default: the one in this folder, or the nearest above it)",
        metavar="FILE.uproject",
    )
    engine: str = flag(
        "--engine",
        "the folder that contains Unreal's Engine folder (default: the variable UCP_ENGINE, or else the "
        "project's own engine)",
        metavar="DIR",
    )
    headless: str = flag(
        "--headless",
        "use the headless engine, an imitation of this version of Unreal. Its assets stay under Saved/Headless",
        None,
        "",
        choices=SHAPES,
    )
    json: bool = switch("--json", "print the result as one JSON object")
    live: bool = switch("--live", "get the answer from an editor, even if the project's saved files could give it")
    full_editor: bool = switch("--full-editor", "start the whole editor, and not the lighter commandlet")
    timeout: float = flag(
        "--timeout",
        "give up on the editor after this long, in seconds or with a unit, such as 90 or 2h",
        type=_seconds,
        metavar="SECONDS",
    )
    print_command: bool = switch("--print-command", "print the editor's command line, and do not run it")
    version: None = flag("--version", "print the version", action="version", version=__version__)

    def find_project(self) -> Project:
        return Project.at(find_project(self.project, Path.cwd()), self.headless)

    def find_engine(self) -> Installed | None:
        """Return the engine that would be started, if there is one."""
        with contextlib.suppress(UcpError):
            return engines.find_engine(self.find_project().file, self.engine).installed()
        return None


class _Editor:
    """Sends one request to an editor: the headless one, the one that is open, or else a new one.

    Each way is imported only when it is taken, since most commands take none and must start quickly.
    """

    def __init__(self, project: Project, verb: Verb[Any], arguments: dict[str, Any], options: Options) -> None:
        self._project = project
        self._verb = verb
        self._arguments = arguments
        self._options = options
        self.wanted = options.live or options.full_editor or options.print_command or bool(options.headless)
        self.may_choose = not (options.full_editor or options.print_command)

    def examine(self) -> Iterator[Finding]:
        return engines.examine(self._project, self._options.engine)

    def send(self, commandlet: bool = False, **more: Any) -> Outcome:
        options = self._options
        arguments = {**self._arguments, **more}
        plays = self._verb.needs is Needs.PLAY
        # A verb that plays by itself must not take over a person's session.
        may_use_open_editor = not (options.headless or options.print_command or plays)
        if may_use_open_editor and (outcome := self._in_the_open_editor(arguments)):
            return outcome
        require_no_game(self._verb)
        full_editor = options.full_editor or (plays and not commandlet)
        if options.headless:
            return self._in_the_headless_engine(arguments, full_editor)
        return self._in_a_new_editor(arguments, full_editor)

    def _in_the_open_editor(self, arguments: dict[str, Any]) -> Outcome | None:
        """Returns None if no editor is open."""
        from usd_cache_persistence.cli import open_editor

        name = open_editor.find(self._project)
        if name is None:
            return None
        editor = open_editor.OpenEditor(self._project, name, self._options.timeout)
        with terminal.watch(self._verb.words) as progress:
            return editor.run(self._verb.words, arguments, progress)

    def _in_the_headless_engine(self, arguments: dict[str, Any], full_editor: bool) -> Outcome:
        from usd_cache_persistence.cli import headless

        verb = self._verb.of(**arguments)
        return headless.run(self._project.file, self._options.headless, verb, full_editor, terminal.watch)

    def _in_a_new_editor(self, arguments: dict[str, Any], full_editor: bool) -> Outcome:
        from usd_cache_persistence.cli.launcher import Launcher

        words = self._verb.words
        engine = engines.find_engine(self._project.file, self._options.engine)
        launcher = Launcher(engine, self._project, self._options.timeout)
        older = releases.older_release(engines.plugin_folder(self._project, engine))
        releases.require_known_flags(older, self._verb, arguments)
        if self._options.print_command:
            return launcher.print_command(words, arguments, full_editor)
        with terminal.watch(words) as progress:
            outcome = launcher.run(words, arguments, full_editor, progress)
        return outcome.noting(releases.older_plugin_note(older)) if older else outcome


def _never_uses_an_editor(verb: Verb[Any], options: Options) -> bool:
    if verb.needs is Needs.PROJECT:
        return not (options.full_editor or options.live)
    return verb.needs is Needs.TERMINAL


def _dispatch(verb_class: type[Verb[Any]], arguments: dict[str, Any], options: Options) -> Outcome:
    if options.headless and options.engine:
        raise UsageError("Choose one of --engine and --headless.")
    verb = verb_class.of(**arguments)
    runs_here = _never_uses_an_editor(verb, options)
    if options.print_command and (options.headless or runs_here):
        raise UsageError("--print-command is for commands that start a real editor, and this one would not.")
    context = Context(options.find_project, None, terminal.watch, options.headless, options.find_engine)
    if runs_here:
        outcome = Outcome.of(context.run(verb))
    else:
        outcome = verb.from_terminal(context, _Editor(context.project, verb, arguments, options))
    if options.headless and _advises_a_command(outcome):
        flag_to_add = f"--headless {options.headless}"
        return outcome.noting(f"Add {flag_to_add} to any command suggested above, or it acts on the real project.")
    return outcome


def _advises_a_command(outcome: Outcome) -> bool:
    has_a_remedy = any(finding["remedy"]["commands"] for finding in outcome.data.get("findings", ()))
    return has_a_remedy or bool(outcome.data.get("next_step"))


def _without_options(words: Sequence[str]) -> list[str]:
    """Return a command line from its verb on, so that only that verb need be imported. Help needs them all."""
    if "-h" in words or "--help" in words:
        return []
    takes_a_value = {"--project", "--engine", "--headless", "--timeout"}
    previous_words = ("", *words)
    return [
        word
        for previous, word in zip(previous_words, words)
        if not word.startswith("-") and previous not in takes_a_value
    ]


def execute(words: Sequence[str]) -> Outcome:
    """Run a command line, and return how it ended. Only `--help` and `--version` exit instead."""
    try:
        with translated():
            with collector.paused():
                loaded = verbs.load(MODULES, _without_options(words))
            verb_class, arguments, options = parser.parse(words, loaded, Options)
            return _dispatch(verb_class, arguments, options)
    except KeyboardInterrupt:
        return Outcome.of(CancelledError("Interrupted. Run the command again to finish it."))
    except Exception as error:
        return Outcome.of(error)


def prepare_process() -> None:
    """Make every way of stopping this process an interrupt, and every name printable."""
    # A build system stops a job with SIGTERM, or on Windows with SIGBREAK, and the editor must not outlive it.
    for stop in {signal.SIGTERM, getattr(signal, "SIGBREAK", signal.SIGTERM)}:
        signal.signal(stop, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def main() -> int:
    """What the `ucp` script runs. Returns its exit code."""
    prepare_process()
    # At exit, Python would search every module for cycles to free, which is a tenth of a short command's time.
    atexit.register(gc.freeze)
    words = sys.argv[1:] or ["--help"]
    outcome = execute(words)
    try:
        if "--json" in words:
            print(json.dumps(outcome.data), flush=True)
        elif outcome.text:
            print(outcome.text, flush=True)
    except BrokenPipeError:
        # As with `ucp cache list | head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if outcome.error:
        print(f"ucp: {outcome.error}", file=sys.stderr)
    return outcome.exit_code
