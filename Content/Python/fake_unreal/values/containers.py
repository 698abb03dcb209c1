"""The engine's containers. None of them is the Python type that it resembles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import Any, TypeVar

from fake_unreal.values.text import Name

T = TypeVar("T")
K = TypeVar("K")


class Array(Sequence[T]):
    """A TArray. It is neither a list nor a buffer."""

    def __init__(self, type: type) -> None:
        self._type = type
        self._items: Any = []

    def append(self, value: T) -> None:
        if self._type is Name and isinstance(value, str):
            self._items.append(Name(value))
        else:
            self._items.append(value)

    def extend(self, values: Iterable[T]) -> None:
        for value in values:
            self.append(value)

    def copy(self) -> Array[T]:
        return array_of(self)

    def __setitem__(self, index: int, value: T) -> None:
        self._items[index] = value

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class Map(Mapping[K, T]):
    """A TMap."""

    def __init__(self, key: type, value: type) -> None:
        self._items: dict[K, T] = {}

    def __getitem__(self, key: K) -> T:
        return self._items[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def items(self) -> Any:
        return self._items.items()


class Set(AbstractSet[T]):
    """A TSet."""

    def __init__(self, type: type) -> None:
        self._items: list[T] = []

    def __contains__(self, item: object) -> bool:
        return item in self._items

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


def array_of(items: Iterable[T]) -> Array[T]:
    """Return an Array of these items."""
    result: Array[T] = Array(object)
    # A payload may have millions of bytes, which a list would hold at eight times the size.
    result._items = items if isinstance(items, bytes) else list(items)
    return result


def map_of(items: dict[K, T]) -> Map[K, T]:
    """Return a Map that shows this dict."""
    result: Map[K, T] = Map(object, object)
    result._items = items
    return result


def set_of(items: Iterable[T]) -> Set[T]:
    """Return a Set of these items."""
    result: Set[T] = Set(object)
    result._items = list(items)
    return result
