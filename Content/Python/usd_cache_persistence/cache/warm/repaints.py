"""Bringing a repainted texture into the cache, which the engine never does by itself."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import count, entries, some
from usd_cache_persistence.cache.changes.clearance import Clearance
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outcome import OUTDATED, WARMED, StageOutcome, StageRequest, WarmReport
from usd_cache_persistence.cache.warm.outdated import entries_to_rebuild, entries_to_set_aside, explain_outdated
from usd_cache_persistence.cache.warm.rebuild import rebuild, warm_again
from usd_cache_persistence.cache.warm.set_aside import set_aside
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import short_name


class Repaints:
    """After a warm, brings in what has been repainted.

    An entry that is proven unedited, and that only such entries use, is rebuilt. One that a level uses is set aside.
    """

    def __init__(self, workspace: Workspace, requests: Sequence[StageRequest], report: WarmReport) -> None:
        self._workspace = workspace
        self._requests = requests
        self._report = report
        self._refusal = ""

    def bring_in(self, transaction: Transaction, progress: Progress) -> None:
        """Do the work, and amend the report. A stage that is still behind its images gets the outcome "outdated"."""
        records = self._outdated_records()
        if not records:
            return
        survey = Survey.after_changes(self._workspace)
        if in_use := entries_to_set_aside(survey, records, whatever_keeps_them=False):
            self._generate_beside(transaction, survey, in_use, progress)
            survey = Survey.after_changes(self._workspace)
            records = self._outdated_records()
        clearance = Clearance(survey, [hash for record in records for hash in entries_to_rebuild(survey, record)])
        if clearance.consumers:
            self._rebuild(transaction, survey, clearance, progress)
            survey = Survey.after_changes(self._workspace)
        for record, index in self._outdated_records().items():
            if self._refusal:
                error = f"it is outdated: the cache has an earlier version of {some(record.outdated)}. {self._refusal}"
            else:
                error = f"it {explain_outdated(survey, record)[0]}"
            outcomes = self._report.outcomes
            outcomes[index] = dataclasses.replace(outcomes[index], outcome=OUTDATED, error=error)

    def _outdated_records(self) -> dict[Record, int]:
        """Return each record that was warmed and has a repainted image, with the index of its request."""
        ledger = self._workspace.ledger
        outdated = {}
        for index, (request, outcome) in enumerate(zip(self._requests, self._report.outcomes)):
            if outcome.outcome == WARMED and (base := ledger.find(request.stage, request.options)):
                outdated.update({record: index for record in ledger.with_variants(base) if record.outdated})
        return outdated

    def _outdated_images(self) -> set[str]:
        return {image for record in self._outdated_records() for image in record.outdated}

    def _rebuild(self, transaction: Transaction, survey: Survey, clearance: Clearance, progress: Progress) -> None:
        images = self._outdated_images()
        try:
            requests, again = rebuild(transaction, survey, clearance, progress)
        except RefusedError as error:
            self._refusal = str(error)
            return
        self._add_outcomes(requests, again)
        self._report.notes.append(
            f"Rebuilt {entries(len(clearance.consumers))} of {count(len(requests), 'stage')}, since "
            f"{some(sorted(images - self._outdated_images()))} changed. The old ones are in the trash, and `ucp "
            "cache undo` puts them back."
        )

    def _generate_beside(self, transaction: Transaction, survey: Survey, hashes: list[str], progress: Progress) -> None:
        images = self._outdated_images()
        set_aside(survey, hashes)
        self._add_outcomes(*warm_again(transaction, survey, hashes, progress))
        names = [short_name(survey.entries.paths[hash]) for hash in hashes]
        repainted = sorted(images - self._outdated_images())
        self._report.notes.append(
            f"Generated a new revision of {some(names)}, since {some(repainted)} changed. The old revision is in "
            "use, so it stays. `ucp cache relink` switches levels to the new revision, and carries tuned "
            "settings over."
        )

    def _add_outcomes(self, requests: Sequence[StageRequest], again: WarmReport) -> None:
        outcomes = self._report.outcomes
        index_of = {request.key: index for index, request in enumerate(self._requests)}
        for request, outcome in zip(requests, again.outcomes):
            if request.key in index_of:
                index = index_of[request.key]
                outcomes[index] = _both_warms(outcomes[index], outcome)
            else:
                outcomes.append(outcome)
        self._report.notes += again.notes


def _both_warms(first: StageOutcome, second: StageOutcome) -> StageOutcome:
    return dataclasses.replace(
        second,
        created=first.created + second.created,
        reused=max(0, second.reused - first.created),
        changed=first.changed,
        seconds=round((first.seconds or 0) + (second.seconds or 0), 3),
    )
