"""What a verb is, and the one way that it is run, whichever door it came through."""

from __future__ import annotations

import abc
import argparse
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
from usd_cache_persistence.base.wording import printable
from usd_cache_persistence.commands.result import Pending, Result, dataclass_transform
from usd_cache_persistence.errors import EditorNeededError, EngineError, UcpError, UsageError
from usd_cache_persistence.project.content import MANY, Content
from usd_cache_persistence.project.last_run import Installed
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.working_copy import FileChanges, WorkingCopy

if TYPE_CHECKING:
    from usd_cache_persistence.engine.editor import LiveEditor

R = TypeVar("R", bound=Result)
# Work that waits for ticks, as `engine.ticks` runs it.
Steps = Generator[Optional[str], float, Result]
V = TypeVar("V", bound="Verb[Any]")


class Needs(enum.Enum):
    """Each value is what the command reference says."""

    TERMINAL = "the terminal"
    PROJECT = "the project's files"
    SOURCE = "the project's files, and an editor only for what they cannot do"
    PLAY = "the full editor, which it plays in"
    GAME = "the game in an open editor"


def flag(name: str, help: str, convert: Callable[[Any], object] | None = None, default: Any = None, **more: Any) -> Any:
    """A field of a request, and its place on a command line. `more` is for argparse, and runs at the sender.

    With `new=True` it travels only when it is given, since an earlier release's plugin would refuse its name.
    """
    more |= {"default": argparse.SUPPRESS} if more.pop("new", False) else {}
    return dataclasses.field(
        default=default, metadata={"name": name, "convert": convert, "more": more | {"help": help}}
    )


def switch(name: str, help: str, **more: Any) -> Any:
    return flag(name, help, default=False, action="store_true", **more)


def strict() -> Any:
    return switch("--strict", "warnings fail too", new=True)


def output() -> Any:
    help = "where to write it (default: under the project's Saved)"
    return flag("--output", help, os.path.abspath, metavar="FILE", type=os.path.abspath)


def words_of(module: str) -> str:
    return " ".join(module.split(".")[2:]).rstrip("_")


class Remote(Protocol):
    """The terminal's way to an editor."""

    # False if the user chose the full editor, or asked only for a command line.
    may_choose: bool
    # Whether the user asked for an editor, even where the files would do.
    wanted: bool

    def examine(self) -> Iterator[Finding]:
        """What can be said of the engine without starting it."""

    def send(self, commandlet: bool = False, **more: Any) -> Outcome: ...


@dataclass_transform(frozen_default=True)
class Verb(abc.ABC, Generic[R]):
    """One request. Each subclass is a frozen dataclass, and its file gives its name and its help."""

    words: ClassVar[str]
    needs: ClassVar[Needs] = Needs.PROJECT
    names_its_source: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(frozen=True)(cls)
        cls.words = words_of(cls.__module__)

    @classmethod
    def of(cls: type[V], **given: Any) -> V:
        """From what a door was given, which is converted here and nowhere else."""
        converters = {each.name: each.metadata.get("convert") for each in dataclasses.fields(cls)}  # type: ignore[arg-type]
        for name in given.keys() - converters.keys():
            raise EngineError(f"The project's plugin is too old for `{cls.words}` with {name}. Run `ucp install`.")
        given = {name: value for name, value in given.items() if value is not None}
        return cls(**{name: to(value) if (to := converters[name]) else value for name, value in given.items()})

    @classmethod
    def new_flags(cls, given: Collection[str]) -> list[str]:
        """Those of the given fields that are marked `new`, as a command line spells them."""
        flags = (each.metadata for each in dataclasses.fields(cls) if each.name in given and each.metadata)  # type: ignore[arg-type]
        return [each["name"] for each in flags if each["more"].get("default") is argparse.SUPPRESS]

    @abc.abstractmethod
    def run(self, context: Context) -> R: ...

    def from_terminal(self, context: Context, editor: Remote) -> Outcome:
        """What the terminal does with a request that needs an editor."""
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
    """For an editor that is started for one command."""
    if verb.needs is Needs.GAME:
        raise UsageError(
            "This works on the game in an open editor, and none with this plugin has the project open. "
            "Start one, and run this again or use its Python console. Unattended, use `world play`."
        )


# The commands and menu entries that are on the stack. A dialog or a progress bar ticks from inside them.
under_way: list[object] = []


@contextlib.contextmanager
def working() -> Iterator[None]:
    under_way.append(None)
    try:
        with translated():
            yield
    finally:
        under_way.pop()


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
    """What a door gives a verb."""

    locate: Callable[[], Project]
    editor: LiveEditor | None = None
    watch: Watcher = unwatched
    headless: str = ""
    # Outside an editor: the engine that would be started, if there is one.
    engine: Callable[[], Installed | None] = lambda: None
    source: str = ""
    # Told of each cache before it is locked for writing. It may refuse.
    consent: Callable[[str], None] = lambda cache: None

    @classmethod
    def inside(cls, editor: LiveEditor, watch: Watcher = unwatched) -> Context:
        return cls(editor.project, editor, watch, editor.headless())

    @cached_property
    def project(self) -> Project:
        return self.locate()

    @property
    def live(self) -> LiveEditor:
        if self.editor is None:
            raise EditorNeededError
        return self.editor

    def working_copy(self) -> WorkingCopy:
        return self.editor.working_copy() if self.editor else WorkingCopy()

    def content(self) -> Content:
        """A new look at the project's packages. An editor has no Python to start, and saves no small index."""
        cores = 1 if "unreal" in sys.modules else os.cpu_count() or 1
        return Content(self.project, self.watch, cores, MANY if self.editor else 1)

    def run(self, verb: Verb[R]) -> R:
        context = dataclasses.replace(self, source=("editor" if self.editor else "files") * verb.names_its_source)
        return context.finish(verb.run, context)

    def finish(self, work: Callable[..., R], *arguments: object) -> R:
        with working():
            return self.stamped(work(*arguments))

    def stamped(self, result: R) -> R:
        object.__setattr__(result, "headless", result.headless or self.headless)
        object.__setattr__(result, "source", self.source)
        files = vars(result).get("changed_files")
        if isinstance(files, FileChanges):
            # Whether a file was added or deleted must not change with what later commands do to it.
            object.__setattr__(result, "changed_files", files.snapshot())
        return result

    def later(self, task: str, steps: Steps, resumes: bool = False) -> Pending:
        def finishing() -> Steps:
            with translated():
                return self.stamped((yield from steps))

        return Pending(self.live.start(finishing(), resumes), task)

    def serve(self, verb: Verb[Any], deliver: Callable[[Outcome], None]) -> Pending | None:
        """`deliver` is called once: before this returns, or on a later tick, by the work that is returned."""
        try:
            result = self.run(verb)
        except Exception as error:
            result = error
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
            code, message = end.exit_code, "\n".join(map(printable, str(end).split("\n")))
        else:
            details = "".join(traceback.format_exception(type(end), end, end.__traceback__))
            code, message = 1, f"Unexpected failure. `ucp selftest` may say why; please report it.\n{details}"
        return cls(code, {"ok": False, "error": message, "exit_code": code}, error=message)

    def noting(self, note: str) -> Outcome:
        if self.error:
            return dataclasses.replace(self, error=f"{printable(note)} {self.error}")
        data = {**self.data, "notes": [*self.data.get("notes", ()), note]}
        return dataclasses.replace(self, data=data, text=f"{self.text}\nNote: {printable(note)}")
