"""Hashes. They are the headless engine's own, but each has the form of the engine's and covers what that covers."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import Any

from fake_unreal.core.usd.plan import Options


def value_bytes(value: Any) -> bytes:
    """Return an attribute's value as bytes."""
    try:
        return bytes(memoryview(value))
    except (TypeError, BufferError):
        return str(value).encode()


def prefix(prim: Any, options: Options) -> str:
    """Return what the hash of a prim's asset starts with. Unless assets are shared, it names the prim and the stage."""
    if options.shares_assets:
        return ""
    owner = f"{prim.GetPath()}{prim.GetStage().GetRootLayer().identifier}"
    return f"{hashlib.sha1(owner.encode()).hexdigest().upper()}_"


def _joined(options: Options, parts: Iterable[bytes]) -> bytes:
    # The version is hashed too, since the engine's hashes may change with it.
    return b"\0".join([options.version.encode(), *parts])


def of_prim(prim: Any, options: Options, parts: Iterable[bytes]) -> str:
    """Return the hash of a mesh, a material or an animation."""
    return prefix(prim, options) + hashlib.sha1(_joined(options, parts)).hexdigest().upper()


def of_image(prim: Any, options: Options, parts: Iterable[bytes]) -> str:
    """Return the hash of a texture, which is shorter and in lower case."""
    return prefix(prim, options) + hashlib.md5(_joined(options, parts), usedforsecurity=False).hexdigest()
