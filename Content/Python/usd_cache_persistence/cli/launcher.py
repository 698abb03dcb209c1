"""Running one command in a real editor. The result file decides how it went, not the editor's exit code."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
import math
import os
import shlex
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.units import DAY
from usd_cache_persistence.cli.engines import Engine, require_plugin
from usd_cache_persistence.commands.mailbox import SWITCH, Mailbox
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Outcome
from usd_cache_persistence.errors import CancelledError, EngineError, UsageError
from usd_cache_persistence.project import last_run
from usd_cache_persistence.project.paths import Project

# A bare name, which the engine finds on sys.path. A path could hold spaces, backslashes or ".py".
SCRIPT = "ucp_commandlet.py"
LOG = "editor.log"
# How long an editor that has answered is given to quit by itself.
QUIT_SECONDS = 60.0
KEEP_LOG_SECONDS = 7 * DAY
# How much of a log is searched for errors, and how many lines of it are shown.
TAIL_BYTES = 200_000
TAIL_LINES = 15

_AS_COMMANDLET = ("-run=pythonscript", f"-script={SCRIPT}")
_AS_FULL_EDITOR = (f"-ExecutePythonScript={SCRIPT}", "-RenderOffscreen")
_UNATTENDED = ("-unattended", "-nopause", "-nosplash", "-stdout", "-FullStdOutLogOutput", "-UTF8Output")


@dataclass(frozen=True)
class Launcher:
    """Starts an editor for one command. `words` are the verb's, such as "cache warm"."""

    engine: Engine
    project: Project
    timeout: float | None = None
    # More switches for the editor. The engine takes the first that it finds, so they overrule the user's own.
    switches: tuple[str, ...] = ()

    def print_command(self, words: str, arguments: dict[str, Any], full_editor: bool) -> Outcome:
        """Leave a request, and return the command line that would run it. The same request gives the same line."""
        name = hashlib.sha256(json.dumps([words, arguments], sort_keys=True).encode()).hexdigest()[:16]
        mailbox = Mailbox(self.project.root, name)
        line = self._command_line(mailbox, full_editor)
        mailbox.send(words, arguments)
        text = subprocess.list2cmdline(line) if sys.platform == "win32" else shlex.join(line)
        return Outcome.of(Message(text, {"command": line, "result_file": str(mailbox.result_file)}))

    def run(self, words: str, arguments: dict[str, Any], full_editor: bool, progress: Progress) -> Outcome:
        """Start an editor, wait for its result, and see that it ends."""
        require_plugin(self.project, self.engine)
        config = last_run.config_stamp(self.project)
        # A new folder for each run, so that no earlier result can be taken for this one's.
        mailbox = Mailbox(self.project.root, uuid.uuid4().hex[:16])
        line = self._command_line(mailbox, full_editor)
        log = mailbox.folder / LOG
        mailbox.send(words, arguments)
        progress(0, 1, "Starting the editor")
        editor = self._start(line, log)
        try:
            how_it_ended = self._wait(editor, mailbox, progress)
        except KeyboardInterrupt:
            raise CancelledError(f"Interrupted, and the editor was ended.{_tail(log)}") from None
        finally:
            _end(editor)
        outcome = mailbox.outcome()
        if outcome is None:
            raise EngineError(f"The editor {how_it_ended}.{_tail(log)}")
        if options := mailbox.options():
            last_run.remember(self.project, self.engine.installed(), config, options)
        _remove_old_runs(mailbox.folder.parent)
        if outcome.exit_code:
            return dataclasses.replace(outcome, error=f"{outcome.error}\nThe editor's log is {log}".lstrip())
        storage.remove_tree(mailbox.folder)
        return outcome

    def _command_line(self, mailbox: Mailbox, full_editor: bool) -> list[str]:
        if '"' in str(self.project.file):
            raise EngineError(f"The engine cannot read a path with a double quote: {self.project.file}. Rename it.")
        mode = _AS_FULL_EDITOR if full_editor else _AS_COMMANDLET
        request = f"-{SWITCH}={mailbox.name}"
        switches = [*_UNATTENDED, *self.switches, *_extra_arguments()]
        return [str(self.engine.binary), str(self.project.file), *mode, request, *switches]

    def _start(self, line: list[str], log: Path) -> subprocess.Popen[bytes]:
        with open(log, "wb") as output:
            try:
                # In a session of its own, Ctrl-C reaches only us, and we end the editor with its workers.
                return subprocess.Popen(
                    line, cwd=log.parent, start_new_session=True, stdin=subprocess.DEVNULL, stdout=output, stderr=output
                )
            except OSError as error:
                raise EngineError(f"{self.engine.binary} could not be started: {error.strerror}.") from None

    def _wait(self, editor: subprocess.Popen[bytes], mailbox: Mailbox, progress: Progress) -> str:
        """Relay progress until the editor ends or time is up. Returns what to say of it if it has left no result."""
        deadline = time.monotonic() + (self.timeout or math.inf)
        while True:
            exit_code = editor.poll()
            for step in mailbox.new_progress():
                progress(*step)
            if exit_code is not None:
                return f"{'crashed' if exit_code else 'quit'} with exit code {exit_code} and left no result"
            if mailbox.result_file.exists():
                deadline = min(deadline, time.monotonic() + QUIT_SECONDS)
            if time.monotonic() > deadline:
                return f"gave no result within {self.timeout or 0:g} seconds, and was ended"
            time.sleep(0.05)


def _remove_old_runs(runs_folder: Path) -> None:
    """The folder of a run that failed is kept for a while, for its log."""
    for log in runs_folder.glob(f"*/{LOG}"):
        with contextlib.suppress(OSError):
            if time.time() - log.stat().st_mtime > KEEP_LOG_SECONDS:
                storage.remove_tree(log.parent)


def _extra_arguments() -> list[str]:
    """Split UCP_EDITOR_ARGS, and take off its quotes, which starting the editor puts back."""
    words = shlex.shlex(os.environ.get("UCP_EDITOR_ARGS", ""), posix=True)
    words.whitespace_split = True
    words.commenters = ""
    if sys.platform == "win32":
        # There a backslash and an apostrophe are letters.
        words.escape = ""
        words.quotes = '"'
    try:
        return list(words)
    except ValueError as error:
        raise UsageError(f"UCP_EDITOR_ARGS cannot be read: {error}.") from None


def _end(editor: subprocess.Popen[bytes]) -> None:
    """End the editor that we started, and its workers, but not a Zen server, which other editors may be using."""
    if editor.poll() is not None:
        return
    workers = []
    with contextlib.suppress(psutil.Error):
        workers = psutil.Process(editor.pid).children(recursive=True)
    editor.kill()
    for process in workers:
        with contextlib.suppress(psutil.Error):
            if not process.name().lower().startswith("zenserver"):
                process.kill()
    editor.wait()


def _tail(log: Path) -> str:
    """Quote a log for a message: its last errors, which a long shutdown can bury, and then its last lines."""
    with open(log, "rb") as stream:
        stream.seek(max(0, log.stat().st_size - TAIL_BYTES))
        text = stream.read().decode("utf-8", "replace")
    lines = [line.rstrip()[:300] for line in text.splitlines() if line.strip()]
    if not lines:
        return f" Its log, {log}, is empty."
    shown = lines[-TAIL_LINES:]
    if errors := [line for line in lines[:-TAIL_LINES] if "Error:" in line or "Fatal" in line]:
        shown = [*errors[-TAIL_LINES:], "...", *shown]
    return f" The end of {log}:" + "".join(f"\n  {line}" for line in shown)
