"""Controls for playing the open map."""

from __future__ import annotations

from typing import Any

from fake_unreal.core.objects.obj import key
from fake_unreal.core.objects.runtime import wrap
from fake_unreal.core.play.options import PlayOptions, Way
from fake_unreal.core.play.play_session import Request
from fake_unreal.handle.life import LifeControls
from fake_unreal.values import Vector


class PlayControls(LifeControls):
    """What a player and the game's own code do. A `level` is a sublevel's package, or the name of a cell."""

    def configure_play(
        self, instance: int = 0, client: bool = False, viewport: bool = True, way: str = "pie", server: bool = False
    ) -> None:
        """Without a viewport, Python's request to play does nothing. A `client` may have its `server` in this process.

        With the `way` "game" or "cooked", levels are named as in those.
        """
        self._session.play.options = PlayOptions(
            instance=instance, is_client=client, has_server=server, has_viewport=viewport, way=Way(way)
        )

    @property
    def playing(self) -> bool:
        """Whether a game is running."""
        return self._session.play.game is not None

    @property
    def leaks(self) -> list[str]:
        """The paths of game objects that Python still held when play ended."""
        return self._session.play.leaks

    def start_play(self) -> None:
        """Begin play, and wait until its levels are visible."""
        self._session.play.request = Request.BEGIN
        self.tick()
        self._session.play.flush_streaming()

    def stop_play(self) -> None:
        """End play."""
        self._session.play.request = Request.END
        self.tick()

    def stream_in(self, level: str) -> None:
        """Make a level of the running game visible."""
        self._session.play.streaming.stream_in(level)

    def stream_out(self, level: str) -> None:
        """Unload a visible level of the running game."""
        self._session.play.streaming.stream_out(level)

    def spawn(self, class_path: str, level: str = "", location: tuple[float, float, float] = (0.0, 0.0, 0.0)) -> Any:
        """Spawn an actor in the running game, in the persistent level unless another is named."""
        session = self._session
        target = session.play.streaming.visible[level].state.level if level else session.play.visible_levels()[0]
        return wrap(session.actors.spawn(session.runtime.classes.get(class_path), target, location=Vector(*location)))

    def value_at_begin_play(self, actor: str, name: str) -> Any:
        """Return what a placed actor's `BeginPlay` saw in one of its properties. A door's look follows from that."""
        return self._session.play.streaming.at_begin_play[self.actor(actor).get_path_name()][key(name)]

    def fail_next_respawn(self) -> None:
        """Make the persistence manager's next attempt to spawn an actor fail."""
        self._session.play.persistence.failing_respawns += 1

    def actors(self, level: str = "") -> list[Any]:
        """Return the actors of the running game, or of one of its levels. Outside play, return the editor's."""
        if not self.playing:
            return [wrap(actor) for actor in self._session.levels.actors()]
        worlds = [world for name, world in self._session.play.visible_worlds().items() if not level or name == level]
        return [wrap(actor) for world in worlds for actor in world.state.actors()]

    def actor(self, name: str) -> Any:
        """Return the one of `actors` that has this object name. Raises KeyError if none has."""
        actors_by_name = {actor._obj.name: actor for actor in self.actors()}
        return actors_by_name[name]
