"""Whether the properties that records list still exist, persist for their objects, and take their values."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.records import Record
from usd_cache_persistence.formats.tags import PropertyType, Tag
from usd_cache_persistence.formats.value_types import value_type_of
from usd_cache_persistence.world import settings as keys
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.forecast.columns import Column, tags_by_name
from usd_cache_persistence.world.forecast.references import Holder
from usd_cache_persistence.world.forecast.remarks import (
    REDIRECTED,
    RESTORED,
    Outlook,
    Remark,
    Remarks,
    dropped,
    gone,
    is_lost,
    unchecked,
)
from usd_cache_persistence.world.forecast.values import Values, depends_on_value
from usd_cache_persistence.world.renames import Renames
from usd_cache_persistence.world.settings import PersistentProperty, descends_from_any

# How many judged values are remembered. Saves of one game have most of their references and enums in common.
REMEMBERED_VALUES = 200_000


class Receiver(NamedTuple):
    """The object that a record is for, as far as that matters for the record."""

    # Whether it can be reached. If not, the engine still reads the record, and can crash on it.
    exists: bool
    # The class that it has today, and that of the object around it. Each is empty if it is not known.
    class_path: str
    outer_class: str
    is_placed: bool
    # As `world migrate` takes it. Only an object whose class is not the record's is named, so that others share a kind.
    subject: str = ""


class Kind(NamedTuple):
    """All that decides what becomes of a record, apart from its values."""

    class_path: str
    names: tuple[str, ...]
    public: bool
    receiver: Receiver


class Records:
    """Thousands of records are of the same few kinds, so every answer is remembered."""

    def __init__(self, project: CurrentProject, renames: Renames, values: Values) -> None:
        self._project = project
        self._classes = project.classes
        self._renames = renames
        self._values = values
        self._properties = functools.cache(self._properties_uncached)
        self._type = functools.cache(self._type_uncached)
        self._value = functools.lru_cache(REMEMBERED_VALUES)(self._value_uncached)
        # By the class and the name of a property.
        self._columns: dict[tuple[str, str], Column] = {}

    def judge(self, kind: Kind, records: Sequence[Record], level: str) -> Remarks:
        """Return what there is to say of records of one kind. `level` is where their objects are."""
        remarks, applied = self._properties(kind)
        if not applied:
            return remarks
        joined = b"".join([record.data for record in records])
        remarks = list(remarks)
        irregular = []
        for name in applied:
            column = self._columns.get((kind.class_path, name))
            if column and column.is_in_all(joined, len(records)):
                remarks += self._judge_column(kind, name, column, joined, level)
            else:
                irregular.append(name)
        if irregular:
            remarks += self._judge_decoded(kind, irregular, records, level)
        return remarks

    # Values.

    def _judge_column(self, kind: Kind, name: str, column: Column, joined: bytes, level: str) -> Remarks:
        remarks, needs_values = self._type(kind, name, column.type)
        if not needs_values:
            return remarks
        remarks = list(remarks)
        for end in column.distinct_ends(joined):
            remarks += self._value(kind, name, level, column, end)
        return remarks

    def _value_uncached(self, kind: Kind, name: str, level: str, column: Column, end: bytes) -> Remarks:
        return self._judge_value(kind, name, column.tag(end), level)

    def _judge_value(self, kind: Kind, name: str, tag: Tag, level: str) -> Remarks:
        holder = Holder(f"{kind.class_path}:{name}", kind.public, level)
        return self._values.judge_value(tag, self._project.type_of(kind.class_path, name), holder)

    def _judge_decoded(self, kind: Kind, names: list[str], records: Sequence[Record], level: str) -> Remarks:
        """The slow way, for a property that is met for the first time or whose tags are not all alike."""
        tags = tags_by_name(records)
        if tags is None:
            remarks = [RESTORED, *(unchecked(f"{kind.class_path}:{name}") for name in names)]
            return remarks if kind.public else [*remarks, Remark(Outlook.OLD_TAGS)]
        remarks = []
        for name in names:
            for tag in dict.fromkeys(tags[name]):
                remarks += self._judge_tag(kind, name, tag, level)
            sample = tags[name][0]
            known = self._columns.get((kind.class_path, name))
            if sample and (known is None or known.type != sample.type):
                self._columns[kind.class_path, name] = Column(sample)
        return remarks

    def _judge_tag(self, kind: Kind, name: str, tag: Tag | None, level: str) -> Remarks:
        if tag is not None:
            remarks, needs_values = self._type(kind, name, tag.type)
            return remarks + self._judge_value(kind, name, tag, level) if needs_values else remarks
        if kind.public or not kind.receiver.is_placed:
            return [RESTORED]
        subject = f"{kind.class_path}:{name}"
        cause = (
            f"{subject} had gone back to its class's default, which the engine does not save for a private property."
        )
        return [RESTORED, Remark(Outlook.NEVER_SAVED, subject, "not-persisted", cause)]

    def _type_uncached(self, kind: Kind, name: str, tag_type: PropertyType) -> tuple[Remarks, bool]:
        """Return what holds for every value of a type, and whether each value must be looked at too."""
        declared = self._project.type_of(kind.class_path, name)
        remarks = self._values.judge_type(tag_type, declared, Holder(f"{kind.class_path}:{name}", kind.public, ""))
        if is_lost(remarks) or REDIRECTED in remarks:
            return remarks, False
        return [*remarks, RESTORED], depends_on_value(value_type_of(tag_type), declared, kind.public)

    # Names.

    def _properties_uncached(self, kind: Kind) -> tuple[Remarks, list[str]]:
        """Return what there is to say of the class and the names, and the names whose values would be applied."""
        class_path = kind.class_path
        if self._is_redirected(kind):
            return [REDIRECTED], []
        exists = self._classes.exists(class_path)
        if exists is False:
            remarks = [] if kind.public else [Remark(Outlook.CRASHES, class_path)]
            cause = f"{class_path} no longer exists, and its values are dropped."
            return [*remarks, gone("missing-class", class_path, cause)], []
        remarks = [unchecked(class_path)] if exists is None else []
        answers = {name: self._project.has_property(class_path, name) for name in kind.names}
        if not kind.public and all(answer is False for answer in answers.values()):
            remarks += [Remark(Outlook.CRASHES, f"{class_path}:{name}") for name in kind.names]
        if not kind.receiver.exists and not kind.receiver.is_placed:
            # That the actor does not respawn says it all, unless the engine crashes on its record first.
            return remarks, []
        applied = []
        for name, answer in answers.items():
            own = self._property(kind, name, answer)
            remarks += own
            if kind.receiver.exists and not is_lost(own):
                applied.append(name)
        return remarks, applied

    def _is_redirected(self, kind: Kind) -> bool:
        if self._renames.asset(kind.class_path) != kind.class_path:
            return True
        return any(self._renames.property_name(kind.class_path, name) != name for name in kind.names)

    def _property(self, kind: Kind, name: str, exists: bool | None) -> Remarks:
        subject = f"{kind.class_path}:{name}"
        if exists is False:
            return [gone("missing-property", subject, f"{subject} no longer exists, so its value is dropped.")]
        remarks = [unchecked(subject)] if exists is None else []
        if not kind.receiver.exists:
            return remarks
        entries = self._project.entries_for(kind.class_path, name, kind.public)
        if not entries:
            access = "public" if kind.public else "private"
            cause = f"{subject} is no longer listed as {access} in +{keys.PROPERTIES}, so its value is dropped."
            return [gone("not-persisted", subject, cause)]
        return remarks + self._coverage(kind, name, entries)

    def _coverage(self, kind: Kind, name: str, entries: list[PersistentProperty]) -> Remarks:
        """An entry must cover the class that the object has today as well as the one that it was saved with."""
        subject = f"{kind.class_path}:{name}"
        receiver = kind.receiver
        object_class = receiver.class_path or kind.class_path
        owners = [entry.class_path for entry in entries]
        answers = [descends_from_any(self._classes, each, owners) for each in (kind.class_path, object_class)]
        if False in answers:
            cause = (
                f"{receiver.subject} was saved as a {short_name(kind.class_path)} and is now a "
                f"{short_name(object_class)}, so its {name} is dropped."
            )
            return [dropped("changed-class", receiver.subject, cause)]
        remarks = []
        if None in answers:
            remarks.append(unchecked(subject))
        return remarks + self._filters(entries, object_class, receiver.outer_class, subject)

    def _filters(self, entries: list[PersistentProperty], object_class: str, outer_class: str, subject: str) -> Remarks:
        """The engine pools the filters of all the entries for a property. An entry that has none lifts nothing."""
        filters = [
            (keys.OBJECT_FILTER, object_class, [path for entry in entries for path in entry.object_filter]),
            (keys.OUTER_FILTER, outer_class, [path for entry in entries for path in entry.outer_filter]),
        ]
        remarks = []
        for key, class_path, admitted in filters:
            if not admitted:
                continue
            passes = descends_from_any(self._classes, class_path, admitted) if class_path else None
            if passes is False:
                cause = f"The {key} of {subject} no longer admits {class_path}, so its value is dropped."
                # Dropping the property would also take it from the objects that the filter still admits.
                return [Remark(Outlook.LOST, subject, "not-persisted", f"{cause} To keep it, list that class again.")]
            if passes is None:
                remarks.append(unchecked(f"the {key} of {subject}"))
        return remarks
