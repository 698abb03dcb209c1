"""The project folders that a stage is warmed in. A textured material's hash covers the folder, so each has its own."""

from __future__ import annotations

from datetime import date

from usd_cache_persistence.cache.ledger.record import Record


def with_day_of(record: Record, place: str, day: str, before: Record) -> dict[str, str]:
    """Return the day on which each of a record's folders last warmed it, now that `place` has done so on `day`.

    An earlier release noted no days. Those folders count from the last use that the record had `before`.
    """
    places = {entry.place for entry in record.entries.values()} - {""}
    return {each: day if each == place else before.place_days.get(each, before.used or day) for each in sorted(places)}


def abandoned_entries(record: Record, place: str, oldest_day: date) -> dict[str, date]:
    """Return the entries of other folders that have not warmed the stage since `oldest_day`, each with its last day."""
    if not record.places and not record.place_days:
        return {}
    abandoned = {}
    for hash, entry in record.entries.items():
        day = record.place_days.get(entry.place, record.used)
        if entry.place not in ("", place) and day and date.fromisoformat(day) < oldest_day:
            abandoned[hash] = date.fromisoformat(day)
    return abandoned
