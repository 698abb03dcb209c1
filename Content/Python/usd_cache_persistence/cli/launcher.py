"""Running one command in a real editor. The result file decides how it went, not the editor's exit code."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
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
from usd_cache_persistence.cli.engines import Engine, require_plugin
from usd_cache_persistence.commands.mailbox import SWITCH, Mailbox
from usd_cache_persistence.commands.result import Message
from usd_cache_persistence.commands.runner import Outcome
from usd_cache_persistence.errors import CancelledError, EngineError, UsageError
from usd_cache_persistence.project import last_run
from usd_cache_persistence.project.paths import Project

# A bare name, which the engine finds on sys.path. A path could hold spaces, backslashes or ".py".
SCRIPT = "ucp_commandlet.py"
QUIT_SECONDS = 60.0
KEEP_LOG_SECONDS = 7 * 86400
TAIL_BYTES, TAIL_LINES = 200_000, 15


@dataclass(frozen=True)
class Launcher:
    engine: Engine
    project: Project
    timeout: float | None = None

    def _line(self, mailbox: Mailbox, full_editor: bool) -> list[str]:
        if '"' in str(self.project.file):
            raise EngineError(f"The engine cannot read a path with a double quote: {self.project.file}. Rename it.")
        commandlet = ["-run=pythonscript", f"-script={SCRIPT}"]
        door = [f"-ExecutePythonScript={SCRIPT}", "-RenderOffscreen"] if full_editor else commandlet
        quiet = ["-unattended", "-nopause", "-nosplash", "-stdout", "-FullStdOutLogOutput", "-UTF8Output"]
        extra = _extra_arguments()
        return [str(self.engine.binary), str(self.project.file), *door, f"-{SWITCH}={mailbox.name}", *quiet, *extra]

    def print_command(self, words: str, arguments: dict[str, Any], full_editor: bool) -> Outcome:
        name = hashlib.sha256(json.dumps([words, arguments], sort_keys=True).encode()).hexdigest()[:16]
        mailbox = Mailbox(self.project.file.parent, name)
        line = self._line(mailbox, full_editor)
        mailbox.send(words, arguments)
        text = subprocess.list2cmdline(line) if sys.platform == "win32" else shlex.join(line)
        return Outcome.of(Message(text, {"command": line, "result_file": str(mailbox.result_file)}))

    def run(self, words: str, arguments: dict[str, Any], full_editor: bool, progress: Progress) -> Outcome:
        require_plugin(self.project, self.engine)
        config = last_run.config_stamp(self.project)
        # A new folder for each run, so that no earlier result can be taken for this one's.
        mailbox = Mailbox(self.project.file.parent, uuid.uuid4().hex[:16])
        line, log = self._line(mailbox, full_editor), mailbox.folder / "editor.log"
        mailbox.send(words, arguments)
        progress(0, 1, "Starting the editor")
        with open(log, "wb") as output:
            try:
                streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
                editor = subprocess.Popen(line, cwd=mailbox.folder, start_new_session=True, **streams)
            except OSError as error:
                raise EngineError(f"{self.engine.binary} could not be started: {error.strerror}.") from None
        try:
            problem = self._wait(editor, mailbox, progress)
        except KeyboardInterrupt:
            raise CancelledError(f"Interrupted, and the editor was ended.{_tail(log)}") from None
        finally:
            _end(editor)
        outcome = mailbox.outcome()
        if outcome is None:
            raise EngineError(f"The editor {problem}.{_tail(log)}")
        if options := mailbox.options():
            last_run.remember(self.project, self.engine.installed(), config, options)
        for old in mailbox.folder.parent.glob("*/editor.log"):
            with contextlib.suppress(OSError):
                if time.time() - old.stat().st_mtime > KEEP_LOG_SECONDS:
                    storage.remove_tree(old.parent)
        if outcome.exit_code:
            return dataclasses.replace(outcome, error=f"{outcome.error}\nThe editor's log is {log}".lstrip())
        storage.remove_tree(mailbox.folder)
        return outcome

    def _wait(self, editor: subprocess.Popen[bytes], mailbox: Mailbox, progress: Progress) -> str:
        deadline = time.monotonic() + (self.timeout or float("inf"))
        while True:
            code = editor.poll()
            for step in mailbox.new_progress():
                progress(*step)
            if code is not None:
                return f"{'crashed' if code else 'quit'} with exit code {code} and left no result"
            if mailbox.result_file.exists():
                deadline = min(deadline, time.monotonic() + QUIT_SECONDS)
            if time.monotonic() > deadline:
                return f"gave no result within {self.timeout or 0:g} seconds, and was ended"
            time.sleep(0.05)


def _extra_arguments() -> list[str]:
    """Without their quotes, which starting the editor puts back. On Windows a backslash is a letter."""
    words = shlex.shlex(os.environ.get("UCP_EDITOR_ARGS", ""), posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape, words.quotes = "", '"'
    try:
        return list(words)
    except ValueError as error:
        raise UsageError(f"UCP_EDITOR_ARGS cannot be read: {error}.") from None


def _end(editor: subprocess.Popen[bytes]) -> None:
    """End the editor that we started, and its workers, but not a Zen server, which other editors may be using."""
    if editor.poll() is None:
        family = []
        with contextlib.suppress(psutil.Error):
            family = psutil.Process(editor.pid).children(recursive=True)
        editor.kill()
        for process in family:
            with contextlib.suppress(psutil.Error):
                if not process.name().lower().startswith("zenserver"):
                    process.kill()
        editor.wait()


def _tail(log: Path) -> str:
    """The last errors, which a long shutdown can bury, and then the last lines."""
    with open(log, "rb") as stream:
        stream.seek(max(0, log.stat().st_size - TAIL_BYTES))
        lines = [line.rstrip()[:300] for line in stream.read().decode("utf-8", "replace").splitlines() if line.strip()]
    errors = [line for line in lines[:-TAIL_LINES] if "Error:" in line or "Fatal" in line][-TAIL_LINES:]
    shown = "".join(f"\n  {line}" for line in (*errors, *(["..."] if errors else []), *lines[-TAIL_LINES:]))
    return f" The end of {log}:{shown}" if lines else f" Its log, {log}, is empty."
