"""Dialogs and progress."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import unreal

from usd_cache_persistence.engine import runtime
from usd_cache_persistence.errors import CancelledError
from usd_cache_persistence.progress import Progress, silent

# A dialog does not scroll. The log gets the whole text.
FIRST_LINES, LAST_LINES = 20, 10


def _fitted(content: object) -> str:
    runtime.say(str(content))
    lines = str(content).split("\n")
    hidden = len(lines) - FIRST_LINES - LAST_LINES
    gap = f"... and {hidden:,} more lines, which are in the Output Log ..."
    return "\n".join([*lines[:FIRST_LINES], gap, *lines[-LAST_LINES:]] if hidden > 1 else lines)


def show(title: str, content: object) -> None:
    unreal.EditorDialog.show_message(title, _fitted(content), unreal.AppMsgType.OK, unreal.AppReturnType.OK)


def confirm(title: str, content: object, question: str) -> bool:
    """Unattended, the answer is no."""
    text = f"{_fitted(content)}\n\n{question}"
    answer = unreal.EditorDialog.show_message(title, text, unreal.AppMsgType.YES_NO, unreal.AppReturnType.NO)
    return answer == unreal.AppReturnType.YES


@functools.cache
def _prompt_class() -> type:
    @unreal.uclass()
    class UcpPrompt(unreal.Object):
        text = unreal.uproperty(str)

    return UcpPrompt


def ask(title: str, suggestion: str) -> str | None:
    prompt: Any = unreal.new_object(_prompt_class())
    prompt.set_editor_property("text", suggestion)
    accepted = unreal.EditorDialog.show_object_details_view(title, prompt)
    return str(prompt.get_editor_property("text")) if accepted else None


@contextlib.contextmanager
def watch(title: str) -> Iterator[Progress]:
    if runtime.is_commandlet():
        yield silent
        return
    shown = 0.0
    with unreal.ScopedSlowTask(1.0, title) as task:
        task.make_dialog(True)

        def progress(done: int, total: int, label: str) -> None:
            nonlocal shown
            if task.should_cancel():
                raise CancelledError("Cancelled before anything was changed.")
            step = max(0.0, done / total - shown)
            shown += step
            task.enter_progress_frame(step, label)

        yield progress
