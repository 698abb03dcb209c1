"""Where the player was, in a save game that has the fields of Epic's persistence sample (PersistenceSaveGame.h)."""

from __future__ import annotations

import math
from typing import Any

from usd_cache_persistence.formats.names import package_of, without_pie
from usd_cache_persistence.formats.savegame import SaveGame
from usd_cache_persistence.formats.values import Field

# Beyond this, a rotation points straight up or down, and its yaw and its roll are the same turn (UnrealMath.cpp).
_GIMBAL_LOCK = 0.4999995


def _members(struct: Any) -> dict[str, Any]:
    """Return a struct's values by name. A member that has its default value is not saved."""
    fields = struct if isinstance(struct, list) else []
    return {field.tag.name: field.value for field in fields if isinstance(field, Field)}


def _numbers(members: dict[str, Any], name: str, default: tuple[float, ...]) -> tuple[float, ...] | None:
    value = members.get(name, default)
    is_valid = type(value) is tuple and len(value) == len(default) and all(map(math.isfinite, value))
    return value if is_valid else None


def players(save_game: SaveGame) -> dict[str, dict[str, list[float]]]:
    """Return the player as a snapshot's header has it, under the map that the player was in, in lower case."""
    travel = _members(_members(save_game.fields).get("TravelData"))
    map = travel.get("Map")
    transform = _members(travel.get("PawnTransform"))
    location = _numbers(transform, "Translation", (0.0, 0.0, 0.0))
    quaternion = _numbers(transform, "Rotation", (0.0, 0.0, 0.0, 1.0))
    if not isinstance(map, str) or travel.get("bHasPawnTransform") is not True or not location or not quaternion:
        return {}
    rotation = _roll_pitch_yaw(*quaternion)
    view = rotation
    control_rotation = _numbers(travel, "ControlRotation", (0.0, 0.0, 0.0))
    if control_rotation and travel.get("bHasControlRotation") is True:
        pitch, yaw, roll = control_rotation
        view = [roll, pitch, yaw]
    return {package_of(without_pie(map)).lower(): {"location": list(location), "rotation": rotation, "view": view}}


def _roll_pitch_yaw(x: float, y: float, z: float, w: float) -> list[float]:
    """Return a quaternion's angles in degrees, with the engine's signs."""
    half_sine_of_pitch = z * x - w * y
    if abs(half_sine_of_pitch) > _GIMBAL_LOCK:
        pitch = math.copysign(90.0, half_sine_of_pitch)
        return [0.0, pitch, math.remainder(math.degrees(2 * math.atan2(z, w)), 360)]
    roll = math.atan2(-2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    # Adding zero turns -0.0 into 0.0.
    return [math.degrees(angle) + 0.0 for angle in (roll, math.asin(2 * half_sine_of_pitch), yaw)]
