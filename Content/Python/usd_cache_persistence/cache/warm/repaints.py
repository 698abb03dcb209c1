"""Bringing a repainted texture into the cache, which the engine never does by itself."""

from __future__ import annotations

import dataclasses
import posixpath
import re
from collections.abc import Sequence

from usd_cache_persistence.base.progress import Progress
from usd_cache_persistence.base.wording import count, entries, quoted, some
from usd_cache_persistence.cache.changes.clearance import Clearance
from usd_cache_persistence.cache.changes.transaction import Transaction
from usd_cache_persistence.cache.ledger.images import repainted_materials
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.cache.warm.outcome import OUTDATED, WARMED, StageOutcome, StageRequest, WarmReport
from usd_cache_persistence.cache.warm.rebuild import rebuild
from usd_cache_persistence.cache.workspace import Workspace
from usd_cache_persistence.errors import RefusedError
from usd_cache_persistence.formats.names import short_name


def entries_to_rebuild(survey: Survey, record: Record) -> list[str]:
    """Return a record's materials whose images have changed, each after any texture that has to go with it."""
    hashes = []
    for material, images in repainted_materials(record, survey.workspace.place).items():
        for image in images:
            # A tiled texture's hash covers only one tile, so the engine would reuse it.
            if image in record.sequences:
                hashes += _textures_from(survey, material, image)
        hashes.append(material)
    return hashes


def _textures_from(survey: Survey, material: str, template: str) -> list[str]:
    """Return the material's textures that are named after a UDIM template, or all of them if none is."""
    assets = survey.assets
    textures = [need for need in assets.needs(material) if (assets.class_of(need) or "").startswith("Texture")]
    stem = re.sub(r"\W", "_", posixpath.basename(template).partition("<")[0]).strip("_").lower()
    named = [hash for hash in textures if stem in short_name(survey.entries.paths.get(hash, "")).lower()]
    return named or textures


def explain_outdated(survey: Survey, record: Record) -> str:
    """Complete the sentence "<stage> ..." for a record with a repainted image, with the remedy that works."""
    problem = f"is outdated: the cache has an earlier {some(record.outdated)}"
    warm = f"cache warm {quoted(record.stage)}"
    obstacles = Clearance(survey, entries_to_rebuild(survey, record)).kept.values()
    if not obstacles:
        return f"{problem}. Run `{warm}`."
    obstacle = min(obstacles, key=lambda each: each.yields_when_asked)
    if obstacle.yields_when_asked:
        remedy = f"`{warm} --rebuild --apply` makes it again, and keeps the old in the trash"
    elif obstacle.hash in survey.pins.hashes:
        remedy = "Unpin it and warm again, or give the image a new name"
    elif obstacle.hash in survey.in_use:
        remedy = "Close that stage and warm again, or give the image a new name"
    else:
        remedy = "Change that and warm again, or give the image a new name"
    return f"{problem}, and {short_name(obstacle.path)} is {obstacle.why}. {remedy}."


class Repaints:
    """After a warm, rebuilds what came from repainted images, as far as it is proven unedited."""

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
        clearance = Clearance(survey, [hash for record in records for hash in entries_to_rebuild(survey, record)])
        if clearance.consumers:
            self._rebuild(transaction, survey, clearance, progress)
            survey = Survey.after_changes(self._workspace)
        for record, index in self._outdated_records().items():
            if self._refusal:
                error = f"it is outdated: the cache has an earlier {some(record.outdated)}. {self._refusal}"
            else:
                error = f"it {explain_outdated(survey, record)}"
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
        outcomes = self._report.outcomes
        index_of = {request.key: index for index, request in enumerate(self._requests)}
        for request, outcome in zip(requests, again.outcomes):
            if request.key in index_of:
                index = index_of[request.key]
                outcomes[index] = _both_warms(outcomes[index], outcome)
            else:
                outcomes.append(outcome)
        self._report.notes += again.notes
        self._report.notes.append(
            f"Rebuilt {entries(len(clearance.consumers))} of {count(len(requests), 'stage')}, since "
            f"{some(sorted(images - self._outdated_images()))} changed. The old ones are in the trash, and "
            "`cache undo` puts them back."
        )


def _both_warms(first: StageOutcome, second: StageOutcome) -> StageOutcome:
    return dataclasses.replace(
        second,
        created=first.created + second.created,
        reused=max(0, second.reused - first.created),
        changed=first.changed,
        seconds=round((first.seconds or 0) + (second.seconds or 0), 3),
    )
