"""The `ucp` command."""

from __future__ import annotations

import io
import json
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from usd_cache_persistence import __version__
from usd_cache_persistence.commands import boundary, outcome, parser
from usd_cache_persistence.commands.checkup import check_project
from usd_cache_persistence.commands.outcome import Outcome
from usd_cache_persistence.commands.table import COMMANDS, OUTPUT, Command, Context, Needs, argument, switch
from usd_cache_persistence.commands.views.base import Findings, Result
from usd_cache_persistence.config.policy import Policy
from usd_cache_persistence.config.units import parse_duration
from usd_cache_persistence.errors import CancelledError, EngineError, UcpError, UsageError
from usd_cache_persistence.findings import Finding
from usd_cache_persistence.host import demo, engines, farm, headless, install, terminal
from usd_cache_persistence.host.launcher import Launcher
from usd_cache_persistence.project import Project, find_project

Options = dict[str, Any]


def _seconds(text: str) -> float:
    return parse_duration(f"{text}s" if text[-1:].isdigit() else text).total_seconds()


def _project(options: Options) -> Project:
    return Project.at(find_project(options.get("project"), Path.cwd()), options.get("headless", ""))


def _install(options: Options, zip: str | None) -> Result:
    return install.write_zip(Path(zip)) if zip else install.install(_project(options))


OPTIONS = (
    argument("--project", "default: the nearest one above the working directory", metavar="FILE.uproject"),
    argument(
        "--engine", f"the folder that holds Engine/ (default: {engines.VARIABLE}, then the project's)", metavar="DIR"
    ),
    argument("--headless", "use the headless engine; it writes under Saved/Headless", choices=headless.VERSIONS),
    switch("--json", "print one JSON object"),
    switch("--full-editor", "run in the full editor, not in a commandlet"),
    argument("--timeout", "end the editor after this long, such as 90 or 2h", type=_seconds, metavar="SECONDS"),
    switch("--print-command", "print the editor's command line, and do not run it"),
    argument("--version", "print the version", action="version", version=__version__),
)
# These run in the terminal alone. They take the global options in place of a Context.
HOST_COMMANDS = (
    Command(
        "install",
        "put the plugin into a project, and enable it",
        Needs.NOTHING,
        _install,
        (argument("--zip", "write the plugin to this zip file instead", type=os.path.abspath, metavar="FILE"),),
    ),
    Command(
        "farm",
        "an Open Job Description template for the policy's caches",
        Needs.NOTHING,
        lambda options, output: farm.write_template(_project(options), output),
        (OUTPUT,),
    ),
    Command(
        "demo",
        "a tour on the headless engine",
        Needs.NOTHING,
        lambda options, folder: demo.run(folder, options.get("headless", "5.8")),
        (argument("folder", "a new or empty folder (default: a temporary one)", nargs="?", metavar="DIR"),),
    ),
)


def _in_engine(command: Command, arguments: dict[str, Any], options: Options, full_editor: bool) -> Outcome:
    project = _project(options)
    if "headless" in options:
        return headless.run(project.file, options["headless"], command, arguments, full_editor, terminal.watch)
    launcher = Launcher(engines.find_engine(project.file, options.get("engine")), project.file, options.get("timeout"))
    if "print_command" in options:
        return launcher.print_command(command.words, arguments, full_editor)
    with terminal.watch(command.words) as progress:
        return launcher.run(command.words, arguments, full_editor, progress)


def _dispatch(command: Command, arguments: dict[str, Any], options: Options) -> Outcome:
    if "headless" in options and "engine" in options:
        raise UsageError("Choose one of --engine and --headless.")
    if "print_command" in options and ("headless" in options or (command.needs is Needs.NOTHING)):
        raise UsageError("--print-command is for commands that start a real editor, and this one would not.")
    if command in HOST_COMMANDS:
        return Outcome.of(command.run(options, **arguments))
    project, full_editor = _project(options), command.needs is Needs.PLAY or "full_editor" in options
    if command.needs is Needs.NOTHING and not full_editor:
        ended: list[Outcome] = []
        outcome.run(command, Context(project, False, headless=options.get("headless", "")), arguments, ended.append)
        return ended[0]
    if command.words == "doctor":
        try:
            return _in_engine(command, arguments, options, full_editor)
        except (EngineError, UsageError) as error:
            return Outcome.of(Findings([Finding("error", str(error)), *check_project(project)]))
    if command.words == "selftest" and not {"full_editor", "print_command"} & options.keys():
        # Some checks are about the commandlet, and some need play.
        first = _in_engine(command, arguments, options, full_editor=False)
        if "checks" not in first.data:
            return first
        arguments = {**arguments, "earlier": first.data["checks"]}
    if command.words.startswith(("cache", "report")):
        # A mistake in the policy file is found before the editor has spent minutes starting.
        Policy(project)
    return _in_engine(command, arguments, options, full_editor)


def execute(words: Sequence[str]) -> Outcome:
    try:
        with boundary.command():
            return _dispatch(*parser.parse(words, (*COMMANDS, *HOST_COMMANDS), OPTIONS))
    except KeyboardInterrupt:
        return Outcome.failure(CancelledError("Interrupted. Run the command again to finish it."))
    except UcpError as error:
        return Outcome.failure(error)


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
