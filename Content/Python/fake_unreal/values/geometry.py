"""Positions and rotations."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TypeVar

from fake_unreal.values.structs import StructBase, copy_of

T = TypeVar("T", "Vector", "Rotator")


@dataclass
class Vector(StructBase):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0

    def __add__(self, other: Vector) -> Vector:
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vector) -> Vector:
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, other: Vector | float) -> Vector:
        factor = other if isinstance(other, Vector) else Vector(other, other, other)
        return Vector(self.x * factor.x, self.y * factor.y, self.z * factor.z)


@dataclass
class Rotator(StructBase):
    """A rotation in degrees. Python takes its members in another order than C++ does."""

    roll: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0

    def quaternion(self) -> Quat:
        return _to_quaternion(self)


@dataclass
class Quat(StructBase):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 0.0

    def rotator(self) -> Rotator:
        x, y, z, w = self.x, self.y, self.z, self.w
        roll = math.atan2(-2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
        pitch = math.asin(max(-1.0, min(1.0, 2 * (z * x - w * y))))
        yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        return Rotator(_tidy_degrees(roll), _tidy_degrees(pitch), _tidy_degrees(yaw))


@dataclass(init=False)
class Transform(StructBase):
    """As in the engine, the arguments of its constructor are not its members."""

    rotation: Quat
    translation: Vector
    scale3d: Vector

    def __init__(
        self, location: Vector | None = None, rotation: Rotator | None = None, scale: Vector | None = None
    ) -> None:
        self.rotation = _to_quaternion(rotation or Rotator())
        self.translation = copy_of(location or Vector())
        self.scale3d = copy_of(scale or Vector(1.0, 1.0, 1.0))


def with_float_members(value: T) -> T:
    """Return a copy of a vector or a rotator, whose members a script may have given as whole numbers."""
    return type(value)(*map(float, vars(value).values()))


def _to_quaternion(rotator: Rotator) -> Quat:
    """The signs are those of the engine's left-handed axes."""
    sin_roll, cos_roll = _half_angle(rotator.roll)
    sin_pitch, cos_pitch = _half_angle(rotator.pitch)
    sin_yaw, cos_yaw = _half_angle(rotator.yaw)
    return Quat(
        x=cos_roll * sin_pitch * sin_yaw - sin_roll * cos_pitch * cos_yaw,
        y=-cos_roll * sin_pitch * cos_yaw - sin_roll * cos_pitch * sin_yaw,
        z=cos_roll * cos_pitch * sin_yaw - sin_roll * sin_pitch * cos_yaw,
        w=cos_roll * cos_pitch * cos_yaw + sin_roll * sin_pitch * sin_yaw,
    )


def _half_angle(degrees: float) -> tuple[float, float]:
    """Return the sine and the cosine of half an angle."""
    half = math.radians(degrees) / 2
    return math.sin(half), math.cos(half)


def _tidy_degrees(radians: float) -> float:
    """Rounding lets a rotation survive the trip through a quaternion, and adding zero turns -0.0 into 0.0."""
    return round(math.degrees(radians), 9) + 0.0
