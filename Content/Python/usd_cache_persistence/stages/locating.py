"""Where the resolver finds an asset path, and where else it would have."""

from __future__ import annotations

import os
import posixpath
import re
import zipfile
from collections.abc import Sequence
from typing import Any, NamedTuple

from pxr import Ar, Sdf

from usd_cache_persistence.stages import sequences

_URI = re.compile(r"[A-Za-z][\w+.-]+:")
_UNREAL = re.compile(r"/(?:Game|Engine|Script)/|/\w+(?:/[^/.]+)*/([^/.]+)\.\1$")


class Location(NamedTuple):
    """Paths are absolute. One inside a package has the form `x.usdz[inner]`."""

    # The file, or the template of a set of files, that is used. Empty if there is none.
    found: str
    # The places that come before it. If none was found, all of them, the likeliest first.
    vacant: Sequence[str] = ()


def is_opaque(path: str) -> bool:
    return _URI.match(path) is not None


def is_unreal_content(path: str) -> bool:
    return _UNREAL.match(path) is not None and not os.path.exists(path)


def outer(path: str) -> str:
    return (
        Ar.SplitPackageRelativePathOuter(path)[0]
        if Ar.IsPackageRelativePath(path) and not os.path.exists(path)
        else path
    )


def _is_there(place: str, template: bool) -> bool:
    if outer(place) == place:
        return bool(sequences.members("", place.replace("\\", "/"))) if template else os.path.isfile(place)
    package, inner = Ar.SplitPackageRelativePathOuter(place)
    if not template:
        return bool(Ar.GetResolver().Resolve(place))
    with zipfile.ZipFile(package) as archive:
        return any(sequences.fits(inner, name) for name in archive.namelist())


def among(places: Sequence[str], template: bool = False) -> Location:
    places = list(dict.fromkeys(places))
    rank = next((rank for rank, place in enumerate(places) if _is_there(place, template)), None)
    return Location("", places) if rank is None else Location(places[rank], places[:rank])


def locate(layer: Any, path: str, search_path: Sequence[str], template: bool = False) -> Location:
    """The resolver has the last word. It does not say where it looked, so that follows the default resolver."""
    place, plain = str(layer.realPath), path.replace("\\", "/")
    if os.path.isabs(plain):
        places = [plain]
    else:
        if layer.GetFileFormat().IsPackage():
            place = Ar.JoinPackageRelativePath(place, _first_member(place))
        bare = not plain.startswith(("./", "../"))
        if outer(place) == place:
            places = [os.path.normpath(os.path.join(os.path.dirname(place), plain))]
        else:
            package, inner = Ar.SplitPackageRelativePathInner(place)
            folders = [posixpath.dirname(inner), *[""] * bare]
            places = [
                Ar.JoinPackageRelativePath(package, posixpath.normpath(posixpath.join(f, plain))) for f in folders
            ]
        places += [os.path.normpath(os.path.join(folder, plain)) for folder in search_path if bare]
    resolved = "" if template else str(Ar.GetResolver().Resolve(Sdf.ComputeAssetPathRelativeToLayer(layer, path)))
    if not resolved:
        return among(places, template)
    same = [os.path.normcase(os.path.normpath(each)) for each in (*places, resolved)]
    return Location(resolved, places[: same.index(same[-1])])


def _first_member(package: str) -> str:
    if outer(package) != package:
        return "root.usd"
    with zipfile.ZipFile(package) as archive:
        return archive.namelist()[0]
