"""What `cache why` says about a layer or a texture: the stages that depend on it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from usd_cache_persistence.base.units import format_seconds
from usd_cache_persistence.base.wording import count, some, table
from usd_cache_persistence.cache.ledger.record import Record
from usd_cache_persistence.cache.survey.views import Survey
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.warm_result import time_estimate
from usd_cache_persistence.errors import UsageError
from usd_cache_persistence.project.paths import Project
from usd_cache_persistence.project.policy import with_variables
from usd_cache_persistence.stages.patterns import fold
from usd_cache_persistence.stages.selections import label


class Dependant(NamedTuple):
    """A stage that depends on a file."""

    stage: str
    # The variant selections that use the file. An empty one is the stage as it opens.
    selections: list[str]
    maps: list[str]
    seconds: float | None


class Dependants(Result):
    """The stages that a change to a file makes stale, and about how long warming them takes."""

    file: str
    stages: list[Dependant]
    seconds: float | None

    def _lines(self) -> Iterable[str]:
        rows = []
        for each in self.stages:
            selections = [selection for selection in each.selections if selection]
            rows.append((each.stage, format_seconds(each.seconds), some(selections, 2), some(each.maps)))
        yield from table(("Stage", ">Warm time", "Selections", "Maps"), rows)
        estimate = time_estimate([stage.seconds for stage in self.stages])
        yield f"A change to {self.file} warms {count(len(self.stages), 'stage')} again{estimate}"


def dependants_of(survey: Survey, text: str) -> Dependants | None:
    """Find a file by its path, or by a name that only one file has. Returns None if `text` names no file."""
    records = [standing.record for standing in survey.stages.standings if not standing.replaced]
    file = _find_file(survey.workspace.project, records, text)
    if file is None:
        return None
    by_stage: dict[str, list[Record]] = {}
    for record in records:
        if file in record.files or file in record.missing:
            by_stage.setdefault(record.stage, []).append(record)
    stages = []
    for stage, own in sorted(by_stage.items()):
        selections = sorted({label(record.selection) for record in own})
        maps = sorted({name for record in survey.workspace.ledger.by_stage[stage] for name in record.maps})
        stages.append(Dependant(stage, selections, maps, round(sum(record.seconds for record in own), 3) or None))
    return Dependants(file, stages, round(sum(stage.seconds or 0 for stage in stages), 3) or None)


def _find_file(project: Project, records: Sequence[Record], text: str) -> str | None:
    name = project.name_of(with_variables(text))
    wanted = fold(name)
    known = {file for record in records for file in (*record.files, *record.missing) if not file.startswith("/Game/")}
    found = [file for file in known if fold(file) == wanted]
    if not found and "." in name:
        found = sorted(file for file in known if fold(file).endswith(f"/{wanted}"))
    if len(found) > 1:
        raise UsageError(f"{text} could be {some(found)}. Give the whole path.")
    if found:
        return found[0]
    return name if os.path.isfile(project.root / name) else None
