"""Carrying what a person changed on an earlier revision to the current one, as a three-way merge.

The base is the settings that the earlier revision was generated with. Where the person and the USD have both changed a
setting, the person's value wins, as a Datasmith override does.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.levels.revisions import Revisions
from usd_cache_persistence.cache.survey.kinds import HANDMADE, Kind
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.formats import asset_settings
from usd_cache_persistence.formats.asset_settings import Settings
from usd_cache_persistence.formats.names import package_of, short_name
from usd_cache_persistence.formats.package import read_package
from usd_cache_persistence.formats.summary import PackageError


class Carry(NamedTuple):
    """One tuned value to set on a successor. The assets are named by their hashes."""

    old: str
    new: str
    key: str
    value: Any
    # The value that the USD gives the setting now, and whether it has changed it too.
    generated: Any
    is_conflict: bool


class Difference(NamedTuple):
    """Tuning that stays behind. `reason` is a clause, and names the settings."""

    old: str
    new: str
    reason: str


class _Asset(NamedTuple):
    hash: str
    class_name: str
    now: Settings
    # None if the settings that it was generated with are not known.
    base: Settings | None

    def value(self, key: str) -> Any:
        return self.now.get(key, asset_settings.default_of(self.class_name, key))

    def generated(self, key: str) -> Any:
        assert self.base is not None
        return self.base.get(key, asset_settings.default_of(self.class_name, key))

    def tuned(self) -> list[str]:
        assert self.base is not None
        return sorted(key for key in {*self.now, *self.base} if self.value(key) != self.generated(key))


class Tuning:
    """The plan for one cache. It reads the files of edited assets, and needs no editor."""

    def __init__(self, survey: Survey, revisions: Revisions) -> None:
        self._survey = survey
        self._revisions = revisions
        self.carries: list[Carry] = []
        self.differences: list[Difference] = []
        # By successor, the tuned settings that are dealt with once this plan is applied, and are never carried again.
        self.settled: dict[str, list[str]] = {}
        # The edited earlier revisions, by their successor.
        self.edited = self._edited_predecessors()
        for successor, predecessors in self.edited.items():
            self._merge(successor, predecessors)

    def _edited_predecessors(self) -> dict[str, list[str]]:
        survey = self._survey
        found: dict[str, list[str]] = {}
        for hash in sorted(self._revisions.candidates):
            has_settings = asset_settings.has_settings(survey.history.recorded[hash].class_name)
            if has_settings and survey.origins.of(hash) in HANDMADE and self._revisions.latest(hash) != hash:
                found.setdefault(self._revisions.latest(hash), []).append(hash)
        return found

    def _read(self, hash: str) -> _Asset | None:
        survey = self._survey
        entry = survey.history.recorded[hash]
        try:
            now = read_package(survey.entries.file_of(hash), asset_settings.read_settings)
        except (PackageError, OSError):
            return None
        origin = survey.origins.of(hash)
        if origin is None:
            # The file is as it was generated, so it is its own base.
            return _Asset(hash, entry.class_name, now, now)
        return _Asset(hash, entry.class_name, now, _parsed(entry.settings) if origin is Kind.EDITED else None)

    def _merge(self, successor: str, predecessors: Sequence[str]) -> None:
        new = self._read(successor)
        if new is None:
            return
        recorded = self._survey.history.recorded
        all_revisions = (successor, *self._revisions.predecessors(successor))
        settled_before = {each for hash in all_revisions for each in recorded[hash].carried}
        wishes: dict[str, list[_Asset]] = {}
        for old in filter(None, map(self._read, predecessors)):
            for key in self._to_carry(old, new, settled_before):
                wishes.setdefault(key, []).append(old)
        for key, olds in sorted(wishes.items()):
            self._merge_setting(key, olds, new)
        if successor in self.settled:
            self.settled[successor] = sorted({*self.settled[successor], *settled_before})

    def _to_carry(self, old: _Asset, new: _Asset, settled: set[str]) -> list[str]:
        if old.base is None or new.base is None:
            differing = [
                key for key in {*old.now, *new.now} if self._with_latest_texture(key, old.value(key)) != new.value(key)
            ]
            self._list_as_difference(
                old,
                new,
                differing,
                "the values that were first generated are not on record, so a hand edit looks the same as a "
                "change in the USD",
            )
            return []
        keys = [key for key in old.tuned() if _tuning_id(old, key) not in settled]
        if keys and (others := self._revisions.other_prims_of(new.hash, old.hash)):
            differing = [key for key in keys if self._with_latest_texture(key, old.value(key)) != new.value(key)]
            self._list_as_difference(old, new, differing, f"another prim also uses the new revision ({some(others)})")
            return []
        return keys

    def _merge_setting(self, key: str, olds: Sequence[_Asset], new: _Asset) -> None:
        old = olds[0]
        value = self._with_latest_texture(key, old.value(key))
        # What a person has set on the successor itself is the newer decision, and overrules the earlier ones.
        is_tuned_already = new.value(key) != new.generated(key)
        if not is_tuned_already and any(self._with_latest_texture(key, other.value(key)) != value for other in olds):
            for other in olds:
                self._list_as_difference(other, new, [key], "two earlier revisions have different values")
            return
        if not is_tuned_already and value != new.value(key):
            if value in (None, ""):
                self._list_as_difference(
                    old, new, [key], "an override that was switched off or emptied cannot be carried"
                )
                return
            is_conflict = new.generated(key) != old.generated(key)
            self.carries.append(Carry(old.hash, new.hash, key, value, new.generated(key), is_conflict))
        self.settled.setdefault(new.hash, []).extend(_tuning_id(other, key) for other in olds)

    def _with_latest_texture(self, key: str, value: Any) -> Any:
        """Return a value as it is, or for a texture of the cache that has been replaced since, its successor."""
        if not key.startswith(f"{asset_settings.TEXTURE}:") or not value:
            return value
        entries = self._survey.entries
        hash = entries.by_package.get(value.lower())
        if hash is None or self._survey.pins.asset_patterns.match(entries.paths[hash]):
            return value
        return package_of(entries.paths[self._revisions.latest(hash)])

    def _list_as_difference(self, old: _Asset, new: _Asset, keys: Iterable[str], why: str) -> None:
        listed = [
            (
                f"{asset_settings.name_of(key)} is {describe(old.value(key))} in the old revision and "
                f"{describe(new.value(key))} in the new"
            )
            for key in sorted(keys)
        ]
        if listed:
            self.differences.append(Difference(old.hash, new.hash, f"{why}: {'; '.join(listed)}"))


def _tuning_id(old: _Asset, key: str) -> str:
    """Return what the ledger calls one tuned setting of one earlier revision."""
    return f"{old.hash} {key}"


def _parsed(settings: str) -> Settings | None:
    try:
        parsed = json.loads(settings)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def describe(value: Any) -> str:
    """Return a setting's value as text for a person."""
    if value is None:
        return "not set"
    if isinstance(value, list):
        return f"({', '.join(map(str, value))})"
    return short_name(value) if isinstance(value, str) and value.startswith("/") else str(value)
