"""Generating entries again: they go to the trash, their stages are warmed, and if that fails they come back."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Sequence

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import some
from usd_cache_persistence.cache.changes.change import Change
from usd_cache_persistence.cache.changes.clearance import Clearance
from usd_cache_persistence.cache.changes.journal import REBUILT
from usd_cache_persistence.cache.changes.transaction import Step, Transaction
from usd_cache_persistence.cache.changes.undo import undo_step
from usd_cache_persistence.cache.ledger.record import Record, with_selection
from usd_cache_persistence.cache.survey.stages import Stages
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outcome import FAILED, StageRequest, WarmReport
from usd_cache_persistence.cache.warm.warmer import Warmer
from usd_cache_persistence.errors import RefusedError, UcpError


def records_using(stages: Stages, hashes: Collection[str]) -> list[Record]:
    """Return the records that have to be warmed again if these entries go."""
    live = (standing.record for standing in stages.standings if standing.is_live)
    return [record for record in live if not record.entries.keys().isdisjoint(hashes)]


def rebuild(
    transaction: Transaction, survey: Survey, clearance: Clearance, progress: Progress
) -> tuple[list[StageRequest], WarmReport]:
    """Remove the cleared entries, and warm every stage that used one. Returns those stages, and how they fared.

    Raises RefusedError, with the originals back in place, unless all of those stages are warm again.
    """
    workspace = survey.workspace
    workspace.ledger.claim(records_using(survey.stages, clearance.consumers))
    with transaction.step(survey, Change(clearance.removals(REBUILT)), progress) as step:
        try:
            return _remove_and_warm(transaction, survey, step, clearance.consumers, progress)
        except (UcpError, OSError, KeyboardInterrupt) as error:
            just_made = workspace.source.tracked().keys() - survey.entries.paths.keys()
            left_in = undo_step(transaction.for_undoing(), workspace, step.bin, just_made).left_in
            where = f"are in {left_in}" if left_in else "have been put back"
            raise RefusedError(f"Rebuilding failed, and the originals {where}. {error}".rstrip()) from None


def warm_again(
    transaction: Transaction, survey: Survey, hashes: Collection[str], progress: Progress
) -> tuple[list[StageRequest], WarmReport]:
    """Warm every stage that used one of these entries, which `survey` still has and the cache no longer does."""
    requests, lost = requests_for(records_using(survey.stages, hashes), hashes)
    report = Warmer(survey.workspace, requests).run(transaction, {}, progress)
    report.outcomes = [
        dataclasses.replace(outcome, rebuilt=len(lost[request.key]))
        for request, outcome in zip(requests, report.outcomes)
    ]
    return requests, report


def requests_for(records: Sequence[Record], hashes: Collection[str]) -> tuple[list[StageRequest], dict[str, set[str]]]:
    """Return a request for each stage and set of options, and by its key the entries that it loses."""
    requests: dict[str, StageRequest] = {}
    lost: dict[str, set[str]] = {}
    for record in records:
        request = StageRequest(record.stage, with_selection(record.options, ""), named=True)
        requests.setdefault(request.key, request)
        lost.setdefault(request.key, set()).update(hash for hash in record.entries if hash in hashes)
    return list(requests.values()), lost


def _remove_and_warm(
    transaction: Transaction, survey: Survey, step: Step, hashes: Collection[str], progress: Progress
) -> tuple[list[StageRequest], WarmReport]:
    step.remove_entries()
    removed = set(step.removed)
    stuck = sorted(entry.path for entry in step.bin.journal.entries if entry.hash not in removed)
    if stuck:
        raise UcpError(f"The engine refused to remove {some(stuck)} from the cache.")
    # Otherwise, after a crash, the cache's file would map an old hash to a new asset of the same name.
    step.save_cache()
    requests, report = warm_again(transaction, survey, hashes, progress)
    failed = [outcome for outcome in report.outcomes if outcome.outcome == FAILED]
    if failed:
        raise UcpError(f"{failed[0].stage}: {failed[0].error}")
    return requests, report
