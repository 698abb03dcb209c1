"""The `ucp` command."""

import io
import json
import os
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from usd_cache_persistence import __version__
from usd_cache_persistence.base.units import parse_duration
from usd_cache_persistence.cli import demo, engines, farm, headless, install, terminal
from usd_cache_persistence.cli.launcher import Launcher
from usd_cache_persistence.commands import parser, verbs
from usd_cache_persistence.commands.runner import Context, Needs, Outcome, Verb, flag, request, switch, translated
from usd_cache_persistence.errors import CancelledError, UcpError, UsageError
from usd_cache_persistence.project.paths import Project, find_project

VERBS: list[type[Verb[Any]]] = [*verbs.VERBS, install.Request, farm.Request, demo.Request]


def _seconds(text: str) -> float:
    return parse_duration(f"{text}s" if text[-1:].isdigit() else text).total_seconds()


@dataclass(frozen=True)
class Options:
    project: str = flag("--project", "default: the nearest one above the working directory", metavar="FILE.uproject")
    engine: str = flag("--engine", "what holds Engine/ (default: UCP_ENGINE, then the project's)", metavar="DIR")
    headless: str = flag("--headless", "try it without an engine, in a sandbox", None, "", choices=headless.VERSIONS)
    json: bool = switch("--json", "print one JSON object")
    full_editor: bool = switch("--full-editor", "run in the full editor, not in a commandlet")
    timeout: float = flag("--timeout", "end the editor after this long: 90, or 2h", type=_seconds, metavar="SECONDS")
    print_command: bool = switch("--print-command", "print the editor's command line, and do not run it")
    version: None = flag("--version", "print the version", action="version", version=__version__)

    def find_project(self) -> Project:
        return Project.at(find_project(self.project, Path.cwd()), self.headless)


class _Editor:
    """Starts an editor for each request that is sent."""

    def __init__(self, project: Project, verb: Verb[Any], arguments: dict[str, Any], options: Options) -> None:
        self._file, self._verb, self._arguments, self._options = project.file, verb, arguments, options
        self.may_choose = not (options.full_editor or options.print_command)

    def send(self, commandlet: bool = False, **more: Any) -> Outcome:
        verb, options, arguments = self._verb, self._options, {**self._arguments, **more}
        full_editor = options.full_editor or (verb.needs is Needs.PLAY and not commandlet)
        if options.headless:
            return headless.run(self._file, options.headless, verb.of(**arguments), full_editor, terminal.watch)
        launcher = Launcher(engines.find_engine(self._file, options.engine), self._file, options.timeout)
        if options.print_command:
            return launcher.print_command(verb.words, arguments, full_editor)
        with terminal.watch(verb.words) as progress:
            return launcher.run(verb.words, arguments, full_editor, progress)


def _dispatch(kind: type[Verb[Any]], arguments: dict[str, Any], options: Options) -> Outcome:
    if options.headless and options.engine:
        raise UsageError("Choose one of --engine and --headless.")
    verb = request(kind, arguments)
    here = verb.needs is Needs.TERMINAL or (verb.needs is Needs.PROJECT and not options.full_editor)
    if options.print_command and (options.headless or here):
        raise UsageError("--print-command is for commands that start a real editor, and this one would not.")
    context = Context(options.find_project, headless=options.headless)
    if not here:
        return verb.from_terminal(context, _Editor(context.project, verb, arguments, options))
    ended: list[Outcome] = []
    context.serve(verb, ended.append)
    return ended[0]


def execute(words: Sequence[str]) -> Outcome:
    try:
        with translated():
            return _dispatch(*parser.parse(words, VERBS, Options))
    except KeyboardInterrupt:
        return Outcome.of(CancelledError("Interrupted. Run the command again to finish it."))
    except UcpError as error:
        return Outcome.of(error)


def prepare_process() -> None:
    # A build system stops a job with SIGTERM, and the editor must not outlive it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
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
