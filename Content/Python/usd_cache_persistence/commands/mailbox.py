"""The files through which the terminal and an editor talk, so that no user text is on a command line."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from usd_cache_persistence.base import storage
from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.commands.runner import Outcome
from usd_cache_persistence.errors import UsageError

# Both ends may be of any release. Keys can be added, and none taken away.
FORMAT = storage.Format(1)
SWITCH = "UcpRequest"


class Mailbox:
    """The folder of one run: the request, a line for each step of progress, and the result.

    It is under the project's own `Saved`, even where the editor has been told to use another.
    """

    def __init__(self, project_root: Path, name: str) -> None:
        if not re.fullmatch(r"[0-9a-f]{8,64}", name):
            raise UsageError(f"-{SWITCH}={name} does not name a request. Get the line from `ucp --print-command`.")
        self.name = name
        self.folder = project_root / "Saved" / "USDCachePersistence" / "runs" / name
        self.result_file = self.folder / "result.json"
        self._request_file = self.folder / "request.json"
        self._progress_file = self.folder / "progress.jsonl"
        self._progress_read = 0

    def send(self, words: str, arguments: dict[str, Any], variables: dict[str, str] | None = None) -> None:
        """Leave a request. `variables` are the terminal's values of the environment variables that it needs."""
        request: dict[str, Any] = {"command": words, "arguments": arguments}
        if variables is not None:
            request["variables"] = variables
        FORMAT.write(self._request_file, request)
        self.result_file.unlink(missing_ok=True)

    def receive(self) -> tuple[str, dict[str, Any]]:
        """Return the request's command and arguments. A printed command line may be run more than once."""
        if not self._request_file.exists():
            raise UsageError(f"{self._request_file} does not exist. Run `ucp --print-command` again on this machine.")
        for stale in (self.result_file, self._progress_file):
            stale.unlink(missing_ok=True)
        request = FORMAT.read(self._request_file)
        return request["command"], request["arguments"]

    def variables(self) -> dict[str, str]:
        return FORMAT.read(self._request_file).get("variables", {})

    def answer(self, outcome: Outcome, options: dict[str, Any] | None) -> None:
        """Leave the result. `options` are a new stage actor's, which the terminal keeps so that it need not ask."""
        document = {"request": self.name, "outcome": vars(outcome), "options": options}
        FORMAT.write(self.result_file, document, readable=False)

    def options(self) -> dict[str, Any] | None:
        return FORMAT.read(self.result_file).get("options")

    def outcome(self) -> Outcome | None:
        """Return the result, or None if there is none yet."""
        if not self.result_file.exists():
            return None
        document = FORMAT.read(self.result_file)
        return Outcome(**document["outcome"]) if document.get("request") == self.name else None

    def progress(self, done: int, total: int, label: str) -> None:
        """Report a step. Failing to must not stop the work."""
        with contextlib.suppress(OSError), open(self._progress_file, "a", encoding="ascii") as stream:
            stream.write(json.dumps([done, total, label]) + "\n")

    @contextlib.contextmanager
    def watch(self, title: str) -> Iterator[Progress]:
        """A watcher that reports to the terminal."""
        yield self.progress

    def new_progress(self) -> list[tuple[int, int, str]]:
        """Return the steps that were reported since the last call. A line that is half written is left for later."""
        try:
            with open(self._progress_file, "rb") as stream:
                stream.seek(self._progress_read)
                lines = [line for line in stream if line.endswith(b"\n")]
        except FileNotFoundError:
            return []
        self._progress_read += sum(map(len, lines))
        return [tuple(json.loads(line)) for line in lines]
