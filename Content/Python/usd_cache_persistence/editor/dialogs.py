"""Dialogs."""

from __future__ import annotations

import functools

import unreal

from usd_cache_persistence.engine import runtime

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
def _prompt_class() -> type[unreal.Object]:
    @unreal.uclass()
    class UcpPrompt(unreal.Object):
        text = unreal.uproperty(str)

    return UcpPrompt


def ask(title: str, suggestion: str) -> str | None:
    prompt: unreal.Object = unreal.new_object(_prompt_class())
    prompt.set_editor_property("text", suggestion)
    accepted = unreal.EditorDialog.show_object_details_view(title, prompt)
    return str(prompt.get_editor_property("text")) if accepted else None
