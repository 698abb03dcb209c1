"""Whether a saved value would arrive whole in the property that it is for."""

from __future__ import annotations

import functools
import re
from typing import Any

from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.formats.properties import format_value
from usd_cache_persistence.formats.tags import PropertyType, Tag
from usd_cache_persistence.formats.value_types import REFERENCE_KINDS, ValueType, value_type_of
from usd_cache_persistence.formats.values import (
    NATIVE_STRUCTS,
    Field,
    ObjectPath,
    Undecoded,
    decode_tag,
    elements_by_type,
)
from usd_cache_persistence.world.current_project import CurrentProject
from usd_cache_persistence.world.engine_classes import is_engines_own, is_native
from usd_cache_persistence.world.forecast.conversions import Conversion, conversion, fits
from usd_cache_persistence.world.forecast.references import Holder, References
from usd_cache_persistence.world.forecast.remarks import REDIRECTED, Outlook, Remark, Remarks, dropped, unchecked
from usd_cache_persistence.world.private_records import emptied_struct
from usd_cache_persistence.world.renames import Renames

# A member of a struct that was made in the editor is called LABEL_NUMBER_GUID. Only the GUID outlasts a change to it.
_STRUCT_MEMBER = re.compile(r"(.+)_\d+_([0-9a-f]{32})", re.IGNORECASE)


class Values:
    def __init__(self, project: CurrentProject, renames: Renames, references: References) -> None:
        self._project = project
        self._renames = renames
        self._references = references

    def judge_type(self, tag_type: PropertyType, declared: ValueType | None, holder: Holder) -> Remarks:
        """Return what can be said of every value that was saved with this type."""
        saved = value_type_of(tag_type)
        if self._is_redirected(saved):
            return [REDIRECTED]
        if declared is None:
            return [unchecked(holder.subject)]
        declared = self._under_todays_names(declared)
        outcome = conversion(saved, declared, holder.public)
        change = f"{holder.subject} was saved as {saved}, and is now {declared}"
        if outcome is Conversion.CORRUPTS:
            cause = (
                f"{change}. The engine copies a public struct without looking at its type, which can corrupt memory."
            )
            return [
                Remark(Outlook.CORRUPTS, holder.subject, cause=change),
                dropped("changed-type", holder.subject, cause),
            ]
        if outcome is Conversion.DROPPED:
            access = "public" if holder.public else "private"
            cause = f"{change}. The engine has no such conversion for a {access} property, and drops the value."
            return [dropped("changed-type", holder.subject, cause)]
        return [unchecked(holder.subject)] if outcome is Conversion.UNKNOWN else []

    def _is_redirected(self, saved: ValueType) -> bool:
        is_renamed = "." in saved.path and self._renames.asset(saved.path) != saved.path
        return is_renamed or any(map(self._is_redirected, saved.elements))

    def _under_todays_names(self, declared: ValueType) -> ValueType:
        """A Blueprint that has not been saved since its variable's struct or class was renamed has the old name."""
        path = self._renames.asset(declared.path) if declared.path else ""
        return ValueType(declared.kind, path, tuple(map(self._under_todays_names, declared.elements)))

    def judge_value(self, tag: Tag, declared: ValueType | None, holder: Holder) -> Remarks:
        """Return what there is to say of one value, whose type is not lost as a whole."""
        field = decode_tag(tag)
        if not holder.public and (struct := emptied_struct(field)):
            cause = f"The engine saved the {struct} in {holder.subject} empty, because the property is private."
            return [Remark(Outlook.NEVER_SAVED, holder.subject, "not-persisted", cause)]
        return self._value(tag.type, field.value, declared and self._under_todays_names(declared), holder)

    def _value(self, tag_type: PropertyType, value: Any, declared: ValueType | None, holder: Holder) -> Remarks:
        if isinstance(value, ObjectPath):
            is_reference = declared is not None and declared.kind in REFERENCE_KINDS
            return self._references.judge(value, declared if is_reference else None, holder)
        if isinstance(value, Undecoded):
            return [unchecked(holder.subject)]
        saved = value_type_of(tag_type)
        if saved.elements:
            return self._container(tag_type, value, declared, holder)
        if saved.kind == "Struct":
            return self._struct(saved.path, value, holder) if short_name(saved.path) not in NATIVE_STRUCTS else []
        if saved.kind == "Enum":
            return self._enum(saved.path, value, holder)
        if declared and conversion(saved, declared, holder.public) is Conversion.NARROWED:
            return self._number(value, saved, declared, holder)
        return []

    def _container(self, tag_type: PropertyType, value: Any, declared: ValueType | None, holder: Holder) -> Remarks:
        remarks = []
        for index, elements in enumerate(elements_by_type(tag_type, value) or ()):
            declared_element = declared.elements[index] if declared else None
            for element in elements:
                remarks += self._value(tag_type.parameters[index], element, declared_element, holder)
        return remarks

    def _number(self, number: float, saved: ValueType, declared: ValueType, holder: Holder) -> Remarks:
        if declared.kind == "Enum":
            values = self._project.enum_values(declared.path)
            # The values of an enum that was made in the editor are numbered from 0. In C++ they need not be.
            if values is None or is_native(declared.path):
                return [unchecked(holder.subject)]
            does_fit = 0 <= number < len(values)
        else:
            does_fit = fits(number, saved.kind, declared.kind)
        if does_fit:
            return []
        cause = (
            f"{holder.subject} was saved as {saved}, and is now {declared}, which cannot hold {format_value(number)}."
        )
        return [dropped("changed-type", holder.subject, cause)]

    def _enum(self, enum_path: str, value: str, holder: Holder) -> Remarks:
        if is_engines_own(enum_path) or value == "None":
            return []
        values = self._project.enum_values(enum_path)
        if values is None:
            return [unchecked(enum_path)]
        present = {name.replace("_", "") for name in values}
        # An enum of flags has several.
        names = [part.rpartition("::")[2].strip() for part in value.split("|")]
        if all(name.lower().replace("_", "") in present for name in names):
            return []
        if is_native(enum_path):
            # Python does not see the values that are hidden from the editor.
            return [unchecked(f"the value {value} in {holder.subject}")]
        cause = f"{holder.subject} holds {value}, which its enum no longer has."
        return [dropped("changed-type", holder.subject, cause)]

    def _struct(self, struct_path: str, members: list[Field], holder: Holder) -> Remarks:
        remarks = []
        for member in members:
            own, declared = self._member(struct_path, member.tag, holder)
            remarks += own
            if self._is_redirected(value_type_of(member.tag.type)):
                remarks.append(REDIRECTED)
            elif all(remark.outlook is Outlook.UNCHECKED for remark in own):
                remarks += self._value(member.tag.type, member.value, declared, holder)
        return remarks

    def _member(self, struct_path: str, tag: Tag, holder: Holder) -> tuple[Remarks, ValueType | None]:
        """Return what there is to say of one member of a struct, and its type if that is known."""
        if is_engines_own(struct_path):
            return [], None
        if not is_native(struct_path):
            return self._member_from_editor(struct_path, tag.name, holder), None
        classes = self._project.classes
        if not classes.class_of(struct_path):
            return [unchecked(struct_path)], None
        if classes.has_property(struct_path, tag.name) is False:
            return [_lost_member(struct_path, tag.name, holder)], None
        declared = classes.type_of(struct_path, tag.name)
        # A struct's members are loaded by their tags, as private values are.
        return self.judge_type(tag.type, declared, holder._replace(public=False)), declared

    def _member_from_editor(self, struct_path: str, name: str, holder: Holder) -> Remarks:
        """The editor gives a member a new number when its label or its type changes (StructureEditorUtils.cpp)."""
        names = self._project.files.names_in(package_of(struct_path))
        parts = _STRUCT_MEMBER.fullmatch(name)
        if names is None or parts is None:
            return [unchecked(struct_path)]
        if name.lower() in names:
            return []
        label, guid = parts.groups()
        if any(other.endswith(guid.lower()) for other in names):
            return [unchecked(f"the changed member {label} of {struct_path}")]
        return [_lost_member(struct_path, label, holder)]


def _lost_member(struct_path: str, name: str, holder: Holder) -> Remark:
    cause = f"{holder.subject} holds a {short_name(struct_path)}, which no longer has the member {name}."
    return dropped("changed-type", holder.subject, cause)


@functools.lru_cache(maxsize=1024)
def depends_on_value(saved: ValueType, declared: ValueType | None, public: bool) -> bool:
    """Whether two values of the same type can fare differently."""
    if saved.elements:
        declared_elements = declared.elements if declared else (None,) * len(saved.elements)
        return any(depends_on_value(old, new, public) for old, new in zip(saved.elements, declared_elements))
    if saved.kind == "Struct":
        name = short_name(saved.path)
        # A public transform is the commonest struct that is saved as tags, and has only numbers.
        is_plain = (name in NATIVE_STRUCTS and not name.startswith("Soft")) or (public and name == "Transform")
        return not is_plain
    if saved.kind == "Enum" or saved.kind in REFERENCE_KINDS:
        return True
    return declared is not None and conversion(saved, declared, public) is Conversion.NARROWED
