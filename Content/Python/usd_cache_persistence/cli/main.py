"""The `ucp` command."""

from __future__ import annotations

import contextlib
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
# Those of `fake_unreal`, which a look must not wait for.
SHAPES = ("5.4", "5.6", "5.8")


def _seconds(text: str) -> float:
    return parse_duration(f"{text}s" if text[-1:].isdigit() else text).total_seconds()


@dataclass(frozen=True)
class Options:
    project: str = flag("--project", "default: the nearest one above the working directory", metavar="FILE.uproject")
    engine: str = flag("--engine", "what holds Engine/ (default: UCP_ENGINE, then the project's)", metavar="DIR")
    headless: str = flag("--headless", "try it without an engine, in a sandbox", None, "", choices=SHAPES)
    json: bool = switch("--json", "print one JSON object")
    live: bool = switch("--live", "ask an editor, even where the project's files would do")
    full_editor: bool = switch("--full-editor", "run in the full editor, not in a commandlet")
    timeout: float = flag("--timeout", "give up after this long: 90, or 2h", type=_seconds, metavar="SECONDS")
    print_command: bool = switch("--print-command", "print the editor's command line, and do not run it")
    version: None = flag("--version", "print the version", action="version", version=__version__)

    def find_project(self) -> Project:
        return Project.at(find_project(self.project, Path.cwd()), self.headless)

    def find_engine(self) -> Installed | None:
        with contextlib.suppress(UcpError):
            return engines.find_engine(self.find_project().file, self.engine).installed()
        return None


class _Editor:
    """Sends each request to the open editor, or else starts one for it."""

    def __init__(self, project: Project, verb: Verb[Any], arguments: dict[str, Any], options: Options) -> None:
        self._project, self._verb, self._arguments, self._options = project, verb, arguments, options
        self.wanted = options.live or options.full_editor or options.print_command or bool(options.headless)
        self.may_choose = not (options.full_editor or options.print_command)

    def examine(self) -> Iterator[Finding]:
        return engines.examine(self._project, self._options.engine)

    def send(self, commandlet: bool = False, **more: Any) -> Outcome:
        verb, options, arguments = self._verb, self._options, {**self._arguments, **more}
        full_editor = options.full_editor or (verb.needs is Needs.PLAY and not commandlet)
        # What plays by itself must not take over a person's session.
        if not (options.headless or options.print_command or verb.needs is Needs.PLAY):
            from usd_cache_persistence.cli import open_editor

            if name := open_editor.find(self._project):
                with terminal.watch(verb.words) as progress:
                    editor = open_editor.OpenEditor(self._project, name, options.timeout)
                    return editor.run(verb.words, arguments, progress)
        require_no_game(verb)
        if options.headless:
            from usd_cache_persistence.cli import headless

            return headless.run(self._project.file, options.headless, verb.of(**arguments), full_editor, terminal.watch)
        from usd_cache_persistence.cli.launcher import Launcher

        launcher = Launcher(engines.find_engine(self._project.file, options.engine), self._project, options.timeout)
        older = releases.older_release(self._project)
        releases.require_known(older, verb, arguments)
        if options.print_command:
            return launcher.print_command(verb.words, arguments, full_editor)
        with terminal.watch(verb.words) as progress:
            outcome = launcher.run(verb.words, arguments, full_editor, progress)
        return outcome.noting(releases.lags(older)) if older else outcome


def _dispatch(kind: type[Verb[Any]], arguments: dict[str, Any], options: Options) -> Outcome:
    if options.headless and options.engine:
        raise UsageError("Choose one of --engine and --headless.")
    verb = kind.of(**arguments)
    here = verb.needs is Needs.TERMINAL or (verb.needs is Needs.PROJECT and not (options.full_editor or options.live))
    if options.print_command and (options.headless or here):
        raise UsageError("--print-command is for commands that start a real editor, and this one would not.")
    context = Context(options.find_project, None, terminal.watch, options.headless, options.find_engine)
    if not here:
        return verb.from_terminal(context, _Editor(context.project, verb, arguments, options))
    ended: list[Outcome] = []
    context.serve(verb, ended.append)
    return ended[0]


def _from_the_verb(words: Sequence[str]) -> list[str]:
    """A command line without its global options."""
    takes_a_value = {"--project", "--engine", "--headless", "--timeout"}
    if {"-h", "--help"}.intersection(words):
        return []
    return [word for before, word in zip(("", *words), words) if word[:1] != "-" and before not in takes_a_value]


def execute(words: Sequence[str]) -> Outcome:
    try:
        with translated():
            return _dispatch(*parser.parse(words, verbs.load(MODULES, _from_the_verb(words)), Options))
    except KeyboardInterrupt:
        return Outcome.of(CancelledError("Interrupted. Run the command again to finish it."))
    except Exception as error:
        return Outcome.of(error)


def prepare_process() -> None:
    # A build system stops a job with SIGTERM, or on Windows with SIGBREAK, and the editor must not outlive it.
    for stop in {signal.SIGTERM, getattr(signal, "SIGBREAK", signal.SIGTERM)}:
        signal.signal(stop, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def main() -> int:
    prepare_process()
    words = sys.argv[1:] or ["--help"]
    ended = execute(words)
    try:
        if "--json" in words:
            print(json.dumps(ended.data), flush=True)
        elif ended.text:
            print(ended.text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if ended.error:
        print(f"ucp: {ended.error}", file=sys.stderr)
    return ended.exit_code
