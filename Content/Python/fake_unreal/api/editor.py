"""The editor's subsystems, paths, log and ticks."""

from __future__ import annotations

import functools
import inspect
import os
from typing import Any, Callable, TypeVar

from fake_unreal.api.actors import PlayerController
from fake_unreal.api.assets import EditorSubsystem
from fake_unreal.api.objects import Object, class_of, wrap
from fake_unreal.api.registry import AssetData, asset_data
from fake_unreal.core.guard import EngineCrash, Exposed, current, engine_call
from fake_unreal.values import Array, Text, array

S = TypeVar("S")


def require_slate(what: str) -> None:
    if current().launch.commandlet:
        raise EngineCrash(f"{what} needs Slate, and a commandlet has none.")


@engine_call
def get_editor_subsystem(subsystem: type[S]) -> S:
    session, klass = current(), class_of(subsystem)
    if not session.launch.is_editor:
        return wrap(None)
    if klass not in session.subsystems:
        session.subsystems[klass] = session.new(klass, session.transient)
        session.subsystems[klass].rooted = True
    return wrap(session.subsystems[klass])


def forwarding(subsystem: type, names: str) -> Callable[[type[S]], type[S]]:
    """Give a function library a subsystem's methods, as the engine does. `new=old` gives one another name."""

    def forwarded(method: Callable[..., Any]) -> Any:
        return classmethod(
            functools.wraps(method)(lambda cls, *a, **k: method(get_editor_subsystem(subsystem), *a, **k))
        )

    def add(library: type[S]) -> type[S]:
        for name in names.split():
            setattr(library, name.partition("=")[0], forwarded(getattr(subsystem, name.rpartition("=")[2])))
        return library

    return add


class ScopedEditorTransaction(Exposed):
    def __init__(self, desc: Text | str) -> None:
        self._open = False

    def __enter__(self) -> ScopedEditorTransaction:
        current().transactions.begin()
        self._open = True
        return self

    def __exit__(self, type: Any, value: Any, traceback: Any) -> None:
        if self._open:
            self._open = False
            current().transactions.end()

    def cancel(self) -> None:
        if self._open:
            self._open = False
            current().transactions.cancel()


class MulticastDelegateBase(Exposed):
    _callables: list[Callable[[bool], object]]

    def add_callable(self, callable: Callable[[bool], object]) -> None:
        if len(inspect.signature(callable).parameters) != 1:
            raise TypeError("Callable has the incorrect number of arguments (expected 1)")
        self._callables.append(callable)

    def remove_callable(self, callable: Callable[[bool], object]) -> None:
        if callable in self._callables:
            self._callables.remove(callable)


def _delegate(callables: list[Callable[[bool], object]]) -> MulticastDelegateBase:
    delegate = MulticastDelegateBase()
    delegate._callables = callables
    return delegate


class EditorUtilitySubsystem(EditorSubsystem):
    _module = "Blutility"

    @property
    def on_begin_pie(self) -> MulticastDelegateBase:
        return _delegate(current().worlds.on_begin)

    @property
    def on_end_pie(self) -> MulticastDelegateBase:
        return _delegate(current().worlds.on_end)


class EditorUtilityLibrary(Object):
    _module = "Blutility"

    @classmethod
    def get_selected_asset_data(cls) -> Array[AssetData]:
        require_slate("The content browser")
        return array(data for data in map(asset_data, current().slate.selected_assets) if data)

    @classmethod
    def get_selected_assets(cls) -> Array[Object]:
        return array(data.get_asset() for data in cls.get_selected_asset_data())


class EditorPythonScripting(Object):
    _module = "PythonScriptPlugin"

    @classmethod
    def set_keep_python_script_alive(cls, new_keep_alive: bool) -> None:
        current().keep_script_alive = new_keep_alive

    @classmethod
    def get_keep_python_script_alive(cls) -> bool:
        return current().keep_script_alive


# The engine gives paths relative to its own binaries, not to the working directory.
_BINARIES = "/Engine/Binaries/Host"


def _relative(path: os.PathLike[str], end: str = "/") -> str:
    text = os.fspath(path).replace("\\", "/")
    return (f"../../..{text}" if text.startswith("/") else text) + end


class Paths(Object):
    _module = "Engine"

    @classmethod
    def get_project_file_path(cls) -> str:
        return _relative(current().launch.project_file, "")

    @classmethod
    def project_dir(cls) -> str:
        return _relative(current().root)

    @classmethod
    def project_content_dir(cls) -> str:
        return _relative(current().content)

    @classmethod
    def project_config_dir(cls) -> str:
        return _relative(current().root / "Config")

    @classmethod
    def project_plugins_dir(cls) -> str:
        return _relative(current().root / "Plugins")

    @classmethod
    def file_exists(cls, path: str) -> bool:
        return os.path.isfile(cls.convert_relative_path_to_full(path))

    @classmethod
    def project_saved_dir(cls) -> str:
        return _relative(current().saved)

    @classmethod
    def project_log_dir(cls) -> str:
        return _relative(current().log.file.parent)

    @classmethod
    def convert_relative_path_to_full(cls, path: str, base_path: str = "") -> str:
        full = os.path.normpath(os.path.join(base_path or _BINARIES, path)).replace("\\", "/")
        return full + "/" * path.endswith("/")


class SystemLibrary(Object):
    _module = "Engine"

    @classmethod
    def get_engine_version(cls) -> str:
        return f"{current().launch.version}.0-0+++Headless"

    @classmethod
    def get_command_line(cls) -> str:
        launch = current().launch
        return launch.command_line or ("-run=pythonscript" if launch.commandlet else "")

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
        return current().transactions.begin()

    @classmethod
    def end_transaction(cls) -> int:
        return current().transactions.end()

    @classmethod
    def cancel_transaction(cls, index: int) -> None:
        current().transactions.cancel()

    @classmethod
    def transact_object(cls, object: Object) -> None:
        object.modify()

    @classmethod
    def get_frame_count(cls) -> int:
        return current().frames

    @classmethod
    def quit_editor(cls) -> None:
        current().quitting = True

    @classmethod
    def is_valid(cls, object: Object | None) -> bool:
        return object is not None and object._obj.valid

    @classmethod
    def is_server(cls, world_context_object: Object) -> bool:
        worlds = current().worlds
        return not worlds.client or (worlds.server and world_context_object._obj is worlds.game)

    @classmethod
    def collect_garbage(cls) -> None:
        current().next_tick.append(current().objects.collect)

    @classmethod
    def launch_url(cls, url: str) -> None:
        current().slate.urls.append(url)

    @classmethod
    def get_console_variable_bool_value(cls, variable_name: str) -> bool:
        return current().cvars.get(variable_name.lower(), "0") in ("1", "true")

    @classmethod
    def execute_console_command(
        cls, world_context_object: Object | None, command: str, specific_player: PlayerController | None = None
    ) -> None:
        session = current()
        name, *words = command.lower().split()
        if name == "log" and len(words) == 2:
            session.log.verbosity[words[0]] = words[1]
        elif name == "transaction" and words in (["undo"], ["redo"]):
            session.transactions.step(back=words == ["undo"])
        elif name in session.cvars and words:
            session.cvars[name] = words[0]
        elif name.startswith("s.levelstreamingpersistence.debug.") and session.worlds.manager:
            session.worlds.manager.state.debug_command(name.rsplit(".", 1)[1], session.worlds.map.rpartition("/")[2])


@engine_call
def is_editor() -> bool:
    return current().launch.is_editor


@engine_call
def collect_garbage() -> None:
    current().objects.collect()


@engine_call
def log(arg: Any) -> None:
    current().log.write("LogPython", "Log", str(arg))


@engine_call
def log_warning(arg: Any) -> None:
    current().log.write("LogPython", "Warning", str(arg))


@engine_call
def log_error(arg: Any) -> None:
    current().log.write("LogPython", "Error", str(arg))


@engine_call
def log_flush() -> None:
    current().log.flush()


@engine_call
def register_slate_post_tick_callback(callable: Callable[[float], object]) -> object:
    require_slate("A tick callback")
    handle = object()
    current().tick_callbacks[handle] = callable
    return handle


@engine_call
def unregister_slate_post_tick_callback(handle: object) -> None:
    current().tick_callbacks.pop(handle, None)


@engine_call
def register_python_shutdown_callback(callable: Callable[[], object]) -> object:
    handle = object()
    current().shutdown_callbacks[handle] = callable
    return handle


@engine_call
def unregister_python_shutdown_callback(handle: object) -> None:
    current().shutdown_callbacks.pop(handle, None)
