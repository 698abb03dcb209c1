"""The editor's subsystems, paths, log and ticks."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterable
from typing import Any, Callable, TypeVar

from fake_unreal.api.actors import Actor, PlayerController, World
from fake_unreal.api.assets import EditorSubsystem
from fake_unreal.api.objects import Class, Object, class_of, wrap
from fake_unreal.api.registry import AssetData, asset_data
from fake_unreal.core.guard import EngineCrash, Exposed, current, engine_call
from fake_unreal.values import Array, Rotator, Vector, array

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


class EditorActorSubsystem(EditorSubsystem):
    def spawn_actor_from_class(
        self, actor_class: Class | type, location: Vector, rotation: Rotator | None = None, transient: bool = False
    ) -> Any:
        session = current()
        if session.refuses_in_play():
            return None
        actor = session.worlds.spawn(class_of(actor_class), session.worlds.editor.state.level, location=location)
        for part in actor.walk():
            part.transient = transient
        actor.modify()
        session.slate.selected_actors = [actor]
        return wrap(actor)

    def destroy_actor(self, actor_to_destroy: Actor) -> bool:
        if current().refuses_in_play():
            return False
        current().worlds.destroy(actor_to_destroy._obj)
        return True

    def get_all_level_actors(self) -> Array[Actor]:
        actors = [] if current().refuses_in_play() else current().worlds.editor_actors()
        return array(wrap(actor) for actor in actors if not actor.transient)

    def get_selected_level_actors(self) -> Array[Actor]:
        actors = [] if current().refuses_in_play() else current().slate.selected_actors
        return array(wrap(actor) for actor in actors if actor.valid)

    def set_selected_level_actors(self, actors_to_select: Iterable[Actor]) -> None:
        if not current().refuses_in_play():
            current().slate.selected_actors = [actor._obj for actor in actors_to_select]


class UnrealEditorSubsystem(EditorSubsystem):
    def get_editor_world(self) -> World | None:
        return None if current().refuses_in_play() else wrap(current().worlds.editor)

    def get_game_world(self) -> World | None:
        return wrap(current().worlds.client_world or current().worlds.game)


class LevelEditorSubsystem(EditorSubsystem):
    _module = "LevelEditor"

    def is_in_play_in_editor(self) -> bool:
        require_slate("is_in_play_in_editor")
        return current().worlds.game is not None

    def editor_request_begin_play(self) -> None:
        require_slate("editor_request_begin_play")
        if current().worlds.has_viewport:
            current().worlds.request = "begin"

    def editor_request_end_play(self) -> None:
        current().worlds.request = "end"

    def load_level(self, asset_path: str) -> bool:
        return not current().refuses_in_play() and current().worlds.open(asset_path.split(".")[0])

    def new_level(self, asset_path: str, is_partitioned_world: bool = False) -> bool:
        if current().refuses_in_play() or current().packages.on_disk(asset_path):
            return False
        current().worlds.open_blank(asset_path)
        return self.save_current_level()

    def save_current_level(self) -> bool:
        return not current().refuses_in_play() and current().packages.save(current().worlds.editor)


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
