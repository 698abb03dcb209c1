"""Dialogs: showing a result, asking before a change, and asking for text."""

from __future__ import annotations

import functools
import traceback

import unreal

from usd_cache_persistence.base.wording import printable_lines
from usd_cache_persistence.commands import report
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import Context
from usd_cache_persistence.engine import runtime, slow_task
from usd_cache_persistence.engine.editor import LiveEditor
from usd_cache_persistence.engine.ticks import Job
from usd_cache_persistence.errors import CancelledError, UcpError

# The titles of the two menus' dialogs.
CACHE = "USD Cache"
WORLD = "World State"

# A dialog scrolls, but it wraps a table's rows and cannot be searched. Longer text than this goes to the report.
MOST_LINES = 100
# The end of a result holds its totals.
LAST_LINES = 4

# The size of a form, in Slate units. It is wide enough for a path or for a row of a plan.
FORM_WIDTH = 900
_ROW_HEIGHT = 32
_LINE_HEIGHT = 16
_BUTTONS_AND_HEADING_HEIGHT = 130
MOST_FORM_HEIGHT = 640
# The one field of a confirmation, which has several lines.
_DETAILS = "details"


def show(title: str, content: object) -> None:
    """Show a result or a message. The Output Log gets it too."""
    lines = _logged_lines(content)
    if len(lines) > MOST_LINES and _open_in_report(content, lines):
        return
    unreal.EditorDialog.show_message(title, _shortened(lines), unreal.AppMsgType.OK, unreal.AppReturnType.OK)


def confirm(title: str, content: object, question: str) -> bool:
    """Show what is about to happen, and ask whether to go ahead. Unattended, the answer is no.

    This is a form and not a Yes/No message. From 5.8 a message gives Yes the keyboard focus, whatever its default is,
    so a stray Enter would confirm it. A form gives the focus to no button.
    """
    lines = _logged_lines(content)
    if len(lines) > MOST_LINES and _open_in_report(content, lines):
        lines = ["The full result is open in your browser. These are its last lines:", *lines[-LAST_LINES:]]
    text = f"{_shortened(lines)}\n\n{question}\nClick OK to go ahead, or Cancel to leave everything as it is."
    height = _LINE_HEIGHT * len(text.split("\n"))
    # The title has the question too, since a long plan scrolls it out of view.
    return _show_form(f"{title}: {question}", {_DETAILS: text}, height, value_share=0.9) is not None


def form(title: str, **suggestions: str) -> list[str] | None:
    """Ask for a text for each keyword. Returns them in the same order, or None if the form was cancelled."""
    return _show_form(title, suggestions, _ROW_HEIGHT * len(suggestions), value_share=0.8)


def ask(title: str, suggestion: str) -> str | None:
    """Ask for one text. Returns None if the form was cancelled."""
    answers = form(title, text=suggestion)
    return answers[0] if answers else None


def explained(error: BaseException) -> str:
    """Return what a dialog says of an error. An unexpected one has its traceback logged."""
    if isinstance(error, UcpError):
        return printable_lines(str(error))
    runtime.warn("".join(traceback.format_exception(type(error), error, error.__traceback__)))
    advice = "The Output Log has the details. Tools > USD Cache > Self-Test may say why it happened."
    return f"Unexpected {type(error).__name__}: {error}\n{advice}"


def show_when_done(title: str, job: Job[Result], always: bool) -> None:
    """Show how a job ends. Unless `always`, one that went just as it should ends in silence."""

    def done(job: Job[Result]) -> None:
        if job.error:
            if not isinstance(job.error, CancelledError):
                show(title, explained(job.error))
        elif job.value and (always or _has_caveats(job.value)):
            show(title, job.value)

    job.when_done(done)


def _has_caveats(result: Result) -> bool:
    data = result.to_json()
    return any(data.get(key) for key in ("notes", "unmatched", "not_taken"))


def _logged_lines(content: object) -> list[str]:
    text = str(content)
    runtime.say(text)
    return text.split("\n")


def _shortened(lines: list[str]) -> str:
    if len(lines) > MOST_LINES:
        lines = [*lines[: MOST_LINES - LAST_LINES], "... the rest is in the Output Log ...", *lines[-LAST_LINES:]]
    return "\n".join(lines)


def _open_in_report(content: object, lines: list[str]) -> bool:
    """Open the report in a browser, with these lines at its top. False if no report could be made."""
    request = report.Request(getattr(content, "cache", None), answer=lines)
    try:
        file = Context.inside(LiveEditor(), slow_task.watch).run(request).file
    except UcpError:
        return False
    unreal.SystemLibrary.launch_url(file.as_uri())
    return True


def _show_form(title: str, texts: dict[str, str], height: int, value_share: float) -> list[str] | None:
    """`height` is that of the fields, and `value_share` is how much of the width their values get."""
    fields: unreal.Object = unreal.new_object(_form_class(*texts))
    for name, text in texts.items():
        fields.set_editor_property(name, text)
    # A new struct has the object's name and the search box switched off.
    options = unreal.EditorDialogLibraryObjectDetailsViewOptions()
    wanted = {
        # A window that cannot be resized sizes itself, and on 5.5 takes its least height from `min_width`.
        "allow_resizing": True,
        "min_width": FORM_WIDTH,
        "min_height": min(height + _BUTTONS_AND_HEADING_HEIGHT, MOST_FORM_HEIGHT),
        "value_column_width_ratio": value_share,
    }
    for name, value in wanted.items():
        # Older engines have fewer options.
        if hasattr(options, name):
            options.set_editor_property(name, value)
    if not unreal.EditorDialog.show_object_details_view(title, fields, options):
        return None
    return [str(fields.get_editor_property(name)).strip() for name in texts]


@functools.cache
def _form_class(*names: str) -> type[unreal.Object]:
    """A form shows the properties of an object, so each set of fields needs a class."""
    members = {name: unreal.uproperty(str, meta={"MultiLine": "true"} if name == _DETAILS else {}) for name in names}
    class_name = "UcpForm" + "".join(name.title() for name in names)
    return unreal.uclass()(type(class_name, (unreal.Object,), members))
