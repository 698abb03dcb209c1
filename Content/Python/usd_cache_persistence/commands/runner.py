"""What a verb is, and the one way that it is run.

A *verb* is one command, such as `cache warm`. A *door* is a way to ask for one: the terminal, the commandlet, a menu
or the Python console. Each door builds a `Verb` from its arguments, and hands it to a `Context` to run.
"""

from __future__ import annotations

import abc
import contextlib
import dataclasses
import enum
import os
import sys
import traceback
from collections.abc import Collection, Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Callable, ClassVar, Generic, Optional, Protocol, TypeVar

from usd_cache_persistence.base.findings import Finding
from usd_cache_persistence.base.progress import Watcher, unwatched
from usd_cache_persistence.base.wording import printable, printable_lines
from usd_cache_persistence.commands.result import Pending, Result, dataclass_transform
from usd_cache_persistence.errors import EditorNeededError, EngineError, UcpError, UsageError
from usd_cache_persistence.project.content import MANY, Content
from usd_cache_persistence.project.last_run import Installed
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.working_copy import FileChanges, WorkingCopy

if TYPE_CHECKING:
    from usd_cache_persistence.engine.editor import LiveEditor

R = TypeVar("R", bound=Result)
V = TypeVar("V", bound="Verb[Any]")
# Work that waits for ticks, as `engine.ticks` runs it.
Steps = Generator[Optional[str], float, Result]


class Needs(enum.Enum):
    """What a verb needs in order to run. Each value is what the command reference says."""

    TERMINAL = "the terminal"
    PROJECT = "the project's files"
    SOURCE = "the project's files, and an editor only for what they cannot do"
    PLAY = "the full editor, which it plays in"
    GAME = "the game in an open editor"


@dataclass(frozen=True)
class Flag:
    """How one field of a verb is given on a command line."""

    # Such as `--cache`. A name without dashes is that of a positional argument.
    name: str
    # Checks and converts what any door was given, in the process that runs the verb.
    convert: Callable[[Any], object] | None
    # Whether release 0.1 lacked it.
    is_new: bool
    # More keywords for `add_argument`. A `type` among them runs in the terminal, before the request is sent.
    more: dict[str, Any]


def flag(
    name: str,
    help: str,
    convert: Callable[[Any], object] | None = None,
    default: Any = None,
    new: bool = False,
    **more: Any,
) -> Any:
    """Declare a field of a verb, and its place on a command line.

    A `new` flag travels to an editor only when it is given, since an earlier release's plugin would refuse its name.
    """
    description = Flag(name, convert, new, {**more, "help": help})
    return dataclasses.field(default=default, metadata=vars(description))


def flags_of(dataclass_type: Any) -> list[tuple[dataclasses.Field[Any], Flag]]:
    """Return the fields that were declared with `flag`, each with its description."""
    return [(field, Flag(**field.metadata)) for field in dataclasses.fields(dataclass_type) if field.metadata]


def switch(name: str, help: str, **more: Any) -> Any:
    """Declare a flag that takes no value."""
    return flag(name, help, default=False, action="store_true", **more)


def strict() -> Any:
    """Declare `--strict`, as every check has it."""
    return switch("--strict", "fail on warnings as well as on errors", new=True)


def output() -> Any:
    """Declare `--output`. The path is made absolute in the terminal, whose working directory is not the editor's."""
    help = "the file to write (default: one in the project's Saved folder)"
    return flag("--output", help, os.path.abspath, metavar="FILE", type=os.path.abspath)


def words_of(module: str) -> str:
    """Return the command that a module holds: `world import` for `...commands.world.import_`."""
    return " ".join(module.split(".")[2:]).rstrip("_")


class Remote(Protocol):
    """The terminal's way to an editor."""

    # Whether a verb may choose between the commandlet and the full editor.
    may_choose: bool
    # Whether the user asked for an editor, even where the files would do.
    wanted: bool

    def examine(self) -> Iterator[Finding]:
        """Say what can be said of the engine without starting it."""

    def send(self, commandlet: bool = False, **more: Any) -> Outcome:
        """Run the request in an editor, with `more` added to its arguments."""


@dataclass_transform(frozen_default=True)
class Verb(abc.ABC, Generic[R]):
    """One request. Each subclass is made a frozen dataclass, and its file gives its name and its help."""

    words: ClassVar[str]
    needs: ClassVar[Needs] = Needs.PROJECT
    # Whether its result says if it came from the files or from an editor.
    names_its_source: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(frozen=True)(cls)
        cls.words = words_of(cls.__module__)

    @classmethod
    def of(cls: type[V], **given: Any) -> V:
        """Build a request from what a door was given. Input is converted here and nowhere else."""
        known = {field.name for field in dataclasses.fields(cls)}  # type: ignore[arg-type]
        if unknown := sorted(given.keys() - known):
            raise EngineError(
                f"The project's plugin is too old for `{cls.words}` with {', '.join(unknown)}. Run `ucp install`."
            )
        converters = {field.name: flag.convert for field, flag in flags_of(cls)}
        values = {}
        for name, value in given.items():
            if value is not None:
                convert = converters.get(name)
                values[name] = convert(value) if convert else value
        return cls(**values)

    @classmethod
    def new_flags(cls, given: Collection[str]) -> list[str]:
        """Return those of the given fields that are marked `new`, as a command line spells them."""
        return [flag.name for field, flag in flags_of(cls) if flag.is_new and field.name in given]

    @abc.abstractmethod
    def run(self, context: Context) -> R:
        """Do the work. Outside an editor, asking for `context.live` makes the terminal send it to one."""

    def from_terminal(self, context: Context, editor: Remote) -> Outcome:
        """Run a request that may need an editor. One that `Needs.SOURCE` is first tried on the files."""
        if editor.wanted or self.needs is not Needs.SOURCE:
            return editor.send()
        try:
            return Outcome.of(context.run(self))
        except EditorNeededError as need:
            cause = need.cause
        try:
            outcome = editor.send()
        except EngineError as error:
            raise EngineError(f"{cause} {error}".lstrip()) from None
        return outcome.noting(f"{cause} An editor was asked instead.") if cause else outcome


def require_no_game(verb: Verb[Any]) -> None:
    """Refuse a verb that works on a person's game, in an editor that was started for one command."""
    if verb.needs is Needs.GAME:
        raise UsageError(
            "This command works on the game in an open editor, and none with this plugin has the project open. "
            "Start the editor, and run the command again or use its Python console. For unattended play, use "
            "`ucp world play`."
        )


# How many commands and menu entries are on the stack.
_depth = 0


def is_working() -> bool:
    """Whether a command is under way. Its dialogs and progress bars tick the editor from inside it."""
    return _depth > 0


@contextlib.contextmanager
def working() -> Iterator[None]:
    """Mark a command or a menu entry as under way."""
    global _depth
    _depth += 1
    try:
        with translated():
            yield
    finally:
        _depth -= 1


@contextlib.contextmanager
def translated() -> Iterator[None]:
    """Turn a failure of the file system into a message."""
    try:
        yield
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise UcpError(f"{place}{error.strerror or error}. Check free space and access, and try again.") from error


@dataclass(frozen=True)
class Context:
    """What a door gives a verb to work with."""

    # Finds the project. Some verbs need none, so it is called only when `project` is asked for.
    locate: Callable[[], Project]
    editor: LiveEditor | None = None
    watch: Watcher = unwatched
    # The engine's version, if it is the headless one.
    headless: str = ""
    # Outside an editor: the engine that would be started, if there is one.
    engine: Callable[[], Installed | None] = lambda: None
    # What the result gets as its `source`.
    source: str = ""
    # Told of each cache before it is locked for writing. It may refuse.
    consent: Callable[[str], None] = lambda cache: None
    # The project's files that the running command has changed, in whichever cache.
    changes: FileChanges = dataclasses.field(default_factory=FileChanges)

    @classmethod
    def inside(cls, editor: LiveEditor, watch: Watcher = unwatched) -> Context:
        """Return the context of a door inside the editor."""
        return cls(editor.project, editor, watch, editor.headless())

    @cached_property
    def project(self) -> Project:
        return self.locate()

    @property
    def live(self) -> LiveEditor:
        """The editor, for work that cannot be done without one."""
        if self.editor is None:
            raise EditorNeededError
        return self.editor

    def working_copy(self) -> WorkingCopy:
        return self.editor.working_copy() if self.editor else WorkingCopy()

    def content(self) -> Content:
        """Return a new look at the project's packages."""
        # Inside an editor, `sys.executable` is the editor, so no worker can be started.
        cores = 1 if "unreal" in sys.modules else (os.cpu_count() or 1)
        # An editor saves packages all day, and a few are read again more quickly than the index is written.
        worth_keeping = MANY if self.editor else 1
        return Content(self.project, self.watch, cores, worth_keeping)

    def run(self, verb: Verb[R]) -> R:
        """Run a verb, and return its result. An expected failure raises UcpError."""
        source = ""
        if verb.names_its_source:
            source = "editor" if self.editor else "files"
        context = dataclasses.replace(self, source=source, changes=FileChanges())
        return context.finish(verb.run, context)

    def finish(self, work: Callable[..., R], *arguments: object) -> R:
        """Run a part of a verb as a command of its own, such as applying the plan that the verb returned."""
        with working():
            return self.stamped(work(*arguments))

    def stamped(self, result: R) -> R:
        """Fill in what a verb does not know of its own result. Nobody else has seen it yet, so it may be changed."""
        object.__setattr__(result, "headless", result.headless or self.headless)
        object.__setattr__(result, "source", self.source)
        files = vars(result).get("changed_files")
        if isinstance(files, FileChanges):
            # Whether a file was added or deleted must not change with what later commands do to it.
            object.__setattr__(result, "changed_files", files.snapshot())
        return result

    def later(self, task: str, steps: Steps, resumes: bool = False) -> Pending:
        """Start work that goes on over later ticks. `task` says what it is, until the work reports its own status."""

        def finishing() -> Steps:
            with translated():
                result = yield from steps
                return self.stamped(result)

        return Pending(self.live.start(finishing(), resumes), task)

    def serve(self, verb: Verb[Any], deliver: Callable[[Outcome], None]) -> Pending | None:
        """Run a verb for another process, and `deliver` how it ended, whatever that is.

        If the work goes on over later ticks, it is returned, and is delivered when it ends.
        """
        try:
            result = self.run(verb)
        except Exception as error:
            deliver(Outcome.of(error))
            return None
        if isinstance(result, Pending):
            result.job.when_done(lambda job: deliver(Outcome.of(job.error or job.value or result)))
            return result
        deliver(Outcome.of(result))
        return None


@dataclass(frozen=True)
class Outcome:
    """How a command ended, in a form that can travel from an editor to the terminal."""

    exit_code: int
    data: dict[str, Any]
    text: str = ""
    error: str = ""

    @classmethod
    def of(cls, end: Result | BaseException) -> Outcome:
        if isinstance(end, Result):
            return cls(0 if end.ok else 1, end.to_json(), str(end))
        if isinstance(end, UcpError):
            return cls._failure(end.exit_code, printable_lines(str(end)))
        details = "".join(traceback.format_exception(type(end), end, end.__traceback__))
        return cls._failure(
            1, f"Unexpected failure. Please report it; `ucp selftest` may say why it happened.\n{details}"
        )

    @classmethod
    def _failure(cls, exit_code: int, message: str) -> Outcome:
        return cls(exit_code, {"ok": False, "error": message, "exit_code": exit_code}, error=message)

    def noting(self, note: str) -> Outcome:
        """Return the same outcome with one more note."""
        if self.error:
            return dataclasses.replace(self, error=f"{printable(note)} {self.error}")
        data = {**self.data, "notes": [*self.data.get("notes", ()), note]}
        return dataclasses.replace(self, data=data, text=f"{self.text}\nNote: {printable(note)}")
