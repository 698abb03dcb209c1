"""The way from the Python type of a struct or an enum to the engine object that describes it."""

from typing import Callable, Protocol


class TypeObject(Protocol):
    def get_path_name(self) -> str: ...


# Values know nothing of objects, so `api` puts a function here that takes the object's class and its path.
providers: list[Callable[[str, str], TypeObject]] = []


def struct_path(name: str) -> str:
    module = "GameplayTags" if name.startswith("Gameplay") else "CoreUObject"
    return f"/Script/{module}.{name}"


def enum_path(name: str) -> str:
    return f"/Script/Engine.E{name}"
