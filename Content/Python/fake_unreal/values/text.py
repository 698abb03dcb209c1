"""The engine's two kinds of text besides `str`."""

from __future__ import annotations

from fake_unreal.core.base.guard import Exposed


class _Words(Exposed):
    """As in the engine, it is not a `str`, so that code which forgets `str()` fails here too. Case does not matter."""

    _also_accepts = (str,)
    _text: str

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f'{type(self).__name__}("{self._text}")'

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (str, _Words)) and str(other).lower() == self._text.lower()

    def __hash__(self) -> int:
        return hash((type(self), self._text.lower()))


class Name(_Words):
    """An FName. The empty one reads "None"."""

    def __init__(self, value: Name | str = "None") -> None:
        self._text = str(value) or "None"


class Text(_Words):
    """An FText, which is meant for people to read."""

    def __init__(self, value: Text | str = "") -> None:
        self._text = str(value)
