"""The levels and other packages that use earlier revisions, with what is needed to show the old beside the new."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from usd_cache_persistence.cache.levels.links import PINNED, Link, Links
from usd_cache_persistence.cache.survey.remedies import command
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.report import thumbnails
from usd_cache_persistence.commands.report.check_data import for_every_shell


class _Asset(NamedTuple):
    path: str
    file: str


def revision_data(surveys: Sequence[Survey]) -> dict[str, Any]:
    """Return the "users" of earlier revisions. They refer by number to "assets", so that each image is sent once."""
    numbers: dict[_Asset, int] = {}
    users = [user for survey in surveys for user in _users(survey, numbers)]
    files = [asset.file if number < thumbnails.MOST_FILES else "" for asset, number in numbers.items()]
    assets = []
    for asset, details in zip(numbers, thumbnails.read_details(files)):
        shown: dict[str, Any] = {name: details[name] for name in ("image", "triangles", "pixels") if name in details}
        assets.append({"path": asset.path, "hasFile": bool(asset.file), **shown})
    return {"users": users, "assets": assets}


def _users(survey: Survey, numbers: dict[_Asset, int]) -> Iterator[dict[str, Any]]:
    """Yield each level, with its World Partition actors, and each other package. Their assets join `numbers`."""

    def number_of(hash: str) -> int:
        asset = _Asset(survey.entries.paths[hash], survey.entries.file_of(hash))
        return numbers.setdefault(asset, len(numbers))

    for user, links in sorted(_links_by_user(survey).items()):
        pairs = [
            {
                "old": number_of(link.old),
                "new": number_of(link.new) if link.new else None,
                "obstacle": link.obstacle,
                "isPinned": link.obstacle == PINNED,
            }
            for link in sorted(links, key=lambda link: (survey.entries.paths[link.old], link.obstacle))
        ]
        relink = None
        if any(not link.obstacle for link in links):
            relink = for_every_shell(command(survey.workspace, "relink", user, "--apply"))
        yield {"package": user, "pairs": pairs, "relink": relink}


def _links_by_user(survey: Survey) -> dict[str, set[Link]]:
    """The links of a level's actors count as the level's own, and so those that are alike become one."""
    links = Links(survey)
    by_user: dict[str, set[Link]] = {}
    for link in links.all:
        user = links.map_of(link.package) or link.package
        by_user.setdefault(user, set()).add(link._replace(package=user))
    return by_user
