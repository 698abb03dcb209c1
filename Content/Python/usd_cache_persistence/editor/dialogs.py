"""Dialogs."""

from __future__ import annotations

import functools
import traceback

import unreal

from usd_cache_persistence.base.wording import printable
from usd_cache_persistence.commands import report
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.engine import runtime, slow_task
from usd_cache_persistence.engine.editor import LiveEditor
from usd_cache_persistence.engine.ticks import Job
from usd_cache_persistence.errors import CancelledError, UcpError

CACHE, WORLD = "USD Cache", "World State"
# A dialog does not scroll.
MOST_LINES, LAST_LINES = 25, 4


def _fitted(content: object) -> tuple[str, bool]:
    """And whether the whole was opened in the report, as a long result is. The log always has it."""
    runtime.say(str(content))
    lines = str(content).split("\n")
    if len(lines) <= MOST_LINES:
        return str(content), False
    try:
        file = (
            Context.inside(LiveEditor(), slow_task.watch)
            .run(report.Request(getattr(content, "cache", None), answer=lines))
            .file
        )
    except UcpError:
        return "\n".join(
            [*lines[: MOST_LINES - LAST_LINES], "... the rest is in the Output Log ...", *lines[-LAST_LINES:]]
        ), False
    unreal.SystemLibrary.launch_url(file.as_uri())
    return "\n".join(["The whole of this is open in your browser. It ends:", *lines[-LAST_LINES:]]), True


def show(title: str, content: object) -> None:
    text, in_report = _fitted(content)
    if not in_report:
        unreal.EditorDialog.show_message(title, text, unreal.AppMsgType.OK, unreal.AppReturnType.OK)


def confirm(title: str, content: object, question: str) -> bool:
    """Unattended, the answer is no."""
    text = f"{_fitted(content)[0]}\n\n{question}"
    answer = unreal.EditorDialog.show_message(title, text, unreal.AppMsgType.YES_NO, unreal.AppReturnType.NO)
    return answer == unreal.AppReturnType.YES


@functools.cache
def _form_class(*names: str) -> type[unreal.Object]:
    members = {name: unreal.uproperty(str) for name in names}
    return unreal.uclass()(type(f"UcpForm{''.join(name.title() for name in names)}", (unreal.Object,), members))


def form(title: str, **suggestions: str) -> list[str] | None:
    """The texts that were typed, in the same order. None if it was cancelled."""
    fields: unreal.Object = unreal.new_object(_form_class(*suggestions))
    for name, text in suggestions.items():
        fields.set_editor_property(name, text)
    accepted = unreal.EditorDialog.show_object_details_view(title, fields)
    return [str(fields.get_editor_property(name)).strip() for name in suggestions] if accepted else None


def ask(title: str, suggestion: str) -> str | None:
    answers = form(title, text=suggestion)
    return answers[0] if answers else None


def explained(error: BaseException) -> str:
    if isinstance(error, UcpError):
        return "\n".join(map(printable, str(error).split("\n")))
    runtime.warn("".join(traceback.format_exception(type(error), error, error.__traceback__)))
    advice = "The Output Log has the details. Tools > USD Cache > Self-Test may say why."
    return f"Unexpected {type(error).__name__}: {error}\n{advice}"


def show_when_done(title: str, job: Job[Result], always: bool) -> None:
    def done(job: Job[Result]) -> None:
        if job.error and not isinstance(job.error, CancelledError):
            show(title, explained(job.error))
        elif job.value and (always or any(job.value.to_json().get(key) for key in ("notes", "unmatched", "not_taken"))):
            show(title, job.value)

    job.when_done(done)
