"""`cache warm --rebuild`: having all of a stage's entries generated again, edited ones too."""

from __future__ import annotations

from collections.abc import Sequence

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.cache.changes.clearance import Clearance
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.kinds import Kind
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outcome import WOULD_WARM, StageOutcome, WarmReport
from usd_cache_persistence.cache.warm.rebuild import rebuild, records_using, requests_for
from usd_cache_persistence.cache.warm.repaints import Repaints
from usd_cache_persistence.cache.warm.warmer import Warmer
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.commands.warm_result import Rebuilt, WarmResult
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.formats.names import short_name


def plan(survey: Survey, patterns: Sequence[str]) -> WarmResult:
    """Say which entries a rebuild would take, and which stages it would then warm."""
    clearance, rows = _judge(survey, patterns)
    stages = dict.fromkeys(record.stage for record in records_using(survey.stages, clearance.consumers))
    outcomes = [StageOutcome(stage, WOULD_WARM, cache=survey.workspace.path) for stage in stages]
    return WarmResult(outcomes, errors=[], cancelled=False, rebuild=rows, applied=False)


def carry_out(transaction: Transaction, survey: Survey, patterns: Sequence[str], progress: Progress) -> WarmResult:
    """Rebuild what `plan` would show now."""
    clearance, rows = _judge(survey, patterns)
    workspace = survey.workspace
    report = rebuild(transaction, survey, clearance, progress)[1] if clearance.consumers else WarmReport()
    # What had to be kept may still be behind its images. It then gets a new revision, or is reported as outdated.
    standings = Survey(workspace).stages.standings
    own = _records_of(workspace, patterns)
    behind = [each.record for each in standings if each.is_live and (each.is_stale or each.record.outdated)]
    requests, _ = requests_for([record for record in own if record in behind], ())
    if requests:
        again = Warmer(workspace, requests).run(transaction, {}, progress)
        Repaints(workspace, requests, again).bring_in(transaction, progress)
        warmed_again = {outcome.stage for outcome in again.outcomes}
        report.outcomes = [each for each in report.outcomes if each.stage not in warmed_again] + again.outcomes
        report.notes += again.notes
    errors = report.errors if report.outcomes else ["Nothing could be rebuilt."]
    return WarmResult(report.outcomes, errors, False, report.notes, workspace.changes, rows)


def _records_of(workspace: Workspace, patterns: Sequence[str]) -> list[Record]:
    by_stage = workspace.ledger.by_stage
    return [record for stage in sorted(workspace.finder.matching(patterns, by_stage)) for record in by_stage[stage]]


def _judge(survey: Survey, patterns: Sequence[str]) -> tuple[Clearance, list[Rebuilt]]:
    paths = survey.entries.paths
    own = _entries_of(survey.workspace, patterns)
    clearance = Clearance(survey, own, even_if_edited=True)
    rows = []
    for hash in clearance.consumers:
        kind = (survey.origins.of(hash) or Kind.CURRENT).value
        rows.append(Rebuilt(hash, paths[hash], taken=True, reason=kind if hash in own else f"{kind}, a consumer"))
    for hash, obstacle in clearance.kept.items():
        reason = obstacle.why
        if obstacle.hash != hash:
            reason = f"needed by {short_name(obstacle.path)}, which is {obstacle.why}"
        rows.append(Rebuilt(hash, paths[hash], taken=False, reason=reason))
    return clearance, rows


def _entries_of(workspace: Workspace, patterns: Sequence[str]) -> dict[str, None]:
    """Return the hashes that a warm of these stages would generate here, as an ordered set."""
    by_stage = workspace.ledger.by_stage
    if unmatched := workspace.finder.unmatched(patterns, by_stage):
        raise UsageError(f"No stage that matches {unmatched[0]} has been warmed into {workspace.path}. Warm it first.")
    hashes: dict[str, None] = {}
    for record in _records_of(workspace, patterns):
        if not workspace.project.has_stage(record.stage):
            raise UsageError(f"{record.stage} is gone, so its entries could not be made again.")
        hashes.update({hash: None for hash, each in record.entries.items() if each.is_expected_at(workspace.place)})
    return hashes
