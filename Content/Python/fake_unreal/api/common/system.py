"""The running engine itself: its log, console, ticks, transactions and garbage collection."""

from __future__ import annotations

from typing import Any, Callable

from fake_unreal.api.common.actors import PlayerController
from fake_unreal.api.common.objects import Class, Object, class_of
from fake_unreal.api.common.paths import Paths
from fake_unreal.api.common.subsystems import require_slate
from fake_unreal.core.base.guard import Exposed, engine_call
from fake_unreal.core.session import current
from fake_unreal.values import Text


class ScopedEditorTransaction(Exposed):
    """A `with` block whose changes the user can undo in one step."""

    def __init__(self, desc: Text | str) -> None:
        self._is_open = False

    def __enter__(self) -> ScopedEditorTransaction:
        current().runtime.transactions.begin()
        self._is_open = True
        return self

    def __exit__(self, type: Any, value: Any, traceback: Any) -> None:
        if self._is_open:
            self._is_open = False
            current().runtime.transactions.end()

    def cancel(self) -> None:
        """The changes stay, and only cannot be undone."""
        if self._is_open:
            self._is_open = False
            current().runtime.transactions.cancel()


class EditorPythonScripting(Object):
    """Whether an editor that was started to run a script stays open after it."""

    _module = "PythonScriptPlugin"

    @classmethod
    def set_keep_python_script_alive(cls, new_keep_alive: bool) -> None:
        current().keep_script_alive = new_keep_alive

    @classmethod
    def get_keep_python_script_alive(cls) -> bool:
        return current().keep_script_alive


class MathLibrary(Object):
    """KismetMathLibrary."""

    _module = "Engine"

    @classmethod
    def class_is_child_of(cls, test_class: Class, parent_class: Class | type) -> bool:
        return class_of(parent_class) in class_of(test_class).lineage()


class SystemLibrary(Object):
    """KismetSystemLibrary."""

    _module = "Engine"

    @classmethod
    def get_engine_version(cls) -> str:
        """The headless engine names itself where a real one names its branch."""
        return f"{current().launch.version}.0-0+++Headless"

    @classmethod
    def get_command_line(cls) -> str:
        launch = current().launch
        if launch.commandlet and not launch.command_line:
            return "-run=pythonscript"
        return launch.command_line

    @classmethod
    def is_unattended(cls) -> bool:
        return current().launch.unattended or current().launch.commandlet

    @classmethod
    def get_project_directory(cls) -> str:
        return Paths.convert_relative_path_to_full(Paths.project_dir())

    @classmethod
    def get_project_content_directory(cls) -> str:
        return Paths.convert_relative_path_to_full(Paths.project_content_dir())

    @classmethod
    def get_project_saved_directory(cls) -> str:
        return Paths.convert_relative_path_to_full(Paths.project_saved_dir())

    @classmethod
    def begin_transaction(cls, context: str, description: Text | str, primary_object: Object) -> int:
        return current().runtime.transactions.begin()

    @classmethod
    def end_transaction(cls) -> int:
        return current().runtime.transactions.end()

    @classmethod
    def cancel_transaction(cls, index: int) -> None:
        current().runtime.transactions.cancel()

    @classmethod
    def transact_object(cls, object: Object) -> None:
        object.modify()

    @classmethod
    def get_frame_count(cls) -> int:
        return current().frames

    @classmethod
    def quit_editor(cls) -> None:
        current().is_quitting = True

    @classmethod
    def is_valid(cls, object: Object | None) -> bool:
        return object is not None and object._obj.valid

    @classmethod
    def is_server(cls, world_context_object: Object) -> bool:
        play = current().play
        if not play.options.is_client:
            return True
        return play.options.has_server and world_context_object._obj is play.game

    @classmethod
    def collect_garbage(cls) -> None:
        """Unlike `unreal.collect_garbage`, this only asks for a collection on the next tick."""
        runtime = current().runtime
        runtime.next_tick.append(runtime.objects.collect)

    @classmethod
    def launch_url(cls, url: str) -> None:
        current().slate.urls.append(url)

    @classmethod
    def get_console_variable_bool_value(cls, variable_name: str) -> bool:
        return current().runtime.console.variables.get(variable_name.lower()) in ("1", "true")

    @classmethod
    def execute_console_command(
        cls, world_context_object: Object | None, command: str, specific_player: PlayerController | None = None
    ) -> None:
        current().runtime.console.execute(command)


@engine_call
def is_editor() -> bool:
    return current().launch.is_editor


@engine_call
def collect_garbage() -> None:
    current().runtime.objects.collect()


@engine_call
def log(arg: Any) -> None:
    current().runtime.log.write("LogPython", "Log", str(arg))


@engine_call
def log_warning(arg: Any) -> None:
    current().runtime.log.write("LogPython", "Warning", str(arg))


@engine_call
def log_error(arg: Any) -> None:
    current().runtime.log.write("LogPython", "Error", str(arg))


@engine_call
def log_flush() -> None:
    current().runtime.log.flush()


@engine_call
def register_slate_post_tick_callback(callable: Callable[[float], object]) -> object:
    require_slate("A tick callback")
    handle = object()
    current().slate.tick_callbacks[handle] = callable
    return handle


@engine_call
def unregister_slate_post_tick_callback(handle: object) -> None:
    current().slate.tick_callbacks.pop(handle, None)


@engine_call
def register_python_shutdown_callback(callable: Callable[[], object]) -> object:
    handle = object()
    current().shutdown_callbacks[handle] = callable
    return handle


@engine_call
def unregister_python_shutdown_callback(handle: object) -> None:
    current().shutdown_callbacks.pop(handle, None)
