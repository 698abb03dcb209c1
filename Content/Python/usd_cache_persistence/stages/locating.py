"""Where the resolver finds an asset path, and which places it tried before that one.

A *place* is an absolute path, which may lead into a .usdz archive. A *template* is a path that stands for a numbered
set of files, such as `wood.<UDIM>.png`.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pxr import Ar, Sdf

from usd_cache_persistence.stages import sequences, usdz
from usd_cache_persistence.stages.search_path import SearchPath

# One letter before a colon is a drive.
_SCHEME = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]+):(?P<slash>/?)")
_UNREAL_CONTENT = re.compile(r"/(?:Game|Engine|Script)/|/\w+(?:/[^/.]+)*/([^/.]+)\.\1$")


@dataclass(frozen=True)
class Location:
    """The result of looking for one asset path."""

    # The file or the template that is used. Empty if there is none.
    found: str
    # The places that were tried first. If nothing was found, all of them, the likeliest first.
    vacant: Sequence[str] = ()
    # Whether another `DefaultResolverSearchPath` could lead to another file.
    depends_on_settings: bool = False
    # Whether the resolver's answer is not what the search path gives, so that we cannot foresee its next one.
    unexplained: bool = False


def is_uri(path: str) -> bool:
    """Tell `ayon://project/chair` from `crate:wood.png`, which is a file unless a resolver claims `crate`."""
    match = _SCHEME.match(path)
    if not match:
        return False
    # The USD of an older engine cannot list its resolvers.
    registered = Ar.GetRegisteredURISchemes() if hasattr(Ar, "GetRegisteredURISchemes") else ()
    return bool(match["slash"]) or match["scheme"].lower() in registered


def is_unreal_content(path: str) -> bool:
    """Whether a path names an Unreal asset, such as `/Game/Looks/MI_Rope.MI_Rope`, and not a file."""
    return _UNREAL_CONTENT.match(path) is not None and not os.path.exists(path)


def template_members(template: str) -> list[str]:
    """Return the places of the files that fit a template now."""
    if not usdz.is_inside_archive(template):
        return sequences.members("", template.replace("\\", "/"))
    archive, inner = Ar.SplitPackageRelativePathInner(template)
    names = [name for name in usdz.member_names(archive) if sequences.fits(inner, name)]
    return [Ar.JoinPackageRelativePath(archive, name) for name in names]


def first_existing(places: Sequence[str], template: bool = False) -> Location:
    """Try each place in turn."""
    places = list(dict.fromkeys(places))
    for rank, place in enumerate(places):
        if _exists(place, template):
            return Location(place, places[:rank])
    return Location("", places)


def _exists(place: str, template: bool) -> bool:
    if template:
        return bool(template_members(place))
    if usdz.is_inside_archive(place):
        archive, name = Ar.SplitPackageRelativePathInner(place)
        return name in usdz.member_names(archive)
    return os.path.isfile(place)


def locate(layer: Any, path: str, search_path: SearchPath, template: bool = False) -> Location:
    """Find a path that `layer` names.

    The resolver has the last word. It does not say where it looked, so that is worked out by the default
    resolver's rules.
    """
    portable = path.replace("\\", "/")
    nearby = _places_beside(layer, portable)
    in_libraries = []
    if _is_searched_for(portable):
        nearby.append(_join(search_path.stage_folder, portable))
        in_libraries = [_join(folder, portable) for folder in search_path.library_folders]
    places = [*nearby, *in_libraries]

    resolved = "" if template else _resolve(layer, path)
    location = Location(resolved, _places_before(resolved, places)) if resolved else first_existing(places, template)
    if not _is_searched_for(portable) or _is_among(location.found, nearby):
        return location
    unexplained = not _resolver_follows(layer, portable, first_existing(places, template).found, template)
    return replace(location, depends_on_settings=True, unexplained=unexplained)


def _is_searched_for(path: str) -> bool:
    return not os.path.isabs(path) and not path.startswith(("./", "../"))


def _resolve(layer: Any, path: str) -> str:
    return str(Ar.GetResolver().Resolve(Sdf.ComputeAssetPathRelativeToLayer(layer, path)))


def _resolver_follows(layer: Any, path: str, expected: str, template: bool) -> bool:
    """Whether the resolver finds a path where the search path says that it will.

    It does not if the setting was changed after the editor started, or if a custom resolver is at work.
    """
    if template:
        # The resolver knows nothing of templates, so it is asked for one member.
        if not expected or usdz.is_inside_archive(expected):
            return True
        expected = template_members(expected)[0]
        path = posixpath.join(posixpath.dirname(path), os.path.basename(expected))
    resolved = _resolve(layer, path)
    if not resolved:
        return not expected
    # The default resolver also tries the working directory.
    return _is_among(resolved, [expected, os.path.abspath(path)])


def _places_beside(layer: Any, path: str) -> list[str]:
    """Return the places that a path has when it is taken from the layer's own folder."""
    if os.path.isabs(path):
        return [path]
    layer_place = _place_of(layer)
    if not usdz.is_inside_archive(layer_place):
        return [_join(os.path.dirname(layer_place), path)]
    archive, inner = Ar.SplitPackageRelativePathInner(layer_place)
    folders = [posixpath.dirname(inner)]
    if _is_searched_for(path):
        folders.append("")
    return [Ar.JoinPackageRelativePath(archive, posixpath.normpath(posixpath.join(folder, path))) for folder in folders]


def _place_of(layer: Any) -> str:
    """A layer that is a whole archive stands for the first file in it."""
    place = str(layer.realPath)
    if layer.GetFileFormat().IsPackage() and (names := usdz.member_names(place)):
        return Ar.JoinPackageRelativePath(place, names[0])
    return place


def _join(folder: str, path: str) -> str:
    """Join and normalize. What is inside an archive's brackets keeps its forward slashes, on Windows too."""
    if Ar.IsPackageRelativePath(path):
        archive = Ar.SplitPackageRelativePathOuter(path)[0]
        return _join(folder, archive) + path[len(archive) :]
    return os.path.normpath(os.path.join(folder, path))


def comparable(place: str) -> str:
    """Return a place in a spelling that can be compared with that of another place."""
    return os.path.normcase(os.path.normpath(place))


def _is_among(place: str, places: Sequence[str]) -> bool:
    return bool(place) and comparable(place) in map(comparable, places)


def _places_before(found: str, places: Sequence[str]) -> Sequence[str]:
    wanted = comparable(found)
    for rank, place in enumerate(places):
        if comparable(place) == wanted:
            return places[:rank]
    return places
