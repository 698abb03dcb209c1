"""What goes to the engine for a restore after `BeginPlay`, and what came of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Callable

from usd_cache_persistence.base.wording import count, quoted, some
from usd_cache_persistence.formats.document import BAG_GUID, Document, LevelData, Record
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import view
from usd_cache_persistence.formats.values import Changes, Field, read_tagged, write_fields
from usd_cache_persistence.world import places
from usd_cache_persistence.world.diff import describe, diff, object_name
from usd_cache_persistence.world.settings import Classes, Settings

_NO_TAGS = b"\0" + write_fields([])


def _staying(records: list[tuple[str, Record]], level: LevelData) -> list[tuple[str, Record]]:
    """Those whose actor the level has not removed."""
    gone = {name.lower() for name in level.removed}
    return [each for each in records if object_name(each[0]).partition(".")[0].lower() not in gone]


def completed(
    document: Document, fresh: Document, visible: Collection[str], settings: Settings, classes: Classes
) -> Document:
    """A late restore stops tracking each object of a visible level that the payload has no value for.

    So each gets a record that changes nothing: one that lists a property and has no tag. And each visible level is
    there, if only empty, or the engine would spawn again what it has recorded of that level in this session.
    """
    levels, versions = {level.path.lower(): level for level in document.levels}, dict(document.versions)
    for now in (level for level in fresh.levels if level.path.lower() in visible):
        if now.path.lower() not in levels:
            levels[now.path.lower()] = LevelData(now.path)
            continue
        level = levels[now.path.lower()] = replace(levels[now.path.lower()])
        private = {path.lower(): (path, record) for path, record in level.private}
        for path, record in _staying(now.private, level):
            rules = (r for r in settings.rules if not r.public and classes.descends(record.class_path, r.class_path))
            names = tuple(rule.name for rule in rules if classes.has_property(record.class_path, rule.name))
            given = private.get(path.lower(), (path, record._replace(names=())))[1].names
            if names and not {name.lower() for name in given}.intersection(map(str.lower, names)):
                private[path.lower()] = path, Record(record.class_path, False, _NO_TAGS, names[:1])
        level.private = list(private.values())
        known = {path.lower() for path, record in level.public if record.names}
        extra = [(path, record) for path, record in _staying(now.public, level) if path.lower() not in known]
        if extra and versions.setdefault(BAG_GUID, fresh.bag_version) == fresh.bag_version:
            level.public = [each for each in level.public if each[0].lower() in known] + extra
    return Document(list(versions.items()), list(levels.values()), document.classes)


def unmatched(
    document: Document,
    map: str,
    visible: Collection[str],
    finds: Callable[[str], bool],
    has_level: Callable[[str], bool | None],
) -> list[str]:
    """The keys that match nothing, by their plain names. A level that is not loaded is unknown, unless it is gone."""
    found = []
    for level in document.levels:
        package, world, _ = places.split(level.path)
        package = places.plain(package, world, map)
        if level.path.lower() in visible:
            keys = (path for path, record in _staying(level.placed(), level) if record.names and not finds(path))
            found += [f"{package}:{object_name(path)}" for path in keys]
        elif not places.cell_of(package, world, map) and has_level(package) is False:
            found.append(package)
    return list(dict.fromkeys(found))


def not_taken(wanted: Document, now: Document, visible: Collection[str], finds: Callable[[str], bool]) -> list[str]:
    """How the game differs from the snapshot in the visible levels, spawned actors aside."""

    def seen(document: Document, keys: Collection[str]) -> Document:
        levels = []
        for level in (level for level in document.levels if level.path.lower() in keys):
            private, public = ([each for each in side if finds(each[0])] for side in (level.private, level.public))
            levels.append(LevelData(level.path, private, public, level.removed))
        return Document(levels=levels)

    both = {level.path.lower() for level in wanted.levels}.intersection(visible)
    changes = diff(view(seen(wanted, both)), view(seen(now, both)))
    # A value that the snapshot lacks counts only if it is private, since public ones are always saved.
    public = {(object_name(path), name) for level in now.levels for path, r in level.public for name in r.names}
    counted = (
        c for c in changes if (c.before or (c.object, c.property) not in public) and (c.after or c.kind != "property")
    )
    return [describe(change) for change in counted]


def grown(name: str, document: Document, fresh: Document) -> Iterator[str]:
    """`fresh` is the session before the restore. Which recorded actors came from `BeginPlay` cannot be told."""
    had, recorded = (
        Counter(s.class_path for level in each.levels for s in level.spawned) for each in (fresh, document)
    )
    for path in (path for path in had if path in recorded):
        command = f"world migrate {quoted(name)} --name {quoted(f'{name}-clean')} --drop spawned:{path} --apply"
        yield (
            f"The game already has {count(had[path], 'respawnable actor')} of {short_name(path)}, probably from "
            f"BeginPlay, so {recorded[path]:,} grew to {recorded[path] + had[path]:,}, and will again at each save "
            f"and resume. `{command}` clears the snapshot's."
        )


def _empty_struct(value: object) -> str:
    if isinstance(value, Field):
        inner = value.type.of[-1] if value.shape in ("array", "set", "map", "optional") else value.type
        tagged = value.shape == "members" or (inner is not value.type and inner.shape() == "members")
        items = value.value.items if isinstance(value.value, Changes) else value.value
        return inner.label if tagged and (items == [] if inner is value.type else type(items) is list and items) else ""
    return ""


def lost_values(document: Document) -> tuple[dict[str, str], list[str]]:
    """Private properties that were saved empty, each with its struct, and those of placed objects that have no tag."""
    empty, untagged = {}, set[str]()
    for level in document.levels:
        placed = {record for _, record in level.private if record.names}
        for record in {record for record in level.records() if record.names and not record.public}:
            fields = {field.name.lower(): field for field in (read_tagged(record.data, False) or (b"", []))[1]}
            for name in record.names:
                if struct := _empty_struct(fields.get(name.lower())):
                    empty[f"{record.class_path}:{name}"] = struct
                elif name.lower() not in fields and record in placed:
                    untagged.add(f"{short_name(record.class_path)}:{name}")
    return empty, sorted(untagged)


def losses(document: Document) -> Iterator[str]:
    empty, untagged = lost_values(document)
    for names, text in (
        (sorted(empty), "The engine saved these private structs empty, so their values are lost"),
        (untagged, "These private values went back to their class's default, which a restore leaves out"),
    ):
        if names:
            yield f"{text}: {some(names, 10)}. Set bIsPublic=True on them."
