"""Which stages and prims made an asset, and what keeps it; or which stages depend on a file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Union

from usd_cache_persistence.base.units import format_seconds, format_size
from usd_cache_persistence.base.wording import count, nearest, some, table
from usd_cache_persistence.cache.facts import standing_plan
from usd_cache_persistence.cache.ledger import Record
from usd_cache_persistence.cache.survey import Survey
from usd_cache_persistence.commands.cache.common import Entry, LookVerb, rows_of
from usd_cache_persistence.commands.result import Result
from usd_cache_persistence.commands.runner import flag
from usd_cache_persistence.commands.warm_result import cost
from usd_cache_persistence.errors import UcpError, UsageError
from usd_cache_persistence.formats.names import bare, package_of, short_name
from usd_cache_persistence.project.policy import with_variables
from usd_cache_persistence.stages.patterns import fold
from usd_cache_persistence.stages.selections import label, steps_of


@dataclass(frozen=True)
class Maker:
    stage: str
    prims: list[str]
    maps: list[str]
    # Whether the stage's latest warm still produced the entry.
    current: bool
    last_used: str | None
    # The variants that it needs selected, if any.
    selection: str = ""


class Why(Result):
    entry: Entry
    makers: list[Maker]
    used_by: list[str]
    kept: bool
    reason: str

    def _data(self) -> dict[str, Any]:
        data = super()._data()
        del data["entry"]
        return {**self.entry.to_json(), "made_by": data.pop("makers"), **data}

    def _lines(self) -> Iterable[str]:
        entry = self.entry
        yield f"{entry.path} ({entry.class_name or 'class unknown'}, {format_size(entry.bytes)}, hash {entry.hash[:8]})"
        for maker in self.makers:
            revision = "" if maker.current else "an earlier revision of "
            prims = f" at {some(maker.prims)}" if maker.prims else ""
            selection = f" with {maker.selection}" if maker.selection else ""
            yield f"  made by {revision}{maker.stage}{selection}{prims}" + (
                f", in {some(maker.maps)}" if maker.maps else ""
            )
        if self.used_by:
            yield f"  used by {some(self.used_by)}"
        yield f"A prune {'keeps' if self.kept else 'removes'} it: {self.reason}."


class Dependant(NamedTuple):
    stage: str
    # The variant selections that use the file. An empty one is the stage as it opens.
    selections: list[str]
    maps: list[str]
    seconds: float | None


class Dependants(Result):
    file: str
    stages: list[Dependant]
    seconds: float | None

    def _lines(self) -> Iterable[str]:
        rows = (
            (s.stage, format_seconds(s.seconds), some([*filter(None, s.selections)], 2), some(s.maps))
            for s in self.stages
        )
        yield from table(("Stage", ">Warm time", "Selections", "Maps"), rows)
        times = [stage.seconds for stage in self.stages]
        yield f"A change to {self.file} warms {count(len(times), 'stage')} again{cost(times)}."


def _dependants(survey: Survey, text: str) -> Dependants | None:
    """By path, or by a file name that only one file has. None if that is no file."""
    workspace, live = survey.workspace, [s.record for s in survey.standings if not s.replaced]
    name = workspace.project.name_of(with_variables(text))
    tracked = {file for record in live for file in (*record.files, *record.missing) if not file.startswith("/Game/")}
    found = [file for file in tracked if fold(file) == fold(name)]
    found = found or sorted(file for file in tracked if "." in name and fold(file).endswith(f"/{fold(name)}"))
    if len(found) > 1:
        raise UsageError(f"{text} could be {some(found)}. Give the whole path.")
    if not found and not os.path.isfile(workspace.project.root / name):
        return None
    file, by_stage = (*found, name)[0], dict[str, list[Record]]()
    for record in live:
        if file in record.files or file in record.missing:
            by_stage.setdefault(record.stage, []).append(record)
    stages = [
        Dependant(
            stage,
            sorted({label(record.selection) for record in own}),
            sorted({map for record in workspace.ledger.by_stage[stage] for map in record.maps}),
            round(sum(record.seconds for record in own), 3) or None,
        )
        for stage, own in sorted(by_stage.items())
    ]
    return Dependants(file, stages, round(sum(stage.seconds or 0 for stage in stages), 3) or None)


def _identify(survey: Survey, asset: str) -> str:
    """By object path, package, name or the start of a hash, in that order."""
    wanted, paths = bare(asset).lower(), survey.paths
    forms = (
        lambda hash: paths[hash].lower() == wanted or hash.lower() == wanted,
        lambda hash: ":" not in paths[hash] and package_of(paths[hash]).lower() == wanted,
        lambda hash: short_name(paths[hash]).lower() == wanted,
        lambda hash: len(wanted) >= 4 and hash.lower().startswith(wanted),
    )
    for form in forms:
        found = list(filter(form, paths))
        if len(found) > 1:
            raise UsageError(f"{asset} could be {some([paths[hash] for hash in found])}. Give the whole path.")
        if found:
            return found[0]
    name = short_name(wanted)
    guess = nearest(name, (short_name(path) for path in paths.values()), 0.6) if len(paths) < 20_000 else ""
    hint = f"Did you mean {guess}?" if guess else "`cache list` shows what it holds."
    raise UcpError(f"{asset} is not in {survey.workspace.path}. {hint}")


def _simplest(records: list[Record], hash: str) -> list[Record]:
    """A selection is left out if one that it builds on has the entry too."""
    chains = {r: (r.stage, *((step.set, step.variant) for step in steps_of(r.selection))) for r in records}
    having = {chain for r, chain in chains.items() if hash in r.entries}
    return [r for r, chain in chains.items() if not any(chain[:n] in having for n in range(1, len(chain)))]


class Request(LookVerb[Union[Why, Dependants]]):
    asset: str = flag("ASSET", "an asset's path, name or hash; or a stage, layer or texture")

    def answer(self, survey: Survey) -> Why | Dependants:
        if not bare(self.asset).lower().startswith("/game/") and (found := _dependants(survey, self.asset)):
            return found
        hash, plan = _identify(survey, self.asset), standing_plan(survey)
        makers = []
        for record in _simplest(survey.producers.get(hash, []), hash):
            prims = (record.entries.get(hash) or record.earlier[hash]).get("prims", [])
            used = str(survey.last_used(record) or "") or None
            makers.append(
                Maker(record.stage, prims, record.maps, hash in record.entries, used, label(record.selection))
            )
        used_by = sorted(survey.paths[consumer] for consumer in plan.facts.users(hash).consumers)
        reason = plan.why(hash, thorough=True).detail
        return Why(rows_of(survey, [hash])[0], makers, used_by, hash not in plan.removals, reason)
