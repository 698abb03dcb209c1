"""What the engine gets wrong about private values: some it does not keep, and some it cannot load again."""

from __future__ import annotations

from dataclasses import replace

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.formats.names import short_name
from usd_cache_persistence.formats.payload import Level, ObjectState, Payload, SpawnedActor
from usd_cache_persistence.formats.records import Record
from usd_cache_persistence.formats.values import CONTAINERS, Delta, Encoding, Field, Undecoded, encoding_of


def _is_broken(record: Record) -> bool:
    """Whether it is private and has data but no names, or the reverse. The engine writes these, and crashes on them."""
    return not record.public and bool(record.names) != bool(record.data)


def empty_broken_records(payload: Payload) -> tuple[Payload, int]:
    """Return the payload with each record emptied that would crash the engine, and how many there were."""
    broken = sum(map(_broken_records_in, payload.levels))
    if not broken:
        return payload, 0
    return replace(payload, levels=list(map(_mended_level, payload.levels))), broken


def _broken_records_in(level: Level) -> int:
    # Every save is checked for these, so the records of placed objects are looked at without a call for each.
    placed = [record for _, record in level.private if (not record.names) != (not record.data)]
    return len(placed) + sum(_is_broken(part.stored[0]) for actor in level.spawned for part in actor.parts)


def _mended_level(level: Level) -> Level:
    private = [(path, _mended_record(record)) for path, record in level.private]
    return replace(level, private=private, spawned=list(map(_mended_actor, level.spawned)))


def _mended_actor(actor: SpawnedActor) -> SpawnedActor:
    parts = [ObjectState(part.path, tuple(map(_mended_record, part.stored))) for part in actor.parts]
    return replace(actor, parts=parts)


def _mended_record(record: Record) -> Record:
    return Record(record.class_path, public=False) if _is_broken(record) else record


def emptied_struct(field: Field) -> str:
    """Return the name of the struct whose members this private value has lost, or nothing.

    In a private record, the engine writes only the properties that the settings list, at every depth. So a tagged
    struct has no members, whether it stands alone or is in a container.
    """
    value = field.value
    if isinstance(value, Undecoded):
        return ""
    if field.encoding is Encoding.TAGGED_STRUCT:
        return "" if value else field.tag.type.label
    if field.encoding not in CONTAINERS:
        return ""
    element_type = field.tag.type.parameters[-1]
    if encoding_of(element_type) is not Encoding.TAGGED_STRUCT:
        return ""
    if field.encoding is Encoding.OPTIONAL:
        has_elements = value is not None
    else:
        has_elements = bool(value.items if isinstance(value, Delta) else value)
    return element_type.label if has_elements else ""


def _distinct_private_records(payload: Payload) -> set[Record]:
    """Many objects have equal records, and each need be decoded only once."""
    return {record for level in payload.levels for record in level.all_records() if record.names and not record.public}


def _lost_values(payload: Payload) -> tuple[dict[str, str], set[str]]:
    """Return the properties that were saved empty, each with its struct, and those that were saved with no tag."""
    emptied = {}
    untagged = set()
    placed = {record for level in payload.levels for _, record in level.private}
    for record in _distinct_private_records(payload):
        fields = {field.tag.name.lower(): field for field in record.fields()}
        for name in record.names:
            field = fields.get(name.lower())
            if field is None:
                # A spawned actor starts from its class's default anyway. A placed one has the level's value.
                if record in placed:
                    untagged.add(f"{short_name(record.class_path)}:{name}")
            elif struct := emptied_struct(field):
                emptied[f"{record.class_path}:{name}"] = struct
    return emptied, untagged


def emptied_structs(payload: Payload) -> dict[str, str]:
    """Return the name of the struct in each private property that was saved empty, by the property's path."""
    emptied, _ = _lost_values(payload)
    return emptied


def loss_warnings(payload: Payload) -> list[str]:
    """Return warnings about the private values that a payload which was just saved will not bring back."""
    emptied, untagged = _lost_values(payload)
    remedy = "Set bIsPublic=True in their +Properties lines, and save again."
    warnings = []
    if emptied:
        names = some(sorted(emptied), 10)
        warnings.append(f"The engine saves a private struct empty, so the values of these are lost: {names}. {remedy}")
    if untagged:
        names = some(sorted(untagged), 10)
        warnings.append(
            "These private properties have gone back to their class's default. The engine does not save that, so after "
            f"a resume they have the level's own values: {names}. {remedy}"
        )
    return warnings
