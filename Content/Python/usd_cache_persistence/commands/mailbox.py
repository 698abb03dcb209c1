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
    """One run's folder. It is under the project whatever the editor takes for its Saved folder."""

    def __init__(self, project_root: Path, name: str) -> None:
        if not re.fullmatch(r"[0-9a-f]{8,64}", name):
            raise UsageError(f"-{SWITCH}={name} does not name a request. Get the line from `ucp --print-command`.")
        self.name = name
        self.folder = project_root / "Saved" / "USDCachePersistence" / "runs" / name
        self.result_file = self.folder / "result.json"
        self._progress_file = self.folder / "progress.jsonl"
        self._progress_read = 0

    def send(self, words: str, arguments: dict[str, Any], variables: dict[str, str] | None = None) -> None:
        more = {} if variables is None else {"variables": variables}
        FORMAT.write(self.folder / "request.json", {"command": words, "arguments": arguments, **more})
        self.result_file.unlink(missing_ok=True)

    def receive(self) -> tuple[str, dict[str, Any]]:
        file = self.folder / "request.json"
        if not file.exists():
            raise UsageError(f"{file} does not exist. Run `ucp --print-command` again on this machine.")
        for stale in (self.result_file, self._progress_file):
            stale.unlink(missing_ok=True)
        request = FORMAT.read(file)
        return request["command"], request["arguments"]

    def variables(self) -> dict[str, str]:
        return FORMAT.read(self.folder / "request.json").get("variables", {})

    def answer(self, outcome: Outcome, options: dict[str, Any] | None) -> None:
        """`options` are those of a new stage actor, which the terminal keeps so that it need not ask again."""
        document = {"request": self.name, "outcome": vars(outcome), "options": options}
        FORMAT.write(self.result_file, document, readable=False)

    def options(self) -> dict[str, Any] | None:
        return FORMAT.read(self.result_file).get("options")

    def outcome(self) -> Outcome | None:
        document = FORMAT.read(self.result_file) if self.result_file.exists() else {}
        return Outcome(**document["outcome"]) if document.get("request") == self.name else None

    def progress(self, done: int, total: int, label: str) -> None:
        with contextlib.suppress(OSError), open(self._progress_file, "a", encoding="ascii") as stream:
            stream.write(json.dumps([done, total, label]) + "\n")

    @contextlib.contextmanager
    def watch(self, title: str) -> Iterator[Progress]:
        yield self.progress

    def new_progress(self) -> list[tuple[int, int, str]]:
        try:
            with open(self._progress_file, "rb") as stream:
                stream.seek(self._progress_read)
                lines = [line for line in stream if line.endswith(b"\n")]
        except FileNotFoundError:
            return []
        self._progress_read += sum(map(len, lines))
        return [tuple(json.loads(line)) for line in lines]
