"""A stand-in for `UnrealEditor-Cmd`, to test launchers across real processes. It has no sandbox."""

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
from fake_unreal.core.base.guard import EngineCrash, EnsureFailed
from fake_unreal.core.base.plugins import listed_plugins, read_descriptor
from fake_unreal.core.session import current
from fake_unreal.shapes import nearest_version, version_numbers

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "'": "'"}
_PLATFORM_FOLDERS = {"darwin": "Mac", "win32": "Win64"}
_SCRIPT_WITH_ARGUMENTS = re.compile(r'"?(?P<file>.*?\.py)"?(?:\s+(?P<arguments>.*))?', re.IGNORECASE)
_START_UP_SCRIPT = "init_unreal.py"

# The engine's exit codes.
_EXIT_ERRORS_WERE_LOGGED = 1
_EXIT_NO_PROJECT = 1
_EXIT_FATAL = 3
_EXIT_COMMANDLET_FAILED = 255
# What a shell gives for a program that Ctrl-C has ended.
_EXIT_INTERRUPTED = 130


def create_engine(folder: str | os.PathLike[str], version: str) -> Path:
    """Lay out an engine installation whose editor is this module. It needs a POSIX shell, or on Windows distlib.

    The installation says that it is `version`. Its editor has the nearest of the headless engine's shapes.
    """
    root = Path(folder)
    major, minor = version_numbers(version)
    shape = nearest_version(version)
    version_file = root / "Engine/Build/Build.version"
    version_file.parent.mkdir(parents=True, exist_ok=True)
    version_file.write_text(json.dumps({"MajorVersion": major, "MinorVersion": minor}))
    binary = root / "Engine/Binaries" / _PLATFORM_FOLDERS.get(sys.platform, "Linux") / "UnrealEditor-Cmd"
    binary.parent.mkdir(parents=True, exist_ok=True)
    home = str(Path(__file__).parents[1])
    _write_program(binary, f"import sys; sys.path.append({home!r}); import fake_unreal.standin as s; s.main({shape!r})")
    return root


def _write_program(binary: Path, code: str) -> None:
    """Write a program that runs Python code, unbuffered and, like the engine's Python, blind to PYTHONPATH."""
    if sys.platform == "win32":
        from distlib.scripts import ScriptMaker

        maker = ScriptMaker(None, str(binary.parent))
        maker.script_template = code.replace("%", "%%")
        maker.variants = {""}
        maker.clobber = True
        maker.make(f"{binary.name} = unused:unused", {"interpreter_args": ["-uI"]})
    else:
        binary.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-uIc", code])} "$@"\n')
        binary.chmod(0o755)


def command_line(arguments: list[str]) -> str:
    """Return the one string that the engine makes of its arguments."""
    return " ".join(map(_quoted, arguments))


def _quoted(argument: str) -> str:
    """The engine quotes an argument that has a space, or of an option only its value. It escapes nothing."""
    if " " not in argument:
        return argument
    name, equals, value = argument.partition("=")
    return f'{name}="{value}"' if equals and name.startswith("-") else f'"{argument}"'


def option(line: str, name: str) -> str:
    """Return the value of `-name=`. It runs up to a space, or is quoted and may then have backslash escapes."""
    match = re.search(rf'-{name}=(?:"(?P<quoted>(?:\\.|[^"\\])*)"|(?P<bare>\S*))', line, re.IGNORECASE)
    if not match:
        return ""
    if match["quoted"] is None:
        return match["bare"]
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), match["quoted"])


def _words(text: str) -> list[str]:
    """Split a text at spaces that are not inside double quotes."""
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', text)]


def _run_python(script: str) -> bool:
    """Run `FILE.py ARGUMENTS`, or else the text as code, and return whether it ended without an exception."""
    log = current().runtime.log
    try:
        if match := _SCRIPT_WITH_ARGUMENTS.fullmatch(script):
            sys.argv = [match["file"], *_words(match["arguments"] or "")]
            runpy.run_path(_find_script(match["file"]), run_name="__main__")
        else:
            exec(script, {})
    except SystemExit:
        pass  # The engine ignores a script's exit code.
    except Exception:
        log.write("LogPython", "Error", traceback.format_exc())
        return False
    return True


def _find_script(name: str) -> str:
    """The engine looks for a relative script in the working directory, and then along Python's path."""
    for folder in (".", *sys.path):
        if Path(folder, name).is_file():
            return str(Path(folder, name))
    return name


def _run_start_up_scripts() -> None:
    """Put each mount point's `Python` folder on the path, the project's last, and run its `init_unreal.py`."""
    project_content, *plugin_contents = current().packages.mounts.folders.values()
    folders = [content / "Python" for content in (*plugin_contents, project_content)]
    # A checkout on the path would hide that a plugin is missing from the project.
    others = [entry for entry in sys.path if not Path(entry, _START_UP_SCRIPT).exists()]
    sys.path[:] = [*map(str, folders), *others]
    for folder in folders:
        if (folder / _START_UP_SCRIPT).is_file():
            _run_python(str(folder / _START_UP_SCRIPT))


def _run_commandlet(line: str) -> int:
    """A commandlet never ticks, and fails if anything at all has logged an error."""
    if not _run_python(option(line, "script")):
        return _EXIT_COMMANDLET_FAILED
    return _EXIT_ERRORS_WERE_LOGGED if current().runtime.log.errors else 0


def _run_script_in_editor(editor: fake_unreal.Editor, line: str) -> int:
    """The editor quits after the script, unless the script has asked to be kept alive."""
    session = current()
    succeeded = _run_python(option(line, "ExecutePythonScript"))
    if not succeeded and "-scripterrorsarefatal" in line.lower():
        return _EXIT_FATAL
    while session.keep_script_alive:
        editor.tick()
    return 0


def _stay_open(editor: fake_unreal.Editor) -> int:
    session = current()
    while not session.is_quitting:
        time.sleep(1 / 60)
        editor.tick()
    return 0


def run_editor(version: str, line: str) -> int:
    """Do what the editor does with a command line whose first word is the project, and return its exit code."""
    project = Path(next(iter(_words(line)), ""))
    if not project.is_file():
        print(f"LogInit: Error: Could not find a valid project file at {project}")
        return _EXIT_NO_PROJECT
    is_commandlet = option(line, "run").lower() == "pythonscript"
    editor = fake_unreal.install(
        version,
        project,
        sandbox=False,
        commandlet=is_commandlet,
        unattended="-unattended" in line.lower(),
        plugins=[name for name, is_on in listed_plugins(read_descriptor(project)).items() if is_on],
        command_line=line,
    )
    current().runtime.log.echo = print
    _run_start_up_scripts()
    if is_commandlet:
        exit_code = _run_commandlet(line)
    elif option(line, "ExecutePythonScript"):
        exit_code = _run_script_in_editor(editor, line)
    else:
        exit_code = _stay_open(editor)
    editor.close()
    return exit_code


def main(version: str = "") -> None:
    """Be the editor's process. Without a `version`, the first argument is that."""
    version = version or sys.argv.pop(1)
    try:
        exit_code = run_editor(version, command_line(sys.argv[1:]))
    except (EngineCrash, EnsureFailed) as crash:
        print(f"LogCore: Error: Fatal error: {crash}")
        # A crash runs no clean-up.
        os._exit(_EXIT_FATAL)
    except KeyboardInterrupt:
        exit_code = _EXIT_INTERRUPTED
    sys.exit(exit_code)
