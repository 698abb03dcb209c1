"""Making entries again: they go to the trash, their stages are warmed, and if that fails they come back."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Collection, Sequence
from pathlib import Path

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import count, entries, some
from usd_cache_persistence.cache import prune, rebuild_plan, undo
from usd_cache_persistence.cache.ledger import Record, selecting
from usd_cache_persistence.cache.rebuild_plan import Rebuild
from usd_cache_persistence.cache.requests import Request, StageOutcome
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.cache.trash import REBUILT, Trashed
from usd_cache_persistence.cache.warm import Warmer
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.cache.writer import DirectoryWriter
from usd_cache_persistence.errors import RefusedError, UcpError


def losers(survey: Survey, hashes: Collection[str]) -> list[Record]:
    """The records that a warm must bring back from losing these entries."""
    live = (s.record for s in survey.standings if not s.replaced and not s.is_gone)
    return [record for record in live if not record.entries.keys().isdisjoint(hashes)]


def _requests(records: Sequence[Record]) -> dict[str, tuple[Request, list[Record]]]:
    """One for each stage and option set, with its records among these."""
    found: dict[str, tuple[Request, list[Record]]] = {}
    for record in records:
        request = Request(record.stage, selecting(record.options, ""), named=True)
        found.setdefault(_key(request), (request, []))[1].append(record)
    return found


def _key(request: Request) -> str:
    return json.dumps([request.stage, request.options], sort_keys=True)


def rebuild(survey: Survey, plan: Rebuild, progress: Progress) -> tuple[dict[str, StageOutcome], Warmer]:
    """Raises, with the originals back in place, unless every stage that lost an entry is warm again."""
    workspace, writer = survey.workspace, survey.workspace.writer
    prune.require_safe(survey)
    files = {h: Path(survey.files[h]) for h in plan.removals if h in survey.files and h not in survey.fileless}
    if files:
        prune.require_whole_project(survey)
    records = losers(survey, plan.removals)
    requests = _requests(records)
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
        outcomes = warmer.run([request for request, _ in requests.values()], (), False)
        for failed in (outcome for outcome in outcomes if outcome.outcome == "failed"):
            raise UcpError(f"{failed.stage}: {failed.error}")
    except (UcpError, OSError, KeyboardInterrupt) as error:
        bin.journal.hashes += workspace.source.tracked() if workspace.source.budgeted else ()
        left = undo.restore(workspace, bin, made_since=workspace.source.tracked().keys() - survey.paths.keys()).left_in
        where = f"are in {left}" if left else "are back"
        raise RefusedError(f"Rebuilding failed, and the originals {where}. {error}".rstrip()) from None
    bin.journal.hashes += workspace.source.tracked() if workspace.source.budgeted else ()
    prune.close_bin(workspace, bin, plan.removals)
    lost = (len(plan.removals.keys() & {h for record in own for h in record.entries}) for _, own in requests.values())
    return {key: dataclasses.replace(done, rebuilt=n) for key, done, n in zip(requests, outcomes, lost)}, warmer


def refresh_images(
    workspace: Workspace, requests: Sequence[Request], outcomes: Sequence[StageOutcome], progress: Progress
) -> tuple[list[StageOutcome], list[str]]:
    """After a warm, rebuild what comes from repainted images, if it is proven unedited. Returns outcomes and notes."""
    asked, ledger = dict(zip(map(_key, requests), requests)), workspace.ledger
    done = dict(zip(asked, outcomes))

    def outdated() -> dict[Record, str]:
        bases = {key: ledger.find(r.stage, r.options) for key, r in asked.items() if done[key].outcome == "warmed"}
        return {r: key for key, base in bases.items() if base for r in ledger.family(base) if r.outdated}

    if not (records := outdated()):
        return list(outcomes), []
    workspace.content = workspace.content.afresh()
    survey, notes, refusal = Survey(workspace), [], ""
    plan = Rebuild(survey, [hash for record in records for hash in rebuild_plan.repainted(survey, record)], asked=False)
    if plan.removals:
        images = {name for record in records for name in record.outdated}
        try:
            again, warmer = rebuild(survey, plan, progress)
        except RefusedError as error:
            refusal = str(error)
        else:
            done.update({key: _both(done[key], each) if key in done else each for key, each in again.items()})
            images.difference_update(*(record.outdated for record in outdated()))
            notes += warmer.notes
            notes.append(
                f"Rebuilt {entries(len(plan.removals))} of {count(len(again), 'stage')}, since {some(sorted(images))} "
                "changed. The old ones are in the trash, and `cache undo` puts them back."
            )
        workspace.content = workspace.content.afresh()
        survey = Survey(workspace)
    for record, key in outdated().items():
        why = f"is outdated: the cache has an earlier {some(record.outdated)}. {refusal}"
        told = f"it {why if refusal else rebuild_plan.outdated(survey, record)}"
        done[key] = dataclasses.replace(done[key], outcome="outdated", error=told)
    return list(done.values()), notes


def _both(first: StageOutcome, second: StageOutcome) -> StageOutcome:
    created, reused = first.created + second.created, max(0, second.reused - first.created)
    seconds = round((first.seconds or 0) + (second.seconds or 0), 3)
    return dataclasses.replace(second, created=created, reused=reused, changed=first.changed, seconds=seconds)
