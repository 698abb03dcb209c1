"""Where does each warmed stage stand today?"""

from __future__ import annotations

from datetime import date
from functools import cached_property
from typing import NamedTuple

from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.entries import CacheEntries
from usd_cache_persistence.cache.survey.freshness import FRESH, Freshness, State, freshness
from usd_cache_persistence.cache.survey.named import NamedStages, named_stages
from usd_cache_persistence.cache.survey.pins import Pins
from usd_cache_persistence.cache.workspace import Workspace


class Standing(NamedTuple):
    """Where one ledger record stands today."""

    record: Record
    freshness: Freshness
    # The policy names or pins its stage, itself or through a map.
    wanted: bool
    # It is wanted, and has the options that a warm of the policy would use.
    due: bool
    # A later version of the stage, or the same stage under newer options, is warm.
    replaced: bool

    @property
    def is_fresh(self) -> bool:
        return self.freshness.state is State.FRESH

    @property
    def is_stale(self) -> bool:
        return self.freshness.state is State.STALE

    @property
    def is_gone(self) -> bool:
        return self.freshness.state is State.GONE

    @property
    def is_live(self) -> bool:
        """Whether the stage exists and nothing has taken its place."""
        return not self.replaced and not self.is_gone

    @property
    def doubt(self) -> str:
        """Why the record may not list all that its stage needs. It is empty if the record can be trusted."""
        record = self.record
        if self.is_stale:
            return f"{record.stage} {self.freshness.detail}"
        if record.lost:
            return f"{record.stage} is now missing {some(record.lost)}"
        if record.errors:
            return f"{record.stage} has composition errors"
        if record.opaque:
            return f"{record.stage} uses {record.opaque[0]}, which cannot be checked"
        return ""


def _is_whole(record: Record) -> bool:
    """A stage that generates nothing, or that USD cannot compose, is more likely a bad publish than a new version."""
    return bool(record.entries) and not record.lost and not record.errors


class Stages:
    """The ledger's records, compared with the stages' files and with the policy."""

    def __init__(self, workspace: Workspace, entries: CacheEntries, pins: Pins) -> None:
        self._workspace = workspace
        self._entries = entries
        self._pins = pins

    @cached_property
    def named(self) -> NamedStages:
        return named_stages(self._workspace.finder, self._workspace.policy)

    def last_used(self, record: Record) -> date | None:
        return self._workspace.usage.last(record.stage, record.used, self._workspace.now.date())

    def has_expired(self, record: Record) -> bool:
        """Tell whether a stage was last used longer ago than the policy's MaxAge."""
        max_age = self._workspace.policy.max_age
        used = self.last_used(record)
        return max_age is not None and used is not None and used < (self._workspace.now - max_age).date()

    @cached_property
    def standings(self) -> list[Standing]:
        """One for each record. A variant selection shares the standing of its stage, but for its freshness."""
        by_record: dict[Record, Standing] = {}
        for base in self._base_records:
            standing = self._standing_of(base)
            for record in self._workspace.ledger.with_variants(base):
                by_record[record] = standing._replace(record=record, freshness=self._freshness[record])
        return [by_record.get(record) or self._standing_of_leftover(record) for record in self._freshness]

    @cached_property
    def _freshness(self) -> dict[Record, Freshness]:
        records = self._workspace.ledger.records
        return {record: FRESH if record.forgotten else freshness(self._workspace, record) for record in records}

    @cached_property
    def _base_records(self) -> list[Record]:
        """The records of stages as they open, with no variant selected."""
        return [record for record in self._freshness if not record.selection and not record.forgotten]

    @cached_property
    def _warm_stages(self) -> set[str]:
        """The stages that are wholly warm under some options, and so can take the place of an older record."""
        return {
            record.stage
            for record in self._base_records
            if self._freshness[record] is FRESH and _is_whole(record) and self._entries.has_all_of(record)
        }

    @cached_property
    def _protected_maps(self) -> set[str]:
        return {name.lower() for name in self._workspace.protected.maps}

    @cached_property
    def _stages_that_lost_files(self) -> set[str]:
        return {record.stage for record in self._freshness if record.lost or record.errors}

    def _standing_of(self, record: Record) -> Standing:
        stage = record.stage
        now = self._freshness[record]
        in_named_map = any(name.lower() in self._protected_maps for name in record.maps)
        is_named = stage in self.named.stages
        has_default_options = is_named and record is self._workspace.default_record(stage)
        due = in_named_map or has_default_options or record in self._pins.records

        under_old_options = now.state is State.STALE and not record.maps and not due and stage in self._warm_stages
        if under_old_options:
            return Standing(record, now, wanted=False, due=False, replaced=True)
        wanted = in_named_map or is_named or stage in self._pins.stages
        replaced = not wanted and self.named.replaced.get(stage) in self._warm_stages
        return Standing(record, now, wanted, due, replaced)

    def _standing_of_leftover(self, record: Record) -> Standing:
        """Judge a record that is forgotten, or is of a variant selection that its stage no longer has."""
        # A stage that has lost files may have the selection again when they are back.
        is_whole = record.stage in self._warm_stages and record.stage not in self._stages_that_lost_files
        return Standing(record, self._freshness[record], wanted=False, due=False, replaced=record.forgotten or is_whole)
