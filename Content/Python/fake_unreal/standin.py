"""A stand-in for `UnrealEditor-Cmd`, to test launchers across real processes."""

from __future__ import annotations

import json
import os
import re
import runpy
import shlex
import sys
import time
import traceback
from pathlib import Path

import fake_unreal
from fake_unreal.core.guard import EngineCrash, EnsureFailed, current

ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "'": "'"}


def create_engine(folder: str | os.PathLike[str], version: str) -> Path:
    """Lay out an engine installation whose editor is this module. Needs a POSIX shell, or on Windows distlib."""
    root = Path(folder)
    major, minor = map(int, version.split("."))
    (root / "Engine/Build").mkdir(parents=True, exist_ok=True)
    (root / "Engine/Build/Build.version").write_text(json.dumps({"MajorVersion": major, "MinorVersion": minor}))
    system = {"darwin": "Mac", "win32": "Win64"}.get(sys.platform, "Linux")
    binary = root / "Engine/Binaries" / system / "UnrealEditor-Cmd"
    binary.parent.mkdir(parents=True, exist_ok=True)
    home = str(Path(__file__).parents[1])
    code = f"import sys; sys.path.append({home!r}); import fake_unreal.standin as s; s.main({version!r})"
    if sys.platform == "win32":
        from distlib.scripts import ScriptMaker

        maker = ScriptMaker(None, str(binary.parent))
        maker.script_template, maker.variants, maker.clobber = code.replace("%", "%%"), {""}, True
        maker.make(f"{binary.name} = unused:unused", {"interpreter_args": ["-uI"]})
    else:
        binary.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-uIc", code])} "$@"\n')
        binary.chmod(0o755)
    return root


def command_line(arguments: list[str]) -> str:
    """The one string that the engine makes of its arguments."""

    def quoted(argument: str) -> str:
        name, equals, value = argument.partition("=")
        if " " not in argument:
            return argument
        return f'{name}="{value}"' if equals and name.startswith("-") else f'"{argument}"'

    return " ".join(map(quoted, arguments))


def option(line: str, name: str) -> str:
    """The value of `-name=`: up to a space, or quoted with backslash escapes."""
    match = re.search(rf'-{name}=(?:"((?:\\.|[^"\\])*)"|(\S*))', line, re.IGNORECASE)
    if not match:
        return ""
    return match[2] or re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[0]), match[1] or "")


def _run(script: str) -> bool:
    """Run `FILE.py ARGS`, or else the text as code."""
    log = current().log
    match = re.fullmatch(r'"?(.*?\.py)"?(?:\s+(.*))?', script, re.IGNORECASE)
    try:
        if match:
            sys.argv = [match[1], *(a or b for a, b in re.findall(r'"([^"]*)"|(\S+)', match[2] or ""))]
            found = (Path(folder, match[1]) for folder in (".", *sys.path))
            runpy.run_path(str(next((file for file in found if file.is_file()), match[1])), run_name="__main__")
        else:
            exec(script, {})
    except SystemExit:
        pass
    except Exception:
        log.write("LogPython", "Error", traceback.format_exc())
        return False
    return True


def _python_folders() -> list[Path]:
    mounted = current().mounts.folders
    return [folder / "Python" for folder in (*list(mounted.values())[1:], mounted["Game"])]


def run_editor(version: str, line: str) -> int:
    first = re.match(r'"([^"]*)"|(\S*)', line)
    project = Path(first[1] or first[2]) if first else Path()
    if not project.is_file():
        print(f"LogInit: Error: Could not find a valid project file at {project}")
        return 1
    listed = {p["Name"]: p.get("Enabled", False) for p in json.loads(project.read_bytes()).get("Plugins", [])}
    commandlet = option(line, "run").lower() == "pythonscript"
    editor = fake_unreal.install(
        version,
        project,
        sandbox=False,
        commandlet=commandlet,
        unattended="-unattended" in line.lower(),
        plugins=[name for name, enabled in listed.items() if enabled],
        command_line=line,
    )
    session = current()
    session.log.echo = print
    folders = _python_folders()
    # A checkout on the path would hide that a plugin is missing from the project.
    sys.path[:] = [*map(str, folders), *(entry for entry in sys.path if not Path(entry, "init_unreal.py").exists())]
    for folder in folders:
        if (folder / "init_unreal.py").is_file():
            _run(str(folder / "init_unreal.py"))
    if commandlet:
        code = 255 if not _run(option(line, "script")) else int(bool(session.log.errors))
    elif not option(line, "ExecutePythonScript"):
        code = 0
        while not session.quitting:
            time.sleep(1 / 60)
            editor.tick()
    else:
        succeeded = _run(option(line, "ExecutePythonScript"))
        code = 3 if not succeeded and "-scripterrorsarefatal" in line.lower() else 0
        while not code and session.keep_script_alive:
            editor.tick()
    editor.close()
    return code


def main(version: str = "") -> None:
    version = version or sys.argv.pop(1)
    try:
        code = run_editor(version, command_line(sys.argv[1:]))
    except (EngineCrash, EnsureFailed) as crash:
        print(f"LogCore: Error: Fatal error: {crash}")
        os._exit(3)
    sys.exit(code)
