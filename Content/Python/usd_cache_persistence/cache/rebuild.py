"""Making entries again: they go to the trash, their stages are warmed, and if that fails they come back."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import count, entries, some
from usd_cache_persistence.cache import prune, rebuild_plan, undo
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.rebuild_plan import Rebuild
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.trash import REBUILT, Trashed
from usd_cache_persistence.cache.warm import Request, StageOutcome, Warmer
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.cache.writer import DirectoryWriter
from usd_cache_persistence.errors import RefusedError, UcpError


def losers(survey: Survey, hashes: Collection[str]) -> list[Record]:
    """The records that a warm must bring back from losing these entries."""
    live = (s.record for s in survey.standings if not s.replaced and not s.is_gone)
    return [record for record in live if not record.entries.keys().isdisjoint(hashes)]


def rebuild(survey: Survey, plan: Rebuild, progress: Progress) -> tuple[list[StageOutcome], Warmer]:
    """Raises, with the originals back in place, unless every stage that lost an entry is warm again."""
    workspace, writer = survey.workspace, survey.workspace.writer
    prune.require_safe(survey)
    files = {h: Path(survey.files[h]) for h in plan.removals if h in survey.files and h not in survey.fileless}
    if files:
        prune.require_whole_project(survey)
    records = losers(survey, plan.removals)
    workspace.working_copy.claim([workspace.source.file], deleted=list(files.values()))
    workspace.claim_records((record.stage, record.options) for record in records)
    doomed = [Trashed(hash, survey.paths[hash], REBUILT, consumers=users) for hash, users in plan.removals.items()]
    bin = prune.fill_bin(survey, doomed, files, progress)
    bin.write_details({hash: survey.recorded[hash] for hash in plan.removals if hash in survey.recorded})
    try:
        if isinstance(writer, DirectoryWriter):
            writer.remove({hash: survey.paths[hash] for hash in plan.removals}, files, lambda done: None)
            workspace.changed.update(dict.fromkeys(files.values()))
        elif stuck := plan.removals.keys() - set(writer.remove(list(plan.removals))):
            raise UcpError(f"The engine would not let go of {some(sorted(map(survey.paths.__getitem__, stuck)))}.")
        # Or after a crash the file would map an old hash to a new asset of the same name.
        workspace.save_cache()
        warmer = Warmer(workspace, progress)
        outcomes = warmer.run([Request(record.stage, record.options, named=True) for record in records], (), True)
        for failed in (outcome for outcome in outcomes if outcome.outcome == "failed"):
            raise UcpError(f"{failed.stage}: {failed.error}")
    except (UcpError, OSError, KeyboardInterrupt) as error:
        bin.journal.hashes += workspace.source.tracked() if workspace.source.budgeted else ()
        left = undo.restore(workspace, bin, made_since=workspace.source.tracked().keys() - survey.paths.keys()).left_in
        where = f"are in {left}" if left else "are back"
        raise RefusedError(f"Rebuilding failed, and the originals {where}. {error}".rstrip()) from None
    bin.journal.hashes += workspace.source.tracked() if workspace.source.budgeted else ()
    prune.close_bin(workspace, bin, plan.removals)
    lost = (len(record.entries.keys() & plan.removals.keys()) for record in records)
    return [dataclasses.replace(outcome, rebuilt=number) for outcome, number in zip(outcomes, lost)], warmer


def refresh_images(
    workspace: Workspace, requests: Sequence[Request], outcomes: Sequence[StageOutcome], progress: Progress
) -> tuple[list[StageOutcome], list[str]]:
    """After a warm, rebuild what comes from repainted images, if it is proven unedited. Returns outcomes and notes."""
    done = dict(zip(requests, outcomes))

    def outdated() -> dict[Request, Record]:
        warmed = (request for request in requests if done[request].outcome == "warmed")
        return {r: record for r in warmed if (record := workspace.ledger.find(r.stage, r.options)) and record.outdated}

    if not (records := outdated()):
        return list(outcomes), []
    workspace.content = workspace.content.afresh()
    survey, notes, refusal, others = Survey(workspace), [], "", []
    plan = Rebuild(survey, [h for r in records.values() for h in rebuild_plan.repainted(survey, r)], asked=False)
    if plan.removals:
        images, lost = {name for record in records.values() for name in record.outdated}, losers(survey, plan.removals)
        try:
            again, warmer = rebuild(survey, plan, progress)
        except RefusedError as error:
            refusal = str(error)
        else:
            for record, outcome in zip(lost, again):
                if request := next((r for r in done if (r.stage, r.options) == (record.stage, record.options)), None):
                    created = done[request].created + outcome.created
                    reused = max(0, outcome.reused - done[request].created)
                    done[request] = dataclasses.replace(outcome, created=created, reused=reused)
                else:
                    others.append(outcome)
            images.difference_update(*(record.outdated for record in outdated().values()))
            notes += warmer.notes
            notes.append(
                f"Rebuilt {entries(len(plan.removals))} of {count(len(lost), 'stage')}, since {some(sorted(images))} "
                "changed. The old ones are in the trash, and `cache undo` puts them back."
            )
        workspace.content = workspace.content.afresh()
        survey = Survey(workspace)
    for request, record in outdated().items():
        why = f"is outdated: the cache has an earlier {some(record.outdated)}. {refusal}"
        told = f"it {why if refusal else rebuild_plan.outdated(survey, record)}"
        done[request] = dataclasses.replace(done[request], outcome="outdated", error=told)
    return [*done.values(), *others], notes
