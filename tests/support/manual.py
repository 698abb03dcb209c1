"""Follows a page of the manual as a reader would, and compares what happens with what the page shows.

Two kinds of fence are acted on, in order:

- One with a title, such as ```ini title="Config/DefaultEngine.ini", is a file to write. With "(append)" after its name
  it is added to the file's end. One whose title starts with `examples/` must equal that file of this repository.
- A ```console fence has commands, each after `$ ` and followed by its output. A line `...` stands for any lines.
  A command must succeed, unless the next is `echo $?`, which shows its exit code.

Times, dates, sizes, hashes and the project's own folder may differ from the page. With UPDATE_MANUAL=1 in the
environment, an output that does not match is written into the page.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from studio import REPOSITORY
from usd_cache_persistence.cli import main as cli

PAGES = ["README.md", *sorted(page.relative_to(REPOSITORY).as_posix() for page in REPOSITORY.glob("docs/**/*.md"))]
FENCE = re.compile(r'^```(?P<language>\w+)(?: title="(?P<title>[^"]+)")?\n(?P<body>.*?)^```$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
APPEND = " (append)"
# What the pages call the folder in which the reader starts.
SHOWN_FOLDER = "/projects"
VARYING = (
    r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?",
    r"\b\d[\d.,]* (?:ms|s|seconds?|min|minutes?|B|kB|MB|GB)\b",
    r"\b[0-9a-fA-F]{8,}\b",
)


def text_of(page):
    return (REPOSITORY / page).read_text("utf-8")


def comparable(output):
    """Return the lines of an output, without what differs between runs and between systems."""
    for pattern in VARYING:
        output = re.sub(pattern, "#", output)
    return [" ".join(line.replace("\\", "/").split()) for line in output.strip().splitlines()]


def matches(shown, printed):
    lines = [r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in comparable(shown)]
    return re.fullmatch("".join(lines), "".join(line + "\n" for line in comparable(printed))) is not None


class Reader:
    """Someone with a terminal, who starts in the working directory."""

    def __init__(self, monkeypatch):
        self.monkeypatch = monkeypatch
        self.start = Path.cwd()
        self.exit_code = 0
        self.commands_run = 0

    def act_on(self, fence):
        """Return the fence's text as it should be."""
        if fence["title"]:
            self.write(fence["title"], fence["body"])
        elif fence["language"] == "console":
            return f"```console\n{self.type_in(fence['body'])}```"
        return fence[0]

    def write(self, title, text):
        if title.startswith("examples/"):
            assert text == text_of(title), f"The page's copy of {title} differs from the file."
        file = Path(title.removesuffix(APPEND))
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a" if title.endswith(APPEND) else "w", encoding="utf-8") as stream:
            stream.write(text)

    def type_in(self, session):
        corrected = []
        for command, shown in COMMAND.findall(session):
            assert command == "echo $?" or self.exit_code == 0, f"The command before `{command}` failed."
            printed = self.run(shlex.split(command, comments=True)).replace(str(self.start), SHOWN_FOLDER)
            if not matches(shown, printed):
                assert os.environ.get("UPDATE_MANUAL"), f"`{command}` printed:\n{printed}\nThe page shows:\n{shown}"
                shown = printed.rstrip() + "\n" if printed.strip() else ""
            corrected.append(f"$ {command}\n{shown}")
            last_output = printed
        assert self.exit_code == 0, f"`{command}` failed:\n{last_output}"
        return "".join(corrected)

    def run(self, words):
        """Run one command, and return what it printed."""
        program, *arguments = words
        previous_exit_code, self.exit_code = self.exit_code, 0
        self.commands_run += 1
        if words == ["echo", "$?"]:
            return str(previous_exit_code)
        if program == "mkdir":
            Path(arguments[0]).mkdir()
            return ""
        if program == "cd":
            self.monkeypatch.chdir(arguments[0])
            return ""
        if program == "ucp":
            outcome = cli.execute(arguments)
            self.exit_code = outcome.exit_code
            return "\n".join(filter(None, (outcome.text, outcome.error and f"ucp: {outcome.error}")))
        words = [sys.executable, *arguments] if program == "python" else words
        process = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.exit_code = process.returncode
        return process.stdout


def follow(page, monkeypatch, start=None):
    """Carry out a page, given by its path in the repository, from the working directory.

    `start` is the folder that the page shows as /projects. By default that is the working directory.
    """
    reader = Reader(monkeypatch)
    reader.start = start or reader.start
    text = text_of(page)
    corrected = FENCE.sub(reader.act_on, text)
    assert reader.commands_run
    if os.environ.get("UPDATE_MANUAL") and corrected != text:
        (REPOSITORY / page).write_bytes(corrected.encode())
