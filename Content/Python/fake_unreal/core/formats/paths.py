"""The spelling of object paths, such as `/Game/Maps/Dock.Dock:PersistentLevel.Crane`."""

from __future__ import annotations


def package_of(path: str) -> str:
    """Return the package that an object path starts with."""
    return path.partition(".")[0]


def short_name(package: str) -> str:
    """Return a package's name without its folder. Its asset usually has that name."""
    return package.rpartition("/")[2]


def folder_of(package: str) -> str:
    """Return the content folder that a package is in."""
    return package.rpartition("/")[0]


def object_name(path: str) -> str:
    """Return the last name in an object path."""
    return path.rpartition(".")[2].rpartition(":")[2]


def child_path(outer: str, name: str) -> str:
    """Return the path of an object inside another. A colon follows the asset, and a dot follows anything else."""
    is_asset = outer.count(".") == 1 and ":" not in outer
    return f"{outer}:{name}" if is_asset else f"{outer}.{name}"


def without_class(path: str) -> str:
    """Return the path inside `Class'/Game/A.A'`, as "Copy Reference" writes it. Any other path is left as it is."""
    if path.count("'") == 2 and path.endswith("'"):
        return path.split("'")[1]
    return path
