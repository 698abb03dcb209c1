"""Paths that lead into a .usdz archive, which USD writes as `kit.usdz[textures/wood.png]`."""

from __future__ import annotations

import io
import os
import zipfile

from pxr import Ar


def file_on_disk(path: str) -> str:
    """Return the archive that a path leads into, or the path itself if it leads into none."""
    # A plain file's name may end in brackets too.
    if Ar.IsPackageRelativePath(path) and not os.path.exists(path):
        return Ar.SplitPackageRelativePathOuter(path)[0]
    return path


def is_inside_archive(path: str) -> bool:
    return file_on_disk(path) != path


def member_names(archive: str) -> list[str]:
    """List an archive, which may itself be inside one. The list is empty if it is absent or cannot be read."""
    try:
        with _open(archive) as opened:
            return opened.namelist()
    except (OSError, KeyError, zipfile.BadZipFile):
        return []


def _open(archive: str) -> zipfile.ZipFile:
    if not is_inside_archive(archive):
        return zipfile.ZipFile(archive)
    parent, name = Ar.SplitPackageRelativePathInner(archive)
    with _open(parent) as opened:
        return zipfile.ZipFile(io.BytesIO(opened.read(name)))
